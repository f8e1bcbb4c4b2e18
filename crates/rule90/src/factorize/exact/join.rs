//! Meet in the middle, on 128-bit keys.
//!
//! A step takes one block of each eliminated codebook, and finds a linear hash that sends all their
//! items to zero. A solution with items in those blocks must then have
//! `hash(target) ^ hash(a) ^ hash(b) = hash(c) ^ hash(d)` for entries of the four lists. So a table
//! of the `a ^ b` is built, one bucket at a time, and the `c ^ d` of every query look into it.

use std::ops::{ControlFlow, Range};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

use rule90_core::seeds;

use super::plan::JoinPlan;
use super::span::{Fuel, Span, Visit};
use crate::factorize::{Deadline, digits};
use crate::runtime::{memory, parallel};
use crate::{Result, threads};

/// The most tasks that a search is cut into.
const TASKS: u64 = 4096;
/// Entries at which a table is used and emptied, however unevenly the keys fill the buckets.
const MAX_TABLE: usize = 1 << 22;

/// How the search for one target ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Outcome {
    Solved(Vec<usize>),
    NoSolution,
    OutOfFuel,
    OutOfTime,
}

/// Completes a match for the target with the given number, and visits what that makes.
pub(super) type Complete<'a> =
    dyn Fn(usize, &mut [usize], &mut Fuel, &mut Visit) -> ControlFlow<()> + Sync + 'a;

pub(super) struct Join<'a> {
    /// The keys of every codebook that the plan names.
    pub keys: &'a [Vec<u128>],
    pub plan: &'a JoinPlan,
    pub deadline: Deadline,
    pub complete: &'a Complete<'a>,
}

/// A target, with the first unit of work that settled it. Units are steps and buckets in order, so
/// the outcome does not depend on which thread gets there first.
struct Target {
    key: u128,
    settled_at: AtomicU64,
    outcome: Mutex<Outcome>,
}

impl Target {
    fn settle(&self, unit: u64, outcome: Outcome) {
        let mut slot = self.outcome.lock().unwrap_or_else(PoisonError::into_inner);
        if self.settled_at.fetch_min(unit, Relaxed) > unit {
            *slot = outcome;
        }
    }
}

impl Join<'_> {
    pub fn search(&self, keys: &[u128]) -> Result<Vec<Outcome>> {
        let open = |&key| Target {
            key,
            settled_at: u64::MAX.into(),
            outcome: Mutex::new(Outcome::NoSolution),
        };
        let targets: Vec<Target> = keys.iter().map(open).collect();
        let units = (self.plan.steps as u64) << self.plan.bucket_bits;
        let per_task = units.div_ceil(TASKS);
        // Threads share out the units, or the targets if there are too few units.
        let groups =
            if units < 4 * threads() as u64 { threads().min(keys.len()).max(1) } else { 1 };
        let (tasks, group) = (units.div_ceil(per_task) as usize, keys.len().div_ceil(groups));
        let nanos = self.plan.nanos + self.plan.query_nanos * keys.len() as f64;

        parallel::fold(
            0..tasks * groups,
            nanos,
            || Ok((None::<Step>, Table::default())),
            |(current, table), task| {
                let (first, part) = ((task / groups) as u64 * per_task, task % groups);
                for unit in first..units.min(first + per_task) {
                    let mine = targets.iter().enumerate().skip(part * group).take(group);
                    let open: Vec<_> =
                        mine.filter(|(_, target)| target.settled_at.load(Relaxed) > unit).collect();
                    if open.is_empty() {
                        break;
                    }
                    let number = (unit >> self.plan.bucket_bits) as usize;
                    let step = match current.take() {
                        Some(step) if step.number == number => current.insert(step),
                        _ => current.insert(Step::new(self, number)?),
                    };
                    self.search_bucket(step, table, unit, &open)?;
                }
                Ok(())
            },
        )?;
        Ok(targets
            .into_iter()
            .map(|target| target.outcome.into_inner().unwrap_or_else(PoisonError::into_inner))
            .collect())
    }

    fn search_bucket(
        &self,
        step: &Step,
        table: &mut Table,
        unit: u64,
        open: &[(usize, &Target)],
    ) -> Result<()> {
        let bucket = (unit & ((1 << self.plan.bucket_bits) - 1)) as usize;
        let [outer, inner, ..] = &step.lists;
        let mut waiting = outer.hashes.iter().zip(0..).peekable();
        while waiting.peek().is_some() {
            table.clear((outer.hashes.len() * inner.hashes.len()) >> self.plan.bucket_bits);
            while let Some((&hash, entry)) = waiting.next_if(|_| table.entries.len() < MAX_TABLE) {
                table.insert(hash, entry, inner, inner.bucket(bucket, hash))?;
            }
            for (at, &(number, target)) in open.iter().enumerate() {
                if at % parallel::batch_size(table.entries.len() as f64 + 50.0) == 0
                    && self.deadline.passed()?
                {
                    open[at..]
                        .iter()
                        .for_each(|(_, target)| target.settle(unit, Outcome::OutOfTime));
                    break;
                }
                if target.settled_at.load(Relaxed) > unit
                    && let Some(outcome) = self.probe(step, table, bucket, number, target.key)
                {
                    target.settle(unit, outcome);
                }
            }
        }
        Ok(())
    }

    fn probe(
        &self,
        step: &Step,
        table: &Table,
        bucket: usize,
        number: usize,
        target: u128,
    ) -> Option<Outcome> {
        let [.., outer, inner] = &step.lists;
        let (hashed, mut fuel) =
            (step.hash.of(target), Fuel(2e8 + 10.0 * self.plan.query_nanos / self.plan.steps));
        for (&hash, c) in outer.hashes.iter().zip(0..) {
            let (hash, mut entries) = (hash ^ hashed, inner.bucket(bucket, hash ^ hashed));
            while let Some(skipped) = table.first_possible(hash, &inner.hashes[entries.clone()]) {
                let d = entries.start + skipped;
                entries.start = d + 1;
                for [a, b] in table.matches(hash ^ inner.hashes[d]) {
                    if let Some(outcome) =
                        self.check(step, [a, b, c, d as u32], number, target, &mut fuel)
                    {
                        return Some(outcome);
                    }
                }
            }
        }
        None
    }

    /// Looks in the step's blocks for what the four entries leave of the target.
    #[cold]
    fn check(
        &self,
        step: &Step,
        entries: [u32; 4],
        number: usize,
        mut target: u128,
        fuel: &mut Fuel,
    ) -> Option<Outcome> {
        let mut indices = vec![0; self.keys.len()];
        for ((list, books), entry) in step.lists.iter().zip(&self.plan.lists).zip(entries) {
            let combination = list.order.get(entry as usize).map_or(entry, |&original| original);
            for (item, &book) in
                digits(combination as usize, books.iter().map(|&book| self.keys[book].len()))
                    .zip(books)
            {
                indices[book] = item;
                target ^= self.keys[book][item];
            }
        }
        let mut outcome = Outcome::OutOfFuel;
        let mut take = |indices: &mut [usize], _: &mut Fuel| {
            outcome = Outcome::Solved(indices.to_vec());
            ControlFlow::Break(())
        };
        let mut complete = |indices: &mut [usize], fuel: &mut Fuel| {
            (self.complete)(number, indices, fuel, &mut take)
        };
        let stop = fuel.burn(50.0).is_break()
            || step.span.solve(&target, &mut indices, fuel, &mut complete).is_break();
        stop.then_some(outcome)
    }
}

/// One choice of blocks, and the four lists under its hash.
struct Step {
    number: usize,
    span: Span<u128>,
    hash: LinearHash,
    lists: [List; 4],
}

impl Step {
    fn new(join: &Join, number: usize) -> Result<Self> {
        let (plan, mut span) = (join.plan, Span::new());
        let blocks =
            plan.eliminated.iter().map(|&(book, block)| join.keys[book].len().div_ceil(block));
        for (at, &(book, block)) in digits(number, blocks).zip(&plan.eliminated) {
            let items = at * block..join.keys[book].len().min((at + 1) * block);
            span.push(book, items.clone(), join.keys[book][items].to_vec())?;
        }
        let hash = LinearHash::new(span.basis());
        let list = |at: usize| {
            let keys = plan.lists[at].iter().map(|&book| &join.keys[book][..]);
            List::new(keys, &hash, if at % 2 == 1 { plan.bucket_bits } else { 0 })
        };
        Ok(Self { number, lists: [list(0)?, list(1)?, list(2)?, list(3)?], span, hash })
    }
}

/// A random linear map to 64 bits that sends a span to zero, as a table for each byte.
struct LinearHash(Box<[[u64; 256]; 16]>);

impl LinearHash {
    fn new(basis: &[(usize, u128)]) -> Self {
        // Bits that are no pivot get random images. Each row then fixes the image of its pivot.
        let mut images: [u64; 128] = std::array::from_fn(|bit| seeds::stream(0, bit as u64));
        for &(pivot, row) in basis.iter().rev() {
            let mut image = images[pivot];
            for (mut half, images) in
                [row as u64, (row >> 64) as u64].into_iter().zip(images.as_chunks::<64>().0)
            {
                while half != 0 {
                    image ^= images[half.trailing_zeros() as usize];
                    half &= half - 1;
                }
            }
            images[pivot] = image;
        }
        let mut tables: Box<[[u64; 256]; 16]> = bytemuck::zeroed_box();
        for (table, images) in tables.iter_mut().zip(images.chunks(8)) {
            for (bit, image) in images.iter().enumerate() {
                let (without, with) = table.split_at_mut(1 << bit);
                with.iter_mut().zip(without).for_each(|(with, without)| *with = *without ^ image);
            }
        }
        Self(tables)
    }

    #[inline]
    fn of(&self, key: u128) -> u64 {
        key.to_le_bytes()
            .iter()
            .zip(self.0.iter())
            .fold(0, |hash, (&byte, table)| hash ^ table[usize::from(byte)])
    }
}

/// The hashes of all combinations of some codebooks, grouped by their top bits.
struct List {
    hashes: Vec<u64>,
    /// The number of each entry's combination, if grouping moved it.
    order: Vec<u32>,
    starts: Vec<usize>,
    bucket_bits: u32,
}

impl List {
    fn new<'a>(
        mut books: impl Iterator<Item = &'a [u128]>,
        hash: &LinearHash,
        bucket_bits: u32,
    ) -> Result<Self> {
        let mut hashes: Vec<u64> =
            books.next().unwrap_or(&[0]).iter().map(|&key| hash.of(key)).collect();
        for keys in books {
            let earlier = std::mem::take(&mut hashes);
            memory::reserve(&mut hashes, earlier.len() * keys.len())?;
            for hash in keys.iter().map(|&key| hash.of(key)) {
                hashes.extend(earlier.iter().map(|earlier| earlier ^ hash));
            }
        }
        let mut list =
            Self { starts: vec![0, hashes.len()], hashes, order: Vec::new(), bucket_bits };
        if bucket_bits > 0 {
            list.group()?;
        }
        Ok(list)
    }

    /// A counting sort.
    fn group(&mut self) -> Result<()> {
        let mut ends = vec![0; (1 << self.bucket_bits) + 1];
        self.hashes.iter().for_each(|&hash| ends[self.bucket_of(hash)] += 1);
        (1..ends.len()).for_each(|at| ends[at] += ends[at - 1]);
        let (mut hashes, mut order) =
            (memory::zeros(self.hashes.len(), 1)?, memory::zeros(self.hashes.len(), 1)?);
        for (number, &hash) in self.hashes.iter().enumerate().rev() {
            let end = &mut ends[self.bucket_of(hash)];
            *end -= 1;
            (hashes[*end], order[*end]) = (hash, number as u32);
        }
        (self.hashes, self.order, self.starts) = (hashes, order, ends);
        Ok(())
    }

    #[inline]
    fn bucket_of(&self, hash: u64) -> usize {
        (hash >> 1 >> (63 - self.bucket_bits)) as usize
    }

    /// The entries whose XOR with `hash` falls in `bucket`.
    #[inline]
    fn bucket(&self, bucket: usize, hash: u64) -> Range<usize> {
        let at = bucket ^ self.bucket_of(hash);
        self.starts[at]..self.starts[at + 1]
    }
}

/// A chained hash table, behind a filter of 32 bits a chain that turns most probes away.
#[derive(Default)]
struct Table {
    filter: Vec<u32>,
    /// The last entry of each chain, plus one.
    heads: Vec<u32>,
    entries: Vec<Entry>,
}

#[derive(Clone, Copy)]
struct Entry {
    /// Enough of the hash to make a false match rare. Every match is checked.
    tag: u32,
    previous: u32,
    sources: [u32; 2],
}

fn tag(hash: u64) -> u32 {
    (hash >> 24) as u32
}

impl Table {
    fn clear(&mut self, expected: usize) {
        for slots in [&mut self.filter, &mut self.heads] {
            slots.clear();
            slots.resize(expected.min(MAX_TABLE).next_power_of_two(), 0);
        }
        self.entries.clear();
    }

    #[inline]
    fn slot(hash: u64, slots: usize) -> (usize, u32) {
        ((hash >> 5) as usize & (slots - 1), 1 << (hash % 32))
    }

    #[inline]
    fn insert(&mut self, outer: u64, source: u32, list: &List, range: Range<usize>) -> Result<()> {
        memory::reserve(&mut self.entries, range.len())?;
        let (filter, mut count) = (&mut self.filter[..], self.entries.len() as u32);
        let heads = &mut self.heads[..filter.len()];
        self.entries.extend(list.hashes[range.clone()].iter().zip(range).map(|(inner, at)| {
            let (slot, bit) = Self::slot(outer ^ inner, filter.len());
            filter[slot] |= bit;
            count += 1;
            Entry {
                tag: tag(outer ^ inner),
                previous: std::mem::replace(&mut heads[slot], count),
                sources: [source, at as u32],
            }
        }));
        Ok(())
    }

    /// The first of `inner` whose XOR with `outer` passes the filter.
    #[inline]
    fn first_possible(&self, outer: u64, inner: &[u64]) -> Option<usize> {
        inner.iter().position(|inner| {
            let (slot, bit) = Self::slot(outer ^ inner, self.filter.len());
            self.filter[slot] & bit != 0
        })
    }

    fn matches(&self, hash: u64) -> impl Iterator<Item = [u32; 2]> {
        let entry = |link: u32| link.checked_sub(1).map(|at| self.entries[at as usize]);
        let chain = std::iter::successors(
            entry(self.heads[Self::slot(hash, self.heads.len()).0]),
            move |last| entry(last.previous),
        );
        chain.filter(move |entry| entry.tag == tag(hash)).map(|entry| entry.sources)
    }
}
