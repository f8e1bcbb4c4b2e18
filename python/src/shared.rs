//! A value that Python's threads share. No lock is held for long, so reading it never waits.

use std::collections::VecDeque;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::ThreadId;
use std::time::Duration;

use pyo3::prelude::*;

use crate::call::{BRIEF_BYTES, OrRaise, run};

/// Bytes of work that take a few milliseconds at most. Others can wait that long.
const QUICK_BYTES: usize = 4 << 20;
/// Time between looks for Ctrl-C, while a change waits for another.
const PATIENCE: Duration = Duration::from_millis(10);

/// A long change works on a copy, which then replaces the value. Changes happen one at a time.
pub struct Shared<T> {
    state: Mutex<State<T>>,
    change_ended: Condvar,
}

struct State<T> {
    value: T,
    /// The thread that is making a long change, and those that wait for it, with their process.
    queue: VecDeque<(u32, ThreadId)>,
}

impl<T> From<T> for Shared<T> {
    fn from(value: T) -> Self {
        let state = Mutex::new(State { value, queue: VecDeque::new() });
        Self { state, change_ended: Condvar::new() }
    }
}

impl<T> Shared<T> {
    fn lock(&self) -> MutexGuard<'_, State<T>> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Takes a quick look at the value. `look` must not call Python.
    pub fn peek<R>(&self, look: impl FnOnce(&T) -> R) -> R {
        look(&self.lock().value)
    }

    /// Waits until the changes that came earlier have ended.
    fn wait_for_turn(&self) -> rule90::Result<Turn<'_, T>> {
        let (mut state, caller) = (self.lock(), (std::process::id(), std::thread::current().id()));
        // The threads of a parent do not go on after a fork.
        state.queue.retain(|&(process, _)| process == caller.0);
        if state.queue.contains(&caller) {
            let cause = "a signal handler cannot change an object while the interrupted call does";
            return Err(rule90::Error::Invalid(cause.into()));
        }
        state.queue.push_back(caller);
        let turn = Turn { shared: self, caller };
        while state.queue[0] != caller {
            drop(self.change_ended.wait_timeout(state, PATIENCE));
            rule90::checkpoint()?;
            state = self.lock();
        }
        Ok(turn)
    }
}

impl<T: Clone + Send> Shared<T> {
    /// The value as it is now.
    pub fn snapshot(&self) -> T {
        self.peek(T::clone)
    }

    /// Runs `work`, which touches about `bytes`.
    pub fn change<R: Send, W>(&self, py: Python, bytes: usize, work: W) -> PyResult<R>
    where
        W: FnOnce(&mut T) -> rule90::Result<R> + Send,
    {
        let in_place = |work: W| match self.lock() {
            mut state if state.queue.is_empty() => Ok(work(&mut state.value)),
            _ => Err(work),
        };
        let tried = match bytes {
            ..BRIEF_BYTES => in_place(work),
            BRIEF_BYTES..QUICK_BYTES => py.detach(|| in_place(work)),
            _ => Err(work),
        };
        let work = match tried {
            Ok(result) => return result.or_raise(),
            Err(work) => work,
        };
        run(py, || {
            let (_turn, mut value) = (self.wait_for_turn()?, self.snapshot());
            let result = work(&mut value)?;
            // The old value is freed once the lock is released.
            std::mem::swap(&mut self.lock().value, &mut value);
            Ok(result)
        })
    }
}

/// A place in the queue, which is given up when this is dropped.
struct Turn<'a, T> {
    shared: &'a Shared<T>,
    caller: (u32, ThreadId),
}

impl<T> Drop for Turn<'_, T> {
    fn drop(&mut self) {
        let queue = &mut self.shared.lock().queue;
        queue.retain(|&each| each != self.caller);
        if !queue.is_empty() {
            self.shared.change_ended.notify_all();
        }
    }
}
