//! Which searches to try on bits, and for how long.

use rule90_core::resonator::Sparse;

use super::BitSolver;
use super::exact::Solve;
use super::join::{Join, Tolerant};
use super::resonator::Resonate;
use crate::factorize::enumerate::Enumerate;
use crate::factorize::stage::{Solver, Stage};
use crate::runtime::cost::{self, LONG_SHOT, NEGLIGIBLE};
use crate::{Codebook, Device, Kind, Method, Options, Result, Weights};

type Stages = Vec<Box<dyn Stage<BitSolver>>>;

pub(super) fn stages(solver: &BitSolver, options: &Options) -> Result<Stages> {
    let (method, budget) = (options.checked_method()?, options.budget());
    if options.device == Device::Cuda {
        options.device.describe()?;
        #[cfg(feature = "cuda")]
        solver.check_card()?;
    }
    let resonate = |weights: Option<Weights>, wanted: f64, asked: Option<u64>| {
        let merged = method == Method::Auto && weights.is_none() && solver.grouping().merges();
        let nanos = if merged {
            solver.grouping().iteration_nanos
        } else {
            solver.iteration_nanos(weights)
        };
        let iterations = asked.unwrap_or(wanted.min(budget / nanos).max(1.0) as u64);
        let long_shot = iterations.min(1 + (LONG_SHOT / nanos) as u64);
        Box::new(Resonate { weights, merged, iterations, long_shot })
    };
    let asked = options.max_iterations;
    Ok(match method {
        // Kent and others measure capacity at a thousandth of the search space.
        Method::Resonator => {
            vec![resonate(Some(options.weights), (solver.space() / 1000.0).max(1000.0), asked)]
        }
        Method::Sparse => {
            vec![resonate(None, (100.0 * solver.expected_sparse_iterations()).max(10_000.0), asked)]
        }
        Method::Exact => vec![Box::new(Solve)],
        Method::Enumerate => vec![Box::new(Enumerate)],
        Method::Join => {
            vec![Box::new(Join { nanos: budget, needs_magnitudes: false, is_repeat: false })]
        }
        Method::Auto => auto(solver, options, resonate),
    })
}

/// The stages of `Method::Auto`. `resonate` makes a run of a resonator from its weights, the iterations
/// that it should get, and those that the caller asked for.
fn auto(
    solver: &BitSolver,
    options: &Options,
    resonate: impl Fn(Option<Weights>, f64, Option<u64>) -> Box<Resonate>,
) -> Stages {
    let (budget, asked, on_cpu) =
        (options.budget(), options.max_iterations, options.device == Device::Cpu);
    let (sparse, each) = (solver.grouping().nanos(), solver.grouping().iteration_nanos);
    let (exact, enumeration) = (solver.exact().nanos(), solver.enumeration_nanos());
    if enumeration <= exact.min(sparse) {
        return vec![Box::new(Enumerate)];
    }
    // Noise can multiply the iterations, but past a point the resonator has no chance.
    let hopeless = sparse > 10.0 * budget;
    let mut persistence = if hopeless { LONG_SHOT } else { budget.min(1000.0 * sparse) };
    // However large the space, one exact look finds a product with a few flipped bits.
    let one_look = if exact <= budget { 2.5 * exact } else { 0.0 };
    let most = asked.map_or(budget, |count| (count as f64 * each).max(one_look).max(NEGLIGIBLE));
    let mut is_repeat = false;
    let mut join = |nanos: f64, needs_magnitudes| {
        let is_repeat = std::mem::replace(&mut is_repeat, true);
        Box::new(Join { nanos: nanos.min(most).min(budget), needs_magnitudes, is_repeat })
    };

    let mut stages = Stages::new();
    if sparse < exact && exact <= budget {
        stages.push(resonate(None, exact.min(10.0 * sparse) / each, None));
    }
    // The signs of real values are seldom all right, but those of the largest often are.
    if exact > NEGLIGIBLE && !solver.exact().decodes() {
        stages.push(join((5.0 * LONG_SHOT).max(4.0 * one_look), true));
    }
    stages.push(Box::new(Solve));

    let correlated = solver.may_be_correlated();
    let first_try = (persistence / 4.0).min(enumeration).min(10.0 * sparse);
    // Resonators do better on long vectors and on items that are alike, so the two take turns.
    if on_cpu && 2.0 * Tolerant::new(&solver.books).nanos < sparse && !solver.has_alike_items() {
        stages.push(join(first_try, false));
        persistence -= first_try;
    }
    if correlated || on_cpu {
        stages.push(resonate(None, first_try / each, None));
        persistence -= first_try;
    }
    if correlated && enumeration > solver.inversion_nanos() {
        stages.push(resonate(Some(Weights::LeastSquares), 100.0, None));
    }

    let enumerates = enumeration <= budget;
    let asked = asked.filter(|_| !enumerates);
    if enumerates {
        persistence = persistence.min(enumeration / 2.0);
    }
    let is_patient = hopeless && budget > cost::BUDGET;
    let joins = join(if is_patient { budget } else { one_look.max(persistence / 2.0) }, false);
    if on_cpu {
        // Joins take their time from the resonator, so giving up takes no longer for them.
        stages.push(joins);
        stages.push(resonate(None, persistence / 2.0 / each, asked));
    } else {
        // A card runs the resonator far faster than the costs say.
        stages.push(resonate(None, persistence / each, asked));
        stages.push(joins);
    }
    if enumerates {
        stages.push(Box::new(Enumerate));
    }
    stages
}

impl BitSolver {
    pub(super) fn expected_sparse_iterations(&self) -> f64 {
        Sparse::expected_iterations(self.books.iter().map(|book| book.len()), self.dim())
    }

    pub(super) fn iteration_nanos(&self, weights: Option<Weights>) -> f64 {
        let each = |book: &Codebook| {
            let (sparse, sum) =
                cost::binary_update(book.len(), self.dim(), book.items().are_stored());
            match weights {
                None => sparse,
                Some(Weights::OuterProduct) => sparse + sum,
                Some(Weights::LeastSquares) => sparse + sum + cost::least_squares(book.len()).1,
            }
        };
        self.books.iter().map(each).sum()
    }

    /// About how long it takes to invert the Gram matrices.
    pub(super) fn inversion_nanos(&self) -> f64 {
        self.books.iter().map(|book| cost::least_squares(book.len()).0).sum()
    }

    /// Whether stored items resemble each other so much that the verdict had to become stricter.
    fn has_alike_items(&self) -> bool {
        let is_stricter = self.threshold.beats_chance(self.limit() + self.dim().isqrt() as u32);
        is_stricter && self.books.iter().all(|book| book.kind() == Kind::Stored)
    }

    /// Users' own vectors may resemble each other, which misleads the sparse resonator. Least-squares
    /// weights correct for that, if they can be had cheaply.
    fn may_be_correlated(&self) -> bool {
        let given =
            self.books.iter().any(|book| matches!(book.kind(), Kind::Stored | Kind::Seeded));
        given && self.inversion_nanos() <= LONG_SHOT
    }
}
