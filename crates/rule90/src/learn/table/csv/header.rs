//! The delimiter of a CSV text, and which of its rows is the header.

use csv::StringRecord;

use super::records::{clean, records};
use crate::Result;
use crate::learn::table::data::{Cell, quoted};
use crate::learn::table::format::Kind;
use crate::learn::table::names::{are_positions, loose, no_column};
use crate::limits::MAX_NAME_BYTES;

const DELIMITERS: [u8; 4] = *b",;\t|";
/// The header is among this many rows at the top.
const TOP_ROWS: usize = 50;
const NO_HEADER: &str = "if the file has no header, give --no-header, and columns by number from 1";

fn filled(row: &StringRecord) -> usize {
    row.iter().filter(|cell| !clean(cell).is_empty()).count()
}

/// The delimiter, and how many rows come before the header: the first that has a `wanted` name and
/// is about as wide as the table.
pub fn find(text: &str, wanted: &[&str]) -> Result<(u8, usize)> {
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
            let refusal = is_data(&rows, at, &named).then_some((top[wide[at]].0, name));
            Some(((named.len(), filled(row)), (delimiter, wide[at]), refusal))
        }));
    }
    match (found.into_iter().rev().max_by_key(|each| each.0), widest.into_iter().max_by_key(filled))
    {
        (Some((_, header, None)), _) => Ok(header),
        (Some((.., Some((line, name)))), _) => Err(invalid!(
            "row {line} has {name}, but looks like data and not like a header: {NO_HEADER}"
        )),
        (None, Some(row)) => {
            let error =
                no_column(wanted.first().unwrap_or(&""), &Vec::from_iter(row.iter().map(clean)));
            Err(invalid!("{error}; {NO_HEADER}"))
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

    let heads_values = |at_column: usize| {
        let mut below = column(at_column, at).filter_map(kind).peekable();
        kind(cells[at_column]) == Some(Kind::Text)
            && below.peek().is_some()
            && below.all(|kind| kind != Kind::Text)
    };
    // A frame without names is saved under a row of positions.
    let positions = cells.strip_prefix(&[""]).unwrap_or(&cells);
    let is_positions = are_positions(positions)
        && (positions.len() >= 8 || (0..cells.len()).any(|each| !column(each, at).any(is_whole)));
    let is_number =
        |&each: &usize| cells[each].parse().is_ok_and(|number: usize| number <= cells.len());
    let recurs = |&each: &usize| column(each, 0).any(|cell| cell == cells[each]);
    let has_values = cells.iter().any(|cell| kind(cell).is_some_and(|kind| kind != Kind::Text));
    if at == 0 && is_positions || named.iter().any(|&each| heads_values(each)) {
        false
    } else if (0..cells.len()).any(heads_values) {
        // A mistyped cell among numbers does not make its row a header.
        has_values && named.iter().all(recurs)
    } else {
        named.iter().all(|each| is_number(each) || recurs(each)) || at > 0 && has_values
    }
}

/// The delimiter of a text without a header, and the cells in most of its rows.
pub fn shape(text: &str) -> Result<(u8, usize)> {
    let shapes = DELIMITERS.into_iter().filter_map(|delimiter| {
        let mut widths =
            Vec::from_iter(records(text, delimiter).take(TOP_ROWS).map(|(_, row)| row.len()));
        widths.sort_unstable();
        let usual = widths.chunk_by(|a, b| a == b).max_by_key(|run| run.len())?;
        // Where another delimiter does as well as the comma, the commas are decimal marks.
        Some(((usual[0] > 1, usual.len(), delimiter != b','), (delimiter, usual[0])))
    });
    shapes.max_by_key(|each| each.0).map(|each| each.1).ok_or_else(|| invalid!("it is empty"))
}
