//! Symbolic data structures, each held in one vector of any model.
//!
//! Each is a bundle of terms that are bound and permuted from a codebook's items. A query undoes
//! one term and cleans up what is left, so its answer says whether it was found. None changes once
//! it is made. To save one, convert it to a [`Structure`].

mod file;
mod ngrams;
mod record;
mod sequence;
mod set;
mod tree;

use std::ops::Range;

use crate::model::{Distance, ROUNDING};
use crate::runtime::checkpoint;
use crate::verdict::{Cleanup, Judge, Queries};
use crate::{CodebookOf, Factorable, Hypervector, Result};

pub use ngrams::Ngrams;
pub use record::Record;
pub use sequence::Sequence;
pub use set::Set;
pub use tree::{FoundPath, Tree};

/// Components of terms that are made at a time.
const BATCH_COMPONENTS: usize = 1 << 22;

macro_rules! structures {
    ($($kind:ident),+) => {
        /// Any of the structures, as a file holds it.
        #[derive(Clone, Debug, PartialEq)]
        pub enum Structure<M: Factorable = Hypervector> {
            $(#[doc = concat!("A [`", stringify!($kind), "`].")] $kind($kind<M>)),+
        }

        impl<M: Factorable> Structure<M> {
            /// The vector that holds it all.
            pub fn vector(&self) -> &M {
                match self { $(Self::$kind(each) => each.vector()),+ }
            }

            /// The codebook of its symbols; for a record, of its fillers.
            pub fn book(&self) -> &CodebookOf<M> {
                match self { $(Self::$kind(each) => each.book()),+ }
            }

            /// The name of its type.
            pub fn kind(&self) -> &'static str {
                match self { $(Self::$kind(_) => stringify!($kind)),+ }
            }
        }

        $(
            impl<M: Factorable> $kind<M> {
                /// The vector that holds it all.
                pub fn vector(&self) -> &M {
                    &self.vector
                }

                /// The codebook of its symbols; for a record, of its fillers.
                pub fn book(&self) -> &CodebookOf<M> {
                    &self.book
                }
            }

            impl<M: Factorable> From<$kind<M>> for Structure<M> {
                fn from(structure: $kind<M>) -> Self {
                    Self::$kind(structure)
                }
            }
        )+
    };
}
structures!(Set, Record, Sequence, Ngrams, Tree);

/// Splits `count` vectors into runs that take little memory.
fn batches(count: usize, dim: usize) -> impl Iterator<Item = Range<usize>> {
    let batch = (BATCH_COMPONENTS / dim.max(512)).max(1);
    (0..count).step_by(batch).map(move |first| first..count.min(first + batch))
}

/// The bundle of `count` terms, which `terms` makes a run at a time.
fn bundle_of<M: Judge>(
    count: usize,
    dim: usize,
    terms: impl Fn(Range<usize>) -> Result<M>,
) -> Result<M> {
    require!(count > 0, "a structure cannot be empty: no vector stands for nothing");
    if batches(count, dim).nth(1).is_none() {
        return terms(0..count)?.bundle();
    }
    M::bundle_all(dim, batches(count, dim).map(|run| checkpoint().and_then(|()| terms(run))))
}

/// Checks that `vector` can hold a structure over `book`.
fn check_vector<M: Judge>(book: &CodebookOf<M>, vector: &M) -> Result<()> {
    require!(vector.len() == 1, "a structure is one vector, not a batch of {}", vector.len());
    book.items().check_queries(vector)
}

/// The items that were unbound from a structure as `terms`.
fn clean_up<M: Judge>(book: &CodebookOf<M>, terms: &M) -> Result<Vec<Cleanup<M::Distance>>> {
    M::clean_up(book.items(), terms, Queries::Structure)
}

/// Whether a term that was read with the item `key` of `book` really has that item, and not one that
/// resembles it. `unbound` gives the structure without the term's other factors.
fn has_key<M: Judge>(
    book: &CodebookOf<M>,
    key: usize,
    unbound: impl FnOnce() -> Result<M>,
) -> Result<bool> {
    if !M::are_alike(book.items())? {
        return Ok(true);
    }
    let (unbound, own) = (unbound()?, book.item(key)?);
    let best = book.item(M::Distance::of(book.nearest(&unbound, 1)?[0][0]).0)?;
    let cosine = |a: &M, b: &M| a.similarity(b).map(|each| each[0]);
    // An absent key is only as close as its likeness to the best makes it.
    Ok(cosine(&own, &unbound)?
        >= cosine(&best, &unbound)? * cosine(&own, &best)?.midpoint(1.0) - ROUNDING)
}

/// One vector, rotated back by `shift`.
fn rotated_back<M: Judge>(vector: &M, shift: usize) -> Result<M> {
    let rotations = M::rotations(vector.dim());
    vector.bind_rotated(1, |_| std::iter::once((0, (rotations - shift % rotations) % rotations)))
}
