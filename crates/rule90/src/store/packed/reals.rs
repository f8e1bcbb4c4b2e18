//! The exact search for real-valued queries.
//!
//! A query is rounded to whole weights, which a scan can count. Rounding moves an item's score by at
//! most the sum of its errors. So only the items within that of the best are scored again, exactly.

use std::ops::Range;

use rule90_core::scan::{Hits, WeightedScanner};
use rule90_core::{BLOCK_BITS, Expansion, Match, Rows, bits, inlined, kernels};

use crate::limits::check_memory;
use crate::runtime::memory::{self, Words};
use crate::runtime::{checkpoint, cost, level, parallel, threads};
use crate::store::{Items, Shortlist, Wanted};
use crate::{Hypervector, Reals, Result};

/// The most queries that share a pass over the items, and the most values and lists that they have.
const GROUP: usize = 64;
const GROUP_VALUES: usize = 1 << 22;
const GROUP_LISTS: usize = 1 << 16;
/// Up to this many items, scoring all exactly is quicker than rounding a query.
const FEW_ITEMS: usize = 12;
/// The errors of rounding add up to about this many standard deviations of an unrelated item's score,
/// where one item is wanted. Less takes more different weights, and more leaves more to score again.
const ERROR_SIGMAS: f64 = 1.25;

/// An item, and how well it fits a real-valued query.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct RealMatch<I = usize> {
    /// The item, or the item of each codebook.
    pub index: I,
    /// The cosine of its signs with the query, from -1 to 1.
    pub similarity: f64,
    /// Its Hamming distance from the signs of the query.
    pub distance: u32,
}

/// Binary vectors to search among: the items of a codebook, or the products of several.
pub(crate) trait Candidates: Sync {
    fn count(&self) -> usize;
    /// How the rows grow into vectors, if they are seeds.
    fn code(&self) -> Option<Expansion>;
    fn run<'a>(&'a self, range: Range<usize>, scratch: &'a mut Vec<u64>) -> Rows<'a>;
}

impl Candidates for Items<Hypervector> {
    fn count(&self) -> usize {
        self.len()
    }

    fn code(&self) -> Option<Expansion> {
        self.expansion()
    }

    fn run<'a>(&'a self, range: Range<usize>, scratch: &'a mut Vec<u64>) -> Rows<'a> {
        self.rows(range, scratch)
    }
}

/// One way to sort the candidates into `classes`: that of an index is `index / stride % classes`.
#[derive(Clone, Copy)]
pub(crate) struct Partition {
    pub stride: usize,
    pub classes: usize,
}

impl Partition {
    pub const WHOLE: Self = Self { stride: 1, classes: 1 };
}

/// What `keep` makes of the `k` best candidates, for each query and each class of each partition.
pub(crate) fn best_by_cosine<T: Send>(
    candidates: &dyn Candidates,
    queries: &Reals,
    (k, partitions): (usize, &[Partition]),
    keep: impl Fn(Vec<RealMatch>) -> T + Sync,
) -> Result<Vec<T>> {
    let (len, dim) = (candidates.count(), queries.dim());
    let classes: usize = partitions.iter().map(|partition| partition.classes).sum();
    let share = if len < 16 * BLOCK_BITS * threads() { threads() } else { 1 };
    let size = queries.len().div_ceil(share).min(GROUP).min(GROUP_VALUES / dim);
    let size = size.min(GROUP_LISTS / classes).max(1);
    check_memory(queries.len() * classes, size_of::<T>() + k * size_of::<RealMatch>())?;
    check_memory(threads() * size, 32 * dim + 512 * classes)?;

    // The more items are wanted, the more come close to the last of them.
    let sigmas = ERROR_SIGMAS / ((k * classes) as f64).powf(0.2);
    let sigmas = (len > FEW_ITEMS.max(2 * k)).then_some(sigmas.max(0.25));
    let nanos = (size * len) as f64 * cost::weighted_pair(dim);
    let search = |(): &mut (), group: usize| {
        let places = group * size..queries.len().min((group + 1) * size);
        let rounded = Vec::from_iter(places.map(|at| Rounded::new(queries, at, sigmas)));
        let lists = shortlists(candidates, &rounded, k, partitions)?.into_iter();
        let owners = rounded.iter().flat_map(|query| std::iter::repeat_n(query, classes));
        let best = owners.zip(lists).map(|(query, list)| query.best_of(candidates, &list, k));
        best.map(|best| best.map(&keep)).collect::<Result<Vec<T>>>()
    };
    // Threads split the candidates, unless those are too few.
    let groups = queries.len().div_ceil(size);
    let results = parallel::map(groups, if share > 1 { nanos } else { 0.0 }, || Ok(()), search)?;
    Ok(results.into_iter().flatten().collect())
}

/// For each query and class, the candidates that may be among the `k` best, the likeliest first.
fn shortlists(
    candidates: &dyn Candidates,
    queries: &[Rounded],
    k: usize,
    partitions: &[Partition],
) -> Result<Vec<Vec<Match>>> {
    let (len, classes) = (candidates.count(), partitions.iter().map(|each| each.classes).sum());
    let list =
        |query: &Rounded| Shortlist::new(Wanted { margin: query.margin(), ..Wanted::nearest(k) });
    let empty = Vec::from_iter(queries.iter().flat_map(|query| vec![list(query); classes]));
    let weighted = Vec::from_iter(queries.iter().filter_map(|query| query.weights.as_deref()));
    let scanner = WeightedScanner::new(level(), &weighted, candidates.code(), len);
    let nanos = queries.len() as f64 * cost::weighted_pair(queries[0].values.len());
    // Each span takes new memory for its planes, so it should have many tiles.
    let span = (len / (4 * threads()))
        .clamp(1, 64 * parallel::batch_size(nanos))
        .next_multiple_of(BLOCK_BITS);
    let start = || Ok((empty.clone(), Vec::new()));
    let parts = parallel::fold(
        (0..len).step_by(span),
        nanos * len as f64,
        start,
        |(lists, scratch), first| {
            let end = len.min(first + span);
            let mut hits = Collector { lists, partitions, classes, first, outcome: Ok(()) };
            if weighted.is_empty() {
                (0..queries.len())
                    .for_each(|query| (0..end - first).for_each(|at| hits.offer(query, at, 0)));
            } else {
                scanner.scan(candidates.run(first..end, scratch), &mut hits);
            }
            hits.outcome
        },
    )?;
    Shortlist::merge(parts.into_iter().map(|(lists, _)| lists))
}

/// Takes the hits of one span of candidates, which starts at `first`.
struct Collector<'a> {
    /// One for each query and class.
    lists: &'a mut [Shortlist],
    partitions: &'a [Partition],
    classes: usize,
    first: usize,
    outcome: Result<()>,
}

impl Hits for Collector<'_> {
    fn bound(&self, query: usize) -> u32 {
        if self.classes == 1 { self.lists[query].bound() } else { u32::MAX }
    }

    fn offer(&mut self, query: usize, item: usize, distance: u32) {
        let (index, mut start) = (self.first + item, query * self.classes);
        for &Partition { stride, classes } in self.partitions {
            let list = &mut self.lists[start + index / stride % classes];
            if let Err(error) = list.offer(Match { distance, index }) {
                self.outcome = Err(error);
            }
            start += classes;
        }
    }
}

/// One query, and its values as whole multiples of `unit`.
struct Rounded<'a> {
    /// Scaled by a power of two, so that sums cannot overflow, and those of whole numbers stay exact.
    values: Vec<f64>,
    signs: &'a [u64],
    norm: f64,
    /// `None` if every candidate is to be scored exactly.
    weights: Option<Vec<i32>>,
    unit: f64,
    /// The most that rounding moves a score.
    error: f64,
    /// The score that the weights give to their own signs.
    top: f64,
}

impl<'a> Rounded<'a> {
    /// The errors come to about `sigmas`. Without those, nothing is rounded.
    fn new(queries: &'a Reals, at: usize, sigmas: Option<f64>) -> Self {
        let (values, signs) = (queries.scaled(at), queries.signs().row(at));
        let dim = values.len() as f64;
        let norm = sum(&values, |value| value * value).sqrt();
        let mut query =
            Self { values, signs, norm, weights: None, unit: 1.0, error: f64::INFINITY, top: 0.0 };
        if let Some(sigmas) = sigmas {
            // An error is a quarter of the unit on average, and the weights have to fit 31 bits.
            let unit = norm * (4.0 * sigmas / dim).max(dim.sqrt() / 1e9);
            let inverse = if norm > 0.0 { unit.recip() } else { 0.0 };
            let round = inlined!(|value: f64| (value * inverse).round_ties_even());
            let mut weights = vec![0; query.values.len()];
            level().vectorize(inlined!(|| {
                for (weight, &value) in weights.iter_mut().zip(&query.values) {
                    // Adding this leaves a whole number in the low bits. Unlike a cast, it vectorizes.
                    *weight = (round(value) + 6_755_399_441_055_744.0).to_bits() as i32;
                }
            }));
            // The sums themselves are rounded too.
            let error =
                sum(&query.values, |value| (value - unit * round(value)).abs()) + 1e-9 * norm;
            let top = unit * sum(&query.values, |value| round(value).abs());
            query = Self { weights: Some(weights), unit, error, top, ..query };
        }
        query
    }

    /// By how much a candidate's distance can exceed another's, though its score is as high.
    fn margin(&self) -> u32 {
        // Zeros give NaN, and so no margin: all their candidates tie.
        (self.error / self.unit).ceil() as u32
    }

    /// The `k` best of `list`, by their exact scores.
    fn best_of(
        &self,
        candidates: &dyn Candidates,
        list: &[Match],
        k: usize,
    ) -> Result<Vec<RealMatch>> {
        let (dim, mut scratch) = (self.values.len(), Vec::new());
        let mut grown = Words::on_heap(bits::padded_words(dim));
        let (mut best, mut least) = (memory::with_capacity(list.len())?, f64::INFINITY);
        for (&Match { distance, index }, rank) in list.iter().zip(0..) {
            if rank >= k && self.top - 2.0 * self.unit * f64::from(distance) + self.error < least {
                break;
            }
            let mut vector = candidates.run(index..index + 1, &mut scratch).row(0);
            if let Some(code) = candidates.code() {
                code.expand(vector, &mut grown);
                vector = &grown;
            }
            let score = kernels::dot_exact_signs(level(), vector, &self.values);
            least = if rank < k { least.min(score) } else { least };
            best.push(RealMatch {
                index,
                similarity: score,
                distance: kernels::distance(level(), vector, self.signs),
            });
            if rank % 1024 == 1023 {
                checkpoint()?;
            }
        }
        best.sort_unstable_by(|a, b| {
            b.similarity.total_cmp(&a.similarity).then(a.index.cmp(&b.index))
        });
        best.truncate(k);
        let norms = (self.norm * (dim as f64).sqrt()).max(f64::MIN_POSITIVE);
        best.iter_mut()
            .for_each(|each| each.similarity = (each.similarity / norms).clamp(-1.0, 1.0));
        Ok(best)
    }
}

/// The sum of the `term` of each value, in lanes of a fixed width so that every level rounds alike.
#[inline(always)]
fn sum(values: &[f64], term: impl Fn(f64) -> f64) -> f64 {
    let (whole, rest) = values.as_chunks::<16>();
    let sums = level().vectorize(inlined!(|| {
        let mut sums = [0.0; 16];
        for values in whole {
            for lane in 0..16 {
                sums[lane] += term(values[lane]);
            }
        }
        sums
    }));
    sums.into_iter().chain(rest.iter().map(|&value| term(value))).sum()
}
