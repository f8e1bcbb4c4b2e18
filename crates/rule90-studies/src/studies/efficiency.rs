//! How soon each method nears the answer, on the problems that it solves.

use rule90::Result;

use super::state::traces;
use crate::chart::{Chart, linear, log};
use crate::lab::Lab;
use crate::tasks::trace::{Moment, Trace};
use crate::{Claim, Estimate, Solver};

/// The mean cosine of the estimates with the right items. A method that has stopped stays where it is.
fn similarity(trace: Trace, iteration: usize) -> f64 {
    let mean = |moment: Moment| {
        moment.cosines.iter().map(|[right, _]| right).sum::<f64>() / moment.cosines.len() as f64
    };
    trace.moments().take(iteration).last().map_or(f64::NAN, mean)
}

pub(super) fn conduct(lab: &mut Lab) -> Result<()> {
    let (methods, trials) =
        (lab.methods(&Solver::contest(&[Solver::Resonator])), lab.trials(40, 1000));
    let (mut resonator, mut baselines) = (None, Vec::new());
    for (method, traces) in traces(lab, &methods, 50, trials)? {
        let share =
            Estimate::share(&Vec::from_iter(traces.iter().map(|each| (each.solved.into(), 1.0))));
        let solved: Vec<_> = traces.into_iter().filter(|trace| trace.solved).collect();
        let mean =
            |of: &dyn Fn(Trace) -> f64| Estimate::mean(solved.iter().map(|&trace| of(trace)));
        let iterations = mean(&|trace| trace.iterations() as f64);
        let seconds = mean(&|trace| trace.iterations() as f64 * trace.seconds_each);
        let row = row! {"method": method}.with("solved", share);
        lab.row(row.with("iterations_to_answer", iterations).with("seconds_to_answer", seconds));

        let seconds_each = mean(&|trace| trace.seconds_each).value;
        for iteration in [1, 2, 3, 5, 8, 13, 20, 32, 50, 80, 130, 200] {
            let millis = 1000.0 * seconds_each * iteration as f64;
            let row = row! {"method": method, "iteration": iteration, "milliseconds": millis};
            lab.row(row.with("cosine", mean(&|trace| similarity(trace, iteration))));
        }
        if method == Solver::Resonator {
            resonator = Some([share, iterations, seconds]);
        } else if method.baseline().is_some() && !solved.is_empty() {
            baselines.push([share, iterations, seconds]);
        }
    }
    let ranked = |place: usize| {
        let mut figures = Vec::from_iter(baselines.iter().map(|figures| figures[place]));
        figures.sort_by(|a, b| a.value.total_cmp(&b.value));
        figures
    };
    if let Some([share, iterations, seconds]) = resonator.filter(|_| !baselines.is_empty()) {
        let claim = "the resonator solves more problems than any baseline";
        lab.claim(Claim::exceeds(
            claim,
            &[[share, ranked(0)[baselines.len() - 1]]],
            "share solved",
        ));
        for (what, own, best) in
            [("fewer iterations", iterations, ranked(1)[0]), ("less time", seconds, ranked(2)[0])]
        {
            let claim = format!("it takes {what} than any baseline");
            lab.claim(Claim::above(
                claim,
                best.over(own),
                1.0,
                "the best baseline's, over its own",
            ));
        }
    }
    for x in [log("iteration", "iteration"), log("milliseconds", "wall time in ms")] {
        let y = linear("cosine", "mean cosine with the right items");
        lab.chart(Chart::new(x, y).series(&["method"]));
    }
    Ok(())
}
