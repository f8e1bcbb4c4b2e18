//! Reading vectors and codebooks from the files that users have.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use rule90::io::{Array, BitZero, Input, Lines, Object, Reading};
use rule90::{Codebook, Coding, Growth, Hypervector, Kind, Names, Steps};

/// How arrays and texts become vectors.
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
    /// Read .npy arrays as packed bytes, in the --bit-order little unless that says big
    #[arg(long)]
    pub packed: bool,
    /// What the numbers in .npy arrays are: bits or signs [default: by their values]
    #[arg(long, conflicts_with = "packed")]
    pub coding: Option<Coding>,
    #[command(flatten)]
    opening: Opening,
}

/// How a file is opened.
#[derive(Args, Clone)]
pub struct Opening {
    /// Where bit 0 is: first or last in rows of digits, little or big in bytes (--packed, or hex)
    ///
    /// Give two, as in big,first, where files of both kinds meet. Memory images and FPS files keep
    /// their own order.
    #[arg(long, value_name = "ORDER", value_delimiter = ',')]
    bit_order: Vec<BitZero>,
    /// What the lines of a text are: names, binary or hex [default: names, unless they have words of 32 digits]
    #[arg(long, value_name = "KIND")]
    lines: Option<Lines>,
    /// Map large files, which is quicker, but kills the command if one is rewritten meanwhile
    #[arg(long)]
    mmap: bool,
}

impl Opening {
    pub fn reading(&self, dim: Option<usize>) -> Reading {
        let reading = Reading::default().with_lines(self.lines).with_dim(dim);
        reading.with_bit_order(&*self.bit_order).with_mmap(self.mmap)
    }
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

    /// What the file at `path` holds.
    pub fn open(&self, path: &Path) -> rule90::Result<Input> {
        rule90::io::open(path, &self.opening.reading(self.dim))
    }

    /// The same for a file that is meant to hold vectors, even if other texts hold names.
    pub fn open_vectors(&self, path: &Path) -> rule90::Result<Input> {
        let lines = self.opening.lines.filter(|&lines| lines != Lines::Names);
        rule90::io::open(path, &self.opening.reading(self.dim).with_lines(lines))
    }

    fn array(&self, array: &Array) -> Result<Hypervector> {
        Ok(if self.packed {
            array.packed_vectors_in(self.dim, self.opening.reading(None).packed_order()?)?
        } else {
            array.vectors(self.coding)?
        })
    }

    /// The vectors in a `.npy` array, rows of digits or a saved file.
    pub fn vectors(&self, path: &Path) -> Result<Hypervector> {
        self.vectors_in(self.open_vectors(path)?, path)
    }

    pub fn vectors_in(&self, input: Input, path: &Path) -> Result<Hypervector> {
        match input {
            Input::Array(array) => self.array(&array),
            Input::Rows(vectors, _)
            | Input::Saved(Object::Vectors(vectors) | Object::Vector(vectors)) => Ok(vectors),
            Input::Saved(Object::Codebook(book)) if book.kind() == Kind::Stored => {
                Ok(book.select(&Vec::from_iter(0..book.len()))?)
            }
            _ => bail!(
                "{}: it holds no vectors: expected a .npy array, rows of 0 and 1 or of hex, or saved vectors",
                path.display()
            ),
        }
    }

    /// The codebook of the seeds at `path`. Those in bytes or hex have `--seed-bits` bits, and
    /// exported ones grow as their heading says.
    pub fn seeded_book(&self, path: &Path) -> Result<Codebook> {
        let of_seeds = Self { dim: Some(self.seed_bits), ..self.clone() };
        let (input, mut growth) = (of_seeds.open_vectors(path)?, self.growth(None));
        if let Input::Rows(_, Some(stated)) = input {
            let steps = if self.steps == Steps::default() { stated.steps } else { self.steps };
            growth = Growth { steps, ..self.growth(Some(stated.dim)) };
        }
        let with_ids = match &input {
            Input::Saved(Object::Codebook(book)) => Some(book.clone()),
            _ => None,
        };
        let book = Codebook::from_seeds(&of_seeds.vectors_in(input, path)?, growth)?;
        Ok(match with_ids.as_ref().and_then(Codebook::names) {
            Some(ids) => book.with_names(ids)?,
            None => book,
        })
    }

    /// The codebooks at `paths`. All must have `dim` bits, which lists of names are grown to.
    pub fn books(&self, paths: &[PathBuf], dim: Option<usize>) -> Result<Vec<Codebook>> {
        // Rows of hex do not tell whether their last bits are padding.
        let reading = self.opening.reading(self.dim.or(dim));
        self.books_in(paths.iter().map(|path| rule90::io::open(path, &reading)), paths, dim)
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
            _ => bail!("{}: it holds no codebook", path.display()),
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
