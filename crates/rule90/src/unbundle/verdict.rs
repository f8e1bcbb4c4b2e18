//! Which terms of a reading are vouched for. A term has to pass three tests:
//!
//! 1. The reading explains more than it takes to name its terms, by more than chance allows.
//! 2. It does far worse without the term, and with any rival in the term's place.
//! 3. The term is no ghost.
//!
//! A majority also resembles the product of any five of its terms. Where terms share factors, that
//! product can be a possible term itself: a *ghost*. So a term that the majority of the others resembles
//! has to be far stronger than that, or else be in the only reading that leaves nothing but noise.

use rule90_core::greatest;

use super::search::{Contest, Guess, Search};
use super::slots::{Pair, Prior, luck};
use crate::Result;
use crate::model::dense::kernels::norm;
use crate::verdict::{FALSE_RATE, Judge, Queries, Verdict, surprise_needed};

/// The most looks at all possible terms, for those that the reading lacks.
const MOST_LOOKS: usize = 8;
/// Up to this many terms, another reading that differs in several of them is a real chance.
const FEW_TERMS: usize = 24;
/// Up to this many possible terms, all are candidates, unless the vector is clean and has more than
/// this many numbers.
const FEW_CANDIDATES: usize = 64;
const FEW_NUMBERS: usize = 4096;
/// Two vectors that lean to each other by so many standard deviations are related.
const RELATED_SIGMAS: f64 = 4.0;
/// A ghost may be this many times as strong as the terms in sight make it.
const GHOST_MARGIN: f64 = 3.0;

const IN_DOUBT: Verdict = Verdict { found: false, ambiguous: true };

pub struct Reading {
    /// The terms, each with its count. One that is only the rival of an ambiguous term has none.
    pub terms: Vec<(Pair, u32, Verdict)>,
    /// Whether every term is vouched for, and what they leave looks like noise.
    pub is_whole: bool,
    /// Whether they leave nothing.
    pub is_exact: bool,
}

impl Reading {
    pub(super) fn vouched(&self) -> usize {
        self.terms.iter().filter(|(.., verdict)| verdict.found).count()
    }
}

/// How far a term leans to the bundle, and to the majority of the other terms, in standard deviations.
#[derive(Clone, Copy)]
struct Leaning {
    own: f64,
    ghostly: f64,
}

impl<M: Judge> Search<'_, M> {
    /// The standard deviations that vouch for one of `count` terms by themselves. Seeded and alike items
    /// need more than independent ones.
    fn sigmas_needed(&self, count: usize) -> Result<f64> {
        Ok(self.vectors.sigmas(M::limit(self.slots.book, count.max(1), Queries::Structure)?))
    }

    /// The first test.
    pub(super) fn is_significant(&self) -> Result<bool> {
        let space = self.slots.space().max(1);
        Ok(self.surplus() + (space as f64).ln() >= self.sigmas_needed(space)?.powi(2) / 2.0)
    }

    /// Finishes the search, and judges its terms. `sees_all` says that no terms outside the slots can
    /// have made a ghost.
    pub(super) fn conclude(&mut self, sees_all: bool) -> Result<Reading> {
        // A few wrong terms cost a full bundle much of its evidence, so there is hope below zero.
        let is_hopeful = self.surplus() > -0.25 * self.evidence_of(&self.guess);
        let leaves_noise = is_hopeful && self.finish()?;
        let (members, is_exact) = (self.guess.members(), self.is_exact()?);
        let mut verdicts = vec![None; self.candidates.len()];
        members.iter().for_each(|&at| verdicts[at] = Some(Verdict::default()));
        if is_hopeful && self.is_significant()? {
            self.judge(&members, leaves_noise, sees_all, &mut verdicts)?;
        }

        let judged = self.candidates.iter().zip(self.counts()).zip(verdicts);
        let terms = judged.filter_map(|((&term, count), verdict)| Some((term, count, verdict?)));
        let mut terms = Vec::from_iter(terms);
        terms.sort_unstable_by_key(|&(term, ..)| term);
        if [Prior::OneEach, Prior::OneAtMost].contains(&self.slots.prior) {
            let slots = terms.chunk_by_mut(|a, b| a.0.0 == b.0.0);
            for crowded in slots.filter(|slot| slot.len() > 1) {
                let vouched = crowded.iter_mut().filter(|(.., verdict)| verdict.found);
                vouched.for_each(|(.., verdict)| *verdict = IN_DOUBT);
            }
        }
        let is_full = self.slots.prior != Prior::OneEach || terms.len() == self.slots.len();
        let is_sure = !terms.is_empty() && terms.iter().all(|(.., verdict)| verdict.found);
        Ok(Reading { terms, is_whole: leaves_noise && is_full && is_sure, is_exact })
    }

    /// The counts of the candidates. Any multiple of them fits as well, so they are those of an unscaled
    /// sum if that fits, and else the smallest.
    fn counts(&self) -> Vec<u32> {
        let counts = &self.guess.counts;
        let times = |factor: f64| counts.iter().map(move |&count| f64::from(count) * factor);
        let are_whole = |&factor: &f64| {
            times(factor).all(|each| (each - each.round()).abs() < 1e-3 * each.max(1e-9))
        };
        let unscaled =
            self.channel.multiple(&self.guess.sum).filter(|_| self.slots.prior == Prior::Repeated);
        let least = counts.iter().copied().filter(|&count| count > 0).min().unwrap_or(1);
        let factors = unscaled
            .into_iter()
            .chain((1..=least.min(100)).rev().map(|each| f64::from(each).recip()));
        times({ factors }.find(are_whole).unwrap_or(1.0)).map(|each| each.round() as u32).collect()
    }

    /// Looks for what the reading lacks until no look helps. Says whether it then leaves only noise.
    fn finish(&mut self) -> Result<bool> {
        let is_clear = self.channel.numbers.len() > FEW_NUMBERS && self.is_exact()?;
        if self.slots.space() <= FEW_CANDIDATES && !is_clear {
            let terms = |slot| self.slots.items_in(slot).map(move |item| (slot, item));
            self.admit(Vec::from_iter((0..self.slots.len()).flat_map(terms)).into_iter())?;
        }
        for _ in 0..MOST_LOOKS {
            self.polish()?;
            if self.guess.members().is_empty() {
                return Ok(false);
            }
            let before = self.guess.counts.clone();
            let leads = if self.is_exact()? { Vec::new() } else { self.leads()? };
            let missing = leads.iter().filter(|lead| lead.1 > 0.0).map(|lead| lead.0);
            if self.admit(missing.chain(self.neighbours()?))? {
                self.polish()?;
            }
            let (old, new) = self.guess.counts.split_at(before.len());
            if old == before && new.iter().all(|&count| count == 0) {
                let stands_out =
                    leads.first().is_some_and(|lead| lead.1.abs() > luck(self.slots.space()) + 1.5);
                let has_pattern = self.channel.errors_have_a_pattern(&self.guess.sum);
                return Ok(self.is_exact()? || !stands_out && !has_pattern);
            }
        }
        self.is_exact()
    }

    /// The second and the third test.
    fn judge(
        &self,
        members: &[usize],
        leaves_noise: bool,
        sees_all: bool,
        verdicts: &mut [Option<Verdict>],
    ) -> Result<()> {
        // The terms were chosen to fit, which flatters each. So only a share of a lead counts: that of
        // the evidence which is surplus, or of the noise which the choice has not taken out.
        let (evidence, surplus) = (self.evidence_of(&self.guess), self.surplus());
        let chosen = libm::exp(2.0 * (surplus - evidence) / self.channel.numbers.len() as f64);
        let trust = (surplus / evidence).min(chosen).clamp(0.0, 1.0);
        let is_close = |lead: f64| trust * lead < -FALSE_RATE.ln();
        let (book, rivals) = (self.slots.book.len(), self.rivals(&self.guess, None));
        let (needed, clear, is_exact) =
            (surprise_needed(book as f64), self.sigmas_needed(book)?, self.is_exact()?);
        // Many counts make nearly the same signs, and a heavy term's evidence covers up light false ones.
        let has_counts = self.guess.counts.iter().any(|&count| count > 1);
        let is_settled = if has_counts && self.channel.is_signs { is_exact } else { leaves_noise };

        for (&at, Leaning { own, ghostly }) in members.iter().zip(self.leanings(members)) {
            let Contest { with, without, rivals } = self.contest(&self.guess, at, &rivals, None)?;
            let close = rivals.iter().filter(|rival| is_close(with - rival.1)).map(|rival| rival.0);
            let (mut close, mut found) =
                (Vec::from_iter(close), trust * (with - without) >= needed);
            let is_entangled =
                ghostly > RELATED_SIGMAS || !self.lookalikes[at].is_empty() || !sees_all;
            let mut is_doubtful = !close.is_empty();
            if !is_settled {
                let stands_alone = sees_all
                    && self.lookalikes[at].is_empty()
                    && own - GHOST_MARGIN * (ghostly - 2.0).max(0.0) >= clear;
                is_doubtful |= is_entangled && !stands_alone;
                found &= stands_alone || is_entangled || !has_counts;
            } else if found
                && !is_doubtful
                && members.len() <= FEW_TERMS
                && (is_entangled || self.slots.space() <= FEW_CANDIDATES)
            {
                let other = self.best_without(at, if is_exact { &[] } else { &rivals })?;
                is_doubtful = is_close(with - self.evidence_of(&other));
                let new = other.members().into_iter().filter(|&at| self.guess.counts[at] == 0);
                close.extend(new.filter(|_| is_doubtful));
            }
            verdicts[at] = Some(Verdict { found, ambiguous: false });
            if found && is_doubtful {
                close.into_iter().chain([at]).for_each(|each| verdicts[each] = Some(IN_DOUBT));
            }
        }
        Ok(())
    }

    /// The others are the `members` and all candidates in sight, each by its weight in the bundle.
    fn leanings(&self, members: &[usize]) -> Vec<Leaning> {
        let sigmas = |at: usize, numbers: &[f32]| {
            let spread = self.vectors.length(at) * norm(numbers) / (numbers.len() as f32).sqrt();
            f64::from(self.vectors.dot(at, numbers) / spread.max(f32::MIN_POSITIVE))
        };
        let own =
            Vec::from_iter((0..self.candidates.len()).map(|at| sigmas(at, &self.channel.numbers)));
        let weight = |at: usize| own[at].max(1.0) as f32 / self.vectors.length(at);
        let mut all = vec![0.0; self.channel.numbers.len()];
        let in_sight =
            (0..own.len()).filter(|&at| self.guess.counts[at] > 0 || own[at] > RELATED_SIGMAS);
        in_sight.for_each(|at| self.vectors.add_to(at, weight(at), &mut all));
        let leaning = |&at: &usize| {
            let mut others = all.clone();
            self.vectors.add_to(at, -weight(at), &mut others);
            // What rounding leaves of the term must not count as a sign.
            let least = 1e-4 * own[at].abs() as f32 / (others.len() as f32).sqrt();
            others.iter_mut().for_each(|each| *each = if each.abs() > least { *each } else { 0.0 });
            let majority = self.vectors.flattened(others);
            Leaning { own: own[at], ghostly: sigmas(at, &majority).abs() }
        };
        members.iter().map(leaning).collect()
    }

    /// The best reading that is found without the term `banned`: afresh, from this one at several
    /// scales of its counts, or with one of its best `rivals` in its place.
    fn best_without(&self, banned: usize, rivals: &[(usize, f64)]) -> Result<Guess> {
        let mut guesses = vec![self.roundings(Some(banned)).swap_remove(0)];
        for scale in [1.0, 0.66, 0.5, 0.33] {
            let mut guess = self.guess.clone();
            for (at, &count) in self.guess.counts.iter().enumerate() {
                let count = if at == banned { 0 } else { (f64::from(count) * scale).ceil() as u32 };
                self.set(&mut guess, at, count);
            }
            guesses.push(guess);
        }
        let mut rivals = rivals.to_vec();
        rivals.sort_by(|a, b| b.1.total_cmp(&a.1));
        for &(rival, _) in rivals.iter().take(3) {
            let mut guess = guesses[1].clone();
            self.set(&mut guess, rival, self.guess.counts[banned]);
            guesses.push(guess);
        }
        guesses.dedup_by(|a, b| a.counts == b.counts);
        guesses.iter_mut().try_for_each(|guess| self.improve(guess, Some(banned)))?;
        let best = greatest(guesses.iter().map(|guess| self.evidence_of(guess)));
        Ok(guesses.swap_remove(best))
    }
}
