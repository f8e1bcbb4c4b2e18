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

impl Error {
    /// Says that this error came from the contents of the file at `path`.
    pub(crate) fn in_file(self, path: &Path) -> Self {
        match self {
            Self::Invalid(reason) => {
                let cause = std::io::Error::new(std::io::ErrorKind::InvalidData, reason);
                Self::Io { path: path.into(), cause }
            }
            other => other,
        }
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
