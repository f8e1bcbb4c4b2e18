//! One factorization, followed iteration by iteration.

use std::time::Instant;

use faer::{Col, Mat};
use rule90::{Device, Result};

use super::factoring::Instance;
use crate::baseline::{matrices, product, reciprocal, signs};
use crate::{Descent, Solver};

/// What [`record`] returned.
#[derive(Clone, Copy)]
pub(crate) struct Trace<'a> {
    pub solved: bool,
    pub seconds_each: f64,
    factors: usize,
    moments: &'a [f64],
}

/// The state after one iteration.
pub(crate) struct Moment<'a> {
    /// `-c . (x * y * z) / D`, which is -1 at the answer.
    pub energy: f64,
    /// For each factor, its estimate's cosine with the right item and with the best wrong one.
    pub cosines: &'a [[f64; 2]],
}

impl<'a> Trace<'a> {
    pub fn read(values: &'a [f64], factors: usize) -> Option<Self> {
        let (&[solved, seconds_each], moments) = values.split_first_chunk()?;
        Some(Self { solved: solved == 1.0, seconds_each, factors, moments })
    }

    pub fn moments(self) -> impl ExactSizeIterator<Item = Moment<'a>> + Clone {
        let moments = self.moments.chunks_exact(1 + 2 * self.factors);
        moments.map(|values| Moment { energy: values[0], cosines: values[1..].as_chunks().0 })
    }

    /// The iterations until every estimate is nearest its right item, or else until the end.
    pub fn iterations(self) -> usize {
        let right = |moment: Moment| moment.cosines.iter().all(|[right, rival]| right > rival);
        self.moments().position(right).map_or(self.moments().len(), |at| at + 1)
    }
}

/// Solves the one query of `instance` twice: to watch the estimates, and then against the clock.
pub(super) fn record(instance: &Instance, method: Solver, iterations: u64) -> Result<Vec<f64>> {
    let Instance { books, truth, queries } = instance;
    let items = instance.items()?;
    let (matrices, query, mut moments) = (matrices(&items)?, signs(queries)?, Vec::new());
    let mut observe = |estimates: &[Col<f32>]| {
        let dim = query.nrows();
        moments.push(-(query.transpose() * product(dim, estimates.iter())) / dim as f32);
        for ((book, estimate), truth) in matrices.iter().zip(estimates).zip(truth) {
            let scale = reciprocal(estimate.norm_l2() * (dim as f32).sqrt());
            let mut dots = book.transpose() * estimate;
            let right = std::mem::take(&mut dots[truth[0]]).abs();
            moments.extend([right * scale, dots.norm_max() * scale]);
        }
    };
    let (indices, spent, time) = if let Some(baseline) = method.baseline() {
        let mut descent = Descent::new(baseline, &items)?;
        descent.run(queries, iterations, observe)?;
        let start = Instant::now();
        let spent = descent.run(queries, iterations, |_| {})?;
        (descent.indices(), spent, start.elapsed())
    } else {
        let factorizer = rule90::Factorizer::new(books)?;
        let options = method.options(iterations, 0, Device::Cpu);
        let traced = factorizer.factorize(queries, &options.with_trace(true))?.remove(0);
        for similarities in traced.trace.chunks_exact(items.iter().map(|book| book.len()).sum()) {
            observe(&resonator_estimates(&matrices, similarities));
        }
        // The resonator stops once it has checked its answer, so that is its last state.
        if traced.found && !options.settle {
            let answer = matrices.iter().zip(&traced.indices);
            observe(&Vec::from_iter(answer.map(|(book, &item)| book.col(item).to_owned())));
        }
        let start = Instant::now();
        factorizer.factorize(queries, &options)?;
        (traced.indices, traced.iterations, start.elapsed())
    };
    let solved = indices.iter().zip(truth).all(|(&index, truth)| index == truth[0]);
    // The energy of many unscaled factors can overflow.
    let moments = moments.into_iter().map(|x| if x.is_finite() { x.into() } else { 0.0 });
    Ok([solved.into(), time.as_secs_f64() / spent as f64].into_iter().chain(moments).collect())
}

/// The signs of each codebook's sum, with the similarities of one iteration as weights.
fn resonator_estimates(books: &[Mat<f32>], similarities: &[f32]) -> Vec<Col<f32>> {
    let mut similarities = similarities.iter();
    let estimate = |book: &Mat<f32>| {
        let dots = similarities.by_ref().take(book.ncols());
        let dots: Col<f32> = dots.map(|each| (each * book.nrows() as f32).round()).collect();
        (book * dots).iter().map(|&sum| if sum < 0.0 { -1.0 } else { 1.0 }).collect()
    };
    books.iter().map(estimate).collect()
}
