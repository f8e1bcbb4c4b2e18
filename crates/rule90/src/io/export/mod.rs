//! Seeds, vectors and prototypes in the forms that firmware and FPGA tools take.

mod digits;
mod memory;
mod source;

use std::fmt;
use std::io::{self, Write};

use super::npy;
use crate::error::check_range;
use crate::file::write_rows;
#[cfg(feature = "learn")]
use crate::learn::{Labels, TableClassifier, TextClassifier, TextSettings};
use crate::limits::MAX_ITEMS;
use crate::{Codebook, Result, Steps};

/// What the first line of every text format says.
pub(super) const SIGNATURE: &str = "Written by rule90 export";
/// Bits that are made at a time, so that memory does not follow the size of the image.
const BATCH_BITS: usize = 1 << 20;

/// What an [`Image`] is written as.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// For Verilog's `$readmemb`: one word a line, with bit 0 as its last digit.
    Memb,
    /// For `$readmemh`: the same in hexadecimal.
    Memh,
    /// A coefficient file, for AMD's block memories.
    Coe,
    /// A C header.
    C,
    /// A Rust module, in the layout that [`rule90_core`] reads.
    Rust,
    /// A NumPy array of 0 and 1, with bit 0 first.
    Npy,
}
named!(Format, "format", { Memb = "memb", Memh = "memh", Coe = "coe", C = "c", Rust = "rust", Npy = "npy" });

/// Rows of bits for a device, with their names and the settings that it takes to use them.
///
/// ```
/// use rule90::io::{Format, Image};
/// use rule90::{Codebook, Growth};
///
/// let book = Codebook::from_names(["red", "green"], Growth::default(), 0)?;
/// let mut text = Vec::new();
/// Image::of_codebook(&book, false)?.write(Format::C, "colors", &mut text)?;
/// assert!(String::from_utf8(text)?.contains("uint32_t colors_seeds[2][4]"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Image {
    book: Codebook,
    holds: Holds,
    /// A model's names for the rows, which need not be fit for a codebook.
    labels: Vec<String>,
    settings: Vec<Constant>,
}

/// A name and its value, as an image states them.
type Constant = (&'static str, Value);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Holds {
    Seeds,
    Vectors,
    Prototypes,
}

#[derive(Clone, Copy, Debug)]
enum Value {
    Size(usize),
    Seed(u64),
    Score(f32),
    Flag(bool),
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Size(size) => size.fmt(f),
            Self::Seed(seed) => seed.fmt(f),
            Self::Score(score) => write!(f, "{score:?}"),
            Self::Flag(flag) => flag.fmt(f),
        }
    }
}

/// `name` as a Rust string, in ASCII. Yosys takes `/*` for the start of a comment even after `//`.
fn quoted(name: &str) -> String {
    format!("\"{}\"", name.escape_default()).replace("/*", r"/\u{2a}")
}

impl Image {
    /// The seeds of `book`. Its vectors, if `expanded` or if it has no seeds.
    pub fn of_codebook(book: &Codebook, expanded: bool) -> Result<Self> {
        let Some(growth) = book.growth().filter(|_| !expanded) else {
            return Self::new(book.clone(), Holds::Vectors, &[]);
        };
        let settings = [
            ("SEED_BITS", Value::Size(growth.seed_bits)),
            ("POWERS_OF_TWO", Value::Flag(growth.steps == Steps::PowersOfTwo)),
        ];
        Self::new(book.clone(), Holds::Seeds, &settings)
    }

    /// The one-bit prototypes of a model, with all that [`rule90_core::text`] needs to use them.
    #[cfg(feature = "learn")]
    pub fn of_text(model: &TextClassifier) -> Result<Self> {
        let TextSettings { n, seed, .. } = model.settings();
        // Neither C nor Rust has a literal for infinity.
        let min_score = model.threshold().map_or(f32::MIN, |score| (score as f32).min(f32::MAX));
        let settings = [
            ("N", Value::Size(n)),
            ("SEED", Value::Seed(seed)),
            ("MIN_SCORE", Value::Score(min_score)),
            ("VERBATIM", Value::Size(model.is_verbatim().into())),
        ];
        Self::of_model(model.prototypes()?, model.labels(), &settings)
    }

    /// The one-bit prototypes of a model, without its encoder or its labels' sizes.
    #[cfg(feature = "learn")]
    pub fn of_table(model: &TableClassifier) -> Result<Self> {
        Self::of_model(model.prototypes()?, model.labels(), &[])
    }

    #[cfg(feature = "learn")]
    fn of_model(rows: crate::Hypervector, labels: &Labels, more: &[Constant]) -> Result<Self> {
        let image = Self::new(Codebook::from_vectors(rows)?, Holds::Prototypes, more)?;
        Ok(Self { labels: labels.names().into(), ..image })
    }

    fn new(book: Codebook, holds: Holds, more: &[Constant]) -> Result<Self> {
        check_range("the number of rows in an image", book.len(), 1..=MAX_ITEMS)?;
        let sizes = [("COUNT", Value::Size(book.len())), ("DIM", Value::Size(book.dim()))];
        Ok(Self { book, holds, labels: Vec::new(), settings: [&sizes, more].concat() })
    }

    /// `seeds`, `vectors` or `prototypes`.
    pub fn holds(&self) -> &'static str {
        match self.holds {
            Holds::Seeds => "seeds",
            Holds::Vectors => "vectors",
            Holds::Prototypes => "prototypes",
        }
    }

    /// The number of rows, and of bits in each.
    pub fn shape(&self) -> [usize; 2] {
        let growth = self.book.growth().filter(|_| self.holds == Holds::Seeds);
        [self.book.len(), growth.map_or(self.book.dim(), |growth| growth.seed_bits)]
    }

    /// Writes the image to a buffered stream. The identifiers of a C header are made from `name`.
    pub fn write(&self, format: Format, name: &str, out: &mut dyn Write) -> io::Result<()> {
        match format {
            Format::Memb => memory::verilog(self, 1, out),
            Format::Memh => memory::verilog(self, 4, out),
            Format::Coe => memory::coe(self, out),
            Format::C => source::c(self, name, out),
            Format::Rust => source::rust(self, out),
            Format::Npy => {
                let [_, bits] = self.shape();
                npy::write_header(self.shape(), out)?;
                self.write_rows(out, |row, bytes| npy::spell(row, bits, bytes))
            }
        }
    }

    fn title(&self) -> String {
        let [len, bits] = self.shape();
        format!("{SIGNATURE}: {len} {} of {bits} bits.", self.holds())
    }

    /// The name of each row, or none.
    fn names(&self) -> impl Iterator<Item = &str> {
        let labels = self.labels.iter().map(String::as_str);
        labels.chain(self.book.names().into_iter().flatten())
    }

    /// Writes the bytes that `spell` adds for each row. A row has zeros after its last bit.
    fn write_rows(
        &self,
        out: &mut dyn Write,
        mut spell: impl FnMut(&[u64], &mut Vec<u8>),
    ) -> io::Result<()> {
        let ([len, bits], mut scratch) = (self.shape(), Vec::new());
        let size = BATCH_BITS.div_ceil(bits);
        for batch in (0..len).step_by(size).map(|first| first..len.min(first + size)) {
            if self.holds == Holds::Vectors && self.book.growth().is_some() {
                let grown = self.book.select(&Vec::from_iter(batch)).map_err(io::Error::other)?;
                write_rows(grown.rows(), out, &mut spell)?;
            } else {
                write_rows(self.book.items().rows(batch, &mut scratch), out, &mut spell)?;
            }
        }
        Ok(())
    }
}
