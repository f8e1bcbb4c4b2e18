//! Verdicts on every model but bits.

mod book;
mod glimpse;
mod likeness;
mod powers;

use std::sync::{Arc, OnceLock};

use rule90_core::Contenders;

pub(crate) use self::book::{Book, Facts};
use super::{
    Cleanup, FALSE_RATE, Judge, Queries, SURE_SIGMAS, Surveyed, Verdict, seeds_are_alike,
    surprise_needed,
};
use crate::Result;
use crate::model::{Angular, Distance, ROUNDING, Similar};
use crate::runtime::{cost, lazily, parallel};
use crate::store::{Items, Origin, Seeds, Source, Store, Wanted};

/// The most similarities that are held at a time.
const MOST_SCORES: usize = 1 << 22;
/// A rival that has this share of the answer's similarity makes it ambiguous.
const RIVAL_SHARE: f32 = 0.75;

#[derive(Default)]
pub struct Survey {
    /// Of the vectors as they are.
    whole: Facts,
    /// Of their phases, which factorization works on.
    phases: Arc<Facts>,
    least_similarity: OnceLock<f32>,
}

/// A model whose verdicts go by a similarity that runs up to one.
pub trait Cosines: Angular + Store {}
impl<M: Angular + Store> Cosines for M {}

impl<M: Cosines> Judge for M {
    type Survey = Survey;

    fn limit(items: &Surveyed<Self>, count: usize, from: Queries) -> Result<f32> {
        let book = items.book()?;
        let bar = items.threshold(&book, count, from)?.bar;
        let strangers = if from == Queries::Anywhere { book.stranger_similarity()? } else { None };
        Ok((1.0 - strangers.map_or(bar, |most| most.clamp(bar, 1.0)))
            * (1.0 - M::chance(items.modulus())))
    }

    fn are_alike(items: &Surveyed<Self>) -> Result<bool> {
        items.book()?.has_alike_items()
    }

    fn clean_up(
        items: &Surveyed<Self>,
        queries: &Self,
        from: Queries,
    ) -> Result<Vec<Cleanup<f32>>> {
        items.check_scan(queries)?;
        let book = items.book()?;
        let threshold = items.threshold(&book, items.len(), from)?;
        let judge = |matches: &[Similar]| {
            let (index, distance) = f32::of(matches[0]);
            let centred =
                |&each: &Similar| Similar { similarity: book.centred(each.similarity), ..each };
            let matches = Vec::from_iter(matches.iter().map(centred));
            let Verdict { found, ambiguous } =
                threshold.judge(&[(book, matches[0], &matches)], from)?;
            Ok(Cleanup { found, ambiguous, index, distance })
        };

        // Where items are alike, any of them may show that a query is a stranger.
        let all = from == Queries::Anywhere && book.has_alike_items()?;
        let count = if all { items.len() } else { Contenders::MOST };
        let (batch, mut answers) = ((MOST_SCORES / count).max(1), Vec::new());
        for first in (0..queries.len()).step_by(batch) {
            let some = Vec::from_iter(first..queries.len().min(first + batch));
            let some = if some.len() < queries.len() { &queries.select(&some)? } else { queries };
            let mut lists = glimpse::contenders(items, &book, some)?;
            let open = Vec::from_iter((0..some.len()).filter(|&at| lists[at].is_none()));
            if !open.is_empty() {
                let some = if open.len() < some.len() { &some.select(&open)? } else { some };
                for (at, list) in open.iter().zip(Self::scan(items, some, Wanted::nearest(count))?)
                {
                    lists[*at] = Some(f32::from_ranks(list));
                }
            }
            let lists = Vec::from_iter(lists.into_iter().flatten());
            let nanos = count as f64 * cost::HASH;
            answers.extend(parallel::map(
                lists.len(),
                nanos,
                || Ok(()),
                |(), at| judge(&lists[at]),
            )?);
        }
        Ok(answers)
    }
}

impl<M: Cosines> Surveyed<M> {
    pub(crate) fn book(&self) -> Result<Book<'_, M>> {
        Book::new(self, &self.survey.whole)
    }

    fn threshold(&self, book: &Book<M>, count: usize, from: Queries) -> Result<Threshold> {
        // The other terms of a structure are noise that is strong just where the items are.
        let louder = if from == Queries::Structure { book.concentration()?.sqrt() } else { 1.0 };
        let tail = M::reach(sigmas_needed(count as f64), self.dim(), self.modulus());
        Ok(Threshold::new(louder * book.spread, count as f64, self.least_similarity()?.max(tail)))
    }

    /// What any answer has to reach. Where seeds were chosen and are alike, a stranger's may be one bit
    /// from an item's. A query then has to be nearer than halfway to that.
    pub(crate) fn least_similarity(&self) -> Result<f32> {
        let Some(seeds) = self.seeds().filter(|seeds| seeds.origin() == Origin::Given) else {
            return Ok(0.0);
        };
        let measure = || {
            if !seeds_are_alike(seeds.kept(), seeds.growth().seed_bits) {
                return Ok(0.0);
            }
            let mut pair = seeds.kept().row(0).repeat(2);
            pair[0] ^= 1;
            let pair = Seeds::new(seeds.growth(), Origin::Given, 2, pair)?;
            let pair = Items::<M>::from(Source::Seeded(pair));
            Ok(Book::new(&pair, None)?.cosine(0, 1)?.midpoint(1.0))
        };
        lazily(&self.survey.least_similarity, measure).copied()
    }

    /// What is known of the phases of these items, unless they are independent.
    pub(crate) fn facts_of_phases(&self) -> Option<Arc<Facts>> {
        self.are_stored().then(|| self.survey.phases.clone())
    }
}

/// The standard deviations that one of `space` answers needs.
pub(crate) fn sigmas_needed(space: f64) -> f32 {
    (2.0 * surprise_needed(space) as f32).sqrt()
}

/// How similar an answer has to be to its query.
#[derive(Clone, Copy)]
pub(crate) struct Threshold {
    /// The standard deviation of the similarity of unrelated vectors.
    spread: f32,
    /// The least similarity that chance does not explain.
    pub bar: f32,
}

impl Threshold {
    /// That for one of `space` answers, and no lower than `least`.
    ///
    /// Whatever the query is, its cosine with a vector of independent phases or signs passes `t`
    /// with a chance of at most `exp(-t^2 / (2 spread^2))`. An exact copy is an answer however short
    /// the vectors are.
    pub fn new(spread: f32, space: f64, least: f32) -> Self {
        let bar = spread * sigmas_needed(space);
        Self { spread, bar: bar.max(least).min(1.0 - ROUNDING) }
    }

    /// The verdict on an answer that has an item of each codebook. With each comes the similarity of
    /// that item to the query, once the others are unbound, and those of its rivals.
    pub fn judge<M: Cosines>(
        &self,
        choices: &[(Book<M>, Similar, &[Similar])],
        from: Queries,
    ) -> Result<Verdict> {
        for (book, own, rivals) in choices {
            let may_be_stranger = from == Queries::Anywhere && own.similarity < 1.0 - ROUNDING;
            if own.similarity < self.bar || may_be_stranger && !book.accepts(*own, rivals)? {
                return Ok(Verdict::default());
            }
        }
        let mut verdict = Verdict { found: true, ambiguous: false };
        for (book, own, rivals) in choices {
            self.contest(&mut verdict, book, *own, rivals)?;
        }
        Ok(verdict)
    }

    /// Lowers the verdict if one of `rivals` fits about as well as the answer's `own` item.
    fn contest<M: Cosines>(
        &self,
        verdict: &mut Verdict,
        book: &Book<M>,
        own: Similar,
        rivals: &[Similar],
    ) -> Result<()> {
        let noise = (1.0 - own.similarity.powi(2)).max(ROUNDING) * self.spread * self.spread;
        for rival in rivals.iter().filter(|rival| rival.similarity >= self.bar) {
            if rival.index == own.index || !verdict.found {
                continue;
            }
            let (lead, alike) =
                (own.similarity - rival.similarity, book.cosine(own.index, rival.index)?);
            let likelier =
                lead > ROUNDING && lead * own.similarity / noise >= -libm::log(FALSE_RATE) as f32;
            if alike > 1.0 - ROUNDING || alike < SURE_SIGMAS as f32 * self.spread {
                // A duplicate, or another member of a bundle: either way, the answer is right.
                verdict.ambiguous |= !likelier || lead < own.similarity * (1.0 - RIVAL_SHARE);
            } else if !likelier {
                *verdict = Verdict { found: false, ambiguous: true };
            }
        }
        Ok(())
    }
}
