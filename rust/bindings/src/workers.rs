//! Running a job on our own threads, while the calling thread reports progress and hears Ctrl-C.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use objnet_watch::Watch;
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;

/// How often the calling thread wakes.
const POLL: Duration = Duration::from_millis(40);

/// A thread pool for one call. Unlike rayon's global pool, it cannot outlive a `fork()`.
#[pyclass(frozen, module = "objnet_rs._core")]
pub struct Workers {
    pool: rayon::ThreadPool,
    abandoned: AtomicBool,
}

#[pymethods]
impl Workers {
    #[new]
    fn new(threads: usize) -> PyResult<Self> {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
        pool.map(|pool| Self { pool, abandoned: AtomicBool::new(false) })
            .map_err(|error| PyRuntimeError::new_err(error.to_string()))
    }

    #[getter]
    fn threads(&self) -> usize {
        self.pool.current_num_threads()
    }

    /// Stops the jobs of other Python threads, which cannot hear Ctrl-C.
    fn abandon(&self) {
        self.abandoned.store(true, Relaxed);
    }

    /// Raises once the call has been abandoned.
    fn check(&self) -> PyResult<()> {
        if self.abandoned.load(Relaxed) {
            Err(PyRuntimeError::new_err("the call was abandoned"))
        } else {
            Ok(())
        }
    }

    /// Another process has its own share of the tasks, and gives each one thread.
    fn __getnewargs__(&self) -> (usize,) {
        (1,)
    }
}

impl Workers {
    /// Runs `job` without the interpreter, calling `progress(done, total)` meanwhile. An exception
    /// from that, or from a signal handler, cancels the job and is raised once it has stopped.
    pub fn run<T: Send>(
        &self,
        py: Python,
        progress: Option<Py<PyAny>>,
        job: impl FnOnce(&Watch) -> T + Send,
    ) -> PyResult<T> {
        let watch = &Watch::default();
        let poll = |py: Python| {
            py.check_signals()?;
            self.check()?;
            progress.as_ref().map_or(Ok(()), |progress| progress.call1(py, watch.progress()).map(drop))
        };
        py.detach(|| {
            let (sender, receiver) = channel();
            self.pool.in_place_scope(|scope| {
                scope.spawn(move |_| drop(sender.send(job(watch))));
                loop {
                    match receiver.recv_timeout(POLL) {
                        Err(RecvTimeoutError::Timeout) => {
                            Python::attach(poll).inspect_err(|_| watch.cancel())?
                        }
                        finished => {
                            return finished.map_err(|_| PyRuntimeError::new_err("the engine failed"));
                        }
                    }
                }
            })
        })
    }
}
