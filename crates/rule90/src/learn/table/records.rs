//! The rows of a CSV text, and which of them is the header.

use csv::StringRecord;

use crate::learn::fold;
use crate::limits::MAX_NAME_BYTES;
use crate::{Error, Result};

const DELIMITERS: [u8; 4] = *b",;\t|";
/// The header is among this many rows at the top.
const TOP_ROWS: usize = 50;

/// A cell without stray blanks, and without the quotes that a blank before them kept in.
pub(super) fn clean(cell: &str) -> &str {
    if let [first, .., last] | [first @ last] = cell.as_bytes()
        && first.is_ascii_graphic()
        && last.is_ascii_graphic()
    {
        return cell;
    }
    let is_blank =
        |each: char| each.is_whitespace() || matches!(each, '\u{feff}' | '\u{200b}' | '\u{1a}');
    let trimmed = cell.trim_matches(is_blank);
    let quoted = trimmed.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    quoted.filter(|_| cell.starts_with(is_blank)).map_or(trimmed, str::trim)
}

/// A cell as a message shows it.
pub(super) fn quoted(cell: &str) -> String {
    match cell.char_indices().nth(40) {
        Some((end, _)) => format!("{:?}...", &cell[..end]),
        None => format!("{cell:?}"),
    }
}

fn filled(row: &StringRecord) -> usize {
    row.iter().filter(|cell| !clean(cell).is_empty()).count()
}

/// The rows that are not empty, each with the number of its line.
pub(super) fn records(text: &str, delimiter: u8) -> impl Iterator<Item = (usize, StringRecord)> {
    let mut builder = csv::ReaderBuilder::new();
    builder.has_headers(false).flexible(true).delimiter(delimiter);
    let rows = builder.from_reader(text.as_bytes()).into_records();
    let rows = rows.map(|row| row.expect("any text in memory splits into rows"));
    rows.filter(|row| row.iter().any(|cell| !clean(cell).is_empty())).map(|row| {
        let start = row.position().expect("a row that was read has a place");
        // The place lies before any empty lines.
        let empty = text.bytes().skip(start.byte() as usize).take_while(|&byte| byte == b'\n');
        (start.line() as usize + empty.count(), row)
    })
}

/// The delimiter, and how many rows come before the header: the first that has a `wanted` name and
/// is about as wide as the table.
pub(super) fn find_header(text: &str, wanted: &[&str]) -> Result<(u8, usize)> {
    let keys: foldhash::HashSet<_> = wanted.iter().map(|name| fold::key(name)).collect();
    let (mut found, mut widest) = (Vec::new(), Vec::new());
    for delimiter in DELIMITERS {
        let top: Vec<_> = records(text, delimiter).take(TOP_ROWS).map(|(_, row)| row).collect();
        let width = top.iter().map(filled).max().unwrap_or(0);
        let mut wide = top.iter().enumerate().filter(|(_, row)| 2 * filled(row) > width).peekable();
        widest.extend(wide.peek().map(|&(_, row)| row.clone()));
        found.extend(wide.find_map(|(at, row)| {
            let names = row.iter().filter(|cell| cell.len() <= MAX_NAME_BYTES);
            let matches = names.filter(|cell| keys.contains(&fold::key(clean(cell)))).count();
            (matches > 0).then_some(((matches, filled(row)), (delimiter, at)))
        }));
    }
    let best = found.into_iter().rev().max_by_key(|&(merit, _)| merit);
    best.map(|(_, header)| header).ok_or_else(|| match widest.into_iter().max_by_key(filled) {
        Some(row) => no_column(wanted.first().unwrap_or(&""), row.iter().map(clean)),
        None => invalid!("it is empty"),
    })
}

pub(super) fn no_column<'a>(name: &str, header: impl Iterator<Item = &'a str>) -> Error {
    let mut names: Vec<_> = header.take(31).map(quoted).collect();
    if let Some(last) = names.get_mut(30) {
        *last = "and more".into();
    }
    invalid!("there is no column {name:?}: the header has {}", names.join(", "))
}
