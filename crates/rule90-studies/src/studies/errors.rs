//! How flipped bits of a seed spread through its rows.

use rule90::{Hypervector, Result, automaton};

use super::single;
use crate::chart::{Chart, linear};
use crate::lab::Lab;
use crate::tasks::automaton::SPREAD_STEPS;
use crate::tasks::{Noise, Task};
use crate::{Claim, Estimate};

pub(super) fn conduct(lab: &mut Lab) -> Result<()> {
    let (cells, trials) = (single("seed_bits", &lab.seed_bits(&[37]))?, lab.trials(2000, 50_000));
    growth(lab, cells, trials);
    law(lab, cells, trials);
    one_live_cell(lab, cells)
}

fn growth(lab: &mut Lab, cells: usize, trials: usize) {
    let (mut resets, mut lower) = (Vec::new(), 0.0);
    for flips in [2, 4, 8] {
        let [grown, control] = [false, true].map(|independent| {
            lab.measure(Task::Spread { cells, noise: Noise::Flips(flips), independent }, trials)
        });
        for (vectors, sample) in [("rule 90", &grown), ("i.i.d.", &control)] {
            for step in 0..=SPREAD_STEPS {
                let row = row! {"part": "growth", "vectors": vectors, "flips": flips, "step": step};
                lab.row(row.with("error_rate", sample.mean(step)));
            }
        }
        let first = grown.mean(1);
        resets.extend((1..=SPREAD_STEPS.ilog2()).map(|j| [grown.mean(1 << j), first]));
        let others = (2..=SPREAD_STEPS).filter(|step| !step.is_power_of_two());
        lower += others.filter(|&step| grown.mean(step).high < first.low).count() as f64;
    }
    lab.claim(Claim::agrees(
        "at steps 2^j, errors reset to those of step 1",
        &resets,
        "error rate",
    ));
    let (claim, measure) = ("no other step has fewer errors", "steps with fewer");
    lab.claim(Claim::new(claim, lower == 0.0, Estimate::exact(lower), measure));
    let chart = Chart::new(linear("step", "step"), linear("error_rate", "share of wrong bits"));
    lab.chart(chart.panels(&["flips"]).series(&["vectors"]));
}

fn law(lab: &mut Lab, cells: usize, trials: usize) {
    let mut pairs = Vec::new();
    for percent in (0..=50).step_by(5) {
        let (p, noise) = (f64::from(percent) / 100.0, Noise::percent(percent));
        let [grown, control] = [false, true].map(|independent| {
            lab.measure(Task::Spread { cells, noise, independent }, trials).mean(SPREAD_STEPS)
        });
        let law = Estimate::exact(2.0 * p * (1.0 - p));
        for (vectors, rate) in [("rule 90", grown), ("2p(1-p)", law), ("i.i.d.", control)] {
            lab.row(
                row! {"part": "law", "vectors": vectors, "seed_rate": p}.with("error_rate", rate),
            );
        }
        pairs.push([grown, law]);
    }
    lab.claim(Claim::agrees(
        "a rate p in the seed gives 2p(1-p) at steps 2^j",
        &pairs,
        "error rate",
    ));
    let y = linear("error_rate", "share of wrong bits at step 256");
    lab.chart(Chart::new(linear("seed_rate", "flip rate p"), y).series(&["vectors"]));
}

fn one_live_cell(lab: &mut Lab, cells: usize) -> Result<()> {
    let ring = Vec::from_iter((0..cells).map(|cell| cell == cells / 2));
    let history =
        automaton::evolve(&Hypervector::from_bits(&ring, cells)?, 65, Default::default())?
            .to_bits()?;
    for (at, _) in history.iter().enumerate().filter(|(_, bit)| **bit == 1) {
        let (step, cell) = (at / cells, at % cells);
        let kind = if step.is_power_of_two() { "steps 2^j" } else { "other steps" };
        lab.row(row! {"part": "one live cell", "step": step, "cell": cell, "kind": kind});
    }
    let chart = Chart::new(linear("step", "step"), linear("cell", "cell"));
    lab.chart(chart.panels(&["part"]).series(&["kind"]).dots());
    Ok(())
}
