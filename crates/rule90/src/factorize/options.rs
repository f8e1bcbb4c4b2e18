//! The settings of a factorization.

use std::time::Duration;

use crate::runtime::cost;
use crate::{Device, Result};

/// How to search.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Method {
    /// Chains the others, the cheapest first.
    #[default]
    Auto,
    /// The classic resonator network.
    Resonator,
    /// A resonator that keeps only the similarities above a threshold, after adding noise.
    Sparse,
    /// Linear algebra over GF(2): on decoded seeds, or on a query without noise.
    Exact,
    /// Tries every combination.
    Enumerate,
    /// Joins on sampled positions, for noisy products of any binary codebooks.
    Join,
}
named!(Method, "method", { Auto = "auto", Resonator = "resonator", Sparse = "sparse", Exact = "exact", Enumerate = "enumerate", Join = "join" });

/// The weights of the classic resonator.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Weights {
    /// `X X'`: each item counts as much as its similarity.
    #[default]
    OuterProduct,
    /// `X pinv(X)`: the projection on the items, which also suits items that resemble each other.
    LeastSquares,
}
named!(Weights, "weights", { OuterProduct = "outer_product", LeastSquares = "least_squares" });

/// The order of a resonator's updates.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Update {
    /// Each factor sees the newest estimates of the others.
    #[default]
    InTurn,
    /// All factors see the last iteration's. This solves far less, and is for comparison.
    AllAtOnce,
}
named!(Update, "update", { InTurn = "in_turn", AllAtOnce = "all_at_once" });

/// The settings of a factorization. The default picks the method and the budget.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Options {
    /// How to search. With `Auto`, setting `weights`, `update` or `trace` picks the resonator.
    pub method: Method,
    /// The most resonator iterations for each query. The default follows from the sizes. With
    /// `Auto`, each run of joins is held to the work of that many.
    pub max_iterations: Option<u64>,
    /// The most time for the search of the whole batch, whose queries take turns. Above the default
    /// budget of work, it also raises that. Results that a time limit cuts short may not repeat.
    pub time_limit: Option<Duration>,
    /// Seeds the noise of the sparse resonator, and the samples of joins.
    pub seed: u64,
    /// The weights of the classic resonator.
    pub weights: Weights,
    /// The order of a resonator's updates.
    pub update: Update,
    /// Whether to keep a resonator's similarities at every iteration.
    pub trace: bool,
    /// Whether the classic resonator goes on until it stands still, cycles or runs out of
    /// iterations, and answers with its last estimates. This is how published capacities are
    /// measured. It is slower and solves less than stopping at the first answer that checks.
    /// It is for binary vectors.
    pub settle: bool,
    /// Where resonators run. The other methods always run on the processor.
    pub device: Device,
    /// For sums: lists every term of at least this weight, vouched for or not, and no others. One
    /// product has the weight 1.
    pub min_weight: Option<f64>,
}

setters!(Options {
    with_method: method = Method,
    with_max_iterations: max_iterations = impl Into<Option<u64>>,
    with_time_limit: time_limit = impl Into<Option<Duration>>,
    with_seed: seed = u64,
    with_weights: weights = Weights,
    with_update: update = Update,
    with_trace: trace = bool,
    with_settle: settle = bool,
    with_device: device = Device,
    with_min_weight: min_weight = impl Into<Option<f64>>,
});

impl Options {
    /// Whether the method allows a look at every combination.
    pub(crate) fn may_enumerate(&self) -> Result<bool> {
        Ok(matches!(self.checked_method()?, Method::Auto | Method::Enumerate))
    }

    /// The work that one query may take, in nanoseconds.
    pub(crate) fn budget(&self) -> f64 {
        self.time_limit.map_or(0.0, |limit| limit.as_nanos() as f64).max(cost::BUDGET)
    }

    /// The method that these settings ask for.
    pub(crate) fn checked_method(&self) -> Result<Method> {
        require!(self.max_iterations != Some(0), "max_iterations must be at least 1");
        require!(self.time_limit != Some(Duration::ZERO), "the time limit must be above zero");
        let weight = self.min_weight.unwrap_or(0.0);
        require!(
            weight >= 0.0 && weight.is_finite(),
            "min_weight must be 0 or more, and finite, not {weight}"
        );
        require!(
            !self.settle || (self.method, self.device) == (Method::Resonator, Device::Cpu),
            "settling needs the method \"resonator\" and the device \"cpu\""
        );
        let least_squares = self.weights == Weights::LeastSquares;
        let for_resonators = least_squares || self.trace || self.update == Update::AllAtOnce;
        require!(
            self.device == Device::Cpu || !for_resonators,
            "least-squares weights, all-at-once updates and traces need the device \"cpu\""
        );
        match self.method {
            Method::Auto if for_resonators => Ok(Method::Resonator),
            Method::Sparse if least_squares => {
                Err(invalid!("least-squares weights need the method \"resonator\""))
            }
            Method::Exact | Method::Enumerate | Method::Join
                if for_resonators || self.device != Device::Cpu =>
            {
                Err(invalid!(
                    "weights, update, trace and device apply to resonators, not to the method {:?}",
                    self.method.name()
                ))
            }
            method => Ok(method),
        }
    }
}
