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
use crate::{Error, Result};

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
            *value = match (self, cell) {
                (Self::Verbatim, Cell::Text(text))
                    if table.origin.is_some() && is_missing(text) =>
                {
                    Ok(Category::verbatim(Cell::Text("")).value())
                }
                (Self::Verbatim, _) => Ok(Category::verbatim(cell).value()),
                (Self::Unsettled | Self::Categories(_), _) => Ok(Category::of(cell).value()),
                (_, Cell::Text(text)) if is_gap(text) => Ok(f64::NAN),
                (_, Cell::Number(value) | Cell::Date(value)) if value.is_nan() => Ok(f64::NAN),
                (Self::Numbers(_), Cell::Number(value)) | (Self::Dates(_), Cell::Date(value)) => {
                    Ok(value)
                }
                (Self::Numbers(notation), Cell::Text(text)) => {
                    read_number(notation.bare(text), notation, table).map(
                        |(value, mark, assumed)| {
                            marks.note(row, mark, assumed);
                            value
                        },
                    )
                }
                (Self::Dates(calendar), Cell::Text(text)) => read_date(text, calendar),
                (Self::Numbers(_), _) => Err(Fault::NoNumber),
                (Self::Dates(_), _) => Err(Fault::NoDate),
            }
            .and_then(|value| if value.is_infinite() { Err(Fault::Infinite) } else { Ok(value) })
            .map_err(|fault| fault.at(table, row, at))?;
        }
        checkpoint()?;
        marks
            .contradicted()
            .map_or(Ok(values.into()), |row| Err(Fault::Doubtful.at(table, row, at)))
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

/// A cell's number, the decimal mark that it was read with, and whether that was assumed.
fn read_number(
    text: &str,
    notation: &Notation,
    table: &Table,
) -> Result<(f64, Option<Decimal>, bool), Fault> {
    let (origin, reading) = (table.origin.as_ref(), numbers::read(text).ok_or(Fault::NoNumber)?);
    match (reading, origin.and_then(|origin| origin.decimal)) {
        (_, Some(stated)) => {
            Ok((numbers::parse(text, stated).ok_or(Fault::OtherMark)?, None, false))
        }
        (Reading::Number(value, mark), None) => Ok((value, mark, false)),
        (Reading::Doubtful, None) => {
            let mark = notation.mark_for(text, origin.map(|origin| origin.semicolons));
            let value = mark.and_then(|mark| numbers::parse(text, mark)).ok_or(Fault::Doubtful)?;
            Ok((value, mark, true))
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
    fn note(&mut self, row: usize, mark: Option<Decimal>, assumed: bool) {
        match mark {
            Some(mark) if assumed => _ = self.assumed[mark as usize].get_or_insert(row),
            Some(mark) => self.shown[mark as usize] = true,
            None => {}
        }
    }

    fn contradicted(&self) -> Option<usize> {
        (0..2).find_map(|mark| self.assumed[mark].filter(|_| self.shown[1 - mark]))
    }
}

/// Why a cell cannot be read.
enum Fault {
    NoNumber,
    Outvoted,
    Infinite,
    OtherMark,
    Doubtful,
    NoDate,
    DayOrMonth,
    OtherOrder(First),
}

impl Fault {
    fn at(self, table: &Table, row: usize, column: usize) -> Error {
        let in_file = table.origin.is_some();
        let categorical = if in_file { "--categorical" } else { "categorical" };
        let or_categories = format!("or train with this column in {categorical}");
        let mut first_cells = table.columns.iter().flat_map(|each| each.iter().next());
        let is_heading =
            in_file && row == 0 && first_cells.all(|cell| Kind::of(cell) != Some(Kind::Number));
        let heading = match table.names {
            Some(_) => "delete this row if it holds units",
            None => "leave out --no-header if this row is a header",
        };
        let cause = match self {
            Self::NoNumber if is_heading => format!("is not a number: {heading}"),
            Self::NoNumber => format!("is not a number: correct it, {or_categories}"),
            Self::Outvoted => format!(
                "leaves the column with more numbers or dates than text: correct the text, {or_categories}"
            ),
            Self::Infinite if in_file => "is infinite: leave a missing value blank".into(),
            Self::Infinite => "is infinite: use NaN for a missing value".into(),
            Self::OtherMark => "has another decimal mark than the rest".into(),
            Self::Doubtful => {
                let fix =
                    if in_file { "set --decimal to point or comma" } else { "give it as a number" };
                format!("could have decimals or thousands: {fix}")
            }
            Self::NoDate => {
                format!(
                    "does not read as a date or time: write it as 2024-12-31 or 23:59, {or_categories}"
                )
            }
            Self::DayOrMonth => {
                "could be more than one date: write it with the year first, as 2024-12-31".into()
            }
            Self::OtherOrder(first) => format!(
                "does not have the {} first, as this column's dates do: write them as 2024-12-31",
                first.name()
            ),
        };
        table.fault(row, column, &cause)
    }
}
