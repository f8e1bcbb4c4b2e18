//! The delimiter of a CSV text, and which of its rows is the header.

use csv::StringRecord;

use super::records::{clean, records};
use crate::learn::table::data::{Cell, quoted};
use crate::learn::table::format::{Kind, numbers};
use crate::learn::table::names::{loose, no_column};
use crate::limits::MAX_NAME_BYTES;
use crate::{Result, Setting};

const DELIMITERS: [u8; 4] = *b",;\t|";
/// The header is among this many rows at the top.
const TOP_ROWS: usize = 50;

fn filled(row: &StringRecord) -> usize {
    row.iter().filter(|cell| !clean(cell).is_empty()).count()
}

/// The delimiter, and how many rows come before the header: the first that has a `wanted` name and
/// is about as wide as the table. If that row looks like data it is refused, unless the user `is_sure`.
pub fn find(text: &str, wanted: &[&str], is_sure: bool) -> Result<(u8, usize)> {
    let keys: foldhash::HashSet<_> = wanted.iter().map(|name| loose(name)).collect();
    let is_wanted = |cell: &str| cell.len() <= MAX_NAME_BYTES && keys.contains(&loose(clean(cell)));
    let (mut found, mut widest) = (Vec::new(), Vec::new());
    for delimiter in DELIMITERS {
        let top = Vec::from_iter(records(text, delimiter).take(TOP_ROWS));
        let width = top.iter().map(|(_, row)| filled(row)).max().unwrap_or(0);
        let wide = Vec::from_iter((0..top.len()).filter(|&at| 2 * filled(&top[at].1) > width));
        let rows = Vec::from_iter(wide.iter().map(|&at| &top[at].1));
        widest.extend(rows.first().copied().cloned());
        found.extend(rows.iter().enumerate().find_map(|(at, row)| {
            let named = Vec::from_iter((0..row.len()).filter(|&column| is_wanted(&row[column])));
            let name = quoted(clean(&row[*named.first()?]));
            // Several names cannot all be in the first row by chance.
            let is_sure = is_sure || at == 0 && keys.len() > 2 && named.len() >= keys.len();
            let refusal =
                (!is_sure && is_data(&rows, at, &named)).then_some((top[wide[at]].0, name));
            Some(((named.len(), filled(row)), (delimiter, wide[at]), refusal))
        }));
    }
    match (found.into_iter().rev().max_by_key(|each| each.0), widest.into_iter().max_by_key(filled))
    {
        (Some((_, header, None)), _) => Ok(header),
        (Some((.., Some((line, name)))), _) => {
            Err(Setting::HeaderOrData.needed(format!("row {line} has {name}, but could be data")))
        }
        (None, Some(row)) => {
            let header = Vec::from_iter(row.iter().map(clean));
            Err(no_column(wanted.first().unwrap_or(&""), &header, Some(Setting::NoHeader)))
        }
        (None, None) => Err(invalid!("it is empty")),
    }
}

/// Whether the row `at` of the wide `rows` could be data, though its `named` cells are wanted.
fn is_data(rows: &[&StringRecord], at: usize, named: &[usize]) -> bool {
    let cells = Vec::from_iter(rows[at].iter().map(clean));
    // Files that were joined repeat their header.
    let others = Vec::from_iter(rows.iter().enumerate().filter(|(_, row)| **row != rows[at]));
    let column = |column: usize, from: usize| {
        let rows = others.iter().filter(move |(row, _)| *row >= from);
        rows.filter_map(move |(_, row)| row.get(column).map(clean))
    };
    let kind = |cell: &str| Kind::of(Cell::Text(cell));
    let is_whole = |cell: &str| cell.parse::<i64>().is_ok();

    // Whether a cell is text, with only numbers or dates below it.
    let heads_values = |at_column: usize| {
        let mut below = column(at_column, at).filter_map(kind).peekable();
        kind(cells[at_column]) == Some(Kind::Text)
            && below.peek().is_some()
            && below.all(|kind| kind != Kind::Text)
    };
    // A data frame without names is saved with the header 0, 1, 2 and so on.
    let counted = cells.strip_prefix(&[""]).unwrap_or(&cells);
    let counts_from =
        |first: usize| counted.iter().zip(first..).all(|(cell, number)| cell.parse() == Ok(number));
    let is_count = (counts_from(0) || counts_from(1))
        && (counted.len() >= 8 || (0..cells.len()).any(|each| !column(each, at).any(is_whole)));
    if at == 0 && is_count || named.iter().any(|&each| heads_values(each)) {
        return false;
    }
    let recurs = |each: usize| column(each, 0).any(|cell| cell == cells[each]);
    let numbers =
        cells.iter().enumerate().filter_map(|(at, cell)| Some((at, numbers::parse_either(cell)?)));
    let numbers = Vec::from_iter(numbers);
    let names_recur = named.iter().all(|&each| recurs(each));
    if (0..cells.len()).any(heads_values) {
        // A mistyped cell among numbers does not make its row a header.
        return !numbers.is_empty() && names_recur;
    }
    if named
        .iter()
        .all(|&each| cells[each].parse().is_ok_and(|number: usize| number <= cells.len()))
    {
        return true; // It may be meant as a column's number.
    }
    if numbers.is_empty() {
        // A label may share its column's name. The other names then stand out from columns that repeat.
        let repeats = |each: usize| {
            column(each, 0).any(|cell| column(each, 0).filter(|&other| other == cell).count() > 1)
        };
        return names_recur
            && !(0..cells.len())
                .all(|each| named.contains(&each) || repeats(each) && !recurs(each));
    }
    if at > 0 && rows[at - 1].iter().map(clean).map(kind).eq(cells.iter().copied().map(kind)) {
        return true; // It looks just like the row above it.
    }
    // Years or wavelengths in a header rise in whole steps, or lie far from the numbers below them.
    let fits = |&(each, number): &(usize, f64)| {
        let below = column(each, at).filter_map(numbers::parse_either);
        let (low, high) =
            below.fold((f64::MAX, f64::MIN), |(low, high), each| (low.min(each), high.max(each)));
        (low - 2.0 * (high - low)..=high + 2.0 * (high - low)).contains(&number)
    };
    let rises = numbers.len() > 1
        && numbers.is_sorted_by(|a, b| a.1 < b.1 && a.1 >= 100.0 && is_whole(cells[a.0]));
    2 * numbers.iter().filter(|number| fits(number)).count() >= numbers.len()
        && (names_recur || !rises)
}

/// The delimiter of a text without a header, and the cells in most of its rows.
pub fn shape(text: &str) -> Result<(u8, usize)> {
    let shapes = DELIMITERS.into_iter().filter_map(|delimiter| {
        let rows = Vec::from_iter(records(text, delimiter).take(TOP_ROWS).map(|(_, row)| row));
        let mut widths = Vec::from_iter(rows.iter().map(StringRecord::len));
        widths.sort_unstable();
        let usual = widths.chunk_by(|a, b| a == b).max_by_key(|run| run.len())?;
        // Of two that cut evenly, the right one leaves more numbers whole. Commas may be decimal marks.
        let numbers =
            rows.iter().flatten().filter_map(|cell| numbers::parse_either(clean(cell))).count();
        Some((
            (usual[0] > 1, usual.len(), numbers, usual[0], delimiter != b','),
            (delimiter, usual[0]),
        ))
    });
    shapes.max_by_key(|each| each.0).map(|each| each.1).ok_or_else(|| invalid!("it is empty"))
}
