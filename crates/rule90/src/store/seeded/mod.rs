//! Items that rule 90 grows from seeds.

mod lookup;
mod sample;

use std::ops::Range;
use std::sync::Arc;

use rule90_core::seeds::{self, SeedMix};
use rule90_core::{Expansion, Rows, bits, inlined, kernels};
use twox_hash::XxHash3_128;

pub(crate) use self::sample::Sample;
use crate::automaton::check_name_collisions;
use crate::error::check_count;
use crate::model::dense::BITS_A_COMPONENT;
use crate::runtime::index::Index;
use crate::runtime::memory::{self, AppendOnly};
use crate::runtime::{cost, level, parallel};
use crate::{Growth, Hypervector, Result};

/// The seeds that a thread makes at a time.
const BATCH: usize = 1 << 14;

/// The seeds of a codebook. They grow into bits, whatever the model makes of those.
#[derive(Clone)]
pub(crate) struct Seeds {
    growth: Growth,
    len: usize,
    origin: Origin,
    /// The seeds end to end, unless they are procedural.
    words: AppendOnly<u64, Index>,
    /// What they grow in place of their whole vectors, during a search.
    sample: Option<Arc<Sample>>,
}

/// Where seeds come from, with the key that they follow from.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Origin {
    Random(u64),
    Names(u64),
    Given,
    Procedural(u64),
}

impl Seeds {
    /// `len` seeds that are already made, and end to end in `words`.
    pub fn new(growth: Growth, origin: Origin, len: usize, words: Vec<u64>) -> Result<Self> {
        crate::simd_level()?;
        let kept = if let Origin::Procedural(_) = origin { 0 } else { len };
        check_count((words.len() / growth.check()?.seed_words(), "seeds"), (kept, "items"))?;
        if let Origin::Random(_) | Origin::Procedural(_) = origin {
            growth.check_capacity(len)?;
        }
        Ok(Self { growth, len, origin, words: words.into(), sample: None })
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn growth(&self) -> Growth {
        self.growth
    }

    pub fn expansion(&self) -> Expansion {
        self.growth.expansion()
    }

    pub fn origin(&self) -> Origin {
        self.origin
    }

    pub fn nbytes(&self) -> usize {
        8 * self.words.capacity() + self.words.extra().nbytes()
    }

    /// The seeds that are kept: all of them, or none if they are procedural.
    #[inline]
    pub fn kept(&self) -> Rows<'_> {
        Rows::new(&self.words, self.expansion().seed_words())
    }

    /// A run of seeds. Procedural ones are made in `scratch`.
    #[inline]
    pub fn rows<'a>(&'a self, range: Range<usize>, scratch: &'a mut Vec<u64>) -> Rows<'a> {
        let Origin::Procedural(key) = self.origin else { return self.kept().slice(range) };
        let words = self.expansion().seed_words();
        scratch.resize(range.len() * words, 0);
        self.draw(key, range.start, scratch);
        Rows::new(scratch, words)
    }

    /// Overwrites `rows`, which lie `stride` words apart, with the bits of as many `indices`.
    pub fn grow(&self, indices: impl Iterator<Item = usize>, rows: &mut [u64], stride: usize) {
        let (mut seeds, mut scratch) = (Vec::new(), Vec::new());
        for index in indices.take(rows.len() / stride) {
            seeds.extend_from_slice(self.rows(index..index + 1, &mut scratch).words());
        }
        let seeds = Rows::new(&seeds, self.expansion().seed_words());
        match &self.sample {
            Some(sample) => {
                kernels::pick(level(), (seeds, self.growth.seed_bits), &sample.picks, rows)
            }
            None => kernels::expand(level(), self.expansion(), seeds, rows, stride),
        }
    }

    /// Overwrites each of `rows` with what `convert` makes of the bits of the next of `indices`.
    #[inline(always)]
    pub fn grow_into<T>(
        &self,
        indices: impl Iterator<Item = usize>,
        rows: std::slice::ChunksExactMut<T>,
        convert: impl Fn(&[u64], &mut [T]),
    ) {
        let stride = bits::padded_words(self.growth.dim);
        let mut words = vec![0; rows.len() * stride];
        self.grow(indices, &mut words, stride);
        for (row, words) in rows.zip(words.chunks_exact(stride)) {
            convert(words, row);
        }
    }

    /// The seeds at `indices`, which are in range.
    pub fn select(&self, indices: &[usize]) -> Result<Hypervector> {
        let seed_bits = self.growth.seed_bits;
        Hypervector::from_runs(indices.len(), seed_bits, cost::STEP, |first, rows| {
            let (stride, mut scratch) = (bits::padded_words(seed_bits), Vec::new());
            rows.fill(0);
            for (row, &index) in rows.chunks_exact_mut(stride).zip(&indices[first..]) {
                bits::xor(row, self.rows(index..index + 1, &mut scratch).words());
            }
        })
    }

    /// The same seeds, which grow only their first `bits`.
    pub fn cut_to(&self, bits: usize) -> Self {
        Self { growth: Growth { dim: bits, ..self.growth }, ..self.clone() }
    }

    /// The same seeds, which grow only a `sample` of their components.
    pub fn sampled(&self, sample: &Arc<Sample>) -> Self {
        let bits = BITS_A_COMPONENT * sample.len();
        Self { sample: Some(sample.clone()), ..self.cut_to(bits) }
    }

    /// The same seeds, which no longer follow from names.
    pub fn without_names(&self) -> Self {
        let origin = if let Origin::Names(_) = self.origin { Origin::Given } else { self.origin };
        Self { origin, ..self.clone() }
    }

    /// These seeds and the next `count` of their `key`.
    pub fn and_drawn(&self, key: u64, count: usize) -> Result<Self> {
        let len = self.len.saturating_add(count);
        self.growth.check_capacity(len)?;
        if let Origin::Procedural(_) = self.origin {
            return Ok(Self { len, ..self.clone() });
        }
        self.and(count, |first, seeds| self.draw(key, self.len + first, seeds))
    }

    /// These seeds and the hashes of `count` names.
    pub fn and_hashed<'a>(
        &self,
        key: u64,
        count: usize,
        name: impl Fn(usize) -> &'a str + Sync,
    ) -> Result<Self> {
        check_name_collisions(self.growth, self.len + count)?;
        self.and(count, |first, seeds| {
            for (seed, at) in seeds.chunks_exact_mut(self.kept().stride()).zip(first..) {
                hash_name(name(at), key, self.growth.seed_bits, seed);
            }
        })
    }

    /// These seeds and then `more`.
    pub fn and_given(&self, more: &Hypervector) -> Result<Self> {
        let (own, given) = (self.growth.seed_bits, more.dim());
        require!(own == given, "the codebook keeps seeds of {own} bits, not {given}");
        self.and(more.len(), |first, seeds| {
            for (seed, at) in seeds.chunks_exact_mut(self.kept().stride()).zip(first..) {
                bits::xor(seed, more.row(at));
            }
        })
    }

    /// These seeds and `count` more. `fill` writes a run of those into zeros, from a place on.
    fn and(&self, count: usize, fill: impl Fn(usize, &mut [u64]) + Sync) -> Result<Self> {
        let (stride, mut words) = (self.kept().stride(), self.words.clone());
        let mut more = memory::zeros(count, stride)?;
        let tasks = more.chunks_mut(BATCH * stride).enumerate();
        parallel::for_each(tasks, cost::HASH * count as f64, |(at, seeds)| {
            fill(at * BATCH, seeds);
            Ok(())
        })?;
        if words.is_empty() {
            words = more.into();
        } else {
            words.append(&more)?;
        }
        Ok(Self { words, len: self.len + count, sample: None, ..*self })
    }

    /// Fills `seeds` with those of `key`, from index `first` on.
    fn draw(&self, key: u64, first: usize, seeds: &mut [u64]) {
        let mix = SeedMix::new(key, self.growth.seed_bits);
        level().vectorize(inlined!(|| mix.seeds(first as u64, seeds)));
    }
}

/// Each 128 bits of the seed are an XXH3 hash of the name, under a key of their own.
fn hash_name(name: &str, key: u64, seed_bits: usize, seed: &mut [u64]) {
    for (words, part) in seed.chunks_mut(2).zip(0..) {
        let key = seeds::stream(seeds::mix(key), part);
        let hash = XxHash3_128::oneshot_with_seed(key, name.as_bytes());
        bits::xor(words, &[hash as u64, (hash >> 64) as u64]);
    }
    bits::truncate(seed, seed_bits);
}

impl PartialEq for Seeds {
    fn eq(&self, other: &Self) -> bool {
        let (own, others) = (&*self.words, &*other.words);
        (self.len, self.growth, self.origin) == (other.len, other.growth, other.origin)
            && (std::ptr::eq(own, others) || own == others)
    }
}
