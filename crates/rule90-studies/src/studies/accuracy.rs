//! Accuracy over a grid of methods, factors, dimensions and sizes.

use rule90::Result;

use super::{ACCURACY, grid};
use crate::chart::{Chart, log};
use crate::lab::Lab;
use crate::tasks::Task;
use crate::tasks::factoring::{self, ITERATIONS, Problem};
use crate::{Claim, Estimate, Solver};

/// A thousandth of a small search space is too few iterations for any resonator.
const LEAST_ITERATIONS: u64 = 1000;

/// The accuracy at each of `sizes`.
fn curve(
    lab: &mut Lab,
    method: Solver,
    (factors, dim): (usize, usize),
    sizes: &[usize],
    trials: usize,
) -> Vec<Estimate> {
    let point = |&size: &usize| {
        let problem = Problem::plain(factors, dim, size);
        let iterations =
            lab.max_iterations().unwrap_or(problem.budget(method).max(LEAST_ITERATIONS));
        let sample = lab.measure(Task::Factor { method, problem, iterations }, trials);
        let accuracy = sample.share(factoring::ACCURACY);
        let row = row! {
            "method": method, "factors": factors, "dim": dim, "size": size,
            "search_space": problem.space(), "max_iterations": iterations,
        };
        lab.row(row.with("accuracy", accuracy).with("iterations", sample.mean(ITERATIONS)));
        accuracy
    };
    sizes.iter().map(point).collect()
}

fn chart() -> Chart {
    Chart::new(log("search_space", "search space M^F"), ACCURACY)
}

pub(super) fn by_dimension(lab: &mut Lab) -> Result<()> {
    let dims = lab.dims(lab.scaled(&[250, 500, 1000, 2000], &[250, 500, 1000, 2000, 4000]));
    let sizes = [5, 10, 15, 22, 32, 46, 68, 100, 147, 215, 316, 464];
    let (sizes, trials) = (lab.sizes(&sizes[..lab.scaled(10, 12)]), lab.trials(100, 1000));
    for (method, factors) in grid(&lab.methods(&[Solver::Resonator]), &lab.factors(&[3])) {
        let curves = dims.iter().map(|&dim| curve(lab, method, (factors, dim), &sizes, trials));
        let means: Vec<_> = curves.map(Estimate::pooled).collect();
        for (means, dims) in means.windows(2).zip(dims.windows(2)) {
            let claim =
                format!("{}, F={factors}: D={} beats D={}", method.name(), dims[1], dims[0]);
            lab.claim(Claim::exceeds(claim, &[[means[1], means[0]]], "accuracy"));
        }
    }
    lab.chart(chart().panels(&["method", "factors"]).series(&["dim"]));
    Ok(())
}

pub(super) fn by_update(lab: &mut Lab) -> Result<()> {
    let trials = lab.trials(200, 5000);
    for shape @ (factors, dim) in grid(&lab.factors(&[3, 4]), &lab.dims(&[2000])) {
        let spaces = [3e2, 1e3, 4e3, 15e3, 5e4, 16e4, 5e5, 17e5_f64];
        let sizes =
            lab.sizes(&spaces.map(|space| space.powf(1.0 / factors as f64).round() as usize));
        let means = [Solver::Resonator, Solver::AllAtOnce]
            .map(|method| Estimate::pooled(curve(lab, method, shape, &sizes, trials)));
        let claim = format!("F={factors}, D={dim}: updates in turn beat updates all at once");
        lab.claim(Claim::exceeds(claim, &[means], "accuracy"));
    }
    lab.chart(chart().panels(&["factors", "dim"]).series(&["method"]));
    Ok(())
}
