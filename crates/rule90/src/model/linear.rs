//! A model's vectors as real numbers, so that they can be added with any weights.

use super::Model;
use crate::Result;

/// Arithmetic between the vector at an `index` of a batch, and numbers that are laid out as by
/// [`Model::to_floats`]. Reading a bundle back takes nothing else of a model's algebra.
#[doc(hidden)]
pub trait Linear: Model {
    /// Whether a bundle is the signs of its sum.
    const IS_MAJORITY: bool = false;

    /// The numbers in one vector.
    fn width(&self) -> usize;
    fn dot(&self, index: usize, numbers: &[f32]) -> f32;
    /// The sum of its squares.
    fn energy(&self, index: usize) -> f32;
    /// `sum += weight * vector`.
    fn add_to(&self, index: usize, weight: f32, sum: &mut [f32]);
    /// Rotates `numbers` by `shift`, and then binds them to the vector.
    fn bind_numbers(&self, index: usize, shift: usize, numbers: &mut [f32]) -> Result<()>;
    /// Undoes that.
    fn unbind_numbers(&self, index: usize, shift: usize, numbers: &mut [f32]) -> Result<()>;

    /// The bundle of vectors that each come a number of times, and their sum if that differs. Only
    /// one of the `batches` is held at a time. The vectors are like this one.
    fn bundle_all(
        &self,
        batches: &mut dyn Iterator<Item = Result<(Self, Vec<i32>)>>,
    ) -> Result<(Self, Option<Vec<f64>>)>;
}
