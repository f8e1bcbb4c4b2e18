//! How much noise the automaton's own checks correct.

use rule90::Result;

use super::grid;
use crate::chart::{Chart, linear};
use crate::lab::Lab;
use crate::tasks::Task;
use crate::{Claim, Estimate};

pub(super) fn conduct(lab: &mut Lab) -> Result<()> {
    let (trials, mut wrong) = (lab.trials(1000, 50_000), Vec::new());
    for (cells, dim) in grid(&lab.seed_bits(&[61, 107]), &lab.dims(&[1000, 2000, 4000, 10_000])) {
        for percent in [5, 10, 15, 20, 24, 27, 30, 33, 36, 38, 40, 43] {
            let sample = lab.measure(Task::Decode { cells, dim, percent }, trials);
            let row =
                row! {"seed_bits": cells, "dim": dim, "flip_rate": f64::from(percent) / 100.0};
            let [decoded, complement, other] = [0, 1, 2].map(|place| sample.share(place));
            lab.row(
                row.with("decoded", decoded).with("complement", complement).with("other", other),
            );
            wrong.push((complement.value + other.value, sample.trials()));
            if (cells, dim, percent) == (107, 10_000, 30) {
                let claim = "N=107, D=10000: 99% of seeds survive 30% flips";
                lab.claim(Claim::above(claim, decoded, 0.99, "share decoded"));
            }
        }
    }
    let (claim, wrong) = ("no wrong seed is reported as found", Estimate::share(&wrong));
    lab.claim(Claim::new(claim, wrong.value == 0.0, wrong, "share of all trials"));
    let chart = Chart::new(linear("flip_rate", "flip rate"), linear("decoded", "share decoded"));
    lab.chart(chart.panels(&["seed_bits"]).series(&["dim"]));
    Ok(())
}
