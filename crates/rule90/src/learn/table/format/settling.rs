//! Working out from the training rows what each column holds.

use super::categories::Spellings;
use super::dates::Calendar;
use super::numbers::{self, Decimal, Notation};
use super::{Fault, Format, Kind, is_gap};
use crate::Result;
use crate::learn::table::data::{Cell, Column, Table};
use crate::runtime::checkpoint;

/// Until a column has had this many values, later ones can show it to hold something else.
pub const FEW: usize = 10;

/// Settles what is still open in the `formats` of the columns at `places`. `known` gives the number
/// of values that each has had, up to [`FEW`].
pub fn settle(
    formats: &mut [Format],
    table: &Table,
    places: &[usize],
    known: impl Fn(usize) -> usize,
) -> Result<()> {
    let mut marks = Vec::new();
    for (own, (format, &at)) in formats.iter_mut().zip(places).enumerate() {
        let (column, texts) = (&table.columns[at], || table.columns[at].texts().map(|cell| cell.1));
        let is_stray = |text| match &*format {
            Format::Numbers(notation) => Kind::of(Cell::Text(notation.bare(text))),
            _ => Kind::of(Cell::Text(text)),
        } == Some(Kind::Text);
        match *format {
            Format::Unsettled => {
                *format = commonest_format(column, table.len(), table.categorical[at])
            }
            // The first of a stream's categories may have looked like numbers.
            Format::Numbers(_) | Format::Dates(_) if known(own) < FEW && texts().any(is_stray) => {
                *format = Format::Categories(Spellings::with_votes(Some([known(own), 0])));
            }
            _ => {}
        }
        match format {
            Format::Numbers(notation @ Notation { mark: None, .. }) => {
                marks.push(shown_mark(notation, table, at)?)
            }
            Format::Dates(calendar) => calendar.settle(texts),
            Format::Categories(spellings) => {
                spellings.notice_codes(texts());
                count_votes(&mut spellings.votes, table, at)?;
            }
            _ => {}
        }
        checkpoint()?;
    }
    // A column that shows no decimal mark takes the one that the others agree on.
    let mut shown = marks.iter().flatten().copied();
    let common = shown.next().filter(|&first| shown.all(|mark| mark == first));
    let open = formats.iter_mut().filter_map(|format| match format {
        Format::Numbers(notation @ Notation { mark: None, .. }) => Some(notation),
        _ => None,
    });
    for (notation, mark) in open.zip(marks) {
        notation.mark = mark.or(common);
        let usual = notation.mark == Some(Decimal::Comma);
        notation.semicolons = table.origin.as_ref().map_or(usual, |origin| origin.semicolons);
    }
    Ok(())
}

/// The decimal mark that was stated, or that a column shows.
fn shown_mark(notation: &Notation, table: &Table, at: usize) -> Result<Option<Decimal>> {
    let mut mark = table.origin.as_ref().and_then(|origin| origin.decimal);
    for (row, text) in table.columns[at].texts() {
        // Only a cell with the other sign in it can show another mark.
        let other = if mark == Some(Decimal::Point) { ',' } else { '.' };
        if (mark.is_none() || text.contains(other))
            && let Some(own) = numbers::evidence(notation.bare(text))
            && *mark.get_or_insert(own) != own
        {
            return Err(Fault::OtherMark.at(table, row, at));
        }
    }
    Ok(mark)
}

/// The format that most cells of a column have.
fn commonest_format(column: &Column, len: usize, categorical: bool) -> Format {
    if categorical {
        return Format::Categories(Spellings::default());
    }
    let mut counts = [0; 3];
    for kind in column.iter().filter_map(Kind::of) {
        if counts.iter().any(|&count| 2 * count > len.max(2 * FEW)) {
            break;
        }
        counts[kind as usize] += 1;
    }
    let cells = || column.texts().map(|(_, text)| text).filter(|text| !is_gap(text));
    let categories = |votes| Format::Categories(Spellings::with_votes(votes));
    match counts {
        [0, 0, 0] => Format::Unsettled,
        [0, 0, texts] if let Some(unit) = shared_unit(cells(), texts) => {
            Format::Numbers(Notation { unit: unit.into(), ..Notation::default() })
        }
        [numbers, dates, texts] if texts > numbers + dates => {
            categories((numbers + dates + texts < FEW).then_some([0, 0]))
        }
        // A few terms, such as "Fall 2023" and "May 2024", of which some look like dates.
        [numbers, dates, _]
            if dates > numbers
                && len > FEW
                && !has_many(cells())
                && cells().any(|text| Kind::of(Cell::Text(text)) == Some(Kind::Text)) =>
        {
            categories(None)
        }
        [numbers, dates, _] if dates > numbers => Format::Dates(Calendar::default()),
        _ => Format::Numbers(Notation::default()),
    }
}

/// Whether there are more than a few different ones.
fn has_many<'a>(mut cells: impl Iterator<Item = &'a str>) -> bool {
    let mut seen = foldhash::HashSet::default();
    cells.any(|cell| seen.insert(cell) && seen.len() >= FEW)
}

/// The unit that follows the number in all of about `count` cells. A few values that repeat, such
/// as `4G` and `5G`, are categories. The first rows of a stream show a unit by a space or decimals.
fn shared_unit<'a>(cells: impl Iterator<Item = &'a str>, count: usize) -> Option<&'a str> {
    let (mut shared, mut numbers) = (None, Vec::new());
    for cell in cells {
        let start = cell.find(|each: char| each.is_alphabetic() || each == '°')?;
        let (number, unit) = cell.split_at(cell[..start].trim_end().len());
        numbers::parse_either(number)
            .filter(|_| shared.get_or_insert(unit).trim() == unit.trim())?;
        numbers.push(number);
    }
    let is_marked =
        shared?.starts_with(' ') || numbers.iter().any(|each| each.contains(['.', ',']));
    shared.filter(|_| count < FEW && is_marked || has_many(numbers.into_iter()))
}

/// Counts the cells of a column that was taken for categories from a few values. If numbers then
/// prevail, those were stray text, as they would have been in one batch.
fn count_votes(votes: &mut Option<[usize; 2]>, table: &Table, at: usize) -> Result<()> {
    let Some([values, texts]) = votes else { return Ok(()) };
    let mut last = 0;
    for (row, cell) in table.columns[at].iter().enumerate() {
        match Kind::of(cell) {
            Some(Kind::Text) => *texts += 1,
            Some(_) => (*values, last) = (*values + 1, row),
            None => {}
        }
    }
    // They need a clear lead, since a stream's share of them wavers.
    if *values >= FEW && *values > 2 * *texts {
        return Err(Fault::MostlyValues.at(table, last, at));
    }
    if *texts >= FEW {
        *votes = None;
    }
    Ok(())
}
