//! How each column is scaled, and how a row becomes the features of a projection.

use std::cmp::Ordering;

use serde::{Deserialize, Serialize};

use super::warp::Warp;
use crate::Result;
use crate::runtime::{cost, memory, parallel};

/// A category is this many random signs, so any two lie about equally far apart.
const CATEGORY_SIGNS: usize = 24;

/// A column as it is encoded.
pub(super) enum Cells<'a> {
    Numbers(&'a [f64]),
    /// A hash of each category, so that there is no list of them to keep.
    Codes(Vec<u64>),
}

/// What was learned about one column.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Scale {
    pub categorical: bool,
    /// What a number goes through first.
    #[serde(default, skip_serializing_if = "Warp::is_none")]
    pub warp: Warp,
    /// The median, which also stands in for a missing number.
    centre: f64,
    /// What counts as a difference of one. It is zero while the column has been constant.
    unit: f64,
    /// How much the column counts. It is zero until the column has told rows apart.
    weight: f64,
}

impl Scale {
    /// How many features the column becomes. A number has a second one that marks it missing.
    pub fn width(&self) -> usize {
        if self.categorical { CATEGORY_SIGNS } else { 2 }
    }

    /// Writes the features of one cell.
    pub fn write(&self, cells: &Cells, row: usize, features: &mut [f64]) {
        match cells {
            Cells::Numbers(values) => {
                let (value, missing) = (values[row], values[row].is_nan());
                let known = !missing && self.unit > 0.0;
                features[0] = if known { self.weight * self.offset(value) } else { 0.0 };
                features[1] = if missing { self.weight } else { 0.0 };
            }
            Cells::Codes(codes) => {
                let size = self.weight / (CATEGORY_SIGNS as f64).sqrt();
                for (at, feature) in features.iter_mut().enumerate() {
                    *feature = if codes[row] >> at & 1 == 0 { size } else { -size };
                }
            }
        }
    }

    pub fn has_weight(&self) -> bool {
        self.weight > 0.0
    }

    /// Whether there is more to learn: the column has been constant, or has only had gaps or not.
    pub fn is_open(&self) -> bool {
        self.weight == 0.0 || !self.categorical && self.unit == 0.0
    }

    /// Takes from a `new` scale what is still open. The rest stays, since prototypes were learned on it.
    pub fn complete(&mut self, new: Self) {
        if self.is_open() && self.categorical == new.categorical {
            *self =
                Self { weight: if self.weight > 0.0 { self.weight } else { new.weight }, ..new };
        }
    }

    /// A value's distance from the centre, in units. It is taken between halves, which cannot overflow.
    fn offset(&self, value: f64) -> f64 {
        (self.warp.apply(value) / 2.0 - self.centre / 2.0) / self.unit * 2.0
    }
}

/// Orders two columns by what they hold, whatever their units.
pub(super) fn compare(a: (&Scale, &Cells), b: (&Scale, &Cells), rows: usize) -> Ordering {
    let by_scale = a.0.categorical.cmp(&b.0.categorical).then(b.0.weight.total_cmp(&a.0.weight));
    let features = |(scale, cells): (&Scale, &Cells), row| {
        let mut features = [0.0; CATEGORY_SIGNS];
        scale.write(cells, row, &mut features);
        features
    };
    let by_row = |row| features(a, row).partial_cmp(&features(b, row)).filter(|by| by.is_ne());
    let differing = if a.0.weight > 0.0 { 0..rows } else { 0..0 };
    by_scale.then_with(|| differing.into_iter().find_map(by_row).unwrap_or(Ordering::Equal))
}

/// The variance of the difference between a column's features under an `old` scale and a `new` one.
pub(super) fn change(old: (&Scale, &Cells), new: (&Scale, &Cells), rows: usize) -> f64 {
    let (mut sums, mut squares) = ([0.0; CATEGORY_SIGNS], 0.0);
    let (mut before, mut after) = (sums, sums);
    for row in 0..rows {
        old.0.write(old.1, row, &mut before);
        new.0.write(new.1, row, &mut after);
        for at in 0..old.0.width().max(new.0.width()) {
            sums[at] += after[at] - before[at];
            squares += (after[at] - before[at]).powi(2);
        }
    }
    (squares - sums.iter().map(|sum| sum * sum).sum::<f64>() / rows as f64) / rows as f64
}

/// Scales under which the features' variances add up to one.
pub(super) fn fit(cells: &[Cells], classes: &[usize], labels: usize) -> Result<Vec<Scale>> {
    let survey = |_: &mut (), at: usize| match &cells[at] {
        Cells::Numbers(values) => survey_numbers(values, classes, labels),
        Cells::Codes(codes) => survey_codes(codes, classes, labels),
    };
    // Most of the time goes into sorting a column.
    let nanos = classes.len() as f64 * 25.0 * cost::STEP;
    let surveys = parallel::map(cells.len(), nanos, || Ok(()), survey)?;
    let mut parts = Vec::from_iter(surveys.iter().map(|(new, own)| new.weight * new.weight * own));
    // The rounding of their sum must not depend on the order of the columns.
    parts.sort_unstable_by(f64::total_cmp);
    let variance: f64 = parts.iter().sum();
    let scales = surveys.into_iter().map(|(scale, own)| Scale {
        weight: if own > 0.0 { scale.weight / variance.sqrt() } else { 0.0 },
        ..scale
    });
    Ok(scales.collect())
}

/// A column counts for more when it alone explains a `share` of the labels, but only a little more,
/// since columns that explain nothing alone may explain much together.
fn relevance(share: f64) -> f64 {
    (share.max(0.0) + 0.01).sqrt().sqrt()
}

/// A column's scale, and its features' variance at a weight of one.
fn survey_numbers(values: &[f64], classes: &[usize], labels: usize) -> Result<(Scale, f64)> {
    let mut known = memory::collect(values.iter().copied())?;
    known.retain(|value| !value.is_nan());
    let (len, present) = (values.len() as f64, known.len() as f64);
    let marks = present / len * (1.0 - present / len);
    let mut scale = Scale { weight: relevance(0.0), ..Scale::default() };
    known.sort_unstable_by(f64::total_cmp);
    let Some(warp) = Warp::fit(&known) else { return Ok((scale, marks)) };
    (scale.centre, scale.unit, scale.warp) = (warp.apply(known[known.len() / 2]), 0.5, warp);

    let (mut groups, mut squares) = (vec![(0.0, 0.0); labels], 0.0);
    for (&value, &class) in values.iter().zip(classes).filter(|(value, _)| !value.is_nan()) {
        let offset = scale.offset(value);
        groups[class] = (groups[class].0 + 1.0, groups[class].1 + offset);
        squares += offset * offset;
    }
    let mean = groups.iter().map(|group| group.1).sum::<f64>() / present;
    let variance = squares / present - mean * mean;
    let between = groups.iter().filter(|group| group.0 > 0.0).map(|(count, sum)| sum * sum / count);
    scale.weight = relevance((between.sum::<f64>() / present - mean * mean) / variance);
    // The geometric mean of the standard deviation and the range. The first alone blows up a column
    // that is nearly always the same, and the second flattens one whose values are mostly close.
    let spread = (2.0 * variance.sqrt()).sqrt();
    scale.unit *= spread;
    Ok((scale, variance / (spread * spread) + marks))
}

fn survey_codes(codes: &[u64], classes: &[usize], labels: usize) -> Result<(Scale, f64)> {
    let mut pairs = memory::collect(codes.iter().zip(classes))?;
    pairs.sort_unstable();
    // The chance that two rows have one label, among all rows and among those of one category.
    let couples = |count: usize| count as f64 * (count as f64 - 1.0);
    let mut sizes = vec![0; labels];
    classes.iter().for_each(|&class| sizes[class] += 1);
    let len = codes.len() as f64;
    let by_chance = sizes.into_iter().map(couples).sum::<f64>() / couples(codes.len());
    let (mut gain, mut squares) = (0.0, 0.0);
    for category in pairs.chunk_by(|a, b| a.0 == b.0) {
        let share = category.len() as f64 / len;
        squares += share * share;
        if category.len() > 1 {
            let alike: f64 = category.chunk_by(|a, b| a == b).map(|run| couples(run.len())).sum();
            gain += share * (alike / couples(category.len()) - by_chance);
        }
    }
    let share = if by_chance < 1.0 { gain / (1.0 - by_chance) } else { 0.0 };
    Ok((Scale { weight: relevance(share), categorical: true, ..Scale::default() }, 1.0 - squares))
}
