//! Reading vectors and codebooks from the files that users have.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use rule90::io::{Array, Input, Object};
use rule90::{Codebook, Coding, Growth, Hypervector, Names, Steps};

/// How arrays and lists of names become vectors.
#[derive(Args, Clone)]
#[command(next_help_heading = "Reading files")]
pub struct Reader {
    /// Bits in a vector [default: that of the other files, or 10000]
    #[arg(long, value_name = "BITS")]
    dim: Option<usize>,
    /// Cells in a seed, for lists of names
    #[arg(long, value_name = "N", default_value_t = Growth::default().seed_bits)]
    seed_bits: usize,
    /// The seed that names are hashed with
    #[arg(long, value_name = "N", default_value_t = 0)]
    name_seed: u64,
    /// Rows of the automaton, for lists of names: consecutive or powers_of_two
    #[arg(long, default_value = "consecutive")]
    steps: Steps,
    /// Allow a seed length whose bits repeat or die out
    #[arg(long)]
    unchecked: bool,
    /// Read .npy arrays as packed bytes, the lowest bit first
    #[arg(long)]
    pub packed: bool,
    /// What the numbers in .npy arrays are: bits or signs [default: by their values]
    #[arg(long, conflicts_with = "packed")]
    pub coding: Option<Coding>,
}

/// A codebook, or names that wait for a dimension.
enum Source {
    Book(Codebook),
    Names(Names),
}

impl Source {
    fn dim(&self) -> Option<usize> {
        match self {
            Self::Book(book) => Some(book.dim()),
            Self::Names(_) => None,
        }
    }
}

impl Reader {
    /// The growth to `--dim` bits, or else to `dim`.
    pub fn growth(&self, dim: Option<usize>) -> Growth {
        let dim = self.dim.or(dim).unwrap_or(Growth::default().dim);
        Growth { dim, seed_bits: self.seed_bits, steps: self.steps, unchecked: self.unchecked }
    }

    fn array(&self, array: &Array) -> Result<Hypervector> {
        Ok(if self.packed {
            array.packed_vectors(self.dim)?
        } else {
            array.vectors(self.coding)?
        })
    }

    /// The vectors in a `.npy` array, rows of 0 and 1 or a saved file.
    pub fn vectors(&self, path: &Path) -> Result<Hypervector> {
        self.vectors_in(rule90::io::read(path)?, path)
    }

    fn vectors_in(&self, input: Input, path: &Path) -> Result<Hypervector> {
        match input {
            Input::Array(array) => self.array(&array),
            Input::Rows(vectors, _)
            | Input::Saved(Object::Vectors(vectors) | Object::Vector(vectors)) => Ok(vectors),
            _ => bail!(
                "{}: it holds no vectors: expected a .npy array, rows of 0 and 1, or saved vectors",
                path.display()
            ),
        }
    }

    /// The codebook of the seeds at `path`. Packed ones have `--seed-bits` bits, and exported ones
    /// grow as their heading says.
    pub fn seeded_book(&self, path: &Path) -> Result<Codebook> {
        let (input, mut growth) = (rule90::io::read(path)?, self.growth(None));
        if let Input::Rows(_, Some(stated)) = input {
            let steps = if self.steps == Steps::default() { stated.steps } else { self.steps };
            growth = Growth { steps, ..self.growth(Some(stated.dim)) };
        }
        let seeds = Self { dim: Some(self.seed_bits), ..self.clone() }.vectors_in(input, path)?;
        Ok(Codebook::from_seeds(&seeds, growth)?)
    }

    /// The codebooks at `paths`. All must have `dim` bits, which lists of names are grown to.
    pub fn books(&self, paths: &[PathBuf], dim: Option<usize>) -> Result<Vec<Codebook>> {
        self.books_in(paths.iter().map(rule90::io::read), paths, dim)
    }

    /// The same, for what was read from `paths`.
    pub fn books_in(
        &self,
        inputs: impl IntoIterator<Item = rule90::Result<Input>>,
        paths: &[PathBuf],
        dim: Option<usize>,
    ) -> Result<Vec<Codebook>> {
        let sources = inputs.into_iter().zip(paths).map(|(input, path)| self.source(input?, path));
        let sources = sources.collect::<Result<Vec<_>>>()?;
        let growth = self.growth(dim.or_else(|| sources.iter().find_map(Source::dim)));
        if let Some(dim) = dim {
            ensure!(dim == growth.dim, "the queries have {dim} bits, but --dim is {}", growth.dim);
        }
        let books = sources.into_iter().zip(paths).map(|(source, path)| {
            let book = match source {
                Source::Book(book) => Ok(book),
                Source::Names(names) => Codebook::from_names(names, growth, self.name_seed),
            };
            let book = book.with_context(|| path.display().to_string())?;
            ensure!(
                book.dim() == growth.dim,
                "{}: its vectors have {} bits, where {} are expected",
                path.display(),
                book.dim(),
                growth.dim
            );
            Ok(book)
        });
        books.collect()
    }

    pub fn book(&self, path: &Path, dim: Option<usize>) -> Result<Codebook> {
        Ok(self.books(&[path.into()], dim)?.remove(0))
    }

    fn source(&self, input: Input, path: &Path) -> Result<Source> {
        Ok(Source::Book(match input {
            Input::Names(names) => return Ok(Source::Names(names)),
            Input::Array(array) => Codebook::from_vectors(self.array(&array)?)?,
            Input::Saved(Object::Codebook(book)) => book,
            Input::Rows(vectors, _)
            | Input::Saved(Object::Vectors(vectors) | Object::Vector(vectors)) => {
                Codebook::from_vectors(vectors)?
            }
            Input::Saved(_) => bail!("{}: it holds no codebook", path.display()),
        }))
    }
}

/// Refuses an `output` that would replace `input`, or a file in it if it is a folder.
pub fn protect(input: &Path, role: &str, output: &Path) -> Result<()> {
    // An array of an archive is picked as `FILE:NAME`.
    let archive = || Path::new(input.to_str()?.rsplit_once(':')?.0).canonicalize().ok();
    let (input, target) = (input.canonicalize().ok().or_else(archive), output.canonicalize().ok());
    let replaces = input.zip(target).is_some_and(|(input, target)| target.starts_with(input));
    ensure!(!replaces, "{}: it is {role}: write to another file", output.display());
    Ok(())
}

/// Whether `path` ends in `.npy`.
pub fn is_npy(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("npy"))
}
