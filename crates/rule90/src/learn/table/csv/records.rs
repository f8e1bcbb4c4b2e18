//! The rows of a CSV text.

use csv::StringRecord;

use crate::file::trim;

/// A cell without stray blanks, and without the quotes that a blank before them kept in.
pub fn clean(cell: &str) -> &str {
    let trimmed = trim(cell);
    let quoted = trimmed.strip_circumfix('"', '"');
    quoted.filter(|_| !cell.starts_with('"')).map_or(trimmed, str::trim)
}

/// The rows that are not empty, each with the number of its line.
pub fn records(text: &str, delimiter: u8) -> impl Iterator<Item = (usize, StringRecord)> {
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
