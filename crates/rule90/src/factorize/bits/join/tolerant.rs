//! The join that tolerates noise: bit sampling, after Indyk and Motwani.
//!
//! The codebooks are dealt into four lists. A round draws a *key* of a few positions, just enough to
//! leave about four of the `a ^ b` in each bucket of a table. Each `query ^ c ^ d` then looks into its
//! own bucket. Only the key has to be clean: what meets there is compared on 64 more positions, then
//! on the rest of the sample, and then on all.

use rule90_core::{inlined, seeds};

use super::plan::power;
use super::sample::{self, Sample, sample};
use super::{Candidate, Goal};
use crate::factorize::bits::exact::{combinations, quarters, sizes};
use crate::factorize::digits;
use crate::runtime::cost::joins::{self as cost, ENTRY, FILL, MATCH, PROBE, RUN, TASK};
use crate::runtime::{level, memory};
use crate::{Codebook, Result};

/// The words of a sample. Keys come from the first, and each round compares another one first.
const WORDS: usize = 6;
/// The most bits that may differ in that word, and in the other four. Chance passes each test about
/// once in 200.
const NEAR: u32 = 21;
const REST_NEAR: u32 = 107;
/// The pairs that a bucket keeps. A fixed number needs no branches, and loses at most a fifth.
const SLOTS: usize = 4;
/// The buckets in a table that stays in the cache, and the most in any, as powers of two.
const CACHED_BITS: u32 = 12;
const MOST_BITS: u32 = 17;
/// The most combinations in a list of several codebooks.
const MOST_MERGED: f64 = (1 << 18) as f64;

/// How to join some codebooks.
pub(in crate::factorize::bits) struct Tolerant {
    /// Each list's codebooks, with their sizes. Pairs of the first two fill the table.
    lists: [Vec<(usize, usize)>; 4],
    /// A key's low bits pick a bucket. The others pick a part of the table, which is built by itself.
    bucket_bits: u32,
    part_bits: u32,
    /// The entries of the third list that one task probes with, and the tasks for each part.
    slice: usize,
    slices: usize,
    rounds: usize,
    /// The cost of a look: the sample, and all rounds on it.
    pub nanos: f64,
}

/// A combination of a list's codebooks, on the positions of a round.
#[derive(Clone, Copy, Default)]
struct Entry {
    word: u64,
    key: u32,
    combination: u32,
}

/// Entries, in a run for each part.
#[derive(Default)]
struct List {
    entries: Vec<Entry>,
    starts: Vec<usize>,
}

/// One part of the pairs of the first two lists.
#[derive(Default)]
struct Table {
    words: Vec<Bucket>,
    pairs: Vec<[[u32; 2]; SLOTS]>,
    counts: Vec<u8>,
}

#[derive(Clone, Copy, Default)]
#[repr(align(32))]
struct Bucket([u64; SLOTS]);

impl Tolerant {
    pub const WIDTH: usize = 64 * WORDS;

    pub fn new(books: &[Codebook]) -> Self {
        let lists = quarters(&sizes(books));
        let [a, b, c, d] = lists.each_ref().map(|list| combinations(list));
        let bits = |count: f64| (count.ceil() as u64).saturating_sub(1).bit_width();
        let key_bits = bits(a * b / SLOTS as f64).min(32);
        // Parts keep the table in the cache, as long as each run keeps a few entries.
        let part_bits = key_bits.saturating_sub(CACHED_BITS).min(bits(b / 16.0));
        let part_bits = part_bits.max(key_bits.saturating_sub(MOST_BITS));
        let (bucket_bits, parts) = (key_bits - part_bits, f64::from(1_u32 << part_bits));

        let slowdown = 1.0 + 0.4 * f64::from(bucket_bits.saturating_sub(CACHED_BITS));
        let filling = a * (RUN + slowdown * FILL * b / parts);
        let probing = RUN + slowdown * PROBE * d / parts;
        let slice = (TASK.max(8.0 * filling) / probing).clamp(1.0, c).ceil();
        let slices = (c / slice).ceil();
        let listing = lists.iter().map(|list| ENTRY * combinations(list) * list.len() as f64);
        let round = 1000.0 + listing.sum::<f64>() + parts * (slices * filling + c * probing);
        let sampling = sample::nanos(books, Self::WIDTH);
        let rounds = (3.0 * sampling / round).ceil();
        let fits = lists.iter().all(|list| list.len() < 2 || combinations(list) <= MOST_MERGED);
        let nanos = if fits { sampling + rounds * round } else { f64::INFINITY };
        let [slice, slices, rounds] = [slice, slices, rounds].map(|count| count as usize);
        Self { lists, bucket_bits, part_bits, slice, slices, rounds, nanos }
    }

    #[inline(always)]
    fn part_of(&self, key: u32) -> usize {
        (key >> self.bucket_bits) as usize
    }

    /// The chance that a look finds a product, if this share of the sample is flipped.
    pub(super) fn chance(&self, flips: f64) -> f64 {
        let (mut term, mut near) = (power(1.0 - flips, 64), 0.0);
        for wrong in (0..=NEAR).map(f64::from) {
            near += term;
            term *= (64.0 - wrong) / (wrong + 1.0) * (flips / (1.0 - flips));
        }
        let clean = power(1.0 - flips, (self.bucket_bits + self.part_bits) as usize);
        1.0 - power(1.0 - 0.85 * near * clean, self.rounds)
    }

    pub(super) fn search(
        &self,
        goal: &Goal,
        books: &[Codebook],
        positions: &[u32],
        seed: u64,
    ) -> Result<Option<Candidate>> {
        let Some(sample) = sample(goal, books, positions, |words| words)? else { return Ok(None) };
        let each_round = self.slices << self.part_bits;
        let (tasks, scratch) = (self.rounds * each_round, || (None::<Round>, Table::default()));
        let false_candidate = cost::candidate(books.len(), books[0].dim());
        goal.first_close(tasks, self.nanos, scratch, |(round, table), task| {
            let (number, part) = (task / each_round, task % each_round / self.slices);
            let round = match round.take().filter(|round| round.number == number) {
                Some(same) => round.insert(same),
                None => round.insert(Round::new(self, &sample, number, seed)?),
            };
            // Among items that resemble each other most pairs pass, so checks have a budget.
            let mut fuel = self.nanos / tasks as f64 + 2.0 * false_candidate;
            let (mut best, mut indices) = (None::<Candidate>, vec![0; books.len()]);
            let mut check = inlined!(|combinations| {
                fuel -= MATCH;
                if round.is_near(combinations, &mut indices) {
                    fuel -= false_candidate;
                    let distance = goal.distance(&indices);
                    if best.as_ref().is_none_or(|best| distance < best.0) {
                        best = Some((distance, indices.clone()));
                    }
                }
                fuel > 0.0 && best.as_ref().is_none_or(|best| best.0 > goal.close)
            });
            level().vectorize(inlined!(|| {
                round.fill(table, part);
                round.probe(table, part, task % self.slices, &mut check);
            }));
            Ok(best)
        })
    }
}

/// One choice of key, and the four lists under it.
struct Round<'a> {
    join: &'a Tolerant,
    sample: &'a Sample<[u64; WORDS]>,
    number: usize,
    /// The word that is compared first.
    word: usize,
    /// The query is bound into the third.
    lists: [List; 4],
}

impl<'a> Round<'a> {
    fn new(
        join: &'a Tolerant,
        sample: &'a Sample<[u64; WORDS]>,
        number: usize,
        seed: u64,
    ) -> Result<Self> {
        let seed = seeds::stream(!seed, number as u64);
        let mut draws = (0..).map(|at| seeds::stream(seed, at) as usize);
        // What each value of each byte of the first word adds to the key.
        let (mut shares, mut taken) = ([[0; 256]; 8], 0_u64);
        while taken.count_ones() < join.bucket_bits + join.part_bits {
            taken |= 1 << (draws.next().unwrap_or(0) % 64);
        }
        for (byte, shares) in shares.iter_mut().enumerate() {
            for bit in 0..8 {
                let at = 8 * byte + bit;
                let share = (taken >> at & 1) << (taken & ((1 << at) - 1)).count_ones();
                let (without, with) = shares.split_at_mut(1 << bit);
                with.iter_mut().zip(without).for_each(|(with, rest)| *with = *rest | share as u32);
            }
        }
        let word = 1 + number % (WORDS - 1);
        let entry = |words: &[u64; WORDS]| {
            let bytes = words[0].to_le_bytes().into_iter().zip(&shares);
            (words[word], bytes.fold(0, |key, (byte, shares)| key | shares[usize::from(byte)]))
        };

        let mut lists: [List; 4] = Default::default();
        for (at, ((list, books), turn)) in lists.iter_mut().zip(&join.lists).zip(draws).enumerate()
        {
            let mut all = vec![if at == 2 { entry(&sample.1) } else { (0, 0) }];
            for &(book, items) in books {
                let longer = memory::with_capacity(all.len() * items)?;
                let earlier = std::mem::replace(&mut all, longer);
                for (word, key) in sample.0[book].iter().map(entry) {
                    all.extend(earlier.iter().map(|other| (other.0 ^ word, other.1 ^ key)));
                }
            }
            // The outer lists need no runs.
            let part = |key| if at % 2 == 1 { join.part_of(key) } else { 0 };
            *list = List::new(&all, turn % all.len(), 1 << join.part_bits, part)?;
        }
        Ok(Self { join, sample, number, word, lists })
    }

    #[inline(always)]
    fn fill(&self, table: &mut Table, part: usize) {
        let (len, [outer, inner, ..]) = (1 << self.join.bucket_bits, &self.lists);
        table.words.clear();
        table.words.resize(len, Bucket::default());
        table.counts.clear();
        table.counts.resize(len, 0);
        table.pairs.resize(len, Default::default());
        let (words, pairs, counts) =
            (&mut table.words[..len], &mut table.pairs[..len], &mut table.counts[..len]);
        for a in &outer.entries {
            for b in inner.run(part ^ self.join.part_of(a.key)) {
                let bucket = (a.key ^ b.key) as usize & (len - 1);
                let slot = usize::from(counts[bucket]) % SLOTS;
                counts[bucket] = counts[bucket].wrapping_add(1);
                words[bucket].0[slot] = a.word ^ b.word;
                pairs[bucket][slot] = [a.combination, b.combination];
            }
        }
    }

    /// Gives `check` the combinations that meet and are near, until it returns false.
    #[inline(always)]
    fn probe(
        &self,
        table: &Table,
        part: usize,
        slice: usize,
        check: &mut impl FnMut([u32; 4]) -> bool,
    ) {
        let (len, [.., outer, inner]) = (1 << self.join.bucket_bits, &self.lists);
        let words = &table.words[..len];
        assert!(len > 0);
        for &c in outer.entries.iter().skip(slice * self.join.slice).take(self.join.slice) {
            let bucket = |d: &Entry| (c.key ^ d.key) as usize & (len - 1);
            let is_near = |d: &Entry, word: u64| (c.word ^ d.word ^ word).count_ones() <= NEAR;
            for some in inner.run(part ^ self.join.part_of(c.key)).chunks(64) {
                // Without a branch, the slots of a bucket are compared side by side.
                let mut hits = 0_u64;
                for d in some.iter().rev() {
                    let slots = words[bucket(d)].0.iter();
                    hits = 2 * hits
                        + u64::from(slots.fold(false, |any, &word| any | is_near(d, word)));
                }
                while hits != 0 {
                    let d = &some[hits.trailing_zeros() as usize];
                    hits &= hits - 1;
                    let mut slots = 0_u32;
                    for (slot, &word) in words[bucket(d)].0.iter().enumerate() {
                        let is_filled = slot < table.counts[bucket(d)].into();
                        slots |= u32::from(is_filled & is_near(d, word)) << slot;
                    }
                    while slots != 0 {
                        let [a, b] = table.pairs[bucket(d)][slots.trailing_zeros() as usize];
                        slots &= slots - 1;
                        if !check([a, b, c.combination, d.combination]) {
                            return;
                        }
                    }
                }
            }
        }
    }

    /// Writes the items of an entry of each list, and compares them on the rest of the sample.
    #[inline(always)]
    fn is_near(&self, combinations: [u32; 4], indices: &mut [usize]) -> bool {
        let (items, mut rest) = (&self.sample.0, self.sample.1);
        for (books, combination) in self.join.lists.iter().zip(combinations) {
            let sizes = books.iter().map(|&(_, items)| items);
            for (item, &(book, _)) in digits(combination as usize, sizes).zip(books) {
                indices[book] = item;
                rest = std::array::from_fn(|at| rest[at] ^ items[book][item][at]);
            }
        }
        let all: u32 = rest[1..].iter().map(|word| word.count_ones()).sum();
        all - rest[self.word].count_ones() <= REST_NEAR
    }
}

impl List {
    /// A counting sort of words and keys by `part`. It starts at `first`, because a full bucket keeps
    /// its last pairs, and those should differ from round to round.
    fn new(
        all: &[(u64, u32)],
        first: usize,
        parts: usize,
        part: impl Fn(u32) -> usize,
    ) -> Result<Self> {
        let mut starts = vec![0; parts + 1];
        all.iter().for_each(|&(_, key)| starts[part(key)] += 1);
        (1..=parts).for_each(|at| starts[at] += starts[at - 1]);
        let mut entries = memory::collect(all.iter().map(|_| Entry::default()))?;
        for at in (first..all.len()).chain(0..first) {
            let ((word, key), combination) = (all[at], at as u32);
            let end = &mut starts[part(key)];
            *end -= 1;
            entries[*end] = Entry { word, key, combination };
        }
        Ok(Self { entries, starts })
    }

    #[inline(always)]
    fn run(&self, part: usize) -> &[Entry] {
        &self.entries[self.starts[part]..self.starts[part + 1]]
    }
}
