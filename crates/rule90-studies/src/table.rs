//! Tidy tables: a row for each measured point.

use std::io::{self, Write};

use serde_json::{Map, Value};

use crate::Estimate;

/// The cells of one row, by column.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Row(Map<String, Value>);

impl Row {
    pub(crate) fn of(object: Value) -> Self {
        if let Value::Object(cells) = object { Self(cells) } else { Self::default() }
    }

    /// Adds the column `name`, with its interval in `name_low` and `name_high`.
    pub(crate) fn with(mut self, name: &str, Estimate { value, low, high }: Estimate) -> Self {
        let cells = [("", value), ("_low", low), ("_high", high)];
        self.0.extend(cells.map(|(ending, cell)| (format!("{name}{ending}"), cell.into())));
        self
    }

    /// The cell in `column`, unless it is empty.
    pub fn get(&self, column: &str) -> Option<&Value> {
        self.0.get(column).filter(|cell| !cell.is_null())
    }

    /// The cell in `column`, if it is a number.
    pub fn number(&self, column: &str) -> Option<f64> {
        self.get(column)?.as_f64()
    }

    /// The cell in `column` as text, which is empty for an empty cell.
    pub fn text(&self, column: &str) -> String {
        let text = |cell: &Value| cell.as_str().map_or_else(|| cell.to_string(), String::from);
        self.get(column).map_or_default(text)
    }
}

/// What a study measured. A column `x` has its 95% interval in `x_low` and `x_high`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Table(Vec<Row>);

impl Table {
    pub(crate) fn push(&mut self, row: Row) {
        self.0.push(row);
    }

    /// The rows.
    pub fn rows(&self) -> &[Row] {
        &self.0
    }

    /// The names of the columns, in the order that rows first use them.
    pub fn columns(&self) -> Vec<&str> {
        distinct(self.0.iter().flat_map(|row| row.0.keys().map(String::as_str)))
    }

    /// The table as a JSON object, with an array for each column.
    pub fn to_json(&self) -> Value {
        let cells = |name| self.0.iter().map(move |row| row.get(name).cloned());
        self.columns().into_iter().map(|name| (name, cells(name).collect::<Value>())).collect()
    }

    /// Writes the table as CSV.
    pub(crate) fn write_csv(&self, out: impl Write) -> io::Result<()> {
        let (mut out, columns) = (csv::Writer::from_writer(out), self.columns());
        out.write_record(&columns)?;
        for row in &self.0 {
            out.write_record(columns.iter().map(|column| row.text(column)))?;
        }
        out.flush()
    }
}

/// The few distinct `values`, in the order that they first come.
pub(crate) fn distinct<T: PartialEq>(values: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut seen = Vec::new();
    for value in values {
        if !seen.contains(&value) {
            seen.push(value);
        }
    }
    seen
}
