//! What the engine returns, as plain records of arrays.

use glam::{Mat3, Vec2};
use numpy::ndarray::Array2;
use numpy::{IntoPyArray, PyArray1, PyArray2, PyArray3};
use objnet_geometry::{Bounds, Homography, Raster};
use objnet_growth::Match;
use objnet_networks::{Basis, Reason};
use pyo3::prelude::*;

use crate::arrays::{Points, read_points, require, write_points, write_regions};

#[pyclass(frozen, get_all, module = "objnet_rs._core")]
pub struct Matches {
    heads: Py<PyArray3<f32>>,
    tails: Py<PyArray3<f32>>,
    dissimilarities: Py<PyArray1<f32>>,
}

impl Matches {
    pub fn new(py: Python, matches: &[Match]) -> Self {
        Self {
            heads: write_regions(py, matches.iter().map(|member| member.regions.head)).unbind(),
            tails: write_regions(py, matches.iter().map(|member| member.regions.tail)).unbind(),
            dissimilarities: PyArray1::from_iter(py, matches.iter().map(|member| member.dissimilarity))
                .unbind(),
        }
    }
}

/// A warp travels as (N, 2) numbers, which `docs/formats.md` lays out.
#[pyclass(frozen, module = "objnet_rs._core")]
pub struct Warp(objnet_networks::Warp);

/// Rows before the bend's nodes.
const WARP_HEADER: usize = 7;

impl Warp {
    fn pack(warp: &objnet_networks::Warp) -> Vec<Vec2> {
        let (plane, bend) = warp.parts();
        let mut header = plane.0.transpose().to_cols_array().to_vec();
        header.extend(bend.map_or([0.0; 5], |bend| {
            [bend.step, bend.origin.x, bend.origin.y, bend.width as f32, bend.height() as f32]
        }));
        let nodes = bend.into_iter().flat_map(|bend| bend.values.iter().copied());
        header.chunks(2).map(Vec2::from_slice).chain(nodes).collect()
    }

    fn map<'py>(
        points: Points<'py>,
        map: impl Fn(Vec2) -> Vec2 + Send,
    ) -> PyResult<Bound<'py, PyArray2<f32>>> {
        let (py, points) = (points.py(), read_points(&points)?);
        Ok(write_points(py, &py.detach(move || points.into_iter().map(map).collect::<Vec<_>>())))
    }
}

#[pymethods]
impl Warp {
    #[new]
    fn new(packed: Points) -> PyResult<Self> {
        let rows = read_points(&packed)?;
        require(rows.len() >= WARP_HEADER && rows.iter().all(|row| row.is_finite()), "not a packed warp")?;
        let header: Vec<f32> = rows[..WARP_HEADER].iter().flat_map(|row| row.to_array()).collect();
        let (size, values) = (rows[6].as_usizevec2(), rows[WARP_HEADER..].to_vec());
        require(size.x.checked_mul(size.y) == Some(values.len()), "not a packed warp")?;
        let bend = (!values.is_empty()).then_some(Raster {
            origin: rows[5],
            step: header[9],
            width: size.x,
            values,
        });
        Ok(Self(objnet_networks::Warp::new(Homography(Mat3::from_cols_slice(&header).transpose()), bend)))
    }

    fn picture_from_frame<'py>(&self, points: Points<'py>) -> PyResult<Bound<'py, PyArray2<f32>>> {
        Self::map(points, |point| self.0.picture_from_frame(point))
    }

    fn frame_from_picture<'py>(&self, points: Points<'py>) -> PyResult<Bound<'py, PyArray2<f32>>> {
        Self::map(points, |point| self.0.frame_from_picture(point))
    }
}

#[pyclass(frozen, get_all, module = "objnet_rs._core")]
pub struct Instance {
    picture: usize,
    corner: [usize; 2],
    crop: Py<PyArray2<bool>>,
    warp: Py<PyArray2<f32>>,
    view: usize,
    score: f32,
    mirrored: bool,
    basis: &'static str,
}

impl Instance {
    pub fn new(py: Python, instance: objnet_networks::Instance) -> PyResult<Py<Self>> {
        let objnet_networks::Instance { picture, mask, warp, view, score, mirrored, basis } = instance;
        let basis = match basis {
            Basis::Print => "print",
            Basis::Outline => "outline",
            Basis::Model => "model",
            Basis::User => "user",
        };
        let crop = Array2::from_shape_fn((mask.size.y, mask.size.x), |(y, x)| {
            mask.strengths[y * mask.size.x + x] > 0
        });
        let (crop, warp) = (crop.into_pyarray(py).unbind(), write_points(py, &Warp::pack(&warp)).unbind());
        Py::new(
            py,
            Self { picture, corner: mask.corner.to_array(), crop, warp, view, score, mirrored, basis },
        )
    }
}

#[pyclass(frozen, get_all, module = "objnet_rs._core")]
pub struct Network {
    instances: Vec<Py<Instance>>,
    /// Each link's two instances, score and matches.
    links: Vec<([usize; 2], f32, Py<Matches>)>,
    parts: Vec<Py<Network>>,
    lattice: Py<PyArray2<f32>>,
    /// Each gap's picture and box, and whether it is foreign.
    gaps: Vec<(usize, [usize; 4], bool)>,
    score: f32,
}

impl Network {
    pub fn all(py: Python, networks: Vec<objnet_networks::Network>) -> PyResult<Vec<Py<Self>>> {
        networks.into_iter().map(|network| Self::new(py, network)).collect()
    }

    fn new(py: Python, network: objnet_networks::Network) -> PyResult<Py<Self>> {
        let link = |link: &objnet_networks::Correspondence| {
            Ok((link.instances, link.score, Py::new(py, Matches::new(py, &link.matches))?))
        };
        let network = Self {
            instances: network
                .instances
                .into_iter()
                .map(|instance| Instance::new(py, instance))
                .collect::<PyResult<_>>()?,
            links: network.links.iter().map(link).collect::<PyResult<_>>()?,
            parts: Self::all(py, network.parts)?,
            lattice: write_points(py, &network.lattice).unbind(),
            gaps: network
                .gaps
                .iter()
                .map(|gap| (gap.picture, whole_box(gap.bounds), gap.is_foreign))
                .collect(),
            score: network.score,
        };
        Py::new(py, network)
    }
}

#[pyclass(frozen, get_all, module = "objnet_rs._core")]
pub struct Rejection {
    picture: usize,
    boxes: Vec<[usize; 4]>,
    score: f32,
    reason: &'static str,
}

impl Rejection {
    pub fn new(
        objnet_networks::Rejection { picture, boxes, score, reason }: objnet_networks::Rejection,
    ) -> Self {
        let reason = match reason {
            Reason::Chance => "chance",
            Reason::Group => "group",
            Reason::Overlap => "overlap",
            Reason::Surface => "surface",
        };
        Self { picture, boxes: boxes.into_iter().map(whole_box).collect(), score, reason }
    }
}

/// The x, y, width and height of the pixels in `bounds`.
pub fn whole_box(bounds: Bounds) -> [usize; 4] {
    let (first, last) = (bounds.min.round().as_usizevec2(), bounds.max.round().as_usizevec2());
    let size = last.saturating_sub(first) + 1;
    [first.x, first.y, size.x, size.y]
}
