//! The random linear maps of a join.

use std::borrow::Cow;
use std::ops::Range;

use rule90_core::kernels::linear_hash::{LinearHash, PLAIN_FROM};
use rule90_core::seeds;

use crate::Result;
use crate::runtime::memory;

/// What a map is for. Each use has a map that is independent of the others.
#[derive(Clone, Copy)]
pub(super) enum Use {
    Matching,
    Buckets,
    Parts,
}

/// For each use, a random image of each bit of a key.
static IMAGES: [[u32; 128]; 3] = {
    let (mut images, mut at) = ([[0; 128]; 3], 0);
    while at < 3 * 128 {
        images[at / 128][at % 128] = seeds::stream(0, at as u64) as u32;
        at += 1;
    }
    // The top bits are seldom pivots, and any images that are independent will do for them.
    let (matching, mut bit) = (&mut images[Use::Matching as usize], PLAIN_FROM);
    while bit < 128 {
        matching[bit] = matching[bit] & 0xff | 0x100 << (bit - PLAIN_FROM);
        bit += 1;
    }
    images
};

/// A random linear map that sends the span of `basis` to zero, and has so many `bits`.
pub(super) fn random_hash(basis: &[(usize, u128)], purpose: Use, bits: u32) -> Box<LinearHash> {
    // Bits that are no pivot get random images. Each row then fixes the image of its pivot.
    let mut images = IMAGES[purpose as usize];
    images.iter_mut().for_each(|image| *image >>= 32 - bits);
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
    Box::new(LinearHash::new(&images))
}

/// A short linear map, which deals keys into parts or into buckets.
pub(super) struct Labels {
    count: usize,
    /// There is none if all keys have the same label.
    hash: Option<Box<LinearHash>>,
}

impl Labels {
    pub fn new(basis: &[(usize, u128)], purpose: Use, bits: u32) -> Self {
        let hash = (bits > 0).then(|| random_hash(basis, purpose, bits));
        Self { count: 1 << bits, hash }
    }

    pub fn of(&self, key: u128) -> usize {
        self.hash.as_ref().map_or(0, |hash| hash.of(key) as usize)
    }

    /// A counting sort of `len` things, whose labels `label_all` reads off the map.
    pub fn sort(
        &self,
        len: usize,
        label_all: impl FnOnce(&LinearHash) -> Result<Vec<u32>>,
    ) -> Result<Sorted> {
        let Some(hash) = &self.hash else {
            return Ok(Sorted { order: Vec::new(), starts: vec![0, len as u32] });
        };
        let (labels, mut ends) = (label_all(hash)?, memory::zeros(self.count + 1, 1)?);
        labels.iter().for_each(|&label| ends[label as usize] += 1);
        (1..ends.len()).for_each(|at| ends[at] += ends[at - 1]);
        let mut order = memory::zeros(len, 1)?;
        for (number, &label) in labels.iter().enumerate().rev() {
            ends[label as usize] -= 1;
            order[ends[label as usize] as usize] = number as u32;
        }
        Ok(Sorted { order, starts: ends })
    }
}

/// Things in the order of their labels.
pub(super) struct Sorted {
    /// The number that each had before. It is empty if none has moved.
    order: Vec<u32>,
    /// Where each label starts, and where the last ends.
    pub starts: Vec<u32>,
}

impl Sorted {
    pub fn labels(&self) -> Range<usize> {
        0..self.starts.len() - 1
    }

    /// The places of the things with `label`.
    pub fn run(&self, label: usize) -> Range<usize> {
        self.starts[label] as usize..self.starts[label + 1] as usize
    }

    /// The number that the thing at `place` had before.
    pub fn original(&self, place: usize) -> usize {
        self.order.get(place).map_or(place, |&number| number as usize)
    }

    /// A list with an entry for each thing, in this order.
    pub fn arrange<'a, T: Copy>(&self, list: Cow<'a, [T]>) -> Result<Cow<'a, [T]>> {
        let sorted = self.order.iter().map(|&number| list[number as usize]);
        if self.order.is_empty() { Ok(list) } else { memory::collect(sorted).map(Cow::Owned) }
    }
}
