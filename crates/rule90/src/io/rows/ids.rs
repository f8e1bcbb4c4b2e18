//! The ids beside rows, which become the names of their items.

use std::borrow::Cow;

use foldhash::HashSet;
use unicode_normalization::UnicodeNormalization;

use super::digits::{DELIMITERS, is_separator};
use crate::runtime::memory;
use crate::{Names, Result, limits};

/// What an id takes besides its text, in the search for repeats.
const BYTES_AN_ID: usize = 120;

#[derive(Default)]
pub(super) struct Ids {
    text: Vec<u8>,
    /// Where the id of each row ends, up to the last row that has one.
    ends: Vec<usize>,
}

impl Ids {
    /// Notes the id beside the word of the row `index`, which is on line `number`.
    pub fn push(&mut self, index: usize, sides: [&str; 2], number: usize) -> Result<()> {
        let id = first_cell(sides);
        if id.is_empty() {
            return Ok(());
        }
        require!(
            !id.contains(['\0', char::REPLACEMENT_CHARACTER]),
            "line {number} is not UTF-8 text: save the file as UTF-8"
        );
        let more = index + 1 - self.ends.len();
        memory::reserve(&mut self.ends, more)?;
        memory::reserve(&mut self.text, id.len())?;
        self.ends.resize(index, self.text.len());
        self.text.extend(id.as_bytes());
        self.ends.push(self.text.len());
        Ok(())
    }

    /// The names of `count` rows, if any has an id. Names have to differ, so an id that is missing
    /// or repeats another is followed by its index.
    pub fn names(&self, count: usize) -> Result<Option<Names>> {
        if self.ends.is_empty() {
            return Ok(None);
        }
        let text = str::from_utf8(&self.text).expect("it is made of strings");
        let end = |rows: usize| {
            rows.checked_sub(1).map_or(0, |last| *self.ends.get(last).unwrap_or(&text.len()))
        };
        let ids = || (0..count).map(|index| &text[end(index)..end(index + 1)]);
        let made_unique = |_| {
            limits::check_memory(count, BYTES_AN_ID + 2 * text.len() / count)?;
            let mut seen = HashSet::default();
            Names::new(ids().enumerate().map(|(index, id)| match id {
                "" => format!("(item {index})"),
                _ if seen.insert(id.nfc().collect::<String>()) => id.into(),
                _ => format!("{id} (item {index})"),
            }))
        };
        Names::new(ids()).or_else(made_unique).map(Some)
    }
}

/// The first column of a line, of which these are the parts before and after the word.
fn first_cell([before, after]: [&str; 2]) -> Cow<'_, str> {
    let (side, gap) = match before.trim_end_matches(is_separator) {
        "" => (after, &after[..after.len() - after.trim_start_matches(is_separator).len()]),
        text => (before, &before[text.len()..]),
    };
    let cell = side.trim_start_matches(is_separator);
    if side[..side.len() - cell.len()].ends_with('"') {
        return unquoted(cell).into();
    }
    match gap.chars().find(|each| DELIMITERS.contains(each)) {
        Some(end) => cell.split_once(end).map_or(cell, |(cell, _)| cell).trim_end().into(),
        None => cell.trim_end_matches(is_separator).into(),
    }
}

/// The text up to the closing quote. As in CSV, two quotes stand for one.
fn unquoted(mut text: &str) -> String {
    let mut id = String::new();
    while let Some((part, rest)) = text.split_once('"') {
        id += part;
        let Some(rest) = rest.strip_prefix('"') else { return id };
        id.push('"');
        text = rest;
    }
    id + text
}
