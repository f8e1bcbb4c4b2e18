//! `rule90 codebook`.

use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use clap::{ArgGroup, Args};
use rule90::any::{Held, Listed};
use rule90::io::{Input, Lines, Reading, Save, load};
use rule90::{CodebookOf, with_model};

use crate::inputs::{Reader, is_npy, protect};
use crate::models::Model;
use crate::report::Report;

/// Make a codebook and save it
#[derive(Args)]
#[command(group = ArgGroup::new("source").required(true), after_help = "\
Examples:
  rule90 codebook colors.txt -o colors.r9
  rule90 codebook --random 1000000 --dim 10240 --seed 1 -o million.r9
  rule90 codebook vectors.npy --names labels.txt -o own.r9
  rule90 codebook colors.txt --model hrr --dim 1024 -o colors-hrr.r9")]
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
                Ok(object) => with_model!(object.model(), M => match M::held(object) {
                    Ok(Held::Codebook(_)) => Ok(()),
                    _ => Err(refusal),
                }),
                _ => Err(refusal),
            })?;
        }
        let inputs = self.reader.open_books(self.book.as_slice(), None)?;
        with_model!(self.reader.model(&inputs), M => self.make::<M>(inputs, report))
    }

    fn make<M: Model>(&self, inputs: Vec<Input>, report: &mut Report) -> Result<()> {
        let growth = self.reader.growth::<M>(None)?;
        let mut book = match (&self.book, &self.seeds, self.random, self.procedural) {
            (Some(_), ..) => self.reader.books::<M>(inputs, self.book.as_slice(), None)?.remove(0),
            (_, Some(path), ..) => self.reader.seeded_book(path)?,
            (.., Some(count), _) => CodebookOf::random(count, growth, self.seed)?,
            (.., count) => CodebookOf::procedural(count.unwrap_or(0), growth, self.seed)?,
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
