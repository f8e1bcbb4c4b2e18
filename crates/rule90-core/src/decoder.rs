//! Recovers a seed from a noisy copy of its expansion.
//!
//! An expansion is an error-correcting code. For every `s = 2^j`, cell `c` at step `t + s` is the
//! XOR of cells `c - s` and `c + s` at step `t`, so each bit has up to three estimates for each
//! `s`. In a pass, every estimate votes with weight 2 and the received bit with weight 3. This is
//! the iteration of fast correlation attacks (Meier and Staffelbach).
//!
//! Bits are kept as *histories*: a word holds 64 steps of one cell. A move along the ring is then an
//! offset in memory, and a move in time is a shift.

use fearless_simd::prelude::*;

use crate::kernels::adder::{fold, ripple};
use crate::kernels::transpose::transpose_bits;
use crate::simd::{V, dispatch, lanes, load, splat, store};
use crate::{BLOCK_WORDS, Expansion, Level, Steps, bits};

/// Rows of the first attempt, which is all that moderate noise needs.
const FEW_ROWS: usize = 128;
/// Rows past these add little: ten scales of checks fit in them.
const MOST_ROWS: usize = 1024;
const MOST_PASSES: usize = 48;
/// Digits of a vote count. Counts start below 32, and reach it when the vote is for a 1.
const DIGITS: usize = 6;

/// The decoder of one expansion.
#[derive(Clone, Copy, Debug)]
pub struct Decoder {
    cells: usize,
    rows: usize,
    /// Words from one run of 64 steps to the next: the ring twice, so that any offset can be loaded.
    pitch: usize,
}

impl Decoder {
    /// The decoder for consecutive steps; `None` for other steps, or if no row is whole.
    pub const fn new(expansion: Expansion) -> Option<Self> {
        let (cells, rows) = (expansion.seed_bits, expansion.dim / expansion.seed_bits);
        let pitch = 2 * cells.next_multiple_of(BLOCK_WORDS);
        match (expansion.steps, rows) {
            (Steps::PowersOfTwo, _) | (_, 0) => None,
            (_, ..=MOST_ROWS) => Some(Self { cells, rows, pitch }),
            _ => Some(Self { cells, rows: MOST_ROWS, pitch }),
        }
    }

    /// Words of scratch that [`Self::decode`] needs.
    pub const fn scratch_words(self) -> usize {
        3 * self.history_words()
    }

    /// Writes the seed that `noisy` was most likely grown from, and says whether its checks held.
    ///
    /// That is no proof: with few rows a wrong seed can pass. Compare its expansion with `noisy`.
    pub fn decode(
        self,
        level: Level,
        noisy: &[u64],
        scratch: &mut [u64],
        seed: &mut [u64],
    ) -> bool {
        assert!(scratch.len() >= self.scratch_words() && seed.len() == self.cells.div_ceil(64));
        let mut attempt = |rows| {
            let decoder = Self { rows, ..self };
            dispatch!(level, simd => decoder.run(simd, noisy, scratch, seed))
        };
        (self.rows > FEW_ROWS && attempt(FEW_ROWS)) || attempt(self.rows)
    }

    /// The runs of 64 steps, with a run of zeros before and after.
    const fn history_words(self) -> usize {
        (self.rows.div_ceil(64) + 2) * self.pitch
    }

    #[inline(always)]
    fn run<S: Simd>(self, simd: S, noisy: &[u64], scratch: &mut [u64], seed: &mut [u64]) -> bool {
        let size = self.history_words();
        scratch[..3 * size].fill(0);
        let (received, rest) = scratch.split_at_mut(size);
        let (mut current, mut next) = rest[..2 * size].split_at_mut(size);
        self.to_histories(simd, noisy, received);
        current.copy_from_slice(received);

        let mut settled = self.anchor_holds(current);
        // Where there are few rows, an estimate that is still moving by then seldom settles.
        for _ in 0..MOST_PASSES.min(self.rows + 8) {
            if settled {
                break;
            }
            for run in 0..self.rows.div_ceil(64) {
                self.vote(simd, run, received, current, next);
                self.repeat_ring(&mut next[(run + 1) * self.pitch..][..self.pitch]);
            }
            (current, next) = (next, current);
            settled = self.anchor_holds(current);
            if current == next {
                break;
            }
        }

        // The anchor fixes the seed up to its complement, which no check can tell from it: only the
        // received first row does.
        let (ring, anchor) = (&current[self.pitch..], self.anchor());
        let (mut cell, mut bit, mut flipped) = (0, 0, 0);
        seed.fill(0);
        let stride = (2 * anchor).max(1) % self.cells;
        let reach = anchor % self.cells;
        for _ in 0..self.cells {
            bit = if anchor == 0 {
                ring[cell] & 1
            } else {
                bit ^ (ring[cell + self.cells - reach] >> anchor & 1)
            };
            seed[cell / 64] |= bit << (cell % 64);
            flipped += (bit ^ received[self.pitch + cell] & 1) as usize;
            cell += stride;
            cell -= if cell >= self.cells { self.cells } else { 0 };
        }
        if 2 * flipped > self.cells {
            bits::complement(seed, self.cells);
        }
        settled
    }

    #[inline(always)]
    fn to_histories<S: Simd>(self, simd: S, noisy: &[u64], histories: &mut [u64]) {
        // Each lane transposes one square of 64 steps by 64 cells.
        let across = self.cells.div_ceil(64);
        let squares = across * self.rows.div_ceil(64);
        for first in (0..squares).step_by(lanes::<S>()) {
            let mut matrix = [splat(simd, 0); 64];
            let squares = (first..squares).zip(0..lanes::<S>());
            let corners = squares.map(|(at, lane)| (lane, at / across, 64 * (at % across)));
            for (lane, run, cell) in corners.clone() {
                for (row, step) in matrix.iter_mut().zip(64 * run..self.rows) {
                    row[lane] = bits::window(noisy, step * self.cells + cell);
                }
            }
            transpose_bits(simd, &mut matrix);
            for (lane, run, cell) in corners {
                let ring = &mut histories[(run + 1) * self.pitch..][..self.cells];
                for (history, column) in ring[cell..].iter_mut().zip(&matrix) {
                    *history = column[lane];
                }
            }
        }
        for ring in histories.chunks_exact_mut(self.pitch) {
            self.repeat_ring(ring);
        }
    }

    #[inline(always)]
    fn repeat_ring(self, ring: &mut [u64]) {
        for start in (self.cells..self.pitch).step_by(self.cells) {
            ring.copy_within(..self.cells.min(self.pitch - start), start);
        }
    }

    /// The row that the seed is read from. A row with parents settles sooner and more surely than
    /// row 0, and on an odd ring a jump of `2^j` steps can be undone.
    #[inline(always)]
    fn anchor(self) -> usize {
        if self.cells % 2 == 1 && self.rows >= 64 { 32 } else { 0 }
    }

    /// Whether the anchor grows into the rows 1, 2, 4 and so on after it, within the first run. The
    /// seed is then all but certain, some passes before every row is clean.
    #[inline(always)]
    fn anchor_holds(self, histories: &[u64]) -> bool {
        let (ring, anchor) = (&histories[self.pitch..], self.anchor());
        // Every row after the first has an even number of ones. Its complement would not.
        let even = anchor == 0
            || ring[..self.cells].iter().fold(0, |parity, cell| parity ^ cell) >> anchor & 1 == 0;
        even && self.scales().take_while(|scale| anchor + scale < 64).all(inlined!(|scale| {
            let [left, right] = self.offsets(scale);
            let checks = ring[..self.cells].iter().zip(ring[left..].iter().zip(&ring[right..]));
            checks.fold(0, |broken, (cell, (left, right))| broken | (cell >> scale ^ left ^ right))
                >> anchor
                & 1
                == 0
        }))
    }

    #[inline(always)]
    fn scales(self) -> impl Iterator<Item = usize> {
        (0..self.rows.next_power_of_two().ilog2()).map(|power| 1 << power)
    }

    /// Offsets to the cells `reach` places to each side.
    #[inline(always)]
    fn offsets(self, reach: usize) -> [usize; 2] {
        [self.cells - reach % self.cells, reach % self.cells]
    }

    /// One pass over one run of 64 steps.
    #[inline(always)]
    #[allow(unsafe_code)]
    fn vote<S: Simd>(
        self,
        simd: S,
        run: usize,
        received: &[u64],
        current: &[u64],
        next: &mut [u64],
    ) {
        let here = (run + 1) * self.pitch;
        let steps_below = |limit: usize| bits::low_mask(limit.saturating_sub(64 * run));
        let mut checks = [Check::default(); MOST_ROWS.ilog2() as usize];
        let mut voters = [0; DIGITS];
        for (check, scale) in checks.iter_mut().zip(self.scales()) {
            let runs_away = scale.div_ceil(64) * self.pitch;
            *check = Check {
                scale,
                near: self.offsets(scale),
                far: self.offsets(2 * scale),
                earlier: here.saturating_sub(runs_away),
                later: (here + runs_away).min(self.history_words() - self.pitch),
                has_parents: steps_below(self.rows) & !steps_below(scale),
                has_children: steps_below(self.rows - scale),
            };
            for voter in [check.has_parents, check.has_children, check.has_children] {
                count(&mut voters, voter);
            }
        }
        // With n estimates, of which c say 1, the weights come to this: a 1 wins when c, plus the
        // received bit (twice, if n is odd), exceeds ceil(n / 2). So start at 31 - ceil(n / 2).
        let odd = voters[0];
        count(&mut voters, odd);
        let start: [u64; DIGITS - 1] = core::array::from_fn(|digit| !voters[digit + 1]);

        assert_eq!(current.len(), self.history_words());
        for cell in (0..self.cells).step_by(lanes::<S>()) {
            // SAFETY: runs start at least a pitch before the end. A cell's register ends within
            // half a pitch, and an offset is at most the ring, which is within the other half.
            let at = inlined!(|start: usize| unsafe {
                load(simd, current.get_unchecked(start + cell..start + cell + lanes::<S>()), 0)
            });
            let mut votes = [splat(simd, 0); DIGITS];
            for digit in 0..DIGITS - 1 {
                votes[digit] = splat(simd, start[digit]);
            }
            let heard = load(simd, received, here + cell);
            let carry = fold::<S, false>(simd, &mut votes[0], heard, heard & odd);
            ripple::<S, false>(&mut votes[1..], carry);

            for check in &checks[..self.scales().count()] {
                let [left, right] = check.near;
                let (left_now, right_now) = (at(here + left), at(here + right));
                let before = at(check.earlier + left) ^ at(check.earlier + right);
                let parents = check.delay::<S>(left_now ^ right_now, before);
                let left_child = check.advance::<S>(left_now, at(check.later + left));
                let right_child = check.advance::<S>(right_now, at(check.later + right));
                let mut sum = parents & check.has_parents;
                let left = (left_child ^ at(here + check.far[0])) & check.has_children;
                let right = (right_child ^ at(here + check.far[1])) & check.has_children;
                let twos = fold::<S, false>(simd, &mut sum, left, right);
                let carry = votes[0] & sum;
                votes[0] ^= sum;
                let carry = fold::<S, false>(simd, &mut votes[1], twos, carry);
                ripple::<S, false>(&mut votes[2..], carry);
            }
            store::<S>(votes[DIGITS - 1] & steps_below(self.rows), next, here + cell);
        }
    }
}

/// Adds one to the bit-sliced counters that `plane` marks.
fn count(digits: &mut [u64], mut plane: u64) {
    for digit in digits {
        (*digit, plane) = (*digit ^ plane, *digit & plane);
    }
}

/// Where one run of steps finds its estimates at one scale.
#[derive(Clone, Copy, Default)]
struct Check {
    scale: usize,
    /// Offsets to the cells `scale` and `2 * scale` places to each side.
    near: [usize; 2],
    far: [usize; 2],
    /// Where the runs start that hold the steps `scale` before and after this one's.
    earlier: usize,
    later: usize,
    /// The steps that have a row `scale` before them, and after them.
    has_parents: u64,
    has_children: u64,
}

impl Check {
    /// For each step, the bit from `scale` steps before.
    #[inline(always)]
    fn delay<S: Simd>(&self, now: V<S>, earlier: V<S>) -> V<S> {
        let scale = self.scale as u32;
        if scale < 64 { now << scale | earlier >> (64 - scale) } else { earlier }
    }

    /// For each step, the bit from `scale` steps after.
    #[inline(always)]
    fn advance<S: Simd>(&self, now: V<S>, later: V<S>) -> V<S> {
        let scale = self.scale as u32;
        if scale < 64 { now >> scale | later << (64 - scale) } else { later }
    }
}
