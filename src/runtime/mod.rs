//! Job infrastructure: progress and cancellation, thread pools, random numbers and top-k lists.

mod progress;
pub(crate) mod random;
pub mod threads;
pub(crate) mod top_k;

pub use progress::JobMonitor;
