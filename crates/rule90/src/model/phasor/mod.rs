//! Phasors: complex components of magnitude one, which bind by multiplication.

pub(crate) mod kernels;

use std::borrow::Cow;

pub use num_complex::Complex32;
use rule90_core::inlined;
use rule90_core::kernels::Wave;

use super::dense::kernels::norm;
use super::dense::{Binding, Dense};
use super::{Commutes, ROUNDING, paired_len};
use crate::Result;
use crate::error::check_finite;
use crate::runtime::cost;

/// A batch of complex vectors, also known as FHRR. A single vector is a batch of one.
///
/// Items and their products have components of magnitude one. Sums keep their magnitudes, until
/// [`Self::normalize`] drops them.
pub type Phasor = Dense<Multiplication>;

/// How [`Phasor`]s bind: component by component, which adds their phases.
#[derive(Clone, Copy, Debug)]
pub struct Multiplication;

impl Binding for Multiplication {
    const NAME: &'static str = "phasor";
    const MAY_BE_SIGNS: bool = true;
    const WAVE: Option<Wave> = Some(Wave::Cosine);
    type Component = Complex32;

    #[inline(always)]
    fn grow(bits: &[u64], vector: &mut [Complex32]) {
        kernels::from_bits(bits, vector);
    }

    fn grown_length(dim: usize) -> f32 {
        (dim as f32).sqrt()
    }

    fn identity(vector: &mut [Complex32]) {
        vector.fill(Complex32::ONE);
    }

    fn bind(a: &Phasor, b: &Phasor) -> Result<Phasor> {
        a.zip(b, a.longest() * b.longest(), inlined!(|a, b| a * b))
    }

    fn unbind(a: &Phasor, b: &Phasor) -> Result<Phasor> {
        a.zip(b, a.longest() * b.longest(), inlined!(|a, b: Complex32| a * b.conj()))
    }

    fn phasors(vectors: &Phasor) -> Result<Cow<'_, Phasor>> {
        Ok(Cow::Borrowed(vectors))
    }
}

impl Commutes for Phasor {}

impl Phasor {
    /// The phases alone: every magnitude becomes one.
    pub fn normalize(&self) -> Result<Self> {
        Ok(self.map(inlined!(|each: Complex32| kernels::phase(&each)))?.of_unit_components())
    }

    /// The same, but a component that is zero, or only rounding beside the others, has no phase and
    /// stays zero.
    pub(crate) fn phases(&self) -> Result<Self> {
        let fill = inlined!(|index, phases: &mut [Complex32]| {
            let row = self.row(index);
            let least = ROUNDING * norm(row) / (row.len() as f32).sqrt();
            for (phase, each) in phases.iter_mut().zip(row) {
                let counts = each.re.abs().max(each.im.abs()) > least;
                *phase = if counts { kernels::phase(each) } else { Complex32::ZERO };
            }
        });
        Ok(Self::from_rows(self.len(), self.dim(), cost::STEP, fill)?.of_unit_components())
    }

    /// The conjugate, which is the inverse under binding.
    pub fn conjugate(&self) -> Result<Self> {
        Ok(self.map(inlined!(|each: Complex32| each.conj()))?.no_longer_than(self.longest()))
    }

    /// Fractional powers: each phase, taken from -π to π, times an exponent. Magnitudes become one.
    /// One vector pairs with every exponent, and one exponent with every vector.
    ///
    /// For a random `X`, the similarity of `X^a` and `X^b` is `sinc(a - b)`.
    ///
    /// ```
    /// let x = rule90::Phasor::random(1, 10_000, Some(1))?;
    /// let similarities = x.power(&[2.0, 2.5, 3.0])?.similarity(&x.bind(&x)?)?;
    /// let expected = [1.0, 2.0 / std::f32::consts::PI, 0.0];
    /// assert!(similarities.iter().zip(expected).all(|(a, b)| (a - b).abs() < 0.03));
    /// # Ok::<(), rule90::Error>(())
    /// ```
    pub fn power(&self, exponents: &[f64]) -> Result<Self> {
        check_finite("exponent", exponents)?;
        let len = paired_len(self.len(), exponents.len())?;
        let shared = (self.len() == 1).then(|| kernels::turns(self.row(0)));
        let fill = inlined!(|index: usize, row: &mut [Complex32]| {
            let exponent = exponents[index % exponents.len()];
            let bases = match &shared {
                Some(bases) => bases,
                None => &kernels::turns(self.row(index)),
            };
            for (each, base) in row.iter_mut().zip(bases) {
                *each = kernels::turn(base * exponent);
            }
        });
        let nanos = cost::STEP * if shared.is_some() { 1.0 } else { 3.0 };
        Ok(Self::from_rows(len, self.dim(), nanos, fill)?.of_unit_components())
    }
}
