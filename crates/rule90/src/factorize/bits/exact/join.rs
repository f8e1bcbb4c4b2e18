//! Meet in the middle, on 128-bit keys.
//!
//! A step takes one block of each eliminated codebook, and finds a linear hash that sends all their
//! items to zero. A solution with items in those blocks must then have
//! `hash(target) ^ hash(a) ^ hash(b) = hash(c) ^ hash(d)` for entries of the four lists. So a table
//! of the `a ^ b` is built, one bucket at a time, and the `c ^ d` of every query look into it.

use std::ops::ControlFlow::{Break, Continue};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

use super::lists::{LinearHash, List};
use super::plan::JoinPlan;
use super::span::{Flow, Fuel, Span};
use super::table::Table;
use crate::factorize::{Deadline, digits};
use crate::runtime::cost::STEP;
use crate::runtime::cost::exact::TARGET;
use crate::runtime::parallel;
use crate::{Result, threads};

/// The most tasks that a search is cut into.
const TASKS: u64 = 4096;

/// How the search for one target ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Outcome {
    Solved(Vec<usize>),
    NoSolution,
    OutOfFuel,
    OutOfTime,
}

impl Outcome {
    /// Ends a search with `indices`, if they are `wanted`.
    pub fn solved_if(wanted: bool, indices: &[usize]) -> Flow {
        if wanted { Break(Self::Solved(indices.to_vec())) } else { Continue(()) }
    }
}

/// Completes a match for the target with the given number.
pub(super) type Complete<'a> = dyn Fn(usize, &mut [usize], &mut Fuel) -> Flow + Sync + 'a;

pub(super) struct Join<'a> {
    /// The keys of every codebook that the plan names.
    pub keys: &'a [Vec<u128>],
    pub plan: &'a JoinPlan,
    pub deadline: Deadline,
    /// The work on false matches, beyond what the plan expects, that a step may take.
    pub patience: f64,
    pub complete: &'a Complete<'a>,
}

/// A target, with the first unit of work that settled it. Units are steps and buckets in order, so
/// the outcome does not depend on which thread gets there first.
struct Target {
    number: usize,
    key: u128,
    settled_at: AtomicU64,
    outcome: Mutex<Outcome>,
}

impl Target {
    fn is_open(&self, unit: u64) -> bool {
        self.settled_at.load(Relaxed) > unit
    }

    fn settle(&self, unit: u64, outcome: Outcome) {
        let mut slot = self.outcome.lock().unwrap_or_else(PoisonError::into_inner);
        if self.settled_at.fetch_min(unit, Relaxed) > unit {
            *slot = outcome;
        }
    }
}

impl Join<'_> {
    pub fn search(&self, keys: &[u128]) -> Result<Vec<Outcome>> {
        let open = |(number, &key)| {
            let (settled_at, outcome) = (u64::MAX.into(), Outcome::NoSolution.into());
            Target { number, key, settled_at, outcome }
        };
        let targets: Vec<Target> = keys.iter().enumerate().map(open).collect();
        let units = (self.plan.steps as u64) << self.plan.bucket_bits;
        let per_task = units.div_ceil(TASKS);
        // Threads share out the units, or the targets if there are too few units.
        let groups =
            if units < 4 * threads() as u64 { threads().min(keys.len()).max(1) } else { 1 };
        let (tasks, group) = (units.div_ceil(per_task) as usize, keys.len().div_ceil(groups));
        let nanos = self.plan.nanos + self.plan.query_nanos * keys.len() as f64;

        let start = || Ok((None::<Step>, Table::default()));
        parallel::fold(0..tasks * groups, nanos, start, |(current, table), task| {
            let (first, part) = ((task / groups) as u64 * per_task, task % groups);
            for unit in first..units.min(first + per_task) {
                let mine = targets.iter().skip(part * group).take(group);
                let open: Vec<_> = mine.filter(|target| target.is_open(unit)).collect();
                if open.is_empty() {
                    break;
                }
                let number = (unit >> self.plan.bucket_bits) as usize;
                let step = match current.take() {
                    Some(step) if step.number == number => current.insert(step),
                    _ => current.insert(Step::new(self, number)?),
                };
                self.meet(step, table, unit, &open)?;
            }
            Ok(())
        })?;
        let outcomes = targets.into_iter().map(|target| target.outcome.into_inner());
        Ok(outcomes.map(|outcome| outcome.unwrap_or_else(PoisonError::into_inner)).collect())
    }

    /// Builds the table of one bucket, and probes it for each `open` target.
    fn meet(&self, step: &Step, table: &mut Table, unit: u64, open: &[&Target]) -> Result<()> {
        let bucket = (unit & ((1 << self.plan.bucket_bits) - 1)) as usize;
        let [outer, inner, ..] = &step.lists;
        let mut waiting = outer.hashes.iter().zip(0..).peekable();
        while waiting.peek().is_some() {
            table.clear((outer.hashes.len() * inner.hashes.len()) >> self.plan.bucket_bits);
            while let Some((&hash, entry)) = waiting.next_if(|_| !table.is_full()) {
                table.insert(hash, entry, inner, inner.bucket(bucket, hash))?;
            }
            let between_looks = parallel::batch_size(TARGET + table.len() as f64 * STEP);
            for (at, target) in open.iter().enumerate() {
                if at % between_looks == 0 && self.deadline.passed()? {
                    open[at..].iter().for_each(|target| target.settle(unit, Outcome::OutOfTime));
                    break;
                }
                if target.is_open(unit)
                    && let Break(outcome) = self.probe(step, table, bucket, target)
                {
                    target.settle(unit, outcome);
                }
            }
        }
        Ok(())
    }

    fn probe(&self, step: &Step, table: &Table, bucket: usize, target: &Target) -> Flow {
        let [.., outer, inner] = &step.lists;
        let hashed = step.hash.of(target.key);
        let mut fuel = Fuel(self.patience + 10.0 * self.plan.query_nanos / self.plan.steps);
        for (&hash, c) in outer.hashes.iter().zip(0..) {
            let (hash, mut entries) = (hash ^ hashed, inner.bucket(bucket, hash ^ hashed));
            while let Some(skipped) = table.first_possible(hash, &inner.hashes[entries.clone()]) {
                let d = entries.start + skipped;
                entries.start = d + 1;
                for [a, b] in table.matches(hash ^ inner.hashes[d]) {
                    self.check(step, [a, b, c, d as u32], target, &mut fuel)?;
                }
            }
        }
        Continue(())
    }

    /// Looks in the step's blocks for what the four entries leave of the target.
    #[cold]
    fn check(&self, step: &Step, entries: [u32; 4], target: &Target, fuel: &mut Fuel) -> Flow {
        let (mut rest, mut indices) = (target.key, vec![0; self.keys.len()]);
        for ((list, books), entry) in step.lists.iter().zip(&self.plan.lists).zip(entries) {
            let combination = list.order.get(entry as usize).map_or(entry, |&original| original);
            let sizes = books.iter().map(|&book| self.keys[book].len());
            for (item, &book) in digits(combination as usize, sizes).zip(books) {
                indices[book] = item;
                rest ^= self.keys[book][item];
            }
        }
        fuel.burn(TARGET)?;
        let complete =
            |indices: &mut _, fuel: &mut _| (self.complete)(target.number, indices, fuel);
        step.span.solve(&rest, &mut indices, fuel, &complete)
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
