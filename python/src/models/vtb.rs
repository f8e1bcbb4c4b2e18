//! The classes `VTB` and `VTBCodebook`.

use pyo3::prelude::*;

use super::dense::{PyBinding, REAL_ADVICE, REAL_KINDS};
use crate::vectors::Vectors;

classes! {
    rule90::Vtb,
    /// One real vector of a square dimension, or a batch of them, as in torchhd's VTB.
    ///
    /// ``a * b`` transforms ``a`` by the matrix that ``b`` is, so the order matters, and only ``b`` can be
    /// unbound. ``a + b`` bundles. Random vectors are orthogonal matrices, so unbinding them is exact.
    VtbClass = "VTB",
    /// An item memory of ``VTB`` vectors. Its searches take real arrays too.
    VtbBook = "VTBCodebook",
}

impl PyBinding for rule90::Transformation {
    const DESCRIPTION: &'static str = "VTB vectors";
    const KINDS: &'static str = REAL_KINDS;
    const ADVICE: &'static str = REAL_ADVICE;
}
