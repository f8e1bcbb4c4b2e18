//! Vector-derived transformation binding (Gosmann and Eliasmith): a vector is a square matrix, and
//! binding multiplies by one.

use std::borrow::Cow;

use faer::linalg::matmul::matmul;
use faer::{Accum, MatMut, MatRef, Par};

use super::dense::{Binding, Dense};
use super::phasor::Phasor;
use super::{map, mixed};
use crate::Result;
use crate::runtime::cost;

/// A batch of real vectors that are square matrices, row by row. A single vector is a batch of one.
///
/// `a.bind(b)` is `A B'`, times the root of the side. That does not commute, and only `b` can be
/// unbound. Random vectors are orthogonal matrices of length one, so unbinding them is exact.
///
/// ```
/// use rule90::Vtb;
///
/// let (a, b) = (Vtb::random(1, 900, Some(1))?, Vtb::random(1, 900, Some(2))?);
/// assert!(a.bind(&b)?.unbind(&b)?.similarity(&a)?[0] > 0.999);
/// assert!(a.bind(&b)?.similarity(&b.bind(&a)?)?[0] < 0.2);
/// # Ok::<(), rule90::Error>(())
/// ```
pub type Vtb = Dense<Transformation>;

/// How [`Vtb`] vectors bind.
#[derive(Clone, Copy, Debug)]
pub struct Transformation;

impl Binding for Transformation {
    const NAME: &'static str = "vtb";
    type Component = f32;

    fn check_dim(dim: usize) -> Result<()> {
        let [below, above] = [dim.isqrt(), dim.isqrt() + 1].map(|side| side * side);
        require!(
            dim == below,
            "the dimension of VTB vectors must be a square, such as {below} or {above}, not {dim}"
        );
        Ok(())
    }

    /// Stewart's method: each reflection turns the first axis of a corner to a random direction.
    #[inline(always)]
    fn grow(bits: &[u64], vector: &mut [f32]) {
        let side = vector.len().isqrt();
        let numbers =
            Vec::from_iter(mixed(bits).take(vector.len()).map(|each| f32::from(each as i16) + 0.5));
        let (mut mirror, mut along) = (vec![0.0; side], vec![0.0; side]);
        vector.fill(0.0);
        for first in (0..side).rev() {
            let (mirror, along) = (&mut mirror[first..], &mut along[first..]);
            mirror.copy_from_slice(&numbers[first * side..][first..side]);
            let length =
                mirror.iter().map(|each| each * each).sum::<f32>().sqrt().copysign(mirror[0]);
            vector[first * side + first] = -length.signum() / (side as f32).sqrt();
            mirror[0] += length;
            along.fill(0.0);
            for (row, &weight) in vector[first * side..].chunks_exact(side).zip(&*mirror) {
                along.iter_mut().zip(&row[first..]).for_each(|(sum, each)| *sum += weight * each);
            }
            for (row, &weight) in vector[first * side..].chunks_exact_mut(side).zip(&*mirror) {
                let weight = weight / (length * mirror[0]);
                row[first..].iter_mut().zip(&*along).for_each(|(each, sum)| *each -= weight * sum);
            }
        }
    }

    fn grown_length(_: usize) -> f32 {
        1.0
    }

    fn identity(vector: &mut [f32]) {
        let side = vector.len().isqrt();
        vector.fill(0.0);
        vector.iter_mut().step_by(side + 1).for_each(|each| *each = (side as f32).sqrt().recip());
    }

    fn bind(a: &Vtb, b: &Vtb) -> Result<Vtb> {
        transformed(a, b, Way::Bind)
    }

    fn unbind(a: &Vtb, b: &Vtb) -> Result<Vtb> {
        transformed(a, b, Way::Unbind)
    }

    fn rotations(dim: usize) -> usize {
        (dim - dim.isqrt()).max(1)
    }

    /// Rotates the rows, and all columns but the last, which keeps a matrix orthogonal. The two cycles
    /// differ in length by one, so it takes their product to come full circle.
    fn rotate(vectors: &Vtb, shift: usize) -> Result<Vtb> {
        let side = vectors.dim().isqrt();
        let rotate = |index, vector: &mut [f32]| {
            vector.copy_from_slice(vectors.row(index));
            vector.rotate_right(shift % side * side);
            for row in vector.chunks_exact_mut(side) {
                row[..side - 1].rotate_right(shift % (side - 1).max(1));
            }
        };
        Ok(Vtb::from_rows(vectors.len(), vectors.dim(), cost::WORD, rotate)?
            .no_longer_than(vectors.longest()))
    }

    fn phasors(vectors: &Vtb) -> Result<Cow<'_, Phasor>> {
        map::real_phasors(vectors).map(Cow::Owned)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Way {
    Bind,
    Unbind,
}

/// Binds or unbinds some `rows` of a vector, which are transformed apart from its others.
pub(crate) fn transform(rows: &[f32], by: &[f32], way: Way, result: &mut [f32]) {
    let side = by.len().isqrt();
    let (count, by) = (rows.len() / side, MatRef::from_row_major_slice(by, side, side));
    let (rows, by) = (
        MatRef::from_row_major_slice(rows, count, side),
        if way == Way::Bind { by.transpose() } else { by },
    );
    let result = MatMut::from_row_major_slice_mut(result, count, side);
    matmul(result, Accum::Replace, rows, by, (side as f32).sqrt(), Par::Seq);
}

fn transformed(a: &Vtb, b: &Vtb, way: Way) -> Result<Vtb> {
    let (dim, side) = (a.dim(), a.dim().isqrt());
    let each =
        |at, row: &mut [f32]| transform(&a.paired_on(at)[..dim], &b.paired_on(at)[..dim], way, row);
    let products = Vtb::from_rows(a.pairs(b)?, dim, cost::MULTIPLY_ADD * side as f64, each)?;
    products.no_longer_than(a.longest() * b.longest() * (side as f32).sqrt()).checked()
}
