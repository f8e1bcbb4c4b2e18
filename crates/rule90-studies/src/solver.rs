//! The methods that studies compare.

use std::str::FromStr;

use rule90::{Device, Error, Method, Options, Result, Update, Weights};
use serde::{Deserialize, Serialize};

use crate::Baseline;

/// A way to factorize: one of the library's resonators, or a baseline.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(into = "&str", try_from = "String")]
pub enum Solver {
    /// The classic resonator, with outer-product weights. It stops at an answer that checks.
    Resonator,
    /// The same as its authors run it: until it settles, and read from its last state.
    Settled,
    /// That, with least-squares weights.
    LeastSquares,
    /// The classic resonator, with all factors updated at once.
    AllAtOnce,
    /// The sparse resonator.
    Sparse,
    /// An optimization method.
    Baseline(Baseline),
}

const NAMES: [(Solver, &str); 11] = [
    (Solver::Resonator, "resonator"),
    (Solver::Settled, "settled"),
    (Solver::LeastSquares, "least_squares"),
    (Solver::AllAtOnce, "all_at_once"),
    (Solver::Sparse, "sparse"),
    (Solver::Baseline(Baseline::AlternatingLeastSquares), "als"),
    (Solver::Baseline(Baseline::SoftThresholding), "ista"),
    (Solver::Baseline(Baseline::FastSoftThresholding), "fista"),
    (Solver::Baseline(Baseline::ProjectedGradient), "projected_gradient"),
    (Solver::Baseline(Baseline::MultiplicativeWeights), "multiplicative_weights"),
    (Solver::Baseline(Baseline::MapSeeking), "map_seeking"),
];

impl Solver {
    /// The name in Python, on the command line and in tables.
    pub fn name(self) -> &'static str {
        NAMES.iter().find(|(solver, _)| *solver == self).map_or("", |(_, name)| name)
    }

    /// The baseline, if this is one.
    pub fn baseline(self) -> Option<Baseline> {
        if let Self::Baseline(baseline) = self { Some(baseline) } else { None }
    }

    /// `resonators`, then the six baselines.
    pub(crate) fn contest(resonators: &[Self]) -> Vec<Self> {
        let baselines = NAMES.iter().map(|(solver, _)| solver).filter(|s| s.baseline().is_some());
        resonators.iter().chain(baselines).copied().collect()
    }

    pub(crate) fn runs_on_card(self) -> bool {
        matches!(self, Self::Resonator | Self::Sparse)
    }

    /// What asks the library for this resonator.
    pub(crate) fn options(self, iterations: u64, seed: u64, device: Device) -> Options {
        let mut options =
            Options::default().with_max_iterations(iterations).with_seed(seed).with_device(device);
        options.method = if self == Self::Sparse { Method::Sparse } else { Method::Resonator };
        options.settle = matches!(self, Self::Settled | Self::LeastSquares);
        match self {
            Self::LeastSquares => options.weights = Weights::LeastSquares,
            Self::AllAtOnce => options.update = Update::AllAtOnce,
            _ => {}
        }
        options
    }
}

impl FromStr for Solver {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        NAMES.iter().find(|(_, each)| *each == name).map(|(solver, _)| *solver).ok_or_else(|| {
            let names = NAMES.map(|(_, name)| name).join(", ");
            Error::Invalid(format!("unknown method {name:?}: choose from {names}"))
        })
    }
}

impl TryFrom<String> for Solver {
    type Error = Error;

    fn try_from(name: String) -> Result<Self> {
        name.parse()
    }
}

impl From<Solver> for &str {
    fn from(solver: Solver) -> Self {
        solver.name()
    }
}
