//! The lines of a text, and lists of names.

use std::borrow::Cow;
use std::ops::ControlFlow;

use encoding_rs::Encoding;

use super::Contents;
use crate::codebook::Names;
use crate::file::{BLOCK_BYTES, Source, trim};
use crate::limits::{self, MAX_NAME_BYTES};
use crate::{Error, Result};

/// A line has to end within so many bytes, which hold the longest row and an id.
const MAX_LINE_BYTES: usize = 2 * limits::MAX_DIM;

/// The text in UTF-8, or in UTF-16 with a byte-order mark. With it come that encoding, and whether
/// any of it was malformed.
fn decode(bytes: &[u8]) -> Result<(Cow<'_, str>, &'static Encoding, bool)> {
    // Anything but UTF-8 is copied, and can grow.
    limits::check_memory(bytes.len(), 4)
        .or_else(|lack| str::from_utf8(bytes).map(drop).or(Err(lack)))?;
    Ok(encoding_rs::UTF_8.decode(bytes))
}

/// The lines of `text`, trimmed. Any kind of line break ends one.
fn lines(text: &str) -> impl Iterator<Item = &str> {
    let mut start = 0;
    let ends = memchr::memchr2_iter(b'\n', b'\r', text.as_bytes()).chain([text.len()]);
    let ends = ends.filter(|&end| !text.as_bytes()[end..].starts_with(b"\r\n"));
    ends.map(move |end| trim(&text[std::mem::replace(&mut start, end + 1)..end]))
}

/// The lines that are not blank, with their numbers.
fn filled(text: &str) -> impl Iterator<Item = (&str, usize)> {
    lines(text).zip(1_usize..).filter(|(line, _)| !line.is_empty())
}

/// The text, if its lines are fit to be names.
fn checked(bytes: &[u8]) -> Result<Cow<'_, str>> {
    let (text, encoding, malformed) = decode(bytes)?;
    for (name, number) in filled(&text) {
        let (len, encoding) = (name.len(), encoding.name());
        require!(
            len <= MAX_NAME_BYTES,
            "line {number} has {len} bytes, and a name can have {MAX_NAME_BYTES}"
        );
        let garbled = name.contains('\0') || malformed && name.contains('\u{fffd}');
        require!(!garbled, "line {number} is not {encoding} text: save the file as UTF-8");
    }
    Ok(text)
}

pub(super) fn numbered_lines(bytes: &[u8]) -> Result<Vec<(String, usize)>> {
    Ok(filled(&checked(bytes)?).map(|(line, number)| (line.into(), number)).collect())
}

/// One name for each line that is not blank.
pub(super) fn names(bytes: &[u8]) -> Result<Names> {
    let text = checked(bytes)?;
    let numbered = || filled(&text);
    require!(numbered().next().is_some(), "there are no names in it");
    Names::new(numbered().map(|(name, _)| name)).map_err(|error| {
        let Error::DuplicateName { name, first, second } = error else { return error };
        let line = |item| numbered().nth(item).map_or(0, |(_, number)| number);
        invalid!("the name {name:?} is on both line {} and line {}", line(first), line(second))
    })
}

/// Shows `visit` each line that is not blank, with its number, until it breaks. A large file of
/// UTF-8 is read a block at a time. A line that is too long is shown cut, and is the last.
pub(super) fn each_line(
    contents: &Contents,
    mut visit: impl FnMut(&str, usize) -> Result<ControlFlow<()>>,
) -> Result<()> {
    let utf8 = Encoding::for_bom(&contents.get(0..2)?).is_none();
    let (size, mut scratch) = (contents.size(), Vec::new());
    let (mut start, mut step, mut number) = (0, if utf8 { BLOCK_BYTES } else { size }, 0);
    while start < size {
        let mut block = contents.read(start..size.min(start + step), &mut scratch)?;
        let mut is_cut = false;
        if start + step < size {
            // A carriage return at the very end may be half of a line break.
            let breaks = &block[..block.len() - usize::from(block.ends_with(b"\r"))];
            match memchr::memrchr2(b'\n', b'\r', breaks) {
                Some(last) => block = &block[..=last],
                None if step >= MAX_LINE_BYTES => is_cut = true,
                None => {
                    step *= 2;
                    continue;
                }
            }
        }
        for line in lines(&decode(block)?.0) {
            number += 1;
            if !line.is_empty() && visit(line, number)?.is_break() {
                return Ok(());
            }
        }
        require!(!is_cut, "line {number} is longer than {MAX_LINE_BYTES} bytes");
        // What follows the block's last line break is the start of the next line.
        (start, number) = (start + block.len(), number - 1);
        crate::checkpoint()?;
    }
    Ok(())
}
