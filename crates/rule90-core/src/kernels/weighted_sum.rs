//! Weighted sums of packed rows, with no unpacking.
//!
//! Plainly: for each position, add up the weights of the rows whose bit is set. Here each weight is
//! written in signed binary digits, of which about a third are not zero. For each place, from the
//! lowest, the rows with a digit there are counted into bit-sliced counters; the counters' lowest
//! digit is then final, and is shifted out. So the sums are exact at every size, and a row costs a
//! few instructions for 512 positions.

use alloc::vec::Vec;
use core::ops::Range;

use fearless_simd::prelude::*;

use super::adder::{fold8, fold16, ripple};
use crate::simd::{V, dispatch, lanes, load, splat, store};
use crate::{BLOCK_WORDS, Level, Rows};

/// Entries past the end of a list that a group or a register may touch.
const SLACK: usize = 16;

/// Sums the rows of a table by weights. Keep one between calls: it holds the working memory.
#[derive(Clone, Debug, Default)]
pub struct WeightedSum {
    /// For each term: its row's offset in words, its digits that are +1, and those that are -1.
    terms: [Vec<u32>; 3],
    /// Offsets of rows, in the runs that `places` name.
    lists: Vec<u32>,
    /// For each binary place, the rows to add and the rows to subtract.
    places: Vec<[Range<usize>; 2]>,
    /// The sum of the weights.
    total: i64,
    /// Every offset in `lists` is at most this.
    last_offset: usize,
}

impl WeightedSum {
    /// The largest magnitude of a weight.
    pub const MAX_WEIGHT: i32 = 1 << 30;

    /// Takes one weight for each row of a table whose rows lie `stride` words apart. The table
    /// holds at most 2^32 words.
    pub fn set_weights(&mut self, level: Level, weights: &[i32], stride: usize) {
        self.places.clear();
        self.last_offset = weights.len().saturating_sub(1) * stride;
        assert!(u32::try_from(self.last_offset).is_ok());
        dispatch!(level, simd => self.list_digits(simd, weights, stride as u32))
    }

    /// The sum of the weights.
    pub fn total(&self) -> i64 {
        self.total
    }

    /// Sets a bit of `negative` where the weighted sum of the rows' signs is below zero, and of
    /// `ties` where it is zero. Both are whole blocks long.
    pub fn signs(&self, level: Level, rows: Rows, negative: &mut [u64], ties: &mut [u64]) {
        assert_eq!(negative.len(), ties.len());
        self.run(level, rows, negative.len(), Output::Signs { negative, ties });
    }

    /// How many binary digits [`Self::digits`] writes.
    pub fn digit_count(&self) -> usize {
        self.places.len() + self.width()
    }

    /// Writes, for each position, the sum of the weights of the rows whose bit is set: one vector of
    /// whole blocks for each digit of its two's complement, the lowest first.
    pub fn digits(&self, level: Level, rows: Rows, digits: &mut [u64]) {
        assert!(digits.len().is_multiple_of(self.digit_count()));
        let words = digits.len() / self.digit_count();
        self.run(level, rows, words, Output::Digits(digits));
    }

    #[inline(always)]
    fn list_digits<S: Simd>(&mut self, simd: S, weights: &[i32], stride: u32) {
        let lanes = S::u32s::LEN;
        let [offsets, plus, minus] = &mut self.terms;
        for column in [&mut *offsets, plus, minus] {
            column.resize(weights.len() + 2 * SLACK, 0);
        }
        self.total = weights.iter().map(|&weight| i64::from(weight)).sum();

        // Rows of weight zero drop out here, which is what makes sparse weights cheap.
        let (mut count, mut used, mut largest) =
            (0, S::u32s::splat(simd, 0), S::u32s::splat(simd, 0));
        let mut offset = S::u32s::from_fn(simd, |lane| (lane as u32).wrapping_mul(stride));
        for chunk in weights.chunks(lanes) {
            let weight = if chunk.len() == lanes {
                S::i32s::from_slice(simd, chunk)
            } else {
                S::i32s::from_fn(simd, |lane| chunk.get(lane).copied().unwrap_or(0))
            };
            let kept = weight.simd_ne(0);
            if kept.any_true() {
                // The non-adjacent form: the digits of (3w - w) / 2, taken place by place.
                let weight = weight.compress(kept);
                let (half, sum) = (weight >> 1, weight + (weight >> 1));
                let digits = half ^ sum;
                (sum & digits).cast_unsigned().store_slice(&mut plus[count..][..lanes]);
                (half & digits).cast_unsigned().store_slice(&mut minus[count..][..lanes]);
                offset.compress(kept).store_slice(&mut offsets[count..][..lanes]);
                used |= digits.cast_unsigned();
                largest = largest.max(weight.unsigned_abs());
                count += kept.to_bitmask().count_ones() as usize;
            }
            offset += stride.wrapping_mul(lanes as u32);
        }
        assert!(largest.reduce_max() <= Self::MAX_WEIGHT as u32);
        for digits in [&mut *plus, minus] {
            digits[count..count + SLACK].fill(0);
        }

        let places = (32 - used.reduce_max().leading_zeros()) as usize;
        let room = count * places.div_ceil(2) + 2 * SLACK;
        if self.lists.len() < room {
            self.lists.resize(room, 0);
        }
        let mut end = 0;
        for place in 0..places {
            let mut runs = [0..0, 0..0];
            for (run, digits) in runs.iter_mut().zip([&*plus, &*minus]) {
                let start = end;
                for at in (0..count).step_by(lanes) {
                    let digits = S::u32s::from_slice(simd, &digits[at..][..lanes]);
                    let listed = (digits & (1 << place)).simd_ne(0);
                    let offsets = S::u32s::from_slice(simd, &offsets[at..][..lanes]);
                    offsets.compress(listed).store_slice(&mut self.lists[end..][..lanes]);
                    end += listed.to_bitmask().count_ones() as usize;
                }
                *run = start..end;
            }
            self.places.push(runs);
        }
        self.lists[end..end + SLACK].fill(0);
    }

    /// Digits in the counters. Half of a place's count carries over, so they stay within twice the
    /// longest list, either side of zero.
    fn width(&self) -> usize {
        let longest = self.places.iter().flatten().map(Range::len).max().unwrap_or(0);
        [6, 9, 13, 34].into_iter().find(|width| (longest as u64) < 1 << (width - 2)).unwrap_or(34)
    }

    fn run(&self, level: Level, rows: Rows, words: usize, output: Output) {
        assert!(words.is_multiple_of(BLOCK_WORDS));
        assert!(self.places.is_empty() || self.last_offset + words <= rows.words().len());
        match self.width() {
            6 => dispatch!(level, simd => self.count::<_, 6>(simd, rows, words, output)),
            9 => dispatch!(level, simd => self.count::<_, 9>(simd, rows, words, output)),
            13 => dispatch!(level, simd => self.count::<_, 13>(simd, rows, words, output)),
            _ => dispatch!(level, simd => self.count::<_, 34>(simd, rows, words, output)),
        }
    }

    #[inline(always)]
    fn count<S: Simd, const WIDTH: usize>(
        &self,
        simd: S,
        rows: Rows,
        words: usize,
        mut output: Output,
    ) {
        // A sum of signs is `total - 2 * count`: negative when the count is above half the total.
        let half = self.total >> 1;
        let (zeros, ones) = (splat(simd, 0), splat(simd, !0));
        for column in (0..words).step_by(lanes::<S>()) {
            let mut counters = [zeros; WIDTH];
            let (mut above, mut equal) = (zeros, if self.total % 2 == 0 { ones } else { zeros });
            let last = self.places.len() + WIDTH - 1;
            for place in 0..=last {
                if let Some([plus, minus]) = self.places.get(place) {
                    let words = &rows.words()[column..];
                    self.count_list::<S, false>(simd, &mut counters, words, plus);
                    self.count_list::<S, true>(simd, &mut counters, words, minus);
                }
                let digit = counters[0];
                for at in 1..WIDTH {
                    counters[at - 1] = counters[at];
                }
                if let Output::Digits(digits) = &mut output {
                    store::<S>(digit, digits, place * words + column);
                }
                let differs =
                    digit ^ splat(simd, (half >> place.min(63) & 1).wrapping_neg() as u64);
                let greater = if place == last { !digit } else { digit };
                above = (above & !differs) | (greater & differs);
                equal &= !differs;
            }
            if let Output::Signs { negative, ties } = &mut output {
                store::<S>(above, negative, column);
                store::<S>(equal, ties, column);
            }
        }
    }

    #[inline(always)]
    #[allow(unsafe_code)]
    fn count_list<S: Simd, const SUBTRACT: bool>(
        &self,
        simd: S,
        counters: &mut [V<S>],
        words: &[u64],
        list: &Range<usize>,
    ) {
        // SAFETY: `list_digits` leaves only offsets up to `last_offset`, or zeros, in the lists and
        // their slack, and `run` checked that every column of such a row lies within the table.
        let plane = inlined!(|offset: u32| unsafe {
            load(simd, words.get_unchecked(offset as usize..offset as usize + lanes::<S>()), 0)
        });
        let mut at = list.start;
        while at + 16 <= list.end {
            let group = &self.lists[at..][..16];
            let carry = fold16::<S, SUBTRACT>(simd, counters, inlined!(|at| plane(group[at])));
            ripple::<S, SUBTRACT>(&mut counters[4..], carry);
            at += 16;
        }
        // The rest goes in groups of eight, with what lies past the list's end masked off.
        const KEEP: [u64; 16] = [!0, !0, !0, !0, !0, !0, !0, !0, 0, 0, 0, 0, 0, 0, 0, 0];
        while at < list.end {
            let (group, keep) = (&self.lists[at..][..8], &KEEP[8 - (list.end - at).min(8)..][..8]);
            let carry =
                fold8::<S, SUBTRACT>(simd, counters, inlined!(|at| plane(group[at]) & keep[at]));
            ripple::<S, SUBTRACT>(&mut counters[3..], carry);
            at += 8;
        }
    }
}

enum Output<'a> {
    Signs { negative: &'a mut [u64], ties: &'a mut [u64] },
    Digits(&'a mut [u64]),
}
