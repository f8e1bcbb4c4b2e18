//! What a structure puts in its file: its vector and its codebooks.

use serde::{Deserialize, Serialize};

use crate::Codebook;
use crate::file::Save;
use crate::file::{Opened, Parcel, Tensor};
use crate::structure::{Ngrams, Record, Sequence, Set, Structure, Tree};
use crate::{Hypervector, Result};

#[derive(Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
enum Settings {
    Set { reach: u32 },
    Record,
    Sequence { length: usize },
    Ngrams { n: usize },
    Tree { depth: usize, seed: u64 },
}

impl Save for Structure {
    fn parcel(&self) -> Result<Parcel<'_>> {
        let vector = Tensor::packed("vector", self.vector().rows(), self.vector().dim());
        let mut tensors = vec![vector, self.book().nested("codebook")?];
        let settings = match self {
            Self::Set(set) => Settings::Set { reach: set.reach },
            Self::Record(record) => {
                tensors.push(record.roles().nested("roles")?);
                Settings::Record
            }
            Self::Sequence(sequence) => Settings::Sequence { length: sequence.length() },
            Self::Ngrams(ngrams) => Settings::Ngrams { n: ngrams.n() },
            Self::Tree(tree) => Settings::Tree { depth: tree.depth(), seed: tree.seed() },
        };
        Parcel::new("structure", settings, tensors)
    }
}

pub(crate) fn open(file: &Opened) -> Result<Structure> {
    let book = &Codebook::open_nested(file, "codebook")?;
    let vector = Hypervector::from_packed(file.bytes("vector")?, book.dim())?;
    Ok(match file.settings()? {
        Settings::Set { reach } => {
            let mut set = Set::from_vector(book, vector)?;
            set.reach = reach;
            set.into()
        }
        Settings::Record => {
            Record::from_vector(&Codebook::open_nested(file, "roles")?, book, vector)?.into()
        }
        Settings::Sequence { length } => Sequence::from_vector(book, vector, length)?.into(),
        Settings::Ngrams { n } => Ngrams::from_vector(book, vector, n)?.into(),
        Settings::Tree { depth, seed } => Tree::from_vector(book, vector, depth, seed)?.into(),
    })
}
