//! Whether an answer is the only one.

use super::join::{Complete, Join, Outcome};
use super::plan::JoinPlan;
use super::{Exact, KEY_BITS};
use crate::Result;
use crate::factorize::Deadline;
use crate::runtime::cost::exact::{FALSE_MATCH_BUDGET, LIKELY_TWIN_BUDGET, UNLIKELY_TWIN_BUDGET};

impl Exact {
    /// For each answer, whether another combination has the same product. `prepared` says that the
    /// elimination is done already.
    ///
    /// All combinations are searched when that is quick, or when the keys are so short that twins
    /// are likely. Otherwise only those that differ in one or two factors are, which covers
    /// repeated codebooks and duplicate or complementary items.
    pub fn have_twins(&self, answers: &[&[usize]], prepared: bool) -> Result<Vec<bool>> {
        let bits: f64 = self.books.iter().map(|book| (book.len() as f64).log2()).sum();
        let crowded = self.rank < KEY_BITS && bits + 20.0 > self.rank as f64;
        let nanos = if prepared { self.plan.nanos } else { self.nanos() };
        let mut twins = vec![false; answers.len()];
        let mut note = |outcomes: &[Outcome]| {
            let solved = outcomes.iter().map(|outcome| matches!(outcome, Outcome::Solved(_)));
            twins.iter_mut().zip(solved).for_each(|(twin, solved)| *twin |= solved);
        };
        if nanos <= if crowded { LIKELY_TWIN_BUDGET } else { UNLIKELY_TWIN_BUDGET } {
            let word = |number: usize| self.product(answers[number]);
            let differs = |number: usize, indices: &[usize]| indices != answers[number];
            let outcomes = self.solve(answers.len(), word, Deadline::NEVER, differs)?;
            note(&outcomes);
            if !outcomes.contains(&Outcome::OutOfFuel) {
                return Ok(twins);
            }
        }
        let (keys, count) = (self.keys()?, self.books.len());
        let pairs = (0..count)
            .flat_map(|a| (a + 1..count).map(move |b| vec![a, b]))
            .chain((count == 1).then(|| vec![0]));
        for pair in pairs {
            let mut sizes: Vec<_> = pair.iter().map(|&book| (book, keys[book].len())).collect();
            sizes.sort_by_key(|&(_, items)| items);
            let key =
                |answer: &[usize]| pair.iter().fold(0, |key, &book| key ^ keys[book][answer[book]]);
            let targets: Vec<_> = answers.iter().copied().map(key).collect();
            let complete: &Complete = &|number, indices, _| {
                let differs = pair.iter().any(|&book| indices[book] != answers[number][book]);
                Outcome::solved_if(differs, indices)
            };
            let plan = &JoinPlan::best(&sizes, self.rank);
            let (deadline, patience) = (Deadline::NEVER, FALSE_MATCH_BUDGET);
            note(&Join { keys, plan, deadline, patience, complete }.search(&targets)?);
        }
        Ok(twins)
    }
}
