//! Reading all terms of a bundle together.
//!
//! To a term that is read alone, the others are noise. Read together, each explains that noise away
//! for the rest. There are three steps:
//!
//! 1. A guess: the terms that stand out, or else those that message [`passing`] settles on.
//! 2. A [`search`] that adds, removes and swaps terms while that rebuilds the vector better.
//! 3. A [`verdict`] on each term, from how much worse any reading without it does.

mod census;
mod channel;
mod passing;
mod search;
mod slots;
mod verdict;

use self::channel::Channel;
pub(crate) use self::passing::beliefs;
use self::search::Search;
use self::slots::Pair;
pub(crate) use self::slots::{Prior, Slots, luck};
pub(crate) use self::verdict::Reading;
use crate::Result;
use crate::model::Bundling;
use crate::verdict::Judge;

/// A term that stands out by so many standard deviations leaves none of its weight unseen.
const CLEAR_SIGMAS: f64 = 8.0;

/// The terms that `vector` is the bundle of. `numbers` are the sums or real values that it was made
/// from, if those are known. `sees_all` says that no terms outside the slots can have made a ghost.
pub(crate) fn read<M: Judge>(
    slots: &Slots<M>,
    vector: &M,
    numbers: Option<&[f64]>,
    sees_all: bool,
) -> Result<Reading> {
    let notable = slots.notable(vector)?;
    let of_vector = Channel::new(vector.to_floats()?, M::BUNDLING == Bundling::Majority);
    let Some(of_numbers) = numbers.and_then(Channel::of_magnitudes) else {
        return read_through(slots, &of_vector, &notable, sees_all);
    };
    // Magnitudes mislead where they were clipped or have outliers. The signs then know better.
    let first = read_through(slots, &of_numbers, &notable, sees_all)?;
    if first.is_whole {
        return Ok(first);
    }
    let second = read_through(slots, &of_vector, &notable, sees_all)?;
    Ok(if second.is_whole || second.vouched() > first.vouched() { second } else { first })
}

fn read_through<M: Judge>(
    slots: &Slots<M>,
    channel: &Channel,
    notable: &[(Pair, f64)],
    sees_all: bool,
) -> Result<Reading> {
    let mut plain = Search::among(slots, channel, notable)?;
    let is_clear = notable.iter().any(|&(_, sigmas)| sigmas >= CLEAR_SIGMAS);
    let mut reading = None;
    if is_clear || plain.is_exact()? {
        let first = plain.conclude(sees_all)?;
        if first.is_whole || plain.is_exact()? {
            return Ok(first);
        }
        reading = Some(first);
    }
    if let Some(beliefs) = passing::read(slots, channel)? {
        let mut joint = Search::from_beliefs(slots, channel, &beliefs)?;
        let second = joint.conclude(sees_all)?;
        if !plain.is_significant()? || joint.surplus() > plain.surplus() {
            return Ok(second);
        }
    }
    reading.map_or_else(|| plain.conclude(sees_all), Ok)
}
