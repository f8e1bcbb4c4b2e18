//! Several products in one vector: find one, explain it away, and look again.

use super::circuit::Attempt;
use super::stage::Solver;
use super::{Deadline, Factorable, Factorization, Factorizer, Fit, Options, product};
use crate::Result;
use crate::limits::check_memory;
use crate::runtime::cost;
use crate::verdict::surprise_needed;

/// The most candidates that are taken out of a sum without being found. Each follows a search that
/// ran to its end, so there are fewer where those take long.
const GUESSES: usize = 64;
const SLOW_GUESSES: usize = 8;

const ENOUGH: &str = "max_terms was reached";
const TOO_LIGHT: &str = "its weight is no more than chance allows";

/// One product of a sum.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Term<D = u32> {
    /// Its factors. The distance is from what was left when it was found, or from its signs.
    pub factors: Factorization<D>,
    /// How many times it is in the sum, by least squares.
    pub weight: f64,
}

/// The products that make up a sum.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Decomposition<D = u32> {
    /// The products, the heaviest first. `found` says which are vouched for. With
    /// [`min_weight`](field@Options::min_weight), these are all that weigh as much.
    pub terms: Vec<Term<D>>,
    /// Whether they account for the whole sum: they add up to it, or it is the signs or the phases of
    /// their sum.
    pub complete: bool,
    /// The share of the sum's energy that they do not explain. Signs and phases always leave some.
    pub residual: f64,
    /// Why the search stopped.
    pub stop_reason: String,
}

/// What a look at the residual of a sum turns up.
pub enum Lead<M: Factorable> {
    /// A new product that was found, or else the best candidate.
    Answer(Factorization<M::Distance>),
    /// A term that the codebooks do not make.
    Foreign(M),
}

impl<M: Factorable> Factorizer<M> {
    /// The products in `total`, which is their sum with positive weights. For bits, it is the sum of
    /// their signs, or their majority as signs or bits.
    ///
    /// It stops when nothing is left, when nothing more is found, or at `max_terms`.
    pub fn factorize_sum(
        &self,
        total: &M::Sum,
        max_terms: Option<usize>,
        options: &Options,
    ) -> Result<Decomposition<M::Distance>> {
        require!(max_terms != Some(0), "max_terms must be at least 1");
        options.checked_method()?;
        check_memory(self.books[0].dim(), 6 * size_of::<f64>())?;
        let (deadline, most) =
            (Deadline::after(options.time_limit), max_terms.unwrap_or(usize::MAX));
        let mut fit = Fit::<M>::new(M::numbers(total, &self.books[0])?);
        // Rounding must not drop a term that weighs just `min_weight`.
        let least = options.min_weight.map(|weight| weight / fit.scale * (1.0 - 1e-6));
        let (mut reason, cut) = self.take_terms(&mut fit, (most, least), options, deadline)?;

        // A product is listed if it was found, even where the others then cast doubt on it.
        let doubts = [M::doubts(&self.books, &fit, cut)?, fit.blends(&self.books)?].concat();
        let mut listed = Vec::new();
        for (at, mut column) in std::mem::take(&mut fit.columns).into_iter().enumerate() {
            let Some(answer) = &mut column.answer else { continue };
            if least.map_or(answer.found, |least| column.weight >= least.max(1e-9)) {
                if doubts.contains(&at) {
                    answer.ambiguous = true;
                    withdraw(answer, "other products may give the same vector");
                }
                listed.push(column);
            }
        }
        listed.sort_by(|a, b| b.weight.total_cmp(&a.weight));
        if listed.len() > most {
            listed.truncate(most);
            reason = ENOUGH.into();
        }
        fit.columns = listed;
        fit.subtract();

        let products = Vec::from_iter(fit.columns.iter().map(|column| &column.product));
        let complete = fit.is_exact() || M::is_bundle(&fit.total, &products, true)?;
        let (residual, scale) = (fit.residual_share(), fit.scale);
        let terms = fit.columns.into_iter().filter_map(|column| {
            Some(Term { factors: column.answer?, weight: column.weight * scale })
        });
        let stop_reason =
            if complete { "the terms account for the whole sum".into() } else { reason };
        Ok(Decomposition { terms: terms.collect(), complete, residual, stop_reason })
    }

    /// Adds products to the fit, gives each its verdict, and says why there are no more, and whether
    /// the time limit may have hidden some. It aims at the `most` terms that weigh the `least` or more.
    fn take_terms(
        &self,
        fit: &mut Fit<M>,
        (most, least): (usize, Option<f64>),
        options: &Options,
        deadline: Deadline,
    ) -> Result<(String, bool)> {
        // A search that goes on for ten times as long as its terms took has missed none as heavy.
        let (early, mut is_late) =
            (Deadline::after(options.time_limit.map(|limit| limit / 10)), false);
        let is_quick = self.solver.enumeration_nanos() <= cost::NEGLIGIBLE;
        let mut guesses = if is_quick { GUESSES } else { least.map_or(0, |_| SLOW_GUESSES) };
        let beyond_chance = (2.0 * surprise_needed(self.solver.space())).sqrt();
        let (mut judged, floor) = (false, least.unwrap_or(0.0));
        let reason = loop {
            let products = Vec::from_iter(fit.terms().map(|(column, _)| &column.product));
            let is_rebuilt = !fit.is_exact() && M::is_bundle(&fit.total, &products, false)?;
            let heavy = fit.terms().filter(|(column, _)| column.weight >= floor).count();
            // A term leaves at least a quarter of its energy, unless it is much like another.
            let is_faint = |energy: f64| 4.0 * fit.energy_left < floor * floor * energy;
            if fit.is_exact() && fit.columns.iter().any(|column| column.answer.is_none()) {
                break "what is left is made of other items than these".into();
            } else if fit.is_exact()
                || is_rebuilt && !M::may_mislead(&self.books, fit, true)
                || fit.columns.last().is_some_and(|column| is_faint(column.energy()))
            {
                let lack = least.map_or("can be vouched for", |_| "is heavy enough");
                break format!("no other term {lack}");
            } else if heavy >= most && !M::may_mislead(&self.books, fit, false) {
                break ENOUGH.into();
            }

            let mut answer = match M::next_term(self, fit, options, deadline)? {
                Lead::Answer(answer) => answer,
                Lead::Foreign(term) => {
                    fit.add(term, None)?;
                    continue;
                }
            };
            let product = product(&self.books, &answer.indices)?;
            let (weight, sigmas) = fit.weigh(&product)?;
            // The other terms are noise to this one. It may yet be found, once they are taken out.
            let is_likely = answer.found || sigmas >= beyond_chance;
            let is_wanted = is_likely || least.is_some_and(|least| weight > 0.0 && weight >= least);
            if fit.has(&product) || !is_wanted || !answer.found && guesses == 0 {
                let why = answer.reason.map_or(String::new(), |why| format!(" ({why})"));
                let late = deadline.passed()?.then(|| "the time limit passed".into());
                break late.unwrap_or_else(|| format!("no other term was found{why}"));
            }
            guesses -= usize::from(!answer.found);
            // Products that fit by chance take noise out, and would make all others look surer.
            if !is_likely && !std::mem::replace(&mut judged, true) {
                self.judge_terms(fit)?;
            }
            if judged {
                withdraw(&mut answer, TOO_LIGHT);
            }
            fit.add(product, Some(answer))?;
            is_late = early.passed()?;
        };
        if !judged {
            self.judge_terms(fit)?;
        }
        Ok((reason, is_late && deadline.passed()?))
    }

    /// Takes back the verdicts on products whose weights do not stand, and judges each guess again
    /// without the other terms.
    fn judge_terms(&self, fit: &mut Fit<M>) -> Result<()> {
        for column in &mut fit.columns {
            let Some(mut answer) = column.answer.take() else { continue };
            if !column.stands {
                withdraw(&mut answer, TOO_LIGHT);
            } else if !answer.found {
                let mut own = fit.residual.clone();
                column.add_to(&mut own, column.weight);
                let own = M::from_numbers(&own, self.books[0].dim(), self.books[0].modulus())?;
                let claim = Attempt::new(0, self.solver.limit());
                let claim = Attempt { indices: answer.indices.clone(), ..claim };
                let judged = self
                    .solver
                    .judge(&*own.for_solver(&self.solver)?, &[(0, claim)])?
                    .swap_remove(0);
                if judged.verdict.found && judged.indices == answer.indices {
                    (answer.found, answer.ambiguous) = (true, judged.verdict.ambiguous);
                    (answer.distance, answer.reason) = (judged.distance, None);
                    self.solver.mark_twins(std::slice::from_mut(&mut answer))?;
                }
            }
            column.answer = Some(answer);
        }
        Ok(())
    }
}

fn withdraw<D>(answer: &mut Factorization<D>, reason: &str) {
    (answer.found, answer.reason) = (false, Some(reason.into()));
}
