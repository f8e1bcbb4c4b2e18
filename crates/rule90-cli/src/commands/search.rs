//! `rule90 nearest` and `rule90 cleanup`.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use rule90::{Codebook, Device, Hypervector};
use serde_json::json;

use crate::inputs::Reader;
use crate::report::{Report, label, verdict};

#[derive(Args)]
struct Files {
    /// The queries: a .npy array, rows of digits, or saved vectors
    queries: PathBuf,
    /// The codebook
    book: PathBuf,
    #[command(flatten)]
    reader: Reader,
}

impl Files {
    fn read(&self) -> Result<(Hypervector, Codebook)> {
        let queries = self.reader.vectors(&self.queries)?;
        let book = self.reader.book(&self.book, Some(queries.dim()))?;
        Ok((queries, book))
    }
}

/// Find the items nearest to each query, exactly
#[derive(Args)]
#[command(after_help = "\
Examples:
  rule90 nearest queries.npy colors.txt -k 3
  rule90 nearest queries.npy million.r9 --within 4000 --json")]
pub struct Nearest {
    /// How many items to list for each query
    #[arg(short, long = "k", default_value_t = 1, value_name = "COUNT")]
    k: usize,
    /// List every item within this many bits instead
    #[arg(long, value_name = "BITS", conflicts_with_all = ["k", "device"])]
    within: Option<u32>,
    /// Where to search: cpu or cuda
    #[arg(long, default_value = "cpu")]
    device: Device,
    #[command(flatten)]
    files: Files,
}

impl Nearest {
    pub fn run(self, report: &mut Report) -> Result<()> {
        let (queries, book) = self.files.read()?;
        let found = match self.within {
            Some(distance) => book.within(&queries, distance)?,
            None => book.nearest_on(self.device, &queries, self.k)?,
        };
        report.missed = found.iter().any(Vec::is_empty);
        report.heading(["query", "item", "distance"]);
        for (query, matches) in found.iter().enumerate() {
            let object = || {
                let (indices, distances): (Vec<_>, Vec<_>) =
                    matches.iter().map(|each| (each.index, each.distance)).unzip();
                let names: Option<Vec<_>> = book
                    .names()
                    .and_then(|_| indices.iter().map(|&index| book.name(index)).collect());
                json!({ "query": query, "indices": indices, "distances": distances, "names": names })
            };
            let rows = matches.iter().map(|each| {
                vec![query.to_string(), label(&book, each.index), each.distance.to_string()]
            });
            report.result(object, || {
                rows.chain(
                    matches.is_empty().then(|| vec![query.to_string(), "-".into(), "-".into()]),
                )
            })?;
        }
        Ok(())
    }
}

/// Find the item that each query is a noisy copy of
#[derive(Args)]
#[command(after_help = "\
Example:
  rule90 cleanup queries.npy million.r9")]
pub struct Cleanup {
    #[command(flatten)]
    files: Files,
}

impl Cleanup {
    pub fn run(self, report: &mut Report) -> Result<()> {
        let (queries, book) = self.files.read()?;
        let answers = book.cleanup(&queries)?;
        report.missed = answers.iter().any(|answer| !answer.found);
        report.heading(["query", "item", "distance", "verdict"]);
        for (query, &rule90::Cleanup { found, ambiguous, index, distance }) in
            answers.iter().enumerate()
        {
            let (index, distance) = found.then_some((index, distance)).unzip();
            let name = index.and_then(|index| book.name(index));
            let object = || json!({ "query": query, "found": found, "ambiguous": ambiguous, "indices": index, "distances": distance, "names": name });
            let cells = [
                index.map(|index| label(&book, index)),
                distance.map(|distance| distance.to_string()),
            ];
            let [item, distance] = cells.map(|cell| cell.unwrap_or("-".into()));
            report.result(object, || {
                [vec![query.to_string(), item, distance, verdict(found, ambiguous)]]
            })?;
        }
        Ok(())
    }
}
