//! The kernels on small integers, against plain loops, at every SIMD level.

use rule90_core::kernels::{Residues, Wave, dot_bytes};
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
fn check_residues<T: Residues + Clone>(modulus: u64, len: u64, narrow: fn(u64) -> T) {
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
            for (circle, expected) in [Some(narrow(modulus)), None].into_iter().zip(expected) {
                let mut found = [1; 3];
                T::distances(level, &[&a[..], &b, &a].concat(), &b, circle, &mut found);
                assert_eq!(found, [expected, 0, expected], "{} {modulus} {len}", level.name());
            }
        }
    }
}

#[test]
fn distances_of_residues() {
    for len in (0..70).chain([255 * 16, 255 * 32 - 1, 255 * 64, 40_001, 120_001]) {
        for modulus in [2, 7, 16, 62, 63, 64, 255, 256] {
            check_residues(modulus, len, |value| value as u8);
        }
        for modulus in [257, 16_382, 16_384, 65_535, 65_536] {
            check_residues(modulus, len, |value| value as u16);
        }
    }
}

/// The wave at one angle, as a `level` finds it.
fn height(level: Level, wave: Wave, angle: i16) -> i64 {
    let weights: [i16; Wave::GROUP] =
        std::array::from_fn(|at| (at == angle as u8 as usize % Wave::GROUP).into());
    wave.sum(level, &[angle; Wave::GROUP], 1, &[0; Wave::GROUP], &weights)
}

#[test]
fn the_waves_at_every_angle() {
    let crest = f64::from(Wave::HEIGHT);
    for level in Level::available() {
        for angle in i16::MIN..=i16::MAX {
            let cosine = (f64::from(angle) / 32_768.0 * std::f64::consts::PI).cos();
            assert!(
                (height(level, Wave::Cosine, angle) as f64 - crest * cosine).abs() < 1.1,
                "{angle}"
            );
            assert_eq!(height(level, Wave::Square, angle) as f64, crest.copysign(angle.into()));
        }
    }
}

#[test]
fn sums_of_waves_do_not_overflow() {
    for (len, wave) in [0, 32, 256, 544, 5024]
        .into_iter()
        .flat_map(|len| [(len, Wave::Cosine), (len, Wave::Square)])
    {
        let numbers = Vec::from_iter((0..len).map(|at| seeds::stream(1, at) as i16));
        let weights = Vec::from_iter((0..len).map(|at| Wave::MOST_WEIGHT - at as i16 % 3));
        // At random, and with every wave at its crest.
        for key in [2, 1] {
            let shifts =
                Vec::from_iter((0..len).map(|at| (seeds::stream(key, at) as i16).wrapping_mul(77)));
            for level in Level::available() {
                let angle = |at: usize| numbers[at].wrapping_mul(77).wrapping_sub(shifts[at]);
                let term = |at: usize| height(level, wave, angle(at)) * i64::from(weights[at]);
                assert_eq!(
                    wave.sum(level, &numbers, 77, &shifts, &weights),
                    (0..numbers.len()).map(term).sum()
                );
            }
        }
    }
}

#[test]
fn sums_for_many_lists_are_those_of_each_alone() {
    for (len, wave) in
        [32, 544, 5024].into_iter().flat_map(|len| [(len, Wave::Cosine), (len, Wave::Square)])
    {
        // The first row and the first list are the greatest there can be.
        let (count, width, most) = (2 * Wave::ROWS, wave.parts() * len, Wave::MOST_WEIGHT);
        let random = |at: usize| seeds::stream(1, at as u64) as i16;
        let rows = Vec::from_iter((0..count * len).map(|at| if at < len { 0 } else { random(at) }));
        let weight = |at| if at < width { most } else { random(at) % most };
        let lists = Vec::from_iter((0..3 * width).map(weight));
        for level in Level::available() {
            let mut sums = vec![f32::NAN; 3 * count];
            wave.sums(level, (&rows, len), 77, &lists, &mut sums);
            for (list, sums) in lists.chunks(width).zip(sums.chunks(count)) {
                for (row, &sum) in rows.chunks(len).zip(sums) {
                    let part =
                        |(weights, shift)| wave.sum(level, row, 77, &vec![shift; len], weights);
                    let expected: i64 = list.chunks(len).zip([0, 1 << 14]).map(part).sum();
                    let error = f64::from(sum) - expected as f64;
                    assert!(error.abs() < 10.0 * len as f64, "{} {len} {error}", level.name());
                }
            }
        }
    }
}
