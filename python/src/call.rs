//! Calling the library: errors, memory, the GIL and Ctrl-C.

use std::cell::Cell;
use std::ops::ControlFlow;
use std::rc::Rc;

use pyo3::exceptions::{
    PyIndexError, PyKeyError, PyKeyboardInterrupt, PyMemoryError, PyOSError, PyRuntimeError,
    PyValueError,
};
use pyo3::prelude::*;
use rule90::{Error, Setting};

/// Bytes of work below which releasing the GIL would cost more than it frees.
pub const BRIEF_BYTES: usize = 1 << 18;

/// Turns the library's errors into Python's.
pub trait OrRaise<T> {
    fn or_raise(self) -> PyResult<T>;
}

impl<T> OrRaise<T> for rule90::Result<T> {
    #[inline]
    fn or_raise(self) -> PyResult<T> {
        self.map_err(exception)
    }
}

/// What to write in Python, if an argument may resolve `error`.
fn hint(error: &Error) -> Option<&'static str> {
    Some(match error.setting()? {
        Setting::Coding => r#"give coding="bits" or coding="signs""#,
        Setting::Packed => "use from_packed",
        Setting::BigOrder => r#"give bit_order="big""#,
        Setting::LittleOrder => r#"give bit_order="little""#,
        Setting::Categorical => "name it in categorical=",
        Setting::Clip => "give clip=True",
        _ => return None,
    })
}

#[cold]
fn exception(error: Error) -> PyErr {
    let message = error.to_string() + &hint(&error).map_or_default(|hint| format!(" ({hint})"));
    match error {
        Error::Index { .. } => PyIndexError::new_err(message),
        Error::UnknownName(_) => PyKeyError::new_err(message),
        Error::OutOfMemory(_) => PyMemoryError::new_err(message),
        Error::Device(_) => PyRuntimeError::new_err(message),
        Error::Interrupted => PyKeyboardInterrupt::new_err(()),
        Error::Io { path, cause } => match cause.raw_os_error() {
            // Windows has numbers of its own, which Python takes last and turns into an errno.
            Some(number) if cfg!(windows) => {
                PyOSError::new_err((0, cause.to_string(), path.into_os_string(), number))
            }
            // With a number, Python picks the subclass, such as `FileNotFoundError`.
            Some(number) => PyOSError::new_err((number, cause.to_string(), path.into_os_string())),
            None => PyErr::from(std::io::Error::new(cause.kind(), message)),
        },
        _ => PyValueError::new_err(message),
    }
}

/// Raises `MemoryError` unless there is room for `count` things of `bytes` each. It goes before work
/// that would abort the process instead.
pub fn room_for(count: usize, bytes: usize) -> PyResult<()> {
    rule90::limits::check_memory(count, bytes).or_raise()
}

/// The list of `entries`, or the first error, or `MemoryError`.
pub fn collect<T>(entries: impl Iterator<Item = PyResult<T>>) -> PyResult<Vec<T>> {
    let mut list = Vec::new();
    for entry in entries {
        if list.try_reserve(1).is_err() {
            return Err(exception(Error::OutOfMemory(2 * size_of_val(&*list) as u128)));
        }
        list.push(entry?);
    }
    Ok(list)
}

/// Runs `work` without the GIL, and stops it when a signal handler raises.
pub fn run<T: Send>(py: Python, work: impl FnOnce() -> rule90::Result<T> + Send) -> PyResult<T> {
    py.detach(|| {
        let raised = Rc::new(Cell::new(None));
        let slot = raised.clone();
        let observer = move |_| match Python::try_attach(|py| py.check_signals()) {
            Some(Err(error)) => {
                slot.set(Some(error));
                ControlFlow::Break(())
            }
            _ => ControlFlow::Continue(()),
        };
        let outcome = rule90::watch(observer, work);
        raised.take().map_or_else(|| outcome.or_raise(), Err)
    })
}

/// [`run`] for work that touches about `bytes`. Brief work keeps the GIL.
#[inline]
pub fn run_sized<T: Send>(
    py: Python,
    bytes: usize,
    work: impl FnOnce() -> rule90::Result<T> + Send,
) -> PyResult<T> {
    if bytes < BRIEF_BYTES { work().or_raise() } else { run(py, work) }
}
