//! Numbers as phasors, where binding adds them. Factorization gets them back.

mod points;
mod residues;

use rule90_core::inlined;

use crate::model::phasor::{Complex32, kernels};
use crate::runtime::cost;
use crate::{Phasor, Result};

pub use points::PointEncoder;
pub use residues::Residues;

/// What a vector stands for.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Decoded<T> {
    /// The best candidate seen. Only `found` vouches for it.
    pub value: T,
    /// Whether the vector is a noisy copy of that value's.
    pub found: bool,
    /// The cosine between the two.
    pub similarity: f32,
}

/// `len` products of powers of `bases`, whose phases are in turns. `exponent` gives the power of each
/// base in each product.
fn powers(
    bases: &[Vec<f64>],
    len: usize,
    exponent: impl Fn(usize, usize) -> f64 + Sync,
) -> Result<Phasor> {
    let fill = inlined!(|at, row: &mut [Complex32]| {
        let mut turns = vec![0.0; row.len()];
        for (factor, base) in bases.iter().enumerate() {
            let exponent = exponent(at, factor);
            turns.iter_mut().zip(base).for_each(|(sum, turn)| *sum += exponent * turn);
        }
        for (each, &turns) in row.iter_mut().zip(&turns) {
            *each = kernels::turn(turns);
        }
    });
    Phasor::from_rows(len, bases[0].len(), 2.0 * cost::STEP, fill)?.checked()
}
