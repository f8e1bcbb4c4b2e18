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
use crate::simd::{V, blend, dispatch, lanes, load, splat, store};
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
    /// Digits in the counters.
    width: usize,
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
        self.places.len() + self.width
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
        let (lists, rounded) = (&mut self.lists[..], count.next_multiple_of(lanes));
        let (mut end, mut reach, mut widest) = (0, [0, 0], 0);
        for place in 0..places {
            let mut runs = [0..0, 0..0];
            for ((run, reach), digits) in runs.iter_mut().zip(&mut reach).zip([&*plus, &*minus]) {
                let start = end;
                for (digits, offsets) in
                    digits[..rounded].chunks_exact(lanes).zip(offsets.chunks_exact(lanes))
                {
                    let listed = (S::u32s::from_slice(simd, digits) & (1 << place)).simd_ne(0);
                    S::u32s::from_slice(simd, offsets)
                        .compress(listed)
                        .store_slice(&mut lists[end..][..lanes]);
                    end += listed.to_bitmask().count_ones() as usize;
                }
                *run = start..end;
                // How far a counter can be from zero on this side: half carries over each place.
                *reach = usize::div_ceil(*reach, 2) + run.len();
                widest = widest.max(*reach as u64);
            }
            self.places.push(runs);
        }
        lists[end..end + SLACK].fill(0);
        self.width = [6, 8, 12].into_iter().find(|width| widest < 1 << (width - 1)).unwrap_or(34);
    }

    fn run(&self, level: Level, rows: Rows, words: usize, output: Output) {
        assert!(words.is_multiple_of(BLOCK_WORDS));
        assert!(self.places.is_empty() || self.last_offset + words <= rows.words().len());
        match self.width {
            6 => dispatch!(level, simd => self.count::<_, 6, 3>(simd, rows, words, output)),
            8 => dispatch!(level, simd => self.count::<_, 8, 2>(simd, rows, words, output)),
            12 => dispatch!(level, simd => self.count::<_, 12, 1>(simd, rows, words, output)),
            _ => dispatch!(level, simd => self.count::<_, 34, 1>(simd, rows, words, output)),
        }
    }

    /// Takes `ABREAST` columns of registers at a time where there are 32 registers. They share the
    /// loads and branches of the lists.
    #[inline(always)]
    fn count<S: Simd, const WIDTH: usize, const ABREAST: usize>(
        &self,
        simd: S,
        rows: Rows,
        words: usize,
        mut output: Output,
    ) {
        let mut column = 0;
        while lanes::<S>() == 8 && ABREAST > 1 && column + 8 * ABREAST <= words {
            self.count_columns::<S, WIDTH, ABREAST>(simd, rows, column, words, &mut output);
            column += 8 * ABREAST;
        }
        for column in (column..words).step_by(lanes::<S>()) {
            self.count_columns::<S, WIDTH, 1>(simd, rows, column, words, &mut output);
        }
    }

    #[inline(always)]
    fn count_columns<S: Simd, const WIDTH: usize, const ABREAST: usize>(
        &self,
        simd: S,
        rows: Rows,
        first: usize,
        words: usize,
        output: &mut Output,
    ) {
        let (zeros, even) = (splat(simd, 0), splat(simd, (self.total as u64 & 1).wrapping_sub(1)));
        let mut counters = [[zeros; WIDTH]; ABREAST];
        let (mut above, mut equal) = ([zeros; ABREAST], [even; ABREAST]);
        // A sum of signs is `total - 2 * count`: negative when the count is above half the total.
        let mut emit = inlined!(|column: usize, place: usize, digit: V<S>, is_sign: bool| {
            if let Output::Digits(digits) = output {
                store::<S>(digit, digits, place * words + first + column * lanes::<S>());
            }
            let differs = digit ^ [0, !0][(self.total >> (place + 1).min(63) & 1) as usize];
            above[column] =
                blend(simd, above[column], if is_sign { !digit } else { digit }, differs);
            equal[column] &= !differs;
        });
        for (place, [plus, minus]) in self.places.iter().enumerate() {
            self.count_list::<S, false, _, _>(simd, &mut counters, &rows.words()[first..], plus);
            self.count_list::<S, true, _, _>(simd, &mut counters, &rows.words()[first..], minus);
            for column in 0..ABREAST {
                emit(column, place, counters[column][0], false);
                for at in 1..WIDTH {
                    counters[column][at - 1] = counters[column][at];
                }
            }
        }
        for at in 0..WIDTH {
            for column in 0..ABREAST {
                emit(column, self.places.len() + at, counters[column][at], at + 1 == WIDTH);
            }
        }
        if let Output::Signs { negative, ties } = output {
            for column in 0..ABREAST {
                store::<S>(above[column], negative, first + column * lanes::<S>());
                store::<S>(equal[column], ties, first + column * lanes::<S>());
            }
        }
    }

    #[inline(always)]
    #[allow(unsafe_code)]
    fn count_list<S: Simd, const SUBTRACT: bool, const WIDTH: usize, const ABREAST: usize>(
        &self,
        simd: S,
        counters: &mut [[V<S>; WIDTH]; ABREAST],
        words: &[u64],
        list: &Range<usize>,
    ) {
        // SAFETY: `list_digits` leaves only offsets up to `last_offset`, or zeros, in the lists and
        // their slack, and `run` checked that every column of such a row lies within the table.
        let plane = inlined!(|offset: u32, column: usize| unsafe {
            let at = offset as usize + column * lanes::<S>();
            load(simd, words.get_unchecked(at..at + lanes::<S>()), 0)
        });
        let mut at = list.start;
        while at + 16 <= list.end {
            let group = &self.lists[at..][..16];
            for (column, counters) in counters.iter_mut().enumerate() {
                let carry =
                    fold16::<S, SUBTRACT>(simd, counters, inlined!(|at| plane(group[at], column)));
                ripple::<S, SUBTRACT>(&mut counters[4..], carry);
            }
            at += 16;
        }
        // The rest goes in groups of eight, with what lies past the list's end masked off.
        const KEEP: [u64; 16] = [!0, !0, !0, !0, !0, !0, !0, !0, 0, 0, 0, 0, 0, 0, 0, 0];
        while at < list.end {
            let (group, keep) = (&self.lists[at..][..8], &KEEP[8 - (list.end - at).min(8)..][..8]);
            for (column, counters) in counters.iter_mut().enumerate() {
                let kept = inlined!(|at| plane(group[at], column) & keep[at]);
                let carry = fold8::<S, SUBTRACT>(simd, counters, kept);
                ripple::<S, SUBTRACT>(&mut counters[3..], carry);
            }
            at += 8;
        }
    }
}

enum Output<'a> {
    Signs { negative: &'a mut [u64], ties: &'a mut [u64] },
    Digits(&'a mut [u64]),
}
