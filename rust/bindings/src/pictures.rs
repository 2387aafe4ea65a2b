//! Pictures and their features, held on the Rust side between stages.

use numpy::ndarray::Array3;
use numpy::{IntoPyArray, PyArray3, PyReadonlyArray2, PyReadonlyArray3};
use objnet_imaging::{adapt_shape, orient, render_upright};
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
    fn new(regions: Regions, descriptors: PyReadonlyArray2<f32>) -> PyResult<Self> {
        let (regions, descriptors) =
            (read_regions(&regions)?, descriptors.as_array().as_standard_layout().into_owned());
        require(descriptors.dim() == (regions.len(), 128), "descriptors must have shape (N, 128)")?;
        Ok(Self(objnet_growth::Features { regions, descriptors }))
    }

    fn __len__(&self) -> usize {
        self.0.regions.len()
    }
}
