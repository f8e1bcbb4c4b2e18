//! What a structure puts in its file: its vector and its codebooks.

use serde::{Deserialize, Serialize};

use super::{Ngrams, Record, Sequence, Set, Structure, Tree};
use crate::file::{Opened, Parcel, Save};
use crate::model::file::object_name;
use crate::{CodebookOf, Factorable, Result};

#[derive(Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
enum Settings<D> {
    Set { reach: D },
    Record,
    Sequence { length: usize },
    Ngrams { n: usize },
    Tree { depth: usize, seed: u64 },
}

impl<M: Factorable> Save for Structure<M> {
    fn parcel(&self) -> Result<Parcel<'_>> {
        let vector = M::tensor("vector", self.vector().units(), self.vector().dim());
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
        Parcel::new(&object_name::<M>("structure"), settings, tensors)
    }
}

impl<M: Factorable> Structure<M> {
    pub(crate) fn open(file: &Opened) -> Result<Self> {
        let book = &CodebookOf::open_nested(file, "codebook")?;
        let vector = M::from_tensor(file, "vector", book.dim())?;
        Ok(match file.settings()? {
            Settings::Set { reach } => Set { reach, ..Set::from_vector(book, vector)? }.into(),
            Settings::Record => {
                Record::from_vector(&CodebookOf::open_nested(file, "roles")?, book, vector)?.into()
            }
            Settings::Sequence { length } => Sequence::from_vector(book, vector, length)?.into(),
            Settings::Ngrams { n } => Ngrams::from_vector(book, vector, n)?.into(),
            Settings::Tree { depth, seed } => Tree::from_vector(book, vector, depth, seed)?.into(),
        })
    }
}
