//! Several products in one vector: find one, explain it away, and look again.

use rule90_core::inlined;

use super::{Deadline, Factorable, Factorization, Factorizer, Options};
use crate::Result;
use crate::limits::check_memory;
use crate::runtime::gram::{self, Gram};
use crate::runtime::level;

/// The share of the energy that rounding leaves of a sum in single precision.
const ROUNDING: f64 = 1e-10;

/// One product of a sum.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Term<D = u32> {
    /// Its factors. The distance is from what was left when it was found, or from its signs.
    pub factors: Factorization<D>,
    /// How many times it is in the sum, by least squares.
    pub weight: f64,
}

/// The products that make up a sum.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Decomposition<D = u32> {
    /// The products that were found, the heaviest first.
    pub terms: Vec<Term<D>>,
    /// Whether they account for the whole sum: they add up to it, or it is the signs or the phases of
    /// their sum.
    pub complete: bool,
    /// The share of the sum's energy that they do not explain. Signs and phases always leave some.
    pub residual: f64,
}

impl<M: Factorable> Factorizer<M> {
    /// The products in `total`, which is their sum with positive weights. For bits, it is the sum of
    /// their signs, or their majority as signs or bits.
    ///
    /// It stops when nothing is left, when nothing more is found, or at `max_terms`.
    pub fn factorize_sum(
        &self,
        total: &M::Sum,
        max_terms: Option<usize>,
        options: &Options,
    ) -> Result<Decomposition<M::Distance>> {
        require!(max_terms != Some(0), "max_terms must be at least 1");
        options.checked_method()?;
        check_memory(self.books[0].dim(), 6 * size_of::<f64>())?;
        let mut next_term = M::term_finder(self, options, Deadline::after(options.time_limit));
        let (mut fit, mut found) = (Fit::new(M::numbers(total, self.books[0].dim())?), Vec::new());
        while found.len() < max_terms.unwrap_or(usize::MAX)
            && !fit.is_complete(false)?
            && let Some(answer) = next_term(&mut fit)?
        {
            found.push(answer);
        }
        let term = |(factors, weight)| Term { factors, weight: weight * fit.scale };
        let mut terms: Vec<_> = found.into_iter().zip(&fit.weights).map(term).collect();
        terms.sort_by(|a, b| b.weight.total_cmp(&a.weight));
        Ok(Decomposition {
            terms,
            complete: fit.is_complete(true)?,
            residual: fit.residual_share(),
        })
    }
}

/// The least-squares fit of some products to a sum.
pub struct Fit<M> {
    /// The sum, divided by `scale`, its largest magnitude.
    pub total: Vec<f64>,
    scale: f64,
    pub products: Vec<M>,
    /// Each product's floats, its dot product with `total`, and those with the products up to it.
    columns: Vec<(Vec<f32>, f64, Vec<f64>)>,
    weights: Vec<f64>,
    pub residual: Vec<f64>,
    /// The energies of `total` and of `residual`.
    energy: f64,
    pub energy_left: f64,
}

impl<M: Factorable> Fit<M> {
    fn new(mut total: Vec<f64>) -> Self {
        // The bits of magnitudes have their order.
        let magnitudes = total.iter().map(|value| value.abs().to_bits());
        let largest = level().vectorize(inlined!(|| magnitudes.clone().fold(0, u64::max)));
        let scale = f64::from_bits(largest).max(f64::MIN_POSITIVE);
        total.iter_mut().for_each(|value| *value /= scale);
        let (energy, residual) = (dot(&total, &total), total.clone());
        let (products, columns, weights) = Default::default();
        Self { total, scale, products, columns, weights, residual, energy, energy_left: energy }
    }

    /// Fits again with one more product, unless it is there already.
    pub fn add(&mut self, product: M) -> Result<bool> {
        if self.products.contains(&product) {
            return Ok(false);
        }
        let floats = product.to_floats()?;
        let earlier = self.columns.iter().map(|(other, ..)| other);
        let dots = earlier.chain([&floats]).map(|other| dot(other, &floats)).collect();
        let with_total = dot(&self.total, &floats);
        self.columns.push((floats, with_total, dots));
        self.products.push(product);

        let gram = Gram::new(self.columns.len(), |a, b| self.columns[a.max(b)].2[a.min(b)])?;
        self.weights = gram::times(&gram.pseudo_inverse(), self.columns.iter().map(|each| each.1));
        self.residual.clone_from(&self.total);
        for ((floats, ..), weight) in self.columns.iter().zip(&self.weights) {
            level().vectorize(inlined!(|| {
                for (value, &float) in self.residual.iter_mut().zip(floats) {
                    *value -= weight * f64::from(float);
                }
            }));
        }
        self.energy_left = dot(&self.residual, &self.residual);
        Ok(true)
    }

    fn residual_share(&self) -> f64 {
        self.energy_left / self.energy.max(f64::MIN_POSITIVE)
    }

    fn is_complete(&self, over: bool) -> Result<bool> {
        Ok(self.residual_share() <= ROUNDING
            || !self.products.is_empty() && M::is_bundle(self, over)?)
    }
}

/// The dot product, in sums of a fixed width, so that every level rounds alike.
fn dot<A: Copy + Into<f64>, B: Copy + Into<f64>>(a: &[A], b: &[B]) -> f64 {
    let mut sums = [0.0; 32];
    let mut add = inlined!(|a: &[A], b: &[B]| {
        sums.iter_mut().zip(a).zip(b).for_each(|((sum, &a), &b)| *sum += a.into() * b.into());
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
