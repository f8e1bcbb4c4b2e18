//! `rule90 export`.

use std::io::{BufWriter, IsTerminal, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Args;
use rule90::io::{Format, Image, Input, Object};
use serde_json::json;

use crate::inputs::{Reader, protect};
use crate::report::Report;

/// Write seeds, vectors or prototypes for firmware and FPGA tools
#[derive(Args)]
#[command(after_help = "\
A codebook gives its seeds, or its vectors if it has none. A model gives its one-bit prototypes.
In memb, memh and coe, a line is one word, with bit 0 in its last digit.

Examples:
  rule90 export colors.r9 --format memb
  rule90 export colors.txt --expanded --format memh -o vectors.hex
  rule90 export languages.r9 -o languages.h")]
pub struct Arguments {
    /// A BOOK, or a saved text or table classifier
    file: PathBuf,
    /// memb, memh, coe, c, rust or npy [default: by the ending of the output]
    #[arg(long, required_unless_present = "output")]
    format: Option<Format>,
    /// Write a codebook's whole vectors, not its seeds
    #[arg(long)]
    expanded: bool,
    /// What the identifiers of a C header start with [default: the name of FILE]
    #[arg(long)]
    name: Option<String>,
    /// The file to write [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    reader: Reader,
}

impl Arguments {
    pub fn run(self, report: &mut Report) -> Result<()> {
        let format = self.format.or_else(|| format_of(self.output.as_ref()?));
        let format = format.context("the ending of the output names no format: give --format")?;
        let image = self.image()?;
        let stem = self.file.file_stem().unwrap_or_default().to_string_lossy();
        let write =
            |out: &mut dyn Write| image.write(format, self.name.as_deref().unwrap_or(&stem), out);

        let Some(path) = &self.output else {
            let mut out = BufWriter::new(std::io::stdout().lock());
            let garbles = format == Format::Npy && out.get_ref().is_terminal();
            ensure!(!garbles, "a .npy array is not text: write it to a file with -o");
            return Ok(write(&mut out).and_then(|()| out.flush())?);
        };
        protect(&self.file, "the source", path)?;
        rule90::io::write_atomically(path, write)?;
        let [size, bits] = image.shape();
        Ok(report.facts(json!({
            "file": path.to_string_lossy(),
            "format": format.name(),
            "holds": image.holds(),
            "size": size,
            "bits": bits,
        }))?)
    }

    fn image(&self) -> Result<Image> {
        let image = match self.reader.open_books(std::slice::from_ref(&self.file), None)?.remove(0)
        {
            Input::Saved(Object::TextClassifier(model)) => Image::of_text(&model),
            Input::Saved(Object::TableClassifier(model)) => Image::of_table(&model),
            other => {
                let books =
                    self.reader.books(vec![other], std::slice::from_ref(&self.file), None)?;
                Image::of_codebook(&books[0], self.expanded)
            }
        };
        image.with_context(|| self.file.display().to_string())
    }
}

fn format_of(path: &Path) -> Option<Format> {
    match path.extension()?.to_str()?.to_ascii_lowercase().as_str() {
        "h" => Some(Format::C),
        "rs" => Some(Format::Rust),
        ending => ending.parse().ok(),
    }
}
