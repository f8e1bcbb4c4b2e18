//! The class `StateMachine`.

use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::PyMapping;
use rule90::{structure, with_model};

use super::{Object, Structure, answers, built, edited, effort, pairs, parts, wrap, zipped};
use crate::call::{OrRaise, collect, run};
use crate::codebook::{self, Book};
use crate::erased::{Erased, on_erased};
use crate::models::{PyModel, model_among};
use crate::results::Axes;
use crate::symbols;

/// A deterministic finite automaton over the codebooks ``states`` and ``tokens``.
///
/// ``transitions`` lists triples of a state, a token and the next state, or maps pairs of a state and a
/// token to the next state.
#[pyclass(module = "rule90", frozen, extends = Structure)]
pub struct StateMachine(pub(super) Erased);

fn triples<'py>(transitions: &Bound<'py, PyAny>) -> PyResult<Vec<[Bound<'py, PyAny>; 3]>> {
    const WHAT: &str = "a state, a token and the next state";
    if transitions.cast::<PyMapping>().is_err() {
        return collect(transitions.try_iter()?.map(|triple| parts(&triple?, WHAT)));
    }
    pairs(transitions, WHAT, |key, next| {
        parts(&key, "a pair of a state and a token").map(|[state, token]| [state, token, next])
    })
}

#[pymethods]
impl StateMachine {
    #[new]
    #[pyo3(signature = (states, tokens, transitions, *, keep="majority"))]
    fn new<'py>(
        py: Python,
        states: &Bound<'py, PyAny>,
        tokens: &Bound<'py, PyAny>,
        transitions: &Bound<PyAny>,
        keep: &str,
    ) -> PyResult<PyClassInitializer<Self>> {
        let triples = triples(transitions)?;
        with_model!(model_among([states, tokens]), M => {
            let (states, tokens) = (codebook::of::<M>(states)?, codebook::of::<M>(tokens)?);
            let rules = collect(triples.iter().map(|[state, token, next]| {
                Ok((symbols::one(&states, state)?, symbols::one(&tokens, token)?, symbols::one(&states, next)?))
            }))?;
            built!(py, keep, states, rules.len(), structure::StateMachine::new(&states, &tokens, &rules))
        })
    }

    /// The machine that ``vector`` holds, which may be a noisy copy, or sums or real values.
    #[staticmethod]
    fn from_vector<'py>(
        py: Python,
        states: &Bound<'py, PyAny>,
        tokens: &Bound<'py, PyAny>,
        vector: &Bound<'py, PyAny>,
    ) -> Object {
        with_model!(model_among([states, tokens, vector]), M => {
            let (states, tokens) = (codebook::of::<M>(states)?, codebook::of::<M>(tokens)?);
            wrap(py, structure::StateMachine::from_vector(&states, &tokens, M::total(vector, &states)?).or_raise()?)
        })
    }

    /// The codebook of its tokens.
    #[getter]
    fn tokens(&self, py: Python) -> Object {
        on_erased!(self.0, machine: structure::StateMachine<M> => Book(machine.tokens().clone()).into_py_any(py))
    }

    /// The triples of a state, a token and the next state, as indices, in order.
    fn transitions(&self, py: Python) -> PyResult<Vec<(usize, usize, usize)>> {
        on_erased!(self.0, machine: structure::StateMachine<M> => run(py, || machine.transitions()))
    }

    /// The state that ``token`` leads to from ``state``, as ``Cleanup``. Either may be a list.
    fn step<'py>(
        &self,
        py: Python<'py>,
        state: &Bound<PyAny>,
        token: &Bound<PyAny>,
    ) -> PyResult<Bound<'py, PyAny>> {
        on_erased!(self.0, machine: structure::StateMachine<M> => {
            let (pairs, batch) = zipped(symbols::many(machine.book(), state)?, symbols::many(machine.tokens(), token)?)?;
            let effort = effort(machine.is_read(), pairs.len());
            answers(Axes { py, batch }, machine.book(), effort, || machine.steps(&pairs))
        })
    }

    /// The state that ``tokens`` lead to from ``state``, one after another, as ``Cleanup``. It is found if
    /// every step is.
    fn run<'py>(
        &self,
        py: Python<'py>,
        state: &Bound<PyAny>,
        tokens: &Bound<PyAny>,
    ) -> PyResult<Bound<'py, PyAny>> {
        on_erased!(self.0, machine: structure::StateMachine<M> => {
            let (state, (tokens, _)) = (symbols::one(machine.book(), state)?, symbols::many(machine.tokens(), tokens)?);
            let effort = effort(machine.is_read(), tokens.len());
            answers(Axes::single(py), machine.book(), effort, || Ok(vec![machine.run(state, &tokens)?]))
        })
    }

    /// This machine with a transition for a ``state`` and a ``token`` that have none.
    fn add(
        &self,
        py: Python,
        state: &Bound<PyAny>,
        token: &Bound<PyAny>,
        next: &Bound<PyAny>,
    ) -> Object {
        on_erased!(self.0, machine: structure::StateMachine<M> => {
            let (state, token) = (symbols::one(machine.book(), state)?, symbols::one(machine.tokens(), token)?);
            let next = symbols::one(machine.book(), next)?;
            edited(py, || machine.add(state, token, next))
        })
    }

    /// This machine without the transition for ``state`` and ``token``, which has to be there.
    fn remove(&self, py: Python, state: &Bound<PyAny>, token: &Bound<PyAny>) -> Object {
        on_erased!(self.0, machine: structure::StateMachine<M> => {
            let (state, token) = (symbols::one(machine.book(), state)?, symbols::one(machine.tokens(), token)?);
            edited(py, || machine.remove(state, token))
        })
    }

    /// This machine with another ``next`` state for a ``state`` and a ``token`` that have one.
    fn replace(
        &self,
        py: Python,
        state: &Bound<PyAny>,
        token: &Bound<PyAny>,
        next: &Bound<PyAny>,
    ) -> Object {
        self.remove(py, state, token)?.cast_bound::<Self>(py)?.get().add(py, state, token, next)
    }
}
