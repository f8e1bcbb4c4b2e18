//! Distances between rows of residues.

use fearless_simd::prelude::*;

use crate::Level;
use crate::simd::dispatch;

/// The registers whose distances add up in lanes of twice the width. Each is at most half the range.
const RUN: usize = 255;

/// A residue of one byte or two.
pub trait Residues: Sized {
    /// The sum of the steps between each pair, the shorter way round a circle of `modulus`, where zero
    /// stands for the type's whole range. Without a circle, it counts the pairs that differ.
    fn distance(level: Level, a: &[Self], b: &[Self], modulus: Option<Self>) -> u64;
}

macro_rules! residues {
    ($type:ty, $narrow:ident, $wide:ident) => {
        impl Residues for $type {
            fn distance(level: Level, a: &[Self], b: &[Self], modulus: Option<Self>) -> u64 {
                #[inline(always)]
                fn total<S: Simd>(simd: S, a: &[$type], b: &[$type], modulus: Option<$type>) -> u64 {
                    let lanes = S::$narrow::LEN;
                    // Each wide lane gets the sum of two distances.
                    let apart = inlined!(|a: &[$type], b: &[$type]| {
                        let (a, b) = (S::$narrow::from_slice(simd, a), S::$narrow::from_slice(simd, b));
                        let gaps = a.max(b) - a.min(b);
                        let most = match modulus {
                            Some(modulus) => S::$narrow::splat(simd, modulus) - gaps,
                            None => S::$narrow::splat(simd, 1),
                        };
                        let pairs = S::$wide::from_bytes(gaps.min(most).to_bytes());
                        (pairs & S::$wide::splat(simd, <$type>::MAX.into())) + (pairs >> <$type>::BITS)
                    });
                    let mut total = 0;
                    for (a, b) in a.chunks(RUN * lanes).zip(b.chunks(RUN * lanes)) {
                        let (a, b) = (a.chunks_exact(lanes), b.chunks_exact(lanes));
                        let mut rests = [[0; 64]; 2];
                        for (rest, own) in rests.iter_mut().zip([a.remainder(), b.remainder()]) {
                            rest[..own.len()].copy_from_slice(own);
                        }
                        let mut sums = S::$wide::splat(simd, 0);
                        for (a, b) in a.zip(b) {
                            sums += apart(a, b);
                        }
                        let (low, high) = (sums + apart(&rests[0][..lanes], &rests[1][..lanes])).widen();
                        total += u64::from((low + high).reduce_sum());
                    }
                    total
                }
                assert_eq!(a.len(), b.len());
                dispatch!(level, simd => match modulus {
                    // Each case gets a loop of its own.
                    Some(modulus) => total(simd, a, b, Some(modulus)),
                    None => total(simd, a, b, None),
                })
            }
        }
    };
}
residues!(u8, u8s, u16s);
residues!(u16, u16s, u32s);
