//! `rule90 codebook`.

use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use clap::{ArgGroup, Args};
use rule90::Codebook;
use rule90::io::{Input, Lines, Object, Reading, Save, load};

use crate::inputs::{Reader, is_npy, protect};
use crate::report::Report;

/// Make a codebook and save it
#[derive(Args)]
#[command(group = ArgGroup::new("source").required(true), after_help = "\
Examples:
  rule90 codebook colors.txt -o colors.r9
  rule90 codebook --random 1000000 --dim 10240 --seed 1 -o million.r9
  rule90 codebook vectors.npy --names labels.txt -o own.r9")]
pub struct Arguments {
    /// A list of names, a .npy array of vectors, rows of digits, or a saved codebook
    #[arg(group = "source")]
    book: Option<PathBuf>,
    /// Draw this many random seeds
    #[arg(long, group = "source", value_name = "COUNT", conflicts_with = "name_seed")]
    random: Option<usize>,
    /// Keep nothing: this many seeds follow from their indices
    #[arg(long, group = "source", value_name = "COUNT", conflicts_with = "name_seed")]
    procedural: Option<usize>,
    /// Grow these seeds: a .npy array, or rows of digits
    #[arg(long, group = "source", value_name = "FILE", conflicts_with = "name_seed")]
    seeds: Option<PathBuf>,
    /// The seed of a random or procedural codebook [default: a fresh one]
    #[arg(long, value_name = "N", conflicts_with_all = ["book", "seeds"])]
    seed: Option<u64>,
    /// Name the items, from a list with one name a line
    #[arg(long, value_name = "FILE")]
    names: Option<PathBuf>,
    /// The file to write
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    #[command(flatten)]
    reader: Reader,
}

impl Arguments {
    pub fn run(self, report: &mut Report) -> Result<()> {
        ensure!(
            !is_npy(&self.output),
            "a codebook is saved as a safetensors file, not as .npy: name it .r9"
        );
        for input in [&self.book, &self.seeds, &self.names].into_iter().flatten() {
            // A saved codebook can be given names in place.
            protect(input, "an input", &self.output).or_else(|refusal| match load(input) {
                Ok(Object::Codebook(_)) => Ok(()),
                _ => Err(refusal),
            })?;
        }
        let growth = self.reader.growth(None);
        let mut book = match (&self.book, &self.seeds, self.random, self.procedural) {
            (Some(path), ..) => self.reader.book(path, None)?,
            (_, Some(path), ..) => self.reader.seeded_book(path)?,
            (.., Some(count), _) => Codebook::random(count, growth, self.seed)?,
            (.., count) => Codebook::procedural(count.unwrap_or(0), growth, self.seed)?,
        };
        if let Some(path) = &self.names {
            let as_names = Reading::default().with_lines(Lines::Names);
            let Input::Names(names) = rule90::io::open(path, &as_names)? else {
                bail!("{}: it is not a list of names", path.display())
            };
            book = book.with_names(names)?;
        }
        book.save(&self.output)?;
        Ok(report.facts(super::info::describe_book(&self.output, &book))?)
    }
}
