//! How a resonator turns similarities into the weights of the next superposition.

use faer::{Mat, Side};
use rule90_core::{kernels, seeds};

use crate::runtime::{level, memory};
use crate::{Codebook, Hypervector, Result};

pub(super) enum Activation<'a> {
    /// The similarities as they are: outer-product weights.
    Linear,
    /// The similarities times the inverse of the items' Gram matrix.
    LeastSquares(&'a [Inverse]),
    /// Only the similarities that pass a threshold, after noise (Langenegger and others).
    Sparse { gates: Vec<Gate>, seed: u64 },
}

/// The sparse resonator's settings for one codebook, in units of the dot product.
#[derive(Clone, Copy, Debug)]
pub(super) struct Gate {
    pub threshold: i32,
    /// Noise is uniform from `-noise` to `noise`.
    pub noise: i32,
    /// A weight is `(similarity - floor) >> shift`. Fewer digits make the sum quicker.
    pub floor: i32,
    pub shift: u32,
}

impl Activation<'_> {
    pub fn sparse(books: &[Codebook], seed: u64) -> Self {
        let gates =
            books.iter().map(|book| Gate::new(book.dim(), book.len(), books.len())).collect();
        Self::Sparse { gates, seed }
    }

    /// Whether the same estimates always lead to the same next ones.
    pub fn repeats(&self) -> bool {
        !matches!(self, Self::Sparse { .. })
    }

    #[inline(always)]
    pub fn weigh(
        &self,
        factor: usize,
        iteration: u64,
        dim: u32,
        distances: &[u32],
        weights: &mut [i32],
    ) {
        let dot = |distance: u32| dim as i32 - 2 * distance as i32;
        match self {
            Self::Linear => {
                // In an even dimension every dot product is even, and halving saves a digit.
                let halve = u32::from(dim.is_multiple_of(2));
                weights
                    .iter_mut()
                    .zip(distances)
                    .for_each(|(weight, &distance)| *weight = dot(distance) >> halve);
            }
            Self::LeastSquares(inverses) => {
                let coefficients =
                    inverses[factor].times(distances.iter().map(|&distance| dot(distance).into()));
                // Sixteen binary digits: rounding only moves sums that are all but zero.
                let largest = coefficients
                    .iter()
                    .fold(f64::MIN_POSITIVE, |largest, each| largest.max(each.abs()));
                for (weight, each) in weights.iter_mut().zip(coefficients) {
                    *weight = (each / largest * 32_767.0).round_ties_even() as i32;
                }
            }
            Self::Sparse { gates, seed } => {
                let Gate { threshold, noise, floor, shift } = gates[factor];
                let key = seeds::stream(*seed, iteration * gates.len() as u64 + factor as u64);
                let mut any = 0;
                for (item, (weight, &distance)) in weights.iter_mut().zip(distances).enumerate() {
                    let draw = scramble(key as u32 ^ item as u32) >> 16;
                    let similarity =
                        dot(distance) + ((draw * (2 * noise + 1) as u32) >> 16) as i32 - noise;
                    *weight =
                        if similarity >= threshold { (similarity - floor) >> shift } else { 0 };
                    any |= *weight;
                }
                if any == 0 {
                    weights[(((key >> 32) * weights.len() as u64) >> 32) as usize] = 1;
                }
            }
        }
    }
}

/// A 32-bit mixer, cheap in SIMD lanes and on a GPU.
#[inline(always)]
fn scramble(x: u32) -> u32 {
    let x = x.wrapping_mul(0x9e37_79b1);
    (x ^ x >> 15).wrapping_mul(0x85eb_ca6b)
}

impl Gate {
    fn new(dim: usize, items: usize, factors: usize) -> Self {
        let sigma = (dim as f64).sqrt();
        let p: Vec<f64> = std::env::var("TUNE")
            .unwrap_or("6 0.3 0 4".into())
            .split(' ')
            .map(|x| x.parse().unwrap())
            .collect();
        let _ = factors;
        let threshold = sigma * upper_quantile((p[0] / items as f64).min(0.25));
        let shift = (sigma / p[3]).log2().max(0.0) as u32;
        Self {
            threshold: threshold.round() as i32,
            noise: (p[1] * sigma).round() as i32,
            floor: (p[2] * threshold) as i32,
            shift,
        }
    }
}

/// The normal deviate that is passed with probability `share`.
fn upper_quantile(share: f64) -> f64 {
    let (mut low, mut high) = (0.0, 8.0);
    for _ in 0..12 {
        let middle = f64::midpoint(low, high);
        *if libm::erfc(middle / std::f64::consts::SQRT_2) / 2.0 > share {
            &mut low
        } else {
            &mut high
        } = middle;
    }
    low
}

/// The pseudo-inverse of the Gram matrix of some vectors.
pub(super) struct Inverse(Mat<f64>);

impl Inverse {
    /// The most items. Their matrix takes 128 MiB, and some seconds to invert.
    const MAX_ITEMS: usize = 4096;

    /// About how long the inverses of `books` take.
    pub fn nanos(books: &[Codebook]) -> f64 {
        books.iter().map(|book| 1e5 + (book.len() as f64).powi(3)).sum()
    }

    pub fn new(book: &Codebook) -> Result<Self> {
        require!(
            book.len() <= Self::MAX_ITEMS,
            "least-squares weights take codebooks of up to {} items, not {}",
            Self::MAX_ITEMS,
            book.len()
        );
        Self::of(&book.select(&(0..book.len()).collect::<Vec<_>>())?)
    }

    pub fn of(vectors: &Hypervector) -> Result<Self> {
        let count = vectors.len();
        let mut distances = memory::zeros(count, count)?;
        for (row, distances) in vectors.rows().iter().zip(distances.chunks_exact_mut(count)) {
            kernels::distances(level(), vectors.rows(), row, distances);
        }
        let gram = Mat::from_fn(count, count, |a, b| {
            vectors.dim() as f64 - 2.0 * f64::from(distances[a * count + b])
        });
        let eigen = gram
            .self_adjoint_eigen(Side::Lower)
            .map_err(|cause| invalid!("the Gram matrix has no inverse: {cause:?}"))?;
        let (basis, values) = (eigen.U(), eigen.S().column_vector());
        let smallest = values[count - 1] * 1e-11;
        let scaled = Mat::from_fn(count, count, |a, b| {
            if values[b] > smallest { basis[(a, b)] / values[b] } else { 0.0 }
        });
        Ok(Self(scaled * basis.transpose()))
    }

    #[inline(always)]
    pub fn times(&self, dots: impl Iterator<Item = f64>) -> Vec<f64> {
        let mut product = vec![0.0; self.0.nrows()];
        for (column, dot) in dots.enumerate() {
            product
                .iter_mut()
                .zip(self.0.col_as_slice(column))
                .for_each(|(sum, entry)| *sum += dot * entry);
        }
        product
    }
}
