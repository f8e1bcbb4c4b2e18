//! Measuring a classifier on rows that it has not learned.

use super::training::shuffle;
use super::{Table, TableClassifier};
use crate::Result;
use crate::learn::{Confusion, Keep};

impl TableClassifier {
    /// Sets the predictions for `table` against the `truth`.
    fn evaluate(&self, table: &Table, truth: &[impl AsRef<str>]) -> Result<Confusion> {
        let pairs = truth.iter().map(AsRef::as_ref).zip(self.predict(table)?);
        Confusion::new(&pairs.collect::<Vec<_>>())
    }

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
        table.check_labels(truth.len())?;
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
        let mut model = self.clone();
        model.learn(&table.select(&rest), &Vec::from_iter(rest.iter().map(label)))?;
        model.shrink(keep)?.evaluate(&table.select(&held), &Vec::from_iter(held.iter().map(label)))
    }
}
