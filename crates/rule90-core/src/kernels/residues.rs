//! Distances between rows of residues.

use fearless_simd::prelude::*;

use crate::Level;
use crate::simd::dispatch;

/// The sums that add up in lanes of twice the width, with one to spare. Each fills a narrow lane at most.
const RUN: usize = 112;
/// The registers whose distances add up in narrow lanes first, if the distances are small enough.
const GROUP: usize = 8;

/// A residue of one byte or two.
pub trait Residues: Sized {
    /// For each of `rows`, which lie end to end, the sum of the steps from each residue to that of
    /// `query`. They go the shorter way round a circle of `modulus`, where zero stands for the type's
    /// whole range. Without a circle, it counts the pairs that differ.
    fn distances(
        level: Level,
        rows: &[Self],
        query: &[Self],
        modulus: Option<Self>,
        out: &mut [u64],
    );
}

macro_rules! residues {
    ($type:ty, $narrow:ident, $wide:ident) => {
        impl Residues for $type {
            fn distances(level: Level, rows: &[Self], query: &[Self], modulus: Option<Self>, out: &mut [u64]) {
                /// The register that starts with `cells`. Zeros make up for any that are missing.
                #[inline(always)]
                fn load<S: Simd>(simd: S, cells: &[$type]) -> S::$narrow {
                    if let Some(cells) = cells.get(..S::$narrow::LEN) {
                        return S::$narrow::from_slice(simd, cells);
                    }
                    let mut padded = S::$narrow::splat(simd, 0);
                    padded.as_mut_slice()[..cells.len()].copy_from_slice(cells);
                    padded
                }

                #[inline(always)]
                fn totals<S: Simd, const N: usize>(
                    simd: S,
                    (rows, query): (&[$type], &[$type]),
                    modulus: Option<$type>,
                    out: &mut [u64],
                ) {
                    let (lanes, zeros) = (S::$narrow::LEN, S::$narrow::splat(simd, 0));
                    let apart = inlined!(|a: S::$narrow, b: S::$narrow| match modulus {
                        Some(modulus) => {
                            let gaps = a.max(b) - a.min(b);
                            gaps.min(zeros + modulus - gaps)
                        }
                        None => (a ^ b).min(zeros + 1),
                    });
                    // Each wide lane gets the sum of two narrow ones.
                    let paired = inlined!(|sums: S::$narrow| {
                        let pairs = S::$wide::from_bytes(sums.to_bytes());
                        (pairs & S::$wide::splat(simd, <$type>::MAX.into())) + (pairs >> <$type>::BITS)
                    });
                    let sum = inlined!(|a: &[$type], b: &[$type]| {
                        let mut sums = zeros;
                        for (a, b) in a.chunks_exact(lanes).zip(b.chunks_exact(lanes)) {
                            sums += apart(load(simd, a), load(simd, b));
                        }
                        sums
                    });
                    let total = inlined!(|sums: S::$wide| {
                        let (low, high) = sums.widen();
                        u64::from((low + high).reduce_sum())
                    });

                    // The last register of a row reaches into the next row, and those lanes are cleared.
                    let (len, whole) = (query.len(), query.len() / lanes * lanes);
                    let last = load(simd, &query[whole..]);
                    let live = load(simd, &[<$type>::MAX; 64][..len - whole]);
                    for (out, at) in out.iter_mut().zip(0..) {
                        let row = &rows[at * len..];
                        *out = total(paired(apart(load(simd, &row[whole..]), last) & live));
                        let run = RUN * N * lanes;
                        for (a, b) in row[..whole].chunks(run).zip(query[..whole].chunks(run)) {
                            let (a, b) = (a.chunks_exact(N * lanes), b.chunks_exact(N * lanes));
                            let mut sums = paired(sum(a.remainder(), b.remainder()));
                            for (a, b) in a.zip(b) {
                                sums += paired(sum(a, b));
                            }
                            *out += total(sums);
                        }
                    }
                }

                assert_eq!(rows.len(), query.len() * out.len());
                // Each case gets a loop of its own.
                dispatch!(level, simd => match modulus {
                    Some(modulus) if (1..=<$type>::MAX / GROUP as $type * 2).contains(&modulus) => {
                        totals::<_, GROUP>(simd, (rows, query), Some(modulus), out)
                    }
                    Some(modulus) => totals::<_, 1>(simd, (rows, query), Some(modulus), out),
                    None => totals::<_, GROUP>(simd, (rows, query), None, out),
                })
            }
        }
    };
}
residues!(u8, u8s, u16s);
residues!(u16, u16s, u32s);
