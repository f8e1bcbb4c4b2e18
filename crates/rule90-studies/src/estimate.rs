//! Measured figures and their 95% intervals.

use std::fmt;

/// The normal deviate that leaves 2.5% on each side.
pub(crate) const Z: f64 = 1.959_964;

/// A measured figure, with its 95% interval. An exact figure is its own interval.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Estimate {
    /// The figure.
    pub value: f64,
    /// The lower end of the interval, or NaN if the trials are too few to tell.
    pub low: f64,
    /// The upper end.
    pub high: f64,
}

impl Estimate {
    pub(crate) fn exact(value: f64) -> Self {
        Self::around(value, 0.0)
    }

    pub(crate) fn around(value: f64, margin: f64) -> Self {
        Self { value, low: value - margin, high: value + margin }
    }

    /// The mean of independent values, with Student's interval.
    pub(crate) fn mean(values: impl IntoIterator<Item = f64>) -> Self {
        Self::weighted_mean(&values.into_iter().map(|value| (value, 1.0)).collect::<Vec<_>>())
    }

    /// The mean over groups of trials, given as their means and sizes. Only the groups have to be
    /// independent.
    pub(crate) fn weighted_mean(groups: &[(f64, f64)]) -> Self {
        let (count, total) = (groups.len() as f64, groups.iter().map(|group| group.1).sum::<f64>());
        let mean = groups.iter().map(|(value, size)| value * size).sum::<f64>() / total;
        let squares: f64 = groups.iter().map(|(value, size)| ((value - mean) * size).powi(2)).sum();
        let error = (squares * count / (count - 1.0)).sqrt() / total;
        Self::around(mean, student(count - 1.0) * error)
    }

    /// The same for a share, with Wilson's interval, which holds at 0 and 1 too. Trials count for
    /// less where groups differ by more than chance.
    pub(crate) fn share(groups: &[(f64, f64)]) -> Self {
        let (mean, total) = (Self::weighted_mean(groups), groups.iter().map(|group| group.1).sum());
        let (share, variance) = (mean.value, mean.value * (1.0 - mean.value));
        let pull = Z * Z / f64::min(total, variance * (Z / mean.margin()).powi(2));
        let margin = (pull * variance + pull * pull / 4.0).sqrt();
        let end = |margin: f64| ((share + pull / 2.0 + margin) / (1.0 + pull)).clamp(0.0, 1.0);
        Self { value: share, low: end(-margin).min(share), high: end(margin).max(share) }
    }

    /// The mean of independent estimates.
    pub(crate) fn pooled(estimates: impl IntoIterator<Item = Self>) -> Self {
        let (mut count, mut sum, mut squares) = (0.0, 0.0, 0.0);
        for each in estimates {
            (count, sum, squares) =
                (count + 1.0, sum + each.value, squares + each.margin().powi(2));
        }
        Self::around(sum / count, squares.sqrt() / count)
    }

    /// The difference from an independent estimate.
    pub(crate) fn minus(self, other: Self) -> Self {
        Self::around(self.value - other.value, self.margin().hypot(other.margin()))
    }

    /// The ratio to an independent estimate. Both are positive.
    pub(crate) fn over(self, other: Self) -> Self {
        let margin = (self.margin() / self.value).hypot(other.margin() / other.value);
        Self::around((self.value / other.value).ln(), margin).map(f64::exp)
    }

    /// The estimate of a function that only rises, or only falls.
    pub(crate) fn map(self, function: impl Fn(f64) -> f64) -> Self {
        let (a, b) = (function(self.low), function(self.high));
        Self { value: function(self.value), low: a.min(b), high: a.max(b) }
    }

    pub(crate) fn overlaps(self, other: Self) -> bool {
        self.low <= other.high && other.low <= self.high
    }

    fn margin(self) -> f64 {
        (self.high - self.low) / 2.0
    }
}

/// Student's counterpart of [`Z`]. From three degrees of freedom on, Fisher's series is within 1%.
fn student(freedom: f64) -> f64 {
    match freedom as usize {
        1 => 12.706,
        2 => 4.303,
        _ => Z + (2.372 + (2.823 + 2.556 / freedom) / freedom) / freedom,
    }
}

/// A number with four significant digits, or more if they come before the point.
pub(crate) fn brief(value: f64) -> String {
    if value.is_nan() {
        return "?".into();
    }
    if value != 0.0 && value.abs() < 1e-3 {
        return format!("{value:.1e}");
    }
    let places = (3.0 - value.abs().log10().floor()).clamp(0.0, 4.0) as usize;
    let text = format!("{value:.places$}");
    if places == 0 { text } else { text.trim_end_matches('0').trim_end_matches('.').into() }
}

impl fmt::Display for Estimate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [value, low, high] = [self.value, self.low, self.high].map(brief);
        if self.low == self.high { f.pad(&value) } else { write!(f, "{value} ({low} to {high})") }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_ends(estimate: Estimate, low: f64, high: f64, tolerance: f64) {
        let off = (estimate.low - low).abs().max((estimate.high - high).abs());
        assert!(off < tolerance, "{estimate:?}");
    }

    #[test]
    fn intervals_equal_scipys() {
        assert_ends(Estimate::mean([1.0, 2.0, 3.0, 4.0, 10.0]), -0.390, 8.390, 0.02);
        assert_ends(Estimate::share(&[(0.8, 50.0), (0.8, 50.0)]), 0.7112, 0.8666, 1e-4);
        assert_ends(Estimate::share(&[(1.0, 10.0), (1.0, 10.0)]), 0.8389, 1.0, 1e-4);
    }

    #[test]
    fn groups_that_differ_widen_a_share() {
        let groups: Vec<_> = (0..20).map(|at| (f64::from(at % 2), 1000.0)).collect();
        assert_ends(Estimate::share(&groups), 0.29, 0.71, 0.02);
    }
}
