//! The best matches that a scan has met so far.

use rule90_core::Match;

use crate::Result;
use crate::runtime::memory;

/// Which matches a search is after.
#[derive(Clone, Copy, Debug)]
pub struct Wanted {
    /// At most this many, the nearest.
    pub count: usize,
    /// None farther than this.
    pub radius: u32,
    /// None more than this behind the nearest.
    pub slack: u32,
    /// Those at most this far behind the last of the `count` too, where distances are only estimates.
    pub margin: u32,
}

impl Wanted {
    pub fn nearest(count: usize) -> Self {
        Self { count, radius: u32::MAX, slack: u32::MAX, margin: 0 }
    }

    /// What the lists of one query take, where each of some `threads` keeps its own.
    pub fn bytes_a_query(self, threads: usize) -> usize {
        64 * (if self.count < usize::MAX { self.count } else { 0 } + 2) * threads
    }
}

/// Matches pile up in any order, and are cut down to the best now and then. That costs far less
/// than keeping them in a heap.
#[derive(Clone, Debug)]
pub(crate) struct Shortlist {
    pub wanted: Wanted,
    matches: Vec<Match>,
    /// No match past this distance can make the list.
    bound: u32,
    /// The length at which the list is next cut down.
    full: usize,
}

/// The order of matches as one number, which compares without a branch. Scanned indices fit 32 bits.
fn rank(each: &Match) -> u64 {
    u64::from(each.distance) << 32 | each.index as u64
}

impl Shortlist {
    pub fn new(wanted: Wanted) -> Self {
        Self { wanted, matches: Vec::new(), bound: wanted.radius, full: wanted.count }
    }

    pub fn bound(&self) -> u32 {
        self.bound
    }

    /// How many matches it holds for now.
    pub fn held(&self) -> usize {
        self.matches.len()
    }

    /// Takes note that there is an item at `distance`, which will be offered later.
    pub fn expect(&mut self, distance: u32) {
        let slack = if self.wanted.count == 1 { self.wanted.margin } else { self.wanted.slack };
        self.bound = self.bound.min(distance.saturating_add(slack));
    }

    #[inline]
    pub fn offer(&mut self, new: Match) -> Result<()> {
        if new.distance <= self.bound {
            if self.matches.len() == self.matches.capacity() {
                memory::reserve(&mut self.matches, self.wanted.count.min(12) * 2)?;
            }
            self.matches.push(new);
            self.expect(new.distance);
            if self.matches.len() == self.full {
                self.cut();
            }
        }
        Ok(())
    }

    /// Offers the items from `first` on. Most runs of them are passed over without a branch for each.
    pub fn offer_all(&mut self, distances: &[u32], first: usize) -> Result<()> {
        for (run, first) in distances.chunks(32).zip((first..).step_by(32)) {
            if run.iter().fold(false, |any, &distance| any | (distance <= self.bound)) {
                let mut matches = run.iter().zip(first..);
                matches.try_for_each(|(&distance, index)| self.offer(Match { distance, index }))?;
            }
        }
        Ok(())
    }

    fn cut(&mut self) {
        let Wanted { count, margin, .. } = self.wanted;
        let (_, last, _) = self.matches.select_nth_unstable_by_key(count - 1, rank);
        self.bound = self.bound.min(last.distance.saturating_add(margin));
        match margin {
            0 => self.matches.truncate(count),
            _ => self.matches.retain(|each| each.distance <= self.bound),
        }
        self.full = self.matches.len() + 8 + self.matches.len() / 2;
    }

    /// For each query, the best matches in the lists of all `threads`, the nearest first.
    pub fn merge(mut threads: impl Iterator<Item = Vec<Self>>) -> Result<Vec<Vec<Match>>> {
        let mut merged = threads.next().unwrap_or_default();
        for lists in threads {
            for (merged, list) in merged.iter_mut().zip(lists) {
                list.into_sorted().into_iter().try_for_each(|each| merged.offer(each))?;
            }
        }
        Ok(merged.into_iter().map(Self::into_sorted).collect())
    }

    /// The matches, the nearest first.
    pub fn into_sorted(mut self) -> Vec<Match> {
        self.matches.retain(|each| each.distance <= self.bound);
        self.matches.sort_unstable_by_key(rank);
        if self.wanted.margin == 0 {
            self.matches.truncate(self.wanted.count);
        }
        self.matches
    }
}
