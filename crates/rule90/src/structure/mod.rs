//! Symbolic data structures, each held in one vector of any model.
//!
//! Each is a bundle of terms that are bound and permuted from a codebook's items. One that is built
//! from its contents keeps them, and its answers are exact. One that comes `from_vector` reads them
//! back, and says which it can vouch for. None changes once it is made: an edit returns a new one.
//! To save one, convert it to a [`Structure`].

mod bundle;
mod contents;
mod file;
mod graph;
mod layout;
mod machine;
mod ngrams;
mod reading;
mod record;
mod sequence;
mod set;
mod total;
mod tree;

use std::sync::Arc;

use self::bundle::Bundle;
use self::layout::Layout;
use crate::model::Bundling;
use crate::{CodebookOf, Factorable, Hypervector, Result};

pub use graph::Graph;
pub use machine::StateMachine;
pub use ngrams::Ngrams;
pub use record::Record;
pub use sequence::Sequence;
pub use set::Set;
pub use total::Total;
pub use tree::{FoundPath, Tree};

/// One term of a structure.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Listing {
    /// Where it is: a role, a position, the symbols before it, the turns to it with 0 for left and 1
    /// for right, the node that an edge leaves, or a state and a token. A set has none.
    pub keys: Vec<usize>,
    /// The item that is there.
    pub index: usize,
    /// How often it is there. The rival of an ambiguous term has zero.
    pub count: u32,
    /// Whether it is vouched for.
    pub found: bool,
    /// Whether the vector fits another reading as well.
    pub ambiguous: bool,
}

/// The methods that every structure has.
macro_rules! shared {
    ($rebuilt:expr) => {
        /// The vector that holds it all. For bits that keep their sums, it has their signs.
        pub fn vector(&self) -> &M {
            &self.bundle().vector
        }

        /// The codebook of its symbols: a record's fillers, a graph's nodes, a machine's states.
        pub fn book(&self) -> &CodebookOf<M> {
            self.bundle().book()
        }

        /// The sums or real values behind the vector, if it keeps them.
        pub fn sums(&self) -> Option<&[f64]> {
            self.bundle().sums.as_deref()
        }

        /// The same structure with the sums of its terms' signs, which hold more than their majority.
        /// The vector of a model that bundles by adding is that sum already.
        pub fn keeping_sums(&self) -> Result<Self> {
            require!(
                M::BUNDLING != Bundling::Nearest,
                "structures of the {} model cannot keep their sums",
                M::NAME
            );
            let parts = bundle::Parts { keeps_sums: true, ..self.bundle().parts()? };
            parts.bundle().map($rebuilt)
        }

        /// Whether its terms are at hand, so that no query has to read the vector.
        pub fn is_read(&self) -> bool {
            self.bundle().contents.get().is_some()
        }

        /// Whether its terms are all known: they were given, or they are vouched for and make its
        /// vector again exactly.
        pub fn is_complete(&self) -> Result<bool> {
            self.bundle().is_complete()
        }

        /// Its terms in order. Of a vector that is not read whole, some are only guesses.
        pub fn terms(&self) -> Result<Vec<Listing>> {
            self.bundle().listings()
        }
    };
}

macro_rules! structures {
    ($($kind:ident),+) => {
        /// Any of the structures, as a file or a record holds it.
        #[derive(Clone, Debug, PartialEq)]
        #[non_exhaustive]
        pub enum Structure<M: Factorable = Hypervector> {
            $(#[doc = concat!("A [`", stringify!($kind), "`].")] $kind($kind<M>)),+
        }

        impl<M: Factorable> Structure<M> {
            shared!(Self::of);

            /// The name of its type.
            pub fn kind(&self) -> &'static str {
                match self { $(Self::$kind(_) => stringify!($kind)),+ }
            }

            fn bundle(&self) -> &Bundle<M> {
                match self { $(Self::$kind(each) => each.bundle()),+ }
            }

            fn of(bundle: Arc<Bundle<M>>) -> Self {
                match bundle.layout { $(Layout::$kind { .. } => Self::$kind($kind::of(bundle))),+ }
            }
        }

        $(
            impl<M: Factorable> $kind<M> {
                shared!(Self::of);

                fn bundle(&self) -> &Bundle<M> {
                    &self.bundle
                }

                fn of(bundle: impl Into<Arc<Bundle<M>>>) -> Self {
                    Self { bundle: bundle.into() }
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
structures!(Set, Record, Sequence, Ngrams, Tree, Graph, StateMachine);

impl<M: Factorable> Structure<M> {
    /// The structure that `vector` holds, if that is of this kind, with these codebooks and settings.
    pub fn with_vector(&self, vector: impl Into<Total<M>>) -> Result<Self> {
        let Bundle { layout, books, .. } = self.bundle();
        Ok(Self::of(Bundle::unread(*layout, books.each_ref(), vector.into())?.into()))
    }
}

impl<M: Factorable> Bundle<M> {
    fn listings(&self) -> Result<Vec<Listing>> {
        let listings = self.contents()?.entries.iter().map(|entry| {
            let (layout::Term { slot, item }, verdict) = (&entry.term, entry.verdict);
            let is_loop = slot.is_empty() && matches!(self.layout, Layout::Graph { .. });
            let keys = if is_loop { vec![*item] } else { slot.clone() };
            Listing {
                keys,
                index: *item,
                count: entry.count,
                found: verdict.found,
                ambiguous: verdict.ambiguous,
            }
        });
        Ok(listings.collect())
    }
}

/// An item as a message calls it.
fn label<M: Factorable>(book: &CodebookOf<M>, index: usize) -> String {
    book.name(index).map_or_else(|| index.to_string(), |name| format!("{name:?}"))
}
