//! The options that say what kind of structure a vector is.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::{Args, ValueEnum};

#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
pub enum Kind {
    #[default]
    Set,
    Sequence,
    Record,
    Ngrams,
    Tree,
    Graph,
    Machine,
}

impl Kind {
    /// How many symbols make an entry, and what they are.
    pub fn entry(self) -> (usize, &'static str) {
        match self {
            Self::Set | Self::Sequence | Self::Ngrams => (1, "one symbol"),
            Self::Record => (2, "a role and a filler"),
            Self::Tree => (2, "a path and a symbol"),
            Self::Graph => (2, "two nodes"),
            Self::Machine => (3, "a state, a token and the next state"),
        }
    }

    /// Fails if an `option` that is for these `kinds` was given for another.
    pub fn check(self, option: &str, is_given: bool, kinds: &[Self]) -> Result<()> {
        let names =
            kinds.iter().filter_map(|kind| Some(kind.to_possible_value()?.get_name().to_owned()));
        ensure!(
            !is_given || kinds.contains(&self),
            "{option} needs --as {}",
            Vec::from_iter(names).join(" or ")
        );
        Ok(())
    }
}

#[derive(Args, Default, PartialEq)]
pub struct Shape {
    /// The kind of structure [default: set]
    #[arg(long = "as", value_name = "KIND")]
    kind: Option<Kind>,
    /// The codebook of a record's roles, or of a machine's tokens [default: that of the symbols]
    #[arg(long, value_name = "BOOK")]
    keys: Option<PathBuf>,
    /// The symbols in each n-gram [default: 3]
    #[arg(short, long = "n", value_name = "N")]
    n: Option<usize>,
    /// Whether the edges of a graph go one way alone
    #[arg(long)]
    pub directed: bool,
    /// The seed of a tree's left and right vectors [default: 0]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
}

impl Shape {
    /// How the empty path of a tree is spelled.
    pub const ROOT: &str = ".";

    pub fn kind(&self) -> Kind {
        self.kind.unwrap_or_default()
    }

    pub fn n(&self) -> usize {
        self.n.unwrap_or(3)
    }

    pub fn seed(&self) -> u64 {
        self.seed.unwrap_or(0)
    }

    /// The files of its codebooks, `book` first, if its options fit its kind.
    pub fn paths(&self, book: &Path) -> Result<Vec<PathBuf>> {
        self.kind().check("--keys", self.keys.is_some(), &[Kind::Record, Kind::Machine])?;
        self.kind().check("--n", self.n.is_some(), &[Kind::Ngrams])?;
        self.kind().check("--directed", self.directed, &[Kind::Graph])?;
        self.kind().check("--seed", self.seed.is_some(), &[Kind::Tree])?;
        Ok([book.to_path_buf()].into_iter().chain(self.keys.clone()).collect())
    }
}
