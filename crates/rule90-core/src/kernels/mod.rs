//! Operations on rows of packed bits, each written once and compiled for every SIMD level.

pub(crate) mod adder;
mod bytes;
pub mod complex;
pub(crate) mod distance;
#[cfg(feature = "alloc")]
mod expand;
pub mod filter;
pub mod floats;
pub mod gram;
#[cfg(feature = "alloc")]
mod lane_sums;
pub mod linear_hash;
#[cfg(feature = "alloc")]
mod nibble_sum;
mod pack;
pub mod pairs;
mod real;
mod residues;
mod sparse_sum;
pub(crate) mod transpose;
mod waves;
#[cfg(feature = "alloc")]
mod weighted_sum;

pub use bytes::dot_bytes;
#[cfg(feature = "alloc")]
pub use distance::distances_at;
pub use distance::{distance, distances};
#[cfg(feature = "alloc")]
pub use expand::{Pick, expand, pick};
#[cfg(feature = "alloc")]
pub use lane_sums::LaneSums;
#[cfg(feature = "alloc")]
pub use nibble_sum::NibbleSum;
pub use pack::{Seen, add_signs, pack, pack_sides, unpack};
pub use real::{add_real_signs, dot_exact_signs, dot_real_signs};
pub use residues::Residues;
pub use sparse_sum::signs_of_sparse_sum;
pub use waves::Wave;
#[cfg(feature = "alloc")]
pub use weighted_sum::WeightedSum;
