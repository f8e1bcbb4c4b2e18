//! What the estimators of `_text.py` and `_tables.py` run on. A model never changes: learning
//! returns a new one.

use std::path::PathBuf;

use numpy::PyArray1;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use pyo3::types::{PyBytes, PyDict};
use rule90::io::Save;
use rule90::learn::{Labels, Predictions, TextClassifier, TextSettings};

use crate::arguments::{Int, numbers, seed_or_fresh};
use crate::call::{OrRaise, room_for, run};
use crate::models::binary::Hypervector;

/// Bytes of a stream's texts that are held at a time.
const BATCH_BYTES: usize = 1 << 22;

/// Labels as text, and the name of their type.
type Declared = (Vec<String>, String);
/// Each input's class or -1, and all scores end to end.
type Found<'py> = (Bound<'py, PyArray1<i64>>, Bound<'py, PyArray1<f32>>);

/// The estimator of class `name` that has learned `model`.
pub fn estimator<'py>(
    py: Python<'py>,
    name: &str,
    model: impl IntoPyObject<'py>,
) -> PyResult<Py<PyAny>> {
    Ok(py.import("rule90")?.getattr(name)?.call_method1("_from_model", (model,))?.unbind())
}

fn declared((names, kind): &Declared) -> PyResult<Labels> {
    kind.parse().and_then(|kind| Labels::new(names, kind)).or_raise()
}

fn found(py: Python<'_>, Predictions { classes, scores, .. }: Predictions) -> Found<'_> {
    let classes = classes.into_iter().map(|class| class.map_or(-1, |class| class as i64));
    (PyArray1::from_iter(py, classes), PyArray1::from_vec(py, scores))
}

/// Defines a model's class, with the methods that both have and its `own`.
macro_rules! model {
    ($class:ident($inner:ty) = $name:literal, [$($setting:ident),+], { $($own:tt)* }) => {
        #[pyclass(module = "rule90._native", name = $name, frozen)]
        pub struct $class(pub $inner);

        #[pymethods]
        impl $class {
            $($own)*

            #[getter]
            fn settings<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
                let settings = PyDict::new(py);
                $(settings.set_item(stringify!($setting), self.0.settings().$setting)?;)+
                Ok(settings)
            }

            #[getter]
            fn labels(&self) -> (Vec<String>, &'static str) {
                (self.0.labels().names().into(), self.0.labels().kind().name())
            }

            #[getter]
            fn label_type(&self) -> &'static str {
                self.0.labels().kind().name()
            }

            fn shrink(&self, py: Python, keep: &str) -> PyResult<Self> {
                run(py, || self.0.shrink(keep.parse()?)).map(Self)
            }

            fn prototypes(&self, py: Python) -> PyResult<Hypervector> {
                run(py, || self.0.prototypes()).map(Hypervector::batch)
            }

            fn save(&self, py: Python, path: PathBuf) -> PyResult<()> {
                run(py, || self.0.save(path))
            }

            fn to_bytes<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyBytes>> {
                Ok(PyBytes::new(py, &run(py, || self.0.to_bytes())?))
            }
        }
    };
}

// It comes after the macro that it uses.
mod table;
pub use table::TableModel;

model!(TextModel(TextClassifier) = "_TextModel", [n, dim, seed, max_ngrams, min_score], {
    #[new]
    fn new(
        n: Int,
        dim: Int,
        seed: Option<Int>,
        max_ngrams: Int,
        min_score: Option<f64>,
    ) -> PyResult<Self> {
        let (n, dim, seed) = (n.get("n")?, dim.get("dim")?, seed_or_fresh(seed)?);
        let settings = TextSettings::default().with_n(n).with_dim(dim).with_seed(seed);
        let settings = settings.with_max_ngrams(max_ngrams.get("max_ngrams")?);
        TextClassifier::new(settings.with_min_score(min_score)).map(Self).or_raise()
    }

    #[getter]
    fn threshold(&self) -> Option<f64> {
        self.0.threshold()
    }

    /// Whether both have the very same labels, as they do after learning that brought no new one.
    fn shares_labels(&self, other: &Self) -> bool {
        std::ptr::eq(self.0.labels(), other.0.labels())
    }

    fn learn(
        &self,
        texts: &Bound<PyAny>,
        classes: &Bound<PyAny>,
        labels: Declared,
    ) -> PyResult<Self> {
        learn_texts(&self.0, texts, &numbers(classes, "a class")?, &labels).map(Self)
    }

    fn classify<'py>(&self, py: Python<'py>, texts: &Bound<PyAny>) -> PyResult<Found<'py>> {
        room_for(texts.len()?, 64 + 4 * self.0.labels().names().len())?;
        let texts: Vec<PyBackedStr> = texts.extract()?;
        Ok(found(py, run(py, || self.0.classify(&texts))?))
    }
});

/// Takes `texts` a batch at a time, so that a generator is never held whole.
fn learn_texts(
    model: &TextClassifier,
    texts: &Bound<PyAny>,
    classes: &[usize],
    labels: &Declared,
) -> PyResult<TextClassifier> {
    let (py, mut lesson) = (texts.py(), run(texts.py(), || model.lesson())?);
    lesson.declare(&declared(labels)?).or_raise()?;
    let (mut texts, mut count) = (texts.try_iter()?.peekable(), 0);
    while texts.peek().is_some() && count <= classes.len() {
        let (mut batch, mut bytes) = (Vec::new(), 0);
        while let Some(text) = texts.next_if(|_| bytes < BATCH_BYTES) {
            let text: PyBackedStr = text?.extract()?;
            bytes += text.len() + 64;
            batch.push(text);
        }
        let mut pairs = batch.iter().zip(&classes[count..]);
        run(py, || pairs.try_for_each(|(text, &class)| lesson.add(text, &labels.0[class])))?;
        count += batch.len();
    }
    if count != classes.len() {
        let more = if texts.peek().is_some() { "more than " } else { "" };
        let message = format!("there are {} labels for {more}{count} texts", classes.len());
        return Err(PyValueError::new_err(message));
    }
    run(py, || lesson.finish())
}
