//! `rule90 plan`.

use anyhow::Result;
use clap::Args;
use indicatif::DecimalBytes;
use rule90::automaton::{self, MAX_PERIOD_CELLS};
use rule90::{Growth, Steps};
use serde_json::json;

use crate::report::Report;

/// Recommend a seed length, and show the memory that it saves
#[derive(Args)]
#[command(after_help = "\
Example:
  rule90 plan --dim 10000 --items 1000000")]
pub struct Arguments {
    /// Bits in a vector
    #[arg(long, value_name = "BITS", default_value_t = Growth::default().dim)]
    dim: usize,
    /// Items in the codebook
    #[arg(long, value_name = "COUNT", default_value_t = 1000)]
    items: usize,
    /// Rows of the automaton: consecutive or powers_of_two
    #[arg(long, default_value = "consecutive")]
    steps: Steps,
}

impl Arguments {
    pub fn run(self, report: &mut Report) -> Result<()> {
        let plan = automaton::plan(self.dim, self.items, self.steps)?;
        let period = (plan.seed_bits <= MAX_PERIOD_CELLS && self.steps == Steps::Consecutive)
            .then(|| automaton::randomization_period(plan.seed_bits));
        let (seeded, stored) = (plan.seeded_bytes as f64, plan.stored_bytes as f64);
        let (before, after) = (DecimalBytes(stored as u64), DecimalBytes(seeded as u64));
        let memory = if seeded < stored {
            format!("{after} in place of {before}: {:.0} times less", stored / seeded)
        } else {
            format!("{after} in place of {before}: vectors this short are better stored")
        };
        Ok(report.facts(json!({
            "dim": self.dim,
            "items": self.items,
            "seed_bits": plan.seed_bits,
            "shortest_seed_bits": plan.shortest_seed_bits,
            "rows": plan.rows,
            "randomization_period": period.transpose()?.and_then(|period| u64::try_from(period).ok()),
            "seeded_bytes": u64::try_from(plan.seeded_bytes).ok(),
            "stored_bytes": u64::try_from(plan.stored_bytes).ok(),
            "memory": memory,
        }))?)
    }
}
