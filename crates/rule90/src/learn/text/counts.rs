//! The table of n-gram counts, whose size is capped.

use std::cmp::Reverse;
use std::sync::Arc;

/// How often each n-gram, known by its seed, was met under one label.
pub(super) type Class = foldhash::HashMap<u64, u64>;

/// A copy shares each class until it counts in it.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Counts {
    pub classes: Vec<Arc<Class>>,
    len: usize,
}

impl Counts {
    pub fn from_classes(classes: Vec<Arc<Class>>) -> Self {
        Self { len: classes.iter().map(|class| class.len()).sum(), classes }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    /// Counts `seeds` under `class`, within `cap` entries. Notes the classes that this changes.
    pub fn add(&mut self, class: usize, mut seeds: &[u64], cap: usize, changed: &mut [bool]) {
        while !seeds.is_empty() {
            if self.len >= cap {
                changed[self.halve_largest()] = true;
            }
            // No more than are sure to fit, so that room is made at the same n-gram however the
            // text was cut.
            let run;
            (run, seeds) = seeds.split_at(seeds.len().min(cap - self.len));
            let table = Arc::make_mut(&mut self.classes[class]);
            let before = table.len();
            run.iter().for_each(|&seed| *table.entry(seed).or_default() += 1);
            self.len += table.len() - before;
            changed[class] = true;
        }
    }

    /// Drops the rarer half of the largest class, so that a small or late class keeps its share.
    fn halve_largest(&mut self) -> usize {
        let largest = (0..self.classes.len()).max_by_key(|&class| self.classes[class].len());
        let largest = largest.expect("a full table has a class");
        let entries = self.classes[largest].iter().map(|(&seed, &count)| (Reverse(count), seed));
        let mut entries: Vec<_> = entries.collect();
        let kept = entries.len() / 2;
        entries.select_nth_unstable(kept);
        self.len -= entries.len() - kept;
        let entries = entries[..kept].iter().map(|&(Reverse(count), seed)| (seed, count));
        self.classes[largest] = Arc::new(entries.collect());
        largest
    }
}
