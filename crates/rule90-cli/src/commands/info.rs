//! `rule90 info`.

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Args;
use rule90::Codebook;
use rule90::io::{BitZero, Input, Object, Reading};
use serde_json::{Value, json};

use crate::inputs::Opening;
use crate::report::Report;

/// Describe files, or else this installation
#[derive(Args)]
#[command(after_help = "\
Examples:
  rule90 info
  rule90 info colors.r9 queries.npy")]
pub struct Arguments {
    /// Saved objects, .npy arrays, rows of digits, or lists of names
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    opening: Opening,
}

impl Arguments {
    pub fn run(self, report: &mut Report) -> Result<()> {
        if self.files.is_empty() {
            report.facts(json!({
                "version": env!("CARGO_PKG_VERSION"),
                "format_version": rule90::io::FORMAT_VERSION,
                "simd": rule90::simd_level()?,
                "threads": rule90::threads(),
                "cuda": rule90::Device::Cuda.describe().unwrap_or_else(|missing| missing.to_string()),
            }))?;
        }
        // Nothing that is told here depends on the bit order.
        let mut reading = self.opening.reading(None);
        reading.bit_order.push(BitZero::First);
        self.files.iter().try_for_each(|path| Ok(report.facts(describe(path, &reading)?)?))
    }
}

fn describe(path: &Path, reading: &Reading) -> Result<Value> {
    let file = path.to_string_lossy();
    Ok(match rule90::io::open(path, reading)? {
        Input::Names(names) => json!({ "file": file, "holds": "names", "size": names.len() }),
        Input::Rows(rows, _) => {
            json!({ "file": file, "holds": "rows", "size": rows.len(), "dim": rows.dim() })
        }
        Input::Array(array) => {
            json!({ "file": file, "holds": "array", "shape": array.shape() })
        }
        Input::Saved(Object::Codebook(book)) => describe_book(path, &book),
        Input::Saved(Object::Vectors(vectors) | Object::Vector(vectors)) => {
            json!({ "file": file, "holds": "vectors", "size": vectors.len(), "dim": vectors.dim() })
        }
        Input::Saved(Object::Phasors(vectors, _)) => {
            json!({ "file": file, "holds": "phasors", "size": vectors.len(), "dim": vectors.dim() })
        }
        Input::Saved(Object::PhasorCodebook(book)) => {
            json!({ "file": file, "holds": "phasor codebook", "size": book.len(), "dim": book.dim(), "seed": book.seed() })
        }
        Input::Saved(Object::SceneModel(model)) => {
            let (templates, colors, (height, width)) =
                (model.templates().len(), model.colors().len(), model.size());
            json!({ "file": file, "holds": "scene model", "templates": templates, "colors": colors, "height": height, "width": width })
        }
        Input::Saved(Object::Accumulator(sum)) => {
            json!({ "file": file, "holds": "accumulator", "count": sum.count(), "dim": sum.dim() })
        }
        Input::Saved(Object::SequenceMemory(memory)) => json!({
            "file": file,
            "holds": "sequence memory",
            "size": memory.book().len(),
            "dim": memory.dim(),
            "clip": memory.clip(),
            "steps": memory.steps(),
        }),
        Input::Saved(Object::Structure(structure)) => {
            json!({ "file": file, "holds": structure.kind().to_lowercase(), "dim": structure.vector().dim() })
        }
        Input::Saved(Object::TextClassifier(model)) => super::text::describe(path, &model),
        Input::Saved(Object::TableClassifier(model)) => super::table::describe(path, &model),
        _ => anyhow::bail!("{file}: this command cannot describe what it holds"),
    })
}

pub fn describe_book(path: &Path, book: &Codebook) -> Value {
    json!({
        "file": path.to_string_lossy(),
        "holds": "codebook",
        "kind": book.kind().name(),
        "size": book.len(),
        "dim": book.dim(),
        "seed_bits": book.growth().map(|growth| growth.seed_bits),
        "steps": book.growth().map(|growth| growth.steps.name()),
        "seed": book.seed(),
        "named": book.names().is_some(),
        "nbytes": book.nbytes(),
    })
}
