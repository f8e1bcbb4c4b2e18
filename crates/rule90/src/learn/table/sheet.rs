//! CSV files, as people save them.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use csv::StringRecord;
use unicode_normalization::UnicodeNormalization;

use super::numbers::{self, Decimal, is_missing};
use super::records::{clean, find_header, no_column, quoted, records};
use super::{Column, Table, TableClassifier, spelling};
use crate::learn::{TextReader, fold};
use crate::runtime::checkpoint;
use crate::{Error, Result};

/// A longer line is no row of a table, and its cells would take many times its size.
const MAX_LINE_BYTES: usize = 1 << 24;

/// The cells of a CSV file, below its header. Errors count rows as the lines of the file.
///
/// The delimiter and the header are found by the names that are wanted, so a title above the header
/// does no harm. Empty rows, and columns without a name, are passed over.
#[derive(Debug)]
pub struct Sheet {
    path: PathBuf,
    delimiter: u8,
    names: Vec<String>,
    /// The names, as they are matched.
    keys: Vec<String>,
    rows: Vec<(usize, StringRecord)>,
    stated: Option<Decimal>,
    /// The decimal mark that the file as a whole shows.
    shown: OnceCell<Option<Decimal>>,
}

impl Sheet {
    /// Reads a file whose header has some of the `wanted` names. Without a `decimal` mark, the
    /// numbers themselves have to show which it is.
    pub fn read(
        path: impl AsRef<Path>,
        wanted: &[impl AsRef<str>],
        decimal: Option<Decimal>,
    ) -> Result<Self> {
        let (path, mut text) = (path.as_ref(), String::new());
        let (mut reader, mut line_start) = (TextReader::open(path)?, 0);
        while let Some(piece) = reader.piece()? {
            if text.len() + piece.find('\n').unwrap_or(piece.len()) - line_start > MAX_LINE_BYTES {
                let (line, most) = (text.matches('\n').count() + 1, MAX_LINE_BYTES >> 20);
                return Err(invalid!("row {line} is longer than {most} MB").in_file(path));
            }
            line_start = piece.rfind('\n').map_or(line_start, |end| text.len() + end + 1);
            text += &piece;
        }
        let wanted: Vec<_> = wanted.iter().map(AsRef::as_ref).collect();
        Self::parse(&text, path, &wanted, decimal).map_err(|error| error.in_file(path))
    }

    fn parse(text: &str, path: &Path, wanted: &[&str], stated: Option<Decimal>) -> Result<Self> {
        let (delimiter, skipped) = find_header(text, wanted)?;
        let mut records = records(text, delimiter).skip(skipped);
        let (_, header) = records.next().expect("the header was found");
        let names: Vec<_> =
            header.iter().map(|name| clean(name).nfc().collect::<String>()).collect();
        let keys: Vec<_> = names.iter().map(|name| fold::key(name)).collect();
        let named = keys.iter().rposition(|key| !key.is_empty()).map_or(0, |last| last + 1);

        let mut rows = Vec::new();
        // Files that were joined repeat their header.
        for (line, row) in
            records.filter(|(_, row)| !row.iter().map(clean).eq(header.iter().map(clean)))
        {
            if let Some(name) = names[..named].get(row.len()) {
                let open = row.iter().any(|cell| cell.contains('\n'));
                let cause = if open { "a quote is left open" } else { "the row ends before it" };
                return Err(invalid!("row {line}, column {name:?}: {cause}"));
            }
            if let Some(extra) = row.iter().skip(named).map(clean).find(|cell| !cell.is_empty()) {
                return Err(invalid!(
                    "row {line} has {} after the last column, {:?}: quote any cell that has a {:?} in it",
                    quoted(extra),
                    names[named - 1],
                    char::from(delimiter)
                ));
            }
            rows.push((line, row));
            if rows.len() % 1024 == 0 {
                checkpoint()?;
            }
        }
        // A quote that opens in the last column would take in every row below it.
        if let Some((line, row)) = rows.last()
            && row.iter().next_back().is_some_and(|cell| cell.contains('\n'))
            && !text.trim_end().ends_with('"')
        {
            return Err(invalid!(
                "row {line}, column {:?}: a quote is left open",
                names[named - 1]
            ));
        }
        Ok(Self { path: path.into(), delimiter, names, keys, rows, stated, shown: OnceCell::new() })
    }

    /// Whether there is a column of this name.
    pub fn has(&self, name: &str) -> bool {
        self.keys.contains(&fold::key(name))
    }

    /// The cells of the column `name`, which may be blank.
    pub fn texts(&self, name: &str) -> Result<Vec<String>> {
        Ok(self.cells(self.place(name)?).map(|cell| fold::tidy(cell.nfc())).collect())
    }

    /// The cells of the column `name`, none of which may be blank. Unless they are `exact`, those
    /// that look like slips are refused too: `N/A`, or `YES` beside `Yes`.
    pub fn labels(&self, name: &str, exact: bool) -> Result<Vec<String>> {
        let (labels, column) = (self.texts(name)?, self.place(name)?);
        if let Some(row) = labels.iter().position(String::is_empty) {
            return Err(self.fault(row, column, "there is no label"));
        }
        if !exact && let Some((row, cause)) = spelling::first_doubt(&labels) {
            let cause = format!("{cause}: correct it, or give --exact-labels");
            return Err(self.fault(row, column, &cause));
        }
        Ok(labels)
    }

    /// Every column that is not `left_out`. One holds categories if it is named in `categorical`,
    /// or if most of its values are not numbers.
    pub fn table(&self, left_out: &[String], categorical: &[String]) -> Result<Table> {
        let places = |names: &[String]| -> Result<Vec<_>> {
            names.iter().map(|name| self.place(name)).collect()
        };
        let (left_out, categorical) = (places(left_out)?, places(categorical)?);
        let kept =
            (0..self.keys.len()).filter(|at| !self.keys[*at].is_empty() && !left_out.contains(at));
        self.gather(kept.map(|at| (at, categorical.contains(&at) || !self.is_mostly_numbers(at))))
    }

    /// The columns that `model` needs.
    pub fn table_for(&self, model: &TableClassifier) -> Result<Table> {
        let places = Self::names_for(model).into_iter().map(|name| self.place(&name));
        self.gather(places.collect::<Result<Vec<_>>>()?.into_iter().zip(model.categorical()))
    }

    /// The names of the columns that `model` needs: its own, or else `x0`, `x1` and so on.
    pub fn names_for(model: &TableClassifier) -> Vec<String> {
        let numbered = || (0..model.categorical().len()).map(|at| format!("x{at}")).collect();
        model.column_names().map_or_else(numbered, Vec::from)
    }

    fn gather(&self, columns: impl Iterator<Item = (usize, bool)>) -> Result<Table> {
        let (mut names, mut values) = (Vec::new(), Vec::new());
        for (at, categorical) in columns {
            let category = |cell| if is_missing(cell) { String::new() } else { String::from(cell) };
            names.push(self.names[at].clone());
            values.push(if categorical {
                Column::Categories(self.cells(at).map(category).collect())
            } else {
                Column::Numbers(self.numbers(at)?)
            });
            checkpoint()?;
        }
        Table::new(values, Some(names)).map_err(|error| error.in_file(&self.path))
    }

    fn place(&self, name: &str) -> Result<usize> {
        let key = fold::key(name);
        let mut places = (0..self.keys.len()).filter(|&at| self.keys[at] == key);
        let error = match (places.next(), places.next()) {
            (Some(place), None) => return Ok(place),
            (Some(a), Some(b)) => {
                invalid!("columns {} and {} are both named {name:?}", a + 1, b + 1)
            }
            (None, _) => no_column(name, self.names.iter().map(String::as_str)),
        };
        Err(error.in_file(&self.path))
    }

    fn cells(&self, column: usize) -> impl Iterator<Item = &str> {
        self.rows.iter().map(move |(_, row)| clean(row.get(column).unwrap_or_default()))
    }

    fn is_mostly_numbers(&self, column: usize) -> bool {
        let cells = self.cells(column).filter(|cell| !is_missing(cell));
        cells.map(|cell| if is_number(cell) { 1 } else { -1 }).sum::<i64>() >= 0
    }

    fn mark_of(&self, column: usize) -> Option<Decimal> {
        self.cells(column).find_map(numbers::evidence)
    }

    /// The decimal mark that the columns of numbers agree on.
    fn common_mark(&self) -> Option<Decimal> {
        let columns = (0..self.keys.len()).filter(|&at| self.is_mostly_numbers(at));
        let mut marks = columns.filter_map(|at| self.mark_of(at));
        marks.next().filter(|&first| marks.all(|mark| mark == first))
    }

    fn numbers(&self, column: usize) -> Result<Vec<f64>> {
        let decimal = self.stated.or_else(|| self.mark_of(column));
        let number = |row: usize, cell: &str| {
            let read = |decimal| numbers::parse(cell, decimal);
            let value = match decimal {
                _ if is_missing(cell) => return Ok(f64::NAN),
                Some(decimal) => read(decimal),
                None if !cell.contains(['.', ',']) => read(Decimal::Point),
                None => match *self.shown.get_or_init(|| self.common_mark()) {
                    Some(decimal) => read(decimal),
                    // Files with decimal commas have semicolons between their cells.
                    None if self.delimiter != b';' && !cell.contains(',') => read(Decimal::Point),
                    None if read(Decimal::Point).is_none() => None,
                    None => {
                        return Err(
                            "could have decimals or thousands: set --decimal to point or comma",
                        );
                    }
                },
            };
            match value {
                Some(value) if value.is_infinite() => {
                    Err("is infinite: leave a missing value blank")
                }
                Some(value) => Ok(value),
                None if numbers::evidence(cell).is_some() => {
                    Err("has another decimal mark than the rest")
                }
                None if row == 0 && !self.rows[0].1.iter().map(clean).any(is_number) => {
                    Err("is not a number: delete this row if it holds units")
                }
                None => {
                    Err("is not a number: correct it, or train with this column in --categorical")
                }
            }
        };
        let numbered = self.cells(column).enumerate();
        let fault =
            |row, cell, cause| self.fault(row, column, &format!("{} {cause}", quoted(cell)));
        numbered
            .map(|(row, cell)| number(row, cell).map_err(|cause| fault(row, cell, cause)))
            .collect()
    }

    fn fault(&self, row: usize, column: usize, cause: &str) -> Error {
        let (line, name) = (self.rows[row].0, &self.names[column]);
        invalid!("row {line}, column {name:?}: {cause}").in_file(&self.path)
    }
}

fn is_number(cell: &str) -> bool {
    numbers::parse_either(cell).is_some()
}
