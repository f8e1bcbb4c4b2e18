//! `rule90 factorize`.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use clap::Args;
use rule90::io::Input;
use rule90::{CodebookOf, Device, Factorization, Factorizer, Method, Options, Weights, with_model};
use serde_json::{Value, json};

use crate::inputs::{Asked, Reader};
use crate::models::Model;
use crate::report::{self, Report, columns, label, verdict};

/// Find the item of each codebook that each query was bound from
#[derive(Args)]
#[command(after_help = "\
Examples:
  rule90 factorize query.npy colors.txt shapes.txt places.txt
  rule90 factorize queries.npy a.r9 b.r9 c.r9 --method sparse --time-limit 10 --json
  rule90 factorize total.npy colors.txt shapes.txt --sum")]
pub struct Arguments {
    /// The queries: a .npy array of bits, signs or real values, rows of digits, or saved vectors
    queries: PathBuf,
    /// One codebook for each factor
    #[arg(required = true, value_name = "BOOK")]
    books: Vec<PathBuf>,
    /// auto, resonator, sparse, exact, join or enumerate
    #[arg(long, default_value = "auto")]
    method: Method,
    /// The classic resonator's weights: outer_product or least_squares
    #[arg(long, default_value = "outer_product")]
    weights: Weights,
    /// The most resonator iterations for each query [default: by the sizes]
    #[arg(long, value_name = "N")]
    max_iterations: Option<u64>,
    /// The most seconds for the search; with --sum, for each query
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    time_limit: Option<Duration>,
    /// The seed of the sparse resonator's noise
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Where resonators run: cpu or cuda
    #[arg(long, default_value = "cpu")]
    device: Device,
    /// Each query is a sum or majority of several products: find them all
    #[arg(long)]
    sum: bool,
    /// With --sum: list every term of at least this weight, found or not, and no others
    #[arg(long, value_name = "WEIGHT", requires = "sum")]
    min_weight: Option<f64>,
    #[command(flatten)]
    reader: Reader,
}

fn seconds(text: &str) -> Result<Duration> {
    Ok(Duration::try_from_secs_f64(text.parse()?)?)
}

impl Arguments {
    pub fn run(self, report: &mut Report) -> Result<()> {
        let options = Options::default()
            .with_method(self.method)
            .with_weights(self.weights)
            .with_max_iterations(self.max_iterations)
            .with_time_limit(self.time_limit)
            .with_seed(self.seed)
            .with_min_weight(self.min_weight)
            .with_device(self.device);
        let last = if self.sum {
            ["weight", "method", "verdict"]
        } else {
            ["distance", "method", "verdict"]
        };
        report.heading(
            ["query".into()].into_iter().chain(columns(&self.books)).chain(last.map(String::from)),
        );
        let queries = self.reader.open_vectors(&self.queries)?;
        let books = self.reader.open_books(&self.books, Some(&queries))?;
        let model = self.reader.model([&queries].into_iter().chain(&books));
        if self.sum {
            return with_model!(model, M => self.sums::<M>((queries, books), &options, report));
        }
        match self.reader.asked(model, queries)? {
            Asked::Vectors(queries) => with_model!(model, M => {
                let queries: M = self.reader.vectors_in(queries, &self.queries)?;
                let books = self.reader.books(books, &self.books, Some(queries.dim()))?;
                Self::list(&books, &rule90::factorize(&queries, &books, &options)?, report)
            }),
            Asked::Reals(queries) => {
                let books = self.reader.books(books, &self.books, Some(queries.dim()))?;
                Self::list(
                    &books,
                    &Factorizer::new(&books)?.factorize_reals(&queries, &options)?,
                    report,
                )
            }
        }
    }

    fn list<M: Model>(
        books: &[CodebookOf<M>],
        answers: &[Factorization<M::Distance>],
        report: &mut Report,
    ) -> Result<()> {
        report.missed = answers.iter().any(|answer| !answer.found);
        for (query, answer) in answers.iter().enumerate() {
            report.result(
                || object(query, books, answer),
                || {
                    [row(
                        query,
                        books,
                        answer,
                        report::distance(answer.distance).to_string(),
                        answer.found,
                    )]
                },
            )?;
        }
        Ok(())
    }

    fn sums<M: Model>(
        &self,
        (totals, books): (Input, Vec<Input>),
        options: &Options,
        report: &mut Report,
    ) -> Result<()> {
        let (totals, dim) = M::sums(&self.reader, totals, &self.queries)?;
        let factorizer =
            Factorizer::new(&self.reader.books::<M>(books, &self.books, Some(dim))?)?;
        let books = factorizer.books();
        for (query, total) in totals.iter().enumerate() {
            let found = factorizer.factorize_sum(total, None, options)?;
            // Whoever asks for the heavy terms alone expects something to be left.
            report.missed |= !found.complete && self.min_weight.is_none()
                || found.terms.iter().any(|term| !term.factors.found);
            let whole = || {
                let column = |field| {
                    found
                        .terms
                        .iter()
                        .map(|term| object(query, books, &term.factors)[field].take())
                        .collect::<Value>()
                };
                let weights: Vec<_> = found.terms.iter().map(|term| term.weight).collect();
                let indices: Vec<_> =
                    found.terms.iter().map(|term| &term.factors.indices).collect();
                json!({
                    "query": query, "found": column("found"), "indices": indices, "names": column("names"),
                    "ambiguous": column("ambiguous"), "method": column("method"), "weights": weights,
                    "complete": found.complete, "residual": found.residual, "stop_reason": found.stop_reason,
                })
            };
            let rows = found
                .terms
                .iter()
                .map(|term| row(query, books, &term.factors, format!("{:.3}", term.weight), true));
            let rest = [
                vec![query.to_string()],
                vec!["-".into(); books.len() + 2],
                vec![format!("{:.1}% unexplained ({})", 100.0 * found.residual, found.stop_reason)],
            ];
            let has_rest = !found.complete || found.terms.is_empty();
            report.result(whole, || rows.chain(has_rest.then(|| rest.concat())))?;
        }
        Ok(())
    }
}

fn object<M: Model>(
    query: usize,
    books: &[CodebookOf<M>],
    answer: &Factorization<M::Distance>,
) -> Value {
    let named = answer.found && books.iter().any(|book| book.names().is_some());
    let names = named.then(|| {
        books.iter().zip(&answer.indices).map(|(book, &index)| book.name(index)).collect::<Vec<_>>()
    });
    json!({
        "query": query,
        "found": answer.found,
        "ambiguous": answer.ambiguous,
        "indices": answer.found.then_some(&answer.indices),
        "names": names,
        "distances": answer.found.then(|| report::distance(answer.distance)),
        "iterations": answer.iterations,
        "method": answer.method.name(),
        "reason": answer.reason,
    })
}

fn row<M: Model>(
    query: usize,
    books: &[CodebookOf<M>],
    answer: &Factorization<M::Distance>,
    measure: String,
    is_shown: bool,
) -> Vec<String> {
    let cells = books
        .iter()
        .zip(&answer.indices)
        .map(|(book, &index)| label(book, index))
        .chain([measure, answer.method.name().into()]);
    let reason = answer.reason.as_ref().map_or(String::new(), |reason| format!(" ({reason})"));
    let cells = cells.map(|cell| if is_shown { cell } else { "-".into() });
    [query.to_string()]
        .into_iter()
        .chain(cells)
        .chain([verdict(answer.found, answer.ambiguous) + &reason])
        .collect()
}
