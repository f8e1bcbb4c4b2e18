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
    /// A file that could not be read or written.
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

impl Error {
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
