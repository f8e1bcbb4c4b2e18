//! Results on standard output: a table for people, or JSON lines for programs.

use std::fmt::{Display, Write as _};
use std::io::{self, BufWriter, Stdout, Write};
use std::iter::repeat_n;
use std::mem::take;
use std::path::PathBuf;

use rule90::{CodebookOf, Distance, Judge};
use serde_json::Value;
use unicode_width::UnicodeWidthStr;

pub struct Report {
    pub json: bool,
    out: BufWriter<Stdout>,
    /// The table so far, its heading first: a line for each row, and a tab after each cell. No cell
    /// holds either. The columns' widths are known only at the end.
    table: String,
    widths: Vec<usize>,
    /// Whether something was not found.
    pub missed: bool,
}

impl Report {
    pub fn new(json: bool) -> Self {
        Self {
            json,
            out: BufWriter::with_capacity(1 << 16, io::stdout()),
            table: String::new(),
            widths: Vec::new(),
            missed: false,
        }
    }

    /// Starts a table with these columns.
    pub fn heading(&mut self, columns: impl IntoIterator<Item: Display>) {
        self.add_row(columns);
    }

    /// Reports one result: as `object`, or as `rows` of the table.
    pub fn result<R: IntoIterator<Item = Vec<String>>>(
        &mut self,
        object: impl FnOnce() -> Value,
        rows: impl FnOnce() -> R,
    ) -> io::Result<()> {
        if self.json {
            serde_json::to_writer(&mut self.out, &object())?;
            return writeln!(self.out);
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

    pub fn add_row(&mut self, cells: impl IntoIterator<Item: Display>) {
        if self.json {
            return;
        }
        for (column, cell) in cells.into_iter().enumerate() {
            let start = self.table.len();
            let _ = write!(self.table, "{cell}"); // A string takes all that it is given.
            if self.table[start..].contains(char::is_control) {
                let cell = self.table.split_off(start);
                self.table += &inert(cell);
            }
            self.widths.resize(self.widths.len().max(column + 1), 0);
            self.widths[column] = self.widths[column].max(width(&self.table[start..]));
            self.table.push('\t');
        }
        self.table.push('\n');
    }

    pub fn finish(&mut self) -> io::Result<()> {
        let (widths, mut line) = (take(&mut self.widths), String::new());
        for row in take(&mut self.table).lines() {
            line.clear();
            for (cell, column) in row.split_terminator('\t').zip(&widths) {
                line += cell;
                line.extend(repeat_n(' ', column + 2 - width(cell)));
            }
            self.out.write_all(line.trim_end().as_bytes())?;
            self.out.write_all(b"\n")?;
        }
        self.out.flush()
    }
}

/// The columns that a terminal gives to `cell`.
fn width(cell: &str) -> usize {
    if cell.is_ascii() { cell.len() } else { cell.width() }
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
pub fn label(book: &CodebookOf<impl Judge>, index: usize) -> String {
    book.name(index).map_or_else(|| index.to_string(), String::from)
}

/// A count of bits as it is, or one minus a cosine to six places.
pub fn distance(distance: impl Distance) -> Value {
    match serde_json::json!(distance) {
        Value::Number(number) if number.is_f64() => millionths(distance.into()),
        count => count,
    }
}

pub fn millionths(number: f64) -> Value {
    ((number * 1e6).round() / 1e6).into()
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

/// A heading for each codebook: its file's name.
pub fn columns(books: &[PathBuf]) -> impl Iterator<Item = String> {
    books.iter().map(|path| path.file_stem().unwrap_or_default().to_string_lossy().into())
}
