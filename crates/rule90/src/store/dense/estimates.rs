//! Searches seeded items of floats by estimates, and grows only the items that those leave in doubt.

use std::sync::Arc;

use bytemuck::cast_slice;
use rule90_core::Match;
use rule90_core::kernels::Wave;

use super::waves::{self, Queries};
use super::{FEW, SMALL_BLOCK, Scaled, rank, scan_all};
use crate::Result;
use crate::model::dense::{BITS_A_COMPONENT, Binding, Dense, Waves, kernels};
use crate::runtime::{cost, level, parallel};
use crate::store::{Glimpse, Items, Sample, Seeds, Shortlist, Wanted};

/// Growing one item in full takes about as long as comparing it with so many queries.
const GROWING: usize = 64;
/// The most queries with a radius alone. A wide one makes their estimates useless.
const FEW_RADII: usize = 20;
/// The most ties that are kept for one query, and for all of them. A query of zeros ties with every item.
const CROWD: usize = 1 << 14;
const ALL_CROWDS: usize = 1 << 20;
/// A matrix product is asked for so many more items, since it may round a near tie the other way.
const SPARE: usize = 8;

pub(super) struct Estimates<'a, B: Binding> {
    items: &'a Items<Dense<B>>,
    seeds: &'a Seeds,
    shape: Wave,
    queries: &'a Dense<B>,
    wanted: Wanted,
}

impl<'a, B: Binding> Estimates<'a, B> {
    /// The search, if estimates are possible and save time.
    pub fn new(items: &'a Items<Dense<B>>, queries: &'a Dense<B>, wanted: Wanted) -> Option<Self> {
        let search = Self { items, seeds: items.seeds()?, shape: B::WAVE?, queries, wanted };
        let most = if !level().name().starts_with("avx") {
            2 // Other levels have no one instruction for the products.
        } else if search.has_count() {
            usize::MAX
        } else {
            FEW_RADII
        };
        let pays = 2 * search.grown() * queries.len().min(GROWING) < items.len();
        (pays && (1..=most).contains(&queries.len())).then_some(search)
    }

    fn has_count(&self) -> bool {
        self.wanted.count < usize::MAX
    }

    /// The items that are grown in full for each query, at least. Readying a query counts as a few.
    fn grown(&self) -> usize {
        4 + if self.has_count() { self.wanted.count } else { 0 }
    }

    /// The matches of each query, with the digits of plain dot products.
    pub fn best(&self) -> Result<Vec<Vec<Match>>> {
        let (&Self { items, queries, wanted, .. }, len) = (self, self.queries.len());
        let scaled = Scaled::new(queries);
        let seeds = self
            .seeds
            .cut_to(BITS_A_COMPONENT * self.wave_count(&scaled)?.next_multiple_of(Wave::GROUP));
        let crowd = CROWD.min(ALL_CROWDS / len).min(items.len() / len.min(GROWING));
        let waves = Queries { shape: self.shape, len, waves: &|query| self.waves(&scaled, query) };
        let mut candidates = waves::candidates(&seeds, waves, wanted, 4 * self.grown() + crowd)?;

        // Where too many items came close to tell apart, it takes a scan of the floats.
        let crowded = Vec::from_iter((0..len).filter(|&at| candidates[at].is_none()));
        let mut found = vec![Vec::new(); len];
        if crowded.len() > FEW && self.has_count() {
            let wanted = Wanted { count: wanted.count + SPARE, ..wanted };
            let scanned = scan_all(items, items, &queries.select(&crowded)?, wanted, true)?;
            crowded.into_iter().zip(scanned).for_each(|(at, list)| candidates[at] = Some(list));
        } else if !crowded.is_empty() {
            let scanned = scan_all(items, items, &queries.select(&crowded)?, wanted, false)?;
            crowded.into_iter().zip(scanned).for_each(|(at, list)| found[at] = list);
        }

        let count: usize = candidates.iter().flatten().map(Vec::len).sum();
        let tasks = found.iter_mut().zip(candidates).enumerate();
        parallel::for_each(
            tasks,
            cost::STEP * (count * scaled.width) as f64,
            |(at, (found, list))| {
                if let Some(list) = list {
                    *found = self.measure(&list, &scaled, at)?;
                }
                Ok(())
            },
        )?;
        Ok(found)
    }

    /// For each query, so many `items` that are most similar to it in a sample of the waves.
    pub fn glimpses(&self, items: usize) -> Result<Option<Vec<Glimpse>>> {
        let scaled = Scaled::new(self.queries);
        let count = self.wave_count(&scaled)?;
        let Some(sample) = Sample::new(self.seeds.expansion(), count).map(Arc::new) else {
            return Ok(None);
        };
        let sampled = |query| {
            let mut amplitudes = sample.of(&self.waves(&scaled, query)?.amplitudes, 1);
            amplitudes.iter_mut().for_each(|each| *each *= count as f32 / sample.len() as f32);
            Ok(Waves { amplitudes, signs: Vec::new() })
        };
        let queries = Queries { shape: self.shape, len: self.queries.len(), waves: &sampled };
        let lists = waves::most_similar(&self.seeds.sampled(&sample), queries, items)?;
        // A sample that happens to hold a query's outliers is off by more than the usual one.
        let usual = (sample.len() as f32).sqrt().recip();
        let glimpse = |(matches, length): (_, f32)| Glimpse { matches, error: length.max(usual) };
        Ok(Some(lists.into_iter().map(glimpse).collect()))
    }

    /// The waves whose sum is the cosine of a query and an item.
    fn waves(&self, scaled: &Scaled, query: usize) -> Result<Waves> {
        let length = scaled.norms[query].max(1e-10) * B::grown_length(self.items.dim());
        B::waves(&Vec::from_iter(scaled.row(query).iter().map(|each| each / length)))
    }

    fn wave_count(&self, scaled: &Scaled) -> Result<usize> {
        Ok(self.waves(scaled, 0)?.amplitudes.len())
    }

    /// The matches that a query wants among some `candidates`.
    fn measure(&self, candidates: &[Match], scaled: &Scaled, query: usize) -> Result<Vec<Match>> {
        let norms = B::grown_length(self.items.dim()) * scaled.norms[query];
        let mut list = Shortlist::new(self.wanted);
        for some in candidates.chunks((4 * SMALL_BLOCK / scaled.width).max(1)) {
            let indices = Vec::from_iter(some.iter().map(|each| each.index));
            for (item, index) in self.items.select(&indices)?.rows().zip(indices) {
                let distance = rank(kernels::dot(cast_slice(item), scaled.row(query)), norms);
                list.offer(Match { distance, index })?;
            }
        }
        Ok(list.into_sorted())
    }
}
