//! The solver for binary vectors.

mod activation;
#[cfg(feature = "cuda")]
mod cuda;
mod exact;
mod join;
mod judge;
mod majority;
mod merge;
mod resonator;
mod schedule;
mod sum;

use std::borrow::Cow;
use std::sync::OnceLock;

use faer::Mat;
use rule90_core::{bits, inlined};

use self::exact::Exact;
use self::join::Kinds;
use self::merge::Grouping;
use super::circuit::Attempt;
use super::stage::{Batch, Judged, Solver, Stage};
use super::{Deadline, Factorable, Factorization, Factorizer, Fit, Lead, Options};
use crate::runtime::{cost, lazily, level, parallel};
use crate::store::packed::Table;
use crate::verdict::{self, Threshold};
use crate::{Codebook, Hypervector, Reals, Result};

/// Codebooks, with the work that depends on them alone. That is done when it is first needed.
pub struct BitSolver {
    books: Vec<Codebook>,
    threshold: Threshold,
    tables: OnceLock<Vec<Table>>,
    /// Where resonators start: the sign of each codebook's sum.
    start: OnceLock<Hypervector>,
    /// The inverse of each codebook's Gram matrix.
    inverses: OnceLock<Vec<Mat<f64>>>,
    exact: OnceLock<Exact>,
    kinds: OnceLock<Kinds>,
    grouping: OnceLock<Grouping>,
    merged: OnceLock<Box<Self>>,
    #[cfg(feature = "cuda")]
    network: OnceLock<rule90_cuda::Network>,
}

impl BitSolver {
    fn with_threshold(books: Vec<Codebook>, threshold: Threshold) -> Self {
        Self {
            books,
            threshold,
            tables: OnceLock::new(),
            start: OnceLock::new(),
            inverses: OnceLock::new(),
            exact: OnceLock::new(),
            kinds: OnceLock::new(),
            grouping: OnceLock::new(),
            merged: OnceLock::new(),
            #[cfg(feature = "cuda")]
            network: OnceLock::new(),
        }
    }

    pub(super) fn tables(&self) -> Result<&[Table]> {
        let nanos = cost::STEP * (self.books[0].len() * bits::padded_words(self.dim())) as f64;
        let table = |(): &mut (), at: usize| Table::new(self.books[at].items());
        let build = || parallel::map(self.books.len(), nanos, || Ok(()), table);
        lazily(&self.tables, build).map(Vec::as_slice)
    }

    fn exact(&self) -> &Exact {
        self.exact.get_or_init(|| Exact::new(&self.books))
    }
}

impl Factorizer<Hypervector> {
    /// As [`Self::factorize`], for real-valued queries.
    ///
    /// Their magnitudes steer the search, since the largest are almost never wrong. The verdict and
    /// the distance are those of their signs, so no outlier can make a wrong answer look close.
    pub fn factorize_reals(
        &self,
        queries: &Reals,
        options: &Options,
    ) -> Result<Vec<Factorization>> {
        let (signs, deadline) = (queries.signs(), Deadline::after(options.time_limit));
        self.books[0].items().check_queries(signs)?;
        let values = Vec::from_iter((0..queries.len()).map(|at| queries.row(at)));
        let mut answers =
            Batch::solve(&self.solver, signs, &values, options, deadline)?.into_answers();
        if options.may_enumerate()? {
            self.prefer_best_cosines(queries, &mut answers, deadline)?;
        }
        Ok(answers)
    }
}

impl Solver for BitSolver {
    type Model = Hypervector;

    fn books(&self) -> &[Codebook] {
        &self.books
    }

    fn limit(&self) -> u32 {
        self.threshold.limit()
    }

    fn schedule(&self, options: &Options) -> Result<Vec<Box<dyn Stage<Self>>>> {
        schedule::stages(self, options)
    }

    fn judge(&self, queries: &Hypervector, all: &[(usize, Attempt)]) -> Result<Vec<Judged<u32>>> {
        self.judge_all(queries, all)
    }

    fn mark_twins(&self, answers: &mut [Factorization]) -> Result<()> {
        self.look_for_twins(answers)
    }

    fn unbound<I: Iterator<Item = (usize, usize)>>(
        &self,
        (queries, at): (&Hypervector, usize),
        len: usize,
        factors: impl Fn(usize) -> I + Sync,
    ) -> Result<Hypervector> {
        let tables = self.tables()?;
        Hypervector::from_fn(len, self.dim(), cost::STEP, |number, row| {
            level().vectorize(inlined!(|| {
                bits::xor(row, queries.row(at));
                for (factor, item) in factors(number) {
                    tables[factor].bind_into(item, row);
                }
            }));
        })
    }

    fn enumeration_nanos(&self) -> f64 {
        cost::binary_enumeration(self.space(), self.rest(), self.books.len(), self.dim())
    }
}

impl Factorable for Hypervector {
    type Sum = [f64];
    type Solver = BitSolver;

    fn solver(books: &[Codebook]) -> Result<BitSolver> {
        let items = Vec::from_iter(books.iter().map(Codebook::items));
        Ok(BitSolver::with_threshold(books.to_vec(), verdict::bits::threshold(&items)))
    }

    fn for_solver(&self, _: &BitSolver) -> Result<Cow<'_, Self>> {
        Ok(Cow::Borrowed(self))
    }

    fn numbers(sum: &[f64], book: &Codebook) -> Result<Vec<f64>> {
        sum::as_signs(sum, book.dim())
    }

    fn from_numbers(numbers: &[f64], _: usize, _: usize) -> Result<Self> {
        Self::from_sums(numbers)
    }

    fn next_term(
        factorizer: &Factorizer,
        fit: &Fit<Self>,
        options: &Options,
        deadline: Deadline,
    ) -> Result<Lead<Self>> {
        let mut lead = factorizer.solver.next_term(fit, options, deadline)?;
        if let Lead::Answer(answer) = &mut lead {
            factorizer.prefer_heaviest(&fit.residual, answer, options, deadline)?;
        }
        Ok(lead)
    }

    fn is_bundle(total: &[f64], products: &[&Self], over: bool) -> Result<bool> {
        majority::is_majority(total, products, over)
    }

    fn may_mislead(books: &[Codebook], fit: &Fit<Self>, rebuilt: bool) -> bool {
        majority::is_signs(&fit.total) && (!rebuilt || majority::share_items(books, fit))
    }

    fn doubts(books: &[Codebook], fit: &Fit<Self>, cut: bool) -> Result<Vec<usize>> {
        majority::doubts(books, fit, cut)
    }
}
