//! What the searches of a codebook return.

use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use rule90::any::ModelName;
use rule90::{Cleanup, CodebookOf, Distance, Match, Similar};

use crate::arguments::Int;
use crate::call::{collect, room_for};
use crate::models::PyModel;
use crate::results::{self, Axes, names_bytes, string_bytes};

/// About what a result object and its arrays take.
const RESULT_BYTES: usize = 768;

/// A distance in Python.
pub trait Measure: Distance {
    type Number: From<Self> + numpy::Element + for<'py> IntoPyObject<'py>;
    /// The class of a search's results.
    const MATCHES: &'static str;

    /// What that class gives for an item.
    fn score(each: Self::Match) -> Self::Number;
    fn extract(distance: &Bound<PyAny>) -> PyResult<Self>;
}

impl Measure for u32 {
    type Number = i64;
    const MATCHES: &'static str = "Matches";

    fn score(each: Match) -> i64 {
        each.distance.into()
    }

    fn extract(distance: &Bound<PyAny>) -> PyResult<Self> {
        Int(distance.extract::<Int>()?.0.min(u32::MAX.into())).get("distance")
    }
}

impl Measure for f32 {
    type Number = f32;
    const MATCHES: &'static str = "CosineMatches";

    fn score(each: Similar) -> f32 {
        each.similarity
    }

    fn extract(distance: &Bound<PyAny>) -> PyResult<Self> {
        distance.extract()
    }
}

type Row<M> = Vec<<<M as rule90::Model>::Distance as Distance>::Match>;

/// What the arrays and the names of some matches take in Python.
fn results_bytes<M: PyModel>(book: &CodebookOf<M>, found: &[Row<M>]) -> usize {
    let names = found.iter().flatten().map_while(|&each| book.name(M::Distance::of(each).0));
    let list = if book.names().is_some() { 96 } else { 0 };
    found.iter().map(|row| list + 16 * row.len()).chain(names.map(string_bytes)).sum()
}

/// The results of a search, with `width` for each query.
pub fn matches<'py, M: PyModel>(
    axes: Axes<'py>,
    book: &CodebookOf<M>,
    found: &[Row<M>],
    width: usize,
) -> PyResult<Bound<'py, PyAny>> {
    room_for(1, results_bytes(book, found))?;
    let (count, index) = (found.len() * width, |&each| M::Distance::of(each).0);
    let (mut indices, mut scores) = (Vec::with_capacity(count), Vec::with_capacity(count));
    for row in found {
        indices.extend(row.iter().map(|each| index(each) as i64));
        scores.extend(row.iter().copied().map(M::Distance::score));
    }
    let names =
        found.iter().map(|row| Vec::from_iter(row.iter().map(|each| book.name(index(each)))));
    let names = axes.objects_if(book.names().is_some(), names)?;
    let mut fields = vec![axes.rows(indices, width)?, axes.rows(scores, width)?, names];
    if M::MODEL == ModelName::Binary {
        fields.push(book.dim().into_bound_py_any(axes.py)?);
    }
    results::instance(axes.py, M::Distance::MATCHES, fields)
}

/// Results of its own for each query.
pub fn ragged_matches<'py, M: PyModel>(
    axes: Axes<'py>,
    book: &CodebookOf<M>,
    found: &[Row<M>],
) -> PyResult<Bound<'py, PyAny>> {
    room_for(1, results_bytes(book, found) + found.len() * RESULT_BYTES)?;
    let each = found.chunks(1).map(|row| matches(Axes::single(axes.py), book, row, row[0].len()));
    axes.objects(collect(each)?)
}

/// `Cleanup`, with an entry for each query.
pub fn cleanups<'py, M: PyModel>(
    axes: Axes<'py>,
    book: &CodebookOf<M>,
    answers: &[Cleanup<M::Distance>],
) -> PyResult<Bound<'py, PyAny>> {
    let names = answers.iter().map(|answer| book.name(answer.index).filter(|_| answer.found));
    room_for(1, 32 * answers.len() + names_bytes(names.clone()))?;
    let fields = vec![
        axes.numbers(answers.iter().map(|answer| answer.found))?,
        axes.numbers(answers.iter().map(|answer| answer.ambiguous))?,
        axes.numbers(answers.iter().map(|answer| answer.index as i64))?,
        axes.numbers(answers.iter().map(|answer| number(answer.distance)))?,
        axes.objects_if(book.names().is_some(), names)?,
    ];
    results::instance(axes.py, "Cleanup", fields)
}

pub fn number<D: Measure>(distance: D) -> D::Number {
    D::Number::from(distance)
}
