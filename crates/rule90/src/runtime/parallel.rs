//! Spreads tasks over threads. No result depends on how many there are.

use std::cell::Cell;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::sync::{Arc, Mutex, PoisonError};

use rayon::ThreadPool;

use super::cost::WORTH_A_THREAD;
use super::{memory, watch};
use crate::Result;
use crate::error::check_range;
use crate::limits::MAX_THREADS;

/// The most calls that have helpers at one time. More would only crowd the cores.
const MOST_POOLS: usize = 4;

/// Zero until it is set or first needed.
static THREADS: AtomicUsize = AtomicUsize::new(0);
/// Pools of helper threads, with the process that started them: a forked child has to start its own.
static POOLS: Mutex<(u32, Vec<Arc<ThreadPool>>)> = Mutex::new((0, Vec::new()));

thread_local! {
    /// Whether this thread is inside a loop that already has the threads, and one that reports progress.
    static NESTED: Cell<(bool, bool)> = const { Cell::new((false, false)) };
}

/// Sets how many threads a call may use. The default is one for each available core.
pub fn set_threads(count: usize) -> Result<()> {
    check_range("the thread count", count, 1..=MAX_THREADS)?;
    THREADS.store(count, Relaxed);
    Ok(())
}

/// How many threads a call may use.
pub fn threads() -> usize {
    if THREADS.load(Relaxed) == 0 {
        THREADS.store(std::thread::available_parallelism().map_or(1, usize::from), Relaxed);
    }
    THREADS.load(Relaxed)
}

/// A pool that no other call is using, if one can be had. In a shared one, a short call would wait
/// for the helpers of a long one.
fn idle_pool(helpers: usize) -> Result<Option<Arc<ThreadPool>>> {
    let (process, pools) = &mut *POOLS.lock().unwrap_or_else(PoisonError::into_inner);
    let this_process = std::process::id();
    if std::mem::replace(process, this_process) != this_process {
        std::mem::forget(std::mem::take(pools));
    }
    pools.retain(|pool| pool.current_num_threads() == helpers);
    let idle = pools.iter().find(|pool| Arc::strong_count(pool) == 1);
    if idle.is_some() || pools.len() == MOST_POOLS {
        return Ok(idle.cloned());
    }
    let pool = rayon::ThreadPoolBuilder::new().num_threads(helpers).build();
    let pool = pool.map_err(|cause| invalid!("cannot start {helpers} threads: {cause}"))?;
    Ok(Some(pools.push_mut(Arc::new(pool)).clone()))
}

/// Runs `run` on every task, and returns the state of each thread that took part.
///
/// `nanos` estimates the whole job. The calling thread works too, which keeps it free to observe.
pub(crate) fn fold<T, S: Send>(
    mut tasks: impl ExactSizeIterator<Item = T> + Send,
    nanos: f64,
    start: impl Fn() -> Result<S> + Sync,
    run: impl Fn(&mut S, T) -> Result<()> + Sync,
) -> Result<Vec<S>> {
    if tasks.len() < 2 {
        let mut state = start()?;
        return tasks.try_for_each(|task| run(&mut state, task)).map(|()| vec![state]);
    }
    let (total, queue, states) = (tasks.len(), Mutex::new(Some(tasks)), Mutex::new(Vec::new()));
    let queue = || queue.lock().unwrap_or_else(PoisonError::into_inner);
    let next = || queue().as_mut().and_then(Iterator::next);
    share(total, nanos, &|after_each| {
        let outcome = start().and_then(|mut state| {
            while let Some(task) = next() {
                run(&mut state, task).and_then(|()| after_each())?;
            }
            states.lock().unwrap_or_else(PoisonError::into_inner).push(state);
            Ok(())
        });
        outcome.inspect_err(|_| *queue() = None)
    })?;
    Ok(states.into_inner().unwrap_or_else(PoisonError::into_inner))
}

/// What a thread does: it takes tasks until none is left, and reports each that it has done.
type Work<'a> = dyn Fn(&dyn Fn() -> Result<()>) -> Result<()> + Sync + 'a;

/// Runs `work` on as many threads as its `total` of tasks is worth. This is not generic, so that it is
/// compiled once.
fn share(total: usize, nanos: f64, work: &Work) -> Result<()> {
    let (in_parallel, in_reported) = NESTED.get();
    let threads = if in_parallel { 1 } else { threads() };
    let workers = threads.min(total).min((nanos / WORTH_A_THREAD) as usize).max(1);
    let job = watch::job();
    let reported = job.as_ref().filter(|_| !in_reported);
    if let Some(job) = reported {
        job.done.store(0, Relaxed);
        job.total.store(total, Relaxed);
    }

    let work = || {
        let outer = NESTED.replace((in_parallel || workers > 1, true));
        let outcome = work(&|| {
            reported.map(|job| job.done.fetch_add(1, Relaxed));
            watch::checkpoint()
        });
        NESTED.set(outer);
        outcome
    };
    let pool = if workers > 1 { idle_pool(threads - 1)? } else { None };
    let Some(pool) = pool else { return work() };

    pool.in_place_scope(|scope| {
        let (sender, receiver) = channel();
        for sender in std::iter::repeat_n(sender, workers - 1) {
            let (job, work) = (job.clone(), &work);
            scope.spawn(move |_| drop(sender.send(watch::helping(job, work))));
        }
        let mut outcomes = vec![work()];
        loop {
            match receiver.recv_timeout(watch::PERIOD) {
                Ok(outcome) => outcomes.push(outcome),
                // An interruption reaches the helpers through the job, and comes back from them.
                Err(RecvTimeoutError::Timeout) => drop(watch::checkpoint()),
                Err(RecvTimeoutError::Disconnected) => return outcomes.into_iter().collect(),
            }
        }
    })
}

/// Runs `run` on every task.
pub(crate) fn for_each<T>(
    tasks: impl ExactSizeIterator<Item = T> + Send,
    nanos: f64,
    run: impl Fn(T) -> Result<()> + Sync,
) -> Result<()> {
    fold(tasks, nanos, || Ok(()), |(), task| run(task)).map(drop)
}

/// The results of `run` on `0..count`, in order. Each takes about `nanos_each`, and can reuse the
/// scratch that `start` makes for its thread.
pub(crate) fn map<S: Send, R: Send>(
    count: usize,
    nanos_each: f64,
    start: impl Fn() -> Result<S> + Sync,
    run: impl Fn(&mut S, usize) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    let mut results = memory::collect((0..count).map(|_| None))?;
    let batch = batch_size(nanos_each);
    let tasks = results.chunks_mut(batch).enumerate();
    fold(tasks, count as f64 * nanos_each, start, |scratch, (at, slots)| {
        for (slot, index) in slots.iter_mut().zip(at * batch..) {
            *slot = Some(run(scratch, index)?);
        }
        Ok(())
    })?;
    memory::collect(results.into_iter().map(|result| result.expect("every task has run")))
}

/// The results of `run` on `0..count`, in order, from the library's threads.
///
/// This is for tasks of your own, of 100 µs or more. They count as progress for
/// [`watch`](crate::watch), and their calls to the library stay on their thread.
pub fn in_parallel<R: Send>(
    count: usize,
    run: impl Fn(usize) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    map(count, WORTH_A_THREAD, || Ok(()), |(), index| run(index))
}

/// How many steps of `nanos_each` make a task worth handing out.
pub(crate) fn batch_size(nanos_each: f64) -> usize {
    ((WORTH_A_THREAD / 2.0 / nanos_each) as usize).clamp(1, 1 << 20)
}
