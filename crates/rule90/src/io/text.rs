//! The lines of a text, and lists of names.

use std::borrow::Cow;
use std::ops::ControlFlow;

use encoding_rs::Encoding;
use foldhash::HashMap;
use unicode_normalization::UnicodeNormalization;

use super::Contents;
use crate::codebook::Names;
use crate::file::{BLOCK_BYTES, Source};
use crate::limits::{self, MAX_NAME_BYTES};
use crate::{Error, Result};

/// What a name takes besides its text, in the search for repeats.
const BYTES_A_NAME: usize = 120;

/// A line has to end within so many bytes, which hold the longest row and an id.
const MAX_LINE_BYTES: usize = 2 * limits::MAX_DIM;

/// UTF-8, or UTF-16 with a byte-order mark.
pub(super) struct Text<'a> {
    text: Cow<'a, str>,
    encoding: &'static Encoding,
    malformed: bool,
}

impl<'a> Text<'a> {
    pub fn decode(bytes: &'a [u8]) -> Result<Self> {
        // Anything but UTF-8 is copied, and can grow.
        limits::check_memory(bytes.len(), 4)
            .or_else(|lack| str::from_utf8(bytes).map(drop).or(Err(lack)))?;
        let (text, encoding, malformed) = encoding_rs::UTF_8.decode(bytes);
        Ok(Self { text, encoding, malformed })
    }

    /// The trimmed lines with their numbers, without the blank ones.
    fn lines(&self) -> impl Iterator<Item = (&str, usize)> {
        self.all_lines().zip(1..).filter(|(line, _)| !line.is_empty())
    }

    fn all_lines(&self) -> impl Iterator<Item = &str> {
        let (text, mut start) = (&*self.text, 0);
        let ends = memchr::memchr2_iter(b'\n', b'\r', text.as_bytes()).chain([text.len()]);
        let ends = ends.filter(|&end| !text.as_bytes()[end..].starts_with(b"\r\n"));
        ends.map(move |end| trimmed(&text[std::mem::replace(&mut start, end + 1)..end]))
    }

    /// One name a line.
    pub fn names(&self) -> Result<Names> {
        let mut count = 0;
        for (name, number) in self.lines() {
            require!(
                name.len() <= MAX_NAME_BYTES,
                "line {number} has {} bytes, and a name can have {MAX_NAME_BYTES}",
                name.len()
            );
            let unreadable = name.contains('\0')
                || (self.malformed && name.contains(char::REPLACEMENT_CHARACTER));
            require!(
                !unreadable,
                "line {number} is not {} text: save the file as UTF-8",
                self.encoding.name()
            );
            count += 1;
        }
        require!(count > 0, "there are no names in it");
        Names::new(self.lines().map(|(name, _)| name)).map_err(|error| {
            let room = limits::check_memory(count, BYTES_A_NAME + 2 * self.text.len() / count);
            room.ok().and_then(|()| self.repeated_name()).unwrap_or(error)
        })
    }

    /// The error for a name that is on two lines, which tells the lines.
    fn repeated_name(&self) -> Option<Error> {
        let mut lines_by_name = HashMap::default();
        self.lines().find_map(|(name, number)| {
            let name: String = name.nfc().collect();
            let first = lines_by_name.insert(name.clone(), number)?;
            Some(invalid!("the name {name:?} is on both line {first} and line {number}"))
        })
    }
}

/// Shows `visit` the lines of a text as [`Text::lines`] has them, until it breaks. A large file of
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
        for line in Text::decode(block)?.all_lines() {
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

#[inline]
fn trimmed(line: &str) -> &str {
    let is_blank =
        |each: char| each.is_whitespace() || matches!(each, '\u{feff}' | '\u{200b}' | '\u{1a}');
    match line.as_bytes() {
        [b'!'..=b'~', .., b'!'..=b'~'] => line,
        _ => line.trim_matches(is_blank),
    }
}
