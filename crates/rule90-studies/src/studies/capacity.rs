//! Operational capacity (Kent, Frady, Sommer and Olshausen): the largest codebook size at which 99%
//! of factors are right, within a budget of iterations.
//!
//! The budget grows with the size, so small sizes can fail too. The search therefore climbs with a
//! generous budget until the method breaks down, and then walks back. It never looks at the
//! published figure.

use rule90::Result;

use super::grid;
use crate::chart::{Chart, linear, named};
use crate::estimate::brief;
use crate::fit::{self, Errors};
use crate::lab::Lab;
use crate::tasks::Task;
use crate::tasks::factoring::{ACCURACY, Problem};
use crate::{Claim, Estimate, Solver, published};

const ERROR_RATE: f64 = 0.01;
/// The error rate at which the climb ends.
const FAILING_RATE: f64 = 0.03;
/// The error rate from which a size is left out of the fit.
const BROKEN_RATE: f64 = 0.06;
/// The most trials and the least iterations for each size on the way up.
const CLIMB_TRIALS: usize = 80;
const CLIMB_ITERATIONS: u64 = 1000;
/// The climb passes over sizes with a smaller budget, where a resonator fails by early cycles.
const LEAST_BUDGET: u64 = 30;
const CLIMB_STEP: f64 = 1.12;
const WALK_STEP: f64 = 0.94;
/// How far a size may be from the published one, or from a law.
const TOLERANCE: f64 = 0.1;

#[derive(Clone, Copy)]
struct Search {
    method: Solver,
    factors: usize,
    dim: usize,
    trials: usize,
}

impl Search {
    fn task(self, lab: &mut Lab, size: usize, least_iterations: u64) -> Task {
        let (method, problem) = (self.method, Problem::plain(self.factors, self.dim, size));
        let iterations =
            lab.max_iterations().unwrap_or(problem.budget(method).max(least_iterations));
        Task::Factor { method, problem, iterations }
    }

    /// Whether the method clearly fails at `size`, unless jobs are pending. Failures use their whole
    /// budget, so they are counted as they come, and no more are run than it takes to tell.
    fn fails(self, lab: &mut Lab, size: usize) -> Option<bool> {
        let task = self.task(lab, size, CLIMB_ITERATIONS);
        if Problem::plain(self.factors, self.dim, size).budget(self.method) < LEAST_BUDGET {
            return Some(false);
        }
        for trials in [8, 16, 24, 40, 56, CLIMB_TRIALS] {
            let sample = lab.measure_first(task, 2 * CLIMB_TRIALS, trials);
            let rate = (!sample.is_pending()).then(|| 1.0 - sample.mean(ACCURACY).value)?;
            if rate * sample.trials() > FAILING_RATE * CLIMB_TRIALS as f64 {
                return Some(true);
            } else if rate == 0.0 && 2 * trials >= CLIMB_TRIALS {
                break;
            }
        }
        Some(false)
    }

    /// The first size at which the method clearly fails, unless jobs are pending.
    fn climb(self, lab: &mut Lab) -> Option<usize> {
        let mut size = 2;
        // With two factors or more, no method holds as many items as this.
        while size <= 4 * self.dim && !self.fails(lab, size)? {
            size = (size as f64 * CLIMB_STEP).ceil() as usize;
        }
        Some(size)
    }

    /// The error rate at `size`, from as few trials as show it to be too high.
    fn errors(self, lab: &mut Lab, size: usize) -> Option<Errors> {
        let (task, allowed) = (self.task(lab, size, 1), ERROR_RATE * self.trials as f64);
        let mut errors = None;
        for percent in [5, 10, 20, 40, 70, 100] {
            let wanted = (self.trials * percent).div_ceil(100);
            let sample = lab.measure_first(task, self.trials, wanted);
            let (rate, trials) = (1.0 - sample.mean(ACCURACY).value, sample.trials());
            errors = (!sample.is_pending()).then_some(Errors { size: size as f64, rate, trials });
            if sample.is_pending() || rate * trials > allowed.max(3.0) {
                break;
            }
        }
        errors
    }

    /// The capacity. There is none while jobs are pending, or if no size is accurate enough.
    fn capacity(self, lab: &mut Lab) -> Option<Estimate> {
        let top = self.climb(lab)?;
        let (mut size, mut points, mut passed) = (top, Vec::new(), Vec::new());
        while passed.len() < 2 && size > top / 3 {
            let errors = self.errors(lab, size)?;
            points.push(errors);
            passed.extend((errors.rate <= ERROR_RATE).then_some(errors.size));
            size = (size - 1).min((size as f64 * WALK_STEP).round() as usize);
        }
        let largest = *passed.first()?;
        points.retain(|point| point.rate < BROKEN_RATE);
        // Where the rate is too flat for a fit, all that is known is the range that was walked.
        let walked = Estimate { value: largest, low: size as f64, high: top as f64 };
        let within = |fitted: &Estimate| (walked.low..=walked.high).contains(&fitted.value);
        let fitted = fit::crossing(&points, ERROR_RATE).filter(within);
        Some(fitted.map_or(walked, |fitted| fitted.map(|size| size.clamp(walked.low, walked.high))))
    }

    /// Finds the capacity, and reports it beside the published one.
    fn report(self, lab: &mut Lab) -> Option<Estimate> {
        let capacity = self.capacity(lab);
        let measured = capacity.unwrap_or(Estimate::exact(f64::NAN));
        self.row(lab, "measured", measured);
        let Self { method, factors, dim, .. } = self;
        let name = format!("{}, F={factors}, D={dim}", method.name());
        let measure =
            if capacity.is_some() { "items in each codebook" } else { "no size reaches 99%" };
        let standard = lab.max_iterations().is_none();
        if let Some(size) = published::capacity(method, factors, dim).filter(|_| standard) {
            self.row(lab, "published", Estimate::exact(size));
            let claim = format!("{name}: capacity is within 10% of {size}");
            lab.claim(Claim::new(
                claim,
                (measured.value / size - 1.0).abs() <= TOLERANCE,
                measured,
                measure,
            ));
        } else {
            let claim = format!("{name}: some size reaches 99%");
            lab.claim(Claim::new(claim, capacity.is_some(), measured, measure));
        }
        capacity
    }

    fn row(self, lab: &mut Lab, source: &str, size: Estimate) {
        let Self { method, factors, dim, .. } = self;
        let row = row! {"method": method, "factors": factors, "dim": dim, "source": source};
        lab.row(
            row.with("size", size).with("search_space", size.map(|size| size.powi(factors as i32))),
        );
    }
}

/// Fits both laws to `found`, which holds the capacities of one method and number of factors.
fn fit_laws(lab: &mut Lab, found: &[(Search, f64)]) {
    let Search { method, factors, .. } = found[0].0;
    // Dimensions are in thousands, which keeps the fit well conditioned.
    let thousands = |search: &Search| search.dim as f64 / 1000.0;
    let laws = [("linear law", "M", 1, 1.0), ("quadratic law", "M^F", 2, factors as f64)];
    for (law, subject, degree, power) in laws {
        let points = found.iter().map(|(search, size)| (thousands(search), size.powf(power)));
        let coefficients = fit::polynomial(&points.collect::<Vec<_>>(), degree);
        let mut worst = 0.0_f64;
        for (search, size) in found {
            let fitted =
                fit::evaluate(&coefficients, thousands(search)).max(0.0).powf(power.recip());
            search.row(lab, law, Estimate::exact(fitted));
            worst = worst.max((fitted / size - 1.0).abs());
        }
        let terms = coefficients.iter().zip(["", " d", " d^2"]).map(|(&b, d)| brief(b) + d);
        let formula = terms.collect::<Vec<_>>().join(" + ").replace("+ -", "- ");
        lab.claim(Claim::new(
            format!("{}, F={factors}: the {law} fits within 10%", method.name()),
            worst <= TOLERANCE,
            Estimate::exact(worst),
            format!("worst relative error in M of {subject} = {formula}, with d = D/1000"),
        ));
    }
}

fn factors(lab: &mut Lab, own: &[usize]) -> Result<Vec<usize>> {
    let counts = lab.factors(own);
    require!(
        !counts.contains(&1),
        "operational capacity needs at least 2 factors: with 1, it is a search, which \
         the study \"item-memory\" measures"
    );
    Ok(counts)
}

pub(super) fn scaling(lab: &mut Lab) -> Result<()> {
    let trials = lab.trials(500, 3000);
    let counts = factors(lab, lab.scaled(&[2, 3, 4, 5], &[2, 3, 4, 5, 6, 7]))?;
    for (method, factors) in grid(&lab.methods(&[Solver::Settled]), &counts) {
        let own: &[usize] = match factors {
            ..=2 => lab.scaled(&[1000, 1250, 1500, 2000], &[1000, 1250, 1500, 2000, 3000]),
            3 => lab.scaled(&[1500, 1750, 2000, 3000], &[1500, 1750, 2000, 3000, 5000]),
            4 => lab.scaled(&[2000, 3000], &[2000, 2500, 3000, 4000, 6000]),
            5 => lab.scaled(&[3000], &[3000, 4000, 5000, 7000]),
            6 => &[5000, 6000, 8000, 10_000],
            _ => &[7000, 8000, 9000, 10_000],
        };
        let searches = lab.dims(own).into_iter().map(|dim| Search { method, factors, dim, trials });
        let found: Vec<_> =
            searches.filter_map(|search| Some((search, search.report(lab)?.value))).collect();
        // A quadratic passes through any three points.
        if found.len() > 3 {
            fit_laws(lab, &found);
        }
    }
    let chart = Chart::new(linear("dim", "dimension D"), linear("size", "codebook size M"));
    lab.chart(chart.panels(&["method", "factors"]).series(&["source"]));
    Ok(())
}

pub(super) fn baselines(lab: &mut Lab) -> Result<()> {
    let methods = Solver::contest(&[Solver::Settled, Solver::LeastSquares]);
    let (methods, trials) = (lab.methods(&methods), lab.trials(500, 3000));
    let counts = factors(lab, &[3])?;
    for (factors, dim) in grid(&counts, &lab.dims(lab.scaled(&[1500], &[1500, 2000]))) {
        let (mut resonator, mut others) = (None, Vec::new());
        for &method in &methods {
            let capacity = Search { method, factors, dim, trials }.report(lab);
            resonator = resonator.or(capacity.filter(|_| method == Solver::Settled));
            others.extend(method.baseline().and(capacity));
        }
        let best = others.into_iter().max_by(|a, b| a.value.total_cmp(&b.value));
        if let Some((resonator, best)) = resonator.zip(best) {
            let claim = format!("F={factors}, D={dim}: the resonator holds more than any baseline");
            let ratio = resonator.over(best).map(|ratio| ratio.powi(factors as i32));
            lab.claim(Claim::above(claim, ratio, 1.0, "times the best one's search space"));
        }
    }
    let chart = Chart::new(linear("size", "codebook size M"), named("method"));
    lab.chart(chart.panels(&["factors", "dim"]).series(&["source"]).dots());
    Ok(())
}
