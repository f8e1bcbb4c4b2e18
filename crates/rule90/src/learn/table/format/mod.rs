//! What cells mean, whether they come from a file, an array or a frame.
//!
//! Training settles each column's format. A cell's meaning then follows from that format and from
//! the cell alone, never from the other rows of its batch.

mod categories;
pub mod dates;
pub mod numbers;
mod settling;

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use self::categories::{Category, Spellings};
use self::dates::{Calendar, First};
use self::numbers::{Decimal, Notation, Reading};
pub use self::settling::{FEW, settle};
use super::data::{Cell, Column, Table};
use crate::runtime::{checkpoint, memory};
use crate::{Error, Result, Setting};

/// A column that was read: numbers with NaN for a missing one, or the bits of [`Category`]s.
pub type Values<'a> = Cow<'a, [f64]>;

/// What a column holds, and how it is spelled.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    /// Every cell has been missing.
    #[default]
    Unsettled,
    Numbers(Notation),
    Dates(Calendar),
    Categories(Spellings),
    /// Categories with their case, in a model of file format 1 or 2.
    #[serde(skip)]
    Verbatim,
}

/// What a cell looks like.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Number,
    Date,
    Text,
}

impl Kind {
    /// A missing cell has none.
    pub fn of(cell: Cell) -> Option<Self> {
        match cell {
            Cell::Number(value) | Cell::Date(value) if value.is_nan() => None,
            Cell::Text(text) if is_gap(text) => None,
            Cell::Number(_) => Some(Self::Number),
            Cell::Date(_) => Some(Self::Date),
            Cell::Text(text) if numbers::parse_either(text).is_some() => Some(Self::Number),
            Cell::Text(text) if Calendar::default().read(text).is_some() => Some(Self::Date),
            Cell::Text(_) => Some(Self::Text),
        }
    }
}

/// Whether a cell says that there is no value.
pub fn is_missing(cell: &str) -> bool {
    const WORDS: [&str; 10] = ["", "na", "n/a", "#n/a", "nan", "null", "?", "-", "–", "—"];
    cell.len() <= 4 && WORDS.iter().any(|word| cell.eq_ignore_ascii_case(word))
}

/// The same among numbers or dates, where no word can be a value.
fn is_gap(cell: &str) -> bool {
    is_missing(cell) || ["none", "nat", "<na>"].iter().any(|word| cell.eq_ignore_ascii_case(word))
}

impl Format {
    pub fn is_categorical(&self) -> bool {
        matches!(self, Self::Categories(_) | Self::Verbatim)
    }

    /// Reads the column `at` of `table`.
    pub fn read<'a>(&self, table: &'a Table, at: usize) -> Result<Values<'a>> {
        let column = &table.columns[at];
        if let (Self::Numbers(_), Column::Numbers(values))
        | (Self::Dates(_), Column::Dates(values)) = (self, column)
        {
            return match values.iter().position(|value| value.is_infinite()) {
                Some(row) => Err(Fault::Infinite.at(table, row, at)),
                None => Ok(values.into()),
            };
        }
        let (mut values, mut marks) = (memory::zeros(table.len(), 1)?, Marks::default());
        for (row, (value, cell)) in values.iter_mut().zip(column.iter()).enumerate() {
            *value =
                match self.read_cell(cell, table, |mark, assumed| marks.note(row, mark, assumed)) {
                    Ok(value) if value.is_infinite() => Err(Fault::Infinite),
                    other => other,
                }
                .map_err(|fault| fault.at(table, row, at))?;
        }
        if let Some(row) = marks.contradicted() {
            return Err(Fault::AmbiguousMark.at(table, row, at));
        }
        checkpoint().map(|()| values.into())
    }

    /// The value of one cell. `note` is told of a decimal mark, and whether that was only assumed.
    #[inline]
    fn read_cell(
        &self,
        cell: Cell,
        table: &Table,
        note: impl FnOnce(Decimal, bool),
    ) -> Result<f64, Fault> {
        match (self, cell) {
            (Self::Verbatim, Cell::Text(text)) if table.origin.is_some() && is_missing(text) => {
                Ok(Category::verbatim(Cell::Text("")).value())
            }
            (Self::Verbatim, _) => Ok(Category::verbatim(cell).value()),
            (Self::Unsettled | Self::Categories(_), _) => Ok(Category::of(cell).value()),
            (_, Cell::Text(text)) if is_gap(text) => Ok(f64::NAN),
            (_, Cell::Number(value) | Cell::Date(value)) if value.is_nan() => Ok(f64::NAN),
            (Self::Numbers(_), Cell::Number(value)) | (Self::Dates(_), Cell::Date(value)) => {
                Ok(value)
            }
            (Self::Numbers(notation), Cell::Text(text)) => read_number(text, notation, table, note),
            (Self::Dates(calendar), Cell::Text(text)) => read_date(text, calendar),
            (Self::Numbers(_), _) => Err(Fault::NoNumber),
            (Self::Dates(_), _) => Err(Fault::NoDate),
        }
    }

    /// Learns from the `new` values of training, beside those that are `known` from earlier.
    pub fn learn(&mut self, known: impl Iterator<Item = f64>, new: &[f64]) {
        match self {
            Self::Numbers(Notation { largest, .. }) => {
                let larger =
                    |most: f64, value: &f64| if value.abs() > most { value.abs() } else { most };
                *largest = new.iter().fold(*largest, larger);
            }
            Self::Categories(spellings) => spellings.learn(known, new),
            _ => {}
        }
    }

    /// The category that a `value` of this format stands for, once the column proves to hold those.
    pub fn as_category(&self, value: f64) -> f64 {
        match self {
            Self::Numbers(Notation { unit, .. }) if !unit.is_empty() && !value.is_nan() => {
                Category::of(Cell::Text(&format!("{value}{unit}")))
            }
            _ => Category::of(Cell::Number(value)),
        }
        .value()
    }

    /// The number that the features of each category come from.
    pub fn codes(&self, values: &[f64]) -> Result<Vec<u64>> {
        let none = Spellings::default();
        let spellings = if let Self::Categories(spellings) = self { spellings } else { &none };
        memory::collect(values.iter().map(|&value| spellings.code(Category::from_value(value))))
    }
}

fn read_number(
    text: &str,
    notation: &Notation,
    table: &Table,
    note: impl FnOnce(Decimal, bool),
) -> Result<f64, Fault> {
    let (text, origin) = (notation.bare(text), table.origin.as_ref());
    match (numbers::read(text).ok_or(Fault::NoNumber)?, origin.and_then(|origin| origin.decimal)) {
        (_, Some(stated)) => numbers::parse(text, stated).ok_or(Fault::OtherMark),
        (Reading::Number(value, None), None) => Ok(value),
        (Reading::Number(value, Some(mark)), None) => {
            note(mark, false);
            Ok(value)
        }
        (Reading::Ambiguous, None) => {
            let mark = notation.mark_for(text, origin.map(|origin| origin.semicolons));
            let mark = mark.inspect(|&mark| note(mark, true));
            mark.and_then(|mark| numbers::parse(text, mark)).ok_or(Fault::AmbiguousMark)
        }
    }
}

fn read_date(text: &str, calendar: &Calendar) -> Result<f64, Fault> {
    let readings =
        calendar.read(text).filter(|readings| *readings != [None; 3]).ok_or(Fault::NoDate)?;
    match calendar.first {
        Some(first) => readings[first as usize].ok_or(Fault::OtherOrder(first)),
        None => dates::only(readings).ok_or(Fault::DayOrMonth),
    }
}

/// The decimal marks in a column. A batch that shows one is refused where a cell was read with the
/// other, since to follow it would make that cell's meaning depend on its neighbours.
#[derive(Default)]
struct Marks {
    shown: [bool; 2],
    /// The first row that each was assumed for.
    assumed: [Option<usize>; 2],
}

impl Marks {
    fn note(&mut self, row: usize, mark: Decimal, assumed: bool) {
        match assumed {
            true => _ = self.assumed[mark as usize].get_or_insert(row),
            false => self.shown[mark as usize] = true,
        }
    }

    fn contradicted(&self) -> Option<usize> {
        (0..2).find_map(|mark| self.assumed[mark].filter(|_| self.shown[1 - mark]))
    }
}

/// Why a cell cannot be read.
enum Fault {
    NoNumber,
    MostlyValues,
    Infinite,
    OtherMark,
    AmbiguousMark,
    NoDate,
    DayOrMonth,
    OtherOrder(First),
}

impl Fault {
    fn at(self, table: &Table, row: usize, column: usize) -> Error {
        let in_file = table.origin.is_some();
        let mut first_cells = table.columns.iter().flat_map(|each| each.iter().next());
        let is_heading =
            in_file && row == 0 && first_cells.all(|cell| Kind::of(cell) != Some(Kind::Number));
        let cause = match self {
            Self::NoNumber if !is_heading => "is not a number: correct it",
            Self::NoNumber if table.names.is_none() => "is not a number: this row may be a header",
            Self::NoNumber => "is not a number: delete this row if it holds units",
            Self::MostlyValues => {
                "leaves the column with more numbers or dates than text: correct the text"
            }
            Self::Infinite if in_file => "is infinite: leave a missing value blank",
            Self::Infinite => "is infinite: use NaN for a missing value",
            Self::OtherMark => "has another decimal mark than the rest",
            Self::AmbiguousMark if in_file => "could have decimals or thousands: state the mark",
            Self::AmbiguousMark => "could have decimals or thousands: give it as a number",
            Self::NoDate => "does not read as a date or time: write it as 2024-12-31 or 23:59",
            Self::DayOrMonth => "could be more than one date: put the year first, as 2024-12-31",
            Self::OtherOrder(first) => &format!(
                "does not have the {} first, as this column's dates do: write them as 2024-12-31",
                first.name()
            ),
        };
        let setting = match self {
            Self::NoNumber if is_heading => table.names.is_none().then_some(Setting::Header),
            Self::NoNumber | Self::MostlyValues | Self::NoDate => {
                let cause = format!("{cause}, or train with this column as categories");
                return table.fault(row, column, &cause, Some(Setting::Categorical));
            }
            Self::AmbiguousMark if in_file => Some(Setting::Decimal),
            _ => None,
        };
        table.fault(row, column, cause, setting)
    }
}
