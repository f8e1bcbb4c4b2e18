//! The rows that a model remembers, so that it can learn more without forgetting.
//!
//! They are a uniform sample of all that it has learned, and the first few of each label. Every row
//! draws a number as it arrives, and at each review those with the lowest stay.

use std::ops::Range;
use std::sync::Arc;

use rule90_core::seeds;
use serde::{Deserialize, Serialize};

use super::format::Values;
use super::training::Shares;
use crate::runtime::memory;
use crate::{Result, limits};

/// The most rows and cells in the uniform sample.
const MOST_ROWS: usize = 8192;
const MOST_CELLS: usize = 1 << 21;
/// The rows of each label that are kept, however rare it is.
const FIRST_ROWS: u64 = 8;
/// A review is due when the rows or the labels have grown by one in this many.
const GROWTH: u64 = 8;

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Sample {
    pub rows: Vec<Arc<Row>>,
    pub counts: Counts,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Row {
    pub class: usize,
    /// The number that it drew, or 0 for one of its label's first rows.
    pub draw: u64,
    /// The bits of its values.
    pub cells: Vec<u64>,
    pub shares: Shares,
}

/// How many rows there have been.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Counts {
    /// Of each label.
    pub seen: Vec<u64>,
    /// The same, with a row fading over the sample's length.
    pub recent: Vec<f64>,
    /// The rows and the labels that there had been at the last review.
    pub reviewed: [u64; 2],
}

impl Counts {
    /// The rows so far, and the labels that have any.
    pub fn totals(&self) -> [u64; 2] {
        [self.seen.iter().sum(), self.seen.iter().filter(|&&count| count > 0).count() as u64]
    }
}

/// The remembered rows followed by a batch, numbered as one list.
pub(super) struct Pool<'a> {
    old: &'a [Arc<Row>],
    columns: &'a [Values<'a>],
    pub classes: Vec<usize>,
    draws: Vec<u64>,
    /// The counts, with the batch.
    pub counts: Counts,
    /// The rows that the uniform sample has room for.
    pub room: usize,
    /// Whether the rows or the labels have grown enough to train on the whole sample again.
    pub needs_review: bool,
    /// The highest draw that stays in the sample.
    highest: u64,
}

impl<'a> Pool<'a> {
    pub fn new(
        sample: &'a Sample,
        (columns, classes): (&'a [Values<'a>], &[usize]),
        labels: usize,
        seed: u64,
    ) -> Self {
        let (old, mut counts) = (&sample.rows, sample.counts.clone());
        let room = (MOST_CELLS / columns.len()).clamp(64, MOST_ROWS);
        counts.seen.resize(labels, 0);
        counts.recent.resize(labels, 0.0);
        let (window, len) = (room as f64, classes.len() as f64);
        counts.recent.iter_mut().for_each(|count| *count *= (1.0 - len / window).max(0.0));

        let mut draws = Vec::from_iter(old.iter().map(|row| row.draw));
        for (&class, arrival) in classes.iter().zip(counts.totals()[0]..) {
            counts.seen[class] += 1;
            counts.recent[class] += (window / len).min(1.0);
            let drawn = seeds::stream(seeds::stream(seed, !0), arrival) | 1;
            draws.push(if counts.seen[class] <= FIRST_ROWS { 0 } else { drawn });
        }
        let mut drawn = Vec::from_iter(draws.iter().copied().filter(|&draw| draw > 0));
        let highest = if drawn.len() > room { *drawn.select_nth_unstable(room - 1).1 } else { !0 };
        let classes = old.iter().map(|row| row.class).chain(classes.iter().copied()).collect();
        let ([rows, labels], [rows_then, labels_then]) = (counts.totals(), counts.reviewed);
        let size = rows_then.min(room as u64);
        // A small sample is reviewed more often, since each row matters and a review is quick.
        let step = (size / GROWTH).min(size * size / 4096);
        let needs_review = rows >= rows_then.saturating_add(step)
            || labels > labels_then.saturating_add(labels_then / (GROWTH + 1));
        if needs_review {
            counts.reviewed = counts.totals();
        }
        Self { old, columns, classes, draws, counts, room, needs_review, highest }
    }

    pub fn all(&self) -> Range<usize> {
        0..self.classes.len()
    }

    /// The rows that were remembered.
    pub fn old(&self) -> Range<usize> {
        0..self.old.len()
    }

    /// The rows of the batch.
    pub fn batch(&self) -> Range<usize> {
        self.old.len()..self.classes.len()
    }

    /// Whether it holds every row that was ever learned.
    pub fn is_whole(&self) -> bool {
        self.classes.len() as u64 == self.counts.totals()[0]
    }

    pub fn stays(&self, row: usize) -> bool {
        self.draws[row] <= self.highest
    }

    /// For each label, whether it has come far more often of late than on the whole, as it does in
    /// a sorted stream.
    pub fn surging(&self) -> Vec<bool> {
        let Counts { seen, recent, .. } = &self.counts;
        let faded = recent.iter().sum::<f64>() / self.counts.totals()[0] as f64;
        let surges = |(&seen, &recent): (&u64, &f64)| {
            let expected = seen as f64 * faded;
            recent > 1.2 * expected + 3.0 * expected.sqrt()
        };
        seen.iter().zip(recent).map(surges).collect()
    }

    pub fn value(&self, row: usize, column: usize) -> f64 {
        match self.old.get(row) {
            Some(old) => f64::from_bits(old.cells[column]),
            None => self.columns[column][row - self.old.len()],
        }
    }

    /// The columns of some `rows`.
    pub fn gather(&self, rows: &[usize]) -> Result<Vec<Values<'a>>> {
        if rows.iter().copied().eq(self.batch()) {
            return Ok(self.columns.iter().map(|values| Values::Borrowed(values)).collect());
        }
        let column = |at| memory::collect(rows.iter().map(|&row| self.value(row, at)));
        (0..self.columns.len()).map(|at| column(at).map(Values::Owned)).collect()
    }

    /// How much of a row is in each prototype.
    pub fn shares(&self, row: usize) -> Shares {
        self.old.get(row).map_or_default(|old| old.shares.clone())
    }

    /// The rows that stay, after those of a `lesson` have come to new `shares`. Both lists are sorted by row.
    pub fn into_sample(self, lesson: &[usize], shares: Vec<Shares>) -> Result<Sample> {
        let is_kept = |row| !self.needs_review || self.stays(row);
        let (width, mut learned) = (self.columns.len(), lesson.iter().zip(shares).peekable());
        limits::check_memory(lesson.iter().filter(|&&row| is_kept(row)).count(), 8 * width + 128)?;
        let rows = (0..self.classes.len()).filter_map(|row| {
            let shares = learned.next_if(|&(&at, _)| at == row).map(|(_, shares)| shares);
            is_kept(row).then(|| match (self.old.get(row), shares) {
                (Some(old), shares) if shares.as_ref().is_none_or(|new| *new == old.shares) => {
                    old.clone()
                }
                (_, shares) => Arc::new(Row {
                    class: self.classes[row],
                    draw: self.draws[row],
                    cells: (0..width).map(|at| self.value(row, at).to_bits()).collect(),
                    shares: shares.unwrap_or_default(),
                }),
            })
        });
        Ok(Sample { rows: rows.collect(), counts: self.counts })
    }
}
