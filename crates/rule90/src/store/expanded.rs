//! Small seeded codebooks, kept whole for a while. Growing them again for each query takes several
//! times as long as comparing with them.

use std::any::Any;
use std::cell::RefCell;
use std::collections::VecDeque;
use std::sync::{Arc, Weak};

use super::{Items, Store};
use crate::Result;

/// How many codebooks a thread keeps.
const KEPT: usize = 8;
/// The most bytes in one of any model but bits.
const MOST_BYTES: usize = 4 << 20;

/// Items get a new cache whenever they change, so its address tells them apart.
type Identity = Weak<dyn Any>;
/// The stored [`Items`] of any model, once there are some.
type Kept = Option<Box<dyn Any>>;

thread_local! {
    /// The latest first.
    static RECENT: RefCell<VecDeque<(Identity, Kept)>> = RefCell::default();
}

impl<M: Store> Items<M> {
    pub(super) fn is_small(&self) -> bool {
        self.len() <= MOST_BYTES / M::item_bytes(self.dim(), self.modulus())
    }

    /// The same items, which are stored if they are few, and this thread has met them lately.
    pub(crate) fn expanded_if_small(&self) -> Result<Self> {
        let stored =
            if self.is_small() && !self.are_stored() { self.expanded(false)? } else { None };
        Ok(stored.unwrap_or_else(|| self.clone()))
    }

    /// Grown items as stored vectors. Unless that `pays_at_once`, there are none until they come back.
    pub(super) fn expanded(&self, pays_at_once: bool) -> Result<Option<Self>> {
        let seen = RECENT.with_borrow_mut(|recent| {
            recent.retain(|(owner, _)| owner.strong_count() > 0);
            let is_own = |owner: &Identity| std::ptr::addr_eq(owner.as_ptr(), &*self.cache);
            recent.remove(recent.iter().position(|each| is_own(&each.0))?).map(|each| each.1)
        });
        let kept: Kept = match seen {
            Some(kept @ Some(_)) => kept,
            None if !pays_at_once => None,
            _ => Some(Box::new(Self::of_vectors(self.all()?))),
        };
        let stored = kept.as_deref().and_then(<dyn Any>::downcast_ref).cloned();
        RECENT.with_borrow_mut(|recent| {
            recent.truncate(KEPT - 1);
            recent.push_front((Arc::downgrade(&self.cache) as Identity, kept));
        });
        Ok(stored)
    }
}
