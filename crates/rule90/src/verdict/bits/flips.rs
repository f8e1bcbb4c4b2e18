//! Where a query differs from an item. Noise falls anywhere, but a stranger differs where the item's
//! neighbours differ too.

use rule90_core::kernels;

use crate::runtime::level;

/// How the flipped positions lie, in standard deviations of what noise would do.
pub(super) struct Flips {
    /// How well the neighbours' differences from the item predict them.
    pub predicted: f64,
    /// How much a stranger's flips would overlap those differences.
    pub stranger_overlap: f64,
    /// How much these do.
    pub overlap: f64,
}

impl Flips {
    /// Those of `query`, from an `item` of `dim` bits that has some `neighbours`.
    pub fn new(dim: usize, item: &[u64], neighbours: &[&[u64]], query: &[u64]) -> Self {
        let (dim, last) = (dim as f64, neighbours.len());
        let distance = |a, b| f64::from(kernels::distance(level(), a, b));
        let others = [neighbours, &[query]].concat();
        let sizes: Vec<_> = others.iter().map(|other| distance(item, other)).collect();
        // The positions that two differences share, beyond chance. It is a lower triangle.
        let excess = |a: usize, b: usize| {
            (sizes[a] + sizes[b] - distance(others[a], others[b])) / 2.0 - sizes[a] * sizes[b] / dim
        };
        let shared: Vec<Vec<_>> =
            (0..=last).map(|a| (0..=a).map(|b| excess(a, b)).collect()).collect();

        let own: f64 = (0..last).map(|a| shared[a][a]).sum();
        let mutual: f64 = (0..last).flat_map(|a| &shared[a][..a]).sum::<f64>() * 2.0;
        let sigma = ((own + mutual) * shared[last][last] / (dim - 1.0)).max(1.0).sqrt();
        // Each neighbour is a stranger to the rest. This is its overlap for each of its flips.
        let per_flip = mutual / sizes[..last].iter().sum::<f64>().max(1.0);
        let stranger_overlap = sizes[last] * per_flip * last as f64 / (last as f64 - 1.0).max(1.0);
        let overlap: f64 = shared[last][..last].iter().sum();
        let (share, freedom) = explained(shared);
        Self {
            predicted: chi_square_sigmas((dim - 1.0) * share, freedom),
            stranger_overlap: stranger_overlap / sigma,
            overlap: overlap / sigma,
        }
    }
}

/// Regresses the last variable on the others, given the lower triangle of their covariances. Returns
/// the share of its variance that is explained, and by how many independent variables.
fn explained(mut covariances: Vec<Vec<f64>>) -> (f64, f64) {
    let last = covariances.len() - 1;
    let (variance, mut independent) = (covariances[last][last], 0.0);
    for pivot in 0..last {
        if covariances[pivot][pivot] > 1e-6 {
            independent += 1.0;
            for a in pivot + 1..=last {
                let slope = covariances[a][pivot] / covariances[pivot][pivot];
                for b in pivot + 1..=a {
                    covariances[a][b] -= slope * covariances[b][pivot];
                }
            }
        }
    }
    (1.0 - covariances[last][last] / variance, independent)
}

/// The normal deviate that is as rare as a chi-square `value`, by Wilson and Hilferty.
fn chi_square_sigmas(value: f64, freedom: f64) -> f64 {
    let variance = 2.0 / (9.0 * freedom.max(1.0));
    ((value / freedom.max(1.0)).cbrt() - 1.0 + variance) / variance.sqrt()
}
