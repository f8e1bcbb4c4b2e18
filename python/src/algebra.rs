//! Binding, bundling, permutation, similarity and noise.

use pyo3::prelude::*;
use pyo3::types::PyTuple;
use rule90::any::ModelName;
use rule90::{Model, with_model};

use crate::arguments::{Array, Given, Int, optional};
use crate::batch::{Batch, broadcast, common_axes, paired};
use crate::call::{OrRaise, collect, run_sized};
use crate::models::binary::Hypervector;
use crate::models::{Classes, PyModel, model_among};
use crate::results::Axes;
use crate::vectors::Vectors;

type Object<'py> = PyResult<Bound<'py, PyAny>>;

/// The product of the vectors, which is unlike any of them. Batch axes broadcast, as in NumPy.
///
/// Bits are XORed, phasors multiplied and HRR vectors convolved. ``unbind`` takes a factor out again.
#[pyfunction]
#[pyo3(signature = (first=Given(None), second=Given(None), /, *rest), text_signature = "(*vectors)")]
pub fn bind<'py>(
    py: Python<'py>,
    first: Given<'py>,
    second: Given<'py>,
    rest: &Bound<'py, PyTuple>,
) -> Object<'py> {
    // Naming the first two spares the common call a tuple, which takes as long as the XOR.
    if let (Some(a), Some(b), true) = (&first.0, &second.0, rest.is_empty())
        && let [Some(a), Some(b)] = [a, b].map(rule90::Hypervector::vectors_in)
    {
        return a.zip(py, b, Model::bind)?.into_pyobject(py);
    }
    let factors = collect(first.0.into_iter().chain(second.0).chain(rest).map(Ok))?;
    match model_among(&factors) {
        ModelName::Binary => xor(py, &factors)?.into_pyobject(py),
        model => with_model!(model, M => {
            let mut product = Vectors::<M>::operand(&factors[0])?.into_owned();
            for factor in &factors[1..] {
                product = product.zip(py, &*Vectors::operand(factor)?, Model::bind)?;
            }
            product.into_pyobject(py)
        }),
    }
}

/// The product of any number of binary `factors`, in one pass.
fn xor(py: Python, factors: &[Bound<PyAny>]) -> PyResult<Hypervector> {
    let mut factors = collect(factors.iter().map(Hypervector::from_array))?;
    let single = factors.iter().all(|each| each.batch == Batch::Single);
    let mut batch = if single { Batch::Single } else { Batch::Flat };
    if factors.iter().any(|each| matches!(each.batch, Batch::Grid(_))) {
        let axes =
            factors.iter().try_fold(Vec::new(), |axes, each| common_axes(&axes, &each.axes()))?;
        factors = collect(factors.iter().map(|factor| factor.spread_over(py, &axes)))?;
        batch = Batch::of(&axes);
    }
    let inner = collect(factors.iter().map(|factor| Ok(&*factor.inner)))?;
    let bytes = inner.iter().map(|each| each.nbytes()).sum();
    Ok(Hypervector::new(run_sized(py, bytes, || rule90::bind(&inner))?, batch))
}

/// Take the factor ``b`` out of the product ``a``.
///
/// For bits that is XOR, for phasors ``a * b.conj()``, and for HRR vectors circular correlation.
#[pyfunction]
pub fn unbind<'py>(py: Python<'py>, a: &Bound<'py, PyAny>, b: &Bound<'py, PyAny>) -> Object<'py> {
    with_model!(model_among([a, b]), M => {
        Vectors::<M>::operand(a)?.zip(py, &*Vectors::operand(b)?, Model::unbind)?.into_pyobject(py)
    })
}

/// One vector that is similar to each of a batch: the majority of bits, and else the sum.
///
/// ``weights`` has one real number for each member. Ties between bits are broken by a hash of the
/// rest of the result, so the order does not matter. With several batch axes, it runs along the
/// last, as torchhd's ``multiset`` does.
#[pyfunction]
#[pyo3(signature = (batch, weights=None))]
pub fn bundle<'py>(
    py: Python<'py>,
    batch: &Bound<PyAny>,
    weights: Option<&Bound<PyAny>>,
) -> Object<'py> {
    with_model!(model_among([batch]), M => bundles::<M>(py, &*Vectors::operand(batch)?, weights)?.into_pyobject(py))
}

fn bundles<M: PyModel>(
    py: Python,
    vectors: &Vectors<M>,
    weights: Option<&Bound<PyAny>>,
) -> PyResult<Vectors<M>> {
    let bundle = |members: &M, weights: Option<&[f64]>| {
        let work = || weights.map_or_else(|| members.bundle(), |by| members.bundle_weighted(by));
        run_sized(py, members.nbytes(), work)
    };
    let weights = match (weights, &vectors.batch) {
        (Some(weights), Batch::Grid(axes)) => Some(broadcast(weights, axes)?.values::<f64>()?),
        (weights, _) => weights.map(|weights| Array::new(weights)?.list("weights")).transpose()?,
    };
    by_last_axis(py, vectors, |members, run| {
        bundle(members, weights.as_ref().map(|all| run.map_or(&all[..], |run| &all[run])))
    })
}

/// What `reduce` makes of the vectors along the last batch axis. If there are other axes, it is told
/// which run of the vectors it has.
pub fn by_last_axis<M: PyModel>(
    py: Python,
    vectors: &Vectors<M>,
    reduce: impl Fn(&M, Option<std::ops::Range<usize>>) -> PyResult<M>,
) -> PyResult<Vectors<M>> {
    let Batch::Grid(axes) = &vectors.batch else {
        return Ok(Vectors::new(reduce(&vectors.inner, None)?, Batch::Single));
    };
    let (&each, outer) = axes.split_last().expect("a grid has axes");
    let bundles = collect((0..outer.iter().product()).map(|at: usize| {
        py.check_signals()?;
        let run = at * each..(at + 1) * each;
        let members = vectors.select(py, &Vec::from_iter(run.clone()), Batch::Flat)?;
        reduce(&members.inner, Some(run))
    }))?;
    if bundles.is_empty() {
        return vectors.select(py, &[], Batch::of(outer));
    }
    Ok(Vectors::new(M::concat(&collect(bundles.iter().map(Ok))?).or_raise()?, Batch::of(outer)))
}

/// Move component ``i`` of each vector to ``(i + k) % dim``, as ``np.roll`` does.
#[pyfunction]
#[pyo3(signature = (vectors, k=None), text_signature = "(vectors, k=1)")]
pub fn permute<'py>(
    py: Python<'py>,
    vectors: &Bound<PyAny>,
    k: Option<&Bound<PyAny>>,
) -> Object<'py> {
    with_model!(model_among([vectors]), M => {
        let vectors = Vectors::<M>::operand(vectors)?;
        let reduced = |shift: &Bound<PyAny>| shift.rem(vectors.inner.dim())?.extract();
        let shift = k.map_or(Ok(1), |shift| shift.extract().or_else(|_| reduced(shift)))?;
        vectors.map(py, |vectors| vectors.permute(shift))?.into_pyobject(py)
    })
}

/// The cosine similarity, from -1 to 1: a ``float`` for two vectors, and else one for each pair.
///
/// For bits it is ``1 - 2 * hamming / dim``. Batch axes broadcast, as in NumPy. For all pairs, use
/// a codebook's ``nearest``.
#[pyfunction]
pub fn similarity<'py>(
    py: Python<'py>,
    a: &Bound<'py, PyAny>,
    b: &Bound<'py, PyAny>,
) -> Object<'py> {
    let (cosines, batch) = with_model!(model_among([a, b]), M => {
        paired(py, (&*Vectors::<M>::operand(a)?, &*Vectors::operand(b)?), Model::similarity)?
    });
    Axes { py, batch }.numbers(cosines)
}

/// The number of bits that differ: an ``int`` for two vectors, and else one for each pair.
///
/// Batch axes broadcast, as in NumPy. For all pairs, use ``Codebook.nearest``.
#[pyfunction]
pub fn hamming<'py>(py: Python<'py>, a: &Bound<PyAny>, b: &Bound<PyAny>) -> Object<'py> {
    let (a, b) = (Hypervector::operand(a)?, Hypervector::operand(b)?);
    let (distances, batch) = paired(py, (&*a, &*b), rule90::Hypervector::hamming)?;
    Axes { py, batch }.numbers(distances.into_iter().map(i64::from))
}

/// Invert each bit independently with probability ``rate``.
#[pyfunction]
#[pyo3(signature = (vectors, rate, seed=None))]
pub fn flip(
    py: Python,
    vectors: &Bound<PyAny>,
    rate: f64,
    seed: Option<Int>,
) -> PyResult<Hypervector> {
    let seed = optional(seed, "seed")?;
    Hypervector::operand(vectors)?.map(py, |vectors| vectors.flip(rate, seed))
}
