//! The best matches that a scan has met so far.

use std::collections::BinaryHeap;

use super::Match;
use crate::Result;
use crate::runtime::memory;

/// Which matches a search is after.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Wanted {
    /// At most this many, the nearest.
    pub count: usize,
    /// None farther than this.
    pub radius: u32,
    /// None more than this behind the nearest.
    pub slack: u32,
}

impl Wanted {
    pub fn nearest(count: usize) -> Self {
        Self { count, radius: u32::MAX, slack: u32::MAX }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Shortlist {
    wanted: Wanted,
    /// The worst match is on top.
    heap: BinaryHeap<Match>,
    /// No match past this distance can make the list.
    bound: u32,
}

impl Shortlist {
    pub fn new(wanted: Wanted) -> Self {
        Self { wanted, heap: BinaryHeap::new(), bound: wanted.radius }
    }

    /// An empty list that starts from this one's bound.
    pub fn emptied(&self) -> Self {
        Self { heap: BinaryHeap::new(), ..*self }
    }

    pub fn bound(&self) -> u32 {
        self.bound
    }

    pub fn offer(&mut self, new: Match) -> Result<()> {
        if new.distance > self.bound {
            return Ok(());
        }
        if self.heap.len() < self.wanted.count {
            if self.heap.len() == self.heap.capacity() {
                let mut list = std::mem::take(&mut self.heap).into_vec();
                memory::reserve(&mut list, 1)?;
                self.heap = list.into();
            }
            self.heap.push(new);
        } else if let Some(mut worst) = self.heap.peek_mut() {
            *worst = new.min(*worst);
        }
        self.bound = self.bound.min(new.distance.saturating_add(self.wanted.slack));
        if let Some(worst) = self.heap.peek().filter(|_| self.heap.len() == self.wanted.count) {
            self.bound = self.bound.min(worst.distance);
        }
        Ok(())
    }

    /// The matches, the nearest first.
    pub fn into_sorted(self) -> Vec<Match> {
        let mut matches = self.heap.into_vec();
        matches.retain(|each| each.distance <= self.bound);
        matches.sort_unstable();
        matches
    }
}
