//! What the searches of a codebook return.

use pyo3::prelude::*;
use rule90::{Cleanup, Codebook, Match};

use crate::call::{collect, room_for};
use crate::results::{self, Axes, names_bytes, string_bytes};

/// About what a result object and its arrays take.
const RESULT_BYTES: usize = 768;

/// What the arrays and the names of some matches take in Python.
fn results_bytes(book: &Codebook, found: &[Vec<Match>]) -> usize {
    let names = found.iter().flatten().map_while(|each| book.name(each.index)).map(string_bytes);
    let list = if book.names().is_some() { 96 } else { 0 };
    found.iter().map(|row| list + 16 * row.len()).chain(names).sum()
}

/// `Matches`, with `width` for each query.
pub fn matches<'py>(
    axes: Axes<'py>,
    book: &Codebook,
    found: &[Vec<Match>],
    width: usize,
) -> PyResult<Bound<'py, PyAny>> {
    let all = || found.iter().flatten();

    room_for(1, results_bytes(book, found))?;
    let column = |field: fn(&Match) -> i64| {
        let mut values = Vec::with_capacity(found.len() * width);
        values.extend(all().map(field));
        axes.rows(values, width)
    };
    let names =
        found.iter().map(|row| row.iter().map(|each| book.name(each.index)).collect::<Vec<_>>());
    let names = axes.objects_if(book.names().is_some(), names)?;
    results::instance(
        axes.py,
        "Matches",
        vec![column(|each| each.index as i64)?, column(|each| each.distance.into())?, names],
    )
}

/// `Matches` of its own for each query.
pub fn ragged_matches<'py>(
    axes: Axes<'py>,
    book: &Codebook,
    found: &[Vec<Match>],
) -> PyResult<Bound<'py, PyAny>> {
    room_for(1, results_bytes(book, found) + found.len() * RESULT_BYTES)?;
    let each = found.chunks(1).map(|row| matches(Axes::single(axes.py), book, row, row[0].len()));
    axes.objects(collect(each)?)
}

/// `Cleanup`, with an entry for each query.
pub fn cleanups<'py>(
    axes: Axes<'py>,
    book: &Codebook,
    answers: &[Cleanup],
) -> PyResult<Bound<'py, PyAny>> {
    let names = answers.iter().map(|answer| book.name(answer.index).filter(|_| answer.found));
    room_for(1, 32 * answers.len() + names_bytes(names.clone()))?;
    let fields = vec![
        axes.numbers(answers.iter().map(|answer| answer.found))?,
        axes.numbers(answers.iter().map(|answer| answer.ambiguous))?,
        axes.numbers(answers.iter().map(|answer| answer.index as i64))?,
        axes.numbers(answers.iter().map(|answer| i64::from(answer.distance)))?,
        axes.objects_if(book.names().is_some(), names)?,
    ];
    results::instance(axes.py, "Cleanup", fields)
}
