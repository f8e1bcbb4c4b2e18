//! N-grams: the bundle of every run of `n` symbols, each the product of its permuted items.

use rule90_core::{bits, inlined};

use super::{bundle_of, check_vector};
use crate::runtime::level;
use crate::{Cleanup, Codebook, Hypervector, Result, Symbol, bind};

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
pub struct Ngrams {
    pub(super) book: Codebook,
    pub(super) vector: Hypervector,
    n: usize,
}

impl Ngrams {
    /// The n-grams of `symbols`. In each, the newest symbol is not permuted.
    pub fn new(book: &Codebook, symbols: &[impl Symbol], n: usize) -> Result<Self> {
        check_n(n, book.dim())?;
        require!(symbols.len() >= n, "{} symbols hold no run of {n}", symbols.len());
        let vector = bundle_of(symbols.len() - n + 1, book.dim(), |run| {
            products(book, &symbols[run.start..run.end + n - 1], n)
        })?;
        Self::from_vector(book, vector, n)
    }

    /// The n-grams that `vector` holds, which may be a noisy copy.
    pub fn from_vector(book: &Codebook, vector: Hypervector, n: usize) -> Result<Self> {
        check_vector(book, &vector)?;
        check_n(n, book.dim())?;
        Ok(Self { book: book.clone(), vector, n })
    }

    /// The symbols in each n-gram.
    pub fn n(&self) -> usize {
        self.n
    }

    /// How strongly `gram` shows, in standard deviations of an absent one's score.
    pub fn score(&self, gram: &[impl Symbol]) -> Result<f64> {
        require!(gram.len() == self.n, "an n-gram has {} symbols, not {}", self.n, gram.len());
        let distance = products(&self.book, gram, self.n)?.hamming(&self.vector)?[0];
        let dim = self.book.dim() as f64;
        Ok((dim - 2.0 * f64::from(distance)) / dim.sqrt())
    }

    /// A symbol that followed the `n - 1` of `context`.
    pub fn after(&self, context: &[impl Symbol]) -> Result<Cleanup> {
        let length = self.n - 1;
        require!(context.len() == length, "a context has {length} symbols, not {}", context.len());
        let context = products(&self.book, context, length)?.permute(1)?;
        Ok(self.book.cleanup_members(&bind(&[&self.vector, &context])?)?[0])
    }
}

fn check_n(n: usize, dim: usize) -> Result<()> {
    require!((1..=dim).contains(&n), "n must be from 1 to the dimension, {dim}, not {n}");
    Ok(())
}

/// The product of each run of `n` symbols.
fn products(book: &Codebook, symbols: &[impl Symbol], n: usize) -> Result<Hypervector> {
    // Streams repeat their symbols, so each item is grown once.
    let symbols = book.indices(symbols)?;
    let mut distinct = symbols.clone();
    distinct.sort_unstable();
    distinct.dedup();
    let (items, dim, level) = (book.select(&distinct)?, book.dim(), level());
    Hypervector::from_fn(symbols.len() + 1 - n, dim, n as f64 / 2.0, |first, row| {
        level.vectorize(inlined!(|| {
            for (age, symbol) in symbols[first..first + n].iter().rev().enumerate() {
                let item = items.row(distinct.partition_point(|other| other < symbol));
                bits::xor_rotated(row, item, dim, age);
            }
        }));
    })
}
