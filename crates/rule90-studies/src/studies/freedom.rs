//! Degrees of freedom, `p (1 - p) / variance` of the distances, as rows are added.
//!
//! Here `p` is one half. With the measured mean in its place, a ring that has died out would seem
//! to gain freedom from its rows of zeros.

use rule90::Result;
use rule90::automaton::randomization_period;

use crate::chart::{Chart, log};
use crate::lab::Lab;
use crate::tasks::Task;
use crate::tasks::automaton::FREEDOM_ROWS;
use crate::{Claim, Estimate};

pub(super) fn conduct(lab: &mut Lab) -> Result<()> {
    let (trials, lengths) = (lab.trials(10_000, 100_000), lab.seed_bits(&Vec::from_iter(15..=25)));
    let (mut growing, mut saturated, mut highest) = (Vec::new(), Vec::new(), Vec::new());
    for &cells in &lengths {
        let fresh_rows = randomization_period(cells)? + 1;
        let [grown, control] = [false, true].map(|independent| {
            let sample = lab.measure(Task::Freedom { cells, independent }, trials);
            let per_cell = Estimate::exact(0.25 / cells as f64);
            Vec::from_iter((0..FREEDOM_ROWS.len()).map(|at| per_cell.over(sample.mean(at))))
        });
        let parity = if cells % 2 == 1 { "odd rings" } else { "even rings" };
        for ((rows, &grown), &control) in FREEDOM_ROWS.into_iter().zip(&grown).zip(&control) {
            for (vectors, freedom) in [("rule 90", grown), ("i.i.d.", control)] {
                let row =
                    row! {"parity": parity, "seed_bits": cells, "vectors": vectors, "rows": rows};
                lab.row(row.with("freedom", freedom));
            }
            let per_row = [grown, control].map(|freedom| freedom.map(|each| each / rows as f64));
            if rows as u128 <= fresh_rows {
                growing.push(per_row);
            } else if rows as u128 >= 2 * fresh_rows {
                saturated.push([per_row[1], per_row[0]]);
            }
        }
        highest.extend(grown.last().map(|last| (last.value, cells)));
    }
    let quantity = "freedom per bit";
    let claim = "freedom grows as with i.i.d. vectors during the randomization period";
    lab.claim(Claim::agrees(claim, &growing, quantity));
    if !saturated.is_empty() {
        lab.claim(Claim::exceeds("after it, i.i.d. vectors have more", &saturated, quantity));
    }
    if lengths.iter().copied().eq(15..=25) {
        let best = highest.iter().max_by(|a, b| a.0.total_cmp(&b.0)).map_or(0, |best| best.1);
        let (claim, measured) = ("N=23 lasts longest", Estimate::exact(best as f64));
        lab.claim(Claim::new(claim, best == 23, measured, "the N with most freedom at the end"));
    }
    let chart = Chart::new(log("rows", "rows"), log("freedom", "degrees of freedom / N"));
    lab.chart(chart.panels(&["parity"]).series(&["seed_bits"]).dashes(&["vectors"]));
    Ok(())
}
