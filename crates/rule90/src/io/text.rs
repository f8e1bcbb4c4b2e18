//! The lines of a text, and lists of names.

use std::borrow::Cow;

use encoding_rs::Encoding;
use foldhash::HashMap;
use unicode_normalization::UnicodeNormalization;

use crate::Result;
use crate::limits::MAX_NAME_BYTES;

/// UTF-8, or UTF-16 with a byte-order mark.
pub(super) struct Text<'a> {
    text: Cow<'a, str>,
    encoding: &'static Encoding,
    malformed: bool,
}

impl<'a> Text<'a> {
    pub fn decode(bytes: &'a [u8]) -> Self {
        let (text, encoding, malformed) = encoding_rs::UTF_8.decode(bytes);
        Self { text, encoding, malformed }
    }

    /// The trimmed lines with their numbers, without the blank ones.
    pub fn lines(&self) -> impl Iterator<Item = (&str, usize)> {
        let blank =
            |each: char| each.is_whitespace() || matches!(each, '\u{feff}' | '\u{200b}' | '\u{1a}');
        let lines = self.text.lines().flat_map(|line| line.split('\r'));
        lines
            .map(move |line| line.trim_matches(blank))
            .zip(1..)
            .filter(|(line, _)| !line.is_empty())
    }

    /// One name a line.
    pub fn names(&self) -> Result<Vec<String>> {
        let (mut names, mut lines_by_name) = (Vec::new(), HashMap::default());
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
            let name: String = if name.is_ascii() { name.into() } else { name.nfc().collect() };
            if let Some(first) = lines_by_name.insert(name.clone(), number) {
                return Err(invalid!(
                    "the name {name:?} is on both line {first} and line {number}"
                ));
            }
            names.push(name);
        }
        require!(!names.is_empty(), "there are no names in it");
        Ok(names)
    }
}
