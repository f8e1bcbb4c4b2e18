//! Where a codebook's items live, and the exact scan over them.
//!
//! Items are `stored` whole or grown from `seeded` rule 90, whatever the model. How they are fetched
//! and scanned is up to a [`Store`]: `packed` for bits, `dense` for floats, and `cyclic` for
//! residues.

mod cyclic;
pub(crate) mod dense;
mod expanded;
pub(crate) mod packed;
mod seeded;
mod shortlist;
mod stored;

use std::ops::Range;
use std::sync::Arc;

use rule90_core::Match;

pub(crate) use self::seeded::{Origin, Sample, Seeds};
pub(crate) use self::shortlist::{Shortlist, Wanted};
pub(crate) use self::stored::Stored;
use crate::limits::MAX_ITEMS;
use crate::model::{Linear, Model, Similar, check_same_modulus};
use crate::{Device, Growth, Misfit, Phasor, Result};

/// A model that has codebooks: it can fetch items and scan them.
pub trait Store: Linear {
    /// The bits that rule 90 grows for each component.
    #[doc(hidden)]
    const GROWN_BITS: usize;
    /// What scans keep between calls, until the items change.
    #[doc(hidden)]
    type Cache: Default + Send + Sync + 'static;

    /// What a whole vector takes.
    #[doc(hidden)]
    fn item_bytes(dim: usize, modulus: usize) -> usize;

    /// The part of a `cache` that still holds when items are added.
    #[doc(hidden)]
    fn carry_over(_cache: &Self::Cache) -> Self::Cache {
        Self::Cache::default()
    }

    /// What a `cache` adds to the size of its codebook.
    #[doc(hidden)]
    fn cache_bytes(_cache: &Self::Cache) -> usize {
        0
    }

    /// `len` vectors, which are the items that `index` gives.
    #[doc(hidden)]
    fn fetch(
        items: &Items<Self>,
        len: usize,
        index: impl Fn(usize) -> usize + Sync,
    ) -> Result<Self>;

    /// For each query, the matches that are `wanted`, the nearest first. Their distances are ranks.
    #[doc(hidden)]
    fn scan(items: &Items<Self>, queries: &Self, wanted: Wanted) -> Result<Vec<Vec<Match>>>;

    /// For each query, the `count` items that are most similar to it in a sample of the components. It is
    /// `None` unless that is much quicker than a scan.
    #[doc(hidden)]
    fn scan_sample(
        _: &Items<Self>,
        _queries: &Self,
        _count: usize,
    ) -> Result<Option<Vec<Glimpse>>> {
        Ok(None)
    }

    /// The phases of all items, if they can be grown without the items.
    #[doc(hidden)]
    fn grown_phases(_: &Items<Self>) -> Result<Option<Phasor>> {
        Ok(None)
    }

    /// For each query, the dot product of every item with it, to within a few percent of the query's
    /// length. Queries are numbers, as [`Model::to_floats`] lays them out.
    #[doc(hidden)]
    fn score(items: &Items<Self>, queries: &[f32], scores: &mut [f32]) -> Result<()>;

    /// About how long that takes for one query.
    #[doc(hidden)]
    fn scoring_nanos(items: &Items<Self>) -> f64;

    /// The `k` nearest matches, from a GPU.
    #[doc(hidden)]
    fn scan_on_card(_: &Items<Self>, _queries: &Self, _k: usize) -> Result<Vec<Vec<Match>>> {
        require!(Self::NAME == "binary", "the device \"cuda\" needs binary vectors");
        Device::Cuda.describe().map(|_| Vec::new())
    }
}

/// What a sample of the components shows for one query.
#[doc(hidden)]
pub struct Glimpse {
    /// Estimates of the similarities of some items, the greatest first.
    pub(crate) matches: Vec<Similar>,
    /// A bound on their standard deviation, if the sample's components were drawn one by one.
    pub(crate) error: f32,
}

/// The items of a codebook, without their names.
pub struct Items<M: Store> {
    source: Source<M>,
    cache: Arc<M::Cache>,
}

#[derive(Clone, PartialEq)]
pub(crate) enum Source<M: Model> {
    Stored(Stored<M>),
    Seeded(Seeds),
}

enum Block<'a, M: Model> {
    Stored(&'a [M::Unit]),
    Grown(M),
}

impl<M: Model> Block<'_, M> {
    fn units(&self) -> &[M::Unit] {
        match self {
            Self::Stored(units) => units,
            Self::Grown(vectors) => vectors.units(),
        }
    }
}

impl<M: Store> Clone for Items<M> {
    fn clone(&self) -> Self {
        Self { source: self.source.clone(), cache: self.cache.clone() }
    }
}

impl<M: Store> From<Source<M>> for Items<M> {
    fn from(source: Source<M>) -> Self {
        Self { source, cache: Arc::default() }
    }
}

impl<M: Store> Items<M> {
    pub(crate) fn of_vectors(vectors: impl Into<Arc<M>>) -> Self {
        Source::Stored(Stored::Given(vectors.into())).into()
    }

    /// The items of a `longer` source, which starts with these.
    pub(crate) fn extended_to(&self, longer: Source<M>) -> Self {
        Self { source: longer, cache: M::carry_over(&self.cache).into() }
    }

    #[inline]
    pub(crate) fn source(&self) -> &Source<M> {
        &self.source
    }

    /// The seeds, unless the vectors are stored.
    #[inline]
    pub(crate) fn seeds(&self) -> Option<&Seeds> {
        match &self.source {
            Source::Stored(_) => None,
            Source::Seeded(seeds) => Some(seeds),
        }
    }

    /// Whether the vectors are the user's own, and so may resemble each other.
    pub(crate) fn are_stored(&self) -> bool {
        self.seeds().is_none()
    }

    #[inline]
    pub(crate) fn len(&self) -> usize {
        match &self.source {
            Source::Stored(vectors) => vectors.len(),
            Source::Seeded(seeds) => seeds.len(),
        }
    }

    #[inline]
    pub(crate) fn dim(&self) -> usize {
        match &self.source {
            Source::Stored(vectors) => vectors.dim(),
            Source::Seeded(seeds) => seeds.growth().dim / M::GROWN_BITS,
        }
    }

    #[inline]
    pub(crate) fn modulus(&self) -> usize {
        match &self.source {
            Source::Stored(vectors) => vectors.modulus(),
            Source::Seeded(seeds) => seeds.growth().modulus,
        }
    }

    /// The units of the stored vectors, end to end. There are none if they are grown.
    #[inline]
    pub(crate) fn units(&self) -> &[M::Unit] {
        match &self.source {
            Source::Stored(vectors) => vectors.units(),
            Source::Seeded(_) => &[],
        }
    }

    /// Those of the stored vectors in a `run`.
    #[inline]
    fn run(&self, run: Range<usize>) -> &[M::Unit] {
        let each = self.units().len() / self.len();
        &self.units()[run.start * each..run.end * each]
    }

    /// Those of the stored vector at `index`.
    #[inline]
    pub(crate) fn row(&self, index: usize) -> &[M::Unit] {
        self.run(index..index + 1)
    }

    /// A run of the vectors, which are grown if they have to be.
    fn block(&self, run: Range<usize>) -> Result<Block<'_, M>> {
        Ok(match self.are_stored() {
            true => Block::Stored(self.run(run)),
            false => Block::Grown(M::fetch(self, run.len(), |at| run.start + at)?),
        })
    }

    pub(crate) fn growth(&self) -> Option<Growth> {
        self.seeds().map(|seeds| Growth { dim: self.dim(), ..seeds.growth() })
    }

    pub(crate) fn nbytes(&self) -> usize {
        match &self.source {
            Source::Stored(vectors) => vectors.nbytes() + M::cache_bytes(&self.cache),
            Source::Seeded(seeds) => seeds.nbytes(),
        }
    }

    /// The vectors at `indices`, which are in range.
    pub(crate) fn select(&self, indices: &[usize]) -> Result<M> {
        M::fetch(self, indices.len(), |at| indices[at])
    }

    /// The vectors, if they are still the batch that was given.
    pub(crate) fn given(&self) -> Option<&M> {
        if let Source::Stored(Stored::Given(vectors)) = &self.source { Some(vectors) } else { None }
    }

    /// All vectors. They are shared if they are stored in one batch.
    pub(crate) fn all(&self) -> Result<Arc<M>> {
        match &self.source {
            Source::Stored(Stored::Given(vectors)) => Ok(vectors.clone()),
            _ => M::fetch(self, self.len(), |index| index).map(Arc::new),
        }
    }

    pub(crate) fn check_queries(&self, queries: &M) -> Result<()> {
        Misfit::Queries.check(self.dim(), queries.dim())?;
        check_same_modulus::<M>(self.modulus(), queries.modulus())?;
        require!(self.len() > 0, "the codebook is empty");
        Ok(())
    }

    pub(crate) fn check_scan(&self, queries: &M) -> Result<()> {
        self.check_queries(queries).and_then(|()| self.check_scannable())
    }

    pub(crate) fn check_scannable(&self) -> Result<()> {
        require!(
            self.len() <= MAX_ITEMS,
            "{} items are too many to scan (the limit is {MAX_ITEMS}): only cleanup of binary \
             vectors, which decodes them, takes more",
            self.len()
        );
        Ok(())
    }
}
