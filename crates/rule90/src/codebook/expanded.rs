//! Small seeded codebooks, kept whole for a while. A scan of seeds has a fixed cost of microseconds,
//! in which hundreds of stored vectors are compared.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::sync::{Arc, Weak};

use rule90_core::bits;

use super::{Codebook, Derived};
use crate::Result;

/// The most items, and the most bytes of them.
const MOST_ITEMS: usize = 400;
const MOST_BYTES: usize = 512 << 10;
/// Items that are expanded in the time that a scan of seeds spends on one query.
const ITEMS_A_QUERY: usize = 100;
/// How many codebooks a thread keeps.
const KEPT: usize = 8;

thread_local! {
    /// The latest first. What is derived from a codebook changes with its items, so it names them.
    static RECENT: RefCell<VecDeque<(Weak<Derived>, Option<Codebook>)>> = RefCell::default();
}

impl Codebook {
    /// The same items as stored vectors, if they are grown and `queries` are scanned faster that way.
    pub(crate) fn expanded_for(&self, queries: usize) -> Result<Option<Self>> {
        let most = MOST_ITEMS.min(MOST_BYTES / (8 * bits::padded_words(self.dim())));
        if self.growth().is_none() || self.len() > most {
            return Ok(None);
        }
        let seen = RECENT.with_borrow_mut(|recent| {
            let at =
                recent.iter().position(|(owner, _)| owner.as_ptr() == Arc::as_ptr(&self.derived));
            recent.remove(at?).map(|(_, stored)| stored)
        });
        // Unless it pays at once, expanding waits until the codebook has come back.
        let stored = match seen {
            Some(Some(stored)) => Some(stored),
            None if self.len().div_ceil(ITEMS_A_QUERY) > queries => None,
            _ => Some(Self::from_vectors(self.select_all()?)?),
        };
        RECENT.with_borrow_mut(|recent| {
            recent.truncate(KEPT - 1);
            recent.push_front((Arc::downgrade(&self.derived), stored.clone()));
        });
        Ok(stored)
    }
}
