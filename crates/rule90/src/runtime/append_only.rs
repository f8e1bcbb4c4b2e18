//! A list that only grows, so that its clones can share its memory.

#![allow(unsafe_code)]

use std::ops::Deref;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::memory;
use crate::Result;

/// A list whose clones are the first so many entries of one buffer. The longest appends in place,
/// where the others do not look. Any other moves to a new buffer first, as does one that is full.
///
/// Each buffer has an `Extra` of its own, for what is worked out from its entries.
pub(crate) struct AppendOnly<T, Extra = ()> {
    buffer: Arc<Buffer<T, Extra>>,
    /// The buffer's entries before this place are written, and never change.
    len: usize,
}

struct Buffer<T, Extra> {
    /// Owns the memory, which is only reached through `start`.
    owner: Vec<T>,
    start: *mut T,
    /// The length of the longest clone.
    claimed: AtomicUsize,
    extra: Extra,
}

// SAFETY: `start` points into `owner`, which goes with it.
unsafe impl<T: Send, Extra: Send> Send for Buffer<T, Extra> {}
// SAFETY: each entry is written once, by the thread that claimed it, before any list includes it.
unsafe impl<T: Send + Sync, Extra: Sync> Sync for Buffer<T, Extra> {}

impl<T: Copy, Extra: Default> AppendOnly<T, Extra> {
    /// Adds `more` at the end, all or none.
    pub fn append(&mut self, more: &[T]) -> Result<()> {
        let (Buffer { start, claimed, .. }, total) = (&*self.buffer, self.len + more.len());
        if total <= self.capacity()
            && claimed.compare_exchange(self.len, total, Relaxed, Relaxed).is_ok()
        {
            // SAFETY: the places are within the capacity. No list includes them yet, and the claim
            // keeps every other clone from writing there.
            unsafe { start.add(self.len).copy_from_nonoverlapping(more.as_ptr(), more.len()) };
            self.len = total;
        } else if !more.is_empty() {
            *self = Self::joined(self, more)?;
        }
        Ok(())
    }

    /// A list of `first` and then `more`, with room to grow.
    pub fn joined(first: &[T], more: &[T]) -> Result<Self> {
        let mut entries = memory::with_capacity(first.len() + more.len().max(first.len() / 2))?;
        entries.extend_from_slice(first);
        entries.extend_from_slice(more);
        Ok(entries.into())
    }

    /// The length that the buffer has room for.
    pub fn capacity(&self) -> usize {
        self.buffer.owner.capacity()
    }

    pub fn extra(&self) -> &Extra {
        &self.buffer.extra
    }
}

impl<T, Extra: Default> From<Vec<T>> for AppendOnly<T, Extra> {
    fn from(mut owner: Vec<T>) -> Self {
        let (start, len) = (owner.as_mut_ptr(), owner.len());
        let buffer = Buffer { owner, start, claimed: len.into(), extra: Extra::default() };
        Self { buffer: Arc::new(buffer), len }
    }
}

impl<T, Extra> Clone for AppendOnly<T, Extra> {
    fn clone(&self) -> Self {
        Self { buffer: self.buffer.clone(), len: self.len }
    }
}

impl<T, Extra> Deref for AppendOnly<T, Extra> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        // SAFETY: these entries are written, and nothing writes to them again.
        unsafe { std::slice::from_raw_parts(self.buffer.start, self.len) }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn every_clone_behaves_as_a_list_of_its_own(steps: Vec<(u8, [u16; 3])>) {
            let mut pairs = vec![(AppendOnly::<u16>::from(Vec::new()), Vec::new())];
            for (choice, entries) in steps {
                let age = usize::from(choice / 4 % 3).min(pairs.len() - 1);
                let (mut list, mut plain) = pairs[pairs.len() - 1 - age].clone();
                let more = &entries[..usize::from(choice % 4)];
                list.append(more).unwrap();
                plain.extend_from_slice(more);
                pairs.push((list, plain));
            }
            prop_assert!(pairs.iter().all(|(list, plain)| **list == **plain));
        }
    }
}
