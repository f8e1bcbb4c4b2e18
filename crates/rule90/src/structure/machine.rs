//! State machines: the bundle of the transitions, each the product of a state, a token and the next
//! state.

use std::sync::Arc;

use super::bundle::{Bundle, Parts};
use super::layout::{KEYS, Layout, Term};
use super::{Total, label};
use crate::{Cleanup, CodebookOf, Factorable, Hypervector, Result, Symbol};

/// A deterministic finite automaton: a state and a token lead to one next state, or to none.
///
/// ```
/// use rule90::{Codebook, Growth, structure::StateMachine};
///
/// let states = Codebook::from_names(["locked", "open"], Growth::default(), 0)?;
/// let tokens = Codebook::from_names(["coin", "push"], Growth::default(), 0)?;
/// let rules = [("locked", "coin", "open"), ("open", "push", "locked")];
/// let gate = StateMachine::new(&states, &tokens, &rules)?;
/// assert_eq!(states.name(gate.run("locked", &["coin", "push", "coin"])?.index), Some("open"));
/// assert!(!gate.step("open", "coin")?.found);
/// # Ok::<(), rule90::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct StateMachine<M: Factorable = Hypervector> {
    pub(super) bundle: Arc<Bundle<M>>,
}

impl<M: Factorable> StateMachine<M> {
    /// The machine of `transitions`: each is a state, a token and the next state. Repeats count once.
    pub fn new(
        states: &CodebookOf<M>,
        tokens: &CodebookOf<M>,
        transitions: &[(impl Symbol, impl Symbol, impl Symbol)],
    ) -> Result<Self> {
        let terms = transitions.iter().map(|(state, token, next)| {
            Ok(Term::new(
                [state.index_in(states)?, token.index_in(tokens)?],
                next.index_in(states)?,
            ))
        });
        Self::checked(Parts::new(
            Layout::StateMachine,
            [states, tokens],
            terms.collect::<Result<Vec<_>>>()?,
        ))
    }

    /// The machine that `vector` holds, which may be a noisy copy.
    pub fn from_vector(
        states: &CodebookOf<M>,
        tokens: &CodebookOf<M>,
        vector: impl Into<Total<M>>,
    ) -> Result<Self> {
        Bundle::unread(Layout::StateMachine, [states, tokens], vector.into()).map(Self::of)
    }

    fn checked(parts: Parts<M>) -> Result<Self> {
        let machine = Self::of(parts.bundle()?);
        for [a, b] in machine.bundle.contents()?.entries.array_windows() {
            let [first, second] = [a, b].map(|entry| || label(machine.book(), entry.term.item));
            require!(
                a.term.slot != b.term.slot,
                "{} leads to both {} and {}",
                machine.spelled(&a.term.slot),
                first(),
                second()
            );
        }
        Ok(machine)
    }

    fn slot(&self, state: &impl Symbol, token: &impl Symbol) -> Result<Vec<usize>> {
        Ok(vec![state.index_in(self.book())?, token.index_in(self.tokens())?])
    }

    fn spelled(&self, slot: &[usize]) -> String {
        format!(
            "the token {} in the state {}",
            label(self.tokens(), slot[1]),
            label(self.book(), slot[0])
        )
    }

    /// The codebook of its tokens.
    pub fn tokens(&self) -> &CodebookOf<M> {
        &self.bundle.books[KEYS]
    }

    /// The transitions that are vouched for, in order.
    pub fn transitions(&self) -> Result<Vec<(usize, usize, usize)>> {
        let terms = self.bundle.contents()?.found().map(|entry| &entry.term);
        Ok(terms.map(|Term { slot, item }| (slot[0], slot[1], *item)).collect())
    }

    /// The state that `token` leads to from `state`.
    pub fn step(&self, state: impl Symbol, token: impl Symbol) -> Result<Cleanup<M::Distance>> {
        Ok(self.steps(&[(state, token)])?[0])
    }

    /// The same for each pair of a state and a token.
    pub fn steps(&self, pairs: &[(impl Symbol, impl Symbol)]) -> Result<Vec<Cleanup<M::Distance>>> {
        self.bundle.answers(
            pairs.iter().map(|(state, token)| self.slot(state, token)).collect::<Result<_>>()?,
        )
    }

    /// The state that `tokens` lead to from `state`, one after another. If a step is not found, the
    /// answer is that step's. Without tokens it is `state`, at a distance of zero.
    pub fn run(&self, state: impl Symbol, tokens: &[impl Symbol]) -> Result<Cleanup<M::Distance>> {
        let (mut state, tokens) = (state.index_in(self.book())?, self.tokens().indices(tokens)?);
        let Some((&last, before)) = tokens.split_last() else {
            let distance = self.book().item(state).and_then(|item| item.distances(&item))?[0];
            return Ok(Cleanup { found: true, ambiguous: false, index: state, distance });
        };
        let contents = self.bundle.contents()?;
        for &token in before {
            match contents.in_slot(&[state, token]) {
                [entry] if entry.verdict.found => state = entry.term.item,
                _ => return Ok(Cleanup { found: false, ..self.step(state, token)? }),
            }
        }
        self.step(state, last)
    }

    /// This machine with a transition for a `state` and a `token` that have none.
    pub fn add(&self, state: impl Symbol, token: impl Symbol, next: impl Symbol) -> Result<Self> {
        let mut parts = self.bundle.parts()?;
        parts.terms.push((Term::new(self.slot(&state, &token)?, next.index_in(self.book())?), 1));
        Self::checked(parts)
    }

    /// This machine without the transition for `state` and `token`, which has to be there.
    pub fn remove(&self, state: impl Symbol, token: impl Symbol) -> Result<Self> {
        let (slot, mut parts) = (self.slot(&state, &token)?, self.bundle.parts()?);
        require!(
            parts.remove(|term| term.slot == slot) > 0,
            "{} leads nowhere",
            self.spelled(&slot)
        );
        parts.bundle().map(Self::of)
    }

    /// This machine with another `next` state for a `state` and a `token` that have one.
    pub fn replace(
        &self,
        state: impl Symbol,
        token: impl Symbol,
        next: impl Symbol,
    ) -> Result<Self> {
        let slot = self.slot(&state, &token)?;
        self.remove(slot[0], slot[1])?.add(slot[0], slot[1], next)
    }
}
