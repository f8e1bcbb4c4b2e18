//! The solver for every model whose binding adds phases. Only the phases of the items count.

mod judge;
mod resonator;
mod search;

use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

use bytemuck::cast_slice;

use self::search::Resonate;
use super::circuit::Attempt;
use super::enumerate::Enumerate;
use super::stage::{Judged, Solver, Stage};
use super::{Deadline, Factorable, Factorization, Factorizer, Fit, Lead, Method, Options};
use crate::error::Misfit;
use crate::model::ROUNDING;
use crate::model::dense::{Dense, kernels};
use crate::model::phasor::{self, AddsPhases, Complex32, Multiplication};
use crate::runtime::{cost, memory, parallel};
use crate::verdict::cosines::{Book, Facts, Threshold};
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
    /// The tables in bytes, for the sparse resonator.
    coarse: OnceLock<Vec<Vec<i8>>>,
}

impl PhasorSolver {
    fn new<B: AddsPhases>(originals: &[CodebookOf<Dense<B>>]) -> Result<Self> {
        let (mut tables, mut books, mut facts) = (Vec::new(), Vec::new(), Vec::new());
        let (mut spread, mut least, mut space, mut uneven) = (0.0_f32, 0.0_f32, 1.0, false);
        for items in originals.iter().map(CodebookOf::items) {
            let all = items.all()?;
            let table = tables.push_mut(match Arc::downcast(all.clone()) {
                // Grown phasors are phases already.
                Ok(phasors) if !items.are_stored() => phasors,
                _ => {
                    let phasors = B::phasors(&all)?;
                    let phases = phasors.phases()?;
                    uneven |= (0..all.len())
                        .step_by(all.len().div_ceil(SAMPLES))
                        .any(|at| kernels::cosine(phasors.row(at), phases.row(at)) < EVEN);
                    Arc::new(phases)
                }
            });
            let book = books.push_mut(PhasorCodebook::from_vectors(table.clone())?);
            let facts = facts.push_mut(items.facts_of_phases());
            spread = spread.max(Book::new(book.items(), facts.as_deref())?.spread);
            least = least.max(items.least_similarity()?);
            space *= items.len() as f64;
        }
        let (threshold, start, coarse) =
            (Threshold::new(spread, space, least), OnceLock::new(), OnceLock::new());
        Ok(Self { tables, books, facts, threshold, uneven, start, coarse })
    }

    fn book(&self, factor: usize) -> Result<Book<'_, Multiplication>> {
        Book::new(self.books[factor].items(), self.facts[factor].as_deref())
    }

    fn iteration_nanos(&self) -> f64 {
        self.books.iter().map(|book| cost::phasor_update(book.len(), book.dim())).sum()
    }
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
        let stage: Box<dyn Stage<Self>> = match options.checked_method()? {
            Method::Auto | Method::Sparse => Box::new(Resonate(Method::Sparse)),
            Method::Resonator => Box::new(Resonate(Method::Resonator)),
            Method::Enumerate => Box::new(Enumerate),
            method @ (Method::Exact | Method::Join) => {
                return Err(invalid!("the method {:?} needs binary vectors", method.name()));
            }
        };
        Ok(vec![stage])
    }

    fn judge(&self, queries: &Phasor, all: &[(usize, Attempt<f32>)]) -> Result<Vec<Judged<f32>>> {
        let judge = |(): &mut (), number: usize| {
            let (at, attempt) = &all[number];
            self.judge_one(&scaled(queries.row(*at)), attempt.indices.clone())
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

impl<B: AddsPhases> Factorable for Dense<B> {
    type Sum = Self;
    type Solver = PhasorSolver;

    fn solver(books: &[CodebookOf<Self>]) -> Result<PhasorSolver> {
        PhasorSolver::new(books)
    }

    fn for_solver(&self, solver: &PhasorSolver) -> Result<Cow<'_, Phasor>> {
        let phasors = B::phasors(self)?;
        if solver.uneven { phasors.phases().map(Cow::Owned) } else { Ok(phasors) }
    }

    fn numbers(sum: &Self, dim: usize) -> Result<Vec<f64>> {
        require!(sum.len() == 1, "a sum is one vector, not a batch of {}", sum.len());
        Misfit::Queries.check(dim, sum.dim())?;
        memory::collect(sum.to_floats()?.into_iter().map(f64::from))
    }

    fn from_numbers(numbers: &[f64], dim: usize) -> Result<Self> {
        let floats = memory::collect(numbers.iter().map(|&number| number as f32))?;
        Self::from_slice(cast_slice(&floats), dim)
    }

    fn next_term(
        factorizer: &Factorizer<Self>,
        fit: &Fit<Self>,
        options: &Options,
        deadline: Deadline,
    ) -> Result<Lead<Self>> {
        let rest = Self::from_numbers(&fit.residual, factorizer.books[0].dim())?;
        Ok(Lead::Answer(factorizer.factorize_by(deadline, &rest, options)?.swap_remove(0)))
    }

    fn is_bundle(total: &[f64], products: &[&Self], _: bool) -> Result<bool> {
        // One product is its own phases, so it would hide a faint second one.
        let [first, _, ..] = products else { return Ok(false) };
        let total = Self::from_numbers(total, first.dim())?;
        let total = &*B::phasors(&total)?;
        let sum = Self::concat(products)?.bundle()?;
        Ok(B::phasors(&sum)?.normalize()?.distances(total)?[0] < ROUNDING)
    }
}
