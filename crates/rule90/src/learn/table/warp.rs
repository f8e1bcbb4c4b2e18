//! Taming a column's outliers and long tails, while keeping its order.
//!
//! The column is cut at some of its quantiles. Each stretch keeps its length, unless it is far
//! longer than its rows warrant, as the one up to a mistyped cell is. Where a whole tail is long,
//! all stretches move towards the lengths that a normal distribution would give them.

use serde::{Deserialize, Serialize};

/// The stretches that the middle of a column is cut into. The tails are cut finer.
const STRETCHES: usize = 16;
/// A stretch is cut down to this many times the usual length for its rows...
const LONGEST: f64 = 6.0;
/// ...or to this many times the column's length, times the share of rows that lie beyond it. So
/// the gap between two clusters stays.
const WIDEST_GAP: f64 = 8.0;
/// A tail is left alone while its stretches are up to the first of these times as long as the
/// middle's, and is made normal from the second on. A log-normal column with σ = 1 has about 3.
const LONG_TAIL: [f64; 2] = [1.8, 2.4];
/// Fewer distinct values say nothing of a tail.
const FEWEST: usize = 10;
/// Those that repeat, as doses do, count by their order alone if their gaps differ this many times.
const UNEVEN: f64 = 30.0;

/// A rising line through some knots, each a value and its position from 0 to 1.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Warp(Vec<[f64; 2]>);

/// The part of a column between two knots.
struct Stretch {
    /// Its middle and its length, if the column were normal.
    middle: f64,
    normal: f64,
    /// Its own length over that.
    slope: f64,
    /// The share of rows on its emptier side.
    beyond: f64,
}

impl Warp {
    /// The warp for `sorted` values, unless they are all the same.
    pub fn fit(sorted: &[f64]) -> Option<Self> {
        // The first row of each distinct value. Lengths are between halves, which cannot overflow.
        let is_new = |&row: &usize| row == 0 || sorted[row] / 2.0 > sorted[row - 1] / 2.0;
        let starts = Vec::from_iter((0..sorted.len()).filter(is_new));
        let last = starts.len().checked_sub(1).filter(|&last| last > 0)?;
        let tails = (0..).map(|power| 1 << power).take_while(|rank| rank * STRETCHES < last);
        let mut ranks = Vec::from_iter(tails.flat_map(|rank| [rank, last - rank]));
        ranks.extend((0..=STRETCHES).map(|at| (at * last + STRETCHES / 2) / STRETCHES));
        ranks.sort_unstable();
        ranks.dedup();

        let value = |rank: usize| sorted[starts[rank]];
        let score = |rank: usize| normal_score((rank as f64 + 0.5) / starts.len() as f64);
        let stretches = ranks.array_windows().map(|&[low, high]| {
            let (from, to) = (score(low), score(high));
            let beyond = starts[low + 1].min(sorted.len() - starts[high]);
            Stretch {
                middle: (from + to) / 2.0,
                normal: to - from,
                slope: ((value(high) / 2.0 - value(low) / 2.0) / (to - from)).min(f64::MAX),
                beyond: beyond as f64 / sorted.len() as f64,
            }
        });
        let (lengths, kept) = lengths(stretches.collect(), starts.len(), sorted.len());
        let (total, mut position) = (lengths.iter().sum::<f64>(), 0.0);
        let mut knots = vec![[value(0), 0.0]];
        for (at, length) in lengths.iter().enumerate() {
            position += length;
            // Between two stretches that keep their lengths, the line is straight.
            if !(kept[at] && kept.get(at + 1) == Some(&true)) {
                knots.push([value(ranks[at + 1]), position / total]);
            }
        }
        Some(Self(knots))
    }

    /// Whether it leaves every value as it is.
    pub fn is_none(&self) -> bool {
        self.0.is_empty()
    }

    pub fn is_valid(&self) -> bool {
        self.0.len() != 1 && self.0.is_sorted_by(|a, b| a[0] / 2.0 < b[0] / 2.0 && a[1] <= b[1])
    }

    /// A value's position. Past the knots it goes on ever more slowly, for an eighth at most, so
    /// that one far cell, such as a later date, does not make its whole row unlike all others.
    #[inline]
    pub fn apply(&self, value: f64) -> f64 {
        let [_, inner @ .., _] = &self.0[..] else { return value };
        let at = inner.partition_point(|knot| knot[0] < value);
        let ([low, from], [high, to]) = (self.0[at], self.0[at + 1]);
        let along = (value / 2.0 - low / 2.0) / (high / 2.0 - low / 2.0);
        let position = from + (to - from) * along.clamp(-1e300, 1e300);
        let past = position - position.clamp(0.0, 1.0);
        if past == 0.0 {
            position
        } else {
            position.clamp(0.0, 1.0) + past / (1.0 + 8.0 * past.abs())
        }
    }
}

/// The new length of each stretch, and whether it is in proportion to the old one.
fn lengths(mut stretches: Vec<Stretch>, distinct: usize, rows: usize) -> (Vec<f64>, Vec<bool>) {
    let usual = median(stretches.iter()).expect("there is a stretch").max(f64::MIN_POSITIVE);
    stretches.iter_mut().for_each(|each| each.slope = (each.slope / usual).clamp(1e-150, 1e150));
    // The outermost stretches are left out, as a few outliers make no tail.
    let inner = || stretches.iter().skip(1).take(stretches.len().saturating_sub(2));
    let side =
        |sign: f64| median(inner().filter(|each| (0.8..2.0).contains(&(sign * each.middle))));
    let tail = side(1.0).unwrap_or(1.0).max(side(-1.0).unwrap_or(1.0));
    let [short, long] = LONG_TAIL;
    let (least, most) = stretches.iter().fold((1.0_f64, 1.0_f64), |(least, most), each| {
        (least.min(each.slope), most.max(each.slope))
    });
    let power = match distinct {
        FEWEST.. => ((long - tail) / (long - short)).clamp(0.0, 1.0),
        _ if rows >= 3 * distinct && most > UNEVEN * least => 0.0,
        _ => 1.0,
    };

    let tamed = |each: &Stretch| match power {
        1.0 => each.slope * each.normal,
        _ => libm::pow(each.slope, power) * each.normal,
    };
    let whole: f64 = stretches.iter().map(|each| tamed(each).min(LONGEST * each.normal)).sum();
    let length = |each: &Stretch| {
        let (own, longest) = (tamed(each), LONGEST * each.normal);
        let length = own.min(longest.max(WIDEST_GAP * each.beyond * whole));
        (length, power == 1.0 && length == own)
    };
    stretches.iter().map(length).unzip()
}

/// The median slope, in which a stretch counts as the rows beyond it do.
fn median<'a>(stretches: impl Iterator<Item = &'a Stretch>) -> Option<f64> {
    let mut slopes = Vec::from_iter(stretches.map(|each| (each.slope, each.beyond)));
    slopes.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut half = slopes.iter().map(|each| each.1).sum::<f64>() / 2.0;
    let middle = slopes.into_iter().find(|(_, weight)| {
        half -= weight;
        half <= 0.0
    });
    middle.map(|(slope, _)| slope)
}

/// About the quantile of the standard normal distribution: Tukey's, with λ = 1/8.
fn normal_score(share: f64) -> f64 {
    let root = |value: f64| value.sqrt().sqrt().sqrt();
    5.4 * (root(share) - root(1.0 - share))
}
