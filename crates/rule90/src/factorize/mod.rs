//! Factorization: from a product back to one item of each codebook.
//!
//! `schedule` lists the searches to try. Each proposes answers for the queries still open, and
//! `judge` binds them again and decides whether they are found.

mod activation;
pub(crate) mod circuit;
#[cfg(feature = "cuda")]
mod cuda;
mod deadline;
mod enumerate;
mod exact;
mod judge;
mod merge;
mod options;
mod resonator;
mod schedule;
mod sum;

use std::sync::OnceLock;

pub(crate) use deadline::{Cost, Deadline};
pub use options::{Method, Options, Update, Weights};
pub(crate) use rule90_core::resonator::Ending;
pub(crate) use schedule::BUDGET_NANOS;
pub use sum::{Decomposition, Term};

use self::activation::Inverse;
use self::exact::Exact;
use self::merge::Grouping;
use self::schedule::Stage;
use crate::codebook::Table;
use crate::limits::{MAX_FACTOR_ITEMS, MAX_FACTORS, check_memory};
use crate::runtime::{lazily, parallel};
use crate::verdict::{self, Standard};
use crate::{Codebook, Device, Hypervector, Result};

/// The answer to one query.
#[derive(Clone, Debug, PartialEq)]
pub struct Factorization<D = u32> {
    /// Whether the query is a noisy copy of the answer's product. About one such verdict in a
    /// million is false.
    pub found: bool,
    /// Whether another answer was seen to fit as well.
    pub ambiguous: bool,
    /// An item of each codebook: the best candidate seen. Only `found` vouches for it.
    pub indices: Vec<usize>,
    /// The Hamming distance from the query to the product of those items. For phasors it is the
    /// cosine distance: one minus the similarity.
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
pub fn factorize(
    queries: &Hypervector,
    books: &[Codebook],
    options: &Options,
) -> Result<Vec<Factorization>> {
    Factorizer::new(books)?.factorize(queries, options)
}

/// Codebooks, with the work that depends on them alone. That is done when it is first needed.
pub struct Factorizer {
    books: Vec<Codebook>,
    standard: Standard,
    tables: OnceLock<Vec<Table>>,
    /// Where resonators start: the sign of each codebook's sum.
    start: OnceLock<Hypervector>,
    inverses: OnceLock<Vec<Inverse>>,
    exact: OnceLock<Exact>,
    grouping: OnceLock<Grouping>,
    merged: OnceLock<Box<Self>>,
    #[cfg(feature = "cuda")]
    network: OnceLock<rule90_cuda::Network>,
}

/// What a search proposes for one query.
#[derive(Clone, Debug)]
pub(crate) struct Attempt<D = u32> {
    pub indices: Vec<usize>,
    /// From the query to the product. Resonators give that to its complement, if it is nearer.
    pub distance: D,
    pub iterations: u64,
    pub ending: Ending,
    pub trace: Vec<f32>,
}

impl<D> Attempt<D> {
    /// One that has had no time yet.
    pub fn new(factors: usize, farthest: D) -> Self {
        let (indices, ending) = (vec![0; factors], Ending::Time);
        Self { indices, distance: farthest, iterations: 0, ending, trace: Vec::new() }
    }
}

impl Factorizer {
    /// Readies `books`, which all have one dimension. They are shared, not copied.
    pub fn new(books: &[Codebook]) -> Result<Self> {
        check_books(&books.iter().map(|book| (book.len(), book.dim())).collect::<Vec<_>>())?;
        Ok(Self::held_to(books.to_vec(), verdict::standard(books)))
    }

    fn held_to(books: Vec<Codebook>, standard: Standard) -> Self {
        Self {
            books,
            standard,
            tables: OnceLock::new(),
            start: OnceLock::new(),
            inverses: OnceLock::new(),
            exact: OnceLock::new(),
            grouping: OnceLock::new(),
            merged: OnceLock::new(),
            #[cfg(feature = "cuda")]
            network: OnceLock::new(),
        }
    }

    /// The codebooks.
    pub fn books(&self) -> &[Codebook] {
        &self.books
    }

    /// The greatest distance at which closeness alone vouches for an answer. A query that decodes to
    /// the answer's seed is found from farther away.
    pub fn limit(&self) -> u32 {
        self.standard.limit()
    }

    /// For each query, the item of each codebook that it was bound from. An answer does not depend
    /// on the other queries, or on the number of threads.
    pub fn factorize(
        &self,
        queries: &Hypervector,
        options: &Options,
    ) -> Result<Vec<Factorization>> {
        Ok(self.solve(queries, options, Deadline::after(options.time_limit))?.0)
    }

    /// The answers, and whether each query decoded to a seed that no combination makes.
    fn solve(
        &self,
        queries: &Hypervector,
        options: &Options,
        deadline: Deadline,
    ) -> Result<(Vec<Factorization>, Vec<bool>)> {
        self.books[0].check_queries(queries)?;
        let schedule = self.schedule(options)?;
        if options.device == Device::Cuda {
            options.device.describe()?;
            #[cfg(feature = "cuda")]
            self.check_card()?;
        }
        check_memory(queries.len(), 768 + 32 * self.books.len())?;
        let first = vec![0; self.books.len()];
        let distances = queries.hamming(&self.product(&first)?)?;
        let mut answers: Vec<_> =
            distances.into_iter().map(|distance| Factorization::open(&first, distance)).collect();
        let mut foreign = vec![false; answers.len()];

        for (number, &stage) in schedule.iter().enumerate() {
            let open: Vec<usize> = (0..answers.len()).filter(|&at| !answers[at].found).collect();
            let mut batch = Batch { queries, answers: &mut answers, options, deadline };
            match stage {
                _ if open.is_empty() => break,
                Stage::Exact { budget } => {
                    self.solve_exactly(&mut batch, &open, budget, &mut foreign)?
                }
                Stage::Enumerate { budget } => self.enumerate(&mut batch, &open, budget)?,
                Stage::Resonate(run) => {
                    self.resonate(&mut batch, &open, run, number as u64, &foreign)?
                }
            }
        }
        self.mark_twins(&mut answers)?;
        Ok((answers, foreign))
    }

    fn dim(&self) -> usize {
        self.books[0].dim()
    }

    /// The number of combinations.
    fn space(&self) -> f64 {
        self.books.iter().map(|book| book.len() as f64).product()
    }

    /// The place of the largest codebook.
    fn largest(&self) -> usize {
        (0..self.books.len()).max_by_key(|&at| self.books[at].len()).unwrap_or(0)
    }

    fn product(&self, indices: &[usize]) -> Result<Hypervector> {
        let items: Result<Vec<_>> =
            self.books.iter().zip(indices).map(|(book, &index)| book.item(index)).collect();
        crate::bind(&items?.iter().collect::<Vec<_>>())
    }

    fn tables(&self) -> Result<&[Table]> {
        let nanos = self.books[0].len() as f64 * self.dim() as f64 / 64.0;
        let build = || {
            parallel::map(self.books.len(), nanos, || Ok(()), |(), at| Table::new(&self.books[at]))
        };
        lazily(&self.tables, build).map(Vec::as_slice)
    }

    fn exact(&self) -> &Exact {
        self.exact.get_or_init(|| Exact::new(&self.books))
    }
}

/// The queries of one call, and their answers so far.
struct Batch<'a> {
    queries: &'a Hypervector,
    answers: &'a mut [Factorization],
    options: &'a Options,
    deadline: Deadline,
}

impl<D> Factorization<D> {
    pub(crate) fn open(indices: &[usize], distance: D) -> Self {
        Self {
            found: false,
            ambiguous: false,
            indices: indices.to_vec(),
            distance,
            iterations: 0,
            method: Method::Auto,
            reason: None,
            trace: Vec::new(),
        }
    }

    /// Notes that `method` did not find the answer. The reasons of all methods are kept.
    pub(crate) fn give_up(&mut self, method: Method, reason: &str) {
        let earlier = self.reason.iter().flat_map(|reasons| reasons.split("; "));
        let label = format!("{}: ", method.name());
        let others: String = earlier
            .filter(|reason| !reason.starts_with(&label))
            .flat_map(|reason| [reason, "; "])
            .collect();
        (self.method, self.reason) = (method, Some(format!("{others}{label}{reason}")));
    }
}

/// Checks the length and the dimension of each codebook.
pub(crate) fn check_books(books: &[(usize, usize)]) -> Result<()> {
    require!(
        (1..=MAX_FACTORS).contains(&books.len()),
        "there must be from 1 to {MAX_FACTORS} codebooks, not {}",
        books.len()
    );
    for (at, &(len, dim)) in books.iter().enumerate() {
        require!(
            dim == books[0].1,
            "the dimensions differ: codebook 0 has {}, and codebook {at} has {dim}",
            books[0].1
        );
        require!(len > 0, "codebook {at} is empty");
        require!(
            len <= MAX_FACTOR_ITEMS,
            "codebook {at} has {len} items, and a factor can have {MAX_FACTOR_ITEMS}: cleanup takes more"
        );
    }
    Ok(())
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
