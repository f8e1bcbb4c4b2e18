//! The resonator on expanded vectors, against i.i.d. ones.

use rule90::Result;

use super::{ACCURACY, DIMENSION, grid};
use crate::chart::{Chart, linear, log};
use crate::lab::{Lab, Sample};
use crate::tasks::factoring::{self, ITERATIONS, Problem};
use crate::tasks::{Noise, Task, Vectors};
use crate::{Claim, Estimate, Solver};

fn solve<'a>(lab: &mut Lab<'a>, problem: Problem, trials: usize) -> Sample<'a> {
    let iterations = lab.max_iterations().unwrap_or(100);
    lab.measure(Task::Factor { method: Solver::Resonator, problem, iterations }, trials)
}

pub(super) fn clean(lab: &mut Lab) -> Result<()> {
    let (trials, mut accuracies, mut efforts) = (lab.trials(500, 5000), Vec::new(), Vec::new());
    let shapes = grid(&lab.factors(&[4]), &lab.sizes(&[8, 16, 32]));
    for (cells, (factors, size)) in grid(&lab.seed_bits(&[100, 200, 300]), &shapes) {
        for dim in lab.dims(&[1, 2, 4, 7, 12, 25, 50, 101].map(|rows| rows * cells)) {
            let [grown, control] =
                [Vectors::Expanded(cells), Vectors::Independent].map(|vectors| {
                    let sample = solve(
                        lab,
                        Problem { vectors, ..Problem::plain(factors, dim, size) },
                        trials,
                    );
                    let (accuracy, effort) =
                        (sample.share(factoring::ACCURACY), sample.mean(ITERATIONS));
                    let row = row! {
                        "seed_bits": cells, "factors": factors, "size": size, "dim": dim,
                        "vectors": vectors.name(),
                    };
                    lab.row(row.with("accuracy", accuracy).with("iterations", effort));
                    (accuracy, effort)
                });
            accuracies.push([grown.0, control.0]);
            efforts.push([grown.1, control.1]);
        }
    }
    lab.claim(Claim::agrees("accuracy equals that of i.i.d. vectors", &accuracies, "accuracy"));
    lab.claim(Claim::agrees("so do the iterations", &efforts, "iterations"));
    for y in [ACCURACY, log("iterations", "mean iterations")] {
        let chart = Chart::new(DIMENSION, y).panels(&["seed_bits", "factors"]);
        lab.chart(chart.series(&["size"]).dashes(&["vectors"]));
    }
    Ok(())
}

/// The most rows: the seed, and steps 1 to 2^19.
const ROWS: usize = 21;
const MOST_FLIPS: usize = 5;

/// `sizes` are those of four factors. Three factors get as many combinations.
pub(super) fn noisy(lab: &mut Lab) -> Result<()> {
    let (trials, lengths) = (lab.trials(200, 5000), lab.seed_bits(&[37, 39]));
    let shapes = grid(&lab.sizes(&[4, 8, 16]), &[3, 4]);
    // With all rows, for each seed length and shape in turn: the accuracy after each count of flips.
    let mut curves: Vec<Vec<Estimate>> = Vec::new();
    for (cells, (size_of_four, factors)) in grid(&lengths, &shapes) {
        let size = (size_of_four as f64).powf(4.0 / factors as f64).round() as usize;
        let bits = (4.0 * (size_of_four as f64).log2()).round() as usize;
        let mut curve = Vec::new();
        for (flips, rows) in grid(&Vec::from_iter(0..=MOST_FLIPS), &[3, 6, 9, 13, 17, ROWS]) {
            // The control gets the rate that the flips grow into, 2p(1-p), on every bit.
            let rate = Noise::Rate(2 * flips * cells.saturating_sub(flips), cells * cells);
            let kinds =
                [(Vectors::Doubled(cells), Noise::Flips(flips)), (Vectors::Independent, rate)];
            let [grown, _] = kinds.map(|(vectors, noise)| {
                let problem = Problem { vectors, factors, dim: rows * cells, size, noise };
                let accuracy = solve(lab, problem, trials).share(factoring::ACCURACY);
                let row = row! {
                    "seed_bits": cells, "bits": bits, "factors": factors, "size": size,
                    "flips": flips, "rows": rows, "vectors": vectors.name(),
                };
                lab.row(row.with("accuracy", accuracy));
                accuracy
            });
            curve.extend((rows == ROWS).then_some(grown));
        }
        curves.push(curve);
    }
    judge_noise(lab, &curves, &lengths);
    let chart = |x, panels| {
        Chart::new(x, ACCURACY).panels(panels).series(&["seed_bits"]).dashes(&["vectors"])
    };
    lab.chart(
        chart(linear("flips", "flips in the seed"), &["bits", "factors", "rows"])
            .only("rows", "21"),
    );
    lab.chart(chart(linear("rows", "rows"), &["bits", "factors", "flips"]).only("flips", "2"));
    Ok(())
}

fn judge_noise(lab: &mut Lab, curves: &[Vec<Estimate>], lengths: &[usize]) {
    let paired =
        |a: &[Estimate], b: &[Estimate]| Vec::from_iter(a.iter().zip(b).map(|(&a, &b)| [a, b]));
    let drops = curves.iter().flat_map(|curve| curve.array_windows().map(|&[a, b]| a.minus(b)));
    if let Some(steepest) = drops.max_by(|a, b| a.value.total_cmp(&b.value)) {
        let claim = "accuracy falls gradually: no flip costs half of it";
        lab.claim(Claim::new(claim, steepest.high < 0.5, steepest, "the steepest drop"));
    }
    let by_factors: Vec<_> = curves.chunks(2).flat_map(|pair| paired(&pair[0], &pair[1])).collect();
    lab.claim(Claim::exceeds("three factors beat four", &by_factors, "accuracy"));
    if lengths == [37, 39] {
        let (short, long) = curves.split_at(curves.len() / 2);
        let pairs = paired(&short.concat(), &long.concat());
        lab.claim(Claim::exceeds("N=37 beats N=39", &pairs, "accuracy"));
    }
}
