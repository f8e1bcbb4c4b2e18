//! Holographic reduced representations (Plate): real vectors that bind by circular convolution.
//!
//! Convolution multiplies spectra, so the work is done on [`Phasor`]s, between two transforms.

mod fourier;

use std::borrow::Cow;

use rule90_core::inlined;
use rule90_core::kernels::Wave;

use self::fourier::{from_spectra, spectra};
use super::Commutes;
use super::dense::{BITS_A_COMPONENT, Binding, Dense, Waves};
use super::phasor::{Complex32, Phasor, kernels};
use crate::runtime::cost;
use crate::{Hypervector, Result};

/// A batch of holographic reduced representations: real vectors that bind by circular convolution.
/// A single vector is a batch of one.
///
/// Unbinding is circular correlation. Random vectors are unitary: they have length one, and every
/// frequency is equally strong in them. So unbinding them is exact.
///
/// ```
/// use rule90::Hrr;
///
/// let (a, b) = (Hrr::from_slice(&[1.0, 2.0, 3.0], 3)?, Hrr::from_slice(&[0.0, 1.0, 0.0], 3)?);
/// let product = a.bind(&b)?;
/// assert!(product.components().iter().zip([3.0, 1.0, 2.0]).all(|(x, y)| (x - y).abs() < 1e-6));
/// # Ok::<(), rule90::Error>(())
/// ```
pub type Hrr = Dense<Convolution>;

/// How [`Hrr`]s bind.
#[derive(Clone, Copy, Debug)]
pub struct Convolution;

impl Binding for Convolution {
    const NAME: &'static str = "hrr";
    const MAY_BE_SIGNS: bool = true;
    const WAVE: Option<Wave> = Some(Wave::Cosine);
    type Component = f32;

    #[inline(always)]
    fn grow(bits: &[u64], vector: &mut [f32]) {
        let mut spectrum = vec![Complex32::ZERO; vector.len() / 2 + 1];
        grow_spectrum(bits, vector.len(), &mut spectrum);
        fourier::invert(&mut spectrum, vector);
    }

    fn grown_phasors(
        bits: impl FnOnce(usize) -> Result<Hypervector>,
        dim: usize,
    ) -> Result<Option<Phasor>> {
        grown_spectra(&bits(dim / 2 + 1)?, dim).map(Some)
    }

    fn waves(query: &[f32]) -> Result<Waves> {
        let (dim, spectrum) = (query.len(), spectra(&Hrr::from_slice(query, query.len())?)?);
        // Each frequency with a phase stands for its mirror image too.
        let mut amplitudes =
            Vec::from_iter(spectrum.row(0).iter().map(|each| each * (2.0 / dim as f32)));
        let sign =
            |at: usize| (BITS_A_COMPONENT * at, std::mem::take(&mut amplitudes[at]).re / 2.0);
        let signs = fourier::real_frequencies(dim).map(sign).collect();
        Ok(Waves { amplitudes, signs })
    }

    fn grown_length(_: usize) -> f32 {
        1.0
    }

    fn identity(vector: &mut [f32]) {
        vector.fill(0.0);
        vector[0] = 1.0;
    }

    fn bind(a: &Hrr, b: &Hrr) -> Result<Hrr> {
        from_spectra(&spectra(a)?.bind(&spectra(b)?)?, a.dim(), |_| {})
    }

    fn unbind(a: &Hrr, b: &Hrr) -> Result<Hrr> {
        from_spectra(&spectra(a)?.unbind(&spectra(b)?)?, a.dim(), |_| {})
    }

    /// One for each frequency that has a phase.
    fn rotations(dim: usize) -> usize {
        ((dim - 1) / 2).max(1)
    }

    /// Rotates those frequencies. A rotation of the components would not do: it is a convolution
    /// itself, so a product would not show which factor had it.
    fn rotate(vectors: &Hrr, shift: usize) -> Result<Hrr> {
        let count = (vectors.dim() - 1) / 2;
        if shift == 0 || count == 0 {
            return Ok(vectors.clone());
        }
        let rotate = |spectrum: &mut [Complex32]| spectrum[1..=count].rotate_right(shift % count);
        from_spectra(&spectra(vectors)?, vectors.dim(), rotate)
    }

    fn phasors(vectors: &Hrr) -> Result<Cow<'_, Phasor>> {
        spectra(vectors).map(Cow::Owned)
    }
}

impl Commutes for Hrr {}

/// Makes the lower half of the spectrum of a random vector of `dim` components.
#[inline(always)]
fn grow_spectrum(bits: &[u64], dim: usize, spectrum: &mut [Complex32]) {
    kernels::from_bits(bits, spectrum);
    // The sign comes from a bit, since the real part of a phase can be too near zero to have one.
    for at in fourier::real_frequencies(dim) {
        spectrum[at] = Complex32::from(1.0 - 2.0 * (bits[at / 4] >> (at % 4 * 16) & 1) as f32);
    }
}

fn grown_spectra(bits: &Hypervector, dim: usize) -> Result<Phasor> {
    let grow = inlined!(|at, row: &mut [Complex32]| grow_spectrum(bits.row(at), dim, row));
    Ok(Phasor::from_rows(bits.len(), dim / 2 + 1, cost::STEP, grow)?.of_unit_components())
}

impl Hrr {
    /// Fractional powers under convolution: each frequency's strength is raised to an exponent, and its
    /// phase, from -π to π, is multiplied by that. One vector pairs with every exponent, and one exponent
    /// with every vector.
    ///
    /// A frequency that has to stay real keeps its real part.
    ///
    /// ```
    /// let x = rule90::Hrr::random(1, 1000, Some(1))?;
    /// assert!(x.power(&[0.5])?.bind(&x.power(&[1.5])?)?.similarity(&x.bind(&x)?)?[0] > 0.99);
    /// # Ok::<(), rule90::Error>(())
    /// ```
    pub fn power(&self, exponents: &[f64]) -> Result<Self> {
        let spectra = spectra(self)?;
        let phases = spectra.power(exponents)?;
        let strengths = |index: usize, row: &mut [Complex32]| {
            let half = exponents[index % exponents.len()] as f32 / 2.0;
            for ((each, phase), base) in
                row.iter_mut().zip(phases.row(index)).zip(spectra.paired_on(index))
            {
                // A unitary vector's strengths are one but for rounding, which must not grow.
                let square = base.norm_sqr();
                *each = if (square - 1.0).abs() < 1e-4 {
                    *phase
                } else {
                    phase * libm::powf(square, half)
                };
            }
        };
        let powers =
            Phasor::from_rows(phases.len(), phases.dim(), cost::STEP, strengths)?.checked();
        let powers = powers.map_err(|_| invalid!("the power is too large for 32-bit floats"))?;
        from_spectra(&powers, self.dim(), |_| {})
    }
}
