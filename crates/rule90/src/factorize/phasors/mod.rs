//! The solver for every model whose binding adds phases. Only the phases of the items count.

mod coarse;
mod join;
mod judge;
mod resonator;
mod search;

use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

use self::join::Join;
use self::search::Resonate;
use super::circuit::Attempt;
use super::enumerate::Enumerate;
use super::stage::{Judged, Solver, Stage};
use super::{Factorable, Factorization, Method, Options};
use crate::model::dense::kernels;
use crate::model::phasor::{self, Complex32};
use crate::model::{Bundling, Commutes, ROUNDING};
use crate::runtime::{cost, lazily, level, parallel};
use crate::store::Items;
use crate::verdict::cosines::{Book, Cosines, Facts, Threshold, sigmas_needed};
use crate::{CodebookOf, Device, Model, Phasor, PhasorCodebook, Result, Update, Weights};

/// So many items of a codebook show whether its magnitudes vary: by a cosine below this with their phases.
const SAMPLES: usize = 16;
const EVEN: f32 = 0.99;

pub struct PhasorSolver {
    /// The phases of each codebook's items, and the same as codebooks.
    tables: Vec<Arc<Phasor>>,
    books: Vec<PhasorCodebook>,
    /// What verdicts have learned of each, unless its items are known to be independent.
    facts: Vec<Option<Arc<Facts>>>,
    threshold: Threshold,
    /// Whether some items have magnitudes that vary. Those of queries are then dropped too.
    uneven: bool,
    /// Where resonators start: the phases of each codebook's sum.
    start: OnceLock<Vec<Vec<Complex32>>>,
    coarse: OnceLock<Vec<coarse::Table>>,
    /// For joins: at each position that has been sampled, the angles of all items.
    columns: OnceLock<Vec<OnceLock<Vec<u8>>>>,
}

impl PhasorSolver {
    fn new<M: Commutes + Cosines>(originals: &[CodebookOf<M>]) -> Result<Self> {
        let (mut tables, mut books, mut facts) = (Vec::new(), Vec::new(), Vec::new());
        let (mut spread, mut least, mut space, mut uneven) = (0.0_f32, 0.0_f32, 1.0, false);
        for items in originals.iter().map(CodebookOf::items) {
            let (table, is_even) = phases_of(items)?;
            let table = tables.push_mut(table);
            uneven |= !is_even;
            let book = books.push_mut(PhasorCodebook::from_vectors(table.clone())?);
            let facts = facts.push_mut(items.facts_of_phases());
            spread = spread.max(Book::new(book.items(), facts.as_deref())?.spread);
            least = least.max(items.least_similarity()?);
            space *= items.len() as f64;
        }
        least = least.max(M::reach_of_phasors(
            sigmas_needed(space),
            originals[0].dim(),
            originals[0].modulus(),
        ));
        let threshold = Threshold::new(spread, space, least);
        let (start, coarse, columns) = Default::default();
        Ok(Self { tables, books, facts, threshold, uneven, start, coarse, columns })
    }

    fn coarse(&self) -> Result<&[coarse::Table]> {
        let round = || self.tables.iter().map(|table| coarse::Table::new(table)).collect();
        lazily(&self.coarse, round).map(Vec::as_slice)
    }

    fn book(&self, factor: usize) -> Result<Book<'_, Phasor>> {
        Book::new(self.books[factor].items(), self.facts[factor].as_deref())
    }

    /// A fit to measurements: the iterations that the sparse resonator takes without noise.
    fn expected_iterations(&self) -> f64 {
        2.0 * (self.tables.len() - 1) as f64 + 5.0 * self.rest() / self.dim() as f64
    }

    /// A join goes first if it gets two rounds in the time that a resonator needs. Heavy noise slows it
    /// down far more, so the smaller its lead, the sooner it gives way. It then has another try last.
    fn automatic(&self, options: &Options) -> Vec<Box<dyn Stage<Self>>> {
        let resonating = self.expected_iterations() * self.iteration_nanos();
        let allowed =
            options.max_iterations.map_or(f64::MAX, |most| most as f64 * self.iteration_nanos());
        let last = Join::new(self, (options.budget() / 2.0).min(10.0 * resonating).min(allowed));
        let (lead, resonate) = (resonating / last.nanos / 2.0, Box::new(Resonate(Method::Sparse)));
        if lead <= 1.0 {
            vec![resonate]
        } else if lead * resonating < last.budget {
            let first = Join::new(self, lead * resonating).giving_way();
            vec![Box::new(first), resonate, Box::new(last)]
        } else {
            vec![Box::new(last), resonate]
        }
    }

    fn iteration_nanos(&self) -> f64 {
        self.books.iter().map(|book| cost::phasor_update(book.len(), book.dim())).sum()
    }
}

/// The phases of all items, and whether their magnitudes are even, so that the phases say it all.
fn phases_of<M: Cosines>(items: &Items<M>) -> Result<(Arc<Phasor>, bool)> {
    if let Some(phases) = M::grown_phases(items)? {
        return Ok((phases.into(), true));
    }
    let all = items.expanded_if_small()?.all()?;
    Ok(match Arc::downcast(all.clone()) {
        // Grown items and residues have no magnitudes to drop.
        Ok(phasors) if !items.are_stored() => (phasors, true),
        _ if !items.are_stored() || M::BUNDLING == Bundling::Nearest => {
            (all.phasors()?.into_owned().into(), true)
        }
        _ => {
            let phasors = all.phasors()?;
            let phases = phasors.phases()?;
            let mut sample = (0..all.len()).step_by(all.len().div_ceil(SAMPLES));
            let is_even = sample.all(|at| kernels::cosine(phasors.row(at), phases.row(at)) >= EVEN);
            (phases.into(), is_even)
        }
    })
}

/// A query, scaled so that its dot product with a product of phases is their cosine.
fn scaled(query: &[Complex32]) -> Vec<Complex32> {
    let scale = (kernels::norm(query) * (query.len() as f32).sqrt()).max(f32::MIN_POSITIVE);
    query.iter().map(|each| each / scale).collect()
}

impl Solver for PhasorSolver {
    type Model = Phasor;

    fn books(&self) -> &[PhasorCodebook] {
        &self.books
    }

    fn limit(&self) -> f32 {
        1.0 - self.threshold.bar
    }

    fn schedule(&self, options: &Options) -> Result<Vec<Box<dyn Stage<Self>>>> {
        let plain = options.weights == Weights::OuterProduct && options.update == Update::InTurn;
        require!(plain, "least-squares weights and all-at-once updates need binary vectors");
        require!(!options.settle, "settling needs binary vectors");
        require!(options.device == Device::Cpu, "the device \"cuda\" needs binary vectors");
        Ok(match options.checked_method()? {
            Method::Auto => self.automatic(options),
            method @ (Method::Sparse | Method::Resonator) => vec![Box::new(Resonate(method))],
            Method::Enumerate => vec![Box::new(Enumerate)],
            Method::Join => vec![Box::new(Join::new(self, options.budget()))],
            Method::Exact => return Err(invalid!("the method \"exact\" needs binary vectors")),
        })
    }

    fn judge(&self, queries: &Phasor, all: &[(usize, Attempt<f32>)]) -> Result<Vec<Judged<f32>>> {
        let judge = |(): &mut (), number: usize| {
            let (at, attempt) = &all[number];
            let query = scaled(queries.row(*at));
            level().vectorize(rule90_core::inlined!(|| self.judge_one(&query, &attempt.indices)))
        };
        parallel::map(all.len(), 4.0 * self.iteration_nanos(), || Ok(()), judge)
    }

    fn mark_twins(&self, answers: &mut [Factorization<f32>]) -> Result<()> {
        self.look_for_twins(answers)
    }

    fn unbound<I: Iterator<Item = (usize, usize)>>(
        &self,
        (queries, at): (&Phasor, usize),
        len: usize,
        factors: impl Fn(usize) -> I + Sync,
    ) -> Result<Phasor> {
        let query = scaled(queries.row(at));
        let unbind = rule90_core::inlined!(|number, row: &mut [Complex32]| {
            row.copy_from_slice(&query);
            for (factor, item) in factors(number) {
                phasor::kernels::unbind(row, self.tables[factor].row(item));
            }
        });
        Ok(Phasor::from_rows(len, self.dim(), cost::STEP, unbind)?.of_unit_components())
    }

    fn enumeration_nanos(&self) -> f64 {
        cost::phasor_enumeration(self.space(), self.rest(), self.books.len(), self.dim())
    }
}

impl<M: Commutes + Cosines> Factorable for M {
    type Solver = PhasorSolver;
    sums_of_vectors!();

    fn solver(books: &[CodebookOf<Self>]) -> Result<PhasorSolver> {
        PhasorSolver::new(books)
    }

    fn for_solver(&self, solver: &PhasorSolver) -> Result<Cow<'_, Phasor>> {
        let phasors = self.phasors()?;
        if solver.uneven { phasors.phases().map(Cow::Owned) } else { Ok(phasors) }
    }

    fn is_bundle(total: &[f64], products: &[&Self], _: bool) -> Result<bool> {
        // One product is its own phases, so it would hide a faint second one.
        let [first, _, ..] = products else { return Ok(false) };
        let total = Self::from_numbers(total, first.dim(), first.modulus())?;
        let sum = Self::concat(products)?.bundle()?;
        Ok(sum.phasors()?.normalize()?.distances(&*total.phasors()?)?[0] < ROUNDING)
    }
}
