//! Learning a batch on top of what the model knows.

use std::borrow::Cow;
use std::sync::Arc;

use super::format::{FEW, Format, Values};
use super::plan::{Plan, Planner};
use super::prototypes::Weights;
use super::sample::{Pool, Sample};
use super::schema::Schema;
use super::training::{self, Shares};
use super::{Form, Table, TableClassifier};
use crate::error::check_count;
use crate::learn::{Keep, Labels};
use crate::{Result, limits};

/// The most working memory that a row takes in training, beside its vector and its cells.
const BYTES_A_ROW: usize = 256;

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
        self.keeps().check_holds(Keep::Training)?;
        require!(!table.is_empty(), "there are no rows to learn from");
        check_count((labels, "labels"), (table.len(), "rows"))?;
        limits::check_memory(table.len(), BYTES_A_ROW + self.settings.dim / 8)?;
        let known = self.columns.as_ref().map(|(schema, _)| Schema::clone(schema));
        let mut schema = known.unwrap_or_else(|| Schema::of(table));
        let known = |at: usize| {
            let rows = self.sample.iter().flat_map(|sample| &sample.rows);
            rows.filter(|row| !f64::from_bits(row.cells[at]).is_nan()).take(FEW).count()
        };
        schema.settle(table, known)?;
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
        let mut sample = Cow::Borrowed(self.sample.as_deref().unwrap_or(&none));
        for (at, (old, new)) in self.formats().zip(&schema.formats).enumerate() {
            if matches!(old, Format::Numbers(_) | Format::Dates(_)) && new.is_categorical() {
                for row in &mut sample.to_mut().rows {
                    let cell = &mut Arc::make_mut(row).cells[at];
                    *cell = old.as_category(f64::from_bits(*cell)).to_bits();
                }
            }
        }
        let pool = Pool::new(&sample, (columns, &classes), labels.len(), self.settings.seed);
        if schema.keeps_formats {
            for (at, format) in schema.formats.iter_mut().enumerate() {
                format.learn(pool.old().map(|row| pool.value(row, at)), &columns[at]);
            }
        }

        let (known, settings) = (self.columns.as_ref().map(|(_, encoder)| encoder), self.settings);
        let remembers_all = self.sample.is_some() && pool.is_whole();
        let planner = Planner { schema: &schema, pool: &pool, settings };
        let Plan { encoder, lesson, limits, afresh, rate } = planner.plan(known, remembers_all)?;
        let (mut weights, mut shares) = if afresh {
            (Weights::zeros(labels.len(), settings.dim)?, vec![Shares::new(); lesson.len()])
        } else {
            let shares = lesson.iter().map(|&row| pool.shares(row));
            (self.weights()?.grown(labels.len())?, shares.collect())
        };
        let vectors = encoder.encode(&schema, &pool.gather(&lesson)?)?;
        let classes = Vec::from_iter(lesson.iter().map(|&row| pool.classes[row]));
        training::train(&mut weights, &vectors, (&classes, &limits), &mut shares, &settings, rate)?;
        if self.sample.is_some() {
            self.sample = Some(Arc::new(pool.into_sample(&lesson, shares)?));
        }
        (self.labels, self.form) = (labels, Form::Real(Arc::new(weights)));
        self.columns = Some((Arc::new(schema), encoder));
        Ok(())
    }

    fn weights(&self) -> Result<&Weights> {
        self.keeps().check_holds(Keep::Training)?;
        let Form::Real(weights) = &self.form else { unreachable!("it can train") };
        Ok(weights)
    }
}
