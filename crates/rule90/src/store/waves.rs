//! Compares queries with seeded items of floats, without making the floats.
//!
//! A grown component, or a grown frequency, is a wave of 16 random bits. So a dot product is a sum of
//! waves, each shifted and scaled by the query. In 16-bit integers that is several times quicker than
//! growing the item, and its error has a small bound. Only items that the bound cannot rule out are grown.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use bytemuck::cast_slice;
use rule90_core::kernels::Wave;
use rule90_core::{Match, bits, inlined};

use super::{Glimpse, Sample, Seeds, Shortlist, Wanted};
use crate::Result;
use crate::model::dense::{BITS_A_COMPONENT, Waves, kernels};
use crate::model::phasor::kernels::turns;
use crate::model::{MIXER, ROUNDING, Similar, reversed};
use crate::runtime::{checkpoint, cost, level, memory, parallel};

/// The bytes of items that are grown together, and of queries that meet them. Both stay in a cache.
const ITEM_BYTES: usize = 1 << 16;
const QUERY_BYTES: usize = 1 << 22;
/// Growing one item in full takes about as long as comparing it with so many queries.
const GROWING: usize = 64;
/// The most queries with a radius alone. A wide one makes their estimates useless.
const FEW_RADII: usize = 20;
/// More ties than this, as a query of zeros has, are left to the exact scan, which need not keep them.
const CROWD: usize = 1 << 14;
/// The most that a wave of height one is off, with the rounding of its shift and of the exact score.
const WAVE_ERROR: f32 = 4e-4;
/// A cosine of one, in the whole numbers that rank estimates.
const ONE: f32 = (1 << 20) as f32;

/// How many queries there are, and what makes the waves of each.
type Queries<'a> = (usize, &'a (dyn Fn(usize) -> Result<Waves> + Sync));

/// A query in integers.
struct Probe {
    /// For one query alone, a shifted cosine is quicker than a cosine and a sine. Else there are none.
    shifts: Vec<i16>,
    weights: Vec<i16>,
    /// What a whole number of their sum is worth.
    unit: f32,
    signs: Vec<(usize, f32)>,
    /// The most that the sum is off.
    error: f32,
}

impl Probe {
    fn new(Waves { mut amplitudes, signs }: Waves, shape: Wave, is_alone: bool) -> Self {
        amplitudes.resize(amplitudes.len().next_multiple_of(Wave::GROUP), Default::default());
        let (mut shifts, mut heights) = (Vec::new(), Vec::new());
        if shape == Wave::Square {
            heights.extend(amplitudes.iter().map(|each| each.re));
        } else if is_alone {
            heights.extend(amplitudes.iter().map(|each| each.norm_sqr().sqrt()));
            let shift = |turn: &f64| kernels::nearest_integer(*turn as f32 * 65_536.0) as i16;
            shifts.extend(turns(&amplitudes).iter().map(shift));
        } else {
            heights.extend(amplitudes.iter().map(|each| each.re));
            heights.extend(amplitudes.iter().map(|each| each.im));
        }

        let mut weights = vec![0; heights.len()];
        let step = level().vectorize(inlined!(|| {
            // The bits of magnitudes have their order, and compare more quickly.
            let highest = heights.iter().map(|each| each.abs().to_bits()).fold(0, u32::max);
            let step = f32::from_bits(highest).max(1e-20) / f32::from(Wave::MOST_WEIGHT);
            for (weight, height) in weights.iter_mut().zip(&mut heights) {
                let whole = kernels::nearest_integer(*height / step);
                let error = (*height - step * whole as f32).abs() + WAVE_ERROR * height.abs();
                (*weight, *height) = (whole as i16, error.sqrt());
            }
            step
        }));
        let error = kernels::dot(&heights, &heights);
        Self { shifts, weights, unit: step / f32::from(Wave::HEIGHT), signs, error }
    }

    /// Writes the `ranks` of some items, from the `sums` of their waves and a list of each of their signs.
    fn rank(&self, sums: &mut [f32], signs: &[Vec<f32>], ranks: &mut [u32]) {
        level().vectorize(inlined!(|| {
            sums.iter_mut().for_each(|sum| *sum *= self.unit);
            for (&(_, weight), signs) in self.signs.iter().zip(signs) {
                sums.iter_mut().zip(signs).for_each(|(sum, sign)| *sum += weight * sign);
            }
            ranks.iter_mut().zip(&*sums).for_each(|(each, &sum)| *each = rank(sum));
        }))
    }
}

/// The items that are grown in full for each query, at least.
fn grown(wanted: Wanted) -> usize {
    // Readying a query takes as long as growing a few items. A radius alone gives no count.
    4 + if wanted.count < usize::MAX { wanted.count } else { 0 }
}

/// Whether estimates save time, for so many `items` and `queries`.
pub(super) fn pay(items: usize, queries: usize, wanted: Wanted) -> bool {
    let most = if !level().name().starts_with("avx") {
        2 // Other levels have no one instruction for the products.
    } else if wanted.count == usize::MAX {
        FEW_RADII
    } else {
        usize::MAX
    };
    (1..=most).contains(&queries) && 2 * grown(wanted) * queries.min(GROWING) < items
}

/// For each query, all items that may be `wanted`. The sums of its waves are cosines. There is no list
/// where too many items come close to tell apart.
pub(super) fn candidates(
    seeds: &Seeds,
    shape: Wave,
    queries: Queries,
    wanted: Wanted,
) -> Result<Vec<Option<Vec<usize>>>> {
    // A radius of `u32::MAX` turns into NaN, which `max` ignores.
    let least = f32::from_bits(reversed(wanted.radius)).max(-1.0);
    let widened = |error: f32| {
        let (radius, margin) = (rank(least - error), (2.0 * error * ONE) as u32);
        Wanted { radius, margin, ..Wanted::nearest(wanted.count) }
    };
    let waves = queries.1(0)?.amplitudes.len();
    let seeds = seeds.cut_to(BITS_A_COMPONENT * waves.next_multiple_of(Wave::GROUP));
    let crowd = 4 * grown(wanted) + CROWD.min(seeds.len() / queries.0.min(GROWING));
    let lists = estimate(&seeds, shape, queries, &|probe| widened(probe.error + ROUNDING), crowd)?;
    let indices = |list: Vec<Match>| list.iter().map(|each| each.index).collect();
    Ok(lists.into_iter().map(|list| list.map(indices)).collect())
}

/// For each query, the `count` items that are most similar to it in a sample of the waves.
pub(super) fn glimpse(
    seeds: &Seeds,
    shape: Wave,
    (queries, waves): Queries,
    count: usize,
) -> Result<Option<Glimpse>> {
    let (len, fewest) = (waves(0)?.amplitudes.len(), Sample::FEWEST_NUMBERS / shape.parts());
    let Some(sample) = Sample::new(seeds.expansion(), len, fewest) else { return Ok(None) };
    let sampled = |query: usize| {
        let amplitudes = sample.of(&waves(query)?.amplitudes, 1);
        let length = kernels::norm(&amplitudes) * (sample.len() as f32).sqrt();
        Ok(Waves { amplitudes, signs: Vec::new() }.over(length.max(1e-20)))
    };
    let (seeds, wanted) = (seeds.sampled(sample.clone()), Wanted::nearest(count));
    let lists = estimate(&seeds, shape, (queries, &sampled), &|_| wanted, usize::MAX)?;
    let similar =
        |Match { distance, index }| Similar { index, similarity: 2.0 - distance as f32 / ONE };
    let matches = lists.into_iter().flatten().map(|list| list.into_iter().map(similar).collect());
    let error = ((shape.parts() * sample.len()) as f32).sqrt().recip();
    Ok(Some(Glimpse { matches: matches.collect(), error }))
}

/// For each query, the estimates that it has `wanted`, unless they grew to more than a `crowd`.
fn estimate(
    seeds: &Seeds,
    shape: Wave,
    (queries, waves): Queries,
    wanted: &(dyn Fn(&Probe) -> Wanted + Sync),
    crowd: usize,
) -> Result<Vec<Option<Vec<Match>>>> {
    let bytes = seeds.growth().dim / 8;
    let (most, mut all) = ((QUERY_BYTES / (shape.parts() * bytes)).max(GROWING), Vec::new());
    let batch = queries.div_ceil(queries.div_ceil(most));
    for first in (0..queries).step_by(batch) {
        let count = batch.min(queries - first);
        let probe = |(): &mut (), at| Ok(Probe::new(waves(first + at)?, shape, count == 1));
        let probes = parallel::map(count, cost::STEP * bytes as f64, || Ok(()), probe)?;
        let lists = Vec::from_iter(probes.iter().map(|probe| Shortlist::new(wanted(probe))));
        all.extend(fill_lists(seeds, shape, &probes, &lists, crowd)?);
    }
    Ok(all)
}

/// The same for one batch of `probes`, which come with their empty `lists`.
fn fill_lists(
    seeds: &Seeds,
    shape: Wave,
    probes: &[Probe],
    lists: &[Shortlist],
    crowd: usize,
) -> Result<Vec<Option<Vec<Match>>>> {
    let (len, stride) = (seeds.len(), seeds.growth().dim / 64);
    let (waves, factor) = (seeds.growth().dim / BITS_A_COMPONENT, MIXER as i16);
    let block = (ITEM_BYTES / (8 * stride)).clamp(1, 128).next_multiple_of(Wave::ROWS);
    let weights = Vec::from_iter(probes.iter().map(|probe| &probe.weights[..])).concat();
    let crowded = Vec::from_iter(probes.iter().map(|_| AtomicBool::new(false)));

    type Scratch = (Vec<Shortlist>, Vec<u64>, Vec<f32>);
    let offer = |(lists, rows, sums): &mut Scratch, first: usize| {
        if crowded.iter().all(|is_crowded| is_crowded.load(Relaxed)) {
            return Ok(());
        }
        let count = block.min(len - first);
        seeds.grow(first.., &mut rows[..count * stride], stride);
        let numbers = cast_slice(rows);
        if let [Probe { shifts, .. }] = probes
            && !shifts.is_empty()
        {
            for (sum, numbers) in sums[..count].iter_mut().zip(numbers.chunks_exact(waves)) {
                *sum = shape.sum(level(), numbers, factor, shifts, &weights) as f32;
            }
        } else {
            shape.sums(level(), (numbers, waves), factor, &weights, sums);
        }
        let signs = |&(place, _): &(usize, f32)| {
            let sign = |bits| if bits::get(bits, place) { -1.0 } else { 1.0 };
            rows.chunks_exact(stride).map(sign).collect()
        };
        let (signs, mut ranks) =
            (Vec::from_iter(probes[0].signs.iter().map(signs)), vec![0; count]);
        for (at, sums) in sums.chunks_exact_mut(block).enumerate() {
            if !crowded[at].load(Relaxed) {
                probes[at].rank(&mut sums[..count], &signs, &mut ranks);
                lists[at].offer_all(&ranks, first)?;
                if lists[at].held() > crowd {
                    crowded[at].store(true, Relaxed);
                }
            }
        }
        checkpoint()
    };
    let start =
        || Ok((lists.to_vec(), memory::zeros(block, stride)?, memory::zeros(block, probes.len())?));
    let nanos =
        len as f64 * (waves as f64 * 2.0 * cost::BYTE + weights.len() as f64 * cost::MULTIPLY_ADD);
    let threads = parallel::fold((0..len).step_by(block), nanos, start, offer)?;
    let lists = Shortlist::merge(threads.into_iter().map(|scratch| scratch.0))?.into_iter();
    Ok(lists
        .zip(crowded)
        .map(|(list, is_crowded)| (!is_crowded.into_inner()).then_some(list))
        .collect())
}

/// Unlike the ranks of an exact scan, these are evenly spaced, so that a margin can be added.
#[inline(always)]
fn rank(cosine: f32) -> u32 {
    kernels::nearest_integer((2.0 - cosine.clamp(-1.5, 1.5)) * ONE) as u32
}
