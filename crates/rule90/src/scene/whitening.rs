//! Whitening: codebooks whose items resemble each other are turned into ones whose items do not.
//!
//! Letters share strokes, and yellow is red and green. Unwhitened, every estimate would drift to what
//! the items have in common. With `G` the Gram matrix of the normalized items `X`, the whitened ones
//! are `X G^(-1/2)`: the `U V'` of their singular value decomposition. They are never formed. The
//! small matrix is applied to the similarities and the weights instead.

use faer::{Mat, Side};

use crate::Result;

/// Added to the eigenvalues, so that what hardly tells the items apart is not blown up.
const RIDGE: f64 = 0.05;

/// Column `i` holds the weights that make whitened item `i`, of length one, out of the items.
pub(super) struct Whitening(Mat<f64>);

impl Whitening {
    /// From the dot products of items that are not zero.
    pub fn new(gram: &Mat<f64>) -> Result<Self> {
        let len = gram.nrows();
        let norms: Vec<f64> = (0..len).map(|at| gram[(at, at)].sqrt()).collect();
        let cosines = Mat::from_fn(len, len, |a, b| gram[(a, b)] / (norms[a] * norms[b]));
        let eigen = cosines
            .self_adjoint_eigen(Side::Lower)
            .map_err(|cause| invalid!("the items cannot be whitened: {cause:?}"))?;
        let (basis, values) = (eigen.U(), eigen.S().column_vector());
        let root = Mat::from_fn(len, len, |a, b| basis[(a, b)] / (values[b] + RIDGE).sqrt())
            * basis.transpose();
        let squared_length = |item: usize| -> f64 {
            (0..len).map(|b| basis[(item, b)].powi(2) * values[b] / (values[b] + RIDGE)).sum()
        };
        let lengths: Vec<f64> = (0..len).map(|item| squared_length(item).sqrt()).collect();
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
        let mut sums = vec![0.0; weights.len()];
        for (item, &weight) in weights.iter().enumerate() {
            let column = self.0.col_as_slice(item);
            sums.iter_mut().zip(column).for_each(|(sum, &each)| *sum += weight * each as f32);
        }
        sums
    }
}
