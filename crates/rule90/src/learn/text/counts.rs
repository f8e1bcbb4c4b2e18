//! The table of n-gram counts, whose size is capped.

use std::sync::Arc;

use super::class::{Class, ENTRY_BYTES};
use crate::runtime::memory;
use crate::{Result, limits};

/// A copy shares each class until it counts in it.
#[derive(Clone, Debug, Default)]
pub(super) struct Counts {
    pub classes: Vec<Arc<Class>>,
    len: usize,
}

impl Counts {
    /// Counts `seeds` under `class`, within `cap` entries. Notes the classes that this changes.
    pub fn add(
        &mut self,
        class: usize,
        mut seeds: &[u64],
        cap: usize,
        changed: &mut [bool],
    ) -> Result<()> {
        while !seeds.is_empty() {
            if self.len >= cap {
                changed[self.halve_largest()?] = true;
            }
            // No more than are sure to fit, so that room is made at the same n-gram however the
            // text was cut.
            let run;
            (run, seeds) = seeds.split_at(seeds.len().min(cap - self.len));
            let before = self.classes[class].len();
            Class::add(&mut self.classes[class], run)?;
            self.len += self.classes[class].len() - before;
            changed[class] = true;
        }
        Ok(())
    }

    /// The entries as a file lists them.
    fn list(&self) -> Result<Listed> {
        let mut listed = Listed::default();
        memory::reserve(&mut listed.seeds, self.len)?;
        memory::reserve(&mut listed.counts, self.len)?;
        for class in &self.classes {
            let mut entries = Vec::new();
            memory::reserve(&mut entries, class.len())?;
            entries.extend(class.entries());
            entries.sort_unstable_by_key(|&(seed, _)| seed);
            listed.sizes.push(entries.len() as u64);
            listed.seeds.extend(entries.iter().map(|entry| entry.0));
            listed.counts.extend(entries.iter().map(|entry| entry.1));
        }
        Ok(listed)
    }

    /// Drops the rarer half of the largest class, so that a small or late class keeps its share.
    fn halve_largest(&mut self) -> Result<usize> {
        let largest = (0..self.classes.len()).max_by_key(|&class| self.classes[class].len());
        let largest = largest.expect("a full table has a class");
        let half = self.classes[largest].halved()?;
        self.len -= self.classes[largest].len() - half.len();
        self.classes[largest] = Arc::new(half);
        Ok(largest)
    }
}

/// The entries of each class in turn, by their seeds.
#[derive(Debug, Default, PartialEq)]
pub(super) struct Listed {
    pub sizes: Vec<u64>,
    pub seeds: Vec<u64>,
    pub counts: Vec<u64>,
}

/// A model's counts. Those from a file are not hashed until training goes on, as it seldom does.
#[derive(Clone, Debug)]
pub(super) enum Kept {
    Hashed(Counts),
    Listed(Arc<Listed>),
}

impl Kept {
    pub fn len(&self) -> usize {
        match self {
            Self::Hashed(counts) => counts.len,
            Self::Listed(listed) => listed.seeds.len(),
        }
    }

    pub fn listed(&self) -> Result<Arc<Listed>> {
        match self {
            Self::Hashed(counts) => counts.list().map(Arc::new),
            Self::Listed(listed) => Ok(listed.clone()),
        }
    }

    pub fn hashed(&self) -> Result<Counts> {
        let listed = match self {
            Self::Hashed(counts) => return Ok(counts.clone()),
            Self::Listed(listed) => listed,
        };
        limits::check_memory(self.len(), ENTRY_BYTES)?;
        let mut entries = listed.seeds.iter().copied().zip(listed.counts.iter().copied());
        let class = |&size: &u64| Arc::new(Class::from_iter(entries.by_ref().take(size as usize)));
        let classes = Vec::from_iter(listed.sizes.iter().map(class));
        Ok(Counts { len: classes.iter().map(|class| class.len()).sum(), classes })
    }
}

impl PartialEq for Kept {
    fn eq(&self, other: &Self) -> bool {
        matches!((self.listed(), other.listed()), (Ok(own), Ok(other)) if own == other)
    }
}
