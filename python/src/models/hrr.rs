//! The classes `HRR` and `HRRCodebook`.

use pyo3::prelude::*;

use super::dense::{PyBinding, REAL_ADVICE, REAL_KINDS, power};
use crate::vectors::Vectors;

classes! {
    rule90::Hrr,
    /// One holographic reduced representation, or a batch of them: real vectors, as in torchhd's HRR.
    ///
    /// ``a * b`` binds by circular convolution, ``a + b`` bundles, and ``a ** x`` is a fractional power.
    /// Random vectors are unitary, so ``unbind`` undoes binding with them exactly.
    HrrClass = "HRR",
    /// An item memory of ``HRR`` vectors. Its searches take real arrays too.
    HrrBook = "HRRCodebook",
}

impl PyBinding for rule90::Convolution {
    const DESCRIPTION: &'static str = "HRR vectors";
    const KINDS: &'static str = REAL_KINDS;
    const ADVICE: &'static str = REAL_ADVICE;
}

#[pymethods]
impl HrrClass {
    fn __pow__(
        &self,
        exponents: &Bound<PyAny>,
        modulus: Option<&Bound<PyAny>>,
    ) -> PyResult<Vectors<rule90::Hrr>> {
        power(&self.0, exponents, modulus, rule90::Hrr::power)
    }
}
