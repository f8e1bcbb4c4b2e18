//! From code points to the seeds of n-grams.

use super::CELLS;
use crate::{bits, seeds};

/// The longest n-gram.
pub const MAX_N: usize = 15;

/// Characters that are taken at a time. Each step of the work on them is a loop that vectorizes.
const RUN: usize = 64;

const MASK: u64 = bits::low_mask(CELLS);

/// A window that slides over a text, which is already normalized and case-folded.
///
/// A run of blanks counts as one space, and the text starts with one. A space has to end it.
#[derive(Clone, Copy, Debug)]
pub struct Ngrams {
    n: usize,
    key: u64,
    /// The seeds of the latest characters, the newest last.
    latest: [u64; MAX_N],
    len: u64,
    after_space: bool,
}

impl Ngrams {
    /// The window at the start of a text. `n` is from 1 to [`MAX_N`].
    pub const fn new(n: usize, seed: u64) -> Self {
        assert!(n >= 1 && n <= MAX_N);
        let (key, latest) = (seeds::mix(seed), [0; MAX_N]);
        let mut start = Self { n, key, latest, len: 1, after_space: true };
        start.latest[MAX_N - 1] = start.seed_of(' ');
        start
    }

    /// The seed of one character.
    #[inline(always)]
    pub const fn seed_of(&self, character: char) -> u64 {
        seeds::stream(self.key, character as u64) & MASK
    }

    /// Moves on through `text`, and gives `emit` the seed of each n-gram that ends in it.
    #[inline(always)]
    pub fn extend(&mut self, text: impl IntoIterator<Item = char>, mut emit: impl FnMut(u64)) {
        let (mut text, mut run) = (text.into_iter(), [' '; RUN]);
        let (mut seeds, mut grams) = ([0; MAX_N + RUN], [0; RUN]);
        loop {
            let count = self.take(&mut text, &mut run);
            seeds[..MAX_N].copy_from_slice(&self.latest);
            for (seed, &character) in
                seeds[MAX_N..].iter_mut().zip(&run[..count.next_multiple_of(8)])
            {
                *seed = self.seed_of(character);
            }
            grams.copy_from_slice(&seeds[MAX_N..]);
            for age in 1..self.n {
                for (gram, &seed) in grams.iter_mut().zip(&seeds[MAX_N - age..][..RUN]) {
                    *gram ^= rotate(seed, age);
                }
            }
            let first_whole = (self.n as u64 - 1).saturating_sub(self.len) as usize;
            for (at, &character) in run[..count].iter().enumerate() {
                // Longer n-grams of whole words or syllables would hardly ever be seen twice.
                if is_dense(character) && self.n > 1 {
                    emit(seeds[MAX_N + at]);
                    emit(seeds[MAX_N + at] ^ rotate(seeds[MAX_N + at - 1], 1));
                } else if at >= first_whole {
                    emit(grams[at]);
                }
            }
            self.latest.copy_from_slice(&seeds[count..][..MAX_N]);
            self.len += count as u64;
            if count < RUN {
                return;
            }
        }
    }

    /// Fills `run` from `text` as far as it goes, with one space for each run of blanks.
    #[inline(always)]
    fn take(&mut self, text: &mut impl Iterator<Item = char>, run: &mut [char; RUN]) -> usize {
        let (mut count, mut after_space) = (0, self.after_space);
        while count < RUN
            && let Some(character) = text.next()
        {
            let character = match character {
                '\0'..='\u{7e}' => character.max(' '),
                _ if is_blank(character) => ' ',
                _ => character,
            };
            // A branch on each space would be mispredicted.
            run[count] = character;
            count += usize::from(!(after_space & (character == ' ')));
            after_space = character == ' ';
        }
        self.after_space = after_space;
        count
    }
}

#[inline(always)]
fn rotate(seed: u64, shift: usize) -> u64 {
    (seed << shift | seed >> (CELLS - shift)) & MASK
}

#[inline]
fn is_blank(character: char) -> bool {
    character.is_whitespace() || matches!(character, '\u{7f}'..='\u{9f}' | '\u{200b}' | '\u{feff}')
}

/// Whether a character is a syllable or a word: Han, kana, Yi, Hangul and pictographs.
#[inline]
fn is_dense(character: char) -> bool {
    character >= '\u{2e80}'
        && matches!(character as u32, 0x2e80..=0xa4cf | 0xac00..=0xd7a3 | 0xf900..=0xfaff | 0x1f000..=0x3ffff)
}
