//! Vectors with batch axes, and the class that those of every model inherit from.

use std::borrow::Cow;
use std::path::PathBuf;
use std::sync::Arc;

use numpy::PyUntypedArray;
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyFloat, PyInt, PyIterator, PyTuple, PyType};
use rule90::any::ModelName;
use rule90::io::{Save, Shaped};
use rule90::{Model, with_model};

use crate::arguments::{self, Int, optional};
use crate::batch::{Batch, broadcast, paired};
use crate::call::{room_for, run, run_sized};
use crate::files;
use crate::models::{Classes, Form, PyModel, Setting, check_model, model_of, model_of_class};
use crate::results::Axes;

/// A batch of the library's vectors, which is flat, and its arrangement in Python.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Vectors<M> {
    pub inner: Arc<M>,
    pub batch: Batch,
}

impl<M: PyModel> Vectors<M> {
    #[inline]
    pub fn new(inner: M, batch: Batch) -> Self {
        Self { inner: Arc::new(inner), batch }
    }

    pub fn batch(inner: M) -> Self {
        Self::new(inner, Batch::Flat)
    }

    /// Vectors of this model, or an array of them.
    pub fn from_array(object: &Bound<PyAny>) -> PyResult<Self> {
        Self::read(object, Form::default())
    }

    /// The same, where a codebook says which `modulus` an array has.
    pub fn beside(object: &Bound<PyAny>, modulus: usize) -> PyResult<Self> {
        Self::read(object, Form { coding: None, modulus })
    }

    pub fn read(object: &Bound<PyAny>, form: Form) -> PyResult<Self> {
        match M::vectors_in(object) {
            Some(vectors) if [0, vectors.inner.modulus()].contains(&form.modulus) => {
                Ok(vectors.clone())
            }
            // Another model's vectors must not pass for an array. A NumPy array's type is checked anyway.
            None if object.is_exact_instance_of::<PyUntypedArray>() => M::from_array(object, form),
            _ => check_model::<M>(object).and_then(|()| M::from_array(object, form)),
        }
    }

    /// As [`Self::from_array`], where no codebook says what a real array means: then it is bits. This
    /// counts no reference, which would show in a small call.
    #[inline]
    pub fn operand<'a>(object: &'a Bound<PyAny>) -> PyResult<Cow<'a, Self>> {
        if let Some(vectors) = M::vectors_in(object) {
            return Ok(Cow::Borrowed(vectors));
        }
        if object.is_instance_of::<PyInt>() || object.is_instance_of::<PyFloat>() {
            let advice = "to scale vectors or add many, use bundle(vectors, weights)";
            return Err(PyTypeError::new_err(format!(
                "expected a vector, not the single value {object}: {advice}"
            )));
        }
        check_model::<M>(object)?;
        if model_of(object).unwrap_or_default() != M::MODEL && M::MODEL != ModelName::Phasor {
            let (what, class) = (M::DESCRIPTION, M::VECTORS);
            let advice = format!("{what} and plain arrays do not mix: use {class}.from_array");
            return Err(PyTypeError::new_err(advice));
        }
        Self::from_array(object).map(Cow::Owned)
    }

    pub fn axes(&self) -> Vec<usize> {
        self.batch.axes(self.inner.len())
    }

    pub fn result_axes<'py>(&self, py: Python<'py>) -> Axes<'py> {
        Axes { py, batch: self.batch.clone() }
    }

    pub fn shape<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        PyTuple::new(py, [&self.axes()[..], &[self.inner.dim()]].concat())
    }

    /// The length of the first axis.
    pub fn length(&self) -> usize {
        if let Batch::Grid(axes) = &self.batch { axes[0] } else { self.inner.len() }
    }

    /// The same shape of batch, made by `work`.
    pub fn map(
        &self,
        py: Python,
        work: impl FnOnce(&M) -> rule90::Result<M> + Send,
    ) -> PyResult<Self> {
        Ok(Self::new(run_sized(py, self.inner.nbytes(), || work(&self.inner))?, self.batch.clone()))
    }

    /// What `work` makes of these vectors and the `other`s, once their batch axes are broadcast.
    #[inline]
    pub fn zip(
        &self,
        py: Python,
        other: &Self,
        work: impl FnOnce(&M, &M) -> rule90::Result<M> + Send,
    ) -> PyResult<Self> {
        paired(py, (self, other), work).map(|(inner, batch)| Self::new(inner, batch))
    }

    /// The vectors at flat `indices`, arranged as `batch`.
    pub fn select(&self, py: Python, indices: &[usize], batch: Batch) -> PyResult<Self> {
        let bytes = indices.len().saturating_mul(self.inner.nbytes() / self.inner.len().max(1));
        Ok(Self::new(run_sized(py, bytes, || self.inner.select(indices))?, batch))
    }

    /// What `key` picks along the first axis.
    fn pick(&self, key: &Bound<PyAny>) -> PyResult<Self> {
        let (indices, picked) = arguments::indices(key, self.length())?;
        let Batch::Grid(axes) = &self.batch else { return self.select(key.py(), &indices, picked) };
        let each: usize = axes[1..].iter().product();
        let batch = Batch::of(&[&picked.axes(indices.len()), &axes[1..]].concat());
        room_for(indices.len(), each.saturating_mul(size_of::<usize>()))?;
        let all = indices.iter().flat_map(|index| index * each..(index + 1) * each);
        self.select(key.py(), &Vec::from_iter(all), batch)
    }

    /// The vectors repeated so that they pair with a batch of `axes`, as NumPy broadcasts.
    pub fn spread_over(&self, py: Python, axes: &[usize]) -> PyResult<Self> {
        if self.inner.len() == 1 || self.axes() == axes {
            return Ok(self.clone());
        }
        let places = py.import("numpy")?.call_method1("arange", (self.inner.len(),))?;
        let places = broadcast(&places.call_method1("reshape", (self.axes(),))?, axes)?;
        self.select(py, &places.values()?, Batch::Flat)
    }
}

impl<'py, M: PyModel> IntoPyObject<'py> for Vectors<M> {
    type Target = PyAny;
    type Output = Bound<'py, PyAny>;
    type Error = PyErr;

    #[inline]
    fn into_pyobject(self, py: Python<'py>) -> PyResult<Self::Output> {
        M::new_vectors(py, self)
    }
}

/// One vector, or a batch of them. It never changes.
///
/// ``len(v)`` is the length of the first axis, and ``v[i]``, ``v[a:b]`` and ``v[indices]`` pick along
/// it. ``==`` compares whole batches.
#[pyclass(module = "rule90", name = "Vectors", frozen, subclass)]
pub struct Base(pub ModelName);

/// Evaluates `$body` on the vectors in `$this`, whose model is `$M`.
macro_rules! on {
    ($this:ident, $vectors:ident: $M:ident => $body:expr) => {
        with_model!($this.get().0, $M => {
            let $vectors = $M::vectors_in($this).expect("the model is that of the class");
            $body
        })
    };
}

type This<'a, 'py> = &'a Bound<'py, Base>;
type Object<'py> = PyResult<Bound<'py, PyAny>>;

/// `this + weight * other`, or the reverse.
fn add<'py>(this: This<'_, 'py>, other: &Bound<PyAny>, weight: f32, reverse: bool) -> Object<'py> {
    let py = this.py();
    on!(this, vectors: M => {
        let other = &*Vectors::operand(other)?;
        let (a, b) = if reverse { (other, vectors) } else { (vectors, other) };
        <M as PyModel>::add(py, a, weight, b)?.into_pyobject(py)
    })
}

#[pymethods]
impl Base {
    /// Vectors from an array or tensor of shape ``(..., dim)``, of any type, order or stride.
    ///
    /// Floats are kept in single precision. For a ``Hypervector``, booleans and values of 0 and 1 are
    /// bits, and values of +1 and -1 are signs. A signed array of nothing but ones could be either:
    /// set ``coding`` to "bits" or "signs". A ``Modular`` needs its ``modulus``, and a ``BlockCode`` its
    /// ``block_size``, unless the array is a tensor of torchhd that has it.
    #[classmethod]
    #[pyo3(signature = (array, coding=None, *, modulus=None, block_size=None))]
    fn from_array<'py>(
        class: &Bound<'py, PyType>,
        array: &Bound<PyAny>,
        coding: Option<&str>,
        modulus: Option<Int>,
        block_size: Option<Int>,
    ) -> Object<'py> {
        let model = model_of_class(class)?;
        let form = Form::new(model, coding, Setting(modulus, block_size))?;
        with_model!(model, M => Vectors::<M>::read(array, form)?.into_pyobject(class.py()))
    }

    /// A batch of ``n`` independent vectors, or one vector if ``n`` is ``None``.
    ///
    /// A ``Modular`` needs its ``modulus``, and a ``BlockCode`` its ``block_size``.
    #[classmethod]
    #[pyo3(signature = (n=None, dim=Int(10_000), seed=None, *, modulus=None, block_size=None), text_signature = "($cls, n=None, dim=10000, seed=None, *, modulus=None, block_size=None)")]
    fn random<'py>(
        class: &Bound<'py, PyType>,
        n: Option<Int>,
        dim: Int,
        seed: Option<Int>,
        modulus: Option<Int>,
        block_size: Option<Int>,
    ) -> Object<'py> {
        let modulus = Setting(modulus, block_size).needed(model_of_class(class)?)?;
        let (len, dim): (usize, usize) = (optional(n, "n")?.unwrap_or(1), dim.get("dim")?);
        let (py, seed) = (class.py(), optional(seed, "seed")?);
        let batch = if n.is_some() { Batch::Flat } else { Batch::Single };
        with_model!(model_of_class(class)?, M => {
            let inner = run_sized(py, len.saturating_mul(dim), || M::random_in(len, dim, modulus, seed))?;
            Vectors::new(inner, batch).into_pyobject(py)
        })
    }

    /// Components in each vector.
    #[getter]
    fn dim(this: &Bound<Self>) -> usize {
        on!(this, vectors: M => vectors.inner.dim())
    }

    /// The batch axes, if any, and then ``dim``.
    #[getter]
    fn shape<'py>(this: &Bound<'py, Self>) -> PyResult<Bound<'py, PyTuple>> {
        on!(this, vectors: M => vectors.shape(this.py()))
    }

    /// Bytes of memory that the vectors take.
    #[getter]
    fn nbytes(this: &Bound<Self>) -> usize {
        on!(this, vectors: M => vectors.inner.nbytes())
    }

    /// A copy of the components: signs for bits, ``complex64`` for phasors, ``int64`` for residues and
    /// block indices, and else ``float32``.
    fn to_array<'py>(this: &Bound<'py, Self>) -> Object<'py> {
        on!(this, vectors: M => M::to_array(this.py(), vectors))
    }

    /// Write the vectors to one file, which ``load`` opens.
    fn save(this: &Bound<Self>, path: PathBuf) -> PyResult<()> {
        on!(this, vectors: M => run(this.py(), || Shaped(&*vectors.inner, &vectors.axes()).save(path)))
    }

    fn __reduce__<'py>(this: &Bound<'py, Self>) -> PyResult<files::Reduced<'py>> {
        on!(this, vectors: M => files::reduce(this.py(), &Shaped(&*vectors.inner, &vectors.axes())))
    }

    /// Puts `array * vectors` in the hands of this class.
    #[classattr]
    #[allow(non_upper_case_globals)]
    const __array_priority__: f64 = 100.0;

    #[pyo3(signature = (dtype=None, copy=None))]
    fn __array__<'py>(
        this: &Bound<'py, Self>,
        dtype: Option<Bound<'py, PyAny>>,
        copy: Option<bool>,
    ) -> Object<'py> {
        if copy == Some(false) {
            return Err(PyValueError::new_err(
                "vectors cannot be viewed as an array without a copy",
            ));
        }
        let array = on!(this, vectors: M => M::as_array(this.py(), vectors))?;
        dtype.map_or(Ok(array.clone()), |dtype| array.call_method1("astype", (dtype,)))
    }

    fn __len__(this: &Bound<Self>) -> usize {
        on!(this, vectors: M => vectors.length())
    }

    fn __iter__<'py>(this: &Bound<'py, Self>) -> PyResult<Bound<'py, PyIterator>> {
        each_item(this)
    }

    fn __getitem__<'py>(this: &Bound<'py, Self>, key: &Bound<PyAny>) -> Object<'py> {
        on!(this, vectors: M => vectors.pick(key)?.into_pyobject(this.py()))
    }

    fn __eq__<'py>(this: &Bound<'py, Self>, other: &Bound<PyAny>) -> Object<'py> {
        let (py, equal) = (
            this.py(),
            on!(this, vectors: M => M::vectors_in(other).map(|other| other == vectors)),
        );
        equal.map_or(Ok(py.NotImplemented().into_bound(py)), |equal| equal.into_bound_py_any(py))
    }

    fn __mul__<'py>(this: &Bound<'py, Self>, other: &Bound<PyAny>) -> Object<'py> {
        let py = this.py();
        on!(this, vectors: M => vectors.zip(py, &*Vectors::operand(other)?, Model::bind)?.into_pyobject(py))
    }

    fn __rmul__<'py>(this: &Bound<'py, Self>, other: &Bound<PyAny>) -> Object<'py> {
        Self::__mul__(this, other)
    }

    fn __add__<'py>(this: &Bound<'py, Self>, other: &Bound<PyAny>) -> Object<'py> {
        add(this, other, 1.0, false)
    }

    fn __radd__<'py>(this: &Bound<'py, Self>, other: &Bound<PyAny>) -> Object<'py> {
        add(this, other, 1.0, true)
    }

    fn __sub__<'py>(this: &Bound<'py, Self>, other: &Bound<PyAny>) -> Object<'py> {
        add(this, other, -1.0, false)
    }

    fn __rsub__<'py>(this: &Bound<'py, Self>, other: &Bound<PyAny>) -> Object<'py> {
        add(this, other, -1.0, true)
    }

    fn __repr__(this: &Bound<Self>) -> PyResult<String> {
        Ok(format!("{}(shape={})", this.get_type().name()?, Self::shape(this)?))
    }
}

/// Iterates over `sequence[0]`, `sequence[1]` and so on.
pub fn each_item<'py>(sequence: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyIterator>> {
    let builtins = sequence.py().import("builtins")?;
    let indices = builtins.call_method1("range", (sequence.len()?,))?;
    builtins.call_method1("map", (sequence.getattr("__getitem__")?, indices))?.try_iter()
}
