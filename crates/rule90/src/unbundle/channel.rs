//! How a bundle follows from the sum of its terms, and so how well a sum explains it.

use std::any::Any;
use std::f64::consts::LN_2;

use rule90_core::{Rows, bits, inlined, kernels};

use crate::model::binary::largest_magnitude;
use crate::model::dense::kernels::wide_dot;
use crate::model::{Linear, sign};
use crate::runtime::level;
use crate::runtime::memory::Words;
use crate::{Hypervector, Model, Result};

/// The share of a vector's energy that rounding can leave.
const ROUNDING: f64 = 1e-5;
/// Errors that follow the size of the sum by more standard deviations than this are not noise.
const PATTERN_SIGMAS: f64 = 3.0;

/// The numbers of a bundle. They are the signs of the sum, some of them flipped, or else a multiple
/// of the sum plus noise. Neither the share of flips, nor the multiple, nor the noise is known.
pub struct Channel {
    pub numbers: Vec<f32>,
    pub is_signs: bool,
    pub energy: f64,
    /// The multiple, if the numbers are a sum that nobody has scaled.
    pub unit: f32,
}

/// All that matters of a sum. For signs, it is how many it gets right and how many wrong. Else it is
/// its dot products with the numbers and with itself.
pub type Totals = [f64; 2];

/// What adding any one term would do to the totals.
pub enum Step {
    /// Four rows mark the positions that would be right and those that would be wrong: first where the
    /// term is +1, and then where it is -1. With them come the counts of their marks.
    Signs(Words, [u32; 4]),
    /// Each total is a constant plus a dot product. The term's own energy adds to the second.
    Sums { constants: Totals, probes: [Vec<f32>; 2], square: f64 },
}

impl Step {
    /// The totals with the term at `index` of `vectors`, which has this `energy`.
    pub fn totals<M: Linear>(&self, vectors: &M, index: usize, energy: f32) -> Totals {
        match self {
            Self::Signs(marks, counts) => {
                let vectors: &Hypervector =
                    (vectors as &dyn Any).downcast_ref().expect("only bits bundle into signs");
                let (marks, mut apart) = (Rows::new(marks, vectors.stride()), [0; 4]);
                kernels::distances(level(), marks, vectors.row(index), &mut apart);
                // The marks that count are those of a first row where the term's bit is clear, and
                // those of a second row where it is set.
                [0, 1].map(|at| {
                    f64::from(counts[at] + counts[at + 2] + apart[at] - apart[at + 2]) / 2.0
                })
            }
            Self::Sums { constants, probes, square } => {
                let [first, second] =
                    [0, 1].map(|at| constants[at] + f64::from(vectors.dot(index, &probes[at])));
                [first, second + square * f64::from(energy)]
            }
        }
    }
}

impl Channel {
    pub fn new(mut numbers: Vec<f32>, is_signs: bool) -> Self {
        let size =
            (wide_dot(&numbers, &numbers) / numbers.len() as f64).sqrt().max(f64::MIN_POSITIVE);
        if !is_signs {
            numbers.iter_mut().for_each(|number| *number = (f64::from(*number) / size) as f32);
        }
        Self { energy: wide_dot(&numbers, &numbers), numbers, is_signs, unit: size.recip() as f32 }
    }

    /// That of real values, unless they are signs, or all zero.
    pub fn of_magnitudes(values: &[f64]) -> Option<Self> {
        let largest = largest_magnitude(values);
        values.iter().any(|value| value.abs() != 1.0 && largest > 0.0).then(|| {
            let channel =
                Self::new(values.iter().map(|value| (value / largest) as f32).collect(), false);
            Self { unit: (f64::from(channel.unit) / largest) as f32, ..channel }
        })
    }

    pub fn totals(&self, sum: &[f32]) -> Totals {
        if !self.is_signs {
            return [wide_dot(&self.numbers, sum), wide_dot(sum, sum)];
        }
        level().vectorize(inlined!(|| {
            let (mut right, mut wrong) = (0_u32, 0_u32);
            for (sign, sum) in self.numbers.iter().zip(sum) {
                right = right.wrapping_add(u32::from(sign * sum > 0.0));
                wrong = wrong.wrapping_add(u32::from(sign * sum < 0.0));
            }
            [right.into(), wrong.into()]
        }))
    }

    /// By how many nats a sum makes the numbers likelier than chance does, at the noise that suits it
    /// best. A tie says nothing of its sign.
    pub fn evidence(&self, totals @ [right, wrong]: Totals) -> f64 {
        if !self.is_signs {
            return -0.5 * self.numbers.len() as f64 * self.unexplained(totals).max(ROUNDING).ln();
        }
        let flips = ((wrong + 0.5) / (right + wrong + 1.0)).min(0.5);
        right * (LN_2 + (-flips).ln_1p()) + wrong * (LN_2 + flips.ln())
    }

    /// The share of the energy that the best multiple of a sum leaves.
    fn unexplained(&self, [along, energy]: Totals) -> f64 {
        if along > 0.0 && energy > 0.0 { 1.0 - along * along / (energy * self.energy) } else { 1.0 }
    }

    /// Whether `sum` makes the numbers again. Its ties have to fall as they do in a bundle: else they may
    /// be the votes of other terms.
    pub fn is_exact(&self, sum: &[f32]) -> Result<bool> {
        let totals @ [right, wrong] = self.totals(sum);
        Ok(match self.is_signs {
            true => {
                right > 0.0
                    && wrong == 0.0
                    && Hypervector::from_sums(sum)?.to_floats()? == self.numbers
            }
            false => self.unexplained(totals) <= ROUNDING,
        })
    }

    /// How many times `sum` the numbers were, before they were scaled here.
    pub fn multiple(&self, sum: &[f32]) -> Option<f64> {
        let [along, energy] = self.totals(sum);
        (!self.is_signs && along > 0.0).then(|| along / energy / f64::from(self.unit))
    }

    /// The step from `sum` to where it has a term `count` more times.
    pub fn step(&self, sum: &[f32], count: f32) -> Step {
        if !self.is_signs {
            let times = |row: &[f32], by: f32| Vec::from_iter(row.iter().map(|each| by * each));
            let probes = [times(&self.numbers, count), times(sum, 2.0 * count)];
            return Step::Sums {
                constants: self.totals(sum),
                probes,
                square: (count * count).into(),
            };
        }
        let stride = bits::padded_words(sum.len());
        let mut marks = Words::on_heap(4 * stride);
        for (rows, shift) in marks.chunks_exact_mut(2 * stride).zip([count, -count]) {
            kernels::pack_sides(
                level(),
                &self.numbers,
                sum,
                shift,
                rows.split_at_mut(stride).into(),
            );
        }
        let count = inlined!(|at: usize| bits::count(&marks[at * stride..][..stride]));
        let counts = level().vectorize(inlined!(|| [count(0), count(1), count(2), count(3)]));
        Step::Signs(marks, counts)
    }

    /// What `sum` leaves of the numbers. For signs, that is only where one more term could tip it.
    pub fn residual(&self, sum: &[f32]) -> Vec<f32> {
        let [first, second] = self.totals(sum);
        let pairs = self.numbers.iter().zip(sum);
        if self.is_signs {
            let gain = ((first - second) / (first + second).max(1.0)) as f32;
            let left = |(number, &sum): (&f32, &f32)| number - gain * sign(sum);
            return pairs.map(|pair| if pair.1.abs() <= 2.0 { left(pair) } else { 0.0 }).collect();
        }
        let gain = (first / second.max(f64::MIN_POSITIVE)) as f32;
        pairs.map(|(number, sum)| number - gain * sum).collect()
    }

    /// Whether the errors of `sum` follow its size, which noise does not. Wrong terms put wrong signs
    /// where the sum is small, and clipped values fall short where it is large.
    pub fn errors_have_a_pattern(&self, sum: &[f32]) -> bool {
        let signs = Vec::from_iter(sum.iter().copied().map(sign));
        let (own, other) = if self.is_signs { (&signs[..], sum) } else { (sum, &signs[..]) };
        let beyond_own = |a: &[f32], b: &[f32]| {
            wide_dot(a, b) - wide_dot(a, own) * wide_dot(b, own) / wide_dot(own, own)
        };
        let (numbers, decided) = (&self.numbers[..], wide_dot(&signs, &signs));
        let ties = if self.is_signs { numbers.len() as f64 - decided } else { 0.0 };
        let noise = (beyond_own(numbers, numbers) - ties) / (numbers.len() as f64 - ties);
        let spread = (noise * beyond_own(other, other).max(1.0)).sqrt();
        beyond_own(numbers, other) > PATTERN_SIGMAS * spread
    }
}
