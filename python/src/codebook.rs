//! The class `Codebook`.

use std::path::PathBuf;

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyIterator, PyList, PySlice};
use rule90::io::Save;
use rule90::{Device, IntoNames, Kind};

use crate::arguments::{self, Int, growth, optional};
use crate::batch::Batch;
use crate::call::{OrRaise, run, run_sized};
use crate::matches::{cleanups, matches, ragged_matches};
use crate::shared::Shared;
use crate::{files, results};

use crate::vector::{Hypervector, each_item};

/// An item memory: vectors that stand for symbols, by index and optionally by name.
///
/// Make one with ``random``, ``from_names``, ``from_seeds``, ``from_array`` or ``procedural``.
/// ``book[i]``, ``book["name"]``, ``book[a:b]`` and ``book[indices_or_names]`` give the vectors.
#[pyclass(module = "rule90", frozen)]
pub struct Codebook(Shared<rule90::Codebook>);

impl From<rule90::Codebook> for Codebook {
    fn from(inner: rule90::Codebook) -> Self {
        Self(inner.into())
    }
}

impl Codebook {
    /// The codebook as it is now. It shares the items, and does not see later extensions.
    pub fn snapshot(&self) -> rule90::Codebook {
        self.0.snapshot()
    }

    /// A snapshot of a `Codebook`, or a codebook of the vectors in anything else.
    pub fn of(object: &Bound<PyAny>) -> PyResult<rule90::Codebook> {
        let py = object.py();
        match object.cast::<Self>() {
            Ok(book) => Ok(book.get().snapshot()),
            Err(_) => Ok(Self::from_array(py, object, None, None)?.snapshot()),
        }
    }

    fn build(
        py: Python,
        names: Option<&Bound<PyAny>>,
        build: impl FnOnce() -> rule90::Result<rule90::Codebook> + Send,
    ) -> PyResult<Self> {
        let names = names.map(arguments::names).transpose()?;
        run(py, || {
            build().and_then(|book| {
                names.as_ref().map_or(Ok(book.clone()), |names| book.with_names(names))
            })
        })
        .map(Self::from)
    }
}

fn pick(book: &rule90::Codebook, key: &Bound<PyAny>) -> PyResult<(Vec<usize>, Batch)> {
    arguments::pick(key, book.len(), |name| book.index_of(name))
}

/// The work of a search. Each query has a cost of its own, which includes decoding it.
fn scanned_bytes(book: &rule90::Codebook, queries: &Hypervector) -> usize {
    (book.len() + 128).saturating_mul(queries.inner.nbytes())
}

#[pymethods]
impl Codebook {
    /// ``size`` items that grow from distinct random seeds. Only the seeds are kept.
    ///
    /// Without a ``seed``, a fresh one is drawn and kept in ``.seed``. A seed length whose bits would
    /// repeat within ``dim`` is refused, unless ``unchecked`` is set.
    #[staticmethod]
    #[pyo3(
        signature = (size, dim=Int(10_000), seed=None, seed_bits=Int(107), *, steps="consecutive", unchecked=false, names=None),
        text_signature = "(size, dim=10000, seed=None, seed_bits=107, *, steps='consecutive', unchecked=False, names=None)"
    )]
    fn random(
        py: Python,
        size: Int,
        dim: Int,
        seed: Option<Int>,
        seed_bits: Int,
        steps: &str,
        unchecked: bool,
        names: Option<&Bound<PyAny>>,
    ) -> PyResult<Self> {
        let (size, growth, seed) =
            (size.get("size")?, growth(dim, seed_bits, steps, unchecked)?, optional(seed, "seed")?);
        Self::build(py, names, || rule90::Codebook::random(size, growth, seed))
    }

    /// The items of ``random`` with nothing kept: each seed follows from its index.
    ///
    /// There can be up to ``2**63 - 1``. Past ``2**32 - 1``, only ``cleanup`` can search them.
    #[staticmethod]
    #[pyo3(
        signature = (size, dim=Int(10_000), seed=None, seed_bits=Int(107), *, steps="consecutive", unchecked=false),
        text_signature = "(size, dim=10000, seed=None, seed_bits=107, *, steps='consecutive', unchecked=False)"
    )]
    fn procedural(
        py: Python,
        size: Int,
        dim: Int,
        seed: Option<Int>,
        seed_bits: Int,
        steps: &str,
        unchecked: bool,
    ) -> PyResult<Self> {
        let (size, growth, seed) =
            (size.get("size")?, growth(dim, seed_bits, steps, unchecked)?, optional(seed, "seed")?);
        Self::build(py, None, || rule90::Codebook::procedural(size, growth, seed))
    }

    /// An item for each name. Its vector depends on the name and ``seed``, not on the other names.
    ///
    /// Names are normalized to NFC, keep their case, and must be unique.
    #[staticmethod]
    #[pyo3(
        signature = (names, dim=Int(10_000), seed=Some(Int(0)), seed_bits=Int(107), *, steps="consecutive", unchecked=false),
        text_signature = "(names, dim=10000, seed=0, seed_bits=107, *, steps='consecutive', unchecked=False)"
    )]
    fn from_names(
        py: Python,
        names: &Bound<PyAny>,
        dim: Int,
        seed: Option<Int>,
        seed_bits: Int,
        steps: &str,
        unchecked: bool,
    ) -> PyResult<Self> {
        let (names, growth, seed) = (
            arguments::names(names)?,
            growth(dim, seed_bits, steps, unchecked)?,
            arguments::seed_or_fresh(seed)?,
        );
        Self::build(py, None, || rule90::Codebook::from_names(&names, growth, seed))
    }

    /// An item for each row of ``bits``, which has the shape ``(size, seed_bits)``.
    #[staticmethod]
    #[pyo3(
        signature = (bits, dim=Int(10_000), *, steps="consecutive", unchecked=false, names=None),
        text_signature = "(bits, dim=10000, *, steps='consecutive', unchecked=False, names=None)"
    )]
    fn from_seeds(
        py: Python,
        bits: &Bound<PyAny>,
        dim: Int,
        steps: &str,
        unchecked: bool,
        names: Option<&Bound<PyAny>>,
    ) -> PyResult<Self> {
        let (seeds, growth) =
            (arguments::vectors(bits, None)?.inner, growth(dim, Int(0), steps, unchecked)?);
        Self::build(py, names, || rule90::Codebook::from_seeds(&seeds, growth))
    }

    /// A codebook that keeps whole vectors: an array of bits or signs, or a ``Hypervector`` batch.
    ///
    /// Along several batch axes, the items are numbered row by row.
    #[staticmethod]
    #[pyo3(signature = (vectors, names=None, *, coding=None))]
    pub fn from_array(
        py: Python,
        vectors: &Bound<PyAny>,
        names: Option<&Bound<PyAny>>,
        coding: Option<&str>,
    ) -> PyResult<Self> {
        let vectors =
            arguments::vectors(vectors, coding.map(str::parse).transpose().or_raise()?)?.inner;
        Self::build(py, names, || rule90::Codebook::from_vectors(vectors))
    }

    /// Bits in each vector.
    #[getter]
    fn dim(&self) -> usize {
        self.0.peek(|book| book.dim())
    }

    /// Bytes of main memory held: seeds or vectors, names, and any index that ``cleanup`` has built.
    #[getter]
    fn nbytes(&self) -> usize {
        self.0.peek(|book| book.nbytes())
    }

    /// Where the vectors come from: "stored", "random", "named", "seeded" or "procedural".
    #[getter]
    fn kind(&self) -> &'static str {
        self.0.peek(|book| book.kind()).name()
    }

    /// The seed, given or drawn, that makes this codebook again.
    #[getter]
    fn seed(&self) -> Option<u64> {
        self.0.peek(|book| book.seed())
    }

    /// Cells in each item's seed, unless the vectors are stored.
    #[getter]
    fn seed_bits(&self) -> Option<usize> {
        self.0.peek(|book| book.growth()).map(|growth| growth.seed_bits)
    }

    /// Which steps of the automaton are the rows, unless the vectors are stored.
    #[getter]
    fn steps(&self) -> Option<&'static str> {
        self.0.peek(|book| book.growth()).map(|growth| growth.steps.name())
    }

    /// The items' names in order, if they have names.
    #[getter]
    fn names<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyList>>> {
        let book = self.snapshot();
        results::strings(py, || book.names())
    }

    /// The index of the item called ``name``.
    fn index(&self, name: &str) -> PyResult<usize> {
        self.0.peek(|book| book.index_of(name)).or_raise()
    }

    /// The seeds of the items that ``key`` picks, or of all, as vectors of ``seed_bits`` bits.
    #[pyo3(signature = (key=None))]
    fn seeds(&self, py: Python, key: Option<&Bound<PyAny>>) -> PyResult<Hypervector> {
        let book = self.snapshot();
        let (indices, batch) = pick(&book, key.unwrap_or(&PySlice::full(py)))?;
        Ok(Hypervector::new(run(py, || book.seeds(&indices))?, batch))
    }

    /// A codebook of the same items under new names, one for each.
    fn with_names(&self, py: Python, names: &Bound<PyAny>) -> PyResult<Self> {
        let book = self.snapshot();
        Self::build(py, Some(names), || Ok(book))
    }

    /// Add items at the end. Those already there keep their vectors and indices.
    ///
    /// ``items`` is what the codebook was made from: a count, names, seeds or vectors. In a codebook
    /// that has names, new seeds or vectors need ``names``.
    #[pyo3(signature = (items, names=None))]
    fn extend(
        &self,
        py: Python,
        items: &Bound<PyAny>,
        names: Option<&Bound<PyAny>>,
    ) -> PyResult<()> {
        let (names, kind) =
            (names.map(arguments::names).transpose()?, self.0.peek(|book| book.kind()));
        let change = |work: &(dyn Fn(&mut rule90::Codebook) -> rule90::Result<()> + Sync)| {
            self.0.change(py, usize::MAX, work)
        };
        if matches!(kind, Kind::Stored | Kind::Seeded) {
            let rows = arguments::vectors(items, None)?.inner;
            change(&|book| {
                book.extend(&rows, names.as_ref().map(IntoNames::into_names).transpose()?)
            })
        } else if names.is_some() {
            Err(PyTypeError::new_err(
                "this codebook makes its own vectors: give the names alone, as the items",
            ))
        } else if let Ok(count) = items.extract::<Int>() {
            let count = count.get("the count")?;
            change(&|book| book.extend_random(count))
        } else {
            let names = arguments::names(items)?;
            change(&|book| book.extend_names(&names))
        }
    }

    /// The ``k`` nearest items to each query, or all of them if there are fewer, as ``Matches``.
    ///
    /// The search is exact, and ties go to the lower index. ``device`` is "cpu" or "cuda".
    #[pyo3(signature = (queries, k=Int(1), *, device="cpu"), text_signature = "($self, queries, k=1, *, device='cpu')")]
    fn nearest<'py>(
        &self,
        py: Python<'py>,
        queries: &Bound<PyAny>,
        k: Int,
        device: &str,
    ) -> PyResult<Bound<'py, PyAny>> {
        let (book, queries) = (self.snapshot(), arguments::vectors(queries, None)?);
        let (k, device) = (k.get("k")?, arguments::device(py, device)?);
        let bytes = if device == Device::Cpu { scanned_bytes(&book, &queries) } else { usize::MAX };
        let found = run_sized(py, bytes, || book.nearest_on(device, &queries.inner, k))?;
        matches(queries.result_axes(py), &book, &found, k.min(book.len()))
    }

    /// Every item at most ``distance`` bits from the query, as ``Matches``; for a batch, a list of them.
    fn within<'py>(
        &self,
        py: Python<'py>,
        queries: &Bound<PyAny>,
        distance: Int,
    ) -> PyResult<Bound<'py, PyAny>> {
        let (book, queries) = (self.snapshot(), arguments::vectors(queries, None)?);
        let distance = Int(distance.0.min(u32::MAX.into())).get("distance")?;
        let found = run_sized(py, scanned_bytes(&book, &queries), || {
            book.within(&queries.inner, distance)
        })?;
        ragged_matches(queries.result_axes(py), &book, &found)
    }

    /// The item that each query is a noisy copy of, as ``Cleanup``.
    ///
    /// A seeded codebook decodes the query and looks its seed up, in time that does not depend on
    /// the number of items. What does not decode is scanned for. A bundle may give any member.
    fn cleanup<'py>(&self, py: Python<'py>, queries: &Bound<PyAny>) -> PyResult<Bound<'py, PyAny>> {
        let (book, queries) = (self.snapshot(), arguments::vectors(queries, None)?);
        let answers =
            run_sized(py, scanned_bytes(&book, &queries), || book.cleanup(&queries.inner))?;
        cleanups(queries.result_axes(py), &book, &answers)
    }

    /// Write the codebook to one file, which ``load`` opens. A seeded one stores its seeds alone.
    fn save(&self, py: Python, path: PathBuf) -> PyResult<()> {
        let book = self.snapshot();
        run(py, || book.save(path))
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<files::Reduced<'py>> {
        files::reduce(py, &self.snapshot())
    }

    fn __len__(&self) -> usize {
        self.0.peek(|book| book.len())
    }

    fn __iter__<'py>(this: &Bound<'py, Self>) -> PyResult<Bound<'py, PyIterator>> {
        each_item(this)
    }

    fn __contains__(&self, name: &str) -> bool {
        self.index(name).is_ok()
    }

    fn __getitem__(&self, py: Python, key: &Bound<PyAny>) -> PyResult<Hypervector> {
        let book = self.snapshot();
        let (indices, batch) = pick(&book, key)?;
        Ok(Hypervector::new(
            run_sized(py, indices.len().saturating_mul(book.dim() / 8), || book.select(&indices))?,
            batch,
        ))
    }

    fn __eq__(&self, other: &Self) -> bool {
        self.snapshot() == other.snapshot()
    }

    fn __repr__(&self) -> String {
        let book = self.snapshot();
        format!("Codebook(kind='{}', size={}, dim={})", book.kind().name(), book.len(), book.dim())
    }
}
