//! Linear maps over GF(2), from keys of 128 bits to hashes of 32.
//!
//! The hash of a key is the XOR of the hashes of its nibbles. A table of 16 bytes fits in a register,
//! so one shuffle looks up a byte of the hash for a whole register of keys. For that, keys are kept
//! as *byte planes*: the first byte of [`GROUP`] keys, then their second byte, and so on.

use core::array::from_fn;

use fearless_simd::{prelude::*, u8x16};

use crate::Level;
use crate::simd::{Isa, dispatch};

/// The keys that share their planes.
pub const GROUP: usize = 64;

/// A map is quicker if it sends the bits of a key from this one on to bits 0 to 23 of a short hash.
pub const PLAIN_FROM: usize = 104;

/// The same byte of each key of a group.
pub type Plane = [u8; GROUP];

/// Writes the lowest bytes of at most a group of `keys`: as many as there are `planes`.
pub fn to_planes(level: Level, keys: &[u128], planes: &mut [Plane]) {
    if matches!(level.0, Isa::Portable(_)) {
        for (at, key) in keys.iter().enumerate() {
            planes.iter_mut().zip(key.to_le_bytes()).for_each(|(plane, byte)| plane[at] = byte);
        }
        return;
    }
    let mut bytes = [[0; 16]; GROUP];
    bytes.iter_mut().zip(keys).for_each(|(bytes, key)| *bytes = key.to_le_bytes());
    dispatch!(level, simd => transpose(simd, &bytes, planes));
}

/// Sixteen registers of keys become one of each plane, after their bytes are dealt in two, four times.
#[inline(always)]
fn transpose<S: Simd>(simd: S, keys: &[[u8; 16]; GROUP], planes: &mut [Plane]) {
    let lanes = S::u8s::LEN;
    for (part, keys) in keys.chunks_exact(lanes).enumerate() {
        let mut registers = [S::u8s::splat(simd, 0); 16];
        for at in 0..16 {
            registers[at] = S::u8s::from_slice(simd, &keys.as_flattened()[at * lanes..][..lanes]);
        }
        for _ in 0..4 {
            let before = registers;
            for at in 0..8 {
                (registers[at], registers[at + 8]) =
                    before[2 * at].deinterleave(before[2 * at + 1]);
            }
        }
        for (plane, register) in planes.iter_mut().zip(registers) {
            register.store_slice(&mut plane[part * lanes..][..lanes]);
        }
    }
}

/// A linear map, as a table for each nibble of the key.
pub struct LinearHash {
    tables: [[u32; 16]; 32],
    /// The same tables, with each byte of the hash apart.
    bytes: [[[u8; 16]; 4]; 32],
    /// Whether the last byte of every hash is zero, which saves a quarter of the work.
    is_short: bool,
    /// The planes that need look-ups. The others are XORed in as they are.
    mixed_planes: usize,
}

impl LinearHash {
    /// The map that sends bit `i` of a key to `images[i]`.
    pub fn new(images: &[u32; 128]) -> Self {
        let is_short = images.iter().fold(0, |all, image| all | image) >> 24 == 0;
        let is_plain = images[PLAIN_FROM..].iter().zip(0..).all(|(&image, bit)| image == 1 << bit);
        let mixed_planes = if is_plain { PLAIN_FROM / 8 } else { 16 };
        let mut hash =
            Self { tables: [[0; 16]; 32], bytes: [[[0; 16]; 4]; 32], is_short, mixed_planes };
        for (nibble, [a, b, c, d]) in images.as_chunks().0.iter().enumerate() {
            let (low, high) = ([0, *a, *b, a ^ b], [0, *c, *d, c ^ d]);
            let table: [u32; 16] = from_fn(|at| low[at % 4] ^ high[at / 4]);
            hash.bytes[nibble] = from_fn(|byte| from_fn(|at| (table[at] >> (8 * byte)) as u8));
            hash.tables[nibble] = table;
        }
        hash
    }

    /// The hash of one key.
    pub fn of(&self, key: u128) -> u32 {
        let bytes = key.to_le_bytes().map(usize::from).into_iter().zip(self.tables.as_chunks().0);
        bytes.fold(0, |hash, (byte, [low, high])| hash ^ low[byte & 15] ^ high[byte >> 4 & 15])
    }

    /// Writes the `hashes` of some groups of keys, which have equally many `planes` each.
    pub fn of_planes(&self, level: Level, planes: &[Plane], hashes: &mut [[u32; GROUP]]) {
        let Some(each) = planes.len().checked_div(hashes.len()) else { return };
        if matches!(level.0, Isa::Portable(_)) {
            return self.without_shuffles(planes, each, hashes);
        }
        dispatch!(level, simd => {
            for (planes, hashes) in planes.chunks_exact(each).zip(hashes.iter_mut()) {
                if self.is_short {
                    self.of_group::<_, 3>(simd, planes, hashes);
                } else {
                    self.of_group::<_, 4>(simd, planes, hashes);
                }
            }
        });
    }

    /// One look-up for each byte of a key, where emulated shuffles would take eight.
    fn without_shuffles(&self, planes: &[Plane], each: usize, hashes: &mut [[u32; GROUP]]) {
        let mut tables = [[[0; 16]; 16]; 16];
        for (table, [low, high]) in tables[..each].iter_mut().zip(self.tables.as_chunks().0) {
            *table = high.map(|high| low.map(|low| low ^ high));
        }
        for (planes, hashes) in planes.chunks_exact(each).zip(hashes) {
            for (part, hashes) in hashes.as_chunks_mut::<8>().0.iter_mut().enumerate() {
                *hashes = planes.iter().zip(&tables).fold([0; 8], |sums, (plane, table)| {
                    from_fn(|at| sums[at] ^ table.as_flattened()[usize::from(plane[8 * part + at])])
                });
            }
        }
    }

    #[inline(always)]
    fn of_group<S: Simd, const BYTES: usize>(
        &self,
        simd: S,
        planes: &[Plane],
        hashes: &mut [u32; GROUP],
    ) {
        let lanes = S::u8s::LEN;
        let mut sums = [[S::u8s::splat(simd, 0); 4]; GROUP / 16];
        let (mixed, plain) = planes.split_at(self.mixed_planes.min(planes.len()));
        for byte in 0..3 {
            for part in 0..GROUP / lanes {
                if let Some(plane) = plain.get(byte) {
                    sums[part][byte] = S::u8s::from_slice(simd, &plane[part * lanes..][..lanes]);
                }
            }
        }
        for (plane, tables) in mixed.iter().zip(self.bytes.as_chunks::<2>().0) {
            for (tables, shift) in tables.iter().zip([0, 4]) {
                for part in 0..GROUP / lanes {
                    let nibbles =
                        S::u8s::from_slice(simd, &plane[part * lanes..][..lanes]) >> shift & 15;
                    for byte in 0..BYTES {
                        let table = S::u8s::block_splat(u8x16::from_slice(simd, &tables[byte]));
                        sums[part][byte] ^= table.swizzle_dyn_within_blocks(nibbles);
                    }
                }
            }
        }
        for (hashes, [a, b, c, d]) in hashes.chunks_exact_mut(lanes).zip(sums) {
            let (even, odd) = (a.interleave(c), b.interleave(d));
            let (low, high) = (even.0.interleave(odd.0), even.1.interleave(odd.1));
            for (hashes, bytes) in
                hashes.chunks_exact_mut(lanes / 4).zip([low.0, low.1, high.0, high.1])
            {
                S::u32s::from_bytes(bytes).store_slice(hashes);
            }
        }
    }
}
