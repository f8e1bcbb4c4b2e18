//! Reading vectors and codebooks from the files that users have.

use std::cell::Cell;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use rule90::any::{Held, ModelName};
use rule90::io::{BitZero, Input, Lines, Object, Reading};
use rule90::{Codebook, CodebookOf, Coding, Growth, Hypervector, Kind, Names, Query, Reals, Steps};

use crate::models::Model;

/// How arrays and texts become vectors.
#[derive(Args, Clone)]
#[command(next_help_heading = "Reading files")]
pub struct Reader {
    /// The vector model: binary, phasor, hrr, map, vtb, modular or block [default: that of a saved file or a complex array, or binary]
    #[arg(long)]
    model: Option<ModelName>,
    /// The values that a residue can have, or the size of a block [default: that of a saved file]
    #[arg(long, visible_alias = "block-size", value_name = "N")]
    modulus: Option<usize>,
    /// That of the saved file that set the model.
    #[arg(skip)]
    saved_modulus: Cell<usize>,
    /// Components in a vector [default: that of the other files, or 10000]
    #[arg(long, value_name = "N")]
    pub dim: Option<usize>,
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
    pub opening: Opening,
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

/// Queries, once it is known what they are.
pub enum Asked {
    Vectors(Input),
    Reals(Reals),
}

/// A codebook, or names that wait for a dimension.
enum Source<M: Model> {
    Book(CodebookOf<M>),
    Names(Names),
}

impl<M: Model> Source<M> {
    fn dim(&self) -> Option<usize> {
        match self {
            Self::Book(book) => Some(book.dim()),
            Self::Names(_) => None,
        }
    }
}

impl Reader {
    /// The modulus of the model `M`, or zero if it has none.
    pub fn modulus<M: Model>(&self) -> Result<usize> {
        match (M::SETTING, self.modulus.unwrap_or(self.saved_modulus.get())) {
            (None, _) if self.modulus.is_some() => {
                bail!("--modulus and --block-size need --model modular or block")
            }
            (None, _) => Ok(0),
            (Some(setting), 0) => bail!("give the {setting} with --{}", setting.replace(' ', "-")),
            (_, modulus) => Ok(modulus),
        }
    }

    /// The growth to `--dim` components, or else to `dim`.
    pub fn growth<M: Model>(&self, dim: Option<usize>) -> Result<Growth> {
        let dim = self.dim.or(dim).unwrap_or(Growth::default().dim);
        Ok(Growth::to(dim)
            .with_modulus(self.modulus::<M>()?)
            .with_seed_bits(self.seed_bits)
            .with_steps(self.steps)
            .with_unchecked(self.unchecked))
    }

    /// What the files of codebooks hold. `queries` are to be compared with them.
    pub fn open_books(&self, paths: &[PathBuf], queries: Option<&Input>) -> Result<Vec<Input>> {
        // Rows of hex do not tell whether their last bits are padding.
        let dim = match queries {
            Some(Input::Array(array)) => {
                array.row_length().ok().map(|length| length << (3 * u8::from(self.packed)))
            }
            Some(
                Input::Rows(vectors, _)
                | Input::Saved(Object::Vectors(vectors) | Object::Vector(vectors)),
            ) => Some(vectors.dim()),
            Some(Input::Saved(Object::Codebook(book))) => Some(book.dim()),
            Some(Input::Saved(Object::Accumulator(sum))) => Some(sum.dim()),
            _ => None,
        };
        let reading = self.opening.reading(self.dim.or(dim));
        paths.iter().map(|path| Ok(rule90::io::open(path, &reading)?)).collect()
    }

    /// The model of `--model`, or else that of the first of `inputs` that tells.
    pub fn model<'a>(&self, inputs: impl IntoIterator<Item = &'a Input>) -> ModelName {
        let told = |input: &Input| match input {
            Input::Saved(object) => {
                self.saved_modulus.set(object.modulus());
                Some(object.model())
            }
            Input::Array(array) if array.is_complex() => Some(ModelName::Phasor),
            _ => None,
        };
        self.model.or(inputs.into_iter().find_map(told)).unwrap_or_default()
    }

    /// What a file of vectors holds, even if other texts hold names.
    pub fn open_vectors(&self, path: &Path) -> rule90::Result<Input> {
        let lines = self.opening.lines.filter(|&lines| lines != Lines::Names);
        rule90::io::open(path, &self.opening.reading(self.dim).with_lines(lines))
    }

    /// The vectors in a `.npy` array, rows of digits or a saved file.
    pub fn vectors_in<M: Model>(&self, input: Input, path: &Path) -> Result<M> {
        match self.held(input, path)? {
            Some(Held::Vectors(vectors)) => Ok(vectors),
            Some(Held::Codebook(book)) if book.kind() == Kind::Stored => {
                Ok(book.select(&Vec::from_iter(0..book.len()))?)
            }
            _ => bail!(
                "{}: it holds no vectors: expected a .npy array, rows of 0 and 1 or of hex, or saved vectors",
                path.display()
            ),
        }
    }

    /// The real values in `input`, if it has such queries to binary codebooks. Else it has vectors.
    pub fn asked(&self, model: ModelName, input: Input) -> Result<Asked> {
        Ok(match input {
            Input::Array(array) if model == ModelName::Binary && !self.packed => {
                match array.queries(self.coding)? {
                    Query::Reals(reals) => Asked::Reals(reals),
                    Query::Bits(vectors) => Asked::Vectors(Input::Rows(vectors, None)),
                }
            }
            other => Asked::Vectors(other),
        })
    }

    /// What `input` holds of the model `M`. Another model's vectors are an error.
    fn held<M: Model>(&self, input: Input, path: &Path) -> Result<Option<Held<M>>> {
        let object = match input {
            Input::Array(array) => return Ok(Some(Held::Vectors(M::from_array(self, &array)?))),
            Input::Rows(vectors, _) => Object::Vectors(vectors),
            Input::Saved(object) => object,
            _ => return Ok(None),
        };
        let (theirs, ours) = (object.model().name(), M::NAME);
        ensure!(
            theirs == ours,
            "{}: its model is {theirs}, where {ours} is expected",
            path.display()
        );
        Ok(M::held(object).ok())
    }

    /// The codebook of the seeds at `path`. Those in bytes or hex have `--seed-bits` bits, and
    /// exported ones grow as their heading says.
    pub fn seeded_book<M: Model>(&self, path: &Path) -> Result<CodebookOf<M>> {
        let of_seeds = Self { dim: Some(self.seed_bits), ..self.clone() };
        let (input, mut growth) = (of_seeds.open_vectors(path)?, self.growth::<M>(None)?);
        if let Input::Rows(_, Some(stated)) = input {
            let steps = if self.steps == Steps::default() { stated.steps } else { self.steps };
            growth = self.growth::<M>(Some(stated.dim))?.with_steps(steps);
        }
        let with_ids = match &input {
            Input::Saved(Object::Codebook(book)) => Some(book.clone()),
            _ => None,
        };
        let book =
            CodebookOf::from_seeds(&of_seeds.vectors_in::<Hypervector>(input, path)?, growth)?;
        Ok(match with_ids.as_ref().and_then(Codebook::names) {
            Some(ids) => book.with_names(ids)?,
            None => book,
        })
    }

    /// The codebooks that were read from `paths`. All must have `dim` components, which lists of names
    /// are grown to.
    pub fn books<M: Model>(
        &self,
        inputs: Vec<Input>,
        paths: &[PathBuf],
        dim: Option<usize>,
    ) -> Result<Vec<CodebookOf<M>>> {
        let unit = if M::MODEL == ModelName::Binary { "bits" } else { "components" };
        let sources = inputs.into_iter().zip(paths).map(|(input, path)| self.source(input, path));
        let sources = sources.collect::<Result<Vec<_>>>()?;
        let growth = self.growth::<M>(dim.or_else(|| sources.iter().find_map(Source::dim)))?;
        if let Some(dim) = dim {
            ensure!(
                dim == growth.dim,
                "the queries have {dim} {unit}, but --dim is {}",
                growth.dim
            );
        }
        let books = sources.into_iter().zip(paths).map(|(source, path)| {
            let book = match source {
                Source::Book(book) => Ok(book),
                Source::Names(names) => CodebookOf::from_names(names, growth, self.name_seed),
            };
            let book = book.with_context(|| path.display().to_string())?;
            ensure!(
                book.dim() == growth.dim,
                "{}: its vectors have {} {unit}, where {} are expected",
                path.display(),
                book.dim(),
                growth.dim
            );
            Ok(book)
        });
        books.collect()
    }

    fn source<M: Model>(&self, input: Input, path: &Path) -> Result<Source<M>> {
        if let Input::Names(names) = input {
            return Ok(Source::Names(names));
        }
        Ok(Source::Book(match self.held(input, path)? {
            Some(Held::Vectors(vectors)) => CodebookOf::from_vectors(vectors)?,
            Some(Held::Codebook(book)) => book,
            _ => bail!("{}: it holds no codebook", path.display()),
        }))
    }
}

/// The item that is called `item`, or that has this index if there are no names.
pub fn index(book: &CodebookOf<impl Model>, item: &str) -> Result<usize> {
    if book.names().is_some() {
        return Ok(book.index_of(item)?);
    }
    item.parse()
        .ok()
        .with_context(|| format!("its items have no names, and {item:?} is not an index"))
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
