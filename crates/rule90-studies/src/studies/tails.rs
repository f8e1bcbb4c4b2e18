//! How often unrelated vectors are far more alike than usual.

use rule90::Result;

use crate::Claim;
use crate::chart::{Chart, linear, log};
use crate::lab::{Lab, Sample};
use crate::tasks::automaton::SIGMAS;
use crate::tasks::{Task, Vectors};

fn tail<'a>(lab: &mut Lab<'a>, vectors: Vectors, dim: usize, trials: usize) -> Sample<'a> {
    let sample = lab.measure(Task::Tails { vectors, dim }, trials);
    for (place, sigmas) in SIGMAS.into_iter().enumerate() {
        let row = row! {
            "dim": dim, "vectors": vectors.name(), "seed_bits": vectors.seed_bits(),
            "sigmas": sigmas,
        };
        lab.row(row.with("share", sample.share(place)).with("skew", sample.mean(SIGMAS.len() + 1)));
    }
    sample
}

pub(super) fn conduct(lab: &mut Lab) -> Result<()> {
    let (trials, mut variances) = (lab.trials(2_000_000, 50_000_000), Vec::new());
    for dim in lab.dims(&[10_000]) {
        let control = tail(lab, Vectors::Independent, dim, trials);
        for cells in lab.seed_bits(&[37, 61, 107]) {
            let grown = tail(lab, Vectors::Expanded(cells), dim, trials);
            variances.push([&grown, &control].map(|sample| sample.mean(SIGMAS.len())));
            let claim = format!("N={cells}, D={dim}: more pairs pass 4 sigma than i.i.d. ones");
            lab.claim(Claim::above(
                claim,
                grown.share(4).over(control.share(4)),
                1.0,
                "times as many",
            ));
        }
    }
    lab.claim(Claim::agrees("the variance equals that of i.i.d. vectors", &variances, "variance"));
    let x = linear("sigmas", "similarity in standard deviations");
    let chart = Chart::new(x, log("share", "share of unrelated pairs above it"));
    lab.chart(chart.panels(&["dim"]).series(&["vectors", "seed_bits"]));
    Ok(())
}
