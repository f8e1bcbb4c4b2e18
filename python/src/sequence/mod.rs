//! The class `SequenceMemory`.

mod theory;

use std::path::PathBuf;

use numpy::{Element, PyArray1, PyArray2, PyArrayMethods, PyUntypedArray, PyUntypedArrayMethods};
use pyo3::prelude::*;
use rule90::io::Save;
use rule90::{Fitting, Recalled, Symbol};

pub use self::theory::{plan_memory, recall_accuracy};
use crate::arguments::{self, Array, Int};
use crate::batch::Batch;
use crate::call::{BRIEF_BYTES, OrRaise, room_for, run};
use crate::codebook::{self, Book};
use crate::results::{self, Axes};
use crate::scene::wrong_shape;
use crate::shared::Shared;
use crate::{files, symbols};

/// One vector of small integers that holds the latest symbols of a stream.
///
/// Each symbol sets ``x = clip(permute(x) + book[symbol], -clip, clip)``, so old ones fade.
/// ``plan_memory`` picks the codebook's dimension and the clip. A symbol is an index or a name.
/// A call that fails leaves the memory as it was.
#[pyclass(module = "rule90", frozen)]
pub struct SequenceMemory {
    inner: Shared<rule90::SequenceMemory>,
    book: rule90::Codebook,
}

impl From<rule90::SequenceMemory> for SequenceMemory {
    fn from(inner: rule90::SequenceMemory) -> Self {
        Self { book: inner.book().clone(), inner: inner.into() }
    }
}

impl SequenceMemory {
    fn bytes(&self, vectors: usize) -> usize {
        vectors.saturating_mul(self.book.dim().div_ceil(8))
    }

    /// Runs `work`, which touches about as much as `vectors` vectors, on the memory as it is now.
    fn read<T: Send>(
        &self,
        py: Python,
        vectors: usize,
        work: impl FnOnce(&rule90::SequenceMemory) -> rule90::Result<T> + Send,
    ) -> PyResult<T> {
        if self.bytes(vectors) < BRIEF_BYTES {
            return self.inner.peek(work).or_raise();
        }
        let memory = self.inner.snapshot();
        run(py, || work(&memory))
    }

    /// The same for `work` that changes the memory.
    fn change<T: Send>(
        &self,
        py: Python,
        vectors: usize,
        work: impl FnOnce(&mut rule90::SequenceMemory) -> rule90::Result<T> + Send,
    ) -> PyResult<T> {
        self.inner.change(py, self.bytes(vectors), work)
    }

    /// Runs `work`, which makes a readout, on a copy. So pushes need not wait for it.
    fn learn<T: Send>(
        &self,
        py: Python,
        work: impl FnOnce(&mut rule90::SequenceMemory) -> rule90::Result<T> + Send,
    ) -> PyResult<T> {
        let mut copy = self.inner.snapshot().without_readouts();
        let result = run(py, || work(&mut copy))?;
        self.change(py, 1, |memory| {
            memory.take_readouts(copy);
            Ok(result)
        })
    }

    /// Pushes a plain array of `T` where it lies, and says whether it was one.
    fn push_array<T: Element + Symbol>(&self, array: &Bound<PyUntypedArray>) -> PyResult<bool> {
        let Ok(array) = array.cast::<PyArray1<T>>() else { return Ok(false) };
        let array = array.try_readonly()?;
        let Ok(symbols) = array.as_slice() else { return Ok(false) };
        self.change(array.py(), symbols.len(), |memory| memory.push(symbols)).map(|()| true)
    }

    /// Whether a cell fits a byte.
    fn is_narrow(&self) -> bool {
        i8::try_from(self.clip()).is_ok()
    }

    /// Traces `symbols` straight into an array of `T`.
    fn trace_as<'py, T: Element>(
        &self,
        py: Python<'py>,
        symbols: &[usize],
        convert: impl Fn(i16) -> T + Sync,
    ) -> PyResult<Bound<'py, PyAny>> {
        let shape = (symbols.len(), self.book.dim());
        let array = py.import("numpy")?.call_method1("empty", (shape, numpy::dtype::<T>(py)))?;
        let mut cells = array.cast::<PyArray2<T>>()?.try_readwrite()?;
        let mut rest = cells.as_slice_mut()?;
        self.change(py, 16 * symbols.len(), |memory| {
            memory.trace_with(symbols, |states| {
                let next = rest.split_off_mut(..states.len()).expect("there is a row for each");
                next.iter_mut().zip(states).for_each(|(out, &cell)| *out = convert(cell));
            })
        })?;
        Ok(array)
    }

    fn recalled<'py>(&self, axes: Axes<'py>, symbols: &[Recalled]) -> PyResult<Bound<'py, PyAny>> {
        let names = symbols.iter().map(|each| self.book.name(each.index));
        room_for(1, 32 * symbols.len() + results::names_bytes(names.clone()))?;
        let fields = vec![
            axes.numbers(symbols.iter().map(|each| each.index as i64))?,
            axes.numbers(symbols.iter().map(|each| each.score))?,
            axes.numbers(symbols.iter().map(|each| each.confidence))?,
            axes.objects_if(self.book.names().is_some(), names)?,
        ];
        results::instance(axes.py, "Recalled", fields)
    }
}

#[pymethods]
impl SequenceMemory {
    #[new]
    #[pyo3(signature = (book, clip=Int(7)), text_signature = "(book, clip=7)")]
    fn new(py: Python, book: &Bound<PyAny>, clip: Int) -> PyResult<Self> {
        let (book, clip) = (codebook::of(book)?, clip.get("the clip")?);
        run(py, || rule90::SequenceMemory::new(&book, clip)).map(Self::from)
    }

    /// Take in one symbol, or a stream of them with the oldest first: all of it, or none.
    ///
    /// A string is one name: ``list(text)`` gives its letters. An integer array is not copied.
    fn push(&self, py: Python, symbols: &Bound<PyAny>) -> PyResult<()> {
        if let Ok(array) = symbols.cast_exact::<PyUntypedArray>()
            && array.ndim() == 1
        {
            let by_type = [
                Self::push_array::<i64>,
                Self::push_array::<u8>,
                Self::push_array::<i32>,
                Self::push_array::<i8>,
                Self::push_array::<i16>,
                Self::push_array::<u16>,
                Self::push_array::<u32>,
                Self::push_array::<u64>,
            ];
            for push in by_type {
                if push(self, array)? {
                    return Ok(());
                }
            }
        }
        let (symbols, _) = symbols::many(&self.book, symbols)?;
        self.change(py, symbols.len(), |memory| memory.push(&symbols))
    }

    /// The index of the likeliest symbol ``delay`` steps ago; 0 is the newest.
    ///
    /// This reads with the codebook until ``train`` is called.
    #[pyo3(signature = (delay=Int(0)), text_signature = "($self, delay=0)")]
    fn recall(&self, py: Python, delay: Int) -> PyResult<usize> {
        let delay = delay.get("the delay")?;
        self.read(py, self.book.len(), |memory| memory.recall(delay))
    }

    /// ``recall`` with the symbol's score, name and chance of being right, as ``Recalled``.
    #[pyo3(signature = (delay=Int(0)), text_signature = "($self, delay=0)")]
    fn recall_with_confidence<'py>(
        &self,
        py: Python<'py>,
        delay: Int,
    ) -> PyResult<Bound<'py, PyAny>> {
        let delay = delay.get("the delay")?;
        let symbol =
            self.read(py, self.book.len(), |memory| memory.recall_with_confidence(delay))?;
        self.recalled(Axes::single(py), &[symbol])
    }

    /// How strongly each symbol shows at ``delay``, in standard deviations of a wrong one's score.
    #[pyo3(signature = (delay=Int(0)), text_signature = "($self, delay=0)")]
    fn scores<'py>(&self, py: Python<'py>, delay: Int) -> PyResult<Bound<'py, PyArray1<f64>>> {
        let delay = delay.get("the delay")?;
        Ok(PyArray1::from_vec(py, self.read(py, self.book.len(), |memory| memory.scores(delay))?))
    }

    /// The last ``n`` symbols in the order that they were pushed, as ``Recalled``.
    ///
    /// With ``together``, they are read as the terms of a bundle. That reaches further back, and takes
    /// longer. It reads with the codebook, even if the memory is trained.
    #[pyo3(signature = (n, *, together=false))]
    fn last<'py>(&self, py: Python<'py>, n: Int, together: bool) -> PyResult<Bound<'py, PyAny>> {
        let n: usize = n.get("n")?;
        let symbols = match together {
            true => self.read(py, usize::MAX, |memory| memory.last_together(n))?,
            false => self.read(py, n.saturating_mul(self.book.len()), |memory| memory.last(n))?,
        };
        self.recalled(Axes::flat(py), &symbols)
    }

    /// Push ``symbols``, and return the state after each: ``(n, dim)``.
    fn trace<'py>(&self, py: Python<'py>, symbols: &Bound<PyAny>) -> PyResult<Bound<'py, PyAny>> {
        let (symbols, batch) = symbols::many(&self.book, symbols)?;
        let states = if self.is_narrow() {
            self.trace_as(py, &symbols, |cell| cell as i8)?
        } else {
            self.trace_as(py, &symbols, |cell| cell)?
        };
        if batch == Batch::Single { states.get_item(0) } else { Ok(states) }
    }

    /// Train a ridge readout for each of ``delays``, which recall then uses, and return the
    /// accuracy of each.
    ///
    /// The stream runs through an empty copy of the memory. Its last tenth, up to 1,000 symbols, is
    /// held out to measure the accuracy and to scale the scores. See ``fit`` for the settings.
    #[pyo3(
        signature = (symbols, delays, *, ridge=None, washout=Int(0)),
        text_signature = "($self, symbols, delays, *, ridge=None, washout=0)"
    )]
    fn train<'py>(
        &self,
        py: Python<'py>,
        symbols: &Bound<PyAny>,
        delays: &Bound<PyAny>,
        ridge: Option<f64>,
        washout: Int,
    ) -> PyResult<Bound<'py, PyArray1<f64>>> {
        let (symbols, _) = symbols::many(&self.book, symbols)?;
        let delays = arguments::numbers(delays, "a delay")?;
        let fitting = Fitting::default().with_ridge(ridge).with_washout(washout.get("washout")?);
        let accuracies = self.learn(py, |memory| memory.train(&symbols, &delays, fitting))?;
        Ok(PyArray1::from_vec(py, accuracies))
    }

    /// A copy of the memory that reads with the codebook.
    fn untrained(&self) -> Self {
        self.inner.peek(|memory| memory.untrained()).into()
    }

    /// Fit a linear readout from the state after each symbol to ``targets``, of shape ``(n,)`` or
    /// ``(n, outputs)``. ``run`` applies it.
    ///
    /// The stream runs through an empty copy of the memory, and the first ``washout`` states are
    /// left out. ``ridge`` is the penalty on the squared weights: by default, 0.3 of the summed
    /// variance of the cells.
    #[pyo3(
        signature = (symbols, targets, *, ridge=None, washout=Int(0)),
        text_signature = "($self, symbols, targets, *, ridge=None, washout=0)"
    )]
    fn fit(
        &self,
        py: Python,
        symbols: &Bound<PyAny>,
        targets: &Bound<PyAny>,
        ridge: Option<f64>,
        washout: Int,
    ) -> PyResult<()> {
        let ((symbols, _), targets) = (symbols::many(&self.book, symbols)?, Array::new(targets)?);
        let outputs = match *targets.shape() {
            [_] => 1,
            [_, outputs] => outputs,
            ref shape => return wrong_shape("targets", "(n,) or (n, outputs)", shape),
        };
        let fitting = Fitting::default().with_ridge(ridge).with_washout(washout.get("washout")?);
        let targets = targets.values()?;
        self.learn(py, |memory| memory.fit(&symbols, &targets, outputs, fitting))
    }

    /// Push ``symbols``, and return the fitted readout's outputs after each: ``(n, outputs)``.
    fn run<'py>(&self, py: Python<'py>, symbols: &Bound<PyAny>) -> PyResult<Bound<'py, PyAny>> {
        let (symbols, batch) = symbols::many(&self.book, symbols)?;
        let (values, outputs) = self.change(py, 64 * symbols.len(), |memory| {
            Ok((memory.run(&symbols)?, memory.outputs()))
        })?;
        Axes { py, batch }.rows(values, outputs.unwrap_or(1))
    }

    /// Forget what was pushed, and keep what was trained or fitted.
    fn clear(&self, py: Python) -> PyResult<()> {
        self.change(py, 1, |memory| {
            memory.clear();
            Ok(())
        })
    }

    /// The codebook, as it was when the memory was made.
    #[getter]
    fn book(&self) -> Book<rule90::Hypervector> {
        Book(self.book.clone())
    }

    /// The number of cells.
    #[getter]
    fn dim(&self) -> usize {
        self.book.dim()
    }

    /// The largest magnitude of a cell.
    #[getter]
    fn clip(&self) -> usize {
        self.inner.peek(|memory| memory.clip())
    }

    /// How many symbols were pushed.
    #[getter]
    fn steps(&self) -> u64 {
        self.inner.peek(|memory| memory.steps())
    }

    /// A copy of the cells: ``int8``, or ``int16`` for a clip above 127.
    #[getter]
    fn state<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        room_for(self.dim(), size_of::<i16>())?;
        let cells = self.inner.peek(|memory| memory.state());
        let cells = PyArray1::from_vec(py, cells).into_any();
        if self.is_narrow() { cells.call_method1("astype", ("int8",)) } else { Ok(cells) }
    }

    /// Bytes that the cells take. Each has as few bits as its range needs: four at a clip of 7.
    #[getter]
    fn state_bytes(&self) -> usize {
        self.inner.peek(|memory| memory.state_bytes())
    }

    /// The delays that ``train`` was given. There are none while the memory reads with the codebook.
    #[getter]
    fn trained_delays(&self) -> Vec<usize> {
        self.inner.peek(|memory| memory.trained_delays())
    }

    /// Write the memory, its codebook and its readouts to one file, which ``load`` opens.
    fn save(&self, py: Python, path: PathBuf) -> PyResult<()> {
        self.read(py, usize::MAX, |memory| memory.save(path))
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<files::Reduced<'py>> {
        files::reduce(py, &self.inner.snapshot())
    }

    fn __eq__(&self, other: &Self) -> bool {
        self.inner.snapshot() == other.inner.snapshot()
    }

    fn __repr__(&self) -> String {
        let (size, dim, clip, steps) = (self.book.len(), self.dim(), self.clip(), self.steps());
        format!("SequenceMemory(size={size}, dim={dim}, clip={clip}, steps={steps})")
    }
}
