//! The terms of a structure, as they were given or as they were read from its vector.

use super::layout::Term;
use crate::verdict::Verdict;

pub(super) const SURE: Verdict = Verdict { found: true, ambiguous: false };

#[derive(Clone, Debug)]
pub(super) struct Entry {
    pub term: Term,
    /// How often it is there. The rival of an ambiguous term has zero.
    pub count: u32,
    pub verdict: Verdict,
}

#[derive(Clone, Debug)]
pub(super) struct Contents {
    /// In the order of their terms, each once.
    pub entries: Vec<Entry>,
    /// Whether they were given, or are all vouched for and make the vector again exactly.
    pub complete: bool,
}

impl Contents {
    /// Terms that are known, each with a count. The counts of equal ones add up, to at `most` so many.
    pub fn given(terms: impl IntoIterator<Item = (Term, u32)>, most: u32) -> Self {
        let entries = terms.into_iter().map(|(term, count)| Entry { term, count, verdict: SURE });
        let mut entries = Vec::from_iter(entries);
        entries.sort_unstable_by(|a, b| a.term.cmp(&b.term));
        entries.dedup_by(|next, kept| {
            let is_same = next.term == kept.term;
            kept.count = kept.count.saturating_add(u32::from(is_same) * next.count).min(most);
            is_same
        });
        Self { entries, complete: true }
    }

    pub fn in_slot(&self, slot: &[usize]) -> &[Entry] {
        let rest = &self.entries[self.entries.partition_point(|entry| *entry.term.slot < *slot)..];
        &rest[..rest.partition_point(|entry| entry.term.slot == slot)]
    }

    /// Whether the term is vouched for.
    pub fn has(&self, slot: &[usize], item: usize) -> bool {
        let entries = self.in_slot(slot);
        let place = entries.binary_search_by_key(&item, |entry| entry.term.item);
        place.is_ok_and(|at| entries[at].verdict.found)
    }

    /// The entries that are vouched for.
    pub fn found(&self) -> impl Iterator<Item = &Entry> {
        self.entries.iter().filter(|entry| entry.verdict.found)
    }
}

/// The first of the commonest `entries`, of those that are vouched for if any is. It is ambiguous if
/// another is as common.
pub(super) fn best<'a>(
    entries: impl Iterator<Item = &'a Entry> + Clone,
) -> Option<(&'a Term, Verdict)> {
    let rank = |entry: &Entry| (entry.verdict.found, entry.count);
    let best =
        entries.clone().reduce(|best, next| if rank(next) > rank(best) { next } else { best })?;
    let ambiguous = match best.verdict.found {
        true => entries.filter(|entry| rank(entry) == rank(best)).count() > 1,
        false => entries.clone().any(|entry| entry.verdict.ambiguous),
    };
    Some((&best.term, Verdict { ambiguous, ..best.verdict }))
}
