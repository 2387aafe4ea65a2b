//! What one stage hands to the next: Python only stores it, caches it, or sends it to a worker.

/// A class round a serialisable value, with further `methods`. It is made from its `to_bytes`.
macro_rules! opaque {
    ($name:ident($inner:ty); $($methods:tt)*) => {
        #[pyclass(frozen, module = "objnet_rs._core")]
        pub struct $name(pub $inner);

        #[pymethods]
        impl $name {
            #[new]
            fn new(bytes: &[u8]) -> PyResult<Self> {
                postcard::from_bytes(bytes).map(Self).map_err($crate::opaque::value_error)
            }

            fn to_bytes(&self) -> PyResult<Vec<u8>> {
                postcard::to_stdvec(&self.0).map_err($crate::opaque::value_error)
            }

            fn __getnewargs__(&self) -> PyResult<(Vec<u8>,)> {
                Ok((self.to_bytes()?,))
            }

            $($methods)*
        }
    };
}

pub(crate) use opaque;

pub fn value_error(error: postcard::Error) -> pyo3::PyErr {
    pyo3::exceptions::PyValueError::new_err(error.to_string())
}
