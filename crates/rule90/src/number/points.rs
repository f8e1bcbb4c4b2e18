//! Points as products of fractional powers (Plate; Komer and others).

use std::f64::consts::TAU;
use std::sync::OnceLock;

use super::{Decoded, powers};
use crate::error::{check_count, check_finite, check_range, count_rows};
use crate::limits::{MAX_FACTOR_ITEMS, MAX_FACTORS};
use crate::model::dense::kernels::wide_dot;
use crate::model::phasor::kernels;
use crate::runtime::{checkpoint, lazily};
use crate::verdict::surprise_needed;
use crate::{Factorizer, Options, Phasor, PhasorCodebook, Result};

/// The most steps that take a point from the grid to the peak of its similarity, and the share of a
/// bandwidth below which a step is the last.
const REFINEMENTS: usize = 12;
const SETTLED: f64 = 1e-6;
/// The similarity at the highest side lobe of `sinc`, which must not be taken for the peak.
const SIDE_LOBE: f64 = 0.13;
/// The peak is the best of about so many places in each cell of an axis.
const PLACES_A_CELL: f64 = 4.0;

/// Encodes points in a box as phasors, so that binding adds them.
///
/// Each axis has a random vector, and a point is the product of their powers. Similarity falls with
/// each coordinate's difference as `sinc` does, and is zero at one `bandwidth`.
///
/// ```
/// use rule90::{Options, PointEncoder};
///
/// let plane = PointEncoder::new(&[0.0, -5.0], &[100.0, 5.0], 1.0, 1000, 0)?;
/// let moved = plane.encode(&[20.25, 1.0])?.bind(&plane.encode(&[50.0, -2.5])?)?;
/// let point = &plane.decode(&moved, &Options::default())?[0];
/// assert!(point.found && (point.value[0] - 70.25).abs() + (point.value[1] + 1.5).abs() < 1e-3);
/// # Ok::<(), rule90::Error>(())
/// ```
pub struct PointEncoder {
    low: Vec<f64>,
    high: Vec<f64>,
    bandwidth: f64,
    seed: u64,
    /// For each axis, the phases of its vector, in turns.
    bases: Vec<Vec<f64>>,
    /// The powers on a grid of bandwidths, once a vector is decoded.
    factorizer: OnceLock<Factorizer<Phasor>>,
}

impl PointEncoder {
    /// An encoder for the box with the corners `low` and `high`.
    pub fn new(low: &[f64], high: &[f64], bandwidth: f64, dim: usize, seed: u64) -> Result<Self> {
        check_range("the number of axes", low.len(), 1..=MAX_FACTORS)?;
        check_count((high.len(), "upper bounds"), (low.len(), "lower bounds"))?;
        check_finite("lower bound", low).and_then(|()| check_finite("upper bound", high))?;
        require!(
            bandwidth.is_normal() && bandwidth > 0.0,
            "the bandwidth must be above zero, and finite, not {bandwidth}"
        );
        for (axis, (low, high)) in low.iter().zip(high).enumerate() {
            require!(low <= high, "axis {axis} runs backwards, from {low} to {high}");
            let (steps, farthest) =
                ((high - low) / bandwidth, low.abs().max(high.abs()) / bandwidth);
            require!(
                steps < MAX_FACTOR_ITEMS as f64 && farthest < 1e12,
                "axis {axis} is too long, or too far from zero, for the bandwidth {bandwidth}"
            );
        }
        let bases =
            Phasor::random(low.len(), dim, Some(seed))?.rows().map(kernels::turns).collect();
        Ok(Self {
            low: low.into(),
            high: high.into(),
            bandwidth,
            seed,
            bases,
            factorizer: OnceLock::new(),
        })
    }

    /// The lower and the upper corner of the box.
    pub fn bounds(&self) -> (&[f64], &[f64]) {
        (&self.low, &self.high)
    }

    /// The distance along an axis at which points are unrelated.
    pub fn bandwidth(&self) -> f64 {
        self.bandwidth
    }

    /// Components in a vector.
    pub fn dim(&self) -> usize {
        self.bases[0].len()
    }

    /// The seed of the axes' vectors.
    pub fn seed(&self) -> u64 {
        self.seed
    }

    /// The vector of each point. Their coordinates are end to end, and may be outside the box.
    pub fn encode(&self, points: &[f64]) -> Result<Phasor> {
        let axes = self.low.len();
        check_finite("coordinate", points)?;
        powers(&self.bases, count_rows(points.len(), axes)?, |at, axis| {
            points[at * axes + axis] / self.bandwidth
        })
    }

    /// The point that each vector stands for. It is looked for in the box, and at its edges.
    pub fn decode(&self, vectors: &Phasor, options: &Options) -> Result<Vec<Decoded<Vec<f64>>>> {
        let factorizer = lazily(&self.factorizer, || {
            let grid = |(axis, base): (usize, &[Vec<f64>])| {
                let (first, last) =
                    (self.low[axis] / self.bandwidth, self.high[axis] / self.bandwidth);
                PhasorCodebook::from_vectors(powers(
                    base,
                    (last - first).ceil() as usize + 1,
                    |at, _| first + at as f64,
                )?)
            };
            Factorizer::new(
                &self.bases.chunks(1).enumerate().map(grid).collect::<Result<Vec<_>>>()?,
            )
        })?;
        // The grid's own verdict would miss the middle of a cell, which is far from all its corners.
        let cells =
            self.low.iter().zip(&self.high).map(|(low, high)| (high - low) / self.bandwidth);
        let places = cells.map(|cells| PLACES_A_CELL * (cells + 1.0)).product();
        let least = SIDE_LOBE + (surprise_needed(places) / self.dim() as f64).sqrt();
        let answers = factorizer.factorize(vectors, options)?.into_iter().zip(0..);
        let decoded = answers.map(|(answer, at)| {
            let steps = answer.indices.iter().zip(&self.low);
            let nearest = steps.map(|(&step, low)| low + step as f64 * self.bandwidth).collect();
            let vector = vectors.item(at)?;
            let value = self.refined(nearest, &vector)?;
            let similarity = self.encode(&value)?.similarity(&vector)?[0];
            Ok(Decoded { value, found: f64::from(similarity) >= least, similarity })
        });
        decoded.collect()
    }

    /// The peak of the similarity to `vector` that is near `point`, by Gauss and Newton's method.
    fn refined(&self, mut point: Vec<f64>, vector: &Phasor) -> Result<Vec<f64>> {
        let ones = vec![1.0_f32; self.dim()];
        for _ in 0..REFINEMENTS {
            checkpoint()?;
            let rest = vector.unbind(&self.encode(&point)?)?;
            let (along, across): (Vec<_>, Vec<_>) =
                rest.components().iter().map(|each| (each.re, each.im)).unzip();
            let (height, mut longest) = (wide_dot(&along, &ones), 0.0_f64);
            for (coordinate, base) in point.iter_mut().zip(&self.bases).filter(|_| height > 0.0) {
                // The mean square of a phase is a twelfth of a turn's.
                let step = (12.0 * wide_dot(base, &across) / (TAU * height)).clamp(-0.4, 0.4);
                *coordinate += step * self.bandwidth;
                longest = longest.max(step.abs());
            }
            if longest < SETTLED {
                break;
            }
        }
        Ok(point)
    }
}
