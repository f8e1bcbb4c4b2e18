//! The class `Record`.

use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use rule90::{CodebookOf, structure, with_model};

use super::{Object, Structure, answers, built, edited, effort, pairs, same_model, wrap};
use crate::call::{OrRaise, run};
use crate::codebook::{self, Book};
use crate::erased::{Erased, on_erased};
use crate::models::{PyModel, model_among};
use crate::results::Axes;
use crate::symbols;

/// Roles, each bound to its permuted filler. ``fields`` is a mapping, or a list of pairs. A filler is a
/// symbol, or another structure.
///
/// Queries take one symbol or a list of them, and answer with a ``Cleanup``.
#[pyclass(module = "rule90", frozen, extends = Structure)]
pub struct Record(pub(super) Erased);

enum Filler<M: PyModel> {
    Symbol(usize),
    Child(structure::Structure<M>),
}

impl<M: PyModel> Filler<M> {
    fn of(fillers: &CodebookOf<M>, object: &Bound<PyAny>) -> PyResult<Self> {
        match object.cast::<Structure>() {
            Ok(child) => same_model(&child.get().0).cloned().map(Self::Child),
            Err(_) => symbols::one(fillers, object).map(Self::Symbol),
        }
    }

    fn added(
        self,
        record: &structure::Record<M>,
        role: usize,
    ) -> rule90::Result<structure::Record<M>> {
        match self {
            Self::Symbol(filler) => record.add(role, filler),
            Self::Child(child) => record.nest([(role, child)]),
        }
    }
}

#[pymethods]
impl Record {
    #[new]
    #[pyo3(signature = (roles, fillers, fields, *, keep="majority"))]
    fn new<'py>(
        py: Python,
        roles: &Bound<'py, PyAny>,
        fillers: &Bound<'py, PyAny>,
        fields: &Bound<PyAny>,
        keep: &str,
    ) -> PyResult<PyClassInitializer<Self>> {
        with_model!(model_among([roles, fillers]), M => {
            let (roles, fillers) = (codebook::of::<M>(roles)?, codebook::of::<M>(fillers)?);
            let fields = pairs(fields, "a role and a filler", |role, filler| {
                Ok((symbols::one(&roles, &role)?, Filler::of(&fillers, &filler)?))
            })?;
            let (count, mut symbols, mut children) = (fields.len(), Vec::new(), Vec::new());
            fields.into_iter().for_each(|(role, filler)| match filler {
                Filler::Symbol(filler) => symbols.push((role, filler)),
                Filler::Child(child) => children.push((role, child)),
            });
            let nested = |record: structure::Record<M>| if children.is_empty() { Ok(record) } else { record.nest(children.clone()) };
            built!(py, keep, roles, count, structure::Record::new(&roles, &fillers, &symbols).and_then(nested))
        })
    }

    /// The record that ``vector`` holds, which may be a noisy copy, or sums or real values.
    #[staticmethod]
    fn from_vector<'py>(
        py: Python,
        roles: &Bound<'py, PyAny>,
        fillers: &Bound<'py, PyAny>,
        vector: &Bound<'py, PyAny>,
    ) -> Object {
        with_model!(model_among([roles, fillers, vector]), M => {
            let (roles, fillers) = (codebook::of::<M>(roles)?, codebook::of::<M>(fillers)?);
            wrap(py, structure::Record::from_vector(&roles, &fillers, M::total(vector, &fillers)?).or_raise()?)
        })
    }

    /// The codebook of its roles.
    #[getter]
    fn roles(&self, py: Python) -> Object {
        on_erased!(self.0, record: structure::Record<M> => {
            Book(record.roles().clone()).into_py_any(py)
        })
    }

    /// The pairs of a role and its filler, as indices, in the order of the roles.
    fn fields(&self, py: Python) -> PyResult<Vec<(usize, usize)>> {
        let terms = on_erased!(self.0, record: structure::Record<M> => run(py, || record.terms()))?;
        Ok(terms
            .into_iter()
            .filter(|term| term.found)
            .map(|term| (term.keys[0], term.index))
            .collect())
    }

    /// The symbol that fills ``role``.
    fn get<'py>(&self, py: Python<'py>, role: &Bound<PyAny>) -> PyResult<Bound<'py, PyAny>> {
        on_erased!(self.0, record: structure::Record<M> => {
            let (roles, batch) = symbols::many(record.roles(), role)?;
            let effort = effort(record.is_read(), roles.len());
            answers(Axes { py, batch }, record.book(), effort, || record.select(&roles))
        })
    }

    /// The role that ``filler`` has.
    fn role_of<'py>(&self, py: Python<'py>, filler: &Bound<PyAny>) -> PyResult<Bound<'py, PyAny>> {
        on_erased!(self.0, record: structure::Record<M> => {
            let (fillers, batch) = symbols::many(record.book(), filler)?;
            let each = || fillers.iter().map(|&filler| record.role_of(filler)).collect();
            answers(Axes { py, batch }, record.roles(), effort(record.is_read(), fillers.len()), each)
        })
    }

    /// What is to ``other`` as ``filler`` is to this record: the filler of the same role.
    fn analogy<'py>(
        &self,
        py: Python<'py>,
        filler: &Bound<PyAny>,
        other: &Self,
    ) -> PyResult<Bound<'py, PyAny>> {
        on_erased!(self.0, record: structure::Record<M> => {
            let (fillers, batch) = symbols::many(record.book(), filler)?;
            let other: &structure::Record<M> = same_model(&other.0)?;
            let each = || fillers.iter().map(|&filler| record.analogy(filler, other)).collect();
            let effort = effort(record.is_read() && other.is_read(), fillers.len());
            answers(Axes { py, batch }, other.book(), effort, each)
        })
    }

    /// The structure that fills ``role``.
    ///
    /// With ``like``, it is read through this record's vector, and has the kind, the codebooks and the
    /// settings of that structure. A record that came ``from_vector`` needs it.
    #[pyo3(signature = (role, like=None))]
    fn child(&self, py: Python, role: &Bound<PyAny>, like: Option<&Structure>) -> Object {
        on_erased!(self.0, record: structure::Record<M> => {
            let role = symbols::one(record.roles(), role)?;
            let child = match like {
                Some(like) => record.read_child(role, same_model(&like.0)?),
                None => record.child(role).cloned(),
            };
            wrap(py, child.or_raise()?)
        })
    }

    /// This record with a ``filler`` for a ``role`` that has none.
    fn add(&self, py: Python, role: &Bound<PyAny>, filler: &Bound<PyAny>) -> Object {
        on_erased!(self.0, record: structure::Record<M> => {
            let (role, filler) = (symbols::one(record.roles(), role)?, Filler::of(record.book(), filler)?);
            edited(py, || filler.added(record, role))
        })
    }

    /// This record without ``role``, which has to have a filler.
    fn remove(&self, py: Python, role: &Bound<PyAny>) -> Object {
        on_erased!(self.0, record: structure::Record<M> => {
            let role = symbols::one(record.roles(), role)?;
            edited(py, || record.remove(role))
        })
    }

    /// This record with another ``filler`` for a ``role`` that has one.
    fn replace(&self, py: Python, role: &Bound<PyAny>, filler: &Bound<PyAny>) -> Object {
        self.remove(py, role)?.cast_bound::<Self>(py)?.get().add(py, role, filler)
    }
}
