//! Which searches to try on bits, and for how long.

use rule90_core::resonator::Sparse;

use super::BitSolver;
use super::exact::Solve;
use super::resonator::Resonate;
use crate::factorize::enumerate::Enumerate;
use crate::factorize::stage::{Solver, Stage};
use crate::runtime::cost::{self, LONG_SHOT};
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
        Method::Auto => {
            let (sparse, each) = (solver.grouping().nanos(), solver.grouping().iteration_nanos);
            let (exact, enumeration) = (solver.exact().nanos(), solver.enumeration_nanos());
            if enumeration <= exact.min(sparse) {
                return Ok(vec![Box::new(Enumerate)]);
            }
            // Noise can multiply the iterations, but past a point the resonator has no chance.
            let hopeless = sparse > 10.0 * budget;
            let mut persistence = if hopeless { LONG_SHOT } else { budget.min(1000.0 * sparse) };
            let mut stages = Stages::new();
            if sparse < exact && exact <= budget {
                stages.push(resonate(None, exact.min(10.0 * sparse) / each, None));
            }
            stages.push(Box::new(Solve));
            if solver.may_be_correlated() {
                let first_try = (persistence / 4.0).min(enumeration).min(10.0 * sparse);
                stages.push(resonate(None, first_try / each, None));
                persistence -= first_try;
                if enumeration > solver.inversion_nanos() && options.device == Device::Cpu {
                    stages.push(resonate(Some(Weights::LeastSquares), 100.0, None));
                }
            }
            if enumeration <= budget {
                stages.push(resonate(None, persistence.min(enumeration / 2.0) / each, None));
                stages.push(Box::new(Enumerate));
            } else {
                stages.push(resonate(None, persistence / each, asked));
            }
            stages
        }
    })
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

    /// Users' own vectors may resemble each other, which misleads the sparse resonator. Least-squares
    /// weights correct for that, if they can be had cheaply.
    fn may_be_correlated(&self) -> bool {
        let given =
            self.books.iter().any(|book| matches!(book.kind(), Kind::Stored | Kind::Seeded));
        given && self.inversion_nanos() <= LONG_SHOT
    }
}
