//! Rows of 0 and 1, as Verilog's `$readmemb` takes them: one word a line, with bit 0 last.

use super::export::SIGNATURE;
use super::text::Text;
use crate::runtime::memory;
use crate::{Growth, Hypervector, Result, Steps, limits};

/// Fewer digits than this may well be a name.
const TELLTALE_DIGITS: usize = 32;

/// Whether the text is meant as rows. One line is enough, so that a faulty image is reported and
/// not taken for a list of names.
pub(super) fn looks_like(text: &Text) -> bool {
    let is_row = |word: &str| {
        word.bytes().all(|byte| b"01_ \t,;\"".contains(&byte))
            && count_digits(word) >= TELLTALE_DIGITS
    };
    text.lines().next().is_some_and(|(line, _)| line.contains(SIGNATURE))
        || text.lines().any(|(line, _)| line.len() >= TELLTALE_DIGITS && is_row(word(line)))
}

pub(super) fn read(text: &Text) -> Result<Hypervector> {
    let mut lines = text.lines().filter(|(line, _)| !line.starts_with("//")).peekable();
    let &(first, first_number) =
        lines.peek().ok_or_else(|| invalid!("there are no rows of 0 and 1 in it"))?;
    check_characters(word(first), first_number)?;
    let (dim, mut packed) = (count_digits(word(first)), Vec::new());
    limits::check_dim(dim)?;

    let each = dim.div_ceil(8);
    for (line, number) in lines {
        let start = packed.len();
        memory::reserve(&mut packed, each)?;
        packed.resize(start + each, 0);
        if line.len() != dim || !pack(line.as_bytes(), &mut packed[start..]) {
            check_characters(word(line), number)?;
            let len = count_digits(word(line));
            require!(
                len == dim,
                "line {number} has {len} digits, and line {first_number} has {dim}"
            );
            pack(word(line).replace('_', "").as_bytes(), &mut packed[start..]);
        }
    }
    let count = packed.len() / each;
    if let Some(stated) = setting::<usize>(text, "COUNT") {
        require!(stated == count, "it has {count} rows, but its heading says COUNT = {stated}");
    }
    Hypervector::from_packed(&packed, dim)
}

/// Packs `digits`, the last one first, and says whether they were all 0 or 1.
fn pack(digits: &[u8], packed: &mut [u8]) -> bool {
    const ONES: u64 = u64::from_le_bytes([1; 8]);
    let (first, eights) = digits.as_rchunks();
    let zeros = ONES * u64::from(b'0');
    let first = first.iter().fold(zeros, |eight, &digit| eight << 8 | u64::from(digit));
    let mut strays = 0;
    let mut gather = |eight: u64| {
        strays |= eight & !ONES ^ zeros;
        // The product brings the lowest bit of each byte into the top byte.
        ((eight & ONES).wrapping_mul(0x0102_0408_1020_4080) >> 56) as u8
    };
    let (whole, rest) = packed.split_at_mut(eights.len());
    for (byte, &eight) in whole.iter_mut().zip(eights.iter().rev()) {
        *byte = gather(u64::from_be_bytes(eight));
    }
    rest.fill(gather(first));
    strays == 0
}

fn check_characters(word: &str, number: usize) -> Result<()> {
    match word.chars().find(|each| !matches!(each, '0' | '1' | '_')) {
        Some(stray) => Err(invalid!(
            "line {number} has {stray:?}, where a row is one unbroken word of 0 and 1, \
             and a comment starts with //"
        )),
        None => Ok(()),
    }
}

/// How the rows grow, if they are seeds under the heading that `export` writes.
pub(super) fn growth(text: &Text) -> Option<Growth> {
    let steps =
        if setting(text, "POWERS_OF_TWO")? { Steps::PowersOfTwo } else { Steps::Consecutive };
    Some(Growth {
        seed_bits: setting(text, "SEED_BITS")?,
        steps,
        ..Growth::to(setting(text, "DIM")?)
    })
}

fn setting<T: std::str::FromStr>(text: &Text, name: &str) -> Option<T> {
    let mut heading = text.lines().map_while(|(line, _)| line.strip_prefix("// "));
    heading.next().filter(|title| title.contains(SIGNATURE))?;
    heading.find_map(|line| line.strip_prefix(name)?.strip_prefix(" = ")?.parse().ok())
}

/// A line without its comment.
fn word(line: &str) -> &str {
    line.split_once("//").map_or(line, |(word, _)| word.trim_end())
}

fn count_digits(word: &str) -> usize {
    word.bytes().filter(|byte| matches!(byte, b'0' | b'1')).count()
}
