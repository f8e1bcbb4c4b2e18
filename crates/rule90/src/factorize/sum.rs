//! Several products in one vector: find one, explain it away, and look again.

use rule90_core::{inlined, kernels, seeds};

use super::activation::Inverse;
use super::{Deadline, Factorization, Factorizer, Method, Options};
use crate::limits::check_memory;
use crate::runtime::level;
use crate::{Accumulator, Device, Hypervector, Result, verdict};

/// Quick looks at the residual, each through other noise, before a full search.
const QUICK_LOOKS: u64 = 8;
/// The share of the energy that rounding leaves of a sum in single precision.
const ROUNDING: f64 = 1e-10;

/// One product of a sum.
#[derive(Clone, Debug, PartialEq)]
pub struct Term {
    /// Its factors. The distance is from the signs of what was left when it was found.
    pub factors: Factorization,
    /// How many times it is in the sum, by least squares.
    pub weight: f64,
}

/// The products that make up a sum.
#[derive(Clone, Debug, PartialEq)]
pub struct Decomposition {
    /// The products that were found, the heaviest first.
    pub terms: Vec<Term>,
    /// Whether they account for the whole sum: they add up to it, or it is their majority.
    pub complete: bool,
    /// The share of the sum's energy that they do not explain. A majority always leaves some.
    pub residual: f64,
}

impl Factorizer {
    /// The products in `total`: a sum of their signs with positive weights, or their majority as signs or bits.
    ///
    /// It stops when nothing is left, when nothing more is found, or at `max_terms`.
    pub fn factorize_sum(
        &self,
        total: &[f64],
        max_terms: Option<usize>,
        options: &Options,
    ) -> Result<Decomposition> {
        require!(
            total.len() == self.dim(),
            "the dimensions differ: the sum has {}, and the codebooks {}",
            total.len(),
            self.dim()
        );
        require!(max_terms != Some(0), "max_terms must be at least 1");
        if let Some(at) = total.iter().position(|value| !value.is_finite()) {
            return Err(invalid!("the sum holds {} at position {at}", total[at]));
        }
        check_memory(total.len(), 5 * size_of::<f64>())?;
        let deadline = Deadline::after(options.time_limit);
        let mut fit = Fit::new(total)?;
        let mut found: Vec<Factorization> = Vec::new();
        // The decoder is quick, and other noise can change where it ends. Resonators bring their own.
        let decodes = options.checked_method()? == Method::Auto && self.exact().decodes();
        let first_look = if decodes { 0 } else { QUICK_LOOKS };
        // The seeds of terms that the codebooks do not make. Each took a whole search to rule out,
        // and repeating that would use up the time of the other terms.
        let mut foreign_seeds = Vec::new();

        'terms: while !fit.is_complete(false)? && found.len() < max_terms.unwrap_or(usize::MAX) {
            for look in first_look..=QUICK_LOOKS {
                let seed =
                    seeds::stream(options.seed, found.len() as u64 * (QUICK_LOOKS + 1) + look);
                let query = fit.query(seed, look % QUICK_LOOKS > 0)?;
                let seeds = || self.exact().seeds_of(query.row(0));
                let is_quick = look < QUICK_LOOKS;
                if is_quick && !foreign_seeds.is_empty() && foreign_seeds.contains(&seeds()) {
                    continue;
                }
                let quick = Options { method: Method::Exact, device: Device::Cpu, ..*options };
                let options = Options { seed, ..if is_quick { quick } else { *options } };
                let (mut answers, foreign) = self.solve(&query, &options, deadline)?;
                if foreign[0] {
                    foreign_seeds.push(seeds());
                }
                let answer = answers.swap_remove(0);
                if answer.found && fit.add(&self.product(&answer.indices)?)? {
                    found.push(answer);
                    continue 'terms;
                }
            }
            break;
        }
        let mut terms: Vec<_> = found
            .into_iter()
            .zip(&fit.weights)
            .map(|(factors, weight)| Term { factors, weight: weight * fit.scale })
            .collect();
        terms.sort_by(|a, b| b.weight.total_cmp(&a.weight));
        Ok(Decomposition {
            terms,
            complete: fit.is_complete(true)?,
            residual: fit.residual_share(),
        })
    }
}

/// The least-squares fit of some products to the sum.
struct Fit {
    /// The sum, divided by `scale`, its largest magnitude.
    total: Vec<f64>,
    scale: f64,
    products: Hypervector,
    /// Each product's dot product with `total`.
    dots: Vec<f64>,
    weights: Vec<f64>,
    residual: Vec<f64>,
    /// The energies of `total` and of `residual`.
    energy: f64,
    energy_left: f64,
}

fn signs(row: &[u64], dim: usize) -> Vec<i8> {
    let mut signs = vec![0; dim];
    kernels::unpack(level(), row, [1, -1], &mut signs);
    signs
}

/// The dot product, in sums of a fixed width, so that every level rounds alike.
fn dot<T: Copy + Into<f64>>(a: &[f64], b: &[T]) -> f64 {
    let mut sums = [0.0; 32];
    let mut add = inlined!(|a: &[f64], b: &[T]| {
        sums.iter_mut().zip(a).zip(b).for_each(|((sum, a), &b)| *sum += a * b.into());
    });
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<32>(), b.as_chunks::<32>());
    level().vectorize(inlined!(|| {
        for (a, b) in a.iter().zip(b) {
            add(a, b);
        }
    }));
    add(a_rest, b_rest);
    sums.iter().sum()
}

impl Fit {
    fn new(total: &[f64]) -> Result<Self> {
        // The bits of magnitudes have their order.
        let magnitudes = total.iter().map(|value| value.abs().to_bits());
        let largest = level().vectorize(inlined!(|| magnitudes.clone().fold(0, u64::max)));
        let scale = f64::from_bits(largest).max(f64::MIN_POSITIVE);
        // Signs never add up to nothing but 0 and 1, so those are bits.
        let bits = scale == 1.0
            && total.contains(&0.0)
            && total.iter().all(|value| [0.0, 1.0].contains(value));
        let total: Vec<f64> = total
            .iter()
            .map(|value| if bits { 1.0 - 2.0 * value } else { value / scale })
            .collect();
        let energy = dot(&total, &total);
        Ok(Self {
            products: Hypervector::zeros(0, total.len())?,
            dots: Vec::new(),
            weights: Vec::new(),
            residual: total.clone(),
            energy,
            energy_left: energy,
            total,
            scale,
        })
    }

    /// Fits again with one more product, unless it is there already.
    fn add(&mut self, product: &Hypervector) -> Result<bool> {
        if self.products.hamming(product)?.contains(&0) {
            return Ok(false);
        }
        self.products.append(product)?;
        let dim = self.total.len();
        self.dots.push(dot(&self.total, &signs(product.row(0), dim)));
        self.weights = Inverse::of(&self.products)?.times(self.dots.iter().copied());
        self.residual.clone_from(&self.total);
        for (row, weight) in self.products.rows().iter().zip(&self.weights) {
            let signs = signs(row, dim);
            level().vectorize(inlined!(|| {
                for (value, &sign) in self.residual.iter_mut().zip(&signs) {
                    *value -= weight * f64::from(sign);
                }
            }));
        }
        self.energy_left = dot(&self.residual, &self.residual);
        Ok(true)
    }

    fn residual_share(&self) -> f64 {
        self.energy_left / self.energy.max(f64::MIN_POSITIVE)
    }

    /// Whether the products add up to the sum, or it is their majority. Unless `any_ties`, the ties
    /// must be zeros or broken as `bundle` breaks them: else they may be one more product's votes.
    fn is_complete(&self, any_ties: bool) -> Result<bool> {
        if self.products.is_empty() || self.residual_share() <= ROUNDING {
            return Ok(self.residual_share() <= ROUNDING);
        }
        let mut votes = Accumulator::new(self.total.len())?;
        votes.add(&self.products)?;
        let bundle = votes.bundle()?;
        let signs = signs(bundle.row(0), bundle.dim()).into_iter().map(f64::from);
        let mut cells = self.total.iter().zip(signs).zip(votes.sums());
        Ok(cells.all(|((&value, sign), &votes)| {
            value == sign || (votes == 0 && (value == 0.0 || (any_ties && value == -sign)))
        }))
    }

    /// The residual as bits.
    ///
    /// Its plain signs are best, but those of a majority still follow the products taken out of it.
    /// Adding uniform noise first makes each bit's mean proportional to the residual, which does not.
    /// A little noise, on request, breaks the balance between equal products.
    fn query(&self, seed: u64, shake: bool) -> Result<Hypervector> {
        let dithered = |reach: f64| {
            let noise = inlined!(|at| (seeds::stream(seed, at) as i64 as f64) / -(i64::MIN as f64));
            let mut sums = self.residual.clone();
            level().vectorize(inlined!(|| {
                for (at, sum) in sums.iter_mut().enumerate() {
                    *sum += reach * noise(at as u64);
                }
            }));
            Hypervector::from_sums(&sums)
        };
        let (dim, typical) =
            (self.total.len(), (self.energy_left / self.total.len() as f64).sqrt());
        let unrelated = verdict::independent_limit(dim, 1.0)
            ..=dim as u32 - verdict::independent_limit(dim, 1.0);
        let mut reach = typical * if shake { 1.1 } else { 1e-3 };
        for _ in 0..12 {
            let query = dithered(reach)?;
            if self.products.hamming(&query)?.iter().all(|distance| unrelated.contains(distance)) {
                return Ok(query);
            }
            reach += typical / 4.0;
        }
        dithered(reach)
    }
}
