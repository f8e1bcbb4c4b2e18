//! What a text classifier puts in its file.

use std::sync::Arc;

use safetensors::Dtype;
use serde::{Deserialize, Serialize};

use super::counts::{Kept, Listed};
use super::weights::Weights;
use super::{Form, TextClassifier, TextSettings};
use crate::file::{Opened, Parcel, Save, Tensor};
use crate::learn::Labels;
use crate::{Hypervector, Result};

#[derive(Serialize, Deserialize)]
struct Settings {
    #[serde(flatten)]
    settings: TextSettings,
    labels: Labels,
    /// 2, or absent for a model that takes text verbatim.
    #[serde(skip_serializing_if = "Option::is_none")]
    revision: Option<u32>,
}

impl Save for TextClassifier {
    fn parcel(&self) -> Result<Parcel<'_>> {
        let mut tensors = Vec::new();
        if let Form::OneBit(bits) = &self.form {
            tensors.push(Tensor::packed("prototypes", bits.rows(), bits.dim()));
        } else {
            let bytes = bytemuck::cast_vec(self.weights.to_bytes()?);
            tensors.push(Tensor::list("weights", Dtype::I8, bytes));
        }
        if let Form::Training(counts) = &self.form {
            let Listed { sizes, seeds, counts } = &*counts.listed()?;
            for (name, list) in
                [("ngrams_per_label", sizes), ("ngram_seeds", seeds), ("ngram_counts", counts)]
            {
                tensors.push(Tensor::joined(name, Dtype::U64, list.len(), [list])?);
            }
        }
        let (version, revision) = if self.verbatim { (1, None) } else { (3, Some(2)) };
        let labels = Labels::clone(&self.labels);
        let settings = Settings { settings: self.settings, labels, revision };
        Parcel::of_version(version, "text_classifier", settings, tensors)
    }
}

impl TextClassifier {
    pub(crate) fn open(file: &Opened) -> Result<Self> {
        let Settings { settings, labels, revision } = file.settings()?;
        let verbatim = revision.is_none();
        require!(matches!(revision, None | Some(2)), "its revision is unknown: upgrade rule90");
        settings.check()?;
        let (dim, classes) = (settings.dim, labels.len());
        let (weights, form) = if file.has("prototypes") {
            let bits = Hypervector::from_packed(file.bytes("prototypes")?, dim)?;
            verify!(bits.len() == classes, "its prototypes do not fit {classes} labels");
            (Weights::of_signs(&bits)?, Form::OneBit(bits))
        } else {
            let bytes: &[i8] = bytemuck::cast_slice(file.bytes("weights")?);
            verify!(bytes.len() == classes * dim, "its weights do not fit {classes} labels");
            let weights = Weights::of_bytes(bytes, dim)?;
            let counts = file.has("ngram_seeds").then(|| open_counts(file, classes, settings));
            (weights, counts.transpose()?.map_or(Form::Prediction, Form::Training))
        };
        Ok(Self { settings, verbatim, labels: Arc::new(labels), weights: Arc::new(weights), form })
    }
}

fn open_counts(file: &Opened, classes: usize, settings: TextSettings) -> Result<Kept> {
    let sizes = file.list::<u64>("ngrams_per_label")?;
    let (seeds, counts) = (file.list::<u64>("ngram_seeds")?, file.list::<u64>("ngram_counts")?);
    let total: u128 = sizes.iter().map(|&size| u128::from(size)).sum();
    verify!(
        sizes.len() == classes
            && total == seeds.len() as u128
            && counts.len() == seeds.len()
            && seeds.len() <= settings.max_ngrams,
        "its table of n-grams does not have the size that it states"
    );
    Ok(Kept::Listed(Arc::new(Listed { sizes, seeds, counts })))
}
