//! Classifiers of text and of tables, and encoders that turn numbers into vectors.

mod confusion;
mod encode;
mod fold;
mod labels;
mod predictions;
mod reader;
mod table;
mod text;

pub use confusion::Confusion;
pub use encode::{Projection, Scalar, ScalarEncoder};
pub use labels::{LabelType, Labels};
pub use predictions::Predictions;
pub use reader::TextReader;
pub use table::{
    Cells, Column, Decimal, Sheet, Table, TableClassifier, TableSettings, find_columns,
};
pub use text::{Lesson, TextClassifier, TextSettings};

use crate::{Hypervector, Result};

/// How much of a model is kept.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Keep {
    /// Everything, so that training can go on.
    #[default]
    Training,
    /// What gives the same predictions.
    Prediction,
    /// The signs of the prototypes, for small devices.
    OneBit,
}
named!(Keep, "part to keep", { Training = "training", Prediction = "prediction", OneBit = "one_bit" });

impl Keep {
    fn check_trainable(self) -> Result<()> {
        require!(
            self == Self::Training,
            "this model was cut down to {:?}, and can learn no more: use one kept for \"training\"",
            self.name()
        );
        Ok(())
    }

    fn check_holds(self, wanted: Self) -> Result<()> {
        require!(
            self <= wanted,
            "this model was cut down to {:?}, so it cannot be kept for {:?}",
            self.name(),
            wanted.name()
        );
        Ok(())
    }
}

/// The signs of each prototype of `dim` weights.
fn signs<T: PartialOrd + Default>(
    mut prototypes: impl Iterator<Item: AsRef<[T]>>,
    dim: usize,
) -> Result<Hypervector> {
    let mut signs = Hypervector::zeros(0, dim)?;
    prototypes.try_for_each(|each| signs.append(&Hypervector::from_sums(each.as_ref())?))?;
    Ok(signs)
}
