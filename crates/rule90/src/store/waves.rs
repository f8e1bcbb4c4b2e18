//! Compares a few queries with seeded items of floats, without making the floats.
//!
//! A grown component, or a grown frequency, is a wave of 16 random bits. So a dot product is a sum of
//! waves, each shifted and scaled by the query. In 16-bit integers that is several times quicker than
//! growing the item, and its error has a small bound. Only items that the bound cannot rule out are grown.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use bytemuck::cast_slice;
use rule90_core::kernels::Wave;
use rule90_core::{Match, bits};

use super::{Items, Shortlist, Wanted};
use crate::Result;
use crate::model::dense::{BITS_A_COMPONENT, Binding, Dense, Waves, kernels};
use crate::model::phasor::kernels::turns;
use crate::model::{MIXER, ROUNDING, reversed};
use crate::runtime::{checkpoint, cost, level, memory, parallel};

/// The items whose bits are grown together.
const GROUP: usize = 8;
/// More ties than this, as a query of zeros has, are left to the exact scan, which need not keep them.
const CROWD: usize = 1 << 14;
/// The most that a wave of height one is off, with the rounding of its shift and of the exact score.
const WAVE_ERROR: f32 = 4e-4;
/// A cosine of one, in the whole numbers that rank estimates.
const ONE: f32 = (1 << 22) as f32;

/// A query in integers, scaled to a length of one.
struct Probe {
    shape: Wave,
    shifts: Vec<i16>,
    weights: Vec<i16>,
    /// What a whole number of their sum is worth.
    unit: f32,
    signs: Vec<(usize, f32)>,
    /// The most that a dot product is off.
    error: f32,
}

impl Probe {
    fn new<B: Binding>(query: &[f32]) -> Result<Option<Self>> {
        let length = kernels::norm(query);
        let scaled = Vec::from_iter(query.iter().map(|each| each / length.max(f32::MIN_POSITIVE)));
        let Some(Waves { shape, mut amplitudes, signs }) = B::waves(&scaled)? else {
            return Ok(None);
        };
        amplitudes.resize(amplitudes.len().next_multiple_of(Wave::GROUP), Default::default());
        let heights = Vec::from_iter(amplitudes.iter().map(|each| each.norm_sqr().sqrt()));
        let step = heights.iter().copied().fold(1e-20, f32::max) / f32::from(Wave::MOST_WEIGHT);
        let weights =
            Vec::from_iter(heights.iter().map(|each| kernels::nearest_integer(each / step) as i16));
        let errors = heights.iter().zip(&weights).map(|(height, &weight)| {
            f64::from((height - step * f32::from(weight)).abs() + WAVE_ERROR * height)
        });
        let shift = |turn: &f64| kernels::nearest_integer(*turn as f32 * 65_536.0) as i16;
        let (error, unit) = (errors.sum::<f64>() as f32, step / f32::from(Wave::HEIGHT));
        let shifts = turns(&amplitudes).iter().map(shift).collect();
        Ok(Some(Self { shape, shifts, weights, unit, signs, error }))
    }

    /// The dot product of an item with the query, from the bits that it grows from.
    fn dot(&self, bits: &[u64]) -> f32 {
        let numbers = &cast_slice(bits)[..self.shifts.len()];
        let waves = self.shape.sum(level(), numbers, MIXER as i16, &self.shifts, &self.weights);
        let signs = self
            .signs
            .iter()
            .map(|&(at, weight)| if bits::get(bits, at) { -weight } else { weight });
        waves as f32 * self.unit + signs.sum::<f32>()
    }
}

/// The items that are grown in full for each query, at least.
fn grown(wanted: Wanted) -> usize {
    // Readying a query takes as long as growing a few items. A radius alone gives no count.
    4 + if wanted.count < usize::MAX { wanted.count } else { 0 }
}

/// Whether estimates save time, for so many `queries`.
pub(super) fn pay<B: Binding>(items: &Items<Dense<B>>, queries: usize, wanted: Wanted) -> bool {
    // Other levels have no one instruction for the products in a cosine.
    let most =
        if level().name().starts_with("avx") { B::FEW_QUERIES } else { B::FEW_QUERIES.min(2) };
    !items.are_stored()
        && (1..=most).contains(&queries)
        && 2 * grown(wanted) * queries < items.len()
}

/// In order, all items that may be `wanted` for one of the `queries`. There is no list for stored items,
/// nor where too many come close to tell apart.
pub(super) fn candidates<B: Binding>(
    items: &Items<Dense<B>>,
    queries: &[f32],
    wanted: Wanted,
) -> Result<Option<Vec<usize>>> {
    let (len, queries) = (items.len(), queries.chunks_exact(Dense::<B>::floats(items.dim())));
    let Some(seeds) = items.seeds() else { return Ok(None) };
    let probes: Option<Vec<_>> = queries.map(Probe::new::<B>).collect::<Result<_>>()?;
    let Some(probes) = probes else { return Ok(None) };

    let waves = probes[0].shifts.len();
    let seeds = seeds.cut_to(BITS_A_COMPONENT * waves);
    let (stride, length) = (bits::padded_words(seeds.growth().dim), B::grown_length(items.dim()));
    let is_crowded = AtomicBool::new(false);
    let offer = |(lists, rows): &mut (Vec<Shortlist>, Vec<u64>), first: usize| {
        if is_crowded.load(Relaxed)
            || lists.iter().any(|list| list.held() > CROWD + 4 * grown(wanted))
        {
            is_crowded.store(true, Relaxed);
            return Ok(());
        }
        let rows = &mut rows[..stride * GROUP.min(len - first)];
        seeds.grow(first.., rows, stride);
        for (list, probe) in lists.iter_mut().zip(&probes) {
            for (bits, index) in rows.chunks_exact(stride).zip(first..) {
                list.offer(Match { distance: rank(probe.dot(bits) / length), index })?;
            }
        }
        checkpoint()
    };
    let lists =
        || Vec::from_iter(probes.iter().map(|probe| shortlist(wanted, probe.error / length)));
    let start = || Ok((lists(), memory::zeros(GROUP, stride)?));
    let nanos = len as f64 * ((probes.len() + 1) * waves) as f64 * cost::BYTE;
    let threads = parallel::fold((0..len).step_by(GROUP), nanos, start, offer)?;
    if is_crowded.into_inner() {
        return Ok(None);
    }

    let mut candidates = Vec::new();
    for list in Shortlist::merge(threads.into_iter().map(|(lists, _)| lists))? {
        memory::reserve(&mut candidates, list.len())?;
        candidates.extend(list.iter().map(|each| each.index));
    }
    candidates.sort_unstable();
    candidates.dedup();
    Ok(Some(candidates))
}

/// A list of estimates that keeps whatever is `wanted`, if no cosine is off by more than `error`.
fn shortlist(wanted: Wanted, error: f32) -> Shortlist {
    // A radius of `u32::MAX` turns into NaN, which `max` ignores.
    let (least, error) = (f32::from_bits(reversed(wanted.radius)).max(-1.0), error + ROUNDING);
    let (radius, margin) = (rank(least - error), (2.0 * error * ONE) as u32);
    Shortlist::new(Wanted { radius, margin, ..Wanted::nearest(wanted.count) })
}

/// Unlike the ranks of an exact scan, these are evenly spaced, so that a margin can be added.
fn rank(cosine: f32) -> u32 {
    ((2.0 - cosine) * ONE) as u32
}
