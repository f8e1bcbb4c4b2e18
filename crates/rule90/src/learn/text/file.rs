//! What a text classifier puts in its file.

use std::sync::Arc;

use safetensors::Dtype;
use serde::{Deserialize, Serialize};

use super::counts::{Kept, Listed};
use super::weights::Weights;
use super::{Form, Revision, TextClassifier, TextSettings};
use crate::file::Save;
use crate::file::{Opened, Parcel, Tensor};
use crate::learn::Labels;
use crate::{Hypervector, Result, limits};

#[derive(Serialize, Deserialize)]
struct Settings {
    #[serde(flatten)]
    settings: TextSettings,
    labels: Labels,
    /// Absent for the first.
    #[serde(skip_serializing_if = "Option::is_none")]
    revision: Option<u32>,
}

impl Save for TextClassifier {
    fn parcel(&self) -> Result<Parcel<'_>> {
        let mut tensors = Vec::new();
        if let Form::OneBit(bits) = &self.form {
            tensors.push(Tensor::packed("prototypes", bits.rows(), bits.dim()));
        } else {
            limits::check_memory(self.labels.len(), 2 * self.settings.dim)?;
            let bytes = Vec::from_iter(self.weights.prototypes()).concat();
            tensors.push(Tensor::list("weights", Dtype::I8, bytemuck::cast_vec(bytes)));
        }
        if let Form::Training(counts) = &self.form {
            limits::check_memory(counts.len(), 32)?;
            let Listed { sizes, seeds, counts } = counts.listed();
            let lists =
                [("ngrams_per_label", sizes), ("ngram_seeds", seeds), ("ngram_counts", counts)];
            tensors.extend(lists.map(|(name, list)| {
                Tensor::list(name, Dtype::U64, bytemuck::cast_slice(&list).to_vec())
            }));
        }
        let (version, revision) = match self.revision {
            Revision::First => (1, None),
            Revision::Second => (3, Some(2)),
        };
        let labels = Labels::clone(&self.labels);
        let settings = Settings { settings: self.settings, labels, revision };
        Parcel::of_version(version, "text_classifier", settings, tensors)
    }
}

impl TextClassifier {
    pub(crate) fn open(file: &Opened) -> Result<Self> {
        let Settings { settings, labels, revision } = file.settings()?;
        let revision = match revision {
            None => Revision::First,
            Some(2) => Revision::Second,
            Some(other) => return Err(invalid!("its revision is {other}, which is unknown")),
        };
        settings.check()?;
        let (dim, classes) = (settings.dim, labels.len());
        let (weights, form) = if file.has("prototypes") {
            let bits = Hypervector::from_packed(file.bytes("prototypes")?, dim)?;
            require!(
                bits.len() == classes,
                "it has {} prototypes for {classes} labels",
                bits.len()
            );
            (Weights::of_signs(&bits)?, Form::OneBit(bits))
        } else {
            let bytes: &[i8] = bytemuck::cast_slice(file.bytes("weights")?);
            require!(bytes.len() == classes * dim, "its weights do not fit {classes} labels");
            let weights = Weights::of_bytes(bytes, dim)?;
            let counts = file.has("ngram_seeds").then(|| open_counts(file, classes, settings));
            (weights, counts.transpose()?.map_or(Form::Prediction, Form::Training))
        };
        Ok(Self { settings, revision, labels: Arc::new(labels), weights: Arc::new(weights), form })
    }
}

fn open_counts(file: &Opened, classes: usize, settings: TextSettings) -> Result<Kept> {
    limits::check_memory(file.bytes("ngram_seeds")?.len(), 2)?;
    let sizes = file.list::<u64>("ngrams_per_label")?;
    let (seeds, counts) = (file.list::<u64>("ngram_seeds")?, file.list::<u64>("ngram_counts")?);
    let total: u128 = sizes.iter().map(|&size| u128::from(size)).sum();
    require!(
        sizes.len() == classes
            && total == seeds.len() as u128
            && counts.len() == seeds.len()
            && seeds.len() <= settings.max_ngrams,
        "its table of n-grams does not have the size that it states"
    );
    Ok(Kept::Listed(Arc::new(Listed { sizes, seeds, counts })))
}
