//! How each column is scaled, and how a row becomes the features of a projection.

use std::cmp::Ordering;

use serde::{Deserialize, Serialize};

use super::data::Cells;

/// A category is this many random signs, so any two lie about equally far apart.
const CATEGORY_SIGNS: usize = 24;

/// What was learned about one column.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Scale {
    pub categorical: bool,
    /// The median, which also stands in for a missing number.
    centre: f64,
    /// What counts as a difference of one. It is zero while the column has been constant.
    unit: f64,
    /// How much the column counts. It is zero until the column has told rows apart.
    weight: f64,
}

impl Scale {
    pub fn new(categorical: bool) -> Self {
        Self { categorical, ..Self::default() }
    }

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

    /// Halves cannot overflow.
    fn offset(&self, value: f64) -> f64 {
        (value / 2.0 - self.centre / 2.0) / self.unit * 2.0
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

/// Sets the scales that are not yet set, such that the features' variances add up to one. Those
/// that are set stay, since the prototypes were learned on them.
pub(super) fn learn(scales: &mut [Scale], cells: &[Cells], classes: &[usize], labels: usize) {
    let surveys = cells.iter().map(|cells| match cells {
        Cells::Numbers(values) => survey_numbers(values, classes, labels),
        Cells::Codes(codes) => survey_codes(codes, classes, labels),
    });
    let surveys: Vec<_> = surveys.collect();
    let mut parts = Vec::from_iter(surveys.iter().map(|(new, own)| new.weight * new.weight * own));
    // The rounding of their sum must not depend on the order of the columns.
    parts.sort_unstable_by(f64::total_cmp);
    let variance: f64 = parts.iter().sum();
    for (scale, (new, own_variance)) in scales.iter_mut().zip(surveys) {
        if scale.weight == 0.0 && own_variance > 0.0 {
            *scale = Scale { weight: new.weight / variance.sqrt(), ..new };
        } else if scale.unit == 0.0 && new.unit > 0.0 {
            *scale = Scale { weight: scale.weight, ..new };
        }
    }
}

/// A column counts for more when it alone explains a `share` of the labels, but only gently, since
/// others may tell much together.
fn relevance(share: f64) -> f64 {
    (share.max(0.0) + 0.01).sqrt().sqrt()
}

/// A column's scale, and its features' variance at a weight of one.
fn survey_numbers(values: &[f64], classes: &[usize], labels: usize) -> (Scale, f64) {
    let mut known: Vec<_> = values.iter().copied().filter(|value| !value.is_nan()).collect();
    let (len, present) = (values.len() as f64, known.len() as f64);
    let marks = present / len * (1.0 - present / len);
    let (low, high) = known.iter().fold((f64::MAX, f64::MIN), |(low, high), &value| {
        (if value < low { value } else { low }, if value > high { value } else { high })
    });
    let mut scale = Scale { weight: relevance(0.0), ..Scale::new(false) };
    let half_range = high / 2.0 - low / 2.0;
    if half_range < f64::MIN_POSITIVE {
        return (scale, marks);
    }
    let middle = known.len() / 2;
    (scale.centre, scale.unit) =
        (*known.select_nth_unstable_by(middle, f64::total_cmp).1, half_range);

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
    // that is nearly always the same, and the second lets one outlier flatten the rest.
    let spread = (2.0 * variance.sqrt()).sqrt();
    scale.unit = (scale.unit * spread).min(f64::MAX);
    (scale, variance / (spread * spread) + marks)
}

fn survey_codes(codes: &[u64], classes: &[usize], labels: usize) -> (Scale, f64) {
    let mut pairs: Vec<_> = codes.iter().zip(classes).collect();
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
    (Scale { weight: relevance(share), ..Scale::new(true) }, 1.0 - squares)
}
