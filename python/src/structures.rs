//! The symbolic data structures.

use std::path::PathBuf;

use pyo3::prelude::*;
use pyo3::types::{PyIterator, PyList, PyMapping, PyString};
use pyo3::{IntoPyObjectExt, PyClass};
use rule90::io::Save;
use rule90::structure;

use crate::arguments::{self, Int};
use crate::call::{OrRaise, run, run_sized};
use crate::codebook::{Codebook, cleanups};
use crate::results::{self, Axis};
use crate::vector::Hypervector;
use crate::{files, symbols};

/// What ``Set``, ``Record``, ``Sequence``, ``Ngrams`` and ``Tree`` share.
///
/// Each is one binary vector over a codebook, and never changes. A symbol is an index or a name.
#[pyclass(module = "rule90", frozen, subclass, eq)]
#[derive(PartialEq)]
pub struct Structure(structure::Structure);

#[pymethods]
impl Structure {
    /// The vector that holds it all.
    #[getter]
    fn vector(&self) -> Hypervector {
        Hypervector::new(self.0.vector().clone(), true)
    }

    /// The codebook of its symbols; for a record, of its fillers.
    #[getter]
    fn book(&self) -> Codebook {
        self.0.book().clone().into()
    }

    /// Write the structure and its codebooks to one file, which ``load`` opens.
    fn save(&self, py: Python, path: PathBuf) -> PyResult<()> {
        run(py, || self.0.save(path))
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<files::Reduced<'py>> {
        files::reduce(py, &self.0)
    }

    fn __repr__(&self) -> String {
        format!("{}(dim={})", self.0.kind(), self.0.vector().dim())
    }
}

/// An instance of the class that `structure` belongs to.
pub fn wrap(py: Python, structure: structure::Structure) -> PyResult<Py<PyAny>> {
    use structure::Structure as Any;
    match structure {
        Any::Set(inner) => Py::new(py, with_base(Set, inner))?.into_py_any(py),
        Any::Record(inner) => Py::new(py, with_base(Record, inner))?.into_py_any(py),
        Any::Sequence(inner) => Py::new(py, with_base(Sequence, inner))?.into_py_any(py),
        Any::Ngrams(inner) => Py::new(py, with_base(Ngrams, inner))?.into_py_any(py),
        Any::Tree(inner) => Py::new(py, with_base(Tree, inner))?.into_py_any(py),
    }
}

fn with_base<S: Clone + Into<structure::Structure>, C: PyClass<BaseType = Structure>>(
    class: fn(S) -> C,
    inner: S,
) -> PyClassInitializer<C> {
    PyClassInitializer::from(Structure(inner.clone().into())).add_subclass(class(inner))
}

fn one_vector(object: &Bound<PyAny>) -> PyResult<rule90::Hypervector> {
    Ok((*arguments::vectors(object, None)?.inner).clone())
}

/// The entries of a mapping, or of an iterable of pairs, as `read` converts them.
fn pairs<'py, T>(
    object: &Bound<'py, PyAny>,
    read: impl Fn(&Bound<'py, PyAny>, &Bound<'py, PyAny>) -> PyResult<T>,
) -> PyResult<Vec<T>> {
    let entries = match object.cast::<PyMapping>() {
        Ok(mapping) => mapping.items()?.into_any(),
        Err(_) => object.clone(),
    };
    let each = entries.try_iter()?.map(|entry| {
        let [key, value]: [Bound<PyAny>; 2] = entry?.extract()?;
        read(&key, &value)
    });
    each.collect()
}

/// Runs `work`, which goes through about `count` items of `book`.
fn over<T: Send>(
    py: Python,
    book: &rule90::Codebook,
    count: usize,
    work: impl FnOnce() -> rule90::Result<T> + Send,
) -> PyResult<T> {
    run_sized(py, count.saturating_mul(book.dim().div_ceil(8)), work)
}

/// The item of `book` that `query` finds.
fn answer<'py>(
    py: Python<'py>,
    book: &rule90::Codebook,
    query: impl FnOnce() -> rule90::Result<rule90::Cleanup> + Send,
) -> PyResult<Bound<'py, PyAny>> {
    cleanups(Axis { py, single: true }, book, &[over(py, book, book.len(), query)?])
}

/// Some items of a codebook: their bundle. It is refused if other items would pass for members.
///
/// ``symbol in set`` tests one, and iterating gives the members' names, or else their indices.
#[pyclass(module = "rule90", frozen, extends = Structure)]
pub struct Set(structure::Set);

#[pymethods]
impl Set {
    #[new]
    fn new(
        py: Python,
        book: &Bound<PyAny>,
        members: &Bound<PyAny>,
    ) -> PyResult<PyClassInitializer<Self>> {
        let book = Codebook::of(book)?;
        let (members, _) = symbols::many(&book, members)?;
        Ok(with_base(
            Self,
            over(py, &book, members.len(), || structure::Set::new(&book, &members))?,
        ))
    }

    /// The set that ``vector`` holds, which may be a noisy copy: the items that are closer to it
    /// than chance allows.
    #[staticmethod]
    fn from_vector(py: Python, book: &Bound<PyAny>, vector: &Bound<PyAny>) -> PyResult<Py<PyAny>> {
        let set = structure::Set::from_vector(&Codebook::of(book)?, one_vector(vector)?);
        wrap(py, set.or_raise()?.into())
    }

    /// Whether each symbol is a member.
    fn contains<'py>(
        &self,
        py: Python<'py>,
        symbols: &Bound<PyAny>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let (symbols, single) = symbols::many(self.0.book(), symbols)?;
        Axis { py, single }
            .numbers(over(py, self.0.book(), symbols.len(), || self.0.contains(&symbols))?)
    }

    /// The indices of the members, the lowest first.
    fn members(&self, py: Python) -> PyResult<Vec<usize>> {
        over(py, self.0.book(), self.0.book().len(), || self.0.members())
    }

    fn __contains__(&self, symbol: &Bound<PyAny>) -> PyResult<bool> {
        Ok(self.0.contains(&[symbols::one(self.0.book(), symbol)?]).or_raise()?[0])
    }

    fn __iter__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyIterator>> {
        let (book, members) = (self.0.book(), self.members(py)?);
        match book.names() {
            Some(_) => PyList::new(py, members.iter().map(|&index| book.name(index)))?.try_iter(),
            None => PyList::new(py, members)?.try_iter(),
        }
    }
}

/// Roles, each bound to its permuted filler. ``fields`` is a mapping, or a list of pairs.
///
/// Queries answer with a ``Cleanup``.
#[pyclass(module = "rule90", frozen, extends = Structure)]
pub struct Record(structure::Record);

#[pymethods]
impl Record {
    #[new]
    fn new(
        py: Python,
        roles: &Bound<PyAny>,
        fillers: &Bound<PyAny>,
        fields: &Bound<PyAny>,
    ) -> PyResult<PyClassInitializer<Self>> {
        let (roles, fillers) = (Codebook::of(roles)?, Codebook::of(fillers)?);
        let fields = pairs(fields, |role, filler| {
            Ok((symbols::one(&roles, role)?, symbols::one(&fillers, filler)?))
        })?;
        let record =
            over(py, &roles, fields.len(), || structure::Record::new(&roles, &fillers, &fields))?;
        Ok(with_base(Self, record))
    }

    /// The record that ``vector`` holds, which may be a noisy copy.
    #[staticmethod]
    fn from_vector(
        py: Python,
        roles: &Bound<PyAny>,
        fillers: &Bound<PyAny>,
        vector: &Bound<PyAny>,
    ) -> PyResult<Py<PyAny>> {
        let (roles, fillers) = (Codebook::of(roles)?, Codebook::of(fillers)?);
        wrap(
            py,
            structure::Record::from_vector(&roles, &fillers, one_vector(vector)?)
                .or_raise()?
                .into(),
        )
    }

    /// The codebook of its roles.
    #[getter]
    fn roles(&self) -> Codebook {
        self.0.roles().clone().into()
    }

    /// The filler of ``role``.
    fn get<'py>(&self, py: Python<'py>, role: &Bound<PyAny>) -> PyResult<Bound<'py, PyAny>> {
        let role = symbols::one(self.0.roles(), role)?;
        answer(py, self.0.book(), || self.0.get(role))
    }

    /// The role that ``filler`` has.
    fn role_of<'py>(&self, py: Python<'py>, filler: &Bound<PyAny>) -> PyResult<Bound<'py, PyAny>> {
        let filler = symbols::one(self.0.book(), filler)?;
        answer(py, self.0.roles(), || self.0.role_of(filler))
    }

    /// What is to ``other`` as ``filler`` is to this record: the filler of the same role.
    fn analogy<'py>(
        &self,
        py: Python<'py>,
        filler: &Bound<PyAny>,
        other: &Self,
    ) -> PyResult<Bound<'py, PyAny>> {
        let filler = symbols::one(self.0.book(), filler)?;
        answer(py, other.0.book(), || self.0.analogy(filler, &other.0))
    }
}

/// A fixed run of symbols, each permuted by its distance from the end.
///
/// An index, a slice or a list of positions gives a ``Cleanup``.
#[pyclass(module = "rule90", frozen, extends = Structure)]
pub struct Sequence(structure::Sequence);

#[pymethods]
impl Sequence {
    #[new]
    fn new(
        py: Python,
        book: &Bound<PyAny>,
        symbols: &Bound<PyAny>,
    ) -> PyResult<PyClassInitializer<Self>> {
        let book = Codebook::of(book)?;
        let (symbols, _) = symbols::many(&book, symbols)?;
        Ok(with_base(
            Self,
            over(py, &book, symbols.len(), || structure::Sequence::new(&book, &symbols))?,
        ))
    }

    /// The sequence of ``length`` symbols that ``vector`` holds, which may be a noisy copy.
    #[staticmethod]
    fn from_vector(
        py: Python,
        book: &Bound<PyAny>,
        vector: &Bound<PyAny>,
        length: Int,
    ) -> PyResult<Py<PyAny>> {
        let (book, length) = (Codebook::of(book)?, length.get("the length")?);
        wrap(
            py,
            structure::Sequence::from_vector(&book, one_vector(vector)?, length).or_raise()?.into(),
        )
    }

    fn __len__(&self) -> usize {
        self.0.length()
    }

    fn __getitem__<'py>(&self, py: Python<'py>, key: &Bound<PyAny>) -> PyResult<Bound<'py, PyAny>> {
        let (book, (positions, single)) =
            (self.0.book(), arguments::indices(key, self.0.length())?);
        let count = positions.len().saturating_mul(book.len());
        cleanups(Axis { py, single }, book, &over(py, book, count, || self.0.select(&positions))?)
    }
}

/// The bundle of every run of ``n`` symbols in a stream, each the product of its permuted items.
#[pyclass(module = "rule90", frozen, extends = Structure)]
pub struct Ngrams(structure::Ngrams);

#[pymethods]
impl Ngrams {
    #[new]
    #[pyo3(signature = (book, symbols, n=Int(3)), text_signature = "(book, symbols, n=3)")]
    fn new(
        py: Python,
        book: &Bound<PyAny>,
        symbols: &Bound<PyAny>,
        n: Int,
    ) -> PyResult<PyClassInitializer<Self>> {
        let (book, n) = (Codebook::of(book)?, n.get("n")?);
        let (symbols, _) = symbols::many(&book, symbols)?;
        Ok(with_base(
            Self,
            over(py, &book, symbols.len(), || structure::Ngrams::new(&book, &symbols, n))?,
        ))
    }

    /// The n-grams that ``vector`` holds, which may be a noisy copy.
    #[staticmethod]
    #[pyo3(signature = (book, vector, n=Int(3)), text_signature = "(book, vector, n=3)")]
    fn from_vector(
        py: Python,
        book: &Bound<PyAny>,
        vector: &Bound<PyAny>,
        n: Int,
    ) -> PyResult<Py<PyAny>> {
        let ngrams =
            structure::Ngrams::from_vector(&Codebook::of(book)?, one_vector(vector)?, n.get("n")?);
        wrap(py, ngrams.or_raise()?.into())
    }

    /// The symbols in each n-gram.
    #[getter]
    fn n(&self) -> usize {
        self.0.n()
    }

    /// How strongly ``gram`` shows, in standard deviations of an absent one's score.
    fn score(&self, gram: &Bound<PyAny>) -> PyResult<f64> {
        self.0.score(&symbols::many(self.0.book(), gram)?.0).or_raise()
    }

    /// A symbol that followed the ``n - 1`` of ``context``, as ``Cleanup``.
    fn after<'py>(&self, py: Python<'py>, context: &Bound<PyAny>) -> PyResult<Bound<'py, PyAny>> {
        let (context, _) = symbols::many(self.0.book(), context)?;
        answer(py, self.0.book(), || self.0.after(&context))
    }
}

/// Symbols at the ends of paths, such as "LRR". ``leaves`` maps each path to its symbol.
///
/// A path is the product of a left or right vector for each level, permuted by the level. ``seed``
/// draws those two vectors.
#[pyclass(module = "rule90", frozen, extends = Structure)]
pub struct Tree(structure::Tree);

#[pymethods]
impl Tree {
    #[new]
    #[pyo3(signature = (book, leaves, seed=Some(Int(0))), text_signature = "(book, leaves, seed=0)")]
    fn new(
        py: Python,
        book: &Bound<PyAny>,
        leaves: &Bound<PyAny>,
        seed: Option<Int>,
    ) -> PyResult<PyClassInitializer<Self>> {
        let (book, seed) = (Codebook::of(book)?, arguments::seed_or_fresh(seed)?);
        let leaves = pairs(leaves, |path, leaf| {
            Ok((path.cast::<PyString>()?.to_string(), symbols::one(&book, leaf)?))
        })?;
        Ok(with_base(
            Self,
            over(py, &book, leaves.len(), || structure::Tree::new(&book, &leaves, seed))?,
        ))
    }

    /// The tree that ``vector`` holds, which may be a noisy copy. No path is longer than ``depth``.
    #[staticmethod]
    #[pyo3(signature = (book, vector, depth, seed=Int(0)), text_signature = "(book, vector, depth, seed=0)")]
    fn from_vector(
        py: Python,
        book: &Bound<PyAny>,
        vector: &Bound<PyAny>,
        depth: Int,
        seed: Int,
    ) -> PyResult<Py<PyAny>> {
        let (book, depth, seed) = (Codebook::of(book)?, depth.get("the depth")?, seed.get("seed")?);
        wrap(
            py,
            structure::Tree::from_vector(&book, one_vector(vector)?, depth, seed)
                .or_raise()?
                .into(),
        )
    }

    /// The length of the longest path.
    #[getter]
    fn depth(&self) -> usize {
        self.0.depth()
    }

    /// The seed of the left and right vectors.
    #[getter]
    fn seed(&self) -> u64 {
        self.0.seed()
    }

    /// The left and the right vector.
    #[getter]
    fn branches(&self) -> Hypervector {
        Hypervector::batch(self.0.branches().clone())
    }

    /// The symbol at the end of ``path``, as ``Cleanup``.
    fn get<'py>(&self, py: Python<'py>, path: &str) -> PyResult<Bound<'py, PyAny>> {
        answer(py, self.0.book(), || self.0.get(path))
    }

    /// A path to ``leaf``, found by factorization, as ``FoundPath``.
    ///
    /// ``time_limit``, in seconds, is that of ``factorize``: it matters to trees deeper than about 20.
    #[pyo3(signature = (leaf, time_limit=None))]
    fn find<'py>(
        &self,
        py: Python<'py>,
        leaf: &Bound<PyAny>,
        time_limit: Option<f64>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let (leaf, time_limit) =
            (symbols::one(self.0.book(), leaf)?, arguments::time_limit(time_limit)?);
        let structure::FoundPath { path, reason } = run(py, || self.0.find(leaf, time_limit))?;
        let fields = (path.is_some(), path, reason).into_bound_py_any(py)?;
        results::instance(py, "FoundPath", fields.extract()?)
    }
}
