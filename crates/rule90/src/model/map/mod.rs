//! Multiply, add, permute (Gayler): real vectors that bind component by component.

use std::borrow::Cow;

use rule90_core::inlined;
use rule90_core::kernels::Wave;

use super::dense::{Binding, Dense};
use super::phasor::{Complex32, Phasor};
use super::{Commutes, mixed};
use crate::Result;
use crate::runtime::cost;

/// A batch of real vectors that bind by multiplication and bundle by addition. A single vector is a
/// batch of one.
///
/// Random vectors are +1 and -1, so binding is its own inverse. Sums keep their magnitudes. Where signs
/// are enough, a [`Hypervector`](crate::Hypervector) holds them in a 32nd of the memory.
///
/// ```
/// use rule90::Map;
///
/// let (a, b) = (Map::from_slice(&[1.0, -2.0, 3.0], 3)?, Map::from_slice(&[-1.0, -1.0, 1.0], 3)?);
/// assert_eq!(a.bind(&b)?.components(), [-1.0, 2.0, 3.0]);
/// # Ok::<(), rule90::Error>(())
/// ```
pub type Map = Dense<Elementwise>;

/// How [`Map`] vectors bind.
#[derive(Clone, Copy, Debug)]
pub struct Elementwise;

impl Binding for Elementwise {
    const NAME: &'static str = "map";
    const WAVE: Option<Wave> = Some(Wave::Square);
    type Component = f32;

    #[inline(always)]
    fn grow(bits: &[u64], vector: &mut [f32]) {
        for (sign, bits) in vector.iter_mut().zip(mixed(bits)) {
            *sign = if bits >> 15 == 0 { 1.0 } else { -1.0 };
        }
    }

    fn grown_length(dim: usize) -> f32 {
        (dim as f32).sqrt()
    }

    fn identity(vector: &mut [f32]) {
        vector.fill(1.0);
    }

    fn bind(a: &Map, b: &Map) -> Result<Map> {
        a.zip(b, a.longest() * b.longest(), inlined!(|a, b| a * b))
    }

    fn unbind(a: &Map, b: &Map) -> Result<Map> {
        Self::bind(a, b)
    }

    fn phasors(vectors: &Map) -> Result<Cow<'_, Phasor>> {
        real_phasors(vectors).map(Cow::Owned)
    }
}

impl Commutes for Map {}

/// Each component as a complex number.
pub(super) fn real_phasors<B: Binding<Component = f32>>(vectors: &Dense<B>) -> Result<Phasor> {
    let fill = inlined!(|index, row: &mut [Complex32]| {
        row.iter_mut().zip(vectors.row(index)).for_each(|(each, &real)| *each = real.into());
    });
    Ok(Phasor::from_rows(vectors.len(), vectors.dim(), cost::WORD, fill)?
        .no_longer_than(vectors.longest()))
}

impl Map {
    /// The signs alone. Zero becomes -1, as in torchhd.
    pub fn normalize(&self) -> Result<Self> {
        Ok(self
            .map(inlined!(|each: f32| if each > 0.0 { 1.0 } else { -1.0 }))?
            .of_unit_components())
    }

    /// The vectors with no magnitude above `limit`.
    pub fn clip(&self, limit: f32) -> Result<Self> {
        require!(limit >= 0.0, "the limit must be zero or more, not {limit}");
        Ok(self
            .map(inlined!(move |each: f32| each.max(-limit).min(limit)))?
            .no_longer_than(self.longest()))
    }
}
