//! What each kind of object puts in its file.

use safetensors::Dtype;
use serde::{Deserialize, Serialize};

use super::Shaped;
use super::shaped::VectorSettings;
use crate::codebook::file as codebook;
use crate::file::Save;
use crate::file::{Opened, Parcel, Tensor};
#[cfg(feature = "learn")]
use crate::learn::{TableClassifier, TextClassifier};
use crate::phasor::file as phasors;
use crate::structure::file as structures;
use crate::{Accumulator, Codebook, Hypervector, Result};

/// Anything that a saved file can hold.
#[derive(Clone, Debug, PartialEq)]
pub enum Object {
    /// A batch of vectors.
    Vectors(Hypervector),
    /// One vector that was saved without a batch axis, as Python can.
    Vector(Hypervector),
    /// A codebook.
    Codebook(Codebook),
    /// A running sum.
    Accumulator(Accumulator),
    /// A sequence memory.
    SequenceMemory(crate::SequenceMemory),
    /// A set, record, sequence, tree or the n-grams of a stream.
    Structure(crate::structure::Structure),
    /// A batch of phasor vectors, and whether it is one that was saved without a batch axis.
    Phasors(crate::phasor::Phasor, bool),
    /// A codebook of phasors.
    PhasorCodebook(crate::phasor::PhasorCodebook),
    /// Templates and colours to find in scenes.
    SceneModel(crate::scene::SceneModel),
    /// A classifier of text.
    #[cfg(feature = "learn")]
    TextClassifier(TextClassifier),
    /// A classifier of the rows of tables.
    #[cfg(feature = "learn")]
    TableClassifier(TableClassifier),
}

impl Object {
    /// Reads the bytes of a saved file.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Ok(Self::from_bytes_with_axes(bytes)?.0)
    }

    pub(crate) fn open(file: &Opened) -> Result<Self> {
        match file.object.as_str() {
            "vectors" => open_vectors(file),
            "codebook" => codebook::open(file).map(Self::Codebook),
            "accumulator" => {
                let AccumulatorSettings { count } = file.settings()?;
                Accumulator::resume(&file.numbers("sums")?, count).map(Self::Accumulator)
            }
            "sequence_memory" => crate::SequenceMemory::open(file).map(Self::SequenceMemory),
            "structure" => structures::open(file).map(Self::Structure),
            "phasors" => phasors::open_vectors(file),
            "phasor_codebook" => phasors::open_codebook(file).map(Self::PhasorCodebook),
            "scene_model" => crate::scene::SceneModel::open(file).map(Self::SceneModel),
            #[cfg(feature = "learn")]
            "text_classifier" => TextClassifier::open(file).map(Self::TextClassifier),
            #[cfg(feature = "learn")]
            "table_classifier" => TableClassifier::open(file).map(Self::TableClassifier),
            #[cfg(not(feature = "learn"))]
            "text_classifier" | "table_classifier" => {
                Err(invalid!("it holds a classifier, and this build lacks the feature \"learn\""))
            }
            other => Err(invalid!(
                "it holds a {other:?}, which this release does not know: upgrade rule90"
            )),
        }
    }
}

impl Save for Object {
    fn parcel(&self) -> Result<Parcel<'_>> {
        match self {
            Self::Vectors(vectors) => vectors.parcel(),
            Self::Vector(vector) => vector_parcel(vector, &[]),
            Self::Codebook(book) => book.parcel(),
            Self::Accumulator(accumulator) => accumulator.parcel(),
            Self::SequenceMemory(memory) => memory.parcel(),
            Self::Structure(structure) => structure.parcel(),
            Self::Phasors(vector, true) => phasors::vector_parcel(vector, &[]),
            Self::Phasors(vectors, false) => vectors.parcel(),
            Self::PhasorCodebook(book) => book.parcel(),
            Self::SceneModel(model) => model.parcel(),
            #[cfg(feature = "learn")]
            Self::TextClassifier(model) => model.parcel(),
            #[cfg(feature = "learn")]
            Self::TableClassifier(model) => model.parcel(),
        }
    }
}

fn vector_parcel<'a>(vectors: &'a Hypervector, axes: &[usize]) -> Result<Parcel<'a>> {
    let tensor = Tensor::packed("vectors", vectors.rows(), vectors.dim());
    Parcel::new("vectors", VectorSettings::new(axes, vectors.len(), vectors.dim()), vec![tensor])
}

impl Save for Hypervector {
    fn parcel(&self) -> Result<Parcel<'_>> {
        vector_parcel(self, &[self.len()])
    }
}

impl Save for Shaped<'_, Hypervector> {
    fn parcel(&self) -> Result<Parcel<'_>> {
        vector_parcel(self.0, self.1)
    }
}

fn open_vectors(file: &Opened) -> Result<Object> {
    let VectorSettings { dim, single, .. } = file.settings()?;
    let vectors = Hypervector::saved_in(file, dim)?;
    Ok(if single && vectors.len() == 1 {
        Object::Vector(vectors)
    } else {
        Object::Vectors(vectors)
    })
}

#[derive(Serialize, Deserialize)]
struct AccumulatorSettings {
    count: u64,
}

impl Save for Accumulator {
    fn parcel(&self) -> Result<Parcel<'_>> {
        let sums = Tensor::list("sums", Dtype::I64, bytemuck::cast_slice(self.sums()));
        Parcel::new("accumulator", AccumulatorSettings { count: self.count() }, vec![sums])
    }
}
