//! Encoders that give close numbers close vectors.

mod digits;
mod projection;
mod scalar;

pub use projection::Projection;
pub use scalar::{Scalar, ScalarEncoder};

use crate::{Codebook, Growth, Hypervector, Result};

/// The first `count` items of the procedural codebook for `seed`.
fn patterns(count: usize, dim: usize, seed: u64) -> Result<Hypervector> {
    Codebook::procedural(count, Growth::to(dim), Some(seed))?.select(&Vec::from_iter(0..count))
}
