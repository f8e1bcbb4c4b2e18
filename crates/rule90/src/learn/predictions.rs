//! The result of classifying a batch.

use crate::Result;
use crate::runtime::{memory, parallel};

/// What a classifier makes of a batch of texts or rows.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Predictions {
    /// For each input, its place among the model's labels. Text with nothing to go on has none.
    pub classes: Vec<Option<usize>>,
    /// A score for each label, for each input in turn. The highest wins.
    pub scores: Vec<f32>,
}

impl Predictions {
    /// Runs `predict` on each input's index and its place in the scores. It takes about `nanos_each`.
    pub(super) fn compute<S: Send>(
        (len, labels): (usize, usize),
        nanos_each: f64,
        start: impl Fn() -> Result<S> + Sync,
        predict: impl Fn(&mut S, usize, &mut [f32]) -> Result<Option<usize>> + Sync,
    ) -> Result<Self> {
        require!(labels > 0, "the model has not been trained");
        let (mut classes, mut scores) = (vec![None; len], memory::zeros(len, labels)?);
        let batch = parallel::batch_size(nanos_each);
        let tasks = classes.chunks_mut(batch).zip(scores.chunks_mut(batch * labels)).enumerate();
        parallel::fold(
            tasks,
            len as f64 * nanos_each,
            start,
            |scratch, (at, (classes, scores))| {
                let places = classes.iter_mut().zip(scores.chunks_mut(labels));
                for ((class, scores), index) in places.zip(at * batch..) {
                    *class = predict(scratch, index, scores)?;
                }
                Ok(())
            },
        )?;
        Ok(Self { classes, scores })
    }
}
