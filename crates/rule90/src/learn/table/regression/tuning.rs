//! Choosing how alike rows count as, on a few hundred of them.
//!
//! The regression is the mean of a Gaussian process. Its settings are those under which the targets
//! are likeliest (Rasmussen and Williams, 2006, chapter 5). Each column has its own, so one that says
//! nothing of the target drops out.

use faer::linalg::solvers::{DenseSolveCore, Solve};
use faer::{Col, Mat, Side};
use rule90_core::inlined;

use super::waves::Features;
use crate::Result;
use crate::learn::table::scaling::Cells;
use crate::limits::check_memory;
use crate::model::dense::kernels::{exp, wide_dot};
use crate::runtime::{checkpoint, level};

/// One in this many rows is used, within these bounds.
const SHARE: usize = 16;
const FEWEST: usize = 400;
const MOST: usize = 800;
const STEPS: usize = 16;
/// How firmly each column is held to the common reach. Few rows would lead it astray.
const FIRMNESS: f64 = 2.0;

pub(super) struct Kernel {
    pub reaches: Vec<f64>,
    pub linear: f64,
    /// The variance that no feature explains, over that of the phasors' part.
    pub noise: f64,
}

/// The places of the settings, which are all logarithms. Each column's own reach comes after them.
const REACH: usize = 0;
const NOISE: usize = 1;
const LINEAR: usize = 2;
const COLUMNS: usize = 3;

struct Problem {
    /// The features that vary, for the phasors, and the column of each.
    features: Mat<f64>,
    owners: Vec<usize>,
    /// The products of the rows' plain features.
    products: Mat<f64>,
    targets: Col<f64>,
    weights: Vec<f64>,
}

/// The kernel for rows that are sorted by their `targets`.
pub(super) fn tune(
    features: &Features,
    cells: &[Cells],
    targets: &[f64],
    weights: &[f64],
) -> Result<Kernel> {
    let problem = Problem::new(features, cells, targets, weights)?;
    let start = |reach: f64, noise: f64| {
        [&[reach.ln(), noise.ln(), -3.0], &vec![0.0; cells.len()][..]].concat()
    };
    let mut best = (f64::INFINITY, start(1.0, 0.3));
    for settings in
        [0.3, 1.0, 3.0, 9.0].into_iter().flat_map(|reach| [start(reach, 0.01), start(reach, 0.3)])
    {
        let loss = problem.loss(&settings, None)?;
        best = if loss < best.0 { (loss, settings) } else { best };
    }

    // Rprop: each setting has a step of its own, which grows while its slope keeps its sign.
    let (mut settings, count) = (best.1.clone(), best.1.len());
    let (mut steps, mut before) = (vec![0.3_f64; count], vec![0.0; count]);
    for _ in 0..STEPS {
        let mut slopes = vec![0.0; count];
        let loss = problem.loss(&settings, Some(&mut slopes))?;
        best = if loss < best.0 { (loss, settings.clone()) } else { best };
        for (((setting, step), before), slope) in
            settings.iter_mut().zip(&mut steps).zip(&mut before).zip(slopes)
        {
            (*step, *before) = match slope * *before {
                0.0 => (*step, slope),
                ..0.0 => (*step / 2.0, 0.0),
                _ => ((*step * 1.3).min(1.0), slope),
            };
            *setting -= if *before == 0.0 { 0.0 } else { step.copysign(slope) };
        }
        settings[NOISE] = settings[NOISE].max(-11.0);
    }
    let settings = best.1;
    let reaches = settings[COLUMNS..].iter().map(|own| (own + settings[REACH]).exp()).collect();
    Ok(Kernel { reaches, linear: (settings[LINEAR] / 2.0).exp(), noise: settings[NOISE].exp() })
}

impl Problem {
    fn new(features: &Features, cells: &[Cells], targets: &[f64], weights: &[f64]) -> Result<Self> {
        let len = targets.len().min((targets.len() / SHARE).clamp(FEWEST, MOST));
        let rows = Vec::from_iter((0..len).map(|at| (2 * at + 1) * targets.len() / (2 * len)));
        check_memory(len, 8 * (4 * features.width() + 8 * len))?;
        let mut all = Mat::zeros(features.width(), len);
        rows.iter()
            .enumerate()
            .for_each(|(at, &row)| features.write(cells, row, all.col_as_slice_mut(at)));
        let varying = features
            .owners()
            .enumerate()
            .filter(|&(at, _)| all.row(at).iter().any(|&each| each != all[(at, 0)]));
        let (places, owners): (Vec<_>, Vec<_>) = varying.unzip();
        // A stray target would be explained by a kernel so narrow that it suits no other row.
        let (low, high) = (targets[rows[len / 50]], targets[rows[len - 1 - len / 50]]);
        let slack = if high > low { (high - low) / 2.0 } else { f64::INFINITY };
        Ok(Self {
            features: Mat::from_fn(len, places.len(), |row, at| all[(places[at], row)]),
            owners,
            products: all.transpose() * &all,
            targets: Col::from_fn(len, |at| targets[rows[at]].clamp(low - slack, high + slack)),
            weights: rows.iter().map(|&row| weights[row]).collect(),
        })
    }

    /// Minus the logarithm of the targets' likelihood, and on request its slope along each setting.
    fn loss(&self, settings: &[f64], slopes: Option<&mut [f64]>) -> Result<f64> {
        checkpoint()?;
        let (len, noise, linear) =
            (self.weights.len(), settings[NOISE].exp(), settings[LINEAR].exp());
        let reaches = Vec::from_iter(
            self.owners.iter().map(|&column| (settings[REACH] + settings[COLUMNS + column]).exp()),
        );
        let scaled =
            Mat::from_fn(len, reaches.len(), |row, at| self.features[(row, at)] * reaches[at]);
        let mut alike = &scaled * scaled.transpose();
        let owns = Vec::from_iter((0..len).map(|row| alike[(row, row)]));
        let mut covariance = Mat::zeros(len, len);
        level().vectorize(inlined!(|| {
            for column in 0..len {
                let likenesses = alike.col_as_slice_mut(column);
                for (likeness, own) in likenesses.iter_mut().zip(&owns) {
                    *likeness = exp((*likeness - (own + owns[column]) / 2.0).max(-50.0));
                }
                let terms = likenesses.iter().zip(self.products.col_as_slice(column));
                for (sum, (likeness, product)) in
                    covariance.col_as_slice_mut(column).iter_mut().zip(terms)
                {
                    *sum = likeness + linear * product + 1.0;
                }
            }
        }));
        (0..len).for_each(|row| covariance[(row, row)] += noise / self.weights[row]);
        let Ok(factor) = covariance.llt(Side::Lower) else { return Ok(f64::INFINITY) };

        let solved = factor.solve(&self.targets);
        let variance = (self.targets.transpose() * &solved / len as f64).max(1e-300);
        let prior: f64 = settings[COLUMNS..].iter().map(|own| FIRMNESS * own * own / 2.0).sum();
        let loss = len as f64 / 2.0 * variance.ln()
            + (0..len).map(|row| factor.L()[(row, row)].ln()).sum::<f64>()
            + prior;
        let Some(slopes) = slopes else { return Ok(loss) };

        // The slope along each entry of the covariance.
        let mut pulls = factor.inverse();
        level().vectorize(inlined!(|| {
            for column in 0..len {
                let (pulls, share) = (pulls.col_as_slice_mut(column), solved[column] / variance);
                for (pull, solved) in pulls.iter_mut().zip(solved.iter()) {
                    *pull = (*pull - solved * share) / 2.0;
                }
                slopes[LINEAR] += linear * wide_dot(pulls, self.products.col_as_slice(column));
                slopes[NOISE] += noise * pulls[column] / self.weights[column];
                pulls
                    .iter_mut()
                    .zip(alike.col_as_slice(column))
                    .for_each(|(pull, each)| *pull *= each);
            }
        }));
        let (totals, pulled) = (&pulls * Col::<f64>::ones(len), &pulls * &scaled);
        for (at, &column) in self.owners.iter().enumerate() {
            let terms = (0..len).map(|row| {
                scaled[(row, at)] * (pulled[(row, at)] - totals[row] * scaled[(row, at)])
            });
            let slope = 2.0 * terms.sum::<f64>();
            slopes[REACH] += slope;
            slopes[COLUMNS + column] += slope;
        }
        slopes
            .iter_mut()
            .zip(settings)
            .skip(COLUMNS)
            .for_each(|(slope, own)| *slope += FIRMNESS * own);
        Ok(loss)
    }
}
