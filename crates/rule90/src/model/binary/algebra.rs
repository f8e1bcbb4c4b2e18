//! Binding, permutation and distance.

use rule90_core::{bits, inlined, kernels};

use super::Hypervector;
use crate::Result;
use crate::error::check_same_dim;
use crate::model::paired_len;
use crate::runtime::{cost, level, memory};

/// The product of `factors`: their XOR, vector by vector. A batch of one pairs with every vector.
///
/// Binding is its own inverse, and the product is unlike any of its factors.
#[inline]
pub fn bind(factors: &[&Hypervector]) -> Result<Hypervector> {
    let [first, rest @ ..] = factors else { return Err(invalid!("there is nothing to bind")) };
    let len = rest.iter().try_fold(first.len, |len, factor| {
        check_same_dim(first.dim, factor.dim)?;
        paired_len(len, factor.len)
    })?;
    let [second, others @ ..] = rest else { return Hypervector::concat(factors) };
    Hypervector::from_runs(len, first.dim, rest.len() as f64 * cost::WORD, |start, rows| {
        level().vectorize(inlined!(|| {
            for (index, row) in (start..).zip(rows.chunks_mut(first.stride())) {
                let pairs = first.paired_row(index).iter().zip(second.paired_row(index));
                row.iter_mut().zip(pairs).for_each(|(word, (a, b))| *word = a ^ b);
                for factor in others {
                    bits::xor(row, factor.paired_row(index));
                }
            }
        }));
    })
}

impl Hypervector {
    #[inline(always)]
    fn paired_row(&self, index: usize) -> &[u64] {
        self.row(if self.len == 1 { 0 } else { index })
    }

    /// Moves bit `i` of each vector to `(i + shift) mod dim`, as NumPy's `roll` does.
    pub fn permute(&self, shift: i64) -> Result<Self> {
        let (shift, level) = (shift.rem_euclid(self.dim as i64) as usize, level());
        Self::from_fn(self.len, self.dim, 2.0 * cost::WORD, |index, row| {
            level.vectorize(inlined!(|| bits::xor_rotated(row, self.row(index), self.dim, shift)));
        })
    }

    /// Inverts every bit.
    pub fn complement(&self) -> Result<Self> {
        Self::from_runs(self.len, self.dim, cost::WORD, |start, rows| {
            level().vectorize(inlined!(|| {
                for (index, row) in (start..).zip(rows.chunks_mut(self.stride())) {
                    row.iter_mut().zip(self.row(index)).for_each(|(word, old)| *word = !old);
                    bits::truncate(row, self.dim);
                }
            }));
        })
    }

    /// The number of bits that differ, vector by vector. A batch of one pairs with every vector.
    pub fn hamming(&self, other: &Self) -> Result<Vec<u32>> {
        check_same_dim(self.dim, other.dim)?;
        let (mut distances, level) = (memory::zeros(paired_len(self.len, other.len)?, 1)?, level());
        match (self, other) {
            (one, many) | (many, one) if one.len == 1 => {
                kernels::distances(level, many.rows(), one.row(0), &mut distances);
            }
            _ => {
                for (index, distance) in distances.iter_mut().enumerate() {
                    *distance = kernels::distance(level, self.row(index), other.row(index));
                }
            }
        }
        Ok(distances)
    }
}
