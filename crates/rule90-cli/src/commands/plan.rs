//! `rule90 plan`.

use anyhow::Result;
use clap::Args;
use indicatif::DecimalBytes;
use rule90::automaton::{self, MAX_PERIOD_CELLS};
use rule90::{Growth, MemoryPlan, Steps};
use serde_json::json;

use crate::report::Report;

/// Recommend a seed length, or the size of a sequence memory
#[derive(Args)]
#[command(after_help = "\
Examples:
  rule90 plan --dim 10000 --items 1000000
  rule90 plan --items 27 --recall 20 --accuracy 0.99
  rule90 plan --items 27 --recall 20 --dim 1000 --clip 7")]
pub struct Arguments {
    /// Bits in a vector [default: 10000; with --recall, as few as reach the accuracy]
    #[arg(long, value_name = "BITS")]
    dim: Option<usize>,
    /// Items in the codebook
    #[arg(long, value_name = "COUNT", default_value_t = 1000)]
    items: usize,
    /// Rows of the automaton: consecutive or powers_of_two
    #[arg(long, default_value = "consecutive")]
    steps: Steps,
    /// Plan a sequence memory that keeps this many of the latest symbols
    #[arg(long, value_name = "COUNT", conflicts_with = "steps")]
    recall: Option<usize>,
    /// The share of the oldest of them to get right
    #[arg(long, value_name = "SHARE", default_value_t = 0.99, requires = "recall", conflicts_with_all = ["dim", "clip"])]
    accuracy: f64,
    /// With --dim, the clip to predict the accuracy for [default: the best]
    #[arg(long, requires_all = ["recall", "dim"])]
    clip: Option<usize>,
}

impl Arguments {
    pub fn run(self, report: &mut Report) -> Result<()> {
        match self.recall {
            Some(length) => self.plan_memory(length, report),
            None => self.plan_seeds(self.dim.unwrap_or(Growth::default().dim), report),
        }
    }

    fn plan_memory(&self, length: usize, report: &mut Report) -> Result<()> {
        let plan = match self.dim {
            Some(dim) => MemoryPlan::of(dim, self.items, length, self.clip)?,
            None => rule90::plan_memory(self.items, length, self.accuracy)?,
        };
        Ok(report.facts(json!({
            "items": self.items,
            "recall": length,
            "dim": plan.dim,
            "clip": plan.clip,
            "accuracy": (plan.accuracy * 1e6).round() / 1e6,
            "state_bytes": plan.state_bytes,
        }))?)
    }

    fn plan_seeds(&self, dim: usize, report: &mut Report) -> Result<()> {
        let plan = automaton::plan(dim, self.items, self.steps)?;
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
            "dim": dim,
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
