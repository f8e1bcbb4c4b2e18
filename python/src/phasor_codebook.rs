//! The class `PhasorCodebook`.

use std::path::PathBuf;

use pyo3::prelude::*;
use pyo3::types::{PyIterator, PyList};
use rule90::io::Save;
use rule90::phasor::{self, Similar};

use crate::arguments::{self, Int, growth, optional};
use crate::call::{OrRaise, room_for, run};

use crate::phasor::Phasor;
use crate::vector::each_item;
use crate::{files, results};

/// An item memory of phasors, by index and optionally by name. It never changes.
///
/// ``random``, ``from_names`` and ``from_seeds`` keep a seed for each item, which rule 90 expands
/// to 16 bits of phase for each component. ``from_array`` keeps whole vectors. It is indexed as a
/// ``Codebook`` is.
#[pyclass(module = "rule90", frozen, eq)]
#[derive(PartialEq)]
pub struct PhasorCodebook(pub phasor::PhasorCodebook);

impl PhasorCodebook {
    fn named(self, names: Option<&Bound<PyAny>>) -> PyResult<Self> {
        match names {
            Some(names) => self.0.with_names(arguments::names(names)?).or_raise().map(Self),
            None => Ok(self),
        }
    }

    /// A list of these codebooks, or of arrays.
    pub fn list(books: &Bound<PyAny>) -> PyResult<Vec<phasor::PhasorCodebook>> {
        let wrong = |what| Err(pyo3::exceptions::PyTypeError::new_err(what));
        if books.is_exact_instance_of::<Self>() || books.is_exact_instance_of::<Phasor>() {
            return wrong("books must be a list of codebooks, one for each factor");
        }
        let mut list = Vec::new();
        for book in arguments::codebooks(books)? {
            list.push(match book.cast_exact::<Self>() {
                Ok(book) => book.get().0.clone(),
                Err(_) if book.is_exact_instance_of::<crate::codebook::Codebook>() => {
                    return wrong("the queries are phasors, but a codebook is binary");
                }
                Err(_) => Self::from_array(&book, None)?.0,
            });
        }
        Ok(list)
    }
}

#[pymethods]
impl PhasorCodebook {
    /// ``size`` items that grow from distinct random seeds. A fresh ``seed`` is kept in ``.seed``.
    #[staticmethod]
    #[pyo3(
        signature = (size, dim=Int(10_000), seed=None, seed_bits=Int(107), *, names=None),
        text_signature = "(size, dim=10000, seed=None, seed_bits=107, *, names=None)"
    )]
    fn random(
        py: Python,
        size: Int,
        dim: Int,
        seed: Option<Int>,
        seed_bits: Int,
        names: Option<&Bound<PyAny>>,
    ) -> PyResult<Self> {
        let growth = growth(dim, seed_bits, "consecutive", false)?;
        let (size, seed) = (size.get("size")?, optional(seed, "seed")?);
        Self(run(py, || phasor::PhasorCodebook::random(size, growth, seed))?).named(names)
    }

    /// An item for each name. Its vector depends on the name and ``seed``, not on the other names.
    #[staticmethod]
    #[pyo3(
        signature = (names, dim=Int(10_000), seed=Some(Int(0)), seed_bits=Int(107)),
        text_signature = "(names, dim=10000, seed=0, seed_bits=107)"
    )]
    fn from_names(
        names: &Bound<PyAny>,
        dim: Int,
        seed: Option<Int>,
        seed_bits: Int,
    ) -> PyResult<Self> {
        let (py, growth) = (names.py(), growth(dim, seed_bits, "consecutive", false)?);
        let (names, seed) = (arguments::names(names)?, arguments::seed_or_fresh(seed)?);
        run(py, || phasor::PhasorCodebook::from_names(names, growth, seed)).map(Self)
    }

    /// An item for each row of ``bits``, which has the shape ``(size, seed_bits)``.
    #[staticmethod]
    #[pyo3(signature = (bits, dim=Int(10_000), *, names=None), text_signature = "(bits, dim=10000, *, names=None)")]
    fn from_seeds(bits: &Bound<PyAny>, dim: Int, names: Option<&Bound<PyAny>>) -> PyResult<Self> {
        let (seeds, growth) =
            (arguments::vectors(bits, None)?, growth(dim, Int(0), "consecutive", false)?);
        Self(run(bits.py(), || phasor::PhasorCodebook::from_seeds(&seeds.inner, growth))?)
            .named(names)
    }

    /// A codebook that keeps whole vectors: a complex array, or a ``Phasor`` batch.
    #[staticmethod]
    #[pyo3(signature = (vectors, names=None))]
    fn from_array(vectors: &Bound<PyAny>, names: Option<&Bound<PyAny>>) -> PyResult<Self> {
        let (py, vectors) = (vectors.py(), Phasor::from_array(vectors)?.inner);
        Self(run(py, || phasor::PhasorCodebook::from_vectors(vectors))?).named(names)
    }

    /// Components in each vector.
    #[getter]
    fn dim(&self) -> usize {
        self.0.dim()
    }

    /// Bytes of main memory held: seeds or vectors, and names.
    #[getter]
    fn nbytes(&self) -> usize {
        self.0.nbytes()
    }

    /// The seed, given or drawn, that makes this codebook again.
    #[getter]
    fn seed(&self) -> Option<u64> {
        self.0.seed()
    }

    /// The items' names in order, if they have names.
    #[getter]
    fn names<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyList>>> {
        results::strings(py, || self.0.names())
    }

    /// The index of the item called ``name``.
    fn index(&self, name: &str) -> PyResult<usize> {
        self.0.index_of(name).or_raise()
    }

    /// The ``k`` items most similar to each query, as ``PhasorMatches``. Ties go to the lower index.
    #[pyo3(signature = (queries, k=Int(1)), text_signature = "($self, queries, k=1)")]
    fn nearest<'py>(
        &self,
        py: Python<'py>,
        queries: &Bound<PyAny>,
        k: Int,
    ) -> PyResult<Bound<'py, PyAny>> {
        let (queries, k) = (Phasor::from_array(queries)?, k.get("k")?);
        let found = run(py, || self.0.nearest(&queries.inner, k))?;
        let (axes, width, all) =
            (queries.result_axes(py), k.min(self.0.len()), found.iter().flatten());
        let texts = results::names_bytes(all.clone().map(|each| self.0.name(each.index)));
        room_for(1, found.len() * (96 + 32 * width) + texts)?;
        let names =
            |row: &Vec<Similar>| row.iter().map(|each| self.0.name(each.index)).collect::<Vec<_>>();
        let fields = vec![
            axes.rows(all.clone().map(|each| each.index as i64).collect(), width)?,
            axes.rows(all.map(|each| each.similarity).collect(), width)?,
            axes.objects_if(self.0.names().is_some(), found.iter().map(names))?,
        ];
        results::instance(py, "PhasorMatches", fields)
    }

    /// Write the codebook to one file, which ``load`` opens. A grown one stores seeds alone.
    fn save(&self, py: Python, path: PathBuf) -> PyResult<()> {
        run(py, || self.0.save(path))
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<files::Reduced<'py>> {
        files::reduce(py, &self.0)
    }

    fn __len__(&self) -> usize {
        self.0.len()
    }

    fn __iter__<'py>(this: &Bound<'py, Self>) -> PyResult<Bound<'py, PyIterator>> {
        each_item(this)
    }

    fn __contains__(&self, name: &str) -> bool {
        self.0.index_of(name).is_ok()
    }

    fn __getitem__(&self, py: Python, key: &Bound<PyAny>) -> PyResult<Phasor> {
        let (indices, batch) = arguments::pick(key, self.0.len(), |name| self.0.index_of(name))?;
        Ok(Phasor::new(run(py, || self.0.select(&indices))?, batch))
    }

    fn __repr__(&self) -> String {
        format!("PhasorCodebook(size={}, dim={})", self.0.len(), self.0.dim())
    }
}
