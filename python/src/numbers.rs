//! The classes `Residues` and `PointEncoder`.

use pyo3::exceptions::{PyOverflowError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyTuple;
use rule90::{Decoded, Dtype, Options};

use crate::arguments::{self, Array, Int};
use crate::batch::Batch;
use crate::call::{OrRaise, collect, run};
use crate::models::phasor::Phasor;
use crate::results::{self, Axes};

type Object<'py> = PyResult<Bound<'py, PyAny>>;

/// What `decode` makes of `vectors`, as a Python `Decoded`. `values` gives that field.
fn decoded<'py, T: Send>(
    vectors: &Bound<'py, PyAny>,
    time_limit: Option<f64>,
    decode: impl FnOnce(&rule90::Phasor, &Options) -> rule90::Result<Vec<Decoded<T>>> + Send,
    values: impl FnOnce(&Axes<'py>, &[Decoded<T>]) -> Object<'py>,
) -> Object<'py> {
    let options = Options::default().with_time_limit(arguments::time_limit(time_limit)?);
    let (py, vectors) = (vectors.py(), Phasor::from_array(vectors)?);
    let (all, axes) = (run(py, || decode(&vectors.inner, &options))?, vectors.result_axes(py));
    let found = axes.numbers(all.iter().map(|each| each.found))?;
    let similarities = axes.numbers(all.iter().map(|each| each.similarity))?;
    results::instance(py, "Decoded", vec![values(&axes, &all)?, found, similarities])
}

/// Integers as phasors, so that binding adds them, modulo the product of ``moduli``.
///
/// No two moduli may have a common divisor, and their product has to be below 2^63.
#[pyclass(module = "rule90", frozen)]
pub struct Residues(rule90::Residues);

#[pymethods]
impl Residues {
    #[new]
    #[pyo3(signature = (moduli, dim=Int(10_000), seed=Some(Int(0))), text_signature = "(moduli, dim=10000, seed=0)")]
    fn new(moduli: &Bound<PyAny>, dim: Int, seed: Option<Int>) -> PyResult<Self> {
        let moduli = arguments::at_most(rule90::limits::MAX_FACTORS, "moduli", moduli)?;
        let moduli = collect(moduli.iter().map(|each| each.extract::<Int>()?.get("a modulus")))?;
        rule90::Residues::new(&moduli, dim.get("dim")?, arguments::seed_or_fresh(seed)?)
            .map(Self)
            .or_raise()
    }

    /// The moduli.
    #[getter]
    fn moduli(&self) -> Vec<u64> {
        self.0.moduli().into()
    }

    /// Components in a vector.
    #[getter]
    fn dim(&self) -> usize {
        self.0.dim()
    }

    /// The seed of the moduli's vectors.
    #[getter]
    fn seed(&self) -> u64 {
        self.0.seed()
    }

    /// How many integers have vectors of their own: the product of the moduli.
    #[getter]
    fn range(&self) -> u64 {
        self.0.range()
    }

    /// The phasor of an integer, or of each in an array. Those outside the range wrap around.
    fn encode(&self, py: Python, values: &Bound<PyAny>) -> PyResult<Phasor> {
        let array = Array::new(values)?;
        let values = match array.dtype() {
            Ok(Dtype::Signed(_)) => array.values()?,
            Ok(Dtype::Unsigned(_)) => {
                array.values::<u64>()?.iter().map(|each| (each % self.range()) as i64).collect()
            }
            Ok(_) if array.shape().contains(&0) => Vec::new(),
            Ok(_) => {
                return Err(PyTypeError::new_err(
                    "residues encode integers: round other numbers first",
                ));
            }
            Err(_) => {
                return Err(PyOverflowError::new_err("residues encode integers of up to 64 bits"));
            }
        };
        Ok(Phasor::new(run(py, || self.0.encode(&values))?, Batch::of(array.shape())))
    }

    /// The integer that each vector stands for, from zero to below the range, as ``Decoded``.
    ///
    /// ``time_limit``, in seconds, is that of ``factorize``.
    #[pyo3(signature = (vectors, time_limit=None))]
    fn decode<'py>(&self, vectors: &Bound<'py, PyAny>, time_limit: Option<f64>) -> Object<'py> {
        let decode = |vectors: &_, options: &_| self.0.decode(vectors, options);
        decoded(vectors, time_limit, decode, |axes, all| {
            axes.numbers(all.iter().map(|each| each.value as i64))
        })
    }

    fn __getnewargs__(&self) -> (Vec<u64>, usize, u64) {
        (self.moduli(), self.dim(), self.seed())
    }

    fn __repr__(&self) -> String {
        format!("Residues({:?}, dim={}, seed={})", self.moduli(), self.dim(), self.seed())
    }
}

/// Points as phasors, so that binding adds them. ``low`` and ``high`` are the corners of the box that
/// ``decode`` searches.
///
/// Similarity falls with each coordinate's difference as ``sinc`` does, and is zero at one ``bandwidth``.
#[pyclass(module = "rule90", frozen)]
pub struct PointEncoder(rule90::PointEncoder);

#[pymethods]
impl PointEncoder {
    #[new]
    #[pyo3(
        signature = (low, high, dim=Int(10_000), seed=Some(Int(0)), bandwidth=1.0),
        text_signature = "(low, high, dim=10000, seed=0, bandwidth=1.0)"
    )]
    fn new(
        low: &Bound<PyAny>,
        high: &Bound<PyAny>,
        dim: Int,
        seed: Option<Int>,
        bandwidth: f64,
    ) -> PyResult<Self> {
        let (low, high) = (Array::new(low)?.list("low")?, Array::new(high)?.list("high")?);
        rule90::PointEncoder::new(
            &low,
            &high,
            bandwidth,
            dim.get("dim")?,
            arguments::seed_or_fresh(seed)?,
        )
        .map(Self)
        .or_raise()
    }

    /// The lower corner of the box.
    #[getter]
    fn low(&self) -> Vec<f64> {
        self.0.bounds().0.into()
    }

    /// The upper corner.
    #[getter]
    fn high(&self) -> Vec<f64> {
        self.0.bounds().1.into()
    }

    /// Components in a vector.
    #[getter]
    fn dim(&self) -> usize {
        self.0.dim()
    }

    /// The seed of the axes' vectors.
    #[getter]
    fn seed(&self) -> u64 {
        self.0.seed()
    }

    /// The distance along an axis at which points are unrelated.
    #[getter]
    fn bandwidth(&self) -> f64 {
        self.0.bandwidth()
    }

    /// The phasor of each point in an array of shape ``(..., axes)``.
    fn encode(&self, py: Python, points: &Bound<PyAny>) -> PyResult<Phasor> {
        let (array, axes) = (Array::new(points)?, self.0.bounds().0.len());
        let Some((_, outer)) = array.shape().split_last().filter(|(last, _)| **last == axes) else {
            let shape = PyTuple::new(py, array.shape())?;
            return Err(PyValueError::new_err(format!(
                "points have the shape (..., {axes}), not {shape}"
            )));
        };
        let points = array.values()?;
        Ok(Phasor::new(run(py, || self.0.encode(&points))?, Batch::of(outer)))
    }

    /// The point that each vector stands for, as ``Decoded``. It is looked for in the box, and at its edges.
    ///
    /// ``time_limit``, in seconds, is that of ``factorize``.
    #[pyo3(signature = (vectors, time_limit=None))]
    fn decode<'py>(&self, vectors: &Bound<'py, PyAny>, time_limit: Option<f64>) -> Object<'py> {
        let (decode, width) =
            (|vectors: &_, options: &_| self.0.decode(vectors, options), self.0.bounds().0.len());
        decoded(vectors, time_limit, decode, |axes, all| {
            axes.rows(all.iter().flat_map(|each| each.value.clone()).collect(), width)
        })
    }

    fn __getnewargs__(&self) -> (Vec<f64>, Vec<f64>, usize, u64, f64) {
        (self.low(), self.high(), self.dim(), self.seed(), self.bandwidth())
    }

    fn __repr__(&self) -> String {
        let (low, high, dim, seed, bandwidth) = self.__getnewargs__();
        format!("PointEncoder({low:?}, {high:?}, dim={dim}, seed={seed}, bandwidth={bandwidth:?})")
    }
}
