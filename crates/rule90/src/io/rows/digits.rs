//! Words of binary or hexadecimal digits: finding them in a line, and packing them.

use std::ops::Range;

use crate::io::BitZero;

/// A word of this many digits is taken for a vector. A shorter one may be a name.
pub(super) const VECTOR_DIGITS: usize = 32;

/// What ends a cell of a table. A space does not, since it may be part of an id.
pub(super) const DELIMITERS: [char; 4] = ['\t', ';', ',', '|'];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Radix {
    Binary,
    Hex,
}

/// A field of a line that is all digits.
pub(super) struct Word<'a> {
    /// Where the field is, with any prefix.
    pub place: Range<usize>,
    /// The digits, with any underscores.
    pub text: &'a str,
    pub digits: usize,
}

/// Whether a character stands between two columns.
pub(super) fn is_separator(each: char) -> bool {
    each.is_whitespace() || matches!(each, ',' | ';' | ':' | '=' | '|' | '"')
}

pub(super) fn fields(line: &str) -> impl Iterator<Item = &str> {
    line.split(|each| is_separator(each) || matches!(each, '[' | ']' | '(' | ')' | '{' | '}'))
        .filter(|field| !field.is_empty())
}

impl Radix {
    pub fn name(self) -> &'static str {
        if self == Self::Binary { "0 and 1" } else { "hex digits" }
    }

    pub fn has(self, byte: u8) -> bool {
        if self == Self::Binary { byte & !1 == b'0' } else { byte.is_ascii_hexdigit() }
    }

    pub fn count(self, text: &str) -> usize {
        text.bytes().filter(|&byte| self.has(byte)).count()
    }

    /// The first character that has no place in a word.
    pub fn stray(self, text: &str) -> Option<char> {
        let at = text.bytes().position(|byte| !self.has(byte) && byte != b'_')?;
        text[at..].chars().next()
    }

    pub fn words(self, line: &str) -> impl Iterator<Item = Word<'_>> {
        fields(line).filter_map(move |field| {
            let (text, place) = (self.bare(field), line.substr_range(field)?.into());
            let word =
                self.stray(text).is_none().then(|| Word { place, text, digits: self.count(text) });
            word.filter(|word| word.digits > 0)
        })
    }

    /// A field without what marks it as a number or a string: `0x1f`, `8'h1f`, `b'1f'` or `\x1f`.
    pub fn bare(self, field: &str) -> &str {
        let field = field.trim_matches('\'');
        let (sized, prefixes) = match self {
            Self::Binary => ("'b", &["0b", "b'"][..]),
            Self::Hex => ("'h", &["0x", "x'", "b'", r"\x", r"\\x"][..]),
        };
        let after_size = field.trim_start_matches(|each: char| each.is_ascii_digit());
        let plain = || prefixes.iter().find_map(|prefix| after(prefix, field));
        after(sized, after_size).or_else(plain).unwrap_or(field)
    }

    /// Packs `digits`, and says whether they were all digits. Hex that starts with bit 0 gives bytes
    /// in the big order, and all else in the little one.
    #[inline]
    pub fn pack(self, digits: &[u8], order: BitZero, packed: &mut [u8]) -> bool {
        match (self, order) {
            (Self::Binary, BitZero::Last) => pack_from_the_right(digits, packed),
            (Self::Binary, _) => pack_from_the_left(digits, packed),
            (Self::Hex, _) => pack_hex(digits, order == BitZero::Last, packed),
        }
    }
}

/// What follows `prefix` in `text`, whatever its letter case.
fn after<'a>(prefix: &str, text: &'a str) -> Option<&'a str> {
    let (start, rest) = text.split_at_checked(prefix.len())?;
    start.eq_ignore_ascii_case(prefix).then_some(rest)
}

const ONES: u64 = u64::from_le_bytes([1; 8]);
const ZEROS: u64 = u64::from_le_bytes([b'0'; 8]);

fn pack_from_the_right(digits: &[u8], packed: &mut [u8]) -> bool {
    let (rest, eights) = digits.as_rchunks();
    pack_binary(eights.iter().rev().map(|&eight| u64::from_be_bytes(eight)), rest.iter(), packed)
}

fn pack_from_the_left(digits: &[u8], packed: &mut [u8]) -> bool {
    let (eights, rest) = digits.as_chunks();
    pack_binary(eights.iter().map(|&eight| u64::from_le_bytes(eight)), rest.iter().rev(), packed)
}

/// `eights` have their lowest digit in the lowest byte, and the `rest` come highest first.
#[inline]
fn pack_binary<'a>(
    eights: impl ExactSizeIterator<Item = u64>,
    rest: impl Iterator<Item = &'a u8>,
    packed: &mut [u8],
) -> bool {
    let mut strays = 0;
    let mut gather = |eight: u64| {
        strays |= eight & !ONES ^ ZEROS;
        // The product brings the lowest bit of each byte into the top byte.
        ((eight & ONES).wrapping_mul(0x0102_0408_1020_4080) >> 56) as u8
    };
    let (whole, last) = packed.split_at_mut(eights.len());
    whole.iter_mut().zip(eights).for_each(|(byte, eight)| *byte = gather(eight));
    last.fill(gather(rest.fold(ZEROS, |eight, &digit| eight << 8 | u64::from(digit))));
    strays == 0
}

fn pack_hex(digits: &[u8], from_the_right: bool, packed: &mut [u8]) -> bool {
    let outcome = match (digits.len() % 2, from_the_right) {
        (0, _) => const_hex::decode_to_slice(digits, packed),
        (_, true) => const_hex::decode_to_slice([b"0", digits].concat(), packed),
        (_, false) => const_hex::decode_to_slice([digits, b"0"].concat(), packed),
    };
    if from_the_right {
        packed.reverse();
    }
    outcome.is_ok()
}
