//! When an answer counts as found.
//!
//! Every answer, from clean-up, a factorization or a structure, faces three tests:
//!
//! 1. Chance does not explain how close it is to the query.
//! 2. The query is a noisy copy of it, and not a stranger: another vector from the same source as
//!    the items, which can come far closer than chance allows.
//! 3. No item that resembles it fits about as well. If one does, the answer is ambiguous.
//!
//! `bits` measures that in Hamming distances, on the rules that firmware shares in
//! [`rule90_core::verdict`]. `cosines` measures it for every model of floats.

pub(crate) mod bits;
pub(crate) mod cosines;

use std::ops::Deref;
use std::sync::Arc;

pub use rule90_core::cleanup::Cleanup;
pub(crate) use rule90_core::verdict::*;

use crate::Result;
use crate::store::{Items, Store};

/// A model whose answers can be judged.
pub trait Judge: Store {
    /// What verdicts learn about a codebook's items. Each part is worked out on first use.
    #[doc(hidden)]
    type Survey: Default + Send + Sync;

    /// The greatest distance at which closeness alone vouches for one of `count` of the items.
    #[doc(hidden)]
    fn limit(items: &Surveyed<Self>, count: usize, from: Queries) -> Result<Self::Distance>;

    /// Whether the items resemble each other more than chance explains.
    #[doc(hidden)]
    fn are_alike(items: &Surveyed<Self>) -> Result<bool>;

    /// For each query, the best candidate among the items, and the verdict on it.
    #[doc(hidden)]
    fn clean_up(
        items: &Surveyed<Self>,
        queries: &Self,
        from: Queries,
    ) -> Result<Vec<Cleanup<Self::Distance>>>;
}

/// Where queries come from.
#[derive(Clone, Copy, PartialEq)]
pub enum Queries {
    /// They may be strangers.
    Anywhere,
    /// They were unbound from a structure, so they are items with noise. They can take more of it.
    Structure,
}

/// Items, with what verdicts have learned about them.
pub struct Surveyed<M: Judge> {
    items: Items<M>,
    survey: Arc<M::Survey>,
}

impl<M: Judge> Clone for Surveyed<M> {
    fn clone(&self) -> Self {
        Self { items: self.items.clone(), survey: self.survey.clone() }
    }
}

impl<M: Judge> From<Items<M>> for Surveyed<M> {
    fn from(items: Items<M>) -> Self {
        Self { items, survey: Arc::default() }
    }
}

impl<M: Judge> Deref for Surveyed<M> {
    type Target = Items<M>;

    #[inline]
    fn deref(&self) -> &Items<M> {
        &self.items
    }
}
