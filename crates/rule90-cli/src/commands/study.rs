//! `rule90 study`.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use rule90::Device;
use rule90_studies::{STUDIES, Settings, Solver, Sweep};
use serde_json::json;

use crate::report::Report;

/// Repeat a published experiment: write its table and plot, and say whether its claims held
#[derive(Args)]
#[command(after_help = "\
Examples:
  rule90 study --list
  rule90 study item-memory --out results
  rule90 study capacity --out results --factors 3 --dims 2000,4000 --trials 3000
  rule90 study accuracy --out results --methods resonator,sparse,als --sizes 20,40,80 --json

Each finished job is kept in FOLDER/NAME.jobs.jsonl, so the same command resumes after an
interruption. Delete that file to measure afresh. Intervals are at 95%.")]
pub struct Arguments {
    /// The study
    #[arg(required_unless_present = "list", requires = "out")]
    name: Option<String>,
    /// List the studies
    #[arg(long, conflicts_with = "name")]
    list: bool,
    /// Where NAME.csv and NAME.svg go
    #[arg(short, long, value_name = "FOLDER")]
    out: Option<PathBuf>,
    /// Run at the paper's scale, which can take hours
    #[arg(long)]
    full: bool,
    /// Trials for each point [default, here and below: the study's own]
    #[arg(long, value_name = "N")]
    trials: Option<usize>,
    /// Bits in a vector
    #[arg(long, value_name = "D,...", value_delimiter = ',')]
    dims: Vec<usize>,
    /// Items in each codebook
    #[arg(long, value_name = "M,...", value_delimiter = ',')]
    sizes: Vec<usize>,
    /// Codebooks in a product
    #[arg(long, value_name = "F,...", value_delimiter = ',')]
    factors: Vec<usize>,
    /// Cells in a seed
    #[arg(long, value_name = "N,...", value_delimiter = ',')]
    seed_bits: Vec<usize>,
    /// resonator, settled, least_squares, all_at_once, sparse, als, ista, fista,
    /// projected_gradient, multiplicative_weights or map_seeking
    #[arg(long, value_name = "METHOD,...", value_delimiter = ',')]
    methods: Vec<Solver>,
    /// The most iterations for each query
    #[arg(long, value_name = "N")]
    max_iterations: Option<u64>,
    /// The seed of all randomness
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Where searches and the methods resonator and sparse run: cpu or cuda
    #[arg(long, default_value = "cpu")]
    device: Device,
}

impl Arguments {
    pub fn run(self, report: &mut Report) -> Result<()> {
        let Some((name, folder)) = self.name.zip(self.out) else { return list(report) };
        let settings = Settings {
            full: self.full,
            seed: self.seed,
            trials: self.trials,
            max_iterations: self.max_iterations,
            dims: self.dims,
            sizes: self.sizes,
            factors: self.factors,
            seed_bits: self.seed_bits,
            methods: self.methods,
            device: self.device,
        };
        let sweep = Sweep::new(&name, settings)?;
        self.device.describe()?;
        let outcome = sweep.resume(&folder)?.run()?;
        outcome.save(&folder)?;
        report.heading(["verdict", "claim", "measured (95% interval)"]);
        for claim in &outcome.claims {
            let verdict = if claim.held { "held" } else { "not held" };
            let measured = format!("{}: {}", claim.measured, claim.measure);
            report.result(
                || claim.to_json(),
                || [vec![verdict.into(), claim.claim.clone(), measured]],
            )?;
        }
        Ok(())
    }
}

fn list(report: &mut Report) -> Result<()> {
    for study in STUDIES {
        report.result(
            || json!({"name": study.name, "source": study.source, "summary": study.summary}),
            || [[study.name, study.source, study.summary].map(String::from).into()],
        )?;
    }
    Ok(())
}
