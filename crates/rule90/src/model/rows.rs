//! Writes new vectors of components, on all threads and at the processor's SIMD level.

use rule90_core::inlined;

use crate::Result;
use crate::runtime::{level, parallel};

/// The units that a thread writes at a time. They fit in its cache.
const RUN: usize = 1 << 15;

/// Overwrites rows of `width` units. `fill` gets a run of them, after the index of its first, and
/// takes about `nanos_each` for a unit.
pub fn write_runs<T: Send>(
    units: &mut [T],
    width: usize,
    nanos_each: f64,
    fill: impl Fn(usize, &mut [T]) + Sync,
) -> Result<()> {
    let (nanos, rows) = (nanos_each * units.len() as f64, (RUN / width).max(1));
    parallel::for_each(units.chunks_mut(rows * width).enumerate(), nanos, |(at, run)| {
        level().vectorize(inlined!(|| fill(at * rows, run)));
        Ok(())
    })
}

/// What fills a run, from what fills one row of `width` units.
pub fn by_rows<T>(
    width: usize,
    fill: impl Fn(usize, &mut [T]) + Sync,
) -> impl Fn(usize, &mut [T]) + Sync {
    inlined!(move |first: usize, run: &mut [T]| {
        for (row, index) in run.chunks_exact_mut(width).zip(first..) {
            fill(index, row);
        }
    })
}
