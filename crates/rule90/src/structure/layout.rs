//! What sets the structures apart: which terms each can hold, and what a term is the product of.

use serde::{Deserialize, Serialize};

use crate::unbundle::Prior;

/// The codebook of a structure's items, and its other one: roles, tokens, or a tree's two turns.
pub(super) const ITEMS: usize = 0;
pub(super) const KEYS: usize = 1;
/// A structure within a record is rotated further than a filler, so that none of its terms is one.
pub(super) const CHILD_SHIFT: usize = 2;

/// A kind of structure, with its settings. Files have them in this form.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub(super) enum Layout {
    /// There is one slot, which is empty.
    Set,
    /// A slot is a role.
    Record,
    /// A slot is a position.
    Sequence { length: usize },
    /// A slot is the symbols before the last, the oldest first.
    Ngrams { n: usize },
    /// A slot is a path, with 0 for left and 1 for right.
    Tree { depth: usize, seed: u64 },
    /// A slot is the node that edges leave. Without directions, that is the lower one, and loops are
    /// in the empty slot.
    Graph { directed: bool },
    /// A slot is a state and a token.
    StateMachine,
}

/// An item in a slot.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Term {
    pub slot: Vec<usize>,
    pub item: usize,
}

impl Term {
    pub fn new(slot: impl Into<Vec<usize>>, item: usize) -> Self {
        Self { slot: slot.into(), item }
    }
}

/// One factor of a term: a codebook, its item, and how far that is rotated.
pub(super) type Factor = [usize; 3];

impl Layout {
    /// The factors of a slot's key.
    pub fn keys(self, slot: &[usize]) -> impl ExactSizeIterator<Item = Factor> + Clone {
        let count = if matches!(self, Self::Sequence { .. }) { 0 } else { slot.len() };
        (0..count).map(move |at| match self {
            Self::Record => [KEYS, slot[at], 0],
            Self::Ngrams { .. } => [ITEMS, slot[at], count - at],
            Self::Tree { .. } => [KEYS, slot[at], at],
            Self::StateMachine if at == 1 => [KEYS, slot[at], 2],
            _ => [ITEMS, slot[at], 0],
        })
    }

    /// How far the item in a slot is rotated. Binding has no sides, so without that `a: b` would also
    /// read as `b: a`.
    pub fn shift(self, slot: &[usize]) -> usize {
        match self {
            Self::Sequence { length } => length - 1 - slot[0],
            Self::Record | Self::Graph { directed: true } | Self::StateMachine => 1,
            _ => 0,
        }
    }

    /// The factors of a term: its keys, and then its item.
    pub fn factors(self, slot: &[usize], item: usize) -> impl Iterator<Item = Factor> + Clone {
        self.keys(slot).chain([[ITEMS, item, self.shift(slot)]])
    }

    /// The lowest item that a slot can hold.
    pub fn first_item(self, slot: &[usize]) -> usize {
        match (self, slot) {
            (Self::Graph { directed: false }, [node]) => node + 1,
            _ => 0,
        }
    }

    pub fn prior(self) -> Prior {
        match self {
            Self::Sequence { .. } => Prior::OneEach,
            Self::Ngrams { .. } | Self::Record => Prior::Repeated,
            Self::Tree { .. } | Self::StateMachine => Prior::OneAtMost,
            Self::Set | Self::Graph { .. } => Prior::Any,
        }
    }

    /// The shapes that slots have, for codebooks of these `sizes`: each part is below its limit.
    fn shapes(self, sizes: [usize; 2]) -> Vec<Vec<usize>> {
        match self {
            Self::Set => vec![vec![]],
            Self::Record => vec![vec![sizes[KEYS]]],
            Self::Sequence { length } => vec![vec![length]],
            Self::Ngrams { n } => vec![vec![sizes[ITEMS]; n - 1]],
            Self::Tree { depth, .. } => (0..=depth).map(|length| vec![2; length]).collect(),
            Self::Graph { directed: true } => vec![vec![sizes[ITEMS]]],
            Self::Graph { directed: false } => vec![vec![], vec![sizes[ITEMS]]],
            Self::StateMachine => vec![sizes.to_vec()],
        }
    }

    pub fn slot_count(self, sizes: [usize; 2]) -> f64 {
        let count = |shape: &Vec<usize>| shape.iter().map(|&limit| limit as f64).product::<f64>();
        self.shapes(sizes).iter().map(count).sum()
    }

    /// Every slot, in order.
    pub fn slots(self, sizes: [usize; 2]) -> Vec<Vec<usize>> {
        let mut all = Vec::new();
        for shape in self.shapes(sizes) {
            let longer = |slots: Vec<Vec<usize>>, &limit: &usize| {
                let each =
                    |slot: Vec<usize>| (0..limit).map(move |part| [&slot[..], &[part]].concat());
                slots.into_iter().flat_map(each).collect()
            };
            all.extend(shape.iter().fold(vec![vec![]], longer));
        }
        all.sort_unstable();
        all
    }

    /// Whether all `terms` are among those that it can hold.
    pub fn allows<'a>(self, sizes: [usize; 2], mut terms: impl Iterator<Item = &'a Term>) -> bool {
        let shapes = self.shapes(sizes);
        terms.all(|Term { slot, item }| {
            let fits = |shape: &Vec<usize>| {
                shape.len() == slot.len()
                    && slot.iter().zip(shape).all(|(part, limit)| part < limit)
            };
            shapes.iter().any(fits) && (self.first_item(slot)..sizes[ITEMS]).contains(item)
        })
    }
}
