//! How well a sequence memory recalls, and the size that it needs.

use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use rule90::MemoryPlan;

use crate::arguments::Int;
use crate::call::{OrRaise, run};
use crate::results;

/// The chance that a ``SequenceMemory`` recalls the symbol at ``delay`` with its codebook, deep in a
/// random stream over ``alphabet`` symbols.
///
/// Items are of independent bits, or with ``seeded`` grown from default seeds, which is a little worse.
#[pyfunction]
#[pyo3(
    signature = (dim, alphabet, delay, clip=Int(7), *, seeded=false),
    text_signature = "(dim, alphabet, delay, clip=7, *, seeded=False)"
)]
pub fn recall_accuracy(
    dim: Int,
    alphabet: Int,
    delay: Int,
    clip: Int,
    seeded: bool,
) -> PyResult<f64> {
    let (dim, alphabet) = (dim.get("dim")?, alphabet.get("the alphabet")?);
    let (delay, clip): (usize, _) = (delay.get("the delay")?, clip.get("the clip")?);
    if seeded {
        let plan = MemoryPlan::of(dim, alphabet, delay.saturating_add(1), Some(clip));
        return plan.map(|plan| plan.accuracy).or_raise();
    }
    rule90::recall_accuracy(dim, alphabet, delay, clip).or_raise()
}

/// The smallest ``SequenceMemory`` that recalls each of the last ``length`` symbols with
/// ``accuracy`` from a seeded codebook, as ``MemoryPlan``.
#[pyfunction]
#[pyo3(signature = (alphabet, length, accuracy=0.99))]
pub fn plan_memory(
    py: Python<'_>,
    alphabet: Int,
    length: Int,
    accuracy: f64,
) -> PyResult<Bound<'_, PyAny>> {
    let (alphabet, length) = (alphabet.get("the alphabet")?, length.get("the length")?);
    let plan = run(py, || rule90::plan_memory(alphabet, length, accuracy))?;
    let fields = (plan.dim, plan.clip, plan.accuracy, plan.state_bytes).into_bound_py_any(py)?;
    results::instance(py, "MemoryPlan", fields.extract()?)
}
