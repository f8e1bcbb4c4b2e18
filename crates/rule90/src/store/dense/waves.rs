//! Compares queries with seeded items of floats, without making the floats.
//!
//! A grown component, or a grown frequency, is a wave of 16 random bits. So a dot product is a sum of
//! waves, each shifted and scaled by the query. In 16-bit integers that is several times quicker than
//! growing the item, and its error has a small bound.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use bytemuck::cast_slice;
use rule90_core::kernels::Wave;
use rule90_core::{Match, bits, inlined};

use crate::Result;
use crate::model::dense::{BITS_A_COMPONENT, Waves, kernels};
use crate::model::phasor::kernels::turns;
use crate::model::{MIXER, ROUNDING, Similar, reversed};
use crate::runtime::matrix::add_rows;
use crate::runtime::{checkpoint, cost, level, memory, parallel};
use crate::store::{Seeds, Shortlist, Wanted};

/// The bytes of items that are grown together, and of queries that meet them. Both stay in a cache.
const ITEM_BYTES: usize = 1 << 16;
const QUERY_BYTES: usize = 1 << 22;
/// However long they are, so many queries share the growing of the items' bits.
const FEWEST_QUERIES: usize = 64;
/// The most that a wave of height one is off, with the rounding of its shift and of the exact score.
const WAVE_ERROR: f32 = 4e-4;
/// A cosine of one, in the whole numbers that rank estimates.
const ONE: f32 = (1 << 20) as f32;

#[derive(Clone, Copy)]
pub(super) struct Queries<'a> {
    pub shape: Wave,
    pub len: usize,
    /// Makes the waves of a query. Their sum is its cosine with an item.
    pub waves: &'a (dyn Fn(usize) -> Result<Waves> + Sync),
}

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
    /// The length of all amplitudes, as one vector.
    length: f32,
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

        let (mut weights, mut errors) = (vec![0; heights.len()], vec![0.0; heights.len()]);
        let (step, error) = level().vectorize(inlined!(|| {
            // The bits of magnitudes have their order, and compare more quickly.
            let highest = heights.iter().map(|each| each.abs().to_bits()).fold(0, u32::max);
            let step = f32::from_bits(highest).max(1e-20) / f32::from(Wave::MOST_WEIGHT);
            for ((weight, error), height) in weights.iter_mut().zip(&mut errors).zip(&heights) {
                *weight = kernels::nearest_integer(height / step) as i16;
                *error = (height - step * f32::from(*weight)).abs() + WAVE_ERROR * height.abs();
            }
            let mut sums = [0.0; Wave::GROUP];
            add_rows::<f32>(&mut sums, &errors);
            (step, sums.iter().sum::<f64>() as f32)
        }));
        let (unit, length) = (step / f32::from(Wave::HEIGHT), kernels::norm(&heights));
        Self { shifts, weights, unit, signs, error, length }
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

/// For each query, all items that may be `wanted`, unless they are more than a `crowd`.
pub(super) fn candidates(
    seeds: &Seeds,
    queries: Queries,
    wanted: Wanted,
    crowd: usize,
) -> Result<Vec<Option<Vec<Match>>>> {
    // A radius of `u32::MAX` turns into NaN, which `max` ignores.
    let least = f32::from_bits(reversed(wanted.radius)).max(-1.0);
    let widened = |probe: &Probe| {
        let error = probe.error + ROUNDING;
        let (radius, margin) = (rank(least - error), (2.0 * error * ONE) as u32);
        Shortlist::new(Wanted { radius, margin, ..Wanted::nearest(wanted.count) })
    };
    in_batches(seeds, queries, |probes| {
        fill_lists(seeds, queries.shape, probes, &Vec::from_iter(probes.iter().map(widened)), crowd)
    })
}

/// For each query, the `count` items with the greatest estimates, and the length of its amplitudes.
pub(super) fn most_similar(
    seeds: &Seeds,
    queries: Queries,
    count: usize,
) -> Result<Vec<(Vec<Similar>, f32)>> {
    let similar =
        |Match { distance, index }| Similar { index, similarity: 2.0 - distance as f32 / ONE };
    in_batches(seeds, queries, |probes| {
        let lists = vec![Shortlist::new(Wanted::nearest(count)); probes.len()];
        let lists = fill_lists(seeds, queries.shape, probes, &lists, usize::MAX)?;
        let lists = lists.into_iter().flatten().map(|list| list.into_iter().map(similar).collect());
        Ok(lists.zip(probes.iter().map(|probe| probe.length)).collect())
    })
}

/// What `search` gives for each query. It gets as many at a time as stay in the cache.
fn in_batches<T>(
    seeds: &Seeds,
    Queries { shape, len, waves }: Queries,
    search: impl Fn(&[Probe]) -> Result<Vec<T>>,
) -> Result<Vec<T>> {
    let bytes = seeds.growth().dim / 8;
    let (most, mut all) = ((QUERY_BYTES / (shape.parts() * bytes)).max(FEWEST_QUERIES), Vec::new());
    let batch = len.div_ceil(len.div_ceil(most));
    for first in (0..len).step_by(batch) {
        let count = batch.min(len - first);
        let probe = |(): &mut (), at| Ok(Probe::new(waves(first + at)?, shape, count == 1));
        all.extend(search(&parallel::map(count, cost::STEP * bytes as f64, || Ok(()), probe)?)?);
    }
    Ok(all)
}

/// Offers every item to the empty `lists` of some `probes`. A list that grows past a `crowd` is dropped.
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
                    lists[at] = Shortlist::new(lists[at].wanted);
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
