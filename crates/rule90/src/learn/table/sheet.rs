//! CSV files, as people save them.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use foldhash::HashMap;
use unicode_normalization::UnicodeNormalization;

use super::numbers::{self, Decimal, is_missing};
use super::records::{clean, find_header, no_column, quoted, records};
use super::{Column, Table, TableClassifier, spelling};
use crate::learn::reader::append;
use crate::learn::{TextReader, fold};
use crate::runtime::checkpoint;
use crate::{Error, Result, limits};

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
    /// The columns that have each name, as it is matched.
    places: HashMap<String, Vec<usize>>,
    columns: Vec<Cells>,
    /// The line of each row.
    lines: Vec<usize>,
    stated: Option<Decimal>,
    /// The decimal mark that the file as a whole shows.
    shown: OnceCell<Option<Decimal>>,
}

/// The cleaned cells of one column, end to end.
#[derive(Clone, Debug, Default)]
struct Cells {
    text: String,
    lengths: Vec<u32>,
}

impl Cells {
    fn push(&mut self, cell: &str) {
        self.text += cell;
        self.lengths.push(cell.len() as u32);
    }

    fn iter(&self) -> impl Iterator<Item = &str> {
        let mut rest = &*self.text;
        self.lengths.iter().map(move |&length| {
            let cell;
            (cell, rest) = rest.split_at(length as usize);
            cell
        })
    }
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
            append(&mut text, &piece)?;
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

        let mut places: HashMap<_, Vec<_>> = HashMap::default();
        keys.into_iter().zip(0..).for_each(|(key, at)| places.entry(key).or_default().push(at));

        // Each cell and each row has one byte that ends it, and a list that grows may double.
        let cells = text.bytes().filter(|&byte| byte == delimiter || byte == b'\n').count();
        limits::check_memory(text.len() + 12 * cells, 2)?;
        let (mut columns, mut lines) = (vec![Cells::default(); names.len()], Vec::new());
        let mut ends_open = false;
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
            for (at, column) in columns.iter_mut().enumerate().take(named) {
                require!(
                    row[at].len() <= MAX_LINE_BYTES,
                    "row {line}, column {:?}: a quote is left open",
                    names[at]
                );
                column.push(clean(&row[at]));
            }
            ends_open = row.iter().next_back().is_some_and(|cell| cell.contains('\n'));
            lines.push(line);
            if lines.len() % 1024 == 0 {
                checkpoint()?;
            }
        }
        // A quote that opens in the last column would take in every row below it.
        if let Some(line) = lines.last()
            && ends_open
            && !text.trim_end().ends_with('"')
        {
            return Err(invalid!(
                "row {line}, column {:?}: a quote is left open",
                names[named - 1]
            ));
        }
        places.remove("");
        let (path, shown) = (path.into(), OnceCell::new());
        Ok(Self { path, delimiter, names, places, columns, lines, stated, shown })
    }

    /// Whether there is a column of this name.
    pub fn has(&self, name: &str) -> bool {
        self.places.contains_key(&fold::key(name))
    }

    /// The cells of the column `name`, which may be blank.
    pub fn texts(&self, name: &str) -> Result<Vec<String>> {
        self.strings(self.place(name)?, fold::composed)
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
            (0..self.names.len()).filter(|at| self.has(&self.names[*at]) && !left_out.contains(at));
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
            let category = |cell: &str| if is_missing(cell) { "" } else { cell }.into();
            names.push(self.names[at].clone());
            values.push(if categorical {
                Column::Categories(self.strings(at, category)?)
            } else {
                Column::Numbers(self.numbers(at)?)
            });
            checkpoint()?;
        }
        Table::new(values, Some(names)).map_err(|error| error.in_file(&self.path))
    }

    fn place(&self, name: &str) -> Result<usize> {
        let error = match self.places.get(&fold::key(name)).map(Vec::as_slice) {
            Some(&[place]) => return Ok(place),
            Some([a, b, ..]) => invalid!("columns {} and {} are both named {name:?}", a + 1, b + 1),
            _ => no_column(name, self.names.iter().map(String::as_str)),
        };
        Err(error.in_file(&self.path))
    }

    fn cells(&self, column: usize) -> impl Iterator<Item = &str> {
        self.columns[column].iter()
    }

    fn strings(&self, column: usize, spell: impl Fn(&str) -> String) -> Result<Vec<String>> {
        limits::check_memory(self.columns[column].text.len() + 80 * self.lines.len(), 1)?;
        Ok(self.cells(column).map(spell).collect())
    }

    fn is_mostly_numbers(&self, column: usize) -> bool {
        let mut lead = 0_isize;
        for (cell, left) in self.cells(column).zip((0..self.lines.len()).rev()) {
            if !is_missing(cell) {
                lead += if is_number(cell) { 1 } else { -1 };
            }
            if lead.unsigned_abs() > left {
                break;
            }
        }
        lead >= 0
    }

    fn mark_of(&self, column: usize) -> Option<Decimal> {
        self.cells(column).find_map(numbers::evidence)
    }

    /// The decimal mark that the columns of numbers agree on.
    fn common_mark(&self) -> Option<Decimal> {
        let columns = (0..self.names.len()).filter(|&at| self.is_mostly_numbers(at));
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
                None if row == 0
                    && !self.columns.iter().flat_map(|each| each.iter().next()).any(is_number) =>
                {
                    Err("is not a number: delete this row if it holds units")
                }
                None => {
                    Err("is not a number: correct it, or train with this column in --categorical")
                }
            }
        };
        limits::check_memory(self.lines.len(), 16)?;
        let numbered = self.cells(column).enumerate();
        let fault =
            |row, cell, cause| self.fault(row, column, &format!("{} {cause}", quoted(cell)));
        numbered
            .map(|(row, cell)| number(row, cell).map_err(|cause| fault(row, cell, cause)))
            .collect()
    }

    fn fault(&self, row: usize, column: usize, cause: &str) -> Error {
        let (line, name) = (self.lines[row], &self.names[column]);
        invalid!("row {line}, column {name:?}: {cause}").in_file(&self.path)
    }
}

fn is_number(cell: &str) -> bool {
    numbers::parse_either(cell).is_some()
}
