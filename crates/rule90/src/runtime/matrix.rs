//! Slices as matrices.

use faer::linalg::matmul::matmul;
use faer::{Accum, MatMut, MatRef, Par};
use rule90_core::inlined;

use crate::runtime::level;

/// Adds each of `rows`, which lie end to end, to `sums`.
pub(crate) fn add_rows<T: Copy + Into<f64>>(sums: &mut [f64], rows: &[T]) {
    level().vectorize(inlined!(|| {
        for row in rows.chunks_exact(sums.len()) {
            add(sums, row);
        }
    }));
}

/// `sums += values`, over the shorter of the two.
#[inline(always)]
pub(crate) fn add<T: Copy + Into<f64>>(sums: &mut [f64], values: &[T]) {
    sums.iter_mut().zip(values).for_each(|(sum, &value)| *sum += value.into());
}

/// `sums += left * right`. Generic code calls this, so that its users need not compile the product again.
#[inline(never)]
pub(crate) fn add_product(sums: MatMut<f32>, left: MatRef<f32>, right: MatRef<f32>) {
    matmul(sums, Accum::Add, left, right, 1.0, Par::Seq);
}

pub(crate) fn widened(states: &[i16]) -> Vec<f64> {
    level().vectorize(inlined!(|| {
        let mut wide = vec![0.0; states.len()];
        wide.iter_mut().zip(states).for_each(|(wide, &cell)| *wide = cell.into());
        wide
    }))
}

pub(crate) fn columns(values: &[f64], height: usize) -> MatRef<'_, f64> {
    MatRef::from_column_major_slice(values, height, values.len() / height)
}

pub(crate) fn columns_mut(values: &mut [f64], height: usize) -> MatMut<'_, f64> {
    let width = values.len() / height;
    MatMut::from_column_major_slice_mut(values, height, width)
}
