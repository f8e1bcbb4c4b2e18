//! What is known of one codebook, and whether a query is a copy of one of its items.

use std::sync::OnceLock;

use super::Cosines;
use super::likeness::{Claim, Rival, stranger_similarity};
use super::powers::{SIDE_LOBE, are_powers};
use crate::Result;
use crate::model::Similar;
use crate::model::dense::kernels;
use crate::model::phasor::{self, Complex32, Phasor};
use crate::runtime::{lazily, memory};
use crate::store::Items;
use crate::verdict::SURE_SIGMAS;

const SURE: f32 = SURE_SIGMAS as f32;
/// A rival is looked at if its similarity to the query is this many standard deviations from zero.
const NOTABLE: f32 = 3.0;
/// A query that is this similar to an item is a copy, unless a rival refutes that.
const CLOSE: f32 = 0.8;
/// The bytes on which items are compared with each other, to save time.
const COMPARED_BYTES: usize = 8192;
/// The items that are added to their centre at a time.
const SUMMED: usize = 8;
/// The most bytes of items that are examined for being powers of one vector.
const EXAMINED_BYTES: usize = 64 << 20;

/// What takes time to learn about stored items. Most verdicts need little of it.
#[derive(Debug, Default)]
pub struct Facts {
    spread: OnceLock<f32>,
    /// The sum of the items at a length of one each, if they have something in common.
    centre: OnceLock<Option<Vec<f32>>>,
    stranger_similarity: OnceLock<Option<f32>>,
    are_powers: OnceLock<bool>,
    concentration: OnceLock<f32>,
}

/// Its similarities are centred: those of unrelated vectors lie around zero.
pub(crate) struct Book<'a, M: Cosines> {
    items: &'a Items<M>,
    /// `None` if the items are known to be independent.
    facts: Option<&'a Facts>,
    /// The standard deviation of the similarity of unrelated vectors.
    pub spread: f32,
}

impl<M: Cosines> Clone for Book<'_, M> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<M: Cosines> Copy for Book<'_, M> {}

impl<'a, M: Cosines> Book<'a, M> {
    /// `facts` are for these items. Without them, and for grown items, those count as independent.
    pub fn new(items: &'a Items<M>, facts: impl Into<Option<&'a Facts>>) -> Result<Self> {
        let facts = facts.into().filter(|_| items.are_stored());
        // Heavy tails count as a wider spread, which is right at about five standard deviations.
        let plain = M::reach(SURE, items.dim(), items.modulus()) / SURE;
        let spread = match facts.filter(|_| M::MAY_BE_SIGNS) {
            Some(facts) => *lazily(&facts.spread, || Ok(plain * (1.0 + realness(items)?).sqrt()))?,
            None => plain,
        };
        Ok(Self { items, facts, spread })
    }

    /// The similarity of two items.
    pub fn cosine(&self, a: usize, b: usize) -> Result<f32> {
        if !self.items.are_stored() {
            let pair = self.items.select(&[a, b])?;
            let (a, b) = pair.units().split_at(pair.units().len() / 2);
            return Ok(self.compare(a, b));
        }
        Ok(self.compare(self.items.row(a), self.items.row(b)))
    }

    fn compare(&self, a: &[M::Unit], b: &[M::Unit]) -> f32 {
        self.centred(M::compare(a, b, self.items.modulus()))
    }

    /// A similarity, on the scale from chance to one.
    pub fn centred(&self, similarity: f32) -> f32 {
        let chance = M::chance(self.items.modulus());
        (similarity - chance) / (1.0 - chance)
    }

    /// Whether the items resemble each other more than chance explains.
    pub fn has_alike_items(&self) -> Result<bool> {
        Ok(self.centre()?.is_some() || self.stranger_similarity()?.is_some())
    }

    /// Whether a query stands for the item `own`. `matches` are its nearest items, or all of them if
    /// [`Self::has_alike_items`].
    pub fn accepts(&self, own: Similar, matches: &[Similar]) -> Result<bool> {
        let Some(facts) = self.facts else { return Ok(true) };
        let is_copy = self.is_copy(own, matches)?;
        let passes_side_lobes = own.similarity > SIDE_LOBE + SURE * self.spread;
        // A power between two items is no copy, yet it stands for the nearer one. A far power can
        // pass for a very noisy copy, yet it stands for none.
        let examine = || {
            let most = (EXAMINED_BYTES / self.items.select(&[0])?.phasors()?.nbytes()).max(16);
            let first = Vec::from_iter(0..self.items.len().min(most));
            Ok(are_powers(&phases(self.items, &first)?))
        };
        if is_copy != passes_side_lobes && *lazily(&facts.are_powers, examine)? {
            return Ok(passes_side_lobes);
        }
        Ok(is_copy)
    }

    /// Whether the query is that item plus noise, and not a stranger that resembles it.
    fn is_copy(&self, own: Similar, matches: &[Similar]) -> Result<bool> {
        let dim = self.items.dim();
        if let Some(sum) = self.centre()? {
            let total: f64 = matches.iter().map(|each| f64::from(each.similarity)).sum();
            let alike = kernels::cosine(&self.items.select(&[own.index])?.to_floats()?, sum);
            let centre = Rival { similarity: total as f32 / kernels::norm(sum), alike };
            if Claim::new(own.similarity, dim, 1).is_refuted_by(centre) {
                return Ok(false);
            }
        }

        let claim = Claim::new(own.similarity, dim, self.items.len());
        let beats_strangers =
            || self.stranger_similarity().map(|most| most.is_none_or(|most| own.similarity > most));
        let mut confirmed = own.similarity >= CLOSE;
        for &Similar { index, similarity } in matches {
            if index == own.index || similarity.abs() < NOTABLE * self.spread {
                continue;
            }
            let rival = Rival { similarity, alike: self.cosine(own.index, index)? };
            // An unrelated rival tells nothing against a query that is closer than strangers come.
            // It may be another member of a bundle.
            if claim.is_refuted_by(rival)
                && (rival.alike.abs() > SURE * self.spread || !beats_strangers()?)
            {
                return Ok(false);
            }
            confirmed |= claim.is_confirmed_by(rival);
        }
        // An item may have no neighbour to tell on a stranger, though the other items do.
        Ok(confirmed || beats_strangers()?)
    }

    /// One if the items' energy is spread evenly over the components that binding multiplies. If it lies
    /// in a fifth of them, it is five.
    pub fn concentration(&self) -> Result<f32> {
        const SAMPLES: usize = 8;
        /// Independent items stay below this.
        const NOTICEABLE: f32 = 1.5;
        let Some(facts) = self.facts else { return Ok(1.0) };
        let measure = || {
            let step = self.items.len().div_ceil(SAMPLES);
            let sample = self.items.select(&Vec::from_iter((0..self.items.len()).step_by(step)))?;
            let shares = |row: &[Complex32]| {
                let norm = kernels::norm(row).max(f32::MIN_POSITIVE);
                Vec::from_iter(row.iter().map(|each| (each / norm).norm_sqr()))
            };
            let shares = Vec::from_iter(sample.phasors()?.rows().map(shares));
            let overlaps = shares.array_windows().map(|[a, b]| kernels::dot(a, b) * a.len() as f32);
            let mean = overlaps.sum::<f32>() / (shares.len() - 1).max(1) as f32;
            Ok(if mean > NOTICEABLE { mean } else { 1.0 })
        };
        lazily(&facts.concentration, measure).copied()
    }

    fn centre(&self) -> Result<Option<&[f32]>> {
        let Some(facts) = self.facts else { return Ok(None) };
        let measure = || {
            let (len, width) = (self.items.len(), self.items.select(&[])?.width());
            let mut sum = memory::zeros(1, width)?;
            for first in (0..len).step_by(SUMMED) {
                let some = M::fetch(self.items, SUMMED.min(len - first), |at| first + at)?;
                for at in 0..some.len() {
                    let norm = some.length(at);
                    some.add_to(at, if norm.is_normal() { norm.recip() } else { 0.0 }, &mut sum);
                }
            }
            // The square of the sum is the sum of the similarities of all pairs. Their mean has to
            // be more than chance, and enough to matter.
            let len = self.items.len() as f32;
            let mean_alike = (kernels::dot(&sum, &sum) - len) / (len * (len - 1.0)).max(1.0);
            Ok((mean_alike > self.spread * (2.0 * SURE / len).max(0.5)).then_some(sum))
        };
        lazily(&facts.centre, measure).map(Option::as_deref)
    }

    /// The greatest similarity that a stranger is likely to have, unless the items seem independent.
    pub fn stranger_similarity(&self) -> Result<Option<f32>> {
        let Some(facts) = self.facts else { return Ok(None) };
        let measure = || {
            let units = self.items.row(0).len();
            let used = units.min(COMPARED_BYTES / size_of::<M::Unit>());
            let estimate =
                |a, b| self.compare(&self.items.row(a)[..used], &self.items.row(b)[..used]);
            let rough_spread = self.spread * (units as f32 / used as f32).sqrt();
            Ok(stranger_similarity(self.items.len(), self.spread, estimate, rough_spread))
        };
        lazily(&facts.stranger_similarity, measure).copied()
    }
}

fn phases<M: Cosines>(items: &Items<M>, indices: &[usize]) -> Result<Phasor> {
    items.select(indices)?.phasors()?.phases()
}

/// One if each phase keeps to a line through zero, as signs do, and zero if it goes all around the
/// circle. That is the similarity of the items' squares, which a sample shows well enough.
fn realness<M: Cosines>(items: &Items<M>) -> Result<f32> {
    const PAIRS: usize = 4;
    const SAMPLE: usize = 256;
    let (len, mut sum, mut count) = (items.len(), 0.0, 0.0);
    for pair in 0..(len / 2).clamp(1, PAIRS) {
        let both = phases(items, &[pair, len - 1 - pair])?;
        let mut ratio = both.row(0)[..both.dim().min(SAMPLE)].to_vec();
        if len > 1 {
            phasor::kernels::unbind(&mut ratio, both.row(1));
        }
        sum += ratio.iter().map(|each| (each * each).re).sum::<f32>();
        count += ratio.len() as f32;
    }
    Ok(if sum > SURE * (count / 2.0).sqrt() { sum / count } else { 0.0 })
}
