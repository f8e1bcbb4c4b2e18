//! Item memories of phasors: stored, or regrown from seeds.

use std::sync::Arc;

use rule90_core::{bits, inlined};

use super::judge::Survey;
use super::{Complex32, PHASE_BITS, Phasor, bits_for, kernels, write};
use crate::codebook::{IntoNames, Names, check_len};
use crate::error::check_indices;
use crate::runtime::memory;
use crate::{Codebook, Error, Growth, Hypervector, Result};

/// Phasor vectors that stand for symbols, by index and optionally by name. Cloning is cheap.
///
/// A grown codebook keeps seeds alone. Rule 90 expands a seed to 16 bits for each component, which
/// make its phase. `Growth::dim` counts components here.
#[derive(Clone, Debug)]
pub struct PhasorCodebook(pub(crate) Items);

#[derive(Clone, Debug)]
pub(crate) enum Items {
    Stored {
        vectors: Arc<Phasor>,
        norms: Arc<Vec<f32>>,
        names: Option<Arc<Names>>,
        survey: Arc<Survey>,
    },
    Grown(Codebook),
}

fn in_bits(growth: Growth) -> Result<Growth> {
    Ok(Growth { dim: bits_for(growth.dim)?, ..growth })
}

impl PhasorCodebook {
    /// `len` items that grow from distinct random seeds. Without a seed, a fresh one is drawn and
    /// kept in [`Self::seed`].
    pub fn random(len: usize, growth: Growth, seed: Option<u64>) -> Result<Self> {
        Self::from_bits(Codebook::random(len, in_bits(growth)?, seed)?)
    }

    /// An item for each name. Its vector depends on the name and `seed`, not on the other names.
    pub fn from_names(names: impl IntoNames, growth: Growth, seed: u64) -> Result<Self> {
        Self::from_bits(Codebook::from_names(names, in_bits(growth)?, seed)?)
    }

    /// An item for each seed. The seeds' own length stands for `growth.seed_bits`.
    pub fn from_seeds(seeds: &Hypervector, growth: Growth) -> Result<Self> {
        Self::from_bits(Codebook::from_seeds(seeds, in_bits(growth)?)?)
    }

    /// A codebook that keeps whole vectors. An `Arc` is shared, not copied.
    pub fn from_vectors(vectors: impl Into<Arc<Phasor>>) -> Result<Self> {
        let vectors: Arc<Phasor> = vectors.into();
        check_len(vectors.len())?;
        let norms = memory::collect(vectors.rows().map(kernels::norm))?;
        Ok(Self(Items::Stored {
            vectors,
            norms: norms.into(),
            names: None,
            survey: Arc::default(),
        }))
    }

    pub(crate) fn from_bits(book: Codebook) -> Result<Self> {
        require!(book.dim().is_multiple_of(PHASE_BITS), "{} bits are no whole phases", book.dim());
        Ok(Self(Items::Grown(book)))
    }

    /// The same items under new names, one for each.
    pub fn with_names(&self, names: impl IntoNames) -> Result<Self> {
        Ok(Self(match self.0.clone() {
            Items::Grown(book) => Items::Grown(book.with_names(names)?),
            Items::Stored { vectors, norms, survey, .. } => {
                let (names, len) = (names.into_names()?, vectors.len());
                require!(names.len() == len, "there are {} names for {len} items", names.len());
                Items::Stored { vectors, norms, names: Some(Arc::new(names)), survey }
            }
        }))
    }

    /// The number of items.
    pub fn len(&self) -> usize {
        match &self.0 {
            Items::Stored { vectors, .. } => vectors.len(),
            Items::Grown(book) => book.len(),
        }
    }

    /// Whether there are no items.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Components in each vector.
    pub fn dim(&self) -> usize {
        match &self.0 {
            Items::Stored { vectors, .. } => vectors.dim(),
            Items::Grown(book) => book.dim() / PHASE_BITS,
        }
    }

    /// The seed, given or drawn, that makes this codebook again.
    pub fn seed(&self) -> Option<u64> {
        match &self.0 {
            Items::Stored { .. } => None,
            Items::Grown(book) => book.seed(),
        }
    }

    /// Bytes of main memory held: seeds or vectors, and names.
    pub fn nbytes(&self) -> usize {
        match &self.0 {
            Items::Stored { vectors, norms, names, .. } => {
                let names = names.as_ref().map_or(0, |names| names.nbytes());
                size_of_val(vectors.components()) + size_of_val(&norms[..]) + names
            }
            Items::Grown(book) => book.nbytes(),
        }
    }

    /// The name of the item at `index`.
    pub fn name(&self, index: usize) -> Option<&str> {
        match &self.0 {
            Items::Stored { names, .. } => names.as_ref()?.get(index),
            Items::Grown(book) => book.name(index),
        }
    }

    /// The items' names in order, if they have names.
    pub fn names(&self) -> Option<impl Iterator<Item = &str>> {
        self.name(0).map(|_| (0..).map_while(|index| self.name(index)))
    }

    /// The index of the item called `name`.
    pub fn index_of(&self, name: &str) -> Result<usize> {
        match &self.0 {
            Items::Stored { names: Some(names), .. } => names.index_of(name),
            Items::Stored { .. } => Err(Error::UnknownName(name.into())),
            Items::Grown(book) => book.index_of(name),
        }
    }

    /// The vector of the item at `index`.
    pub fn item(&self, index: usize) -> Result<Phasor> {
        self.select(&[index])
    }

    /// The vectors of the items at `indices`, in that order.
    pub fn select(&self, indices: &[usize]) -> Result<Phasor> {
        let book = match &self.0 {
            Items::Stored { vectors, .. } => return vectors.select(indices),
            Items::Grown(book) => book,
        };
        check_indices(indices, self.len())?;
        let (dim, stride) = (self.dim(), bits::padded_words(book.dim()));
        let fill = inlined!(|first: usize, rows: &mut [Complex32]| {
            let mut words = vec![0; rows.len() / dim * stride];
            book.write_vectors(indices[first..].iter().copied(), &mut words, stride);
            for (row, words) in rows.chunks_exact_mut(dim).zip(words.chunks_exact(stride)) {
                kernels::from_bits(words, row);
            }
        });
        Ok(Phasor::of_phases(write(indices.len(), dim, 1.5, fill)?, dim))
    }

    /// The phases of all items.
    pub(super) fn phases(&self) -> Result<Phasor> {
        match &self.0 {
            Items::Stored { vectors, .. } => vectors.normalize(),
            Items::Grown(_) => self.select(&memory::collect(0..self.len())?),
        }
    }

    /// What verdicts have learned of the items. Grown ones are independent, and need no survey.
    pub(super) fn survey(&self) -> Option<&Survey> {
        match &self.0 {
            Items::Stored { survey, .. } => Some(survey),
            Items::Grown(_) => None,
        }
    }

    pub(super) fn check_queries(&self, queries: &Phasor) -> Result<()> {
        let (theirs, ours) = (queries.dim(), self.dim());
        require!(
            theirs == ours,
            "the dimensions differ: queries have {theirs}, and the codebook {ours}"
        );
        require!(!self.is_empty(), "the codebook is empty");
        Ok(())
    }
}

impl PartialEq for PhasorCodebook {
    fn eq(&self, other: &Self) -> bool {
        match (&self.0, &other.0) {
            (Items::Grown(a), Items::Grown(b)) => a == b,
            (Items::Stored { vectors: a, .. }, Items::Stored { vectors: b, .. }) => {
                a == b && self.names().into_iter().flatten().eq(other.names().into_iter().flatten())
            }
            _ => false,
        }
    }
}
