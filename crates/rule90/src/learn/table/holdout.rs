//! Measuring a classifier on rows that it has not learned.

use super::format::Values;
use super::training::shuffle;
use super::{Table, TableClassifier};
use crate::Result;
use crate::learn::{Confusion, Keep};
use crate::runtime::memory;

impl TableClassifier {
    /// Holds out a `share` of each label's rows, rounded down. A copy of the model learns the rest,
    /// is cut down to `keep`, and is evaluated on them.
    pub fn hold_out(
        &self,
        table: &Table,
        truth: &[impl AsRef<str>],
        share: f64,
        keep: Keep,
    ) -> Result<Confusion> {
        require!(
            (0.0..1.0).contains(&share),
            "the share to hold out must be from 0 to under 1, not {share}"
        );
        // All rows settle the columns' formats, as they do for the model that learns them all.
        let schema = self.settled(table, truth.len())?;
        let label = |row: &usize| truth[*row].as_ref();
        let mut rows = Vec::from_iter(0..table.len());
        shuffle(&mut rows, self.settings.seed);
        rows.sort_by_key(label);
        let (mut held, mut rest) = (Vec::new(), Vec::new());
        for rows in rows.chunk_by(|a, b| label(a) == label(b)) {
            let (first, others) = rows.split_at((share * rows.len() as f64) as usize);
            held.extend(first);
            rest.extend(others);
        }
        if held.is_empty() {
            return Confusion::new(&[]);
        }
        let (columns, mut model) = (schema.read(table)?, self.clone());
        let select = |rows: &[usize]| -> Result<Vec<_>> {
            let column = |all: &Values| memory::collect(rows.iter().map(|&row| all[row]));
            columns.iter().map(|all| column(all).map(Values::Owned)).collect()
        };
        model.learn_values(schema, &select(&rest)?, &Vec::from_iter(rest.iter().map(label)))?;
        let found = model.shrink(keep)?.classify_values(&select(&held)?)?.classes;
        let predicted = found.into_iter().flatten().map(|class| &*model.labels.names()[class]);
        Confusion::new(&Vec::from_iter(held.iter().map(label).zip(predicted)))
    }
}
