//! The classes `HRR` and `HRRCodebook`.

use pyo3::prelude::*;

use super::dense::PyBinding;
use crate::vectors::Vectors;

classes! {
    rule90::Hrr,
    /// One holographic reduced representation, or a batch of them: real vectors, as in torchhd's HRR.
    ///
    /// ``a * b`` binds by circular convolution, and ``a + b`` bundles. Random vectors are unitary, so
    /// ``unbind`` undoes binding with them exactly.
    HrrClass = "HRR",
    /// An item memory of ``HRR`` vectors. Its searches take real arrays too.
    HrrBook = "HRRCodebook",
}

impl PyBinding for rule90::Convolution {
    const DESCRIPTION: &'static str = "HRR vectors";
    const KINDS: &'static str = "fiu";
    const ADVICE: &'static str = "they are real numbers";
}
