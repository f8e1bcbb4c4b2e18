//! Encoders that give close numbers close vectors.

mod projection;
mod scalar;

pub use projection::Projection;
pub(super) use projection::Scratch;
pub use scalar::{Scalar, ScalarEncoder};

use crate::{Codebook, Growth, Hypervector, Result};

/// The first `count` items of the procedural codebook for `seed`.
fn patterns(count: usize, dim: usize, seed: u64) -> Result<Hypervector> {
    let book = Codebook::procedural(count, Growth::to(dim), Some(seed))?;
    Hypervector::from_fn(count, dim, 2.0, |index, row| book.write_vector(index, row))
}
