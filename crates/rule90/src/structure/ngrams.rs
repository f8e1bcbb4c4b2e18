//! N-grams: the bundle of every run of `n` symbols, each the product of its permuted items.

use super::{bundle_of, check_vector, clean_up, has_key, rotated_back};
use crate::error::check_range;
use crate::{Cleanup, CodebookOf, Factorable, Hypervector, Result, Symbol};

/// The n-grams of a stream. Common ones weigh more, so like streams have like vectors.
///
/// ```
/// use rule90::{Codebook, Growth, structure::Ngrams};
///
/// let letters = Codebook::from_names(["a", "b", "n"], Growth::default(), 0)?;
/// let banana = Ngrams::new(&letters, &['b', 'a', 'n', 'a', 'n', 'a'], 3)?;
/// assert!(banana.score(&['a', 'n', 'a'])? > 20.0);
/// assert_eq!(letters.name(banana.after(&['b', 'a'])?.index), Some("n"));
/// # Ok::<(), rule90::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Ngrams<M: Factorable = Hypervector> {
    pub(super) book: CodebookOf<M>,
    pub(super) vector: M,
    n: usize,
}

impl<M: Factorable> Ngrams<M> {
    /// The n-grams of `symbols`. In each, the newest symbol is not permuted.
    pub fn new(book: &CodebookOf<M>, symbols: &[impl Symbol], n: usize) -> Result<Self> {
        check_range("n", n, 1..=M::rotations(book.dim()))?;
        require!(symbols.len() >= n, "{} symbols hold no run of {n}", symbols.len());
        let vector = bundle_of(symbols.len() - n + 1, book.dim(), |run| {
            products(book, &symbols[run.start..run.end + n - 1], n, 0)
        })?;
        Self::from_vector(book, vector, n)
    }

    /// The n-grams that `vector` holds, which may be a noisy copy.
    pub fn from_vector(book: &CodebookOf<M>, vector: M, n: usize) -> Result<Self> {
        check_vector(book, &vector)?;
        check_range("n", n, 1..=M::rotations(book.dim()))?;
        Ok(Self { book: book.clone(), vector, n })
    }

    /// The symbols in each n-gram.
    pub fn n(&self) -> usize {
        self.n
    }

    /// How strongly `gram` shows, in standard deviations of an absent one's score.
    pub fn score(&self, gram: &[impl Symbol]) -> Result<f64> {
        require!(gram.len() == self.n, "an n-gram has {} symbols, not {}", self.n, gram.len());
        let distance = products(&self.book, gram, self.n, 0)?.distances(&self.vector)?[0];
        Ok(M::sigmas(distance, self.book.dim()))
    }

    /// A symbol that followed the `n - 1` of `context`.
    pub fn after(&self, context: &[impl Symbol]) -> Result<Cleanup<M::Distance>> {
        let length = self.n - 1;
        require!(context.len() == length, "a context has {length} symbols, not {}", context.len());
        let known = products(&self.book, context, length, 1)?;
        let mut answer = clean_up(&self.book, &self.vector.unbind(&known)?)?[0];
        // The n-gram by age, the newest first.
        let mut gram = self.book.indices(context)?;
        gram.push(answer.index);
        gram.reverse();
        for age in 1..self.n {
            let others =
                |_| (0..length).map(|at| at + usize::from(at >= age)).map(|age| (age, age));
            let rest = || self.book.select(&gram)?.bind_rotated(1, others);
            let unbound = || rotated_back(&self.vector.unbind(&rest()?)?, age);
            answer.found = answer.found && has_key(&self.book, gram[age], unbound)?;
        }
        Ok(answer)
    }
}

/// The product of each run of `n` symbols. The newest of a run is of the age `first_age`.
fn products<M: Factorable>(
    book: &CodebookOf<M>,
    symbols: &[impl Symbol],
    n: usize,
    first_age: usize,
) -> Result<M> {
    // Streams repeat their symbols, so each item is grown once.
    let symbols = book.indices(symbols)?;
    let mut distinct = symbols.clone();
    distinct.sort_unstable();
    distinct.dedup();
    let places = Vec::from_iter(
        symbols.iter().map(|symbol| distinct.partition_point(|other| other < symbol)),
    );
    book.select(&distinct)?.bind_rotated(symbols.len() + 1 - n, |first| {
        places[first..first + n].iter().rev().copied().zip(first_age..first_age + n)
    })
}
