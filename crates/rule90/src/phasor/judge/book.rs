//! What the judge knows of one codebook, and whether a query is a copy of one of its items.

use std::sync::OnceLock;

use super::likeness::{Claim, Rival, stranger_similarity};
use super::powers::{SIDE_LOBE, are_powers};
use crate::phasor::{Complex32, Phasor, kernels};
use crate::verdict::SURE_SIGMAS;

const SURE: f32 = SURE_SIGMAS as f32;
/// A rival is looked at if its similarity to the query is this many standard deviations from zero.
const NOTABLE: f32 = 3.0;
/// A query that is this similar to an item is a copy, unless a rival refutes that.
const CLOSE: f32 = 0.8;
/// The components on which items are compared with each other, to save time.
const COMPONENTS: usize = 1024;

/// What takes time to learn about a codebook. Most verdicts need none of it, and it is kept between
/// calls.
#[derive(Debug, Default)]
pub(crate) struct Survey {
    stranger_similarity: OnceLock<Option<f32>>,
    are_powers: OnceLock<bool>,
}

pub struct Book<'a> {
    /// The phases of the items.
    table: &'a Phasor,
    /// The standard deviation of the similarity of unrelated vectors.
    pub spread: f32,
    /// The sum of the items, if they have something in common.
    centre: Option<&'a [Complex32]>,
    /// `None` if the items are known to be independent.
    survey: Option<&'a Survey>,
}

impl<'a> Book<'a> {
    pub fn new(table: &'a Phasor, sum: &'a [Complex32], survey: Option<&'a Survey>) -> Self {
        let (len, dim) = (table.len() as f32, table.dim() as f32);
        let spread = ((1.0 + realness(table)) / (2.0 * dim)).sqrt();
        // The square of the sum is the sum of the similarities of all pairs. Their mean has to be
        // more than chance, and enough to matter.
        let mean_alike = (kernels::dot(sum, sum) / dim - len) / (len * (len - 1.0)).max(1.0);
        let has_centre = mean_alike > spread * (2.0 * SURE / len).max(0.5);
        Self { table, spread, centre: has_centre.then_some(sum), survey }
    }

    /// Whether a query with these `similarities` to the items stands for the one at `index`.
    pub fn accepts(&self, index: usize, similarities: &[f32]) -> bool {
        let is_copy = self.is_copy(index, similarities);
        let passes_side_lobes = similarities[index] > SIDE_LOBE + SURE * self.spread;
        // A power between two items is no copy, yet it stands for the nearer one. A far power can
        // pass for a very noisy copy, yet it stands for none.
        if is_copy != passes_side_lobes && self.holds_powers() {
            return passes_side_lobes;
        }
        is_copy
    }

    /// Whether the query is that item plus noise, and not a stranger that resembles it.
    fn is_copy(&self, index: usize, similarities: &[f32]) -> bool {
        let (own, item, dim) = (similarities[index], self.table.row(index), self.table.dim());
        if let Some(sum) = self.centre {
            let length = kernels::norm(sum) / (dim as f32).sqrt();
            let similarity = similarities.iter().map(|&each| f64::from(each)).sum::<f64>() as f32;
            let centre =
                Rival { similarity: similarity / length, alike: kernels::cosine(item, sum) };
            if Claim::new(own, dim, 1).is_refuted_by(centre) {
                return false;
            }
        }

        let claim = Claim::new(own, dim, similarities.len());
        let mut confirmed = own >= CLOSE;
        for (at, (other, &similarity)) in self.table.rows().zip(similarities).enumerate() {
            if at == index || similarity.abs() < NOTABLE * self.spread {
                continue;
            }
            let rival = Rival { similarity, alike: kernels::dot(item, other) / dim as f32 };
            // Among independent items, such a rival is another member of a bundle.
            if claim.is_refuted_by(rival)
                && (rival.alike.abs() > SURE * self.spread || self.stranger_similarity().is_some())
            {
                return false;
            }
            confirmed |= claim.is_confirmed_by(rival);
        }
        // An item may have no neighbour to tell on a stranger, though the other items do.
        confirmed || self.stranger_similarity().is_none_or(|most| own > most)
    }

    fn holds_powers(&self) -> bool {
        self.survey.is_some_and(|survey| *survey.are_powers.get_or_init(|| are_powers(self.table)))
    }

    fn stranger_similarity(&self) -> Option<f32> {
        *self.survey?.stranger_similarity.get_or_init(|| {
            let (dim, used) = (self.table.dim(), self.table.dim().min(COMPONENTS));
            let item = |at: usize| &self.table.row(at)[..used];
            let estimate = |a, b| kernels::dot(item(a), item(b)) / used as f32;
            let rough_spread = self.spread * (dim as f32 / used as f32).sqrt();
            stranger_similarity(self.table.len(), self.spread, estimate, rough_spread)
        })
    }
}

/// One if each component keeps to a line through zero, as signs do, and zero if it goes all around
/// the circle. That is the similarity of the items' squares, which a sample shows well enough.
fn realness(table: &Phasor) -> f32 {
    const PAIRS: usize = 4;
    const SAMPLE: usize = 256;
    let (len, used) = (table.len(), table.dim().min(SAMPLE));
    let pairs = (len / 2).clamp(1, PAIRS);
    let mut sum = 0.0;
    for pair in 0..pairs {
        let mut ratio = table.row(pair)[..used].to_vec();
        if len > 1 {
            kernels::unbind(&mut ratio, table.row(len - 1 - pair));
        }
        sum += ratio.iter().map(|each| (each * each).re).sum::<f32>();
    }
    let count = (pairs * used) as f32;
    if sum > SURE * (count / 2.0).sqrt() { sum / count } else { 0.0 }
}
