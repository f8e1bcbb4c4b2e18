//! Asks for what a scan reads next, a few cache lines at a time, while it counts.

use fearless_simd::prelude::*;

use crate::simd::prefetch;
use crate::{BLOCK_WORDS, Rows};

/// Cache lines that are still to be asked for, by their offsets from the start of `words`.
pub(super) struct Lookahead<'a> {
    words: &'a [u64],
    next: usize,
    step: usize,
    lines: usize,
}

impl<'a> Lookahead<'a> {
    /// As much again as `rows`, right after them.
    #[inline(always)]
    pub(super) fn after(rows: Rows<'a>) -> Self {
        let words = rows.words();
        Self { words, next: words.len(), step: BLOCK_WORDS, lines: words.len() / BLOCK_WORDS }
    }

    /// The line of each of `rows` that starts at `word`.
    #[inline(always)]
    pub(super) fn column(rows: Rows<'a>, word: usize) -> Self {
        Self { words: rows.words(), next: word, step: rows.stride(), lines: rows.len() }
    }

    #[inline(always)]
    pub(super) fn advance<S: Simd>(&mut self, simd: S, lines: usize) {
        for _ in 0..lines.min(self.lines) {
            prefetch(simd, self.words, self.next);
            self.next += self.step;
        }
        self.lines = self.lines.saturating_sub(lines);
    }
}
