//! Bit-sliced addition. A register is a *plane*: one binary digit of hundreds of counters.
//!
//! A full adder folds two planes into a digit and passes one plane of carries up, so a tree of them
//! counts a plane in two instructions (Harley and Seal).

use fearless_simd::prelude::*;

use crate::simd::{V, borrow_of, carry_of, xor3};

/// Adds `a` and `b` to `digit`, or subtracts them, and returns the carry or the borrow.
#[inline(always)]
pub(crate) fn fold<S: Simd, const SUBTRACT: bool>(
    simd: S,
    digit: &mut V<S>,
    a: V<S>,
    b: V<S>,
) -> V<S> {
    *digit = xor3(simd, *digit, a, b);
    if SUBTRACT { borrow_of(simd, a, b, *digit) } else { carry_of(simd, a, b, *digit) }
}

/// Folds eight planes into the first three digits, and returns the carry of weight 8.
#[inline(always)]
#[cfg(feature = "alloc")]
pub(crate) fn fold8<S: Simd, const SUBTRACT: bool>(
    simd: S,
    digits: &mut [V<S>],
    mut plane: impl FnMut(usize) -> V<S>,
) -> V<S> {
    let a = fold::<S, SUBTRACT>(simd, &mut digits[0], plane(0), plane(1));
    let b = fold::<S, SUBTRACT>(simd, &mut digits[0], plane(2), plane(3));
    let first = fold::<S, SUBTRACT>(simd, &mut digits[1], a, b);
    let a = fold::<S, SUBTRACT>(simd, &mut digits[0], plane(4), plane(5));
    let b = fold::<S, SUBTRACT>(simd, &mut digits[0], plane(6), plane(7));
    let second = fold::<S, SUBTRACT>(simd, &mut digits[1], a, b);
    fold::<S, SUBTRACT>(simd, &mut digits[2], first, second)
}

/// Folds sixteen planes into the first four digits, and returns the carry of weight 16.
#[inline(always)]
#[cfg(feature = "alloc")]
#[allow(clippy::redundant_closure)] // A `&mut` to the closure would not be inlined.
pub(crate) fn fold16<S: Simd, const SUBTRACT: bool>(
    simd: S,
    digits: &mut [V<S>],
    mut plane: impl FnMut(usize) -> V<S>,
) -> V<S> {
    let first = fold8::<S, SUBTRACT>(simd, digits, inlined!(|at| plane(at)));
    let second = fold8::<S, SUBTRACT>(simd, digits, inlined!(|at| plane(at + 8)));
    fold::<S, SUBTRACT>(simd, &mut digits[3], first, second)
}

/// Adds one plane to `digits`, or subtracts it.
#[inline(always)]
pub(crate) fn ripple<S: Simd, const SUBTRACT: bool>(digits: &mut [V<S>], mut carry: V<S>) {
    for digit in digits {
        let passes = if SUBTRACT { !*digit } else { *digit };
        *digit ^= carry;
        carry &= passes;
    }
}
