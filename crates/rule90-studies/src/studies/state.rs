//! The estimates and the energy of one factorization, for the resonator and for gradient methods.

use rule90::Result;

use super::single;
use crate::chart::{Chart, linear};
use crate::lab::Lab;
use crate::tasks::Task;
use crate::tasks::factoring::Problem;
use crate::tasks::trace::Trace;
use crate::{Baseline, Claim, Estimate, Solver};

/// The traces of each method, all on the same problems.
pub(super) fn traces<'a>(
    lab: &mut Lab<'a>,
    methods: &[Solver],
    size: usize,
    trials: usize,
) -> Result<Vec<(Solver, Vec<Trace<'a>>)>> {
    let factors = single("factors", &lab.factors(&[3]))?;
    let (dim, size) = (single("dims", &lab.dims(&[1500]))?, single("sizes", &lab.sizes(&[size]))?);
    let (problem, iterations) =
        (Problem::plain(factors, dim, size), lab.max_iterations().unwrap_or(1000));
    let of = |method: Solver| {
        require!(
            !matches!(method, Solver::LeastSquares | Solver::Sparse),
            "the estimates of the method {:?} cannot be traced",
            method.name()
        );
        let sample = lab.measure(Task::Trace { method, problem, iterations }, trials);
        Ok((method, sample.jobs().filter_map(|values| Trace::read(values, factors)).collect()))
    };
    methods.iter().copied().map(of).collect()
}

pub(super) fn conduct(lab: &mut Lab) -> Result<()> {
    let own = [Solver::Settled, Solver::Baseline(Baseline::MultiplicativeWeights)];
    let (methods, trials) = (lab.methods(&own), lab.trials(100, 1000));
    let traces = traces(lab, &methods, 50, trials)?;
    // Of the problems that all methods solve, show one that takes the first rather long.
    let solved =
        |&at: &usize| traces.iter().all(|(_, all)| all.get(at).is_some_and(|one| one.solved));
    let mut solved: Vec<_> = (0..trials).filter(solved).collect();
    solved.sort_by_key(|&at| traces[0].1[at].moments().len());
    let shown = solved.get(solved.len() * 9 / 10).copied();
    for (method, traces) in &traces {
        let moments = traces.get(shown.unwrap_or(0)).into_iter().flat_map(|trace| trace.moments());
        for (moment, iteration) in moments.zip(1..) {
            lab.row(row! {"method": method, "iteration": iteration, "energy": moment.energy});
            for (cosines, factor) in moment.cosines.iter().zip(1..) {
                for (item, cosine) in ["right item", "best wrong item"].into_iter().zip(cosines) {
                    lab.row(row! {
                        "method": method, "iteration": iteration, "factor": factor, "item": item,
                        "cosine": cosine,
                    });
                }
            }
        }
        let rises = |trace: &Trace| {
            let mut pairs = trace.moments().zip(trace.moments().skip(1));
            // A smaller rise is rounding.
            (f64::from(pairs.any(|(before, after)| after.energy > before.energy + 1e-4)), 1.0)
        };
        let rising = Estimate::share(&traces.iter().map(rises).collect::<Vec<_>>());
        let descends = method.baseline().is_some();
        let verb = if descends { "never rises" } else { "can rise" };
        let claim = format!("{}: the energy {verb}", method.name());
        let measure = "share of runs in which it rises";
        lab.claim(Claim::new(claim, descends == (rising.value == 0.0), rising, measure));
    }
    let chart = |y| Chart::new(linear("iteration", "iteration"), y).panels(&["method"]);
    lab.chart(
        chart(linear("cosine", "cosine with the estimate")).series(&["factor"]).dashes(&["item"]),
    );
    lab.chart(chart(linear("energy", "energy / D")));
    Ok(())
}
