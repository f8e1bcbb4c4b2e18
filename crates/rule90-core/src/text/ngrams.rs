//! From code points to the seeds of n-grams.

use super::CELLS;
use crate::{bits, seeds};

/// The longest n-gram.
pub const MAX_N: usize = 15;

const MASK: u64 = bits::low_mask(CELLS);

/// A window that slides over a text, which is already normalized and case-folded.
///
/// A run of blanks counts as one space, and the text starts with one. A space has to end it.
#[derive(Clone, Copy, Debug)]
pub struct Ngrams {
    n: usize,
    key: u64,
    /// The seeds of the text's latest prefixes, by length. Two of them give any n-gram between.
    prefixes: [u64; MAX_N + 1],
    len: u64,
    after_space: bool,
}

impl Ngrams {
    /// The window at the start of a text. `n` is from 1 to [`MAX_N`].
    pub const fn new(n: usize, seed: u64) -> Self {
        assert!(n >= 1 && n <= MAX_N);
        let (key, prefixes) = (seeds::mix(seed), [0; MAX_N + 1]);
        let mut start = Self { n, key, prefixes, len: 1, after_space: true };
        start.prefixes[1] = start.seed_of(' ');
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
        let Self { n: full, mut len, mut after_space, .. } = *self;
        let slot = |len: u64, age: usize| (len as usize).wrapping_sub(age) % (MAX_N + 1);
        let mut whole = self.prefixes[slot(len, 0)];
        for character in text {
            let (character, dense) = match character {
                '\0'..='\u{7e}' => (character.max(' '), false),
                _ if is_blank(character) => (' ', false),
                _ => (character, is_dense(character)),
            };
            // One test that rarely holds: a branch on each space would be mispredicted.
            if u32::from(character) ^ u32::from(' ') < u32::from(after_space) {
                continue;
            }
            (after_space, len) = (character == ' ', len + 1);
            whole = rotate(whole, 1) ^ self.seed_of(character);
            self.prefixes[slot(len, 0)] = whole;

            let last = |n: usize| whole ^ rotate(self.prefixes[slot(len, n)], n);
            // Longer n-grams of whole words or syllables would hardly ever be seen twice.
            if dense && full > 1 {
                emit(last(1));
                emit(last(2));
            } else if len >= full as u64 {
                emit(last(full));
            }
        }
        (self.len, self.after_space) = (len, after_space);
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
    matches!(character as u32, 0x2e80..=0xa4cf | 0xac00..=0xd7a3 | 0xf900..=0xfaff | 0x1f000..=0x3ffff)
}
