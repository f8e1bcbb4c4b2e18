//! The kernels on small integers, against plain loops, at every SIMD level.

use rule90_core::kernels::{Residues, dot_bytes};
use rule90_core::{Level, seeds};

#[test]
fn dot_products_of_bytes_of_every_length() {
    for len in 0..200 {
        let a = Vec::from_iter((0..len).map(|at| seeds::stream(1, at) as i8));
        let b = Vec::from_iter((0..len).map(|at| seeds::stream(2, at) as i16));
        let expected: i32 = a.iter().zip(&b).map(|(&a, &b)| i32::from(a) * i32::from(b)).sum();
        for level in Level::available() {
            assert_eq!(dot_bytes(level, &a, &b), expected, "{}", level.name());
        }
    }
}

/// Checks the distances of rows of `len` residues: random ones, and ones that are as far apart as can be.
fn check_residues<T: Residues>(modulus: u64, len: u64, narrow: fn(u64) -> T) {
    let random = |key| Vec::from_iter((0..len).map(|at| seeds::stream(key, at) % modulus));
    let opposite = [0, modulus / 2].map(|each| vec![each; len as usize]);
    for [a, b] in [[random(1), random(2)], opposite] {
        let pairs = a.iter().zip(&b);
        let steps = pairs
            .clone()
            .map(|(a, b)| ((modulus + a - b) % modulus).min((modulus + b - a) % modulus));
        let expected = [steps.sum(), pairs.filter(|(a, b)| a != b).count() as u64];
        let [a, b] = [a, b].map(|row| Vec::from_iter(row.into_iter().map(narrow)));
        for level in Level::available() {
            let found =
                [Some(narrow(modulus)), None].map(|circle| T::distance(level, &a, &b, circle));
            assert_eq!(found, expected, "{} {modulus} {len}", level.name());
        }
    }
}

#[test]
fn distances_of_residues() {
    for len in (0..70).chain([255 * 16, 255 * 32 - 1, 255 * 64, 40_001]) {
        for modulus in [2, 7, 16, 255, 256] {
            check_residues(modulus, len, |value| value as u8);
        }
        for modulus in [257, 65_535, 65_536] {
            check_residues(modulus, len, |value| value as u16);
        }
    }
}
