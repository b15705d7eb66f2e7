//! Runs long jobs without the GIL, with progress callbacks and cancellation on Ctrl-C.

use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use credloci::JobMonitor;
use pyo3::prelude::*;

use crate::errors::OrRaise;

const POLL_INTERVAL: Duration = Duration::from_millis(50);

/// Runs `job` on a worker thread without the GIL.
///
/// Python handles signals only on the main thread, so the calling thread polls for them, and calls
/// `on_progress(completed_work, total_work)`. An exception from either cancels the job.
pub fn run_interruptible<T: Send>(
    py: Python<'_>,
    on_progress: Option<&Py<PyAny>>,
    job: impl FnOnce(&JobMonitor) -> credloci::Result<T> + Send,
) -> PyResult<T> {
    let monitor = &JobMonitor::default();
    let poll_python = |py: Python<'_>| -> PyResult<()> {
        py.check_signals()?;
        if let Some(callback) = on_progress {
            callback.call1(py, monitor.progress())?;
        }
        Ok(())
    };
    py.detach(|| {
        std::thread::scope(|scope| {
            // Nothing is sent: the channel disconnects when the worker returns or panics.
            let (sender, receiver) = channel::<()>();
            let worker = std::thread::Builder::new().spawn_scoped(scope, move || {
                let _sender = sender;
                job(monitor)
            })?;
            while receiver.recv_timeout(POLL_INTERVAL) == Err(RecvTimeoutError::Timeout) {
                Python::attach(poll_python).inspect_err(|_| monitor.cancel())?;
            }
            worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)).or_raise()
        })
    })
}
