//! Learning a batch on top of what the model knows.
//!
//! Prototypes hold only under the scales that they were learned on. So as long as the model
//! remembers every row, it starts afresh each time that they have grown by an eighth. Otherwise it
//! refines its prototypes on the batch and on some remembered rows, which speak for the labels that
//! the batch lacks.

use std::sync::Arc;

use rule90_core::seeds;

use super::encoder::Encoder;
use super::format::Values;
use super::prototypes::Weights;
use super::sample::{self, Pool, Sample};
use super::schema::Schema;
use super::training::{self, Shares};
use super::{Form, Table, TableClassifier};
use crate::learn::Labels;
use crate::{Result, limits};

/// The most working memory that a row takes in training, beside its vector and its cells.
const BYTES_A_ROW: usize = 256;
/// The scales are reviewed when the rows or the labels have grown by one in this many.
const GROWTH: u64 = 8;
/// Once rows have been forgotten, starting afresh loses them. It is worth that where the scales
/// misplace this share of the variance.
const MISPLACED: f64 = 0.15;
/// The remembered rows that go with each new one, and the fewest that go with a batch.
const REHEARSED: usize = 4;
const FEWEST_REHEARSED: usize = 16;

impl TableClassifier {
    /// Names labels ahead of their rows, which fixes their order and their type.
    pub fn declare(&mut self, more: &Labels) -> Result<()> {
        let (mut labels, weights) = (self.labels.clone(), self.weights()?);
        labels.merge(more)?;
        if labels.len() > weights.classes() {
            self.form = Form::Real(Arc::new(weights.grown(labels.len())?));
        }
        self.labels = labels;
        Ok(())
    }

    /// Learns rows and their labels, on top of what it knows. They may come in any order, and one
    /// at a time.
    pub fn learn(&mut self, table: &Table, truth: &[impl AsRef<str>]) -> Result<()> {
        let schema = self.settled(table, truth.len())?;
        let columns = schema.read(table)?;
        self.learn_values(schema, &columns, truth)
    }

    /// The columns, with all that a table with so many labels settles about them.
    pub(super) fn settled(&self, table: &Table, labels: usize) -> Result<Schema> {
        self.keeps().check_trainable()?;
        require!(!table.is_empty(), "there are no rows to learn from");
        require!(labels == table.len(), "there are {labels} labels for {} rows", table.len());
        limits::check_memory(table.len(), BYTES_A_ROW + self.settings.dim / 8)?;
        let known = self.columns.as_ref().map(|(schema, _)| Schema::clone(schema));
        let mut schema = known.unwrap_or_else(|| Schema::of(table));
        schema.settle(table)?;
        Ok(schema)
    }

    pub(super) fn learn_values(
        &mut self,
        mut schema: Schema,
        columns: &[Values],
        truth: &[impl AsRef<str>],
    ) -> Result<()> {
        let mut labels = self.labels.clone();
        let classes = truth.iter().map(|label| labels.add(label.as_ref()));
        let (classes, none) = (classes.collect::<Result<Vec<_>>>()?, Sample::default());
        let sample = self.sample.as_deref().unwrap_or(&none);
        let mut pool = Pool::new(sample, (columns, &classes), labels.len(), self.settings.seed);
        if schema.keeps_formats {
            for (at, format) in schema.formats.iter_mut().enumerate() {
                format.learn(pool.old().map(|row| pool.value(row, at)), &columns[at]);
            }
        }

        let Plan { encoder, lesson, afresh } = self.plan(&schema, &mut pool, labels.len())?;
        let (mut weights, mut shares) = if afresh {
            (Weights::zeros(labels.len(), self.settings.dim)?, vec![Shares::new(); lesson.len()])
        } else {
            (
                self.weights()?.grown(labels.len())?,
                lesson.iter().map(|&row| pool.shares(row)).collect(),
            )
        };
        let vectors = encoder.encode(&schema, &pool.gather(&lesson)?)?;
        let classes = Vec::from_iter(lesson.iter().map(|&row| pool.classes[row]));
        training::train(&mut weights, &vectors, &classes, &mut shares, &self.settings)?;
        if self.sample.is_some() {
            self.sample = Some(Arc::new(pool.into_sample(&lesson, shares)?));
        }
        (self.labels, self.form) = (labels, Form::Real(Arc::new(weights)));
        self.columns = Some((Arc::new(schema), encoder));
        Ok(())
    }

    fn weights(&self) -> Result<&Weights> {
        self.keeps().check_trainable()?;
        let Form::Real(weights) = &self.form else { unreachable!("it can train") };
        Ok(weights)
    }

    fn plan(&self, schema: &Schema, pool: &mut Pool, labels: usize) -> Result<Plan> {
        let fit = |pool: &Pool, rows: &[usize], columns: &[Values]| {
            let classes = Vec::from_iter(rows.iter().map(|&row| pool.classes[row]));
            Encoder::fit(schema, columns, (&classes, labels), self.settings)
        };
        let (everything, totals) = (Vec::from_iter(0..pool.classes.len()), pool.counts.totals());
        let room = sample::capacity(schema.formats.len()) as u64;
        let has_grown = (pool.counts.reviewed.into_iter().zip(totals))
            .any(|(then, now)| now > then && now - then >= then.min(room) / GROWTH);
        let known = self.columns.as_ref().map(|(_, encoder)| encoder);
        let is_retyped = known.is_some_and(|encoder| {
            let mut columns = encoder.scales.iter().zip(&schema.formats);
            columns.any(|(scale, format)| scale.categorical != format.is_categorical())
        });
        let remembers_all = self.sample.is_some() && pool.is_whole();
        if has_grown {
            pool.counts.reviewed = totals;
        }
        let Some(known) = known.filter(|_| !(remembers_all && (has_grown || is_retyped))) else {
            let encoder = fit(pool, &everything, &pool.gather(&everything)?)?;
            return Ok(Plan { encoder: Arc::new(encoder), lesson: everything, afresh: true });
        };

        let (mut encoder, surging) = (known.clone(), pool.surging());
        let may_misplace = has_grown && (is_retyped || surging.contains(&true));
        let has_varied = |at: usize| {
            let differs = |row| pool.value(row, at).to_bits() != pool.value(0, at).to_bits();
            known.scales[at].is_open() && pool.batch().any(differs)
        };
        if may_misplace || (0..known.scales.len()).any(has_varied) && !is_retyped {
            // A rare value in the batch may be the only one of its column.
            let is_used =
                |&row: &usize| pool.stays(row) || !may_misplace && row >= pool.batch().start;
            let rows = Vec::from_iter(everything.into_iter().filter(is_used));
            let columns = pool.gather(&rows)?;
            let new = fit(pool, &rows, &columns)?;
            if may_misplace && known.change(&new, schema, &columns)? > MISPLACED {
                return Ok(Plan { encoder: Arc::new(new), lesson: rows, afresh: true });
            }
            Arc::make_mut(&mut encoder).complete(new);
        }

        // Only the sample can speak for the other labels, so one that surges would outvote them
        // with all its rows. Once it has had a fair number, it is held to those in the sample.
        let is_held =
            |class: usize| surging[class] && pool.counts.seen[class] > room / (2 * totals[1]);
        let new = pool.batch().filter(|&row| pool.stays(row) || !is_held(pool.classes[row]));
        let new = Vec::from_iter(new);
        let mut lesson =
            rehearsal(pool, FEWEST_REHEARSED.max(REHEARSED * new.len()), self.settings.seed);
        lesson.extend(new);
        Ok(Plan { encoder, lesson, afresh: false })
    }
}

/// How a batch is to be learned.
struct Plan {
    encoder: Arc<Encoder>,
    /// The rows of the pool to train on, in order.
    lesson: Vec<usize>,
    /// Whether the prototypes start from zero.
    afresh: bool,
}

/// About `count` of the remembered rows, drawn at random, in order.
fn rehearsal(pool: &Pool, count: usize, seed: u64) -> Vec<usize> {
    let len = pool.old().len();
    if count >= len {
        return pool.old().collect();
    }
    let seed = seeds::stream(!seed, pool.counts.totals()[0]);
    let draws = (0..count as u64).map(|draw| (seeds::stream(seed, draw) % len as u64) as usize);
    let mut rows = Vec::from_iter(draws);
    rows.sort_unstable();
    rows.dedup();
    rows
}
