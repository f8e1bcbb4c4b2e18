//! Models whose similarity runs up to one, as a cosine does: all but bits.

use std::borrow::Cow;

use super::Linear;
use super::phasor::Phasor;
use crate::Result;

/// What verdicts and factorization need to know of such a model.
#[doc(hidden)]
pub trait Angular: Linear<Distance = f32> {
    /// Whether a user's items may have phases of two values alone, which doubles the variance of their
    /// similarities.
    const MAY_BE_SIGNS: bool = false;

    /// The similarity of two vectors, or of their starts, from their units.
    fn compare(a: &[Self::Unit], b: &[Self::Unit], modulus: usize) -> f32;

    /// The mean similarity of unrelated vectors.
    fn chance(_modulus: usize) -> f32 {
        0.0
    }

    /// How far above that mean they come as rarely as a normal deviate passes `sigmas`, as a share of the
    /// way from it to one.
    fn reach(sigmas: f32, dim: usize, modulus: usize) -> f32;

    /// The same for their [`Self::phasors`].
    fn reach_of_phasors(sigmas: f32, dim: usize, modulus: usize) -> f32 {
        Self::reach(sigmas, dim, modulus)
    }

    /// The vectors as phasors with about the same similarities. If the model [`Commutes`], those are
    /// multiplied when the vectors are bound.
    fn phasors(&self) -> Result<Cow<'_, Phasor>>;

    /// The vector that is nearest to `numbers`, which are laid out as by `to_floats`.
    fn nearest_to(numbers: &[f32], dim: usize, modulus: usize) -> Result<Self>;
}

/// A model whose binding is addition in a group, and so adds phases. The resonators and joins on phasors
/// factorize its products.
#[doc(hidden)]
pub trait Commutes: Angular {}
