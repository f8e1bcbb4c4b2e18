//! Rows of 0 and 1, as Verilog's `$readmemb` takes them: one word a line, with bit 0 last.

use rule90_core::bits;

use super::export::SIGNATURE;
use super::text::Text;
use crate::{Growth, Hypervector, Result, Steps};

/// Fewer digits than this may well be a name.
const TELLTALE_DIGITS: usize = 32;

/// Whether the text is meant as rows. One line is enough, so that a faulty image is reported and
/// not taken for a list of names.
pub(super) fn looks_like(text: &Text) -> bool {
    let is_row = |line: &str| {
        line.bytes().all(|byte| b"01_ \t,;\"".contains(&byte))
            && digits(line).count() >= TELLTALE_DIGITS
    };
    text.lines().next().is_some_and(|(line, _)| line.contains(SIGNATURE))
        || words(text).any(|(word, _)| is_row(word))
}

pub(super) fn read(text: &Text) -> Result<Hypervector> {
    let (first, first_number) =
        words(text).next().ok_or_else(|| invalid!("there are no rows of 0 and 1 in it"))?;
    let dim = digits(first).count();
    for (word, number) in words(text) {
        if let Some(stray) = word.chars().find(|each| !matches!(each, '0' | '1' | '_')) {
            return Err(invalid!(
                "line {number} has {stray:?}, where a row is one unbroken word of 0 and 1, \
                 and a comment starts with //"
            ));
        }
        let len = digits(word).count();
        require!(len == dim, "line {number} has {len} digits, and line {first_number} has {dim}");
    }
    let count = words(text).count();
    if let Some(stated) = setting::<usize>(text, "COUNT") {
        require!(stated == count, "it has {count} rows, but its heading says COUNT = {stated}");
    }
    let mut rows = Hypervector::zeros(count, dim)?;
    for (index, (word, _)) in words(text).enumerate() {
        let row = rows.row_mut(index);
        for (at, one) in digits(word).rev().enumerate() {
            if one {
                bits::toggle(row, at);
            }
        }
    }
    Ok(rows)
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

/// The lines without their comments, and their numbers.
fn words<'a>(text: &'a Text) -> impl Iterator<Item = (&'a str, usize)> {
    let word = |line: &'a str| line.split_once("//").map_or(line, |(word, _)| word.trim_end());
    text.lines()
        .map(move |(line, number)| (word(line), number))
        .filter(|(word, _)| !word.is_empty())
}

fn digits(word: &str) -> impl DoubleEndedIterator<Item = bool> {
    word.bytes().filter(|byte| matches!(byte, b'0' | b'1')).map(|byte| byte == b'1')
}
