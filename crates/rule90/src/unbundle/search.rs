//! Improves a reading one term at a time, by how well its sum explains the bundle.

use super::channel::{Channel, Step};
use super::passing::Belief;
use super::slots::{Pair, Prior, Slots, luck};
use crate::Result;
use crate::model::dense::kernels::norm;
use crate::model::{Bundling, Distance};
use crate::runtime::{checkpoint, memory};
use crate::store::{Items, Wanted};
use crate::verdict::Judge;

/// How many absent candidates may take any term's place: those that come closest to being added.
const RIVALS: usize = 48;
/// So may a few that resemble the term.
const LOOKALIKES: usize = 3;
/// A term that had this belief in some pass is a candidate.
const PLAUSIBLE: f32 = 0.1;
/// The nats that one more copy of a term costs, and the least gain that is not rounding.
const ANOTHER_COPY: f64 = 2.0;
const LEAST_GAIN: f64 = 0.01;
/// The units that weights are rounded to, and how many of those guesses are improved.
const UNITS: i32 = 20;
const STARTS: usize = 4;
const MOST_ROUNDS: usize = 64;

/// Some candidate terms, and the best reading of them so far.
pub struct Search<'a, M: Judge> {
    pub slots: &'a Slots<'a, M>,
    pub channel: &'a Channel,
    pub candidates: Vec<Pair>,
    pub vectors: M,
    energies: Vec<f32>,
    /// For each candidate, a few others that resemble it. It is empty until they are needed.
    pub lookalikes: Vec<Vec<usize>>,
    pub guess: Guess,
}

/// How often each candidate is there, and the sum of them.
#[derive(Clone, Default)]
pub struct Guess {
    pub counts: Vec<u32>,
    pub sum: Vec<f32>,
}

impl Guess {
    /// The candidates that are there.
    pub fn members(&self) -> Vec<usize> {
        (0..self.counts.len()).filter(|&at| self.counts[at] > 0).collect()
    }
}

/// The evidence with one term, without it, and with each rival in its place.
pub struct Contest {
    pub with: f64,
    pub without: f64,
    pub rivals: Vec<(usize, f64)>,
}

impl<'a, M: Judge> Search<'a, M> {
    fn new(slots: &'a Slots<M>, channel: &'a Channel, terms: &[(Pair, u32)]) -> Result<Self> {
        let guess = Guess { counts: Vec::new(), sum: memory::zeros(1, channel.numbers.len())? };
        let (vectors, [candidates]) = (slots.vectors(&[])?, Default::default());
        let (energies, lookalikes) = Default::default();
        let mut search = Self { slots, channel, candidates, vectors, energies, lookalikes, guess };
        search.admit(terms.iter().map(|&(term, _)| term))?;
        let mut guess = search.guess.clone();
        terms.iter().zip(0..).for_each(|(&(_, count), at)| search.set(&mut guess, at, count));
        Ok(Self { guess, ..search })
    }

    /// The best reading of the `notable` terms.
    pub fn among(
        slots: &'a Slots<M>,
        channel: &'a Channel,
        notable: &[(Pair, f64)],
    ) -> Result<Self> {
        let terms = Vec::from_iter(notable.iter().map(|&(term, _)| (term, 1)));
        let mut search = Self::new(slots, channel, &terms)?;
        if terms.is_empty() || search.is_exact()? {
            return Ok(search);
        }
        let mut guesses = search.roundings(None);
        guesses.truncate(if terms.len() <= 2 * RIVALS { STARTS } else { 1 });
        // Among terms that resemble each other, it is shorter to start from none.
        guesses.push(search.nothing());
        for mut guess in guesses {
            search.improve(&mut guess, None)?;
            if search.surplus_of(&guess) > search.surplus() {
                search.guess = guess;
            }
            // Larger counts can make the same signs as smaller ones do with other terms.
            if search.guess.counts.iter().all(|&count| count <= 1) && search.is_exact()? {
                break;
            }
        }
        Ok(search)
    }

    fn nothing(&self) -> Guess {
        Guess { counts: vec![0; self.candidates.len()], sum: vec![0.0; self.channel.numbers.len()] }
    }

    /// Each candidate's weight in the bundle, rounded to whole counts of several units. The best guess
    /// comes first. The `banned` candidate is in none.
    pub fn roundings(&self, banned: Option<usize>) -> Vec<Guess> {
        let weights = (0..self.candidates.len())
            .map(|at| self.vectors.dot(at, &self.channel.numbers) / self.energies[at]);
        let mut weights = Vec::from_iter(weights);
        banned.into_iter().for_each(|at| weights[at] = 0.0);
        let most = if self.slots.prior == Prior::Repeated { 1e6 } else { 1.0 };
        let heaviest = weights.iter().fold(f32::MIN_POSITIVE, |most, weight| weight.max(most));
        let units =
            (0..UNITS).map(|at| 1.9 * heaviest * 0.85_f32.powi(at)).chain([self.channel.unit]);
        let counts = |unit: f32| {
            Vec::from_iter(weights.iter().map(|weight| (weight / unit).round().min(most) as u32))
        };
        let mut all = Vec::from_iter(units.map(counts));
        all.dedup();
        let guess = |counts: Vec<u32>| {
            let mut guess = self.nothing();
            counts.into_iter().zip(0..).for_each(|(count, at)| self.set(&mut guess, at, count));
            guess
        };
        let mut guesses = Vec::from_iter(all.into_iter().map(guess));
        guesses.sort_by_cached_key(|guess| -self.surplus_of(guess) as i64);
        guesses
    }

    /// The reading that message passing ended on.
    pub fn from_beliefs(slots: &'a Slots<M>, channel: &'a Channel, all: &[Belief]) -> Result<Self> {
        let mut all =
            Vec::from_iter(all.iter().filter(|each| each.count > 0 || each.peak > PLAUSIBLE));
        all.sort_by(|a, b| b.count.cmp(&a.count).then(b.peak.total_cmp(&a.peak)));
        all.truncate(2 * all.partition_point(|each| each.count > 0) + RIVALS);
        Self::new(slots, channel, &Vec::from_iter(all.iter().map(|each| (each.term, each.count))))
    }

    /// Makes candidates of `terms`, and says whether any was new.
    pub fn admit(&mut self, terms: impl Iterator<Item = Pair>) -> Result<bool> {
        let mut known = foldhash::HashSet::from_iter(self.candidates.iter().copied());
        let new = Vec::from_iter(terms.filter(|&term| known.insert(term)));
        if new.is_empty() {
            return Ok(false);
        }
        let vectors = self.slots.vectors(&new)?;
        self.energies.extend((0..new.len()).map(|at| vectors.energy(at)));
        self.vectors = M::concat(&[&self.vectors, &vectors])?;
        self.candidates.extend(new);
        self.guess.counts.resize(self.candidates.len(), 0);
        self.lookalikes.clear();
        Ok(true)
    }

    pub fn set(&self, guess: &mut Guess, at: usize, count: u32) {
        if count != guess.counts[at] {
            self.vectors.add_to(at, count as f32 - guess.counts[at] as f32, &mut guess.sum);
            guess.counts[at] = count;
        }
    }

    pub fn evidence_of(&self, guess: &Guess) -> f64 {
        self.channel.evidence(self.channel.totals(&guess.sum))
    }

    pub fn is_exact(&self) -> Result<bool> {
        let members = self.guess.members();
        if M::BUNDLING != Bundling::Nearest || members.is_empty() {
            return self.channel.is_exact(&self.guess.sum);
        }
        let counts = Vec::from_iter(members.iter().map(|&at| f64::from(self.guess.counts[at])));
        self.channel
            .is_exact(&self.vectors.select(&members)?.bundle_weighted(&counts)?.to_floats()?)
    }

    /// The evidence, less the nats that it takes to name the terms. Any vector can be fitted by enough
    /// terms, but only a bundle by so few that this is above zero.
    pub fn surplus_of(&self, guess: &Guess) -> f64 {
        let (members, space) = (guess.members(), self.slots.space() as f64);
        let (count, factorial) = (members.len() as f64, |number: f64| libm::lgamma(number + 1.0));
        let mut nats = factorial(space) - factorial(count) - factorial(space - count);
        if self.slots.prior == Prior::OneEach {
            let filled =
                foldhash::HashSet::from_iter(members.iter().map(|&at| self.candidates[at].0));
            let misfits = self.slots.len() as f64 + count - 2.0 * filled.len() as f64;
            nats = nats.min(count * (self.slots.book.len() as f64).ln() + misfits * space.ln());
        }
        let copies = members.iter().map(|&at| ANOTHER_COPY * f64::from(guess.counts[at]).ln());
        self.evidence_of(guess) - nats - copies.sum::<f64>()
    }

    pub fn surplus(&self) -> f64 {
        self.surplus_of(&self.guess)
    }

    fn evidence_after(&self, step: &Step, at: usize) -> f64 {
        self.channel.evidence(step.totals(&self.vectors, at, self.energies[at]))
    }

    /// The nats that one more term has to gain.
    fn price(&self, guess: &Guess) -> f64 {
        let count = guess.counts.iter().filter(|&&count| count > 0).count();
        (self.slots.space() as f64 / (count + 1) as f64).ln().max(1.0)
    }

    /// Improves `guess` until no single change does. The `banned` candidate stays out.
    pub fn improve(&self, guess: &mut Guess, banned: Option<usize>) -> Result<()> {
        for _ in 0..MOST_ROUNDS {
            checkpoint()?;
            let grew = self.recount(guess, 1, banned);
            if !(self.recount(guess, -1, banned) || grew || self.swap(guess, banned)?) {
                break;
            }
        }
        Ok(())
    }

    /// The candidates whose count can `change`, with the nats that it would gain, the most first.
    fn gains(
        &self,
        guess: &Guess,
        change: i32,
        among: impl Iterator<Item = usize>,
    ) -> Vec<(usize, f64)> {
        let (step, now) = (self.channel.step(&guess.sum, change as f32), self.evidence_of(guess));
        let price = self.price(guess);
        let mut gains = Vec::from_iter(among.filter_map(|at| {
            let (old, new) = (guess.counts[at], guess.counts[at].checked_add_signed(change)?);
            let price = f64::from(change) * if old.min(new) == 0 { price } else { ANOTHER_COPY };
            let is_allowed = new <= 1 || self.slots.prior == Prior::Repeated;
            is_allowed.then(|| (at, self.evidence_after(&step, at) - now - price))
        }));
        gains.sort_by(|a, b| b.1.total_cmp(&a.1));
        gains
    }

    /// Changes counts by one where that gains, and says whether any did.
    fn recount(&self, guess: &mut Guess, change: i32, banned: Option<usize>) -> bool {
        let gains =
            self.gains(guess, change, (0..guess.counts.len()).filter(|&at| Some(at) != banned));
        let Some(&(_, best)) = gains.first().filter(|best| best.1 > LEAST_GAIN) else {
            return false;
        };
        // One change can make the next one useless, so each is weighed again.
        for &(at, gain) in gains.iter().take_while(|each| each.1 > best / 2.0).take(8 * RIVALS) {
            if self.gains(guess, change, [at].into_iter())[0].1 > gain / 2.0 {
                self.set(guess, at, guess.counts[at].saturating_add_signed(change));
            }
        }
        true
    }

    /// Drops each term, or puts a rival in its place, where that gains. Says whether any did.
    fn swap(&self, guess: &mut Guess, banned: Option<usize>) -> Result<bool> {
        let (rivals, price, mut changed) = (self.rivals(guess, banned), self.price(guess), false);
        for at in guess.members() {
            let (count, Contest { with, without, rivals }) =
                (guess.counts[at], self.contest(guess, at, &rivals, banned)?);
            let moves = rivals.into_iter().map(|(rival, evidence)| (Some(rival), evidence));
            let best = moves.chain([(None, without + price)]).max_by(|a, b| a.1.total_cmp(&b.1));
            if let Some((rival, _)) = best.filter(|best| best.1 > with + LEAST_GAIN) {
                self.set(guess, at, 0);
                rival.into_iter().for_each(|rival| self.set(guess, rival, count));
                changed = true;
            }
        }
        Ok(changed)
    }

    /// The absent candidates that come closest to being added.
    pub fn rivals(&self, guess: &Guess, banned: Option<usize>) -> Vec<usize> {
        let absent =
            (0..guess.counts.len()).filter(|&at| guess.counts[at] == 0 && Some(at) != banned);
        if absent.clone().count() <= RIVALS {
            return absent.collect();
        }
        self.gains(guess, 1, absent).into_iter().take(RIVALS).map(|(at, _)| at).collect()
    }

    /// Sets the term `at` against `rivals`, and against the candidates that resemble it.
    pub fn contest(
        &self,
        guess: &Guess,
        at: usize,
        rivals: &[usize],
        banned: Option<usize>,
    ) -> Result<Contest> {
        checkpoint()?;
        let (count, mut rest) = (guess.counts[at] as f32, guess.sum.clone());
        self.vectors.add_to(at, -count, &mut rest);
        let step = self.channel.step(&rest, count);
        let rivals = rivals.iter().chain(self.lookalikes.get(at).into_iter().flatten());
        let rivals = rivals.filter(|&&rival| guess.counts[rival] == 0 && Some(rival) != banned);
        Ok(Contest {
            with: self.evidence_after(&step, at),
            without: self.channel.evidence(self.channel.totals(&rest)),
            rivals: rivals.map(|&rival| (rival, self.evidence_after(&step, rival))).collect(),
        })
    }

    /// Improves the reading among the candidates that it has.
    pub fn polish(&mut self) -> Result<()> {
        if self.lookalikes.is_empty() && !self.candidates.is_empty() {
            let all = Items::<M>::of_vectors(self.vectors.clone());
            let lists = alike(&all, &self.vectors)?.into_iter().zip(0..);
            let others = |(list, own): (Vec<usize>, usize)| {
                list.into_iter().filter(|&at| at != own).collect()
            };
            self.lookalikes = lists.map(others).collect();
        }
        let mut guess = std::mem::take(&mut self.guess);
        self.improve(&mut guess, None).map(|()| self.guess = guess)
    }

    /// The terms whose items resemble those of the reading, among the user's own vectors.
    pub fn neighbours(&self) -> Result<Vec<Pair>> {
        let (book, members) = (self.slots.book, self.guess.members());
        if !book.are_stored() || members.is_empty() {
            return Ok(Vec::new());
        }
        let terms = members.iter().map(|&at| self.candidates[at]);
        let items = book.select(&Vec::from_iter(terms.clone().map(|(_, item)| item)))?;
        let near = terms.zip(alike(book, &items)?);
        let near =
            near.flat_map(|((slot, _), list)| list.into_iter().map(move |item| (slot, item)));
        Ok(near.filter(|(slot, item)| self.slots.items_in(*slot).contains(item)).collect())
    }

    /// The terms that lean most to what the reading leaves, with their standard deviations, if those
    /// are more than chance gives to a few. The greatest in size comes first.
    pub fn leads(&self) -> Result<Vec<(Pair, f64)>> {
        let residual = self.channel.residual(&self.guess.sum);
        let energy = self.energies.iter().sum::<f32>() / self.energies.len() as f32;
        let spread = f64::from(norm(&residual) * (energy / residual.len() as f32).sqrt());
        let least = ((luck(self.slots.space()) - 1.5) * spread) as f32;
        let by_size = |a: &(Pair, f64), b: &(Pair, f64)| b.1.abs().total_cmp(&a.1.abs());
        let lists = self.slots.score(&residual, |slot, scores| {
            let terms =
                self.slots.items_in(slot).zip(scores).filter(|(_, score)| score.abs() > least);
            let terms = terms.map(|(item, &score)| ((slot, item), f64::from(score) / spread));
            let mut terms = Vec::from_iter(terms);
            terms.sort_by(by_size);
            terms.truncate(RIVALS);
            terms
        })?;
        let mut all = lists.concat();
        all.sort_by(by_size);
        all.truncate(2 * RIVALS);
        Ok(all)
    }
}

/// For each of `vectors`, the few `items` that resemble it most, as far as they do beyond luck.
fn alike<M: Judge>(items: &Items<M>, vectors: &M) -> Result<Vec<Vec<usize>>> {
    let least = 2.0 * luck(items.len());
    let lists = M::scan(items, vectors, Wanted::nearest(items.len().min(1 + LOOKALIKES)))?;
    let indices = |list| {
        let list = M::Distance::from_ranks(list).into_iter().map(M::Distance::of);
        list.filter(|&(_, distance)| vectors.sigmas(distance) > least)
            .map(|(index, _)| index)
            .collect()
    };
    Ok(lists.into_iter().map(indices).collect())
}
