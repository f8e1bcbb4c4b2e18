//! Tables in memory.

use std::borrow::Cow;

use rule90_core::seeds;
use twox_hash::XxHash3_64;
use unicode_normalization::UnicodeNormalization;

use crate::learn::fold;
use crate::{Result, limits};

/// One column of a table.
#[derive(Clone, Debug, PartialEq)]
pub enum Column {
    /// Measurements. NaN is a missing one.
    Numbers(Vec<f64>),
    /// Values with no order. A blank is a missing one, which is a category of its own.
    Categories(Vec<String>),
}

impl Column {
    fn len(&self) -> usize {
        match self {
            Self::Numbers(values) => values.len(),
            Self::Categories(values) => values.len(),
        }
    }
}

/// Columns of one length, with or without names.
#[derive(Clone, Debug, PartialEq)]
pub struct Table {
    pub(super) names: Option<Vec<String>>,
    pub(super) columns: Vec<Column>,
}

impl Table {
    /// A table of `columns`. Where a model and a table both have names, columns are matched by
    /// them, without regard to case or stray spaces. Otherwise they go by position.
    pub fn new(columns: Vec<Column>, names: Option<Vec<String>>) -> Result<Self> {
        require!(!columns.is_empty(), "there are no columns to learn from");
        let table = Self { names, columns };
        if let Some(names) = &table.names {
            let count = table.columns.len();
            require!(names.len() == count, "there are {} names for {count} columns", names.len());
            let mut seen = foldhash::HashMap::default();
            for name in names {
                if let Some(first) = seen.insert(fold::key(name), name) {
                    return Err(invalid!("the columns {first:?} and {name:?} have the same name"));
                }
            }
        }
        for (at, column) in table.columns.iter().enumerate() {
            require!(
                column.len() == table.len(),
                "{} has {} rows, and the first has {}",
                table.describe(at),
                column.len(),
                table.len()
            );
        }
        Ok(table)
    }

    /// A table of numbers, from rows of `width` that lie end to end.
    pub fn from_rows(values: &[f64], width: usize) -> Result<Self> {
        require!(
            width > 0 && values.len().is_multiple_of(width),
            "{} values do not make rows of {width}",
            values.len()
        );
        let len = values.len() / width;
        limits::check_memory(width, 8 * len + 64)?;
        let mut columns = Vec::from_iter((0..width).map(|_| Vec::with_capacity(len)));
        // A few rows at a time stay in the cache.
        for rows in values.chunks(64 * width) {
            for (at, column) in columns.iter_mut().enumerate() {
                column.extend(rows[at..].iter().step_by(width));
            }
        }
        Self::new(columns.into_iter().map(Column::Numbers).collect(), None)
    }

    /// The same columns, with these names or with none.
    pub fn named(self, names: Option<Vec<String>>) -> Result<Self> {
        Self::new(self.columns, names)
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.columns[0].len()
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub(super) fn check_labels(&self, count: usize) -> Result<()> {
        require!(count == self.len(), "there are {count} labels for {} rows", self.len());
        Ok(())
    }

    pub(super) fn select(&self, rows: &[usize]) -> Self {
        let columns = self.columns.iter().map(|column| match column {
            Column::Numbers(all) => Column::Numbers(rows.iter().map(|&row| all[row]).collect()),
            Column::Categories(all) => {
                Column::Categories(rows.iter().map(|&row| all[row].clone()).collect())
            }
        });
        Self { names: self.names.clone(), columns: columns.collect() }
    }

    fn describe(&self, column: usize) -> String {
        match &self.names {
            Some(names) => format!("column {:?}", names[column]),
            None => format!("column {column}"),
        }
    }

    /// A column as the model takes it, whichever kind it came as.
    pub(super) fn cells(&self, at: usize, categorical: bool) -> Result<Cells<'_>> {
        if categorical || matches!(self.columns[at], Column::Categories(_)) {
            limits::check_memory(self.len(), 16)?;
        }
        let numbers: Cow<[f64]> = match &self.columns[at] {
            Column::Numbers(values) if categorical => {
                return Ok(Cells::Codes(values.iter().copied().map(number_code).collect()));
            }
            Column::Categories(values) if categorical => {
                return Ok(Cells::Codes(values.iter().map(|value| text_code(value)).collect()));
            }
            Column::Numbers(values) => values.into(),
            Column::Categories(values) => {
                let parse = |(row, text): (usize, &String)| {
                    as_number(text).ok_or_else(|| {
                        invalid!("row {row}, {} is {text:?}, not a number", self.describe(at))
                    })
                };
                values.iter().enumerate().map(parse).collect::<Result<_>>()?
            }
        };
        if let Some(row) = numbers.iter().position(|value| value.is_infinite()) {
            let (column, value) = (self.describe(at), numbers[row]);
            return Err(invalid!("row {row}, {column} is {value}: use NaN for a missing value"));
        }
        Ok(Cells::Numbers(numbers))
    }
}

pub(super) enum Cells<'a> {
    Numbers(Cow<'a, [f64]>),
    /// A hash of each category, so that there is no list of them to keep.
    Codes(Vec<u64>),
}

fn as_number(text: &str) -> Option<f64> {
    match text.trim() {
        "" => Some(f64::NAN),
        text if text.eq_ignore_ascii_case("true") => Some(1.0),
        text if text.eq_ignore_ascii_case("false") => Some(0.0),
        text => text.parse().ok(),
    }
}

/// 1, 1.0 and "1" are one category. So are texts that differ only in their blanks or Unicode form.
fn text_code(text: &str) -> u64 {
    // Floating point would round neighbouring identifiers to one number.
    if let Ok(whole) = text.trim().parse::<i128>()
        && whole as f64 as i128 != whole
    {
        return XxHash3_64::oneshot(&whole.to_le_bytes());
    }
    match (as_number(text), text.trim()) {
        (Some(number), _) => number_code(number),
        (None, text) if fold::is_plain(text) => XxHash3_64::oneshot(text.as_bytes()),
        (None, text) => XxHash3_64::oneshot(fold::tidy(text.nfkc()).as_bytes()),
    }
}

fn number_code(number: f64) -> u64 {
    seeds::stream(if number.is_nan() { !0 } else { (number + 0.0).to_bits() }, 0)
}
