//! What concerns the whole process: its threads, its SIMD level, and running as the command.

use std::ffi::OsString;

use pyo3::prelude::*;

use crate::arguments::Int;
use crate::call::OrRaise;

/// Set how many threads a call may use. The default is one for each available core.
///
/// No result depends on it.
#[pyfunction]
pub fn set_threads(n: Int) -> PyResult<()> {
    rule90::set_threads(n.get("the thread count")?).or_raise()
}

/// How many threads a call may use.
#[pyfunction]
pub fn get_threads() -> usize {
    rule90::threads()
}

/// The instruction set in use: "avx512", "avx2", "neon" or "portable".
///
/// The environment variable ``RULE90_SIMD`` forces one.
#[pyfunction]
pub fn simd_level() -> PyResult<&'static str> {
    rule90::simd_level().or_raise()
}

/// Run the ``rule90`` command, and return its exit status.
#[pyfunction]
pub fn run_command(py: Python, arguments: Vec<OsString>) -> u8 {
    py.detach(|| rule90_cli::run(arguments))
}
