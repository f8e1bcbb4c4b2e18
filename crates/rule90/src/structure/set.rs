//! Sets: the bundle of the members.

use super::{batches, bundle_of, check_vector};
use crate::model::Distance;
use crate::runtime::{checkpoint, memory};
use crate::verdict::Queries;
use crate::{CodebookOf, Factorable, Hypervector, Result, Symbol};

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
pub struct Set<M: Factorable = Hypervector> {
    pub(super) book: CodebookOf<M>,
    pub(super) vector: M,
    /// The greatest distance from the vector at which an item counts as a member.
    pub(super) reach: M::Distance,
}

impl<M: Factorable> Set<M> {
    /// The set of `members`; repeats count once. It is refused if they cannot all be told from
    /// the other items.
    pub fn new(book: &CodebookOf<M>, members: &[impl Symbol]) -> Result<Self> {
        let mut members = book.indices(members)?;
        members.sort_unstable();
        members.dedup();
        let vector = bundle_of(members.len(), book.dim(), |run| book.select(&members[run]))?;
        let mut set = Self::from_vector(book, vector)?;
        let farthest = set.distances(&members)?.into_iter();
        let farthest =
            farthest.reduce(|a, b| if a < b { b } else { a }).expect("there is a member");
        // Chance could bring another item this close, so a scan has to show that it did not.
        // So could a likeness among the user's own vectors.
        if farthest > set.reach || (book.growth().is_none() && set.members()? != members) {
            set.reach = farthest;
            require!(
                set.members()? == members,
                "{} members are too many to tell from other items at the dimension {}: raise that, \
                 or use items that are less alike",
                members.len(),
                book.dim()
            );
        }
        Ok(set)
    }

    /// The set that `vector` holds, which may be a noisy copy: the items that are closer to it than
    /// chance allows.
    pub fn from_vector(book: &CodebookOf<M>, vector: M) -> Result<Self> {
        check_vector(book, &vector)?;
        Ok(Self {
            book: book.clone(),
            vector,
            reach: M::limit(book.items(), book.len(), Queries::Anywhere)?,
        })
    }

    /// Whether each symbol is a member.
    pub fn contains(&self, symbols: &[impl Symbol]) -> Result<Vec<bool>> {
        let distances = self.distances(&self.book.indices(symbols)?)?;
        Ok(distances.into_iter().map(|distance| distance <= self.reach).collect())
    }

    /// The indices of the members, the lowest first.
    pub fn members(&self) -> Result<Vec<usize>> {
        let near = self.book.within(&self.vector, self.reach)?;
        let mut members: Vec<usize> =
            near[0].iter().map(|&member| M::Distance::of(member).0).collect();
        members.sort_unstable();
        Ok(members)
    }

    fn distances(&self, indices: &[usize]) -> Result<Vec<M::Distance>> {
        let mut distances = Vec::new();
        memory::reserve(&mut distances, indices.len())?;
        for run in batches(indices.len(), self.book.dim()) {
            distances.extend(self.book.select(&indices[run])?.distances(&self.vector)?);
            checkpoint()?;
        }
        Ok(distances)
    }
}
