//! Unicode normalization and case folding, at the speed of a table for most characters.

use std::sync::OnceLock;

use caseless::Caseless;
use unicode_normalization::char::canonical_combining_class;
use unicode_normalization::{IsNormalized, UnicodeNormalization, is_nfc_quick};

/// The most characters that are held back. No writing puts this many marks on a letter.
const MOST_HELD: usize = 256;

/// The form that Unicode's compatibility caseless match compares, composed again.
fn fold_slowly(text: impl Iterator<Item = char>) -> impl Iterator<Item = char> {
    text.nfd().default_case_fold().nfkd().default_case_fold().nfkc()
}

/// The folded form of a character, if it is one character that never joins what comes before it.
#[inline(always)]
fn fold_alone(character: char) -> Option<char> {
    type Page = Box<[Option<char>; 256]>;
    static PAGES: [OnceLock<Page>; 0x200] = [const { OnceLock::new() }; 0x200];
    let code = character as u32;
    match PAGES.get(code as usize / 256) {
        _ if character.is_ascii() => Some(character.to_ascii_lowercase()),
        Some(page) => {
            let at = |low| char::from_u32(code & !255 | low as u32).and_then(fold_uncached);
            page.get_or_init(|| Box::new(std::array::from_fn(at)))[code as usize % 256]
        }
        None => fold_uncached(character),
    }
}

#[cold]
fn fold_uncached(character: char) -> Option<char> {
    let stands_apart = |each: char| {
        each.nfkd().next().is_some_and(|first| {
            canonical_combining_class(first) == 0
                && is_nfc_quick([first].into_iter()) == IsNormalized::Yes
        })
    };
    let mut folded = fold_slowly([character].into_iter());
    let first = folded.next()?;
    (folded.next().is_none() && stands_apart(character) && stands_apart(first)).then_some(first)
}

/// Folds a text that comes in pieces, which may be cut anywhere. The result starts with a space.
pub(super) struct Folder {
    /// The latest character that stands apart, as it came and as folded.
    base: (char, char),
    /// What has followed it, and may yet join it.
    marks: Vec<char>,
}

impl Folder {
    pub fn new() -> Self {
        Self { base: (' ', ' '), marks: Vec::new() }
    }

    /// Appends to `folded` what is settled once `text` has come. A space settles everything.
    pub fn push(&mut self, text: &str, folded: &mut Vec<char>) {
        if let ([most @ .., last], true) =
            (text.as_bytes(), text.is_ascii() && self.marks.is_empty())
        {
            folded.push(self.base.1);
            folded.extend(most.iter().map(|byte| char::from(byte.to_ascii_lowercase())));
            self.base = (char::from(*last), char::from(last.to_ascii_lowercase()));
            return;
        }
        for character in text.chars() {
            match fold_alone(character) {
                Some(alone) if self.marks.is_empty() => {
                    folded.push(self.base.1);
                    self.base = (character, alone);
                }
                None if self.marks.len() < MOST_HELD => self.marks.push(character),
                alone => {
                    let held = [self.base.0].into_iter().chain(self.marks.drain(..));
                    folded.extend(fold_slowly(held));
                    self.base = (character, alone.unwrap_or(character));
                }
            }
        }
    }
}

/// `text` without outer blanks, and with one space for each inner run of them.
pub(super) fn tidy(text: impl Iterator<Item = char>) -> String {
    text.collect::<String>().split_whitespace().collect::<Vec<_>>().join(" ")
}

/// `text` in its composed form, and tidy.
pub(super) fn composed(text: &str) -> String {
    if is_plain(text) { text.into() } else { tidy(text.nfc()) }
}

/// Whether `text` is ASCII with no blanks, as most names and categories are.
pub(super) fn is_plain(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_graphic())
}

/// What the names of columns are matched by.
pub(super) fn key(text: &str) -> String {
    if is_plain(text) { text.to_ascii_lowercase() } else { tidy(fold_slowly(text.chars())) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_table_agrees_with_the_definition() {
        let neighbours = ["e", "\u{301}", "\u{1100}", "\u{1161}", "\u{9c7}", "\u{345}", "ß"];
        for (at, character) in ('\0'..='\u{1ffff}').enumerate() {
            let (before, after) = (neighbours[at % 7], neighbours[at / 7 % 7]);
            let (text, mut folded) = (format!("{before}{character}{after} "), Vec::new());
            Folder::new().push(&text, &mut folded);
            let expected = fold_slowly([' '].into_iter().chain(text.chars()));
            assert!(folded.into_iter().chain([' ']).eq(expected), "{text:?}");
        }
    }
}
