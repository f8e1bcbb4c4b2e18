//! Which terms of a reading are vouched for. A term has to pass three tests:
//!
//! 1. The reading explains more than it takes to name its terms, by more than chance allows.
//! 2. It does far worse without the term, and with any rival in the term's place.
//! 3. If other terms could have made a ghost of it, the reading leaves nothing but noise.
//!
//! A majority also resembles the product of any five of its terms. Where terms share factors, that
//! product can be a possible term itself: a *ghost*.

use rule90_core::greatest;

use super::search::{Contest, Guess, Search};
use super::slots::{Pair, Prior, luck};
use crate::Result;
use crate::verdict::{FALSE_RATE, Judge, Queries, Verdict, surprise_needed};

/// The most looks at all possible terms, for those that the reading lacks.
const MOST_LOOKS: usize = 8;
/// Up to this many terms, another reading that differs in several of them is a real chance.
const FEW_TERMS: usize = 24;
/// Up to this many possible terms, all are candidates for a noisy vector.
const FEW_CANDIDATES: usize = 64;
/// A term that leans to the bundle by so many standard deviations may be in it.
const VISIBLE_SIGMAS: f32 = 4.0;

const IN_DOUBT: Verdict = Verdict { found: false, ambiguous: true };

/// What the terms have in common.
pub struct Sharing<'a> {
    /// The factors of a term. Equal numbers stand for equal vectors.
    pub factors: &'a dyn Fn(Pair) -> Vec<[usize; 3]>,
    /// Whether any term may be a ghost, as where items resemble each other.
    pub is_unknown: bool,
}

pub struct Reading {
    /// The terms, each with its count. One that is only the rival of an ambiguous term has none.
    pub terms: Vec<(Pair, u32, Verdict)>,
    /// Whether every term is vouched for, and what they leave is noise.
    pub complete: bool,
    /// Whether they leave nothing.
    pub is_exact: bool,
}

impl Reading {
    pub(super) fn vouched(&self) -> usize {
        self.terms.iter().filter(|(.., verdict)| verdict.found).count()
    }
}

impl<M: Judge> Search<'_, M> {
    /// The first test. Seeded and alike items come closer by chance than independent ones, so it takes
    /// the evidence that one item needs.
    pub(super) fn is_significant(&self) -> Result<bool> {
        let space = self.slots.space().max(1);
        let sigmas = self.vectors.sigmas(M::limit(self.slots.book, space, Queries::Structure)?);
        Ok(self.surplus() + (space as f64).ln() >= sigmas * sigmas / 2.0)
    }

    /// Finishes the search, and judges its terms.
    pub(super) fn conclude(&mut self, sharing: &Sharing) -> Result<Reading> {
        // A few wrong terms cost a full bundle much of its evidence, so there is hope below zero.
        let is_hopeful = self.surplus() > -0.25 * self.evidence_of(&self.guess);
        let leaves_noise = is_hopeful && self.finish()?;
        let members = self.guess.members();
        let mut verdicts = vec![None; self.candidates.len()];
        members.iter().for_each(|&at| verdicts[at] = Some(Verdict::default()));
        if is_hopeful && self.is_significant()? {
            self.judge(&members, leaves_noise, sharing, &mut verdicts)?;
        }

        let judged = self.candidates.iter().zip(&self.guess.counts).zip(verdicts);
        let terms = judged.filter_map(|((&term, &count), verdict)| Some((term, count, verdict?)));
        let mut terms = Vec::from_iter(terms);
        terms.sort_unstable_by_key(|&(term, ..)| term);
        let is_whole = self.slots.prior != Prior::OneEach || terms.len() == self.slots.len();
        if [Prior::OneEach, Prior::OneAtMost].contains(&self.slots.prior) {
            let slots = terms.chunk_by_mut(|a, b| a.0.0 == b.0.0);
            for crowded in slots.filter(|slot| slot.len() > 1) {
                let vouched = crowded.iter_mut().filter(|(.., verdict)| verdict.found);
                vouched.for_each(|(.., verdict)| *verdict = IN_DOUBT);
            }
        }
        let is_sure = !terms.is_empty() && terms.iter().all(|(.., verdict)| verdict.found);
        Ok(Reading {
            terms,
            complete: leaves_noise && is_whole && is_sure,
            is_exact: self.is_exact()?,
        })
    }

    /// Looks for what the reading lacks until no look helps. Says whether it then leaves only noise.
    fn finish(&mut self) -> Result<bool> {
        if self.slots.space() <= FEW_CANDIDATES && !self.is_exact()? {
            let all = (0..self.slots.len())
                .flat_map(|slot| self.slots.items_in(slot).map(move |item| (slot, item)));
            self.admit(Vec::from_iter(all).into_iter())?;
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
        sharing: &Sharing,
        verdicts: &mut [Option<Verdict>],
    ) -> Result<()> {
        // The terms were chosen to fit, which flatters each. Only the surplus's share of a lead counts.
        let trust = (self.surplus() / self.evidence_of(&self.guess)).clamp(0.0, 1.0);
        let (needed, rivals) =
            (surprise_needed(self.slots.book.len() as f64), self.rivals(&self.guess, None));
        let is_close = |lead: f64| trust * lead < -FALSE_RATE.ln();
        let entangled = self.entangled(sharing);
        // Many counts make nearly the same signs, so those take more than a fit within the noise.
        let has_free_counts =
            self.channel.is_signs && self.guess.counts.iter().any(|&count| count > 1);
        let is_exact = self.is_exact()?;
        let is_settled = if has_free_counts { is_exact } else { leaves_noise };
        for &at in members {
            let Contest { with, without, rivals } = self.contest(&self.guess, at, &rivals, None)?;
            let mut verdict =
                Verdict { found: trust * (with - without) >= needed, ambiguous: false };
            let close = rivals.iter().filter(|rival| is_close(with - rival.1)).map(|rival| rival.0);
            let mut close = Vec::from_iter(close);
            let mut is_doubtful = !close.is_empty() || entangled[at] && !is_settled;
            if verdict.found && !is_doubtful && entangled[at] && members.len() <= FEW_TERMS {
                let other = self.best_without(at, if is_exact { &[] } else { &rivals })?;
                is_doubtful = is_close(with - self.evidence_of(&other));
                let new = other.members().into_iter().filter(|&at| self.guess.counts[at] == 0);
                close.extend(new.filter(|_| is_doubtful));
            }
            if verdict.found && is_doubtful {
                verdict = IN_DOUBT;
                close.into_iter().for_each(|rival| verdicts[rival] = Some(verdict));
            }
            verdicts[at] = Some(verdict);
        }
        Ok(())
    }

    /// The best reading that is found without the term `banned`: afresh, from this one at several
    /// scales of its counts, or with one of its best `rivals` in its place.
    fn best_without(&self, banned: usize, rivals: &[(usize, f64)]) -> Result<Guess> {
        let mut guesses = vec![self.roundings(Some(banned)).swap_remove(0)];
        for scale in [1.0, 0.66, 0.5, 0.33] {
            let mut guess = self.guess.clone();
            for (at, &count) in self.guess.counts.iter().enumerate() {
                self.set(
                    &mut guess,
                    at,
                    if at == banned { 0 } else { (f64::from(count) * scale).ceil() as u32 },
                );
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

    /// Which candidates resemble others, or may be the product of others that are in the bundle. A term with a factor of its
    /// own is in no such product, and once it is set aside, more terms have one.
    fn entangled(&self, sharing: &Sharing) -> Vec<bool> {
        let count = self.candidates.len();
        if sharing.is_unknown {
            return vec![true; count];
        }
        let is_visible = |at: usize| {
            let spread = self.vectors.energy(at).sqrt();
            self.vectors.dot(at, &self.channel.numbers) > VISIBLE_SIGMAS * spread
        };
        let mut left =
            Vec::from_iter((0..count).map(|at| self.guess.counts[at] > 0 || is_visible(at)));
        let factors = Vec::from_iter(self.candidates.iter().map(|&term| (sharing.factors)(term)));
        let mut uses = foldhash::HashMap::<_, usize>::default();
        for factor in (0..count).filter(|&at| left[at]).flat_map(|at| &factors[at]) {
            *uses.entry(factor).or_default() += 1;
        }
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for at in 0..count {
                if left[at] && factors[at].iter().any(|factor| uses[factor] == 1) {
                    factors[at].iter().for_each(|factor| *uses.entry(factor).or_default() -= 1);
                    (left[at], changed) = (false, true);
                }
            }
        }
        (0..count).map(|at| left[at] || !self.lookalikes[at].is_empty()).collect()
    }
}
