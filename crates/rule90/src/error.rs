//! What can go wrong.

use std::path::{Path, PathBuf};

/// The result of anything here that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call failed. Its arguments, and any file that it would have replaced, are as they were.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A value that the call cannot take.
    #[error("{0}")]
    Invalid(String),
    /// Vectors or codebooks that have to be of one dimension, and are not.
    #[error("the dimensions differ: {}", match of {
        Misfit::Vectors => format!("{expected} and {found}"),
        Misfit::Queries => format!("queries have {found}, and the codebook {expected}"),
        Misfit::Codebook(at) => format!("codebook 0 has {expected}, and codebook {at} has {found}"),
    })]
    Dimension {
        /// That of the codebook, or of the first vector.
        expected: usize,
        /// That of the other.
        found: usize,
        /// What the other is.
        of: Misfit,
    },
    /// Two batches that are to pair up, but differ in length. Neither is one vector.
    #[error("the batches differ in length: {0} and {1}")]
    Batches(usize, usize),
    /// Two lists that have to be of one length, and are not.
    #[error("there are {found} {what} for {expected} {of}")]
    Count {
        /// What was given, such as "weights".
        what: &'static str,
        /// How many were given.
        found: usize,
        /// What they are for, such as "vectors".
        of: &'static str,
        /// How many of those there are.
        expected: usize,
    },
    /// A size outside its limits, most of which are in [`limits`](crate::limits).
    #[error("{what} must be from {least} to {most}, not {found}")]
    Limit {
        /// What was measured, such as "the dimension".
        what: &'static str,
        /// Its size.
        found: usize,
        /// The least that is allowed.
        least: usize,
        /// The most that is allowed.
        most: usize,
    },
    /// A NaN or an infinity where a number is needed.
    #[error("{what} {index} is {value}, which is not finite")]
    NotFinite {
        /// What the number is, such as "weight".
        what: &'static str,
        /// Its place among those.
        index: usize,
        /// The number.
        value: f64,
    },
    /// A name that two items would share.
    #[error("the name {name:?} is given twice, for items {first} and {second}")]
    DuplicateName {
        /// The name.
        name: String,
        /// The item that has it first.
        first: usize,
        /// The other item.
        second: usize,
    },
    /// An index past the end.
    #[error("index {index} is out of range for {len} items")]
    Index {
        /// The index asked for.
        index: i128,
        /// How many items there are.
        len: usize,
    },
    /// A name that the codebook does not hold.
    #[error("no item is named {0:?}")]
    UnknownName(String),
    /// A column that the table does not have.
    #[error("there is no column {name:?}: {known}")]
    UnknownColumn {
        /// The name asked for.
        name: String,
        /// The columns that there are, in words.
        known: String,
        /// What may help.
        setting: Option<Setting>,
    },
    /// A cell of a table or an array that cannot be read.
    #[error("{message}")]
    Cell {
        /// Its row, from 0. In a CSV file, its line, from 1.
        row: usize,
        /// Its column, from 0. In a CSV file, from 1.
        column: usize,
        /// Its place and its fault, in words.
        message: String,
        /// What may help.
        setting: Option<Setting>,
    },
    /// Input that is ambiguous, or that may be right under another setting.
    #[error("{message}")]
    NeedsSetting {
        /// What is in doubt.
        message: String,
        /// What would settle it.
        setting: Setting,
    },
    /// A model that was asked to predict before it had learned anything.
    #[error("the model has not been trained")]
    Untrained,
    /// A model that was shrunk, and lacks what the call needs.
    #[error(
        "this model was cut down to {kept:?}, and can learn no more: use one kept for {needed:?}"
    )]
    Shrunk {
        /// The name of what it keeps, such as "one_bit".
        kept: &'static str,
        /// The name of what it would have to keep.
        needed: &'static str,
    },
    /// A file that is cut short, fails its checksum or contradicts itself.
    #[error("{0}")]
    Damaged(String),
    /// A file that a later release wrote.
    #[error("it has format version {found}, and this release reads up to {newest}: upgrade rule90")]
    NewerFormat {
        /// The version of the file.
        found: u64,
        /// The newest version that this release reads.
        newest: u32,
    },
    /// A file that could not be read or written. [`Error::fault`] gives a fault in its contents.
    #[error("{}: {cause}", path.display())]
    Io {
        /// The file.
        path: PathBuf,
        /// What the system said, or what is wrong with the contents.
        cause: std::io::Error,
    },
    /// An allocation that the system refused.
    #[error("not enough memory for {0} bytes")]
    OutOfMemory(u128),
    /// A missing or failing GPU.
    #[error("{0}")]
    Device(String),
    /// The observer of [`watch`](crate::watch) asked to stop.
    #[error("interrupted")]
    Interrupted,
}

/// What has the wrong dimension.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Misfit {
    /// Vectors, beside others.
    Vectors,
    /// Queries, beside their codebook.
    Queries,
    /// The codebook at this place, beside the first.
    Codebook(usize),
}

impl Misfit {
    #[inline]
    pub(crate) fn check(self, expected: usize, found: usize) -> Result<()> {
        if expected == found { Ok(()) } else { Err(Error::Dimension { expected, found, of: self }) }
    }
}

/// A setting that may resolve an [`Error`]. Messages do not spell it out, since each program that
/// uses the library has its own name for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Setting {
    /// Say whether an array holds bits or signs.
    Coding,
    /// Read an array as packed bytes.
    Packed,
    /// Read packed bytes in the big bit order.
    BigOrder,
    /// Read packed bytes in the little bit order.
    LittleOrder,
    /// Give a bit order for packed bytes, beside the one for rows of digits.
    PackedOrder,
    /// Say where bit 0 is in rows of 0 and 1.
    BinaryOrder,
    /// Say where bit 0 is in rows of hex.
    HexOrder,
    /// Say what the lines of a text are.
    Lines,
    /// Say whether a row that looks like data is the header.
    HeaderOrData,
    /// Read a CSV file with its header.
    Header,
    /// Read a CSV file as having no header.
    NoHeader,
    /// Take labels exactly as they are written.
    ExactLabels,
    /// Take a column as categories.
    Categorical,
    /// State the decimal mark.
    Decimal,
    /// Clip numbers to an encoder's range.
    Clip,
}

impl Setting {
    /// The error for input that this setting would settle.
    pub(crate) fn needed(self, message: impl Into<String>) -> Error {
        Error::NeedsSetting { message: message.into(), setting: self }
    }
}

impl Error {
    /// What is wrong with a file's contents, if this error reports that. Otherwise, this error.
    ///
    /// ```no_run
    /// # use rule90::{Error, io};
    /// if let Err(error) = io::load("book.r9")
    ///     && let Error::NewerFormat { found, .. } = error.fault()
    /// {
    ///     println!("version {found} needs an upgrade");
    /// }
    /// ```
    pub fn fault(&self) -> &Self {
        let Self::Io { cause, .. } = self else { return self };
        cause.get_ref().and_then(|inner| inner.downcast_ref()).unwrap_or(self)
    }

    /// The setting that may resolve this error, if there is one.
    pub fn setting(&self) -> Option<Setting> {
        match *self.fault() {
            Self::NeedsSetting { setting, .. } => Some(setting),
            Self::Cell { setting, .. } | Self::UnknownColumn { setting, .. } => setting,
            _ => None,
        }
    }

    /// Says that this error came from the contents of the file at `path`.
    pub(crate) fn in_file(self, path: &Path) -> Self {
        match self {
            Self::Io { .. } | Self::OutOfMemory(_) | Self::Device(_) | Self::Interrupted => self,
            fault => {
                let cause = std::io::Error::new(std::io::ErrorKind::InvalidData, fault);
                Self::Io { path: path.into(), cause }
            }
        }
    }
}

#[inline]
pub(crate) fn check_same_dim(expected: usize, found: usize) -> Result<()> {
    Misfit::Vectors.check(expected, found)
}

/// Fails unless there are as many of `what` as of what they are for.
#[inline]
pub(crate) fn check_count(
    (found, what): (usize, &'static str),
    (expected, of): (usize, &'static str),
) -> Result<()> {
    if expected == found { Ok(()) } else { Err(Error::Count { what, found, of, expected }) }
}

#[inline]
pub(crate) fn check_range(
    what: &'static str,
    found: usize,
    allowed: std::ops::RangeInclusive<usize>,
) -> Result<()> {
    let (least, most) = (*allowed.start(), *allowed.end());
    if allowed.contains(&found) { Ok(()) } else { Err(Error::Limit { what, found, least, most }) }
}

/// How many rows of `width` there are in `len` values, unless some would be left over.
#[inline]
pub(crate) fn count_rows(len: usize, width: usize) -> Result<usize> {
    let uneven = || Error::Invalid(format!("{len} values do not make rows of {width}"));
    len.checked_div(width).filter(|rows| rows * width == len).ok_or_else(uneven)
}

pub(crate) fn check_finite(what: &'static str, values: &[f64]) -> Result<()> {
    match values.iter().position(|value| !value.is_finite()) {
        Some(index) => Err(Error::NotFinite { what, index, value: values[index] }),
        None => Ok(()),
    }
}

#[inline]
pub(crate) fn check_indices(indices: &[usize], len: usize) -> Result<()> {
    match indices.iter().find(|&&index| index >= len) {
        Some(&index) => Err(Error::Index { index: index as i128, len }),
        None => Ok(()),
    }
}

#[cfg(feature = "cuda")]
impl From<rule90_cuda::Error> for Error {
    fn from(error: rule90_cuda::Error) -> Self {
        Self::Device(error.to_string())
    }
}

/// An [`Error::Invalid`] with a formatted message.
macro_rules! invalid {
    ($($message:tt)*) => { $crate::Error::Invalid(format!($($message)*)) };
}

/// Returns an [`Error::Invalid`] unless the condition holds.
macro_rules! require {
    ($condition:expr, $($message:tt)*) => {
        let holds: bool = $condition;
        if !holds {
            return Err(invalid!($($message)*));
        }
    };
}

/// An [`Error::Damaged`] with a formatted message.
macro_rules! damaged {
    ($($message:tt)*) => { $crate::Error::Damaged(format!($($message)*)) };
}

/// Returns an [`Error::Damaged`] unless the condition holds for a file's contents.
macro_rules! verify {
    ($condition:expr, $($message:tt)*) => {
        if !$condition {
            return Err(damaged!($($message)*));
        }
    };
}

/// Gives a struct of settings a method for each field, which returns it with that field changed.
macro_rules! setters {
    ($type:ty { $($setter:ident: $field:ident = $value:ty),+ $(,)? }) => {
        impl $type {$(
            #[doc = concat!("The same settings with another [`", stringify!($field), "`](field@Self::", stringify!($field), ").")]
            #[must_use]
            pub fn $setter(mut self, $field: $value) -> Self {
                self.$field = $field.into();
                self
            }
        )+}
    };
}

/// Gives an enum of settings the names that Python, the command and saved files know them by.
macro_rules! named {
    ($type:ty, $what:literal, { $($variant:ident = $name:literal),+ $(,)? }) => {
        impl $type {
            /// The name in Python and on the command line.
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name),+ }
            }
        }

        impl std::str::FromStr for $type {
            type Err = $crate::Error;

            fn from_str(name: &str) -> $crate::Result<Self> {
                match name {
                    $($name => Ok(Self::$variant),)+
                    _ => Err(invalid!("unknown {} {name:?}: choose from {}", $what, [$($name),+].join(", "))),
                }
            }
        }
    };
}
