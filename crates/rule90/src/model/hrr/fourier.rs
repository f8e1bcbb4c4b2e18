//! From real vectors to the lower halves of their spectra, and back.

use std::cell::RefCell;

use realfft::RealFftPlanner;

use super::Hrr;
use crate::Result;
use crate::model::phasor::{Complex32, Phasor};
use crate::runtime::cost;

/// The steps of a transform, for each component.
const STEPS: f64 = 2.0;

thread_local! {
    /// It keeps its plans, each of which takes as long to make as dozens of transforms.
    static PLANNER: RefCell<RealFftPlanner<f32>> = RefCell::default();
}

/// The frequencies at which the spectrum of a real vector is real: the lowest, and the highest if
/// `dim` is even.
pub fn real_frequencies(dim: usize) -> impl Iterator<Item = usize> {
    std::iter::once(0).chain(dim.is_multiple_of(2).then_some(dim / 2))
}

pub fn spectra(vectors: &Hrr) -> Result<Phasor> {
    let dim = vectors.dim();
    let plan = PLANNER.with_borrow_mut(|planner| planner.plan_fft_forward(dim));
    let transform = |index, spectrum: &mut [Complex32]| {
        plan.process(&mut vectors.row(index).to_vec(), spectrum).expect("the lengths fit the plan");
    };
    Phasor::from_rows(vectors.len(), dim / 2 + 1, 2.0 * STEPS * cost::STEP, transform)?.checked()
}

/// The vectors of `dim` components that have these `spectra`, after a `change` to each.
pub fn from_spectra(
    spectra: &Phasor,
    dim: usize,
    change: impl Fn(&mut [Complex32]) + Sync,
) -> Result<Hrr> {
    let transform = |index, vector: &mut [f32]| {
        let mut spectrum = spectra.row(index).to_vec();
        change(&mut spectrum);
        invert(&mut spectrum, vector);
    };
    Hrr::from_rows(spectra.len(), dim, STEPS * cost::STEP, transform)?.checked()
}

/// Overwrites `vector` with the one that has `spectrum`, which is used up.
#[inline(always)]
pub fn invert(spectrum: &mut [Complex32], vector: &mut [f32]) {
    let dim = vector.len();
    spectrum.iter_mut().for_each(|each| *each *= (dim as f32).recip());
    real_frequencies(dim).for_each(|at| spectrum[at].im = 0.0);
    transform_back(spectrum, vector);
}

/// Inlined, this would have every crate that uses HRRs compile all of the transforms again.
#[inline(never)]
fn transform_back(spectrum: &mut [Complex32], vector: &mut [f32]) {
    let plan = PLANNER.with_borrow_mut(|planner| planner.plan_fft_inverse(vector.len()));
    plan.process(spectrum, vector).expect("the spectrum is that of a real vector of this length");
}
