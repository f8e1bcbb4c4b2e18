//! One binary digit of many weighted sums of the same packed rows, with a sum in each lane.
//!
//! The bits that five rows have at a position pick one of the 32 sums of their weights. A table holds
//! those for a register of sums side by side, so one addition serves five rows and up to 16 sums.

use alloc::{vec, vec::Vec};

use fearless_simd::{prelude::*, u16x16, u32x8, u64x4};

use crate::simd::dispatch;
use crate::{Level, Rows};

/// The rows that share a table.
const GROUP: usize = 5;
/// The words of a register, and of a table.
const ENTRY: usize = 4;
const TABLE: usize = ENTRY << GROUP;
/// The most tables that are used at a time, and the words of the rows that they are used on. Both the
/// tables and the sums have to stay in the cache.
const PASS: usize = 20;
const SPAN: usize = 32;
/// The most words of rows. Their picks take 1.6 times as much memory.
const MOST_WORDS: usize = 1 << 21;

/// Sums the rows of one table by many lists of weights. Keep one between calls: it holds the rows in
/// another form.
#[derive(Clone, Debug, Default)]
pub struct LaneSums {
    /// The rows that have had a weight, in order.
    used: Vec<usize>,
    /// For each pass, word, bit of a byte, and group: where each byte's entry is in the group's table.
    picks: Vec<[u8; 8]>,
}

impl LaneSums {
    /// The most lists that are summed together.
    pub const MOST_LISTS: usize = 16;

    /// Whether this takes `lists` of weights for `rows`, end to end, and is the quickest way to sum them.
    pub fn suits(&self, level: Level, rows: Rows, lists: &[i32], place: usize) -> bool {
        // With AVX-512 a full adder takes only two instructions, which favours counting planes.
        if level.name() != "avx2" || place >= 32 || rows.words().len() > MOST_WORDS {
            return false;
        }
        let registers = (lists.len() / rows.len()).div_ceil(Self::lanes(place));
        // Adding a row to a register of sums takes as long as counting it in planes six times.
        let weights = lists.iter().filter(|&&weight| weight != 0).count();
        weights > 6 * registers * (self.used.len() + self.new_rows(lists, rows.len()).count())
    }

    /// For each list of weights, overwrites a row of `digits` with the binary digit at `place` of: its
    /// entry in `starts`, plus the weights of the `rows` whose bit is set. The rows must be the same in
    /// every call.
    pub fn write(
        &mut self,
        level: Level,
        rows: Rows,
        (lists, starts): (&[i32], &[i64]),
        place: usize,
        digits: &mut [u64],
    ) {
        assert!(
            place < 32
                && lists.len() == starts.len() * rows.len()
                && digits.len() == starts.len() * rows.stride()
        );
        let new = Vec::from_iter(self.new_rows(lists, rows.len()));
        self.used.extend(&new);
        self.used.sort_unstable();
        dispatch!(level, simd => {
            if !new.is_empty() {
                self.pick(rows);
            }
            let lanes = Self::lanes(place);
            let all = lists.chunks(lanes * rows.len()).zip(starts.chunks(lanes));
            for (lists, digits) in all.zip(digits.chunks_mut(lanes * rows.stride())) {
                if place < 16 {
                    self.sum::<_, 16>(simd, lists, place, digits);
                } else {
                    self.sum::<_, 32>(simd, lists, place, digits);
                }
            }
        });
    }

    /// The sums in a register, if they need their digits up to `place`.
    #[inline(always)]
    fn lanes(place: usize) -> usize {
        if place < 16 { 16 } else { 8 }
    }

    /// The rows that have their first weight in the `lists`.
    fn new_rows(&self, lists: &[i32], rows: usize) -> impl Iterator<Item = usize> {
        let has_weight =
            move |row: usize| lists.iter().skip(row).step_by(rows).any(|&weight| weight != 0);
        (0..rows).filter(move |row| self.used.binary_search(row).is_err() && has_weight(*row))
    }

    /// The groups in one pass. All passes but the last have as many.
    #[inline(always)]
    fn pass(&self) -> usize {
        let groups = self.used.len().div_ceil(GROUP).max(1);
        groups.div_ceil(groups.div_ceil(PASS))
    }

    #[inline(always)]
    fn pick(&mut self, rows: Rows) {
        self.picks.clear();
        for pass in self.used.chunks(GROUP * self.pass()) {
            let (start, groups) = (self.picks.len(), pass.len().div_ceil(GROUP));
            self.picks.resize(start + 8 * rows.stride() * groups, [0; 8]);
            for (word, picks) in self.picks[start..].chunks_exact_mut(8 * groups).enumerate() {
                for (group, members) in pass.chunks(GROUP).enumerate() {
                    let mut eight = [0; 8];
                    for &row in members.iter().rev() {
                        for bit in 0..8 {
                            eight[bit] = 2 * eight[bit]
                                + (rows.row(row)[word] >> bit & 0x0101_0101_0101_0101);
                        }
                    }
                    for bit in 0..8 {
                        picks[bit * groups + group] = (ENTRY as u64 * eight[bit]).to_le_bytes();
                    }
                }
            }
        }
    }

    /// The same as [`Self::write`], for one register of lists with `BITS` in each lane.
    #[inline(always)]
    fn sum<S: Simd, const BITS: usize>(
        &self,
        simd: S,
        (lists, starts): (&[i32], &[i64]),
        place: usize,
        digits: &mut [u64],
    ) {
        let (len, stride, pass) =
            (lists.len() / starts.len(), digits.len() / starts.len(), self.pass());
        let Self { used, picks } = self;
        // The digit that is wanted becomes the top bit of its lane.
        let register = inlined!(|number: &dyn Fn(usize) -> i64| {
            let mut words = [0; ENTRY];
            for lane in 0..starts.len() {
                words[lane * BITS / 64] |=
                    (number(lane) as u64) << (63 - place) >> (64 - BITS) << (lane * BITS % 64);
            }
            u64x4::from_slice(simd, &words)
        });
        let groups = used.len().div_ceil(GROUP);
        // Any byte can pick from any table without a check.
        let mut tables = vec![0; groups * TABLE + 256 + 2 * ENTRY];
        let aligned = tables.as_ptr().addr().wrapping_neg() / 8 % ENTRY;
        let tables = &mut tables[aligned..];
        for (table, members) in tables.as_chunks_mut::<TABLE>().0.iter_mut().zip(used.chunks(GROUP))
        {
            let entries = table.as_chunks_mut::<ENTRY>().0;
            for (member, &row) in members.iter().enumerate() {
                let weights = register(&|lane| lists[lane * len + row].into());
                for at in 0..1 << member {
                    entries[at + (1 << member)] =
                        add::<S, BITS>(u64x4::from_slice(simd, &entries[at]), weights).into();
                }
            }
        }

        let (start, mut sums) = (register(&|lane| starts[lane]), Vec::new());
        for first in (0..stride).step_by(SPAN) {
            sums.clear();
            sums.resize(64 * SPAN.min(stride - first), start);
            for done in (0..groups).step_by(pass) {
                let count = pass.min(groups - done);
                let picks = picks[8 * (done * stride + first * count)..].chunks_exact(8 * count);
                for (sums, picks) in sums.as_chunks_mut().0.iter_mut().zip(picks) {
                    add_picks::<S, BITS>(simd, &tables[done * TABLE..], picks, sums);
                }
            }
            for (sums, word) in sums.as_chunks().0.iter().zip(first..) {
                let words = top_bits::<S, BITS>(simd, sums);
                for (row, bits) in digits.chunks_exact_mut(stride).zip(words) {
                    row[word] = bits;
                }
            }
        }
    }
}

#[inline(always)]
fn add<S: Simd, const BITS: usize>(a: u64x4<S>, b: u64x4<S>) -> u64x4<S> {
    match BITS {
        16 => (a.bitcast::<u16x16<S>>() + b.bitcast::<u16x16<S>>()).bitcast(),
        _ => (a.bitcast::<u32x8<S>>() + b.bitcast::<u32x8<S>>()).bitcast(),
    }
}

/// Adds an entry of each of some `tables` to the sums at each position of a word.
#[inline(always)]
fn add_picks<S: Simd, const BITS: usize>(
    simd: S,
    tables: &[u64],
    picks: &[[u8; 8]],
    sums: &mut [u64x4<S>; 64],
) {
    for (bit, picks) in picks.chunks_exact(picks.len() / 8).take(8).enumerate() {
        let mut eight = [u64x4::splat(simd, 0); 8];
        for byte in 0..8 {
            eight[byte] = sums[8 * byte + bit];
        }
        for (group, picks) in picks.iter().enumerate() {
            let table = &tables[group * TABLE..][..256 + ENTRY];
            for byte in 0..8 {
                let entry = u64x4::from_slice(simd, &table[picks[byte].into()..][..ENTRY]);
                eight[byte] = add::<S, BITS>(eight[byte], entry);
            }
        }
        for byte in 0..8 {
            sums[8 * byte + bit] = eight[byte];
        }
    }
}

/// For each lane, a word of its top bits in the `sums`.
#[inline(always)]
fn top_bits<S: Simd, const BITS: usize>(simd: S, sums: &[u64x4<S>; 64]) -> [u64; 16] {
    let (mask, mut words) = (u64::MAX >> (64 - BITS), [0; 16]);
    let tops = (u64::MAX / mask) << (BITS - 1);
    for (part, sums) in sums.as_chunks::<BITS>().0.iter().enumerate() {
        let mut bits = u64x4::splat(simd, 0);
        for &sum in sums {
            bits = bits >> 1 | sum & tops;
        }
        for lane in 0..64 * ENTRY / BITS {
            words[lane] |= (bits[lane * BITS / 64] >> (lane * BITS % 64) & mask) << (part * BITS);
        }
    }
    words
}
