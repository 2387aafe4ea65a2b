//! Progress and cancellation of a long job, shared between its workers and whoever waits for it.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

/// A job's link to its caller. A cancelled job returns early, and its result means nothing.
#[derive(Debug, Default)]
pub struct Watch {
    cancelled: AtomicBool,
    done: AtomicUsize,
    total: AtomicUsize,
}

impl Watch {
    /// Asks the job to stop.
    pub fn cancel(&self) {
        self.cancelled.store(true, Relaxed);
    }

    /// Whether the job should stop.
    pub fn is_cancelled(&self) -> bool {
        self.cancelled.load(Relaxed)
    }

    /// Announces `steps` more steps of work.
    pub fn plan(&self, steps: usize) {
        self.total.fetch_add(steps, Relaxed);
    }

    /// Marks `steps` announced steps as done.
    pub fn advance(&self, steps: usize) {
        self.done.fetch_add(steps, Relaxed);
    }

    /// Steps done, and steps announced so far.
    pub fn progress(&self) -> (usize, usize) {
        (self.done.load(Relaxed), self.total.load(Relaxed))
    }
}
