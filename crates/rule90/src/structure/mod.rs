//! Symbolic data structures, each held in one binary vector.
//!
//! Each is a bundle of terms that are bound and permuted from a codebook's items. A query undoes
//! one term and cleans up what is left, so its answer says whether it was found. None changes once
//! it is made. To save one, convert it to a [`Structure`].

pub(crate) mod file;
mod ngrams;
mod record;
mod sequence;
mod set;
mod tree;

use std::ops::Range;

pub use ngrams::Ngrams;
pub use record::Record;
pub use sequence::Sequence;
pub use set::Set;
pub use tree::{FoundPath, Tree};

use crate::runtime::checkpoint;
use crate::{Accumulator, Codebook, Hypervector, Result};

/// Bits of terms that are made at a time.
const BATCH_BITS: usize = 1 << 22;

macro_rules! structures {
    ($($kind:ident),+) => {
        /// Any of the structures, as a file holds it.
        #[derive(Clone, Debug, PartialEq)]
        pub enum Structure {
            $(#[doc = concat!("A [`", stringify!($kind), "`].")] $kind($kind)),+
        }

        impl Structure {
            /// The vector that holds it all.
            pub fn vector(&self) -> &Hypervector {
                match self { $(Self::$kind(each) => each.vector()),+ }
            }

            /// The codebook of its symbols; for a record, of its fillers.
            pub fn book(&self) -> &Codebook {
                match self { $(Self::$kind(each) => each.book()),+ }
            }

            /// The name of its type.
            pub fn kind(&self) -> &'static str {
                match self { $(Self::$kind(_) => stringify!($kind)),+ }
            }
        }

        $(
            impl $kind {
                /// The vector that holds it all.
                pub fn vector(&self) -> &Hypervector {
                    &self.vector
                }

                /// The codebook of its symbols; for a record, of its fillers.
                pub fn book(&self) -> &Codebook {
                    &self.book
                }
            }

            impl From<$kind> for Structure {
                fn from(structure: $kind) -> Self {
                    Self::$kind(structure)
                }
            }
        )+
    };
}
structures!(Set, Record, Sequence, Ngrams, Tree);

/// Splits `count` vectors into runs that take little memory.
fn batches(count: usize, dim: usize) -> impl Iterator<Item = Range<usize>> {
    let batch = (BATCH_BITS / dim.max(512)).max(1);
    (0..count).step_by(batch).map(move |first| first..count.min(first + batch))
}

/// The bundle of `count` terms, which `terms` makes a run at a time.
fn bundle_of(
    count: usize,
    dim: usize,
    terms: impl Fn(Range<usize>) -> Result<Hypervector>,
) -> Result<Hypervector> {
    require!(count > 0, "a structure cannot be empty: no vector stands for nothing");
    if batches(count, dim).nth(1).is_none() {
        return terms(0..count)?.bundle();
    }
    let mut sum = Accumulator::new(dim)?;
    for run in batches(count, dim) {
        sum.add(&terms(run)?)?;
        checkpoint()?;
    }
    sum.bundle()
}

/// Checks that `vector` can hold a structure over `book`.
fn check_vector(book: &Codebook, vector: &Hypervector) -> Result<()> {
    require!(vector.len() == 1, "a structure is one vector, not a batch of {}", vector.len());
    book.check_queries(vector)
}
