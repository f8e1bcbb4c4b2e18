//! Lists of names, one a line.

use foldhash::HashMap;
use unicode_normalization::UnicodeNormalization;

use crate::Result;
use crate::limits::MAX_NAME_BYTES;

/// The trimmed lines of a text, without the blank ones. It is UTF-8, or UTF-16 with a byte-order mark.
pub(super) fn names(bytes: &[u8]) -> Result<Vec<String>> {
    let (text, encoding, malformed) = encoding_rs::UTF_8.decode(bytes);
    let (mut names, mut lines_by_name) = (Vec::new(), HashMap::default());
    for (line, number) in text.lines().flat_map(|line| line.split('\r')).zip(1..) {
        let name = line.trim_matches(|each: char| {
            each.is_whitespace() || matches!(each, '\u{feff}' | '\u{200b}' | '\u{1a}')
        });
        require!(
            name.len() <= MAX_NAME_BYTES,
            "line {number} has {} bytes, and a name can have {MAX_NAME_BYTES}",
            name.len()
        );
        let unreadable =
            name.contains('\0') || (malformed && name.contains(char::REPLACEMENT_CHARACTER));
        require!(
            !unreadable,
            "line {number} is not {} text: save the file as UTF-8",
            encoding.name()
        );
        if !name.is_empty() {
            let name: String = if name.is_ascii() { name.into() } else { name.nfc().collect() };
            if let Some(first) = lines_by_name.insert(name.clone(), number) {
                return Err(invalid!(
                    "the name {name:?} is on both line {first} and line {number}"
                ));
            }
            names.push(name);
        }
    }
    require!(!names.is_empty(), "there are no names in it");
    Ok(names)
}
