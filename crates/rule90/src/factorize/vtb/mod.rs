//! The solver for VTB, whose binding does not commute. A product is bound in the order of its codebooks,
//! so its factors are unbound from the last to the second, and the first is scanned for.

mod rows;

use std::borrow::Cow;
use std::sync::Arc;

use self::rows::FewRows;
use super::circuit::Attempt;
use super::enumerate::Enumerate;
use super::stage::{Judged, Solver, Stage};
use super::{Factorable, Factorization, Method, Options, product};
use crate::model::Similar;
use crate::model::vtb::{Way, transform};
use crate::runtime::cost;
use crate::verdict::cosines::Threshold;
use crate::verdict::{Queries, Verdict};
use crate::{CodebookOf, Device, Model, Result, Vtb};

pub struct VtbSolver {
    /// The codebooks as they were given, their items, and those as stored codebooks.
    originals: Vec<CodebookOf<Vtb>>,
    tables: Vec<Arc<Vtb>>,
    books: Vec<CodebookOf<Vtb>>,
    threshold: Threshold,
}

impl VtbSolver {
    fn new(originals: &[CodebookOf<Vtb>]) -> Result<Self> {
        let tables = originals
            .iter()
            .map(|book| book.items().expanded_if_small()?.all())
            .collect::<Result<Vec<_>>>()?;
        let books = tables.iter().cloned().map(CodebookOf::from_vectors).collect::<Result<_>>()?;
        let (mut least, mut space) = (0.0_f32, 1.0);
        for book in originals {
            (least, space) =
                (least.max(book.items().least_similarity()?), space * book.len() as f64);
        }
        let threshold = Threshold::new(originals[0].items().book()?.spread, space, least);
        Ok(Self { originals: originals.to_vec(), tables, books, threshold })
    }

    fn side(&self) -> usize {
        self.dim().isqrt()
    }

    /// About how long it takes to try every combination on so many `rows`.
    fn nanos(&self, rows: usize) -> f64 {
        let (first, width) = (self.books[0].len() as f64, (rows * self.side()) as f64);
        let products = cost::MULTIPLY_ADD * width * (4.0 * self.side() as f64 + first);
        self.rest() * (200.0 + products + first * cost::WORD)
    }

    /// The verdict on `indices`. Each item's rivals are the others of its codebook, in its place.
    fn judge_one(&self, query: &Vtb, indices: Vec<usize>) -> Result<Judged<f32>> {
        let distance = product(&self.books, &indices)?.distances(query)?[0];
        if distance > self.limit() {
            return Ok(Judged { indices, distance, verdict: Verdict::default() });
        }
        let mut rivals = Vec::new();
        for factor in 0..indices.len() {
            let each = self.tables.iter().zip(&indices).enumerate().map(|(at, (table, &index))| {
                if at == factor {
                    Ok(Cow::Borrowed(&**table))
                } else {
                    table.item(index).map(Cow::Owned)
                }
            });
            let products = each.reduce(|product, next| product?.bind(&*next?).map(Cow::Owned));
            let similarities =
                products.expect("there is a codebook")?.similarity(query)?.into_iter();
            rivals.push(Vec::from_iter(
                similarities.zip(0..).map(|(similarity, index)| Similar { index, similarity }),
            ));
        }
        let choices = self.originals.iter().zip(&indices).zip(&rivals);
        let choices =
            choices.map(|((book, &index), all)| Ok((book.items().book()?, all[index], &all[..])));
        let is_best = rivals
            .iter()
            .zip(&indices)
            .all(|(all, &index)| all.iter().all(|each| each.similarity <= all[index].similarity));
        let verdict =
            self.threshold.judge(&choices.collect::<Result<Vec<_>>>()?, Queries::Anywhere)?;
        Ok(Judged {
            indices,
            distance,
            verdict: if is_best { verdict } else { Verdict::default() },
        })
    }
}

impl Solver for VtbSolver {
    type Model = Vtb;

    fn books(&self) -> &[CodebookOf<Vtb>] {
        &self.books
    }

    fn limit(&self) -> f32 {
        1.0 - self.threshold.bar
    }

    fn schedule(&self, options: &Options) -> Result<Vec<Box<dyn Stage<Self>>>> {
        let (method, mut stages) = (options.checked_method()?, Vec::<Box<dyn Stage<Self>>>::new());
        require!(
            matches!(method, Method::Auto | Method::Join | Method::Enumerate)
                && options.device == Device::Cpu,
            "VTB vectors have the methods \"join\" and \"enumerate\" alone, on the device \"cpu\""
        );
        if method != Method::Enumerate && self.books.len() > 1 {
            stages.push(Box::new(FewRows));
        }
        if method != Method::Join || stages.is_empty() {
            stages.push(Box::new(Enumerate));
        }
        Ok(stages)
    }

    fn judge(&self, queries: &Vtb, all: &[(usize, Attempt<f32>)]) -> Result<Vec<Judged<f32>>> {
        all.iter()
            .map(|(at, attempt)| self.judge_one(&queries.item(*at)?, attempt.indices.clone()))
            .collect()
    }

    /// No two orders of the same items have one product.
    fn mark_twins(&self, _: &mut [Factorization<f32>]) -> Result<()> {
        Ok(())
    }

    fn unbound<I: Iterator<Item = (usize, usize)>>(
        &self,
        (queries, at): (&Vtb, usize),
        len: usize,
        factors: impl Fn(usize) -> I + Sync,
    ) -> Result<Vtb> {
        let unbind = |number, row: &mut [f32]| {
            row.copy_from_slice(queries.row(at));
            for (factor, item) in Vec::from_iter(factors(number)).into_iter().rev() {
                transform(&Vec::from(&*row), self.tables[factor].row(item), Way::Unbind, row);
            }
        };
        Vtb::from_rows(len, self.dim(), cost::MULTIPLY_ADD * self.side() as f64, unbind)?.checked()
    }

    fn enumeration_nanos(&self) -> f64 {
        self.nanos(self.side())
    }

    fn largest(&self) -> usize {
        0
    }
}

impl Factorable for Vtb {
    type Solver = VtbSolver;
    sums_of_vectors!();

    fn solver(books: &[CodebookOf<Self>]) -> Result<VtbSolver> {
        VtbSolver::new(books)
    }

    fn for_solver(&self, _: &VtbSolver) -> Result<Cow<'_, Self>> {
        Ok(Cow::Borrowed(self))
    }

    fn is_bundle(_: &[f64], _: &[&Self], _: bool) -> Result<bool> {
        Ok(false)
    }
}
