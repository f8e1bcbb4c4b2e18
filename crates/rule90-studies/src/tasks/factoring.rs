//! Random factorization problems, and how well a method solves them.

use rule90::limits::MAX_FACTORS;
use rule90::{Codebook, Device, Hypervector, Result};
use serde::{Deserialize, Serialize};

use super::{Noise, Vectors, share};
use crate::job::Draws;
use crate::{Descent, Solver};

/// The places of the values that [`Instance::score`] returns.
pub(crate) const ACCURACY: usize = 0;
pub(crate) const ITERATIONS: usize = 1;

/// Enough for a baseline to converge.
const BASELINE_ITERATIONS: u64 = 10_000;

/// A kind of problem: a product of one item from each of `factors` codebooks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Problem {
    pub vectors: Vectors,
    pub factors: usize,
    pub dim: usize,
    pub size: usize,
    /// It falls on the product's seed, if there is one.
    pub noise: Noise,
}

impl Problem {
    /// On independent vectors, without noise.
    pub fn plain(factors: usize, dim: usize, size: usize) -> Self {
        Self { vectors: Vectors::Independent, factors, dim, size, noise: Noise::NONE }
    }

    /// The number of combinations.
    pub fn space(self) -> f64 {
        (self.size as f64).powi(self.factors as i32)
    }

    /// The iterations that Kent and others allow a resonator: a thousandth of the combinations.
    /// Baselines run until they converge.
    pub fn budget(self, method: Solver) -> u64 {
        match method {
            Solver::Baseline(_) => BASELINE_ITERATIONS,
            _ => ((self.space() / 1000.0) as u64).max(1),
        }
    }

    /// Fresh codebooks, and `trials` products of their items.
    pub(super) fn draw(self, trials: usize, draws: &mut Draws) -> Result<Instance> {
        let Self { vectors, factors, dim, size, noise } = self;
        require!((1..=MAX_FACTORS).contains(&factors), "there are 1 to {MAX_FACTORS} factors");
        let clean = Hypervector::zeros(trials, vectors.seed_bits().unwrap_or(dim))?;
        let mut queries = vectors.grow(noise.add(&clean, draws)?, dim)?;
        let (mut books, mut truth) = (Vec::new(), Vec::new());
        for _ in 0..factors {
            let (book, indices) = (vectors.book(size, dim, draws)?, draws.indices(trials, size));
            queries = rule90::bind(&[&queries, &book.select(&indices)?])?;
            books.push(book);
            truth.push(indices);
        }
        Ok(Instance { books, truth, queries })
    }
}

pub(super) struct Instance {
    pub books: Vec<Codebook>,
    /// For each factor, each query's item.
    pub truth: Vec<Vec<usize>>,
    pub queries: Hypervector,
}

impl Instance {
    /// The share of factors that `method` gets right, and its mean iterations.
    pub fn score(
        &self,
        method: Solver,
        iterations: u64,
        seed: u64,
        device: Device,
    ) -> Result<Vec<f64>> {
        let answers: Vec<_> = if let Some(baseline) = method.baseline() {
            let mut descent = Descent::new(baseline, &self.items()?)?;
            let answer = |at| {
                let spent = descent.run(&self.queries.item(at)?, iterations, |_| {})?;
                Ok((descent.indices(), spent))
            };
            (0..self.queries.len()).map(answer).collect::<Result<_>>()?
        } else {
            let options = method.options(iterations, seed, device);
            let answers = rule90::factorize(&self.queries, &self.books, &options)?;
            answers.into_iter().map(|answer| (answer.indices, answer.iterations)).collect()
        };
        let right = answers.iter().enumerate().flat_map(|(query, (indices, _))| {
            indices.iter().zip(&self.truth).map(move |(&index, truth)| index == truth[query])
        });
        let spent: f64 = answers.iter().map(|answer| answer.1 as f64).sum();
        Ok(vec![share(right), spent / answers.len() as f64])
    }

    /// The vectors of each codebook.
    pub fn items(&self) -> Result<Vec<Hypervector>> {
        self.books.iter().map(|book| book.select(&(0..book.len()).collect::<Vec<_>>())).collect()
    }
}
