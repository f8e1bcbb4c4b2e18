//! Item memories: stored, seeded and procedural.

mod build;
mod character;
mod expanded;
pub(crate) mod file;
mod lookup;
mod names;
mod stored;
mod symbol;
mod table;

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use rule90_core::seeds::SeedMix;
use rule90_core::{Expansion, Rows, bits, inlined, kernels};

pub(crate) use build::check_len;
pub use names::{IntoNames, Names};
pub use symbol::Symbol;
pub(crate) use table::{Table, TableScratch};

use self::stored::Stored;
use crate::automaton::check_room_to_expand;
use crate::error::check_indices;
use crate::runtime::index::Index;
use crate::runtime::memory::AppendOnly;
use crate::runtime::{lazily, level};
use crate::verdict::{self, Spacing, Standard};
use crate::{Error, Growth, Hypervector, Result};

/// An item memory: vectors that stand for symbols, by index and optionally by name.
///
/// Cloning is cheap. A clone is not changed when the original is extended, and they still share
/// their common items.
#[derive(Clone)]
pub struct Codebook {
    items: Items,
    names: Option<Arc<Names>>,
    derived: Arc<Derived>,
}

/// Where a codebook's vectors come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Kept whole, as they were given.
    Stored,
    /// Grown from distinct random seeds.
    Random,
    /// Grown from hashes of their names.
    Named,
    /// Grown from seeds that were given.
    Seeded,
    /// Grown from seeds that follow from the index, and are not kept.
    Procedural,
}
named!(Kind, "kind", { Stored = "stored", Random = "random", Named = "named", Seeded = "seeded", Procedural = "procedural" });

#[derive(Clone)]
pub(crate) enum Items {
    Stored(Stored),
    Grown { growth: Growth, len: usize, origin: Origin, seeds: AppendOnly<u64, Index> },
}

/// Where seeds come from, with the key that they follow from.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Origin {
    Random(u64),
    Names(u64),
    Given,
    Procedural(u64),
}

/// What is worked out on first use from a sample of the items, and dropped when they change.
#[derive(Default)]
struct Derived {
    code: OnceLock<Option<Expansion>>,
    pair_distances: OnceLock<(f64, f64)>,
    standard: OnceLock<Standard>,
    spacing: OnceLock<Option<Spacing>>,
    #[cfg(feature = "cuda")]
    resident: crate::search::cuda::Resident,
}

impl Codebook {
    /// The number of items.
    pub fn len(&self) -> usize {
        match &self.items {
            Items::Stored(vectors) => vectors.len(),
            Items::Grown { len, .. } => *len,
        }
    }

    /// Whether there are no items.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Bits in each vector.
    pub fn dim(&self) -> usize {
        match &self.items {
            Items::Stored(vectors) => vectors.dim(),
            Items::Grown { growth, .. } => growth.dim,
        }
    }

    /// Where the vectors come from.
    pub fn kind(&self) -> Kind {
        match self.origin() {
            None => Kind::Stored,
            Some(Origin::Random(_)) => Kind::Random,
            Some(Origin::Names(_)) => Kind::Named,
            Some(Origin::Given) => Kind::Seeded,
            Some(Origin::Procedural(_)) => Kind::Procedural,
        }
    }

    /// How seeds grow into vectors, unless the vectors are stored.
    pub fn growth(&self) -> Option<Growth> {
        match self.items {
            Items::Stored(_) => None,
            Items::Grown { growth, .. } => Some(growth),
        }
    }

    /// The seed, given or drawn, that makes this codebook again.
    pub fn seed(&self) -> Option<u64> {
        match self.origin()? {
            Origin::Random(key) | Origin::Names(key) | Origin::Procedural(key) => Some(key),
            Origin::Given => None,
        }
    }

    /// Bytes of main memory held: seeds or vectors, names, and any index that clean-up has built.
    pub fn nbytes(&self) -> usize {
        let items = match &self.items {
            Items::Stored(vectors) => vectors.nbytes(),
            Items::Grown { seeds, .. } => 8 * seeds.capacity() + seeds.extra().nbytes(),
        };
        items + self.names.as_ref().map_or(0, |names| names.nbytes())
    }

    /// The items' names in order, if they have names.
    pub fn names(&self) -> Option<impl ExactSizeIterator<Item = &str>> {
        self.names.as_ref().map(|names| names.iter())
    }

    /// The name of the item at `index`.
    pub fn name(&self, index: usize) -> Option<&str> {
        self.names.as_ref()?.get(index)
    }

    /// The index of the item called `name`.
    pub fn index_of(&self, name: &str) -> Result<usize> {
        self.names.as_ref().ok_or_else(|| Error::UnknownName(name.into()))?.index_of(name)
    }

    /// The vector of the item called `name`.
    pub fn named(&self, name: &str) -> Result<Hypervector> {
        self.item(self.index_of(name)?)
    }

    /// The vector of the item at `index`.
    pub fn item(&self, index: usize) -> Result<Hypervector> {
        self.select(&[index])
    }

    /// The vectors of the items at `indices`, in that order.
    pub fn select(&self, indices: &[usize]) -> Result<Hypervector> {
        check_indices(indices, self.len())?;
        self.vectors(indices.len(), |at| indices[at])
    }

    /// The vectors of all items.
    pub(crate) fn select_all(&self) -> Result<Hypervector> {
        self.vectors(self.len(), |index| index)
    }

    fn vectors(&self, len: usize, index: impl Fn(usize) -> usize + Sync) -> Result<Hypervector> {
        let stride = bits::padded_words(self.dim());
        check_room_to_expand(len, self.dim())?;
        Hypervector::from_runs(len, self.dim(), 0.5, |first, rows| {
            self.write_vectors((first..).map(&index), rows, stride);
        })
    }

    /// The seeds of the items at `indices`.
    pub fn seeds(&self, indices: &[usize]) -> Result<Hypervector> {
        let growth =
            self.growth().ok_or_else(|| invalid!("a codebook of stored vectors has no seeds"))?;
        check_indices(indices, self.len())?;
        Hypervector::from_runs(indices.len(), growth.seed_bits, 1.0, |first, rows| {
            let (stride, mut scratch) = (bits::padded_words(growth.seed_bits), Vec::new());
            rows.fill(0);
            for (row, &index) in rows.chunks_exact_mut(stride).zip(&indices[first..]) {
                bits::xor(row, self.source(index..index + 1, &mut scratch).words());
            }
        })
    }

    pub(crate) fn items(&self) -> &Items {
        &self.items
    }

    /// The vectors or the seeds that are kept, end to end.
    fn kept_words(&self) -> &[u64] {
        match &self.items {
            Items::Stored(vectors) => vectors.rows().words(),
            Items::Grown { seeds, .. } => seeds,
        }
    }

    fn origin(&self) -> Option<Origin> {
        match self.items {
            Items::Stored(_) => None,
            Items::Grown { origin, .. } => Some(origin),
        }
    }

    pub(crate) fn expansion(&self) -> Option<Expansion> {
        self.growth().map(Growth::expansion)
    }

    /// The expansion that the vectors obey, even if they were expanded elsewhere and stored.
    pub(crate) fn code(&self) -> Option<Expansion> {
        match &self.items {
            Items::Stored(vectors) => {
                *self.derived.code.get_or_init(|| character::expansion(vectors))
            }
            Items::Grown { growth, .. } => Some(growth.expansion()),
        }
    }

    /// The mean and spread of the distance between two items, if the vectors are the user's own.
    pub(crate) fn pair_distances(&self) -> Option<(f64, f64)> {
        let Items::Stored(vectors) = &self.items else { return None };
        Some(*self.derived.pair_distances.get_or_init(|| character::pair_distances(vectors)))
    }

    /// How close the items come to each other, if they are the user's own and alike.
    pub(crate) fn spacing(&self) -> Result<Option<Spacing>> {
        let Items::Stored(vectors) = &self.items else { return Ok(None) };
        lazily(&self.derived.spacing, || Spacing::of(self, vectors.rows())).copied()
    }

    /// What a query must meet to count as a copy of one item.
    pub(crate) fn standard(&self) -> &Standard {
        self.derived.standard.get_or_init(|| verdict::standard(std::slice::from_ref(self)))
    }

    #[cfg(feature = "cuda")]
    pub(crate) fn resident(&self) -> &crate::search::cuda::Resident {
        &self.derived.resident
    }

    /// A run of items as the codebook knows them: vectors or seeds. Procedural seeds are made in
    /// `scratch`.
    pub(crate) fn source<'a>(&'a self, range: Range<usize>, scratch: &'a mut Vec<u64>) -> Rows<'a> {
        match &self.items {
            Items::Stored(vectors) => vectors.rows().slice(range),
            Items::Grown { growth, origin, seeds, .. } => {
                let words = growth.expansion().seed_words();
                let Origin::Procedural(key) = *origin else {
                    return Rows::new(seeds, words).slice(range);
                };
                scratch.resize(range.len() * words, 0);
                draw_seeds(key, growth.seed_bits, range.start, scratch);
                Rows::new(scratch, words)
            }
        }
    }

    /// Overwrites the whole blocks of `row` with an item's vector.
    pub(crate) fn write_vector(&self, index: usize, row: &mut [u64]) {
        let mut scratch = Vec::new();
        let source = self.source(index..index + 1, &mut scratch).row(0);
        match self.expansion() {
            Some(expansion) => expansion.expand(source, row),
            None => row.copy_from_slice(source),
        }
    }

    /// Overwrites `rows`, which lie `stride` words apart, with the vectors of as many `indices`.
    pub(crate) fn write_vectors(
        &self,
        indices: impl Iterator<Item = usize>,
        rows: &mut [u64],
        stride: usize,
    ) {
        let (mut seeds, mut scratch) = (Vec::new(), Vec::new());
        for (row, index) in rows.chunks_exact_mut(stride).zip(indices) {
            let source = self.source(index..index + 1, &mut scratch).row(0);
            match self.items {
                Items::Stored(_) => row[..source.len()].copy_from_slice(source),
                Items::Grown { .. } => seeds.extend_from_slice(source),
            }
        }
        if let Some(expansion) = self.expansion() {
            let seeds = Rows::new(&seeds, expansion.seed_words());
            kernels::expand(level(), expansion, seeds, rows, stride);
        }
    }

    pub(crate) fn check_queries(&self, queries: &Hypervector) -> Result<()> {
        require!(
            queries.dim() == self.dim(),
            "the dimensions differ: queries have {}, and the codebook {}",
            queries.dim(),
            self.dim()
        );
        require!(!self.is_empty(), "the codebook is empty");
        Ok(())
    }
}

/// Fills `seeds` with those of `key`, from index `first` on.
fn draw_seeds(key: u64, seed_bits: usize, first: usize, seeds: &mut [u64]) {
    let mix = SeedMix::new(key, seed_bits);
    level().vectorize(inlined!(|| mix.seeds(first as u64, seeds)));
}

impl PartialEq for Codebook {
    fn eq(&self, other: &Self) -> bool {
        let settings = |book: &Self| (book.len(), book.dim(), book.growth(), book.origin());
        let (own, others) = (self.kept_words(), other.kept_words());
        settings(self) == settings(other)
            && (std::ptr::eq(own, others) || own == others)
            && self.names().into_iter().flatten().eq(other.names().into_iter().flatten())
    }
}

impl std::fmt::Debug for Codebook {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let mut fields = f.debug_struct("Codebook");
        fields
            .field("kind", &self.kind())
            .field("len", &self.len())
            .field("dim", &self.dim())
            .finish()
    }
}
