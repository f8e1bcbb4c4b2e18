//! How a batch is to be learned: under which scales, beside which remembered rows, and how firmly.
//!
//! Each time that the rows have grown by an eighth, the model reviews them. As long as it remembers
//! them all, it starts afresh, since prototypes hold only under the scales that they were learned on.
//! After that it trains on with its whole sample, which keeps the labels that a batch lacks.
//! Between reviews, a batch gets small steps beside a few remembered rows.

use std::ops::Range;
use std::sync::Arc;

use rule90_core::seeds;

use super::TableSettings;
use super::encoder::Encoder;
use super::format::Values;
use super::sample::Pool;
use super::schema::Schema;
use crate::Result;

/// Once rows have been forgotten, starting afresh loses them. That is done only if new
/// scales would change the features by this share of their variance.
const LARGE_CHANGE: f64 = 0.15;
/// Between reviews: the remembered rows that go with each new one, and the fewest that go with a batch.
const REHEARSED: usize = 2;
const FEWEST_REHEARSED: usize = 16;
/// A whole step for a batch of a few rows would let one noisy row swing the model. So steps shrink
/// once a label has had `WHOLE_STEPS` rows, down to `LEAST_RATE` of a step.
const WHOLE_STEPS: f32 = 2.0;
const LEAST_RATE: f32 = 0.03;

pub(super) struct Plan {
    pub encoder: Arc<Encoder>,
    /// The rows of the pool to train on, in order.
    pub lesson: Vec<usize>,
    /// The most that each can count, as a share of the cost.
    pub limits: Vec<f32>,
    /// Whether training starts from zeros, and not from the known prototypes.
    pub afresh: bool,
    /// The share of each step that is taken.
    pub rate: f32,
}

pub(super) struct Planner<'a> {
    pub schema: &'a Schema,
    pub pool: &'a Pool<'a>,
    pub settings: TableSettings,
}

impl Planner<'_> {
    /// The plan for a model with a `known` encoder, or for a new one.
    pub fn plan(&self, known: Option<&Arc<Encoder>>, remembers_all: bool) -> Result<Plan> {
        let (pool, schema) = (self.pool, self.schema);
        let afresh = |encoder, lesson: Vec<_>| Plan {
            limits: vec![1.0; lesson.len()],
            encoder: Arc::new(encoder),
            lesson,
            afresh: true,
            rate: 1.0,
        };
        let is_retyped = known.is_some_and(|encoder| {
            let mut columns = encoder.scales.iter().zip(&schema.formats);
            columns.any(|(scale, format)| scale.categorical != format.is_categorical())
        });
        let Some(known) = known.filter(|_| !(remembers_all && (pool.needs_review || is_retyped)))
        else {
            let rows = Vec::from_iter(pool.all());
            return Ok(afresh(self.fit(&rows, &pool.gather(&rows)?)?, rows));
        };

        let (mut encoder, surging) = (known.clone(), pool.surging());
        if pool.needs_review && (is_retyped || surging.contains(&true)) {
            let rows = Vec::from_iter(pool.all().filter(|&row| pool.stays(row)));
            let columns = pool.gather(&rows)?;
            let new = self.fit(&rows, &columns)?;
            if known.change(&new, schema, &columns)? > LARGE_CHANGE {
                return Ok(afresh(new, rows));
            }
        }
        if self.has_newly_varied(known) {
            let rows = Vec::from_iter(pool.all());
            Arc::make_mut(&mut encoder).complete(self.fit(&rows, &pool.gather(&rows)?)?);
        }

        // A row that is about to be forgotten cannot be corrected later, so all such rows together
        // count only about as much as the sample. Those of a label that surges would still outvote
        // the other labels, and count nothing. A label that has had few rows needs them all.
        let (seen, [total, labels]) = (&pool.counts.seen, pool.counts.totals());
        let limit = |&row: &usize| match pool.classes[row] {
            _ if pool.stays(row) || pool.is_whole() => 1.0,
            class if seen[class] <= pool.room as u64 / (2 * labels) => 1.0,
            class if surging[class] => 0.0,
            _ => pool.room as f32 / total as f32,
        };
        let (lesson, rate) = if pool.needs_review {
            (Vec::from_iter(pool.all()), 1.0)
        } else {
            let mut lesson = self.rehearsal(FEWEST_REHEARSED.max(REHEARSED * pool.batch().len()));
            lesson.extend(pool.batch());
            let mut before = seen.clone();
            pool.batch().for_each(|row| before[pool.classes[row]] -= 1);
            let rarest = pool.batch().map(|row| before[pool.classes[row]]).min().unwrap_or(0);
            (lesson, (WHOLE_STEPS / rarest as f32).clamp(LEAST_RATE, 1.0))
        };
        let limits = lesson.iter().map(limit).collect();
        Ok(Plan { encoder, lesson, limits, afresh: false, rate })
    }

    fn fit(&self, rows: &[usize], columns: &[Values]) -> Result<Encoder> {
        let classes = Vec::from_iter(rows.iter().map(|&row| self.pool.classes[row]));
        Encoder::fit(self.schema, columns, (&classes, self.pool.counts.seen.len()), self.settings)
    }

    /// Whether the batch has other values in a column that has no scale yet.
    fn has_newly_varied(&self, encoder: &Encoder) -> bool {
        let (pool, mut columns) =
            (self.pool, encoder.scales.iter().zip(&self.schema.formats).enumerate());
        columns.any(|(at, (scale, format))| {
            let values = |rows: Range<usize>| rows.map(move |row| pool.value(row, at));
            // A column that has only had gaps or not has a weight, and waits for a second number.
            let varies = || match scale.has_weight() {
                true => values(pool.all()).find(|value| !value.is_nan()).is_some_and(|first| {
                    values(pool.batch()).any(|value| value != first && !value.is_nan())
                }),
                false => {
                    values(pool.batch()).any(|value| value.to_bits() != pool.value(0, at).to_bits())
                }
            };
            scale.is_open() && scale.categorical == format.is_categorical() && varies()
        })
    }

    /// About `count` of the remembered rows, drawn at random, in order.
    fn rehearsal(&self, count: usize) -> Vec<usize> {
        let len = self.pool.old().len();
        if count >= len {
            return self.pool.old().collect();
        }
        let seed = seeds::stream(!self.settings.seed, self.pool.counts.totals()[0]);
        let draws = (0..count as u64).map(|draw| (seeds::stream(seed, draw) % len as u64) as usize);
        let mut rows = Vec::from_iter(draws);
        rows.sort_unstable();
        rows.dedup();
        rows
    }
}
