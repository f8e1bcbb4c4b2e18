//! Tables in memory, with their cells as they were given.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::Decimal;
use crate::error::{check_count, check_indices, count_rows};
use crate::file::trim;
use crate::learn::fold;
use crate::learn::reader::append;
use crate::runtime::memory;
use crate::{Error, Result, Setting};

/// One column of a table.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Column {
    /// Measurements. NaN is a missing one.
    Numbers(Vec<f64>),
    /// Values with no order. A blank is a missing one, which is a category of its own.
    Categories(Vec<String>),
    /// Seconds since 1970 in UTC, since midnight, or of a duration. NaN is a missing one.
    Dates(Vec<f64>),
    /// Cells as people write them. Training settles whether they are numbers, dates or categories.
    Cells(Cells),
}

impl Column {
    fn len(&self) -> usize {
        match self {
            Self::Numbers(values) | Self::Dates(values) => values.len(),
            Self::Categories(values) => values.len(),
            Self::Cells(cells) => cells.lengths.len(),
        }
    }

    pub(super) fn iter(&self) -> Box<dyn Iterator<Item = Cell<'_>> + '_> {
        match self {
            Self::Numbers(values) => Box::new(values.iter().copied().map(Cell::Number)),
            Self::Dates(values) => Box::new(values.iter().copied().map(Cell::Date)),
            Self::Categories(texts) => Box::new(texts.iter().map(|text| Cell::Text(trim(text)))),
            Self::Cells(cells) => Box::new(cells.iter()),
        }
    }

    /// The cells that are text, each with its row.
    pub(super) fn texts(&self) -> impl Iterator<Item = (usize, &str)> {
        let len = if matches!(self, Self::Numbers(_) | Self::Dates(_)) { 0 } else { self.len() };
        self.iter().take(len).enumerate().filter_map(|(row, cell)| match cell {
            Cell::Text(text) => Some((row, text)),
            _ => None,
        })
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Cell<'a> {
    Number(f64),
    Date(f64),
    Text(&'a str),
}

/// A list of texts and numbers, for a [`Column::Cells`].
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Cells {
    /// The texts, end to end.
    text: String,
    numbers: Vec<f64>,
    /// The bytes in each cell, or `NUMBER`.
    lengths: Vec<u32>,
}

impl Cells {
    const NUMBER: u32 = u32::MAX;

    /// Adds a cell of text. A blank one is missing.
    pub fn push_text(&mut self, text: &str) -> Result<()> {
        let text = trim(text);
        require!(text.len() < Self::NUMBER as usize, "a cell can have 4 GB at most");
        memory::reserve(&mut self.lengths, 1)?;
        append(&mut self.text, text)?;
        self.lengths.push(text.len() as u32);
        Ok(())
    }

    /// Adds a number. NaN is missing.
    pub fn push_number(&mut self, number: f64) -> Result<()> {
        memory::reserve(&mut self.lengths, 1)?;
        memory::reserve(&mut self.numbers, 1)?;
        self.numbers.push(number);
        self.lengths.push(Self::NUMBER);
        Ok(())
    }

    fn iter(&self) -> impl Iterator<Item = Cell<'_>> {
        let (mut text, mut numbers) = (&*self.text, self.numbers.iter());
        self.lengths.iter().map(move |&length| {
            if length == Self::NUMBER {
                return Cell::Number(*numbers.next().expect("each was pushed with its mark"));
            }
            let cell;
            (cell, text) = text.split_at(length as usize);
            Cell::Text(cell)
        })
    }

    /// A clone, or an error where there is no memory for one.
    pub(super) fn try_clone(&self) -> Result<Self> {
        let (mut text, numbers) = (String::new(), memory::collect(self.numbers.iter().copied())?);
        append(&mut text, &self.text)?;
        Ok(Self { text, numbers, lengths: memory::collect(self.lengths.iter().copied())? })
    }
}

/// A cell as a message shows it.
pub(super) fn quoted(cell: &str) -> String {
    match cell.char_indices().nth(40) {
        Some((end, _)) => format!("{:?}...", &cell[..end]),
        None => format!("{cell:?}"),
    }
}

/// Columns of one length, with or without names.
#[derive(Clone, Debug, PartialEq)]
pub struct Table {
    pub(super) names: Option<Vec<String>>,
    /// Whether the names stand for a frame's keys that are not text, such as 0, 1 and 2.
    pub(super) keyed: bool,
    pub(super) columns: Vec<Column>,
    /// For each column, whether it holds categories whatever they look like.
    pub(super) categorical: Vec<bool>,
    pub(super) origin: Option<Origin>,
}

/// The CSV file that a table came from.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Origin {
    pub path: PathBuf,
    /// The line of each row.
    pub lines: Vec<usize>,
    pub layout: Layout,
    /// Files with decimal commas have semicolons between their cells.
    pub semicolons: bool,
    /// The decimal mark, if the user stated it.
    pub decimal: Option<Decimal>,
}

/// Where a table's columns lie among those of its file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Layout {
    /// The names of all the file's columns, or else their numbers.
    pub header: Vec<String>,
    pub places: Vec<usize>,
}

impl Table {
    /// A table of `columns`. Where a model and a table both have names, columns are matched by
    /// them, as [`find_columns`](super::find_columns) does. Otherwise they go by position.
    pub fn new(columns: Vec<Column>, names: Option<Vec<String>>) -> Result<Self> {
        require!(!columns.is_empty(), "there are no columns to learn from");
        let categorical =
            columns.iter().map(|each| matches!(each, Column::Categories(_))).collect();
        let table =
            Self { names: None, keyed: false, columns, categorical, origin: None }.named(names)?;
        let len = table.len();
        if let Some(at) = table.columns.iter().position(|column| column.len() != len) {
            let (column, rows) = (table.describe(at), table.columns[at].len());
            return Err(invalid!("{column} has {rows} rows, and the first has {len}"));
        }
        Ok(table)
    }

    /// A table of numbers, from rows of `width` that lie end to end.
    pub fn from_rows(values: &[f64], width: usize) -> Result<Self> {
        let len = count_rows(values.len(), width)?;
        let mut columns = memory::collect((0..width).map(|_| Vec::new()))?;
        columns.iter_mut().try_for_each(|column| memory::reserve(column, len))?;
        // A few rows at a time stay in the cache.
        for rows in values.chunks(64 * width) {
            for (at, column) in columns.iter_mut().enumerate() {
                column.extend(rows[at..].iter().step_by(width));
            }
        }
        Self::new(memory::collect(columns.into_iter().map(Column::Numbers))?, None)
    }

    /// The same columns, with these names or with none.
    pub fn named(self, names: Option<Vec<String>>) -> Result<Self> {
        if let Some(names) = &names {
            check_count((names.len(), "names"), (self.columns.len(), "columns"))?;
            let mut seen = foldhash::HashMap::default();
            for name in names {
                if let Some(first) = seen.insert(fold::key(name), name) {
                    return Err(invalid!("the columns {first:?} and {name:?} have the same name"));
                }
            }
        }
        Ok(Self { names, keyed: false, ..self })
    }

    /// The same columns, with the text of keys that are no names, such as a frame's 0, 1 and 2. They
    /// are matched as names are, but go by position beside names that are quite different.
    pub fn keyed(self, keys: Vec<String>) -> Result<Self> {
        Ok(Self { keyed: true, ..self.named(Some(keys))? })
    }

    /// The same table, in which the columns at `places` hold categories whatever they look like.
    pub fn with_categorical(mut self, places: impl IntoIterator<Item = usize>) -> Result<Self> {
        for place in places {
            check_indices(&[place], self.columns.len())?;
            self.categorical[place] = true;
        }
        Ok(self)
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.columns[0].len()
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    fn describe(&self, column: usize) -> String {
        match (&self.names, &self.origin) {
            (Some(names), _) => format!("column {:?}", names[column]),
            (None, Some(origin)) => format!("column {}", origin.layout.places[column] + 1),
            (None, None) => format!("column {column}"),
        }
    }

    /// The error for a cell. The `cause` goes on from it, as in "is not a number".
    pub(super) fn fault(
        &self,
        row: usize,
        at: usize,
        cause: &str,
        setting: Option<Setting>,
    ) -> Error {
        let cell = match self.columns[at].iter().nth(row).expect("the row was read") {
            Cell::Number(number) => number.to_string(),
            Cell::Date(_) => "a date or time".into(),
            Cell::Text(text) => quoted(text),
        };
        let place = self.describe(at);
        let Some(Origin { path, lines, layout, .. }) = &self.origin else {
            let message = format!("row {row}, {place} is {cell}, which {cause}");
            return Error::Cell { row, column: at, message, setting };
        };
        let (row, column) = (lines[row], layout.places[at] + 1);
        let message = format!("row {row}, {place}: {cell} {cause}");
        Error::Cell { row, column, message, setting }.in_file(path)
    }
}
