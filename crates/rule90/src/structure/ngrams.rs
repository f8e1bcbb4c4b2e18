//! N-grams: the bundle of every run of `n` symbols, each the product of its permuted items.

use std::sync::Arc;

use super::bundle::{Bundle, Parts, term_vectors};
use super::layout::{Layout, Term};
use super::{Total, label};
use crate::error::check_range;
use crate::limits::check_memory;
use crate::model::dense::kernels::wide_dot;
use crate::runtime::{checkpoint, memory};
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
    pub(super) bundle: Arc<Bundle<M>>,
}

impl<M: Factorable> Ngrams<M> {
    /// The n-grams of `symbols`. In each, the newest symbol is not permuted.
    pub fn new(book: &CodebookOf<M>, symbols: &[impl Symbol], n: usize) -> Result<Self> {
        let parts = Parts::new(layout(book, n)?, [book; 2], []);
        Parts { terms: counted(book, symbols, n)?, ..parts }.bundle().map(Self::of)
    }

    /// The n-grams that `vector` holds, which may be a noisy copy.
    pub fn from_vector(
        book: &CodebookOf<M>,
        vector: impl Into<Total<M>>,
        n: usize,
    ) -> Result<Self> {
        Bundle::unread(layout(book, n)?, [book; 2], vector.into()).map(Self::of)
    }

    /// The symbols in each n-gram.
    pub fn n(&self) -> usize {
        let Layout::Ngrams { n } = self.bundle.layout else { unreachable!("these are n-grams") };
        n
    }

    /// How strongly `gram` shows in the vector, in standard deviations of an absent one's score.
    pub fn score(&self, gram: &[impl Symbol]) -> Result<f64> {
        let n = self.n();
        require!(gram.len() == n, "an n-gram has {n} symbols, not {}", gram.len());
        let term = [term(&self.book().indices(gram)?)];
        let Some(sums) = self.sums() else {
            return Ok(self.vector().sigmas(self.bundle.distances(&term)?[0]));
        };
        let signs =
            term_vectors(self.bundle.layout, &self.bundle.books, term.iter())?.to_floats()?;
        let spread = (wide_dot(sums, sums) * wide_dot(&signs, &signs) / sums.len() as f64).sqrt();
        Ok(wide_dot(sums, &signs) / spread.max(f64::MIN_POSITIVE))
    }

    /// The symbol that most often followed the `n - 1` of `context`. It is ambiguous if another did as
    /// often.
    pub fn after(&self, context: &[impl Symbol]) -> Result<Cleanup<M::Distance>> {
        Ok(self.after_each(&[context])?[0])
    }

    /// The same for each of `contexts`.
    pub fn after_each<S: Symbol>(
        &self,
        contexts: &[impl AsRef<[S]>],
    ) -> Result<Vec<Cleanup<M::Distance>>> {
        let slots = contexts.iter().map(AsRef::as_ref).map(|context| {
            let length = self.n() - 1;
            require!(
                context.len() == length,
                "a context has {length} symbols, not {}",
                context.len()
            );
            self.book().indices(context)
        });
        self.bundle.answers(slots.collect::<Result<_>>()?)
    }

    /// These n-grams and those of another stream.
    pub fn add(&self, symbols: &[impl Symbol]) -> Result<Self> {
        let mut parts = self.bundle.parts()?;
        parts.terms.extend(counted(self.book(), symbols, self.n())?);
        parts.bundle().map(Self::of)
    }

    /// These n-grams without those of a stream, which have to be there.
    pub fn remove(&self, symbols: &[impl Symbol]) -> Result<Self> {
        let mut parts = self.bundle.parts()?;
        for (term, count) in counted(self.book(), symbols, self.n())? {
            let place = parts.terms.binary_search_by(|(other, _)| other.cmp(&term)).ok();
            let Some(at) = place.filter(|&at| parts.terms[at].1 >= count) else {
                let gram =
                    term.slot.iter().chain([&term.item]).map(|&item| label(self.book(), item));
                return Err(invalid!(
                    "the n-gram {} is not there that often",
                    Vec::from_iter(gram).join(" ")
                ));
            };
            parts.terms[at].1 -= count;
        }
        parts.terms.retain(|&(_, count)| count > 0);
        parts.bundle().map(Self::of)
    }
}

fn term(gram: &[usize]) -> Term {
    Term::new(&gram[..gram.len() - 1], gram[gram.len() - 1])
}

/// The different runs of `n` symbols, with their counts. An empty stream has none, but one that is too
/// short for a run is a mistake.
fn counted<M: Factorable>(
    book: &CodebookOf<M>,
    symbols: &[impl Symbol],
    n: usize,
) -> Result<Vec<(Term, u32)>> {
    require!(
        symbols.len() >= n || symbols.is_empty(),
        "{} symbols hold no run of {n}",
        symbols.len()
    );
    let (symbols, mut counts) = (book.indices(symbols)?, foldhash::HashMap::<_, u32>::default());
    for (gram, at) in symbols.windows(n).zip(0..) {
        counts.try_reserve(1).map_err(|_| memory::refused::<[usize; 6]>(counts.len() as u128))?;
        let count = counts.entry(gram).or_default();
        *count = count.saturating_add(1);
        if at % 65_536 == 65_535 {
            checkpoint()?;
        }
    }
    check_memory(counts.len(), 8 * n + 128)?;
    Ok(counts.into_iter().map(|(gram, count)| (term(gram), count)).collect())
}

pub(super) fn layout<M: Factorable>(book: &CodebookOf<M>, n: usize) -> Result<Layout> {
    check_range("n", n, 1..=M::rotations(book.dim())).map(|()| Layout::Ngrams { n })
}
