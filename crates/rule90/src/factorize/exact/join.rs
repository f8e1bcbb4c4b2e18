//! Meet in the middle, on 128-bit keys.
//!
//! A step takes one block of each eliminated codebook, and finds a linear hash that sends all their
//! items to zero. A solution with items in those blocks must then have
//! `hash(target) ^ hash(a) ^ hash(b) = hash(c) ^ hash(d)` for entries of the four lists. So a table
//! of the `a ^ b` is built, one bucket at a time, and the `c ^ d` of every query look into it.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

use super::lists::{LinearHash, List};
use super::plan::JoinPlan;
use super::span::{Fuel, Span, Visit};
use super::table::Table;
use crate::factorize::{Deadline, digits};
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
            while let Some((&hash, entry)) = waiting.next_if(|_| !table.is_full()) {
                table.insert(hash, entry, inner, inner.bucket(bucket, hash))?;
            }
            for (at, &(number, target)) in open.iter().enumerate() {
                if at % parallel::batch_size(table.len() as f64 + 50.0) == 0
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
