//! The best products for real-valued queries, from a look at every one.

use std::ops::Range;

use rule90_core::{Expansion, Rows, bits, inlined};

use super::stage::Solver;
use super::{Deadline, Factorization, Factorizer, Options, digits, product};
use crate::error::Misfit;
use crate::limits::MAX_RANKED;
use crate::runtime::{cost, level};
use crate::store::packed::{Candidates, Partition, RealMatch, Table, best_by_cosine};
use crate::{Codebook, Reals, Result};

/// The most products that `factorize` ranks for a query that is found, and for one that is not.
const FEW_PRODUCTS: f64 = 1e5;
const MOST_PRODUCTS: f64 = 2e7;

impl Factorizer {
    /// For each query, the `k` products with the greatest cosines, the best first. Every product is
    /// compared, and ties go to the lower indices.
    pub fn nearest(&self, queries: &Reals, k: usize) -> Result<Vec<Vec<RealMatch<Vec<usize>>>>> {
        require!(k > 0, "k must be at least 1");
        let products = self.products(queries)?;
        let spelled = |RealMatch { index, similarity, distance }| {
            let mut index = Vec::from_iter(products.items(index).map(|(_, item)| item));
            index.reverse();
            RealMatch { index, similarity, distance }
        };
        let wanted = (k.min(products.count()), &[Partition::WHOLE][..]);
        best_by_cosine(&products, queries, wanted, |best| best.into_iter().map(spelled).collect())
    }

    /// For each query and each item, the greatest cosine of any product that has the item. A query's
    /// scores are those of one codebook after another.
    pub fn scores(&self, queries: &Reals) -> Result<Vec<f64>> {
        let products = self.products(queries)?;
        let partitions = self.books.iter().scan(products.count(), |stride, book| {
            *stride /= book.len();
            Some(Partition { stride: *stride, classes: book.len() })
        });
        best_by_cosine(&products, queries, (1, &Vec::from_iter(partitions)), |best| {
            best[0].similarity
        })
    }

    /// Makes the product with the greatest cosine the answer, if all can be tried in time. The signs
    /// that the other searches go by may favour another.
    pub(super) fn prefer_best_cosines(
        &self,
        queries: &Reals,
        answers: &mut [Factorization],
        deadline: Deadline,
    ) -> Result<()> {
        let space = self.solver.space();
        let is_wanted =
            |at: &usize| space <= if answers[*at].found { FEW_PRODUCTS } else { MOST_PRODUCTS };
        let wanted = Vec::from_iter((0..answers.len()).filter(is_wanted));
        let nanos = wanted.len() as f64 * space * cost::weighted_pair(queries.dim());
        if wanted.is_empty() || !deadline.allows(nanos) {
            return Ok(());
        }
        for (&at, mut best) in wanted.iter().zip(self.nearest(&queries.select(&wanted)?, 1)?) {
            let (RealMatch { index: indices, distance, .. }, answer) =
                (best.swap_remove(0), &mut answers[at]);
            if answer.found && indices != answer.indices {
                // A few outliers can decide the cosine, so it overrules the signs only with their consent.
                if product(&self.books, &indices)? == product(&self.books, &answer.indices)?
                    || distance > self.limit()
                    || !self.vouches_for(queries, at, &indices)?
                {
                    continue;
                }
                answer.ambiguous = true;
            }
            (answer.indices, answer.distance) = (indices, distance);
        }
        Ok(())
    }

    /// The same for the next term of a sum, where all heavy ones are wanted and the signs of the
    /// `residual` lead to none.
    pub(super) fn prefer_heaviest(
        &self,
        residual: &[f64],
        answer: &mut Factorization,
        options: &Options,
        deadline: Deadline,
    ) -> Result<()> {
        if answer.found || options.min_weight.is_none() || !options.may_enumerate()? {
            return Ok(());
        }
        let residual = Reals::new(residual.to_vec(), residual.len())?;
        self.prefer_best_cosines(&residual, std::slice::from_mut(answer), deadline)
    }

    /// Whether clean-up finds each of these items in the query at `at`, once the others are unbound.
    fn vouches_for(&self, queries: &Reals, at: usize, indices: &[usize]) -> Result<bool> {
        let whole = product(&self.books, indices)?;
        for (book, &index) in self.books.iter().zip(indices) {
            let others = crate::bind(&[&whole, &book.item(index)?])?.to_signs()?;
            let unbound =
                queries.row(at).iter().zip(others).map(|(value, sign)| value * f64::from(sign));
            let answer = book.cleanup_reals(&Reals::new(unbound.collect(), queries.dim())?)?[0];
            if !answer.found || answer.index != index {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn products(&self, queries: &Reals) -> Result<Products<'_>> {
        let books = &self.books[..];
        Misfit::Queries.check(books[0].dim(), queries.dim())?;
        let space = self.solver.space();
        require!(
            space <= MAX_RANKED as f64,
            "{space:.1e} combinations are too many to rank (the limit is {MAX_RANKED}): factorize \
             finds the best without trying all"
        );
        let shared =
            |code: &Expansion| books.iter().all(|book| book.items().expansion() == Some(*code));
        let code = books[0].items().expansion().filter(shared);
        Ok(Products {
            books,
            code,
            tables: if code.is_some() { &[] } else { self.solver.tables()? },
        })
    }
}

/// Every product, with the last factor running fastest. If all codebooks grow alike, a product grows
/// from the XOR of their seeds.
struct Products<'a> {
    books: &'a [Codebook],
    code: Option<Expansion>,
    tables: &'a [Table],
}

impl Products<'_> {
    /// Each factor of a product with its item, the last first.
    fn items(&self, index: usize) -> impl Iterator<Item = (usize, usize)> {
        (0..self.books.len()).rev().zip(digits(index, self.books.iter().rev().map(Codebook::len)))
    }
}

impl Candidates for Products<'_> {
    fn count(&self) -> usize {
        self.books.iter().map(Codebook::len).product()
    }

    fn code(&self) -> Option<Expansion> {
        self.code
    }

    fn run<'a>(&'a self, range: Range<usize>, rows: &'a mut Vec<u64>) -> Rows<'a> {
        let stride =
            self.code.map_or(bits::padded_words(self.books[0].dim()), Expansion::seed_words);
        let mut scratch = Vec::new();
        rows.clear();
        rows.resize(range.len() * stride, 0);
        level().vectorize(inlined!(|| {
            for (row, index) in rows.chunks_exact_mut(stride).zip(range.clone()) {
                for (factor, item) in self.items(index) {
                    match self.tables.get(factor) {
                        Some(table) => table.bind_into(item, row),
                        None => bits::xor(
                            row,
                            self.books[factor].items().rows(item..item + 1, &mut scratch).words(),
                        ),
                    }
                }
            }
        }));
        Rows::new(rows, stride)
    }
}
