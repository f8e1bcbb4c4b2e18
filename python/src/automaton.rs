//! Rule 90 itself.

use pyo3::prelude::*;
use rule90::any::ModelName;
use rule90::automaton::{self, Plan, Wiring};

use crate::arguments::{self, Int};
use crate::call::{OrRaise, run};
use crate::models::binary::Hypervector;
use crate::reals::Asked;
use crate::results;

/// A row of cells and its next ``steps`` states, as bits of shape ``(steps + 1, N)``.
///
/// A step sets each cell to the XOR of the cells ``shift`` places to each side. The row is cut into
/// ``folds`` equal runs that step independently. With ``boundary="cyclic"`` each is a ring, and
/// with ``"zero"`` the cells beyond its ends are zero.
#[pyfunction]
#[pyo3(signature = (bits, steps, boundary="cyclic", folds=Int(1), shift=Int(1)), text_signature = "(bits, steps, boundary='cyclic', folds=1, shift=1)")]
pub fn evolve<'py>(
    py: Python<'py>,
    bits: &Bound<PyAny>,
    steps: Int,
    boundary: &str,
    folds: Int,
    shift: Int,
) -> PyResult<Bound<'py, PyAny>> {
    let (row, steps) = (arguments::vectors(bits, None)?.inner, steps.get("steps")?);
    let wiring = Wiring::default()
        .with_boundary(boundary.parse().or_raise()?)
        .with_folds(folds.get("folds")?)
        .with_shift(shift.get("shift")?);
    Hypervector::batch(run(py, || automaton::evolve(&row, steps, wiring))?).to_bits(py)
}

/// Each ring of cells after ``steps`` steps, in time that follows the digits of ``steps``.
#[pyfunction]
pub fn jump(py: Python, seeds: &Bound<PyAny>, steps: Int) -> PyResult<Hypervector> {
    let steps = steps.get("steps")?;
    arguments::vectors(seeds, None)?.map(py, |seeds| automaton::jump(seeds, steps))
}

/// The vectors that seeds grow into: bit ``t * N + c`` is cell ``c`` at step ``t``.
///
/// The automaton is linear. So ``bind`` on seeds is binding of their expansions, and ``permute`` on
/// a seed rotates every row of its expansion.
#[pyfunction]
#[pyo3(signature = (seeds, dim=Int(10_000), *, steps="consecutive", unchecked=false), text_signature = "(seeds, dim=10000, *, steps='consecutive', unchecked=False)")]
pub fn expand(
    py: Python,
    seeds: &Bound<PyAny>,
    dim: Int,
    steps: &str,
    unchecked: bool,
) -> PyResult<Hypervector> {
    let (seeds, growth) =
        (arguments::vectors(seeds, None)?, arguments::growth(dim, Int(0), steps, unchecked)?);
    Ok(Hypervector::new(run(py, || automaton::expand(&seeds.inner, growth))?, seeds.batch))
}

/// The seed that each vector is a noisy expansion of, and whether one was found.
///
/// Real values decode through more noise than their signs.
/// Near the decoder's limit, or with short seeds, that can be the complement or a wrong seed.
/// ``Codebook.cleanup`` checks the seed against a codebook, and gives a verdict.
#[pyfunction]
#[pyo3(signature = (vectors, seed_bits=Int(107)), text_signature = "(vectors, seed_bits=107)")]
pub fn decode<'py>(
    py: Python<'py>,
    vectors: &Bound<'py, PyAny>,
    seed_bits: Int,
) -> PyResult<(Hypervector, Bound<'py, PyAny>)> {
    let seed_bits = seed_bits.get("seed_bits")?;
    let ((seeds, found), axes) = match Asked::of(ModelName::Binary, vectors)? {
        Asked::Reals(reals, axes) => {
            (run(py, || automaton::decode_reals(&reals, seed_bits))?, axes)
        }
        Asked::Vectors(vectors) => {
            let vectors = Hypervector::from_array(&vectors)?;
            (run(py, || automaton::decode(&vectors.inner, seed_bits))?, vectors.result_axes(py))
        }
    };
    Ok((Hypervector::new(seeds, axes.batch.clone()), axes.numbers(found)?))
}

/// The length of the longest cycle of rule 90 on a ring of ``n`` cells, for ``n`` up to 256.
#[pyfunction]
pub fn cycle_length(py: Python, n: Int) -> PyResult<u128> {
    let cells = n.get("n")?;
    run(py, || automaton::cycle_length(cells))
}

/// The last step before an expanded bit repeats another or is constant, for ``n`` up to 256.
#[pyfunction]
pub fn randomization_period(py: Python, n: Int) -> PyResult<u128> {
    let cells = n.get("n")?;
    run(py, || automaton::randomization_period(cells))
}

/// Recommend a seed length for ``items`` vectors of ``dim`` bits.
#[pyfunction]
#[pyo3(signature = (dim, items, *, steps="consecutive"))]
pub fn plan<'py>(
    py: Python<'py>,
    dim: Int,
    items: Int,
    steps: &str,
) -> PyResult<Bound<'py, PyAny>> {
    let (dim, items, steps) = (dim.get("dim")?, items.get("items")?, steps.parse().or_raise()?);
    let Plan { seed_bits, shortest_seed_bits, rows, seeded_bytes, stored_bytes, .. } =
        run(py, || automaton::plan(dim, items, steps))?;
    let fields = (seed_bits, shortest_seed_bits, rows, seeded_bytes, stored_bytes);
    results::instance(py, "Plan", fields.into_pyobject(py)?.iter().collect())
}
