//! The classes `Phasor` and `PhasorCodebook`.

use pyo3::prelude::*;

use super::dense::{PyBinding, power};
use crate::vectors::Vectors;

pub type Phasor = Vectors<rule90::Phasor>;

classes! {
    rule90::Phasor,
    /// One complex vector, or a batch of them, as in torchhd's FHRR.
    ///
    /// ``a * b`` binds, ``a + b`` bundles, and ``a ** x`` is a fractional power, for one exponent or an
    /// array of them. Items have components of magnitude one; sums keep theirs until ``normalize``.
    /// Whatever takes a ``Phasor`` takes a complex array too.
    PhasorClass = "Phasor",
    /// An item memory of phasors. Rule 90 expands a seed to 16 bits of phase for each component.
    PhasorBook = "PhasorCodebook",
}

impl PyBinding for rule90::Multiplication {
    const DESCRIPTION: &'static str = "complex phasors";
    const KINDS: &'static str = "c";
    const ADVICE: &'static str = "np.exp(1j * angles) makes them from angles";
}

#[pymethods]
impl PhasorClass {
    /// The conjugate, which is the inverse under binding.
    fn conj(&self, py: Python) -> PyResult<Phasor> {
        self.0.map(py, rule90::Phasor::conjugate)
    }

    /// The phases alone: every magnitude becomes one.
    fn normalize(&self, py: Python) -> PyResult<Phasor> {
        self.0.map(py, rule90::Phasor::normalize)
    }

    fn __pow__(
        &self,
        exponents: &Bound<PyAny>,
        modulus: Option<&Bound<PyAny>>,
    ) -> PyResult<Phasor> {
        power(&self.0, exponents, modulus, rule90::Phasor::power)
    }
}
