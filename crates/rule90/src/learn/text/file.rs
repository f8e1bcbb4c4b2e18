//! What a text classifier puts in its file.

use std::sync::Arc;

use safetensors::Dtype;
use serde::{Deserialize, Serialize};

use super::counts::{Class, Counts};
use super::prototypes::Weights;
use super::{Form, TextClassifier, TextSettings};
use crate::io::Save;
use crate::io::container::{Opened, Parcel, Tensor};
use crate::learn::Labels;
use crate::{Hypervector, Result};

#[derive(Serialize, Deserialize)]
struct Settings {
    #[serde(flatten)]
    settings: TextSettings,
    labels: Labels,
}

impl Save for TextClassifier {
    fn parcel(&self) -> Result<Parcel<'_>> {
        let mut tensors = Vec::new();
        match &self.form {
            Form::Bits(bits) => tensors.push(Tensor::packed("prototypes", bits.rows(), bits.dim())),
            Form::Weights(weights, counts) => {
                let bytes: Vec<_> = weights.prototypes().flatten().map(i8::cast_unsigned).collect();
                tensors.push(Tensor::list("weights", Dtype::I8, bytes));
                tensors.extend(counts.iter().flat_map(count_tensors));
            }
        }
        let settings = Settings { settings: self.settings, labels: self.labels.clone() };
        Parcel::new("text_classifier", settings, tensors)
    }
}

fn count_tensors(counts: &Counts) -> [Tensor<'_>; 3] {
    let (mut sizes, mut seeds, mut numbers) = (Vec::new(), Vec::new(), Vec::new());
    for class in &counts.classes {
        let mut entries: Vec<_> = class.iter().map(|(&seed, &count)| (seed, count)).collect();
        entries.sort_unstable_by_key(|&(seed, _)| seed);
        sizes.extend((entries.len() as u64).to_le_bytes());
        for (seed, count) in entries {
            seeds.extend(seed.to_le_bytes());
            numbers.extend(count.to_le_bytes());
        }
    }
    [("ngrams_per_label", sizes), ("ngram_seeds", seeds), ("ngram_counts", numbers)]
        .map(|(name, bytes)| Tensor::list(name, Dtype::U64, bytes))
}

impl TextClassifier {
    pub(crate) fn open(file: &Opened) -> Result<Self> {
        let Settings { settings, labels } = file.settings()?;
        settings.check()?;
        let (dim, classes) = (settings.dim, labels.len());
        let form = if file.has("prototypes") {
            let bits = Hypervector::from_packed(file.bytes("prototypes")?, dim)?;
            require!(
                bits.len() == classes,
                "it has {} prototypes for {classes} labels",
                bits.len()
            );
            Form::Bits(bits)
        } else {
            let bytes: &[i8] = bytemuck::cast_slice(file.bytes("weights")?);
            require!(bytes.len() == classes * dim, "its weights do not fit {classes} labels");
            let mut weights = Weights::new(dim).grown(classes)?;
            bytes.chunks(dim).enumerate().for_each(|(class, each)| weights.set(class, each));
            let counts = file.has("ngram_seeds").then(|| open_counts(file, classes, settings));
            Form::Weights(Arc::new(weights), counts.transpose()?)
        };
        Ok(Self { settings, labels, form })
    }
}

fn open_counts(file: &Opened, classes: usize, settings: TextSettings) -> Result<Counts> {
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
    let mut entries = seeds.into_iter().zip(counts);
    let class = |&size: &u64| Arc::new(entries.by_ref().take(size as usize).collect::<Class>());
    Ok(Counts::from_classes(sizes.iter().map(class).collect()))
}
