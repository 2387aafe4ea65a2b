//! The extension module `objnet_rs._core`: conversions, progress and cancellation, and no logic.
//!
//! Its types are in `python/objnet_rs/_core.pyi`. Every argument is checked here, so that no
//! array can make the engine panic; a bad one raises `ValueError`.

mod arrays;
mod clustering;
mod engine;
mod flow;
mod kernels;
mod opaque;
mod pictures;
mod results;
mod segments;
mod sets;
mod workers;

#[pyo3::pymodule]
mod _core {
    #[pymodule_export]
    use crate::clustering::{agglomerate, cluster_matches, cut, projection_distances};
    #[pymodule_export]
    use crate::engine::{Solution, correspondences, grow, independent_parts};
    #[pymodule_export]
    use crate::flow::{chi_squared, semantic_flow};
    #[pymodule_export]
    use crate::kernels::{Cluster, Triangulation, photometric};
    #[pymodule_export]
    use crate::pictures::{Features, Pyramid, blobs, neighbours};
    #[pymodule_export]
    use crate::results::{Instance, Matches, Network, Rejection, Warp};
    #[pymodule_export]
    use crate::sets::{
        Candidate, GrownSet, Outlined, Verdict, box_at, decide, find, join, propose_grown, propose_outlined,
    };
    #[pymodule_export]
    use crate::workers::Workers;
}
