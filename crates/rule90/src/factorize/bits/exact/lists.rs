//! The four lists of a join: combinations of items, under a hash that takes out one step's blocks.

use std::ops::Range;

use rule90_core::seeds;

use crate::Result;
use crate::runtime::memory;

/// A random linear map to 64 bits that sends a span to zero, as a table for each byte.
pub(super) struct LinearHash(Box<[[u64; 256]; 16]>);

impl LinearHash {
    pub fn new(basis: &[(usize, u128)]) -> Self {
        // Bits that are no pivot get random images. Each row then fixes the image of its pivot.
        let mut images: [u64; 128] = std::array::from_fn(|bit| seeds::stream(0, bit as u64));
        for &(pivot, row) in basis.iter().rev() {
            let mut image = images[pivot];
            for (mut half, first) in [(row as u64, 0), ((row >> 64) as u64, 64)] {
                while half != 0 {
                    image ^= images[first + half.trailing_zeros() as usize];
                    half &= half - 1;
                }
            }
            images[pivot] = image;
        }
        let mut tables: Box<[[u64; 256]; 16]> = bytemuck::zeroed_box();
        for (table, images) in tables.iter_mut().zip(images.chunks(8)) {
            for (bit, image) in images.iter().enumerate() {
                let (without, with) = table.split_at_mut(1 << bit);
                with.iter_mut().zip(without).for_each(|(with, without)| *with = *without ^ image);
            }
        }
        Self(tables)
    }

    #[inline]
    pub fn of(&self, key: u128) -> u64 {
        let half = |half: u64, tables: &[[u64; 256]]| {
            let bytes = half.to_le_bytes().into_iter().zip(tables);
            bytes.fold(0, |hash, (byte, table)| hash ^ table[usize::from(byte)])
        };
        // The keys of a sample are often short.
        let (low, high) = (half(key as u64, &self.0[..8]), (key >> 64) as u64);
        if high == 0 { low } else { low ^ half(high, &self.0[8..]) }
    }
}

/// The hashes of all combinations of some codebooks, grouped by their top bits.
pub(super) struct List {
    pub hashes: Vec<u64>,
    /// The number of each entry's combination, if grouping moved it.
    pub order: Vec<u32>,
    starts: Vec<usize>,
    bucket_bits: u32,
}

impl List {
    pub fn new<'a>(
        mut books: impl Iterator<Item = &'a [u128]>,
        hash: &LinearHash,
        bucket_bits: u32,
    ) -> Result<Self> {
        let mut hashes: Vec<u64> =
            books.next().unwrap_or(&[0]).iter().map(|&key| hash.of(key)).collect();
        for keys in books {
            let longer = memory::with_capacity(hashes.len() * keys.len())?;
            let earlier = std::mem::replace(&mut hashes, longer);
            for hash in keys.iter().map(|&key| hash.of(key)) {
                hashes.extend(earlier.iter().map(|earlier| earlier ^ hash));
            }
        }
        let mut list =
            Self { starts: vec![0, hashes.len()], hashes, order: Vec::new(), bucket_bits };
        if bucket_bits > 0 {
            list.group()?;
        }
        Ok(list)
    }

    /// A counting sort.
    fn group(&mut self) -> Result<()> {
        let mut ends = vec![0; (1 << self.bucket_bits) + 1];
        self.hashes.iter().for_each(|&hash| ends[self.bucket_of(hash)] += 1);
        (1..ends.len()).for_each(|at| ends[at] += ends[at - 1]);
        let (mut hashes, mut order) =
            (memory::zeros(self.hashes.len(), 1)?, memory::zeros(self.hashes.len(), 1)?);
        for (number, &hash) in self.hashes.iter().enumerate().rev() {
            let end = &mut ends[self.bucket_of(hash)];
            *end -= 1;
            (hashes[*end], order[*end]) = (hash, number as u32);
        }
        (self.hashes, self.order, self.starts) = (hashes, order, ends);
        Ok(())
    }

    #[inline]
    fn bucket_of(&self, hash: u64) -> usize {
        (hash >> 1 >> (63 - self.bucket_bits)) as usize
    }

    /// The entries whose XOR with `hash` falls in `bucket`.
    #[inline]
    pub fn bucket(&self, bucket: usize, hash: u64) -> Range<usize> {
        let at = bucket ^ self.bucket_of(hash);
        self.starts[at]..self.starts[at + 1]
    }
}
