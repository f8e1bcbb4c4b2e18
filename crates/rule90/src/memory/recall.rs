//! The read-out of a modern Hopfield network, which is also that of attention.
//!
//! Most items get a weight that is too small to show in the sum. So the items are scored first, and only
//! those that matter are fetched.

use faer::{Mat, MatMut, MatRef};

use crate::error::{check_count, count_rows};
use crate::model::Distance;
use crate::model::dense::kernels::norm;
use crate::runtime::matrix::add_product;
use crate::runtime::{checkpoint, cost, memory, parallel};
use crate::store::Wanted;
use crate::{Codebook, CodebookOf, Judge, Reals, Result};

/// Together, the items that are left out have less than this share of the weight.
const NEGLIGIBLE: f64 = 1e-7;
/// The most scores that are held at a time, and the most numbers of items.
const MOST_SCORES: usize = 1 << 23;
const BLOCK_NUMBERS: usize = 1 << 20;
/// Scores of bits are rounded by less than this share of the query's length, with overwhelming odds.
const ROUNDING: f32 = 0.5;

/// Items in order, each with its dot product with a query, and later with its weight.
type Weighted = Vec<(usize, f32)>;
/// For the queries at some places, the items whose dot products are within a reach of the greatest.
type Finder<'a> = &'a (dyn Fn(&[usize], f32) -> Result<Vec<Weighted>> + Sync);

impl<M: Judge> CodebookOf<M> {
    /// For each query, the sum of the items, weighted by the softmax of `beta` times their dot products with
    /// it. Vectors count as their [`to_floats`](crate::Model::to_floats), and the sums are laid out so.
    ///
    /// With `values`, it sums their items in place of its own, as attention does.
    ///
    /// ```
    /// use rule90::{Codebook, Growth, Model};
    ///
    /// let book = Codebook::random(100, Growth::to(1000), Some(1))?;
    /// let recalled = book.recall(&book.item(7)?.flip(0.3, Some(2))?, 1.0, None)?;
    /// assert_eq!(recalled, book.item(7)?.to_floats()?);
    /// # Ok::<(), rule90::Error>(())
    /// ```
    pub fn recall(&self, queries: &M, beta: f64, values: Option<&Self>) -> Result<Vec<f32>> {
        self.items().check_scan(queries)?;
        self.read_out(queries.len(), beta, values, &|places, reach| {
            let queries = queries.select(places)?;
            if M::NAME != "binary" {
                return self.close_items(&queries.to_floats()?, reach, false);
            }
            // Between bits, a distance gives the dot product exactly.
            let wanted = Wanted { slack: (reach / 2.0) as u32, ..Wanted::nearest(usize::MAX) };
            let lists = M::scan(self.items(), &queries, wanted)?.into_iter().map(|matches| {
                let dot = |(index, distance): (usize, M::Distance)| {
                    (index, (-2.0 * distance.into()) as f32)
                };
                let mut list = Vec::from_iter(
                    M::Distance::from_ranks(matches).into_iter().map(M::Distance::of).map(dot),
                );
                list.sort_unstable_by_key(|each| each.0);
                list
            });
            Ok(lists.collect())
        })
    }

    /// The vectors that are nearest to sums of items. For a model of floats, those are the sums themselves.
    pub fn vectors_from_sums(&self, sums: &[f32]) -> Result<M> {
        let item = self.item(0)?;
        count_rows(sums.len(), item.width()).and_then(|_| item.nearest_to_sums(sums))
    }

    fn read_out(
        &self,
        len: usize,
        beta: f64,
        values: Option<&Self>,
        find: Finder,
    ) -> Result<Vec<f32>> {
        require!(
            beta >= 0.0 && beta.is_finite(),
            "beta must be finite and zero or more, not {beta}"
        );
        let values = values.unwrap_or(self);
        check_count((values.len(), "values"), (self.len(), "items"))?;
        let width = values.item(0)?.width();
        let reach = (libm::log(self.len() as f64 / NEGLIGIBLE) / beta) as f32;
        let mut sums = memory::zeros(len, width)?;
        let group = (MOST_SCORES / self.len())
            .min(MOST_SCORES / width)
            .min(len.div_ceil(crate::threads()).max(64))
            .max(1);
        let nanos = (len * self.len()) as f64 * cost::pair(self.dim());
        parallel::for_each(sums.chunks_mut(group * width).enumerate(), nanos, |(at, sums)| {
            let mut lists = find(&Vec::from_iter((at * group..len).take(group)), reach)?;
            lists.iter_mut().for_each(|list| soften(list, beta));
            values.add_items(&lists, sums)
        })?;
        Ok(sums)
    }

    /// For each of the `queries`, the items whose dot products are within `reach` of the greatest.
    fn close_items(&self, queries: &[f32], reach: f32, are_rounded: bool) -> Result<Vec<Weighted>> {
        let width = self.item(0)?.width();
        let mut scores = memory::zeros(queries.len() / width, self.len())?;
        M::score(self.items(), queries, &mut scores)?;
        require!(
            scores.iter().all(|score| score.is_finite()),
            "the dot products are too large for single precision"
        );
        let lists = scores.chunks(self.len()).zip(queries.chunks(width)).map(|(scores, query)| {
            let slack = if are_rounded { ROUNDING * norm(query) } else { 0.0 };
            let least = scores.iter().copied().fold(f32::MIN, f32::max) - reach - slack;
            let mut list =
                Vec::from_iter(scores.iter().copied().enumerate().filter(|each| each.1 >= least));
            for run in list.chunks_mut(256).filter(|_| are_rounded) {
                let items = self.select(&Vec::from_iter(run.iter().map(|each| each.0)))?;
                run.iter_mut().zip(0..).for_each(|(each, at)| each.1 = items.dot(at, query));
            }
            checkpoint().map(|()| list)
        });
        lists.collect()
    }

    /// Adds the weighted items of each list to its sum. Each item is fetched once for all lists.
    fn add_items(&self, lists: &[Weighted], sums: &mut [f32]) -> Result<()> {
        let (width, mut is_used) =
            (sums.len() / lists.len(), memory::zeros::<bool>(self.len(), 1)?);
        lists.iter().flatten().for_each(|each| is_used[each.0] = true);
        let (used, mut rests) = (
            Vec::from_iter((0..self.len()).filter(|&item| is_used[item])),
            Vec::from_iter(lists.iter().map(Vec::as_slice)),
        );
        for block in used.chunks((BLOCK_NUMBERS / width).clamp(1, 1024)) {
            let (items, mut weights, mut count) =
                (self.select(block)?, Mat::<f32>::zeros(block.len(), lists.len()), 0);
            for (query, rest) in rests.iter_mut().enumerate() {
                let mut at = 0;
                while let Some(&(item, weight)) =
                    rest.first().filter(|each| each.0 <= block[block.len() - 1])
                {
                    at += block[at..].iter().take_while(|&&other| other < item).count();
                    (weights[(at, query)], count, *rest) = (weight, count + 1, &rest[1..]);
                }
            }
            // A matrix product is several times as quick, where most of its work is wanted.
            if lists.len() >= 8 && 4 * count > block.len() * lists.len() {
                let floats = items.to_floats()?;
                add_product(
                    MatMut::from_column_major_slice_mut(sums, width, lists.len()),
                    MatRef::from_column_major_slice(&floats, width, block.len()),
                    weights.as_ref(),
                );
            } else {
                for (query, sum) in sums.chunks_mut(width).enumerate() {
                    let terms = weights
                        .col_as_slice(query)
                        .iter()
                        .enumerate()
                        .filter(|each| *each.1 != 0.0);
                    terms.for_each(|(at, &weight)| items.add_to(at, weight, sum));
                }
            }
            checkpoint()?;
        }
        Ok(())
    }
}

impl Codebook {
    /// [`Self::recall`] for real-valued queries. Here their scale matters, as it multiplies `beta`.
    pub fn recall_reals(
        &self,
        queries: &Reals,
        beta: f64,
        values: Option<&Self>,
    ) -> Result<Vec<f32>> {
        self.items().check_scan(queries.signs())?;
        self.read_out(queries.len(), beta, values, &|places, reach| {
            let floats = Vec::from_iter(
                places.iter().flat_map(|&at| queries.row(at)).map(|&value| value as f32),
            );
            require!(
                floats.iter().all(|value| value.abs() < 1e15),
                "the queries are too large for single precision"
            );
            self.close_items(&floats, reach, true)
        })
    }
}

/// Turns dot products into the weights of their softmax.
fn soften(list: &mut Weighted, beta: f64) {
    let top = list.iter().map(|each| each.1).fold(f32::MIN, f32::max);
    list.iter_mut().for_each(|each| each.1 = ((beta * f64::from(each.1 - top)) as f32).exp());
    let total: f64 = list.iter().map(|each| f64::from(each.1)).sum();
    list.iter_mut().for_each(|each| each.1 /= total as f32);
    list.retain(|each| each.1 > 1e-30);
}
