//! `rule90 nearest` and `rule90 cleanup`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Args;
use rule90::any::ModelName;
use rule90::io::Input;
use rule90::{CodebookOf, Device, Distance, with_model};
use serde_json::json;

use crate::inputs::Reader;
use crate::models::Model;
use crate::report::{self, Report, label, verdict};

#[derive(Args)]
struct Files {
    /// The queries: a .npy array, rows of digits, or saved vectors
    queries: PathBuf,
    /// The codebook
    book: PathBuf,
    #[command(flatten)]
    reader: Reader,
}

type Inputs = (Input, Vec<Input>);

impl Files {
    /// The model, and what the two files hold.
    fn open(&self) -> Result<(ModelName, Inputs)> {
        let queries = self.reader.open_vectors(&self.queries)?;
        let books = self.reader.open_books(std::slice::from_ref(&self.book), Some(&queries))?;
        Ok((self.reader.model([&queries, &books[0]]), (queries, books)))
    }

    fn read<M: Model>(&self, (queries, books): Inputs) -> Result<(M, CodebookOf<M>)> {
        let queries: M = self.reader.vectors_in(queries, &self.queries)?;
        let mut books =
            self.reader.books(books, std::slice::from_ref(&self.book), Some(queries.dim()))?;
        Ok((queries, books.remove(0)))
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
    /// List every item within this distance instead: a count of bits, or else one minus the cosine
    #[arg(long, value_name = "DISTANCE", conflicts_with_all = ["k", "device"])]
    within: Option<String>,
    /// Where to search: cpu or cuda
    #[arg(long, default_value = "cpu")]
    device: Device,
    #[command(flatten)]
    files: Files,
}

impl Nearest {
    pub fn run(self, report: &mut Report) -> Result<()> {
        let (model, inputs) = self.files.open()?;
        with_model!(model, M => self.search::<M>(inputs, report))
    }

    fn search<M: Model>(&self, inputs: Inputs, report: &mut Report) -> Result<()> {
        let (queries, book) = self.files.read::<M>(inputs)?;
        let found = match &self.within {
            Some(text) => {
                let unfit =
                    || format!("--within {text} is no distance between {} vectors", M::NAME);
                book.within(&queries, text.parse().ok().with_context(unfit)?)?
            }
            None => book.nearest_on(self.device, &queries, self.k)?,
        };
        report.missed = found.iter().any(Vec::is_empty);
        report.heading(["query", "item", "distance"]);
        for (query, matches) in found.iter().enumerate() {
            let matches = matches.iter().map(|&each| M::Distance::of(each));
            let matches = matches.map(|(index, distance)| (index, report::distance(distance)));
            let object = || {
                let (indices, distances): (Vec<_>, Vec<_>) = matches.clone().unzip();
                let names: Option<Vec<_>> = book
                    .names()
                    .and_then(|_| indices.iter().map(|&index| book.name(index)).collect());
                json!({ "query": query, "indices": indices, "distances": distances, "names": names })
            };
            let rows = matches.clone().map(|(index, distance)| {
                vec![query.to_string(), label(&book, index), distance.to_string()]
            });
            report.result(object, || {
                rows.chain(
                    found[query]
                        .is_empty()
                        .then(|| vec![query.to_string(), "-".into(), "-".into()]),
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
        let (model, inputs) = self.files.open()?;
        with_model!(model, M => self.search::<M>(inputs, report))
    }

    fn search<M: Model>(&self, inputs: Inputs, report: &mut Report) -> Result<()> {
        let (queries, book) = self.files.read::<M>(inputs)?;
        let answers = book.cleanup(&queries)?;
        report.missed = answers.iter().any(|answer| !answer.found);
        report.heading(["query", "item", "distance", "verdict"]);
        for (query, &rule90::Cleanup { found, ambiguous, index, distance }) in
            answers.iter().enumerate()
        {
            let (index, distance) = found.then_some((index, report::distance(distance))).unzip();
            let name = index.and_then(|index| book.name(index));
            let object = || json!({ "query": query, "found": found, "ambiguous": ambiguous, "indices": index, "distances": distance, "names": name });
            let cells = [
                index.map(|index| label(&book, index)),
                distance.as_ref().map(|distance| distance.to_string()),
            ];
            let [item, distance] = cells.map(|cell| cell.unwrap_or("-".into()));
            report.result(object, || {
                [vec![query.to_string(), item, distance, verdict(found, ambiguous)]]
            })?;
        }
        Ok(())
    }
}
