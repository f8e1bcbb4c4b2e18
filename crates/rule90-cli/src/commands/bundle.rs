//! `rule90 bundle`.

use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use rule90::io::Save;
use rule90::structure::{Graph, Ngrams, Record, Sequence, Set, StateMachine, Structure, Tree};
use rule90::{CodebookOf, with_model};
use serde_json::json;

use crate::inputs::{Reader, index, is_npy, protect};
use crate::models::Model;
use crate::report::Report;
use crate::structures::{Kind, Shape};

/// Bundle symbols into one vector: a set, sequence, record, n-grams, tree, graph or state machine
#[derive(Args)]
#[command(after_help = "\
An entry is a symbol. For a record it is a role and a filler, for a tree a path of L and R and a symbol,
for a graph two nodes, and for a machine a state, a token and the next state.

Examples:
  rule90 bundle colors.txt red blue -o set.r9
  rule90 bundle colors.txt red blue red --as sequence -o vector.npy
  rule90 bundle colors.txt circle red square blue --as record --keys shapes.txt -o record.r9
  rule90 bundle towns.txt --as graph --directed --entries roads.tsv -o graph.r9")]
pub struct Arguments {
    /// The codebook of the symbols
    book: PathBuf,
    /// The entries, by name, or by index if their codebook has no names
    #[arg(value_name = "SYMBOL")]
    symbols: Vec<String>,
    /// A text with an entry on each line. Its symbols are set apart by tabs, or else by spaces
    #[arg(long, value_name = "FILE", conflicts_with = "symbols")]
    entries: Option<PathBuf>,
    #[command(flatten)]
    shape: Shape,
    /// Keep the sums of a binary structure, which hold more than their majority
    #[arg(long)]
    sum: bool,
    /// The file to write: the vector alone if it ends in .npy, and else the whole structure
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    #[command(flatten)]
    reader: Reader,
}

/// The symbols of an entry, and where it was given.
type Entry = (Vec<String>, String);

impl Arguments {
    pub fn run(self, report: &mut Report) -> Result<()> {
        let paths = self.shape.paths(&self.book)?;
        paths
            .iter()
            .chain(&self.entries)
            .try_for_each(|path| protect(path, "an input", &self.output))?;
        let (entries, inputs) = (self.entries()?, self.reader.open_books(&paths, None)?);
        with_model!(self.reader.model(&inputs), M => {
            let structure = self.bundle(&self.reader.books::<M>(inputs, &paths, None)?, &entries)?;
            let structure = if self.sum { structure.keeping_sums()? } else { structure };
            match (is_npy(&self.output), structure.sums()) {
                (true, Some(sums)) => {
                    rule90::io::save_integers_npy(sums.iter().map(|&sum| sum as i64), sums.len(), &self.output)?
                }
                (true, None) => structure.vector().save_npy(&self.output)?,
                (false, _) => structure.save(&self.output)?,
            }
            let (file, dim) = (self.output.to_string_lossy(), structure.vector().dim());
            let holds = structure.kind().to_lowercase();
            Ok(report.facts(json!({ "file": file, "holds": holds, "entries": entries.len(), "dim": dim }))?)
        })
    }

    fn entries(&self) -> Result<Vec<Entry>> {
        let (width, what) = self.shape.kind().entry();
        let entries = match &self.entries {
            Some(path) => {
                let cells = |line: &str| -> Vec<String> {
                    let marks: &[char] =
                        if line.contains('\t') || width == 1 { &['\t'] } else { &[' '] };
                    line.split(marks)
                        .map(str::trim)
                        .filter(|cell| !cell.is_empty())
                        .map(String::from)
                        .collect()
                };
                let lines = rule90::io::read_lines(path)?.into_iter();
                Vec::from_iter(lines.map(|(line, number)| {
                    (cells(&line), format!("{}: line {number}", path.display()))
                }))
            }
            None => self
                .symbols
                .chunks(width)
                .zip(1..)
                .map(|(entry, at)| (entry.to_vec(), format!("entry {at}")))
                .collect(),
        };
        if let Some((symbols, place)) = entries.iter().find(|(symbols, _)| symbols.len() != width) {
            bail!("{place}: expected {what}, not {symbols:?}");
        }
        ensure!(
            !entries.is_empty() || self.entries.is_some(),
            "give the symbols to bundle, or --entries"
        );
        Ok(entries)
    }

    fn bundle<M: Model>(&self, books: &[CodebookOf<M>], entries: &[Entry]) -> Result<Structure<M>> {
        let (book, keys, shape) = (&books[0], &books[books.len() - 1], &self.shape);
        let column = |at: usize, book: &CodebookOf<M>| -> Result<Vec<usize>> {
            entries
                .iter()
                .map(|(symbols, place)| index(book, &symbols[at]).with_context(|| place.clone()))
                .collect()
        };
        let pairs = |first| {
            Ok::<_, anyhow::Error>(Vec::from_iter(
                column(0, first)?.into_iter().zip(column(1, book)?),
            ))
        };
        Ok(match shape.kind() {
            Kind::Set => Set::new(book, &column(0, book)?)?.into(),
            Kind::Sequence => Sequence::new(book, &column(0, book)?)?.into(),
            Kind::Ngrams => Ngrams::new(book, &column(0, book)?, shape.n())?.into(),
            Kind::Record => Record::new(keys, book, &pairs(keys)?)?.into(),
            Kind::Graph => Graph::new(book, &pairs(book)?, shape.directed)?.into(),
            Kind::Tree => {
                let paths = entries.iter().map(|(symbols, _)| symbols[0].as_str());
                let paths = paths.map(|path| if path == Shape::ROOT { "" } else { path });
                Tree::new(book, &Vec::from_iter(paths.zip(column(1, book)?)), shape.seed())?.into()
            }
            Kind::Machine => {
                let steps =
                    column(0, book)?.into_iter().zip(column(1, keys)?).zip(column(2, book)?);
                let steps = steps.map(|((state, token), next)| (state, token, next));
                StateMachine::new(book, keys, &Vec::from_iter(steps))?.into()
            }
        })
    }
}
