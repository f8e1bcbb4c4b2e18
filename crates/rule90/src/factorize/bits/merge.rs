//! Merges small codebooks into codebooks of their products, for the sparse resonator.
//!
//! Every factor but one has to hold its item by luck, and a superposition of many items covers a
//! large codebook for the price of a small one. So three factors of 216 items are solved hundreds of
//! times faster than nine of 6.

use rule90_core::resonator::Sparse;
use rule90_core::{bits, inlined};

use super::BitSolver;
use crate::factorize::digits;
use crate::factorize::stage::Solver;
use crate::runtime::{cost, lazily, level};
use crate::{Codebook, Hypervector, Result};

/// With two like factors the resonator superposes so many items that it gains no more. With more
/// than a dozen it has no chance either way.
const GROUPS: std::ops::RangeInclusive<usize> = 3..=12;
/// The most items in a merged codebook, and the most bytes.
const MOST_ITEMS: usize = 2048;
const MOST_BYTES: usize = 4 << 20;

/// The codebooks that make each factor of a resonator, and what that costs.
pub(super) struct Grouping {
    groups: Vec<Vec<usize>>,
    /// The iterations that a query without noise is expected to take.
    pub iterations: f64,
    pub iteration_nanos: f64,
    merging_nanos: f64,
}

impl Grouping {
    /// About how long a query without noise takes.
    pub fn nanos(&self) -> f64 {
        self.merging_nanos + self.iterations * self.iteration_nanos
    }

    /// Whether any codebooks are merged.
    pub fn merges(&self) -> bool {
        self.groups.iter().any(|group| group.len() > 1)
    }

    /// The item of each of `books` that the `merged` items were bound from.
    pub fn split(&self, books: &[Codebook], merged: &[usize]) -> Vec<usize> {
        let mut indices = vec![0; books.len()];
        for (group, &item) in self.groups.iter().zip(merged) {
            members(books, group, item).for_each(|(book, item)| indices[book] = item);
        }
        indices
    }
}

/// The codebook and the item of each factor of a merged `item`.
fn members(
    books: &[Codebook],
    group: &[usize],
    item: usize,
) -> impl Iterator<Item = (usize, usize)> {
    group.iter().copied().zip(digits(item, group.iter().map(|&book| books[book].len())))
}

impl BitSolver {
    /// The cheapest grouping, which may be to leave the codebooks as they are.
    pub(super) fn grouping(&self) -> &Grouping {
        self.grouping.get_or_init(|| {
            if let Some(pair) = self.paired() {
                return pair;
            }
            let apart = self.priced((0..self.books.len()).map(|book| vec![book]).collect());
            let merged = GROUPS
                .take_while(|&count| count < self.books.len())
                .filter_map(|count| self.dealt(count));
            merged
                .fold(apart, |best, other| if other.nanos() < best.nanos() { other } else { best })
        })
    }

    /// The largest codebook and the merger of all others, if that is no larger. An iteration then
    /// takes at most twice as long, and a few do the work of dozens.
    fn paired(&self) -> Option<Grouping> {
        let largest = self.books[self.largest()].len() as f64;
        let lopsided = self.books.len() > 2 && self.space() <= largest * largest;
        lopsided.then(|| self.dealt(2))?.filter(|pair| !self.share_items(&pair.groups[1]))
    }

    /// Whether an item seems to stand twice in the codebooks of `group`. Their merger would then
    /// hold some products many times, and those would outvote the rest.
    fn share_items(&self, group: &[usize]) -> bool {
        let (mut starts, mut scratch) = (Vec::new(), Vec::new());
        for book in group.iter().map(|&at| &self.books[at]) {
            starts.extend(book.items().rows(0..book.len(), &mut scratch).iter().map(|row| row[0]));
        }
        starts.sort_unstable();
        starts.array_windows().any(|[a, b]| a == b)
    }

    fn combinations(&self, group: &[usize]) -> usize {
        group.iter().fold(1, |product, &book| self.books[book].len().saturating_mul(product))
    }

    /// Deals the codebooks into `count` groups of about one size, unless those would be too large.
    fn dealt(&self, count: usize) -> Option<Grouping> {
        let most = MOST_ITEMS.min(MOST_BYTES / (8 * bits::padded_words(self.dim())));
        let mut order: Vec<usize> = (0..self.books.len()).collect();
        order.sort_by_key(|&book| std::cmp::Reverse(self.books[book].len()));
        let mut groups: Vec<_> = order[..count].iter().map(|&book| vec![book]).collect();
        for &book in &order[count..] {
            let smallest = groups.iter_mut().min_by_key(|group| self.combinations(group))?;
            smallest.push(book);
            if self.combinations(smallest) > most {
                return None;
            }
        }
        Some(self.priced(groups))
    }

    fn priced(&self, groups: Vec<Vec<usize>>) -> Grouping {
        let lens = groups.iter().map(|group| self.combinations(group));
        let iteration = |(group, items): (&Vec<usize>, usize)| {
            cost::binary_update(items, self.dim(), self.books[group[0]].items().are_stored()).0
        };
        let merged: usize =
            groups.iter().zip(lens.clone()).map(|(group, items)| (group.len() - 1) * items).sum();
        Grouping {
            iterations: Sparse::expected_iterations(lens.clone(), self.dim()),
            iteration_nanos: groups.iter().zip(lens).map(iteration).sum(),
            merging_nanos: merged as f64 * cost::merging(self.dim()),
            groups,
        }
    }

    /// The solver of the merged codebooks. It only proposes: this one judges.
    pub(super) fn merged(&self) -> Result<&Self> {
        let (tables, level) = (self.tables()?, level());
        let merge = |group: &Vec<usize>| {
            if let [book] = group[..] {
                return Ok(self.books[book].clone());
            }
            let products = Hypervector::from_fn(
                self.combinations(group),
                self.dim(),
                cost::STEP,
                |item, row| {
                    level.vectorize(inlined!(|| for (book, item) in
                        members(&self.books, group, item)
                    {
                        tables[book].bind_into(item, row);
                    }));
                },
            );
            Codebook::from_vectors(products?)
        };
        let merged = lazily(&self.merged, || {
            let books = self.grouping().groups.iter().map(merge).collect::<Result<_>>()?;
            Ok(Box::new(Self::with_threshold(books, self.threshold)))
        });
        merged.map(|merged| &**merged)
    }
}
