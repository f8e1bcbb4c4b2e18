//! How much a sequence's vector holds, when its symbols are read together and one at a time.

use rule90::Result;

use super::{ACCURACY, grid};
use crate::chart::{Chart, linear};
use crate::lab::Lab;
use crate::tasks::Task;
use crate::{Claim, Estimate, published};

pub(super) fn conduct(lab: &mut Lab) -> Result<()> {
    let (trials, mut wrong) = (lab.trials(10, 200), Vec::new());
    for (dim, size) in grid(&lab.dims(&[500]), &lab.sizes(&[5, 15, 100])) {
        let bits = (size.max(2) as f64).log2();
        for (sums, vector, step) in [(true, "sum", 0.2), (false, "majority", 0.1)] {
            let mut rates = Vec::from_iter((1..=12).map(|at| f64::from(at) * step));
            let record = published::bundle_bits(size);
            rates.extend(sums.then_some(record));
            rates.sort_by(f64::total_cmp);
            let mut lengths =
                Vec::from_iter(rates.iter().map(|rate| (rate * dim as f64 / bits).ceil() as usize));
            lengths.dedup();
            for length in lengths.into_iter().filter(|&length| length <= dim) {
                let sample = lab.measure(Task::Bundle { dim, size, length, sums }, trials);
                let rate = length as f64 * bits / dim as f64;
                for (place, reading) in
                    ["together", "one at a time", "together, found"].into_iter().enumerate()
                {
                    let row = row! {
                        "dim": dim, "size": size, "vector": vector, "length": length, "bits": rate,
                        "reading": reading,
                    };
                    lab.row(row.with("accuracy", sample.mean(place)));
                }
                wrong.push((sample.mean(3).value, sample.trials() * length as f64));
                if sums && (record..record + bits / dim as f64).contains(&rate) {
                    let claim = format!(
                        "D={dim}, M={size}: a sum is read at the published {record} bits a component"
                    );
                    lab.claim(Claim::above(claim, sample.mean(0), 0.99, "accuracy"));
                }
            }
        }
        let row = row! {"dim": dim, "size": size, "vector": "sum", "bits": published::bundle_bits(size), "reading": "published record"};
        lab.row(row.with("accuracy", Estimate::exact(1.0)));
    }
    let (claim, wrong) = ("no wrong symbol is found, even past capacity", Estimate::share(&wrong));
    lab.claim(Claim::new(claim, wrong.value == 0.0, wrong, "share of all symbols"));
    let chart = Chart::new(linear("bits", "bits a component"), ACCURACY);
    lab.chart(chart.panels(&["vector", "dim", "size"]).series(&["reading"]));
    Ok(())
}
