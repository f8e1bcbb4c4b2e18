//! Which products a majority can vouch for.
//!
//! A majority also resembles the product of any five of its terms. If the terms share items, that can
//! be a product of the codebooks too: a *ghost*. A majority of five is even the same with the ghost
//! in place of any one of them. A sum that is clipped or squashed has fainter ghosts.

use rule90_core::bits;

use crate::factorize::Fit;
use crate::{Accumulator, Codebook, Hypervector, Result};

/// The fewest terms whose majority has a ghost of positive weight.
const HAUNTED: usize = 5;
const SQUASHED_SIGMAS: f64 = 3.0;

/// Whether `total` is the majority of the products. Unless `any_ties`, the ties must be zeros or
/// broken as `bundle` breaks them: else they may be one more product's votes.
pub(super) fn is_majority(
    total: &[f64],
    products: &[&Hypervector],
    any_ties: bool,
) -> Result<bool> {
    if products.is_empty() || !is_signs(total) {
        return Ok(false);
    }
    let mut votes = Accumulator::new(total.len())?;
    votes.add(&Hypervector::concat(products)?)?;
    let signs = votes.bundle()?.to_signs()?.into_iter().map(f64::from);
    let mut cells = total.iter().zip(signs).zip(votes.sums());
    // The tests are joined without branches, which would be mispredicted half the time.
    Ok(cells.all(|((&value, sign), &votes)| {
        (value == sign) | ((votes == 0) & ((value == 0.0) | (any_ties & (value == -sign))))
    }))
}

/// Whether a scaled sum has lost its magnitudes.
pub(super) fn is_signs(total: &[f64]) -> bool {
    total.iter().all(|value| value.abs() == value * value)
}

/// Whether a sum was clipped or flattened, as by `tanh`: it falls short where its terms add up most.
fn is_squashed(fit: &Fit<Hypervector>) -> bool {
    let (mut along, mut energy) = (0.0, 0.0);
    for (total, rest) in fit.total.iter().zip(&fit.residual) {
        let cube = (total - rest).powi(3);
        (along, energy) = (along + rest * cube, energy + cube * cube);
    }
    let spread = (energy * fit.energy_left / fit.total.len() as f64).sqrt();
    !fit.is_exact() && along < -SQUASHED_SIGMAS * spread
}

/// Whether the terms so far could have a ghost: in each factor, one has an item that comes again.
pub(super) fn share_items(books: &[Codebook], fit: &Fit<Hypervector>) -> bool {
    let terms = Vec::from_iter(fit.terms().map(|(_, answer)| &answer.indices));
    let is_shared = |factor: usize| {
        let copies = Vec::from_iter(
            (0..books.len()).filter(|&at| at == factor || books[at] == books[factor]),
        );
        let uses = terms.iter().flat_map(|term| copies.iter().map(|&at| term[at]));
        terms.iter().any(|term| uses.clone().filter(|&item| item == term[factor]).count() > 1)
    };
    terms.len() >= HAUNTED && (0..books.len()).all(is_shared)
}

/// The columns of `fit` that may be ghosts. The search may have been `cut` short.
pub(super) fn doubts(books: &[Codebook], fit: &Fit<Hypervector>, cut: bool) -> Result<Vec<usize>> {
    let is_positive = fit.columns.iter().all(|column| column.weight > -1e-9);
    let (all, shares) = (0..fit.columns.len(), share_items(books, fit));
    let is_signs = is_signs(&fit.total);
    if fit.is_exact() && is_positive || !is_signs && !(shares && is_squashed(fit)) {
        return Ok(Vec::new());
    }
    let products = Vec::from_iter(fit.terms().map(|(column, _)| &column.product));
    let is_short = is_signs && !is_majority(&fit.total, &products, true)?;
    // A ghost shows only beside the terms that make it, and some of those may be missing.
    if cut && (shares || is_short) || shares && is_short {
        return Ok(all.collect());
    }
    let is_ghostly = |&at: &usize| {
        let own = &fit.columns[at].product;
        shares && is_bound_from(own, products.iter().copied().filter(|&other| other != own))
    };
    Ok(all.filter(is_ghostly).collect())
}

/// Whether `vector` is the product of some of `others`, by Gaussian elimination.
fn is_bound_from<'a>(
    vector: &'a Hypervector,
    others: impl Iterator<Item = &'a Hypervector>,
) -> bool {
    let (mut basis, mut is_new) = (Vec::<(usize, Vec<u64>)>::new(), true);
    for each in others.chain([vector]) {
        let mut row = each.row(0).to_vec();
        for (pivot, earlier) in &basis {
            if bits::get(&row, *pivot) {
                bits::xor(&mut row, earlier);
            }
        }
        let pivot = (0..each.dim()).find(|&at| bits::get(&row, at));
        is_new = pivot.is_some();
        basis.extend(pivot.map(|pivot| (pivot, row)));
    }
    !is_new
}
