//! Progress reports and interruption.

use std::cell::RefCell;
use std::mem::DropGuard;
use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use crate::{Error, Result};

/// Time between reports.
pub(super) const PERIOD: Duration = Duration::from_millis(40);

/// How far the current phase of a call has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// Tasks that are finished.
    pub done: usize,
    /// Tasks in this phase.
    pub total: usize,
}

/// What the threads of a watched call share.
#[derive(Default)]
pub(super) struct Job {
    stopped: AtomicBool,
    pub done: AtomicUsize,
    pub total: AtomicUsize,
}

type Observer = Box<dyn FnMut(Progress) -> ControlFlow<()>>;

#[derive(Default)]
struct Context {
    job: Option<Arc<Job>>,
    /// Only the calling thread has one. It is next due at the instant.
    observer: Option<(Observer, Instant)>,
}

thread_local!(static CONTEXT: RefCell<Context> = RefCell::default());

/// Runs `work`, and calls `observer` on this thread many times a second while rule90 computes.
///
/// Once the observer breaks, the call in progress returns [`Error::Interrupted`].
///
/// ```
/// use std::ops::ControlFlow;
/// use rule90::{Codebook, Error, Growth, watch};
///
/// let book = Codebook::procedural(4_000_000_000, Growth::default(), Some(1))?;
/// let outcome = watch(|_| ControlFlow::Break(()), || book.nearest(&book.item(7)?, 1));
/// assert!(matches!(outcome, Err(Error::Interrupted)));
/// # Ok::<(), Error>(())
/// ```
pub fn watch<R>(
    observer: impl FnMut(Progress) -> ControlFlow<()> + 'static,
    work: impl FnOnce() -> R,
) -> R {
    let observer: (Observer, _) = (Box::new(observer), Instant::now() + PERIOD);
    within(Context { job: Some(Arc::default()), observer: Some(observer) }, work)
}

fn within<R>(context: Context, work: impl FnOnce() -> R) -> R {
    let _restore = DropGuard::new(CONTEXT.replace(context), |outer| CONTEXT.set(outer));
    work()
}

/// The job that this thread works on.
pub(super) fn job() -> Option<Arc<Job>> {
    CONTEXT.with_borrow(|context| context.job.clone())
}

/// Runs `work` on another thread's job.
pub(super) fn helping<R>(job: Option<Arc<Job>>, work: impl FnOnce() -> R) -> R {
    within(Context { job, observer: None }, work)
}

/// Reports progress if it is time to, and fails if the call was interrupted. Loops that can run
/// long call this every millisecond or so.
pub fn checkpoint() -> Result<()> {
    let Some(job) = job() else { return Ok(()) };
    let is_due = |(_, due): &mut (Observer, Instant)| *due <= Instant::now();
    // The observer is taken out while it runs, since it may call the library itself.
    let taken = CONTEXT.with_borrow_mut(|context| context.observer.take_if(is_due));
    if let Some((mut observer, _)) = taken {
        let progress = Progress { done: job.done.load(Relaxed), total: job.total.load(Relaxed) };
        if observer(progress).is_break() {
            job.stopped.store(true, Relaxed);
        } else {
            let next = Some((observer, Instant::now() + PERIOD));
            CONTEXT.with_borrow_mut(|context| context.observer = next);
        }
    }
    if job.stopped.load(Relaxed) { Err(Error::Interrupted) } else { Ok(()) }
}
