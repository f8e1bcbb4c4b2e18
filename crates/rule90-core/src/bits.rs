//! Packed bits: sizes, rows of vectors, and moves at any bit offset.

/// Words in a block, the unit that kernels work in: one cache line.
pub const BLOCK_WORDS: usize = 8;
/// Bits in a block.
pub const BLOCK_BITS: usize = 64 * BLOCK_WORDS;

/// Words that hold `bits` bits, rounded up to whole blocks.
#[inline]
pub const fn padded_words(bits: usize) -> usize {
    bits.div_ceil(BLOCK_BITS) * BLOCK_WORDS
}

/// Vectors or seeds that lie `stride` words apart.
#[derive(Clone, Copy, Debug)]
pub struct Rows<'a> {
    words: &'a [u64],
    stride: usize,
    len: usize,
}

impl<'a> Rows<'a> {
    /// Views `words` as rows of `stride` words.
    #[inline]
    pub fn new(words: &'a [u64], stride: usize) -> Self {
        assert!(stride > 0 && words.len().is_multiple_of(stride));
        Self { words, stride, len: words.len() / stride }
    }

    /// The number of rows.
    #[inline]
    pub fn len(self) -> usize {
        self.len
    }

    /// Whether there are no rows.
    #[inline]
    pub fn is_empty(self) -> bool {
        self.words.is_empty()
    }

    /// Words from one row to the next.
    #[inline]
    pub fn stride(self) -> usize {
        self.stride
    }

    /// All rows, end to end.
    #[inline]
    pub fn words(self) -> &'a [u64] {
        self.words
    }

    /// One row.
    #[inline]
    pub fn row(self, index: usize) -> &'a [u64] {
        &self.words[index * self.stride..][..self.stride]
    }

    /// A run of rows.
    #[inline]
    pub fn slice(self, range: core::ops::Range<usize>) -> Self {
        let words = &self.words[range.start * self.stride..range.end * self.stride];
        Self { words, len: range.len(), ..self }
    }

    /// Each row in turn.
    #[inline]
    pub fn iter(self) -> core::slice::ChunksExact<'a, u64> {
        self.words.chunks_exact(self.stride)
    }
}

/// Bit `index`.
#[inline]
pub fn get(words: &[u64], index: usize) -> bool {
    words[index / 64] >> (index % 64) & 1 == 1
}

/// How many bits are set.
#[inline(always)]
pub fn count(words: &[u64]) -> u32 {
    words.iter().map(|word| word.count_ones()).sum()
}

/// Inverts bit `index`.
#[inline]
pub fn toggle(words: &mut [u64], index: usize) {
    words[index / 64] ^= 1 << (index % 64);
}

/// A word whose lowest `count` bits are set; all of them from 64 on.
#[inline]
pub const fn low_mask(count: usize) -> u64 {
    if count >= 64 { !0 } else { (1 << count) - 1 }
}

/// The 64 bits from bit `start` on, with zeros past the end of `words`.
#[inline]
pub fn window(words: &[u64], start: usize) -> u64 {
    let word = |index: usize| u128::from(words.get(index).copied().unwrap_or(0));
    ((word(start / 64 + 1) << 64 | word(start / 64)) >> (start % 64)) as u64
}

/// Zeroes every bit from `len` on.
#[inline]
pub fn truncate(words: &mut [u64], len: usize) {
    if let Some([last, rest @ ..]) = words.get_mut(len / 64..) {
        *last &= low_mask(len % 64);
        rest.fill(0);
    }
}

/// Inverts the first `len` bits, and zeroes the rest.
#[inline]
pub fn complement(words: &mut [u64], len: usize) {
    words.iter_mut().for_each(|word| *word = !*word);
    truncate(words, len);
}

/// `target ^= source`, over the shorter of the two.
#[inline(always)]
pub fn xor(target: &mut [u64], source: &[u64]) {
    target.iter_mut().zip(source).for_each(|(target, source)| *target ^= source);
}

/// XORs the `len` bits of `source` from bit `from` on into `target` from bit `to` on.
#[inline(always)]
pub fn xor_range(target: &mut [u64], to: usize, source: &[u64], from: usize, len: usize) {
    let head = len.min(to.wrapping_neg() % 64);
    if head > 0 {
        target[to / 64] ^= (window(source, from) & low_mask(head)) << (to % 64);
    }
    let (to, from, len) = (to + head, from + head, len - head);
    let (whole, shift) = (len / 64, from % 64);
    if whole > 0 {
        let (target, source) = (&mut target[to / 64..][..whole], &source[from / 64..]);
        if shift == 0 {
            xor(target, source);
        } else {
            for ((target, low), high) in target.iter_mut().zip(source).zip(&source[1..]) {
                *target ^= low >> shift | high << (64 - shift);
            }
        }
    }
    if len % 64 > 0 {
        target[to / 64 + whole] ^= window(source, from + 64 * whole) & low_mask(len % 64);
    }
}

/// XORs the ring `source` of `len` bits into `target`, with bit `i` moved to `(i + shift) % len`.
#[inline(always)]
pub fn xor_rotated(target: &mut [u64], source: &[u64], len: usize, shift: usize) {
    xor_range(target, shift, source, 0, len - shift);
    xor_range(target, 0, source, len - shift, shift);
}

/// The first 128 bits.
#[inline]
pub fn to_u128(words: &[u64]) -> u128 {
    u128::from(words.get(1).copied().unwrap_or(0)) << 64 | u128::from(words[0])
}
