//! The vector models. Each has a class of vectors and one of codebooks, which inherit all that the
//! models share from `Vectors` and `BaseCodebook`.

/// Declares the two classes of a model.
macro_rules! classes {
    (
        $model:ty,
        $(#[$vectors_doc:meta])* $vectors:ident = $vectors_name:literal,
        $(#[$book_doc:meta])* $book:ident = $book_name:literal $(,)?
    ) => {
        $(#[$vectors_doc])*
        #[pyclass(module = "rule90", name = $vectors_name, frozen, extends = $crate::vectors::Base)]
        pub struct $vectors(pub $crate::vectors::Vectors<$model>);

        $(#[$book_doc])*
        #[pyclass(module = "rule90", name = $book_name, frozen, extends = $crate::codebook::Base)]
        pub struct $book($crate::shared::Shared<rule90::CodebookOf<$model>>);

        impl super::Classes for $model {
            const VECTORS: &'static str = $vectors_name;

            #[inline]
            fn has_class(class: &Bound<pyo3::types::PyType>) -> bool {
                class.is(class.py().get_type::<$vectors>()) || class.is(class.py().get_type::<$book>())
            }

            #[inline]
            fn vectors_in<'a>(object: &'a Bound<PyAny>) -> Option<&'a Vectors<Self>> {
                object.cast_exact::<$vectors>().ok().map(|each| &each.get().0)
            }

            fn book_in<'a>(object: &'a Bound<PyAny>) -> Option<&'a super::SharedBook<Self>> {
                object.cast_exact::<$book>().ok().map(|each| &each.get().0)
            }

            #[inline]
            fn new_vectors(py: Python<'_>, vectors: Vectors<Self>) -> PyResult<Bound<'_, PyAny>> {
                let base = PyClassInitializer::from($crate::vectors::Base(<Self as rule90::any::Listed>::MODEL));
                Ok(Bound::new(py, base.add_subclass($vectors(vectors)))?.into_any())
            }

            fn new_book(py: Python<'_>, book: rule90::CodebookOf<Self>) -> PyResult<Bound<'_, PyAny>> {
                let base = PyClassInitializer::from($crate::codebook::Base(<Self as rule90::any::Listed>::MODEL));
                Ok(Bound::new(py, base.add_subclass($book(book.into())))?.into_any())
            }
        }
    };
}

pub mod binary;
pub mod block;
mod cyclic;
mod dense;
pub mod hrr;
pub mod map;
pub mod modular;
pub mod phasor;
pub mod vtb;

use numpy::{PyArrayDescrMethods, PyUntypedArray, PyUntypedArrayMethods};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyComplex, PyList, PyTuple, PyType};
use rule90::any::{Listed, ModelName};
use rule90::structure::Total;
use rule90::{CodebookOf, Coding, with_model};

use crate::arguments::Int;
use crate::batch::Batch;
use crate::call::{OrRaise, collect};
use crate::matches::Measure;
use crate::shared::Shared;
use crate::vectors::Vectors;
use crate::{codebook, vectors};

/// NumPy's limit. A list could hold itself.
const MAX_AXES: usize = 64;

type SharedBook<M> = Shared<CodebookOf<M>>;

/// Between a model's types and its classes. `classes!` implements it.
pub trait Classes: Listed<Distance: Measure> {
    /// The name of the class of vectors.
    const VECTORS: &'static str;

    fn has_class(class: &Bound<PyType>) -> bool;
    fn vectors_in<'a>(object: &'a Bound<PyAny>) -> Option<&'a Vectors<Self>>;
    fn book_in<'a>(object: &'a Bound<PyAny>) -> Option<&'a SharedBook<Self>>;
    fn new_vectors(py: Python<'_>, vectors: Vectors<Self>) -> PyResult<Bound<'_, PyAny>>;
    fn new_book(py: Python<'_>, book: CodebookOf<Self>) -> PyResult<Bound<'_, PyAny>>;
}

/// How the numbers in an array are meant.
#[derive(Clone, Copy, Default)]
pub struct Form {
    pub coding: Option<Coding>,
    /// Zero, unless they are residues of a known modulus.
    pub modulus: usize,
}

impl Form {
    pub fn new(model: ModelName, coding: Option<&str>, setting: Setting) -> PyResult<Self> {
        Ok(Self {
            coding: coding.map(str::parse).transpose().or_raise()?,
            modulus: setting.given(model)?,
        })
    }

    fn check_uncoded(self) -> PyResult<()> {
        self.coding.map_or(Ok(()), |_| Err(PyValueError::new_err("a coding is for binary vectors")))
    }
}

/// The arguments `modulus` and `block_size`, of which a model takes one at most.
#[derive(Clone, Copy)]
pub struct Setting(pub Option<Int>, pub Option<Int>);

impl Setting {
    /// The modulus, or zero if none was given.
    fn given(self, model: ModelName) -> PyResult<usize> {
        let (own, what) = with_model!(model, M => (M::KEYWORD, M::DESCRIPTION));
        let mut modulus = 0;
        for (keyword, value) in [("modulus", self.0), ("block_size", self.1)] {
            modulus = match value {
                None => modulus,
                Some(_) if own != Some(keyword) => {
                    return Err(PyTypeError::new_err(format!("{what} take no {keyword}")));
                }
                Some(Int(0)) => {
                    return Err(PyValueError::new_err(format!(
                        "{keyword} must be 2 or more, not 0"
                    )));
                }
                Some(value) => value.get(keyword)?,
            };
        }
        Ok(modulus)
    }

    /// The modulus, which a model of residues needs.
    pub fn needed(self, model: ModelName) -> PyResult<usize> {
        match (self.given(model)?, with_model!(model, M => M::KEYWORD)) {
            (0, Some(keyword)) => Err(missing_setting(keyword)),
            (modulus, _) => Ok(modulus),
        }
    }
}

fn missing_setting(keyword: &str) -> PyErr {
    PyTypeError::new_err(format!("give {keyword}=, the number of values that a component can have"))
}

/// Between a model's vectors and arrays.
pub trait PyModel: Classes {
    /// What messages call the vectors.
    const DESCRIPTION: &'static str;
    /// The argument that gives their modulus, if they have one.
    const KEYWORD: Option<&'static str> = None;

    /// The vectors in an array, a tensor or a list.
    fn from_array(array: &Bound<PyAny>, form: Form) -> PyResult<Vectors<Self>>;
    fn to_array<'py>(py: Python<'py>, vectors: &Vectors<Self>) -> PyResult<Bound<'py, PyAny>>;
    /// What `np.asarray` gives.
    fn as_array<'py>(py: Python<'py>, vectors: &Vectors<Self>) -> PyResult<Bound<'py, PyAny>> {
        Self::to_array(py, vectors)
    }
    /// `a + weight * b`.
    fn add(
        _: Python,
        _a: &Vectors<Self>,
        _weight: f32,
        _b: &Vectors<Self>,
    ) -> PyResult<Vectors<Self>> {
        Err(PyTypeError::new_err(format!("{} have no sum: use bundle", Self::DESCRIPTION)))
    }
    /// A copy of the vector that holds a structure.
    fn total(vector: &Bound<PyAny>, book: &CodebookOf<Self>) -> PyResult<Total<Self>> {
        copied(&Vectors::<Self>::beside(vector, book.modulus())?.inner)
    }
    /// What `work` makes of each sum in `totals`, and how they are arranged.
    fn each_sum<T>(
        totals: &Bound<PyAny>,
        modulus: usize,
        work: impl Fn(&Self::Sum) -> PyResult<T>,
    ) -> PyResult<(Vec<T>, Batch)>;
}

/// What `work` makes of each of `vectors`. A batch of one counts as one vector.
fn each_vector<M: PyModel, T>(
    Vectors { inner, batch }: Vectors<M>,
    work: impl Fn(&M) -> PyResult<T>,
) -> PyResult<(Vec<T>, Batch)> {
    let batch = if inner.len() == 1 && batch == Batch::Flat { Batch::Single } else { batch };
    Ok((collect((0..inner.len()).map(|at| work(&inner.select(&[at]).or_raise()?)))?, batch))
}

fn copied<M: PyModel>(vector: &M) -> PyResult<Total<M>> {
    M::concat(&[vector]).map(Total::from).or_raise()
}

pub fn is_list(object: &Bound<PyAny>) -> bool {
    object.is_instance_of::<PyList>() || object.is_instance_of::<PyTuple>()
}

/// The model of vectors, of a codebook, of a complex array, or of a list that starts with one of
/// those. A real array does not tell.
pub fn model_of(object: &Bound<PyAny>) -> Option<ModelName> {
    told_by(object, MAX_AXES)
}

#[inline]
fn told_by(object: &Bound<PyAny>, depth: usize) -> Option<ModelName> {
    let phasor_if = |complex: bool| complex.then_some(ModelName::Phasor);
    if let Ok(vectors) = object.cast::<vectors::Base>() {
        Some(vectors.get().0)
    } else if let Ok(array) = object.cast::<PyUntypedArray>() {
        phasor_if(array.dtype().kind() == b'c')
    } else if let Ok(book) = object.cast::<codebook::Base>() {
        Some(book.get().0)
    } else if is_list(object) {
        told_by(&object.get_item(0).ok()?, depth.checked_sub(1)?)
    } else {
        let dtype = object.getattr(intern!(object.py(), "dtype"));
        let is_complex = dtype.is_ok_and(|dtype| dtype.to_string().contains("complex"));
        phasor_if(is_complex || object.is_instance_of::<PyComplex>())
    }
}

/// The model of the first of `objects` that tells. Real arrays alone are bits.
pub fn model_among<'a, 'py: 'a>(
    objects: impl IntoIterator<Item = &'a Bound<'py, PyAny>>,
) -> ModelName {
    objects.into_iter().find_map(model_of).unwrap_or_default()
}

/// The model that a class of vectors or of codebooks belongs to.
pub fn model_of_class(class: &Bound<PyType>) -> PyResult<ModelName> {
    let model = ModelName::ALL.iter().find(|&&model| with_model!(model, M => M::has_class(class)));
    model.copied().ok_or_else(|| PyTypeError::new_err(format!("{class} is of no vector model")))
}

/// Fails if `object` is known to be of another model.
pub fn check_model<M: PyModel>(object: &Bound<PyAny>) -> PyResult<()> {
    let Some(other) = model_of(object).filter(|&other| other != M::MODEL) else { return Ok(()) };
    let other = with_model!(other, Other => Other::DESCRIPTION);
    Err(PyTypeError::new_err(format!("{} and {other} do not mix", M::DESCRIPTION)))
}
