//! Expanded vectors against i.i.d. ones, in an item memory and in a memory buffer.

use rule90::Result;

use super::{ACCURACY, DIMENSION, grid};
use crate::Claim;
use crate::chart::Chart;
use crate::lab::Lab;
use crate::tasks::memory::DELAYS;
use crate::tasks::{Task, Vectors};

const SAME_ACCURACY: &str = "accuracy equals that of i.i.d. vectors";

pub(super) fn item_memory(lab: &mut Lab) -> Result<()> {
    let (trials, mut pairs) = (lab.trials(10_000, 100_000), Vec::new());
    for (cells, size) in grid(&lab.seed_bits(&[23]), &lab.sizes(&[100])) {
        let dims = lab.dims(&[1, 2, 3, 5, 7, 10, 14, 20, 28, 40].map(|rows| rows * cells));
        for (percent, dim) in grid(&[30, 35, 40], &dims) {
            pairs.push([Vectors::Expanded(cells), Vectors::Independent].map(|vectors| {
                let accuracy =
                    lab.measure(Task::Search { vectors, dim, size, percent }, trials).share(0);
                let row = row! {
                    "seed_bits": cells, "size": size, "flip_rate": f64::from(percent) / 100.0,
                    "dim": dim, "vectors": vectors.name(),
                };
                lab.row(row.with("accuracy", accuracy));
                accuracy
            }));
        }
    }
    lab.claim(Claim::agrees(SAME_ACCURACY, &pairs, "accuracy"));
    lab.chart(chart().series(&["flip_rate"]));
    Ok(())
}

/// A trial is a codebook, with a readout that is trained for it and then tested.
pub(super) fn buffer(lab: &mut Lab) -> Result<()> {
    let (trials, mut pairs) = (lab.trials(20, 100), Vec::new());
    for (cells, size) in grid(&lab.seed_bits(&[37]), &lab.sizes(&[27])) {
        for dim in lab.dims(&[1, 2, 4, 7, 12, 20, 32].map(|rows| rows * cells)) {
            let samples = [Vectors::Expanded(cells), Vectors::Independent]
                .map(|vectors| (vectors, lab.measure(Task::Buffer { vectors, dim, size }, trials)));
            for (place, delay) in DELAYS.into_iter().enumerate() {
                pairs.push(samples.each_ref().map(|(vectors, sample)| {
                    let row = row! {
                        "seed_bits": cells, "size": size, "delay": delay, "dim": dim,
                        "vectors": vectors.name(),
                    };
                    lab.row(row.with("accuracy", sample.mean(place)));
                    sample.mean(place)
                }));
            }
        }
    }
    lab.claim(Claim::agrees(SAME_ACCURACY, &pairs, "accuracy"));
    lab.chart(chart().series(&["delay"]));
    Ok(())
}

fn chart() -> Chart {
    Chart::new(DIMENSION, ACCURACY).panels(&["seed_bits", "size"]).dashes(&["vectors"])
}
