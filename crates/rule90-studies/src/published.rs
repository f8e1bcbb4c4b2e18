//! Other people's results, to compare with.

use crate::{Baseline, Solver};

/// The longest cycle of rule 90 on rings of 1 to 60 cells: OEIS A085587.
pub(crate) const CYCLE_LENGTHS: [u128; 60] = [
    1, 1, 1, 1, 3, 2, 7, 1, 7, 6, 31, 4, 63, 14, 15, 1, 15, 14, 511, 12, 63, 62, 2047, 8, 1023,
    126, 511, 28, 16383, 30, 31, 1, 31, 30, 4095, 28, 87381, 1022, 4095, 24, 1023, 126, 127, 124,
    4095, 4094, 8388607, 16, 2097151, 2046, 255, 252, 67108863, 1022, 1048575, 56, 511, 32766,
    536870911, 60,
];

/// The operational capacity, as a codebook size, that Kent, Frady, Sommer and Olshausen measured
/// (repository spencerkent/resonator-networks), at the settings that the studies use.
pub(crate) fn capacity(solver: Solver, factors: usize, dim: usize) -> Option<f64> {
    let sizes: &[(usize, f64)] = match (solver, factors) {
        (Solver::Settled, 2) => {
            &[(1000, 340.0), (1250, 467.0), (1500, 600.0), (2000, 828.0), (3000, 1360.0)]
        }
        (Solver::Settled, 3) => {
            &[(1500, 79.0), (1750, 104.0), (2000, 128.0), (3000, 205.0), (5000, 323.0)]
        }
        (Solver::Settled, 4) => {
            &[(2000, 41.0), (2500, 49.0), (3000, 56.0), (4000, 67.0), (6000, 84.0)]
        }
        (Solver::Settled, 5) => &[(3000, 19.39), (4000, 24.1), (5000, 27.15), (7000, 32.1)],
        (Solver::Settled, 6) => &[(5000, 13.36), (6000, 15.05), (8000, 17.3), (10_000, 19.17)],
        (Solver::Settled, 7) => &[(7000, 9.46), (8000, 10.65), (9000, 11.39), (10_000, 12.04)],
        (Solver::LeastSquares, 3) => &[(1500, 99.3), (2000, 141.5)],
        (Solver::Baseline(baseline), 3) => match baseline {
            Baseline::AlternatingLeastSquares => &[(1500, 23.7), (2000, 28.0)],
            Baseline::SoftThresholding => &[(1500, 23.0), (2000, 27.1)],
            Baseline::FastSoftThresholding => &[(1500, 23.5), (2000, 27.2)],
            Baseline::ProjectedGradient => &[(1500, 21.5), (2000, 24.89)],
            Baseline::MultiplicativeWeights => &[(1500, 21.5), (2000, 25.0)],
            Baseline::MapSeeking => &[(1500, 22.4), (2000, 25.28)],
        },
        _ => &[],
    };
    sizes.iter().find(|(each, _)| *each == dim).map(|(_, size)| *size)
}

/// The most bits a component that Kleyko and others (2023, arXiv 2305.16873) read from the sum of a
/// sequence. They give one figure for small codebooks and one for large ones, which we take from 100 on.
pub(crate) fn bundle_bits(size: usize) -> f64 {
    if size < 100 { 1.4 } else { 1.26 }
}
