//! Verdicts on bits.

mod character;
mod cleanup;
mod flips;
mod spacing;
mod strangers;

use std::sync::OnceLock;

use rule90_core::{Expansion, Match};

use self::spacing::Spacing;
pub(crate) use self::strangers::strangers;
use super::{Cleanup, Judge, Queries, Surveyed, Threshold};
use crate::runtime::lazily;
use crate::store::{Origin, Wanted};
use crate::{Hypervector, Result};

/// How many of an item's nearest show where a stranger would differ from it.
const NEIGHBOURS: usize = 16;

type Book = Surveyed<Hypervector>;

#[derive(Default)]
pub struct Survey {
    code: OnceLock<Option<Expansion>>,
    pair_distances: OnceLock<(f64, f64)>,
    threshold: OnceLock<Threshold>,
    spacing: OnceLock<Option<Spacing>>,
}

impl Judge for Hypervector {
    type Survey = Survey;

    fn limit(items: &Book, count: usize, _: Queries) -> Result<u32> {
        let among = || tightened(&[items], Threshold::new(items.dim(), [count].into_iter()));
        Ok(if count == items.len() { items.threshold().limit() } else { among().limit() })
    }

    fn are_alike(items: &Book) -> Result<bool> {
        Ok(items.spacing()?.is_some())
    }

    fn clean_up(items: &Book, queries: &Self, from: Queries) -> Result<Vec<Cleanup>> {
        items.clean_up(queries, None, from)
    }
}

impl Book {
    /// How close a query has to be to count as a copy of one item.
    fn threshold(&self) -> &Threshold {
        self.survey.threshold.get_or_init(|| threshold(&[self]))
    }

    /// The expansion that the vectors follow, even if they were expanded elsewhere and stored.
    fn code(&self) -> Option<Expansion> {
        let Some(rows) = self.stored() else { return self.expansion() };
        *self.survey.code.get_or_init(|| character::expansion(rows, self.dim()))
    }

    /// The mean and spread of the distance between two items, if the vectors are the user's own.
    fn pair_distances(&self) -> Option<(f64, f64)> {
        let measure = |rows| character::pair_distances(rows, self.dim());
        self.stored().map(|rows| *self.survey.pair_distances.get_or_init(|| measure(rows)))
    }

    /// How close the items come to each other, if they are the user's own and alike.
    fn spacing(&self) -> Result<Option<Spacing>> {
        let Some(rows) = self.stored() else { return Ok(None) };
        lazily(&self.survey.spacing, || Spacing::of(self, rows)).copied()
    }

    /// For each of `items`, the nearest items that differ from it.
    fn neighbours(&self, items: &[usize]) -> Result<Vec<Vec<Match>>> {
        let mut nearest =
            self.search(self.select(items)?.rows(), Wanted::nearest(1 + NEIGHBOURS))?;
        nearest.iter_mut().for_each(|matches| matches.retain(|other| other.distance > 0));
        Ok(nearest)
    }
}

/// The threshold for products of one item from each of `books`.
pub(crate) fn threshold(books: &[&Book]) -> Threshold {
    tightened(books, Threshold::new(books[0].dim(), books.iter().map(|book| book.len())))
}

/// Makes a threshold for independent bits as strict as the items of `books` demand.
fn tightened(books: &[&Book], independent: Threshold) -> Threshold {
    books.iter().fold(for_expansions(books, independent), |threshold, book| match book.seeds() {
        None if let Some((mean, spread)) = book.pair_distances() => {
            threshold.allowing_for_likeness(mean, spread, book.len() > 1)
        }
        Some(seeds) if seeds.origin() == Origin::Given => {
            let scratch = &mut vec![0; Threshold::scratch_words(seeds.expansion())];
            threshold.allowing_for_seeds(seeds.expansion(), seeds.kept(), scratch)
        }
        _ => threshold,
    })
}

/// Makes it as strict as the heavy tails of any expansions among `books` demand.
fn for_expansions(books: &[&Book], independent: Threshold) -> Threshold {
    let mut codes: Vec<_> = books.iter().filter_map(|book| book.code()).collect();
    codes.dedup();
    codes.into_iter().fold(independent, |threshold, code| {
        threshold.allowing_for(code, &mut vec![0; Threshold::scratch_words(code)])
    })
}
