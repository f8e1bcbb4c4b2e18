//! Sets: the bundle of the members.

use super::{batches, bundle_of, check_vector};
use crate::{Codebook, Hypervector, Result, Symbol};

/// Some items of a codebook, in no order.
///
/// ```
/// use rule90::{Codebook, Growth, structure::Set};
///
/// let foods = Codebook::from_names(["fig", "kale", "pear", "rice"], Growth::default(), 0)?;
/// let fruit = Set::new(&foods, &["pear", "fig"])?;
/// assert_eq!(fruit.contains(&["fig", "kale"])?, [true, false]);
/// assert_eq!(fruit.members()?, [0, 2]);
/// # Ok::<(), rule90::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Set {
    pub(super) book: Codebook,
    pub(super) vector: Hypervector,
}

impl Set {
    /// The set of `members`; repeats count once. It is refused if it would lose any of them.
    pub fn new(book: &Codebook, members: &[impl Symbol]) -> Result<Self> {
        let mut members = book.indices(members)?;
        members.sort_unstable();
        members.dedup();
        let vector = bundle_of(members.len(), book.dim(), |run| book.select(&members[run]))?;
        let set = Self::from_vector(book, vector)?;
        require!(
            !set.contains(&members)?.contains(&false),
            "{} members are too many to tell from chance in {} bits: raise the dimension",
            members.len(),
            book.dim()
        );
        Ok(set)
    }

    /// The set that `vector` holds, which may be a noisy copy.
    pub fn from_vector(book: &Codebook, vector: Hypervector) -> Result<Self> {
        check_vector(book, &vector)?;
        Ok(Self { book: book.clone(), vector })
    }

    /// Whether each symbol is closer to the set than chance allows.
    pub fn contains(&self, symbols: &[impl Symbol]) -> Result<Vec<bool>> {
        let (symbols, mut held) = (self.book.indices(symbols)?, Vec::new());
        for run in batches(symbols.len(), self.book.dim()) {
            let distances = self.book.select(&symbols[run])?.hamming(&self.vector)?;
            held.extend(distances.into_iter().map(|distance| distance <= self.reach()));
        }
        Ok(held)
    }

    /// The indices of the members, the lowest first.
    pub fn members(&self) -> Result<Vec<usize>> {
        let near = self.book.within(&self.vector, self.reach())?;
        let mut members: Vec<usize> = near[0].iter().map(|member| member.index).collect();
        members.sort_unstable();
        Ok(members)
    }

    fn reach(&self) -> u32 {
        self.book.standard().limit()
    }
}
