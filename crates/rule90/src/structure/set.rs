//! Sets: the bundle of the members.

use std::sync::Arc;

use super::bundle::{Bundle, Parts};
use super::layout::{Layout, Term};
use super::{Total, label};
use crate::{CodebookOf, Factorable, Hypervector, Kind, Result, Symbol};

/// Some items of a codebook, in no order.
///
/// ```
/// use rule90::{Codebook, Growth, structure::Set};
///
/// let foods = Codebook::from_names(["fig", "kale", "pear", "rice"], Growth::default(), 0)?;
/// let fruit = Set::new(&foods, &["pear", "fig"])?;
/// assert_eq!(fruit.contains(&["fig", "kale"])?, [true, false]);
/// assert_eq!(Set::from_vector(&foods, fruit.vector().clone())?.members()?, [0, 2]);
/// # Ok::<(), rule90::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Set<M: Factorable = Hypervector> {
    pub(super) bundle: Arc<Bundle<M>>,
}

fn terms<M: Factorable>(book: &CodebookOf<M>, symbols: &[impl Symbol]) -> Result<Vec<Term>> {
    Ok(book.indices(symbols)?.into_iter().map(|item| Term::new([], item)).collect())
}

impl<M: Factorable> Set<M> {
    /// The set of `members`; repeats count once.
    pub fn new(book: &CodebookOf<M>, members: &[impl Symbol]) -> Result<Self> {
        Parts::new(Layout::Set, [book; 2], terms(book, members)?).bundle().map(Self::of)
    }

    /// The set that `vector` holds, which may be a noisy copy.
    pub fn from_vector(book: &CodebookOf<M>, vector: impl Into<Total<M>>) -> Result<Self> {
        Bundle::unread(Layout::Set, [book; 2], vector.into()).map(Self::of)
    }

    /// Whether each symbol is vouched for as a member.
    pub fn contains(&self, symbols: &[impl Symbol]) -> Result<Vec<bool>> {
        let (book, bundle) = (self.book(), &self.bundle);
        let terms = terms(book, symbols)?;
        if !self.is_read() {
            // Among random items, one that stands out is a member whatever the others are.
            let (limit, is_random) =
                (bundle.limit(book)?, ![Kind::Stored, Kind::Seeded].contains(&book.kind()));
            let clear =
                Vec::from_iter(bundle.distances(&terms)?.into_iter().map(|each| each <= limit));
            if is_random && !clear.contains(&false) || !bundle.is_within_reach() {
                return Ok(clear);
            }
        }
        let contents = bundle.contents()?;
        Ok(terms.iter().map(|term| contents.has(&[], term.item)).collect())
    }

    /// The indices of the members that are vouched for, the lowest first.
    pub fn members(&self) -> Result<Vec<usize>> {
        Ok(self.bundle.contents()?.found().map(|entry| entry.term.item).collect())
    }

    /// This set and `symbols`.
    pub fn add(&self, symbols: &[impl Symbol]) -> Result<Self> {
        let mut parts = self.bundle.parts()?;
        parts.terms.extend(terms(self.book(), symbols)?.into_iter().map(|term| (term, 1)));
        parts.bundle().map(Self::of)
    }

    /// This set without `symbols`, which have to be members.
    pub fn remove(&self, symbols: &[impl Symbol]) -> Result<Self> {
        let (mut parts, mut items) = (self.bundle.parts()?, self.book().indices(symbols)?);
        for (&item, is_member) in items.iter().zip(self.contains(&items)?) {
            require!(is_member, "{} is not in the set", label(self.book(), item));
        }
        items.sort_unstable();
        parts.remove(|term| items.binary_search(&term.item).is_ok());
        parts.bundle().map(Self::of)
    }

    /// The members of either set.
    pub fn union(&self, other: &Self) -> Result<Self> {
        self.add(&self.members_of(other)?)
    }

    /// The members of both.
    pub fn intersection(&self, other: &Self) -> Result<Self> {
        self.filtered(other, true)
    }

    /// The members that `other` lacks.
    pub fn difference(&self, other: &Self) -> Result<Self> {
        self.filtered(other, false)
    }

    fn filtered(&self, other: &Self, keeps_shared: bool) -> Result<Self> {
        let (others, mut parts) = (self.members_of(other)?, self.bundle.parts()?);
        parts.remove(|term| others.binary_search(&term.item).is_ok() != keeps_shared);
        parts.bundle().map(Self::of)
    }

    fn members_of(&self, other: &Self) -> Result<Vec<usize>> {
        require!(self.book() == other.book(), "the sets have different codebooks");
        Ok(other.bundle.parts()?.terms.into_iter().map(|(term, _)| term.item).collect())
    }
}
