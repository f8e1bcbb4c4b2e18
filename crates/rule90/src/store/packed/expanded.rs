//! Small seeded codebooks, kept whole for a while. A scan of seeds has a fixed cost of microseconds,
//! in which hundreds of stored vectors are compared.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::sync::{Arc, Weak};

use rule90_core::bits;

use crate::store::{Items, Store};
use crate::{Hypervector, Result};

/// The most items, and the most bytes of them.
const MOST_ITEMS: usize = 400;
const MOST_BYTES: usize = 512 << 10;
/// Items that are expanded in the time that a scan of seeds spends on one query.
const ITEMS_A_QUERY: usize = 100;
/// How many codebooks a thread keeps.
const KEPT: usize = 8;

/// Items get a new cache whenever they change, so its address tells them apart.
type Identity = Weak<<Hypervector as Store>::Cache>;

thread_local! {
    /// The latest first.
    static RECENT: RefCell<VecDeque<(Identity, Option<Items<Hypervector>>)>> = RefCell::default();
}

impl Items<Hypervector> {
    /// The same items as stored vectors, if they are grown and `queries` are scanned faster that way.
    pub(super) fn expanded_for(&self, queries: usize) -> Result<Option<Self>> {
        let most = MOST_ITEMS.min(MOST_BYTES / (8 * bits::padded_words(self.dim())));
        if self.are_stored() || self.len() > most {
            return Ok(None);
        }
        let seen = RECENT.with_borrow_mut(|recent| {
            let at =
                recent.iter().position(|(owner, _)| owner.as_ptr() == Arc::as_ptr(&self.cache));
            recent.remove(at?).map(|(_, stored)| stored)
        });
        // Unless it pays at once, expanding waits until the codebook has come back.
        let stored = match seen {
            Some(Some(stored)) => Some(stored),
            None if self.len().div_ceil(ITEMS_A_QUERY) > queries => None,
            _ => Some(Self::of_vectors(self.all()?)),
        };
        RECENT.with_borrow_mut(|recent| {
            recent.truncate(KEPT - 1);
            recent.push_front((Arc::downgrade(&self.cache), stored.clone()));
        });
        Ok(stored)
    }
}
