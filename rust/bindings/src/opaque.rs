//! What one stage hands to the next: Python only stores it, caches it, or sends it to a worker.

use pyo3::prelude::*;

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
                postcard::to_vec(&self.0).map_err($crate::opaque::value_error)
            }

            fn __getnewargs__(&self) -> PyResult<(Vec<u8>,)> {
                Ok((self.to_bytes()?,))
            }

            $($methods)*
        }
    };
}

pub(crate) use opaque;

pub fn value_error(error: impl ToString) -> PyErr {
    pyo3::exceptions::PyValueError::new_err(error.to_string())
}

/// What `read` takes from each item of a Python iterable, which is let go before the next is made.
pub fn each_of<T>(items: &Bound<PyAny>, read: impl Fn(Bound<PyAny>) -> PyResult<T>) -> PyResult<Vec<T>> {
    items.try_iter()?.map(|item| items.py().check_signals().and_then(|()| read(item?))).collect()
}
