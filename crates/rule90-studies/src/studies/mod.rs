//! The studies, grouped by subject. The copy of the expansion paper (Kleyko, Frady and Sommer) that they
//! follow lacks its numbers, so the settings are our own, chosen to agree with its prose.

mod accuracy;
mod bundles;
mod capacity;
mod decoding;
mod efficiency;
mod errors;
mod freedom;
mod memories;
mod periods;
mod resonator;
mod state;
mod storage;
mod tails;

use rule90::{Error, Result};

use crate::chart::{Axis, linear, log};
use crate::lab::Lab;

/// An experiment that can be run by name.
#[derive(Debug)]
pub struct Study {
    /// The name, which its files take too.
    pub name: &'static str,
    /// Whose experiment it is: `"expansion"`, `"slides"` or `"ours"`.
    pub source: &'static str,
    /// What it measures.
    pub summary: &'static str,
    pub(crate) conduct: fn(&mut Lab) -> Result<()>,
}

macro_rules! studies {
    ($($name:literal $source:literal $conduct:path, $summary:literal;)*) => {
        &[$(Study { name: $name, source: $source, summary: $summary, conduct: $conduct }),*]
    };
}

/// Every study.
pub static STUDIES: &[Study] = studies! {
    "freedom" "expansion" freedom::conduct, "Degrees of freedom as a seed is expanded";
    "periods" "expansion" periods::conduct, "Randomization period against cycle length";
    "errors" "expansion" errors::conduct, "How errors in a seed spread";
    "item-memory" "expansion" memories::item_memory, "Nearest-neighbour search under noise";
    "memory-buffer" "expansion" memories::buffer, "Recall from a memory buffer";
    "resonator" "expansion" resonator::clean, "The resonator on expanded vectors";
    "noisy-seeds" "expansion" resonator::noisy, "The resonator on a noisy seed, at steps 2^j";
    "state" "slides" state::conduct, "State and energy over time";
    "accuracy" "slides" accuracy::by_dimension, "Accuracy against the search space";
    "capacity" "slides" capacity::scaling, "Operational capacity and its scaling laws";
    "baselines" "slides" capacity::baselines, "Operational capacity of the six baselines";
    "efficiency" "slides" efficiency::conduct, "Search efficiency in iterations and in time";
    "updates" "slides" accuracy::by_update, "Updates in turn against all at once";
    "tails" "ours" tails::conduct, "The heavy tails of expanded vectors";
    "decoding" "ours" decoding::conduct, "Decoding a seed under noise";
    "bundles" "ours" bundles::conduct, "Bits a component that a bundle gives back";
    "storage" "ours" storage::conduct, "Memory against time for stored and regrown vectors";
};

impl Study {
    /// The study called `name`.
    pub(crate) fn named(name: &str) -> Result<&'static Self> {
        STUDIES.iter().find(|study| study.name == name).ok_or_else(|| {
            let names: Vec<_> = STUDIES.iter().map(|study| study.name).collect();
            Error::Invalid(format!("unknown study {name:?}: choose from {}", names.join(", ")))
        })
    }
}

const ACCURACY: Axis = linear("accuracy", "accuracy");
const DIMENSION: Axis = log("dim", "dimension D");

/// Every pair of an `a` and a `b`.
fn grid<A: Copy, B: Copy>(a: &[A], b: &[B]) -> Vec<(A, B)> {
    a.iter().flat_map(|&a| b.iter().map(move |&b| (a, b))).collect()
}

/// The value of a setting of which a study takes just one.
fn single(name: &str, values: &[usize]) -> Result<usize> {
    require!(values.len() == 1, "this study takes one value for {name}, not {}", values.len());
    Ok(values[0])
}
