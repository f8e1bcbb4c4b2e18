//! Factorization: from a product back to one item of each codebook.
//!
//! A `Solver` lists the `Stage`s to try. Each proposes answers for the queries that are still open,
//! and the solver binds them again and has them judged. `bits` is the solver for binary vectors,
//! `phasors` the one for every model whose binding adds phases, and `vtb` the one for matrices.

/// The part of [`Factorable`] that is the same for every model whose sums are vectors.
macro_rules! sums_of_vectors {
    () => {
        type Sum = Self;

        fn numbers(sum: &Self, book: &CodebookOf<Self>) -> Result<Vec<f64>> {
            require!(sum.len() == 1, "a sum is one vector, not a batch of {}", sum.len());
            book.items().check_queries(sum)?;
            crate::runtime::memory::collect(sum.to_floats()?.into_iter().map(f64::from))
        }

        fn from_numbers(numbers: &[f64], dim: usize, modulus: usize) -> Result<Self> {
            let floats =
                crate::runtime::memory::collect(numbers.iter().map(|&number| number as f32))?;
            <Self as crate::model::Angular>::nearest_to(&floats, dim, modulus)
        }

        fn next_term(
            factorizer: &super::Factorizer<Self>,
            fit: &super::Fit<Self>,
            options: &Options,
            deadline: super::Deadline,
        ) -> Result<super::Lead<Self>> {
            let book = &factorizer.books[0];
            let rest = Self::from_numbers(&fit.residual, book.dim(), book.modulus())?;
            Ok(super::Lead::Answer(
                factorizer.factorize_by(deadline, &rest, options)?.swap_remove(0),
            ))
        }
    };
}

mod bits;
pub(crate) mod circuit;
mod deadline;
mod enumerate;
mod fit;
mod options;
mod phasors;
mod ranking;
mod stage;
mod sum;
mod vtb;

use std::borrow::Cow;

pub(crate) use deadline::Deadline;
pub use options::{Method, Options, Update, Weights};
pub use sum::{Decomposition, Term};

use self::fit::Fit;
use self::stage::{Batch, Solver};
use self::sum::Lead;
use crate::error::{Misfit, check_range};
use crate::limits::{MAX_FACTOR_ITEMS, MAX_FACTORS};
use crate::model::check_same_modulus;
use crate::verdict::Judge;
use crate::{CodebookOf, Hypervector, Model, Result};

/// A model whose products can be factorized.
pub trait Factorable: Judge {
    /// What [`Factorizer::factorize_sum`] takes: `[f64]` for bits, and else one vector.
    type Sum: ?Sized + Sync;
    #[doc(hidden)]
    type Solver: Solver<Model: Model<Distance = Self::Distance>>;

    #[doc(hidden)]
    fn solver(books: &[CodebookOf<Self>]) -> Result<Self::Solver>;
    /// These vectors, as the solver takes them.
    #[doc(hidden)]
    fn for_solver(&self, solver: &Self::Solver)
    -> Result<Cow<'_, <Self::Solver as Solver>::Model>>;

    /// The numbers in a sum of vectors like those of `book`, laid out as by [`Model::to_floats`].
    #[doc(hidden)]
    fn numbers(sum: &Self::Sum, book: &CodebookOf<Self>) -> Result<Vec<f64>>;
    /// The vector that stands for such numbers.
    #[doc(hidden)]
    fn from_numbers(numbers: &[f64], dim: usize, modulus: usize) -> Result<Self>;
    /// Looks for one more product in what a fit leaves of its sum.
    #[doc(hidden)]
    fn next_term(
        factorizer: &Factorizer<Self>,
        fit: &Fit<Self>,
        options: &Options,
        deadline: Deadline,
    ) -> Result<Lead<Self>>;
    /// Whether `total` is the products' bundle, after that lost its magnitudes. Unless the search is
    /// `over`, there has to be no hint of another product.
    #[doc(hidden)]
    fn is_bundle(total: &[f64], products: &[&Self], over: bool) -> Result<bool>;
    /// Whether the search has to go on to show that the terms so far are in the sum. `rebuilt` says
    /// that it is their bundle.
    #[doc(hidden)]
    fn may_mislead(_books: &[CodebookOf<Self>], _fit: &Fit<Self>, _rebuilt: bool) -> bool {
        false
    }
    /// The columns that may not be in the sum for all their weight. The search may have been `cut` short.
    #[doc(hidden)]
    fn doubts(_books: &[CodebookOf<Self>], _fit: &Fit<Self>, _cut: bool) -> Result<Vec<usize>> {
        Ok(Vec::new())
    }
}

/// The answer to one query.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Factorization<D = u32> {
    /// Whether the query is a noisy copy of the answer's product. About one such verdict in a
    /// million is false.
    pub found: bool,
    /// Whether another answer was seen to fit as well.
    pub ambiguous: bool,
    /// An item of each codebook: the best candidate seen. Only `found` vouches for it.
    pub indices: Vec<usize>,
    /// The distance from the query to the product of those items: in bits, or else one minus the
    /// cosine.
    pub distance: D,
    /// The resonator iterations that were spent.
    pub iterations: u64,
    /// What found the answer, or else what was tried last.
    pub method: Method,
    /// Why nothing was found.
    pub reason: Option<String>,
    /// If asked for: at each iteration, the similarity from -1 to 1 of every item, codebook after
    /// codebook.
    pub trace: Vec<f32>,
}

/// For each query, the item of each codebook that it was bound from.
///
/// To factorize many batches on the same codebooks, keep a [`Factorizer`].
pub fn factorize<M: Factorable>(
    queries: &M,
    books: &[CodebookOf<M>],
    options: &Options,
) -> Result<Vec<Factorization<M::Distance>>> {
    let deadline = Deadline::after(options.time_limit);
    Factorizer::new(books)?.factorize_by(deadline, queries, options)
}

/// Codebooks, with the work that depends on them alone.
pub struct Factorizer<M: Factorable = Hypervector> {
    books: Vec<CodebookOf<M>>,
    solver: M::Solver,
}

impl<M: Factorable> Factorizer<M> {
    /// Readies `books`, which all have one dimension. They are shared, not copied.
    pub fn new(books: &[CodebookOf<M>]) -> Result<Self> {
        check_range("the number of codebooks", books.len(), 1..=MAX_FACTORS)?;
        for (at, (len, dim)) in books.iter().map(|book| (book.len(), book.dim())).enumerate() {
            Misfit::Codebook(at).check(books[0].dim(), dim)?;
            check_same_modulus::<M>(books[0].modulus(), books[at].modulus())?;
            require!(len > 0, "codebook {at} is empty");
            require!(
                len <= MAX_FACTOR_ITEMS,
                "codebook {at} has {len} items, and a factor can have {MAX_FACTOR_ITEMS}: cleanup takes more"
            );
        }
        Ok(Self { books: books.to_vec(), solver: M::solver(books)? })
    }

    /// The codebooks.
    pub fn books(&self) -> &[CodebookOf<M>] {
        &self.books
    }

    /// The greatest distance at which closeness alone vouches for an answer. A query that decodes to
    /// the answer's seed is found from farther away.
    pub fn limit(&self) -> M::Distance {
        self.solver.limit()
    }

    /// For each query, the item of each codebook that it was bound from. An answer does not depend
    /// on the other queries, or on the number of threads.
    pub fn factorize(
        &self,
        queries: &M,
        options: &Options,
    ) -> Result<Vec<Factorization<M::Distance>>> {
        self.factorize_by(Deadline::after(options.time_limit), queries, options)
    }

    fn factorize_by(
        &self,
        deadline: Deadline,
        queries: &M,
        options: &Options,
    ) -> Result<Vec<Factorization<M::Distance>>> {
        self.books[0].items().check_queries(queries)?;
        let converted = queries.for_solver(&self.solver)?;
        let mut answers =
            Batch::solve(&self.solver, &converted, &[], options, deadline)?.into_answers();
        if let Cow::Owned(_) = converted {
            // The solver measured its own vectors, and the caller wants to know about these.
            for (at, answer) in answers.iter_mut().enumerate() {
                let product = product(&self.books, &answer.indices)?;
                answer.distance = product.distances(&queries.select(&[at])?)?[0];
                crate::checkpoint()?;
            }
        }
        Ok(answers)
    }
}

/// The product of an item of each codebook.
fn product<M: Judge>(books: &[CodebookOf<M>], indices: &[usize]) -> Result<M> {
    let items = books.iter().zip(indices).map(|(book, &index)| book.item(index));
    items.reduce(|product, item| product?.bind(&item?)).expect("there is a codebook")
}

/// The digits of `number` in a mixed radix, the lowest first.
fn digits(
    mut number: usize,
    radices: impl IntoIterator<Item = usize>,
) -> impl Iterator<Item = usize> {
    radices.into_iter().map(move |radix| {
        let digit = number % radix;
        number /= radix;
        digit
    })
}
