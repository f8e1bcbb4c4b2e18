//! Answers from a structure's vector alone.
//!
//! A clear term that has no rival is read by itself. For anything else, all terms are read together,
//! once. Where the possible terms are too many for that, only those around the one asked for are.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::iter::once;

use super::bundle::{Bundle, back, batches, products, rotated};
use super::contents::{Contents, Entry, SURE, best};
use super::layout::{ITEMS, Layout, Term};
use crate::model::{Bundling, Distance};
use crate::runtime::{cost, lazily};
use crate::unbundle::{self, Slots};
use crate::verdict::{Cleanup, Queries, Verdict};
use crate::{CodebookOf, Factorable, Result};

/// The longest pass over all possible terms that one look-up starts, and that a listing does.
const LOOKUP_NANOS: f64 = 4e8;
const LISTING_NANOS: f64 = cost::BUDGET / 3.0;
/// The most slots around a term that are read, and the most leads that are followed from each.
const MOST_SLOTS: usize = 512;
const LEADS: usize = 8;
/// Items that are more similar than this are close neighbours.
const CLOSE: f32 = 0.45;
/// The levels of a tree above and below the end of a path that count as around it.
const LEVELS_AROUND: usize = 3;
/// The most paths that are tried for one leaf, in place of reading its whole tree.
const MOST_PATHS: f64 = 4096.0;

impl<M: Factorable> Bundle<M> {
    fn pass_nanos(&self) -> f64 {
        self.layout.slot_count(self.sizes()) * M::scoring_nanos(self.book().items())
    }

    /// Whether a look-up can go by all the contents.
    pub fn is_within_reach(&self) -> bool {
        let needs_all = matches!(self.layout, Layout::Graph { .. } | Layout::StateMachine);
        self.contents.get().is_some() || needs_all || self.pass_nanos() <= LOOKUP_NANOS
    }

    /// Whether the terms are all known. A vector that is too slow to read does not tell.
    pub fn is_complete(&self) -> Result<bool> {
        let can_tell = self.contents.get().is_some()
            || self.layout == Layout::Set
            || self.pass_nanos() <= LISTING_NANOS;
        Ok(can_tell && self.contents()?.complete)
    }

    /// All terms.
    pub fn contents(&self) -> Result<&Contents> {
        lazily(&self.contents, || {
            if let Some(contents) = self.plain_set()? {
                return Ok(contents);
            } else if self.vector == self.vector.bundle_all(&mut std::iter::empty())?.0 {
                let complete = !matches!(self.layout, Layout::Sequence { length: 1.. });
                return Ok(Contents { entries: Vec::new(), complete });
            }
            let (slots, items) = (self.layout.slot_count(self.sizes()), self.book().len() as f64);
            require!(
                self.pass_nanos() <= LISTING_NANOS,
                "the vector could hold any of {:.1e} terms, which are too many to go through",
                slots * items
            );
            self.read(&self.layout.slots(self.sizes()), false)
        })
    }

    /// The distance at which closeness alone vouches for one item of `book`.
    pub fn limit(&self, book: &CodebookOf<M>) -> Result<M::Distance> {
        self.reach.map_or_else(|| M::limit(book.items(), book.len(), Queries::Structure), Ok)
    }

    /// The members of a set, if those that stand out make its vector again, or if it is too slow to
    /// look for more.
    fn plain_set(&self) -> Result<Option<Contents>> {
        if self.layout != Layout::Set {
            return Ok(None);
        }
        let near = self.book().within(&self.vector, self.limit(self.book())?)?.swap_remove(0);
        let members = Vec::from_iter(near.into_iter().map(|each| M::Distance::of(each).0));
        let mut complete = false;
        let is_plain = self.reach.is_some() || !M::are_alike(self.book().items())?;
        if is_plain && self.sums.is_none() && batches(members.len(), self.vector.dim()).len() == 1 {
            let items = self.book().select(&members)?;
            complete = items.bundle()? == self.vector
                && (self.reach.is_some()
                    || self.are_distinct(&CodebookOf::from_vectors(items.clone())?, &items)?);
        }
        let terms = members.into_iter().map(|item| (Term::new([], item), 1));
        let contents = Contents { complete, ..Contents::given(terms, 1) };
        Ok((complete || self.pass_nanos() > LISTING_NANOS).then_some(contents))
    }

    /// Whether no other item of `book` resembles any of these `items` of it.
    fn are_distinct(&self, book: &CodebookOf<M>, items: &M) -> Result<bool> {
        let (limit, lists) = (self.limit(self.book())?, book.nearest(items, 2)?);
        Ok(lists.iter().all(|list| list.get(1).is_none_or(|&next| M::Distance::of(next).1 > limit)))
    }

    /// Reads the terms in `slots`, which are in order. They may be `only_some` of the structure's.
    fn read(&self, slots: &[Vec<usize>], only_some: bool) -> Result<Contents> {
        let (layout, turn) = (self.layout, M::rotations(self.vector.dim()));
        let has_keys = slots.iter().any(|slot| layout.keys(slot).len() > 0);
        let keys = slots.iter().take(if has_keys { slots.len() } else { 1 });
        let keys = products(&self.books, keys.map(|slot| layout.keys(slot)))?;
        let places = slots.iter().map(|slot| (layout.shift(slot) % turn, layout.first_item(slot)));
        let space = Slots::new(self.book().items(), keys, places.collect(), layout.prior())?;

        // N-grams hang together, so a reading that has left some out has missed their ghosts too.
        let is_lossy = M::BUNDLING != Bundling::Sum && self.sums.is_none();
        let is_ngrams = matches!(layout, Layout::Ngrams { .. });
        let sees_all = !(only_some && is_ngrams && is_lossy);
        let reading = unbundle::read(&space, &self.vector, self.sums.as_deref(), sees_all)?;

        // One or two terms fit any bundle that they are in, if the rest is taken for flips. So do a few
        // products of items that resemble each other.
        let binds_items =
            is_ngrams || matches!(layout, Layout::Graph { .. } | Layout::StateMachine);
        let is_vague = binds_items && is_lossy && M::are_alike(self.book().items())?;
        let is_unsure = !reading.is_exact && (is_vague || !sees_all && reading.terms.len() < 3);
        let mut entries = Vec::new();
        for ((slot, item), count, mut verdict) in reading.terms {
            let term = Term::new(&*slots[slot], item);
            let may_blend = binds_items || layout == Layout::Set && is_lossy;
            if verdict.found && (is_unsure || may_blend && self.has_close_neighbour(&term)?) {
                verdict = Verdict { found: false, ambiguous: true };
            }
            entries.push(Entry { term, count, verdict });
        }
        // A majority hides rare n-grams behind common ones.
        let is_sure = entries.iter().all(|entry| entry.verdict.found) && !(is_ngrams && is_lossy);
        Ok(Contents { entries, complete: reading.is_whole && reading.is_exact && is_sure })
    }

    /// Whether an item of `term` is so like another that sums and majorities of its neighbours can stand
    /// in for it, as among level vectors.
    fn has_close_neighbour(&self, term: &Term) -> Result<bool> {
        for [book, item, _] in self.layout.factors(&term.slot, term.item) {
            let book = &self.books[book];
            if book.items().are_stored() && book.len() > 1 && M::are_alike(book.items())? {
                let item = book.item(item)?;
                let next = M::Distance::of(book.nearest(&item, 2)?[0][1]).0;
                if book.item(next)?.similarity(&item)?[0] > CLOSE {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    /// All terms, or at least those in `slot`.
    pub fn contents_around(&self, slot: &[usize]) -> Result<Cow<'_, Contents>> {
        if self.is_within_reach() {
            return self.contents().map(Cow::Borrowed);
        } else if M::scoring_nanos(self.book().items()) > LOOKUP_NANOS / 8.0 {
            // Clean-up can decode an item where there is no time to scan.
            let unbound = self.unbound(&[Term::new(slot, 0)], None)?;
            let Cleanup { found, ambiguous, index, .. } =
                M::clean_up(self.book().items(), &unbound, Queries::Structure)?[0];
            let entry = Entry {
                term: Term::new(slot, index),
                count: 1,
                verdict: Verdict { found, ambiguous },
            };
            return Ok(Cow::Owned(Contents { entries: vec![entry], complete: false }));
        }
        let contents = self.read(&self.slots_around(slot)?, true)?;
        Ok(Cow::Owned(Contents { complete: false, ..contents }))
    }

    /// The slots whose terms could pass for one in `slot`, or could have made its ghost.
    fn slots_around(&self, slot: &[usize]) -> Result<Vec<Vec<usize>>> {
        let mut seen = BTreeSet::from([slot.to_vec()]);
        if let Layout::Tree { depth, seed } = self.layout {
            let above = &slot[..slot.len().saturating_sub(LEVELS_AROUND)];
            let depth = depth.min(slot.len() + LEVELS_AROUND).saturating_sub(above.len());
            let below = Layout::Tree { depth, seed }.slots(self.sizes());
            seen.extend(below.iter().map(|rest| [above, rest].concat()));
            return Ok(Vec::from_iter(seen));
        }
        let most = MOST_SLOTS.min((LOOKUP_NANOS / M::scoring_nanos(self.book().items())) as usize);
        let mut waiting = vec![slot.to_vec()];
        while let Some(slot) = waiting.pop().filter(|_| seen.len() < most) {
            for term in self.variants(&Term::new(slot, 0), None)? {
                let mut near = Vec::new();
                for key in 0..self.layout.keys(&term.slot).len() {
                    near.extend(self.variants(&term, Some(key))?.into_iter().map(|term| term.slot));
                }
                if let (Layout::Ngrams { .. }, [before @ .., last]) = (self.layout, &term.slot[..])
                {
                    near.push([&term.slot[1..], &[term.item]].concat());
                    let earlier = Term::new([&[0], before].concat(), *last);
                    near.extend(
                        self.variants(&earlier, Some(0))?.into_iter().map(|term| term.slot),
                    );
                }
                waiting.extend(near.into_iter().filter(|slot| seen.insert(slot.clone())));
            }
        }
        Ok(Vec::from_iter(seen))
    }

    /// For each term, the vector without its other factors than this `key`, or else than its item.
    fn unbound(&self, terms: &[Term], key: Option<usize>) -> Result<M> {
        let place = |term: &Term| key.unwrap_or(self.layout.keys(&term.slot).len());
        let factors = |term| {
            let Term { slot, item }: &Term = term;
            self.layout.factors(slot, *item).enumerate()
        };
        let others = terms
            .iter()
            .map(|term| factors(term).filter(|each| each.0 != place(term)).map(|each| each.1));
        let shifts =
            terms.iter().map(|term| factors(term).nth(place(term)).map_or(0, |each| each.1[2]));
        let shifts = Vec::from_iter(shifts.map(|shift| back(&self.vector, shift)));
        let unbound = self.vector.unbind(&products(&self.books, others)?)?;
        unbound.bind_rotated(terms.len(), |at| once((at, shifts[at])))
    }

    /// The terms that stand out, and differ from `term` in this `key` alone, or else in their item.
    pub fn variants(&self, term: &Term, key: Option<usize>) -> Result<Vec<Term>> {
        let book = &self.books[key
            .and_then(|key| self.layout.keys(&term.slot).nth(key))
            .map_or(ITEMS, |factor| factor[0])];
        let nearest = book.nearest(&self.unbound(std::slice::from_ref(term), key)?, LEADS)?;
        let nearest = nearest[0].iter().map(|&each| M::Distance::of(each));
        let notable = nearest
            .filter(|&(_, distance)| self.vector.sigmas(distance) >= unbundle::luck(book.len()));
        let variants = notable.map(|(index, _)| {
            let mut variant = term.clone();
            *key.map_or(&mut variant.item, |key| &mut variant.slot[key]) = index;
            variant
        });
        Ok(variants.collect())
    }

    /// For each slot, its nearest item, and whether that is clear and has no rival.
    pub fn one_at_a_time(&self, slots: &[Vec<usize>]) -> Result<Vec<(usize, bool)>> {
        let (book, mut answers) = (self.book(), Vec::new());
        for run in batches(slots.len(), book.dim()) {
            let limit = self.limit(book)?;
            let terms = Vec::from_iter(slots[run].iter().map(|slot| Term::new(&**slot, 0)));
            for nearest in book.nearest(&self.unbound(&terms, None)?, 2)? {
                let (item, distance) = M::Distance::of(nearest[0]);
                let bar =
                    (self.vector.sigmas(distance) / 3.0).max(unbundle::luck(book.len()) + 1.0);
                let is_rival = |&next| self.vector.sigmas(M::Distance::of(next).1) > bar;
                answers.push((item, distance <= limit && !nearest.get(1).is_some_and(is_rival)));
            }
        }
        Ok(answers)
    }

    /// Whether this is a tree that is not read yet, in which a leaf can be looked for by itself.
    pub fn may_try_paths(&self) -> Result<bool> {
        Ok(matches!(self.layout, Layout::Tree { .. })
            && self.contents.get().is_none()
            && self.layout.slot_count(self.sizes()) <= MOST_PATHS
            && !M::are_alike(self.book().items())?)
    }

    /// The path of `leaf`, if it is very clear there and shows on no other. It is then no ghost, which
    /// takes a true term with the same leaf.
    pub fn only_path(&self, leaf: usize) -> Result<Option<Vec<usize>>> {
        let paths = self.layout.slots(self.sizes()).into_iter();
        let terms = Vec::from_iter(paths.map(|slot| Term { slot, item: leaf }));
        let bar = unbundle::luck(terms.len()) + 1.0;
        let sigmas = self.distances(&terms)?.into_iter().map(|each| self.vector.sigmas(each));
        let mut notable = terms.into_iter().zip(sigmas).filter(|&(_, sigmas)| sigmas > bar);
        let only =
            notable.next().filter(|&(_, sigmas)| sigmas > 2.0 * bar && notable.next().is_none());
        Ok(only.map(|(term, _)| term.slot))
    }

    /// The items in `slots`, if each can be read by itself. A ghost in a sequence or a record has a
    /// rival in its own slot, unless the slots themselves resemble each other.
    pub fn clear_items(&self, slots: &[Vec<usize>]) -> Result<Option<Vec<usize>>> {
        let is_simple = matches!(self.layout, Layout::Sequence { .. } | Layout::Record);
        if let ([path], true) = (slots, self.may_try_paths()?) {
            let (leaf, is_clear) = self.one_at_a_time(slots)?[0];
            let is_alone = is_clear && self.only_path(leaf)?.as_ref() == Some(path);
            return Ok(is_alone.then(|| vec![leaf]));
        } else if !is_simple || self.contents.get().is_some() || slots.is_empty() {
            return Ok(None);
        }
        // If one term is too faint, they all are.
        let mut answers = self.one_at_a_time(&slots[..1])?;
        if answers[0].1 {
            answers.extend(self.one_at_a_time(&slots[1..])?);
        }
        let (items, clear): (Vec<_>, Vec<_>) = answers.into_iter().unzip();
        let book = &self.books[usize::from(self.layout == Layout::Record)];
        let is_clear = if clear.contains(&false) || !book.items().are_stored() {
            !clear.contains(&false)
        } else if self.layout == Layout::Record {
            self.are_distinct(book, &book.select(&slots.concat())?)?
        } else {
            let item = book.item(items[0])?;
            self.vector.sigmas(item.distances(&rotated(&item, 1)?)?[0]) < unbundle::luck(0)
        };
        Ok(is_clear.then_some(items))
    }

    /// The item in each of `slots`.
    pub fn answers(&self, slots: Vec<Vec<usize>>) -> Result<Vec<Cleanup<M::Distance>>> {
        let mut verdicts = vec![SURE; slots.len()];
        let items = match self.clear_items(&slots)? {
            Some(items) => items,
            None => {
                let (mut items, mut unread) = (vec![0; slots.len()], Vec::new());
                for (at, slot) in slots.iter().enumerate() {
                    let contents = self.contents_around(slot)?;
                    let best = best(contents.in_slot(slot).iter());
                    unread.extend((best.is_none() && !contents.complete).then_some(at));
                    (items[at], verdicts[at]) =
                        best.map_or_default(|(term, verdict)| (term.item, verdict));
                }
                let guesses = self
                    .one_at_a_time(&Vec::from_iter(unread.iter().map(|&at| slots[at].clone())))?;
                unread.into_iter().zip(guesses).for_each(|(at, (item, _))| items[at] = item);
                items
            }
        };
        let terms =
            Vec::from_iter(slots.into_iter().zip(items).map(|(slot, item)| Term { slot, item }));
        let answers = terms.iter().zip(verdicts).zip(self.distances(&terms)?);
        let answer = |((term, Verdict { found, ambiguous }), distance): ((&Term, _), _)| Cleanup {
            found,
            ambiguous,
            index: term.item,
            distance,
        };
        Ok(answers.map(answer).collect())
    }
}
