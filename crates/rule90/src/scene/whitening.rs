//! Whitening: codebooks whose items resemble each other are turned into ones whose items do not.
//!
//! Letters share strokes, and yellow is red and green. Unwhitened, every estimate would drift to what
//! the items have in common. With `G` the Gram matrix of the normalized items `X`, the whitened ones
//! are `X G^(-1/2)`: the `U V'` of their singular value decomposition. They are never formed. The
//! small matrix is applied to the similarities and the weights instead.

use faer::Mat;

use crate::Result;
use crate::runtime::gram::{self, Gram};

/// Added to the eigenvalues, so that what hardly tells the items apart is not blown up.
const RIDGE: f64 = 0.05;

/// Column `i` holds the weights that make whitened item `i`, of length one, out of the items.
pub(super) struct Whitening(Mat<f64>);

impl Whitening {
    /// That of `len` items that are not zero. `dot` gives the product of two.
    pub fn new(len: usize, dot: impl Fn(usize, usize) -> f32) -> Result<Self> {
        let norms = Vec::from_iter((0..len).map(|at| f64::from(dot(at, at)).sqrt()));
        let cosines = Gram::new(len, |a, b| f64::from(dot(a, b)) / (norms[a] * norms[b]))?;
        let root = cosines.map(|value| (value + RIDGE).sqrt().recip());
        // The whitened items have the Gram matrix `G / (G + RIDGE)`, which is `1 - RIDGE root²`.
        let length = |item| (1.0 - RIDGE * root.col(item).squared_norm_l2()).sqrt();
        let lengths = Vec::from_iter((0..len).map(length));
        Ok(Self(Mat::from_fn(len, len, |a, b| root[(a, b)] / (norms[a] * lengths[b]))))
    }

    /// From dot products with the items to those with the whitened items.
    pub fn dots(&self, dots: &[f32]) -> Vec<f32> {
        let dot = |column: &[f64]| -> f64 {
            column.iter().zip(dots).map(|(a, &b)| a * f64::from(b)).sum()
        };
        (0..dots.len()).map(|item| dot(self.0.col_as_slice(item)) as f32).collect()
    }

    /// From weights on the whitened items to weights on the items.
    pub fn weights(&self, weights: &[f32]) -> Vec<f32> {
        let sums = gram::times(&self.0, weights.iter().map(|&weight| weight.into()));
        sums.into_iter().map(|sum| sum as f32).collect()
    }
}
