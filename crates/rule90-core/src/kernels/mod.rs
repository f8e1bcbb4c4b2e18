//! Operations on rows of packed bits, each written once and compiled for every SIMD level.

pub(crate) mod adder;
pub(crate) mod distance;
mod pack;
pub(crate) mod transpose;
#[cfg(feature = "alloc")]
mod weighted_sum;

pub use distance::{distance, distances};
pub use pack::{Seen, add_signs, pack, unpack};
#[cfg(feature = "alloc")]
pub use weighted_sum::WeightedSum;
