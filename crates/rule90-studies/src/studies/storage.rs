//! What a codebook costs in memory and in time, when it is stored and when it is regrown.

use rule90::Result;

use crate::Claim;
use crate::chart::{Chart, log};
use crate::lab::Lab;
use crate::tasks::Task;
use crate::tasks::scan::Store;

const STORES: [(Store, &str); 3] =
    [(Store::Rule90, "rule 90"), (Store::Stored, "stored"), (Store::Counter, "SplitMix64")];

pub(super) fn conduct(lab: &mut Lab) -> Result<()> {
    let sizes = [1000, 4000, 16_000, 64_000, 256_000, 1_000_000];
    let (sizes, trials) = (lab.sizes(&sizes[..lab.scaled(5, 6)]), lab.trials(5, 20));
    for dim in lab.dims(&[10_000]) {
        for &size in &sizes {
            let times = STORES.map(|(store, name)| {
                let sample = lab.measure(Task::Scan { store, dim, size }, trials);
                let bytes = sample.mean(0).value;
                let row = row! {"dim": dim, "size": size, "store": name, "bytes": bytes};
                lab.row(row.with("nanoseconds", sample.mean(1)));
                sample.mean(1)
            });
            for (time, (_, name)) in times.iter().zip(STORES).skip(1) {
                if Some(&size) == sizes.last() {
                    let claim = format!("D={dim}, M={size}: rule 90 scans faster than {name}");
                    lab.claim(Claim::above(claim, time.over(times[0]), 1.0, "times as fast"));
                }
            }
        }
    }
    for x in [log("size", "codebook size M"), log("bytes", "bytes in the codebook")] {
        let chart = Chart::new(x, log("nanoseconds", "ns for each item"));
        lab.chart(chart.panels(&["dim"]).series(&["store"]));
    }
    Ok(())
}
