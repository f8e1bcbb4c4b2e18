//! Results on standard output: a table for people, or JSON lines for programs.

use std::io::{self, BufWriter, Stdout, Write};

use serde_json::Value;
use unicode_width::UnicodeWidthStr;

pub struct Report {
    pub json: bool,
    out: BufWriter<Stdout>,
    /// The table so far, its heading first. Widths are known only at the end.
    table: Vec<Vec<String>>,
    /// Whether something was not found.
    pub missed: bool,
}

impl Report {
    pub fn new(json: bool) -> Self {
        Self { json, out: BufWriter::new(io::stdout()), table: Vec::new(), missed: false }
    }

    /// Starts a table with these columns.
    pub fn heading(&mut self, columns: impl IntoIterator<Item: ToString>) {
        self.add_row(columns);
    }

    /// Reports one result: as `object`, or as `rows` of the table.
    pub fn result<R: IntoIterator<Item = Vec<String>>>(
        &mut self,
        object: impl FnOnce() -> Value,
        rows: impl FnOnce() -> R,
    ) -> io::Result<()> {
        if self.json {
            return writeln!(self.out, "{}", object());
        }
        rows().into_iter().for_each(|row| self.add_row(row));
        Ok(())
    }

    /// Reports an object's fields: in a table, one a line.
    pub fn facts(&mut self, object: Value) -> io::Result<()> {
        let fields = object
            .as_object()
            .cloned()
            .unwrap_or_default()
            .into_iter()
            .filter(|(_, value)| !value.is_null());
        let text = |value: Value| value.as_str().map_or_else(|| value.to_string(), String::from);
        if !self.table.is_empty() {
            self.add_row([""; 0]);
        }
        self.result(
            || object,
            || fields.map(|(name, value)| vec![name.replace('_', " "), text(value)]),
        )
    }

    /// Prints the table so far, if there is one, so that the next has widths of its own.
    pub fn next_table(&mut self) -> io::Result<()> {
        if !self.table.is_empty() {
            self.add_row([""; 0]);
        }
        self.finish()
    }

    pub fn add_row(&mut self, cells: impl IntoIterator<Item: ToString>) {
        if !self.json {
            self.table.push(cells.into_iter().map(|cell| inert(cell.to_string())).collect());
        }
    }

    pub fn finish(&mut self) -> io::Result<()> {
        let mut widths = vec![0; self.table.iter().map(Vec::len).max().unwrap_or(0)];
        for row in &self.table {
            widths.iter_mut().zip(row).for_each(|(width, cell)| *width = cell.width().max(*width));
        }
        for row in self.table.drain(..) {
            let cells = row
                .iter()
                .zip(&widths)
                .map(|(cell, width)| cell.clone() + &" ".repeat(width + 2 - cell.width()));
            writeln!(self.out, "{}", cells.collect::<String>().trim_end())?;
        }
        self.out.flush()
    }
}

/// Spells out control characters, so that a name cannot break the table or steer the terminal.
pub fn inert(text: String) -> String {
    if !text.contains(char::is_control) {
        return text;
    }
    text.chars()
        .map(|each| if each.is_control() { each.escape_default().to_string() } else { each.into() })
        .collect()
}

/// An item's name, or else its index.
pub fn label(book: &rule90::Codebook, index: usize) -> String {
    book.name(index).map_or_else(|| index.to_string(), String::from)
}

/// A verdict in a word or two.
pub fn verdict(found: bool, ambiguous: bool) -> String {
    match (found, ambiguous) {
        (true, false) => "found",
        (true, true) => "ambiguous",
        (false, _) => "not found",
    }
    .into()
}

/// A score without the digits that mean nothing.
pub fn hundredths(score: f32) -> f64 {
    (f64::from(score) * 100.0).round() / 100.0
}
