//! What is known of one codebook, and whether a query is a copy of one of its items.

use std::sync::OnceLock;

use super::likeness::{Claim, Rival, stranger_similarity};
use super::powers::{SIDE_LOBE, are_powers};
use crate::Result;
use crate::model::Similar;
use crate::model::dense::{Dense, kernels};
use crate::model::phasor::{self, AddsPhases, Complex32, Phasor};
use crate::runtime::{lazily, memory};
use crate::store::Items;
use crate::verdict::SURE_SIGMAS;

const SURE: f32 = SURE_SIGMAS as f32;
/// A rival is looked at if its similarity to the query is this many standard deviations from zero.
const NOTABLE: f32 = 3.0;
/// A query that is this similar to an item is a copy, unless a rival refutes that.
const CLOSE: f32 = 0.8;
/// The floats on which items are compared with each other, to save time.
const COMPARED_FLOATS: usize = 2048;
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

#[derive(Clone, Copy)]
pub(crate) struct Book<'a, B: AddsPhases> {
    items: &'a Items<Dense<B>>,
    /// `None` if the items are known to be independent.
    facts: Option<&'a Facts>,
    /// The standard deviation of the similarity of unrelated vectors.
    pub spread: f32,
}

impl<'a, B: AddsPhases> Book<'a, B> {
    /// `facts` are for these items. Without them, and for grown items, those count as independent.
    pub fn new(items: &'a Items<Dense<B>>, facts: impl Into<Option<&'a Facts>>) -> Result<Self> {
        let facts = facts.into().filter(|_| items.are_stored());
        let spread_of =
            |realness: f32| ((1.0 + realness) / Dense::<B>::floats(items.dim()) as f32).sqrt();
        let spread = match facts {
            Some(facts) => *lazily(&facts.spread, || realness(items).map(spread_of))?,
            None => spread_of(0.0),
        };
        Ok(Self { items, facts, spread })
    }

    /// The similarity of two items.
    pub fn cosine(&self, a: usize, b: usize) -> Result<f32> {
        if !self.items.are_stored() {
            let pair = self.items.select(&[a, b])?;
            return Ok(kernels::cosine(pair.row(0), pair.row(1)));
        }
        Ok(kernels::cosine(self.items.row(a), self.items.row(b)))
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
            let most = (EXAMINED_BYTES / size_of_val(self.items.row(0))).max(16);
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
        let (item, dim) = (self.items.row(own.index), self.items.dim());
        if let Some(sum) = self.centre()? {
            let total: f64 = matches.iter().map(|each| f64::from(each.similarity)).sum();
            let alike = kernels::cosine(bytemuck::cast_slice(item), sum);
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
            let shares = Vec::from_iter(B::phasors(&sample)?.rows().map(shares));
            let overlaps = shares.array_windows().map(|[a, b]| kernels::dot(a, b) * a.len() as f32);
            let mean = overlaps.sum::<f32>() / (shares.len() - 1).max(1) as f32;
            Ok(if mean > NOTICEABLE { mean } else { 1.0 })
        };
        lazily(&facts.concentration, measure).copied()
    }

    fn centre(&self) -> Result<Option<&[f32]>> {
        let Some(facts) = self.facts else { return Ok(None) };
        let measure = || {
            let mut sum = memory::zeros(1, Dense::<B>::floats(self.items.dim()))?;
            for (index, &norm) in self.items.norms()?.iter().enumerate() {
                let weight = if norm.is_normal() { norm.recip() } else { 0.0 };
                kernels::add(&mut sum, weight, bytemuck::cast_slice(self.items.row(index)));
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
            let floats = Dense::<B>::floats(self.items.dim());
            let used = floats.min(COMPARED_FLOATS);
            let item = |at| &bytemuck::cast_slice::<_, f32>(self.items.row(at))[..used];
            let estimate = |a, b| kernels::cosine(item(a), item(b));
            let rough_spread = self.spread * (floats as f32 / used as f32).sqrt();
            Ok(stranger_similarity(self.items.len(), self.spread, estimate, rough_spread))
        };
        lazily(&facts.stranger_similarity, measure).copied()
    }
}

fn phases<B: AddsPhases>(items: &Items<Dense<B>>, indices: &[usize]) -> Result<Phasor> {
    B::phasors(&items.select(indices)?)?.phases()
}

/// One if each phase keeps to a line through zero, as signs do, and zero if it goes all around the
/// circle. That is the similarity of the items' squares, which a sample shows well enough.
fn realness<B: AddsPhases>(items: &Items<Dense<B>>) -> Result<f32> {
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
