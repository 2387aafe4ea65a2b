//! Pictures and their features, held on the Rust side between stages.

use numpy::ndarray::{Array2, Array3};
use numpy::{IntoPyArray, PyArray2, PyArray3, PyReadonlyArray2, PyReadonlyArray3};
use objnet_imaging::{SearchOptions, adapt_shape, orient, render_upright, search_within};
use pyo3::prelude::*;
use rayon::prelude::*;

use crate::arrays::{Regions, read_regions, require, write_regions};
use crate::workers::Workers;

/// The longest side, in pixels; JPEG's own limit.
const MAX_SIDE: usize = 65_535;
/// The most pixels: the samplers number them in 31 bits.
const MAX_PIXELS: usize = 1 << 30;
/// The widest rendered patch, in pixels.
const MAX_PATCH_SIDE: usize = 256;

#[pyclass(frozen, module = "objnet_rs._core")]
pub struct Pyramid(pub objnet_imaging::Pyramid);

#[pymethods]
impl Pyramid {
    #[new]
    fn new(
        py: Python,
        workers: &Workers,
        rgb: PyReadonlyArray3<u8>,
        visible: Option<PyReadonlyArray2<bool>>,
        colour: bool,
    ) -> PyResult<Self> {
        let rgb = rgb.as_array();
        let (height, width, bands) = rgb.dim();
        require(bands == 3 && height * width > 0, "a picture must have shape (H, W, 3), and a pixel")?;
        require(height.max(width) <= MAX_SIDE && height * width <= MAX_PIXELS, "the picture is too large")?;
        let visible = visible.as_ref().map(|visible| visible.as_array());
        require(
            visible.is_none_or(|visible| visible.dim() == (height, width)),
            "the mask must fit the picture",
        )?;
        let (rgb, visible) =
            (rgb.as_standard_layout(), visible.map(|visible| visible.iter().copied().collect()));
        let bytes = rgb.as_slice().unwrap_or_default();
        workers.run(py, None, |_| Self(objnet_imaging::Pyramid::new(bytes, width, colour).masked(visible)))
    }

    /// The regions turned to their dominant gradient; with `adapt`, those whose shape converges.
    fn normalise<'py>(
        &self,
        py: Python<'py>,
        workers: &Workers,
        regions: Regions,
        adapt: bool,
    ) -> PyResult<Bound<'py, PyArray3<f32>>> {
        let regions = read_regions(&regions)?;
        let normalise =
            |&region: &_| Some(orient(&self.0, if adapt { adapt_shape(&self.0, region)? } else { region }));
        let job = |watch: &objnet_watch::Watch| {
            regions.par_iter().filter(|_| !watch.is_cancelled()).filter_map(normalise).collect()
        };
        let kept: Vec<_> = workers.run(py, None, job)?;
        Ok(write_regions(py, kept.into_iter()))
    }

    /// The luma of each region, as (N, side, side).
    fn render<'py>(
        &self,
        py: Python<'py>,
        workers: &Workers,
        regions: Regions,
        side: usize,
    ) -> PyResult<Bound<'py, PyArray3<u8>>> {
        require(side <= MAX_PATCH_SIDE, "a patch is at most 256 px wide")?;
        let regions = read_regions(&regions)?;
        let patches: Vec<_> = workers
            .run(py, None, |_| regions.par_iter().map(|r| render_upright(&self.0, r, side)).collect())?;
        Ok(Array3::from_shape_fn((regions.len(), side, side), |(k, y, x)| patches[k][y * side + x])
            .into_pyarray(py))
    }
}

#[pyclass(frozen, module = "objnet_rs._core")]
pub struct Features(pub objnet_growth::Features);

#[pymethods]
impl Features {
    #[new]
    fn new(regions: Regions, descriptors: PyReadonlyArray2<i8>) -> PyResult<Self> {
        let (regions, descriptors) =
            (read_regions(&regions)?, descriptors.as_array().as_standard_layout().into_owned());
        require(descriptors.dim() == (regions.len(), 128), "descriptors must have shape (N, 128)")?;
        Ok(Self(objnet_growth::Features { regions, descriptors }))
    }

    fn __len__(&self) -> usize {
        self.0.regions.len()
    }
}

/// Regions, (N, 2, 3), and their histograms, (N, 128).
type Blobs<'py> = (Bound<'py, PyArray3<f32>>, Bound<'py, PyArray2<f32>>);

/// The blobs of a grey picture.
#[pyfunction]
pub fn blobs<'py>(workers: &Workers, grey: PyReadonlyArray2<'py, u8>) -> PyResult<Blobs<'py>> {
    let (py, grey) = (grey.py(), grey.as_array().as_standard_layout().into_owned());
    require((1..=MAX_PIXELS).contains(&grey.len()), "a picture must have a pixel, and not too many")?;
    let found = workers
        .run(py, None, |_| objnet_imaging::blobs(grey.as_slice().unwrap_or_default(), grey.ncols()))?;
    let histograms = Array2::from(found.iter().map(|blob| blob.1).collect::<Vec<_>>());
    Ok((write_regions(py, found.iter().map(|blob| blob.0)), histograms.into_pyarray(py)))
}

/// (M, 3): the two rows of each pair of like descriptors, and 1 if they are mirror images.
#[pyfunction]
pub fn neighbours<'py>(
    workers: &Workers,
    descriptors: PyReadonlyArray2<'py, i8>,
    partners: usize,
    max_distance: f32,
    mirrored: bool,
) -> PyResult<Bound<'py, PyArray2<u32>>> {
    let (py, rows, options) =
        (descriptors.py(), descriptors.as_array(), SearchOptions { partners, max_distance, mirrored });
    require(
        rows.ncols() == 128 && rows.nrows() <= u32::MAX as usize,
        "descriptors must have shape (N, 128)",
    )?;
    let pairs = workers.run(py, None, |watch| search_within(rows, options, watch))?;
    let columns =
        |pair: &objnet_imaging::Neighbour| [pair.rows[0] as u32, pair.rows[1] as u32, pair.mirrored.into()];
    Ok(Array2::from(pairs.iter().map(columns).collect::<Vec<_>>()).into_pyarray(py))
}
