//! The classes `MAP` and `MAPCodebook`.

use pyo3::prelude::*;

use super::dense::{PyBinding, REAL_ADVICE, REAL_KINDS};
use crate::vectors::Vectors;

classes! {
    rule90::Map,
    /// One real vector, or a batch of them, as in torchhd's MAP.
    ///
    /// ``a * b`` binds, and ``a + b`` bundles. Random vectors are +1 and -1. Sums keep their magnitudes
    /// until ``normalize``, and whole numbers stay exact up to 2^24.
    MapClass = "MAP",
    /// An item memory of ``MAP`` vectors. Its searches take real arrays too.
    MapBook = "MAPCodebook",
}

impl PyBinding for rule90::Elementwise {
    const DESCRIPTION: &'static str = "MAP vectors";
    const KINDS: &'static str = REAL_KINDS;
    const ADVICE: &'static str = REAL_ADVICE;
}

#[pymethods]
impl MapClass {
    /// The signs alone. Zero becomes -1, as in torchhd.
    fn normalize(&self, py: Python) -> PyResult<Vectors<rule90::Map>> {
        self.0.map(py, rule90::Map::normalize)
    }

    /// The vectors with no magnitude above ``limit``.
    fn clip(&self, py: Python, limit: f32) -> PyResult<Vectors<rule90::Map>> {
        self.0.map(py, |vectors| vectors.clip(limit))
    }
}
