//! What each kind of object puts in its file.

use std::path::Path;
use std::sync::Arc;

use rule90_core::{Rows, bits};
use safetensors::Dtype;
use serde::{Deserialize, Serialize};

use super::container::{Opened, Parcel, Tensor};
use super::{phasors, write_atomically};
use crate::codebook::{Items, Names, Origin};
use crate::learn::{TableClassifier, TextClassifier};
use crate::runtime::memory;
use crate::{Accumulator, Codebook, Growth, Hypervector, Kind, Result};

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
    TextClassifier(TextClassifier),
    /// A classifier of the rows of tables.
    TableClassifier(TableClassifier),
}

/// Objects that can be saved. The same object always gives the same bytes.
pub trait Save {
    #[doc(hidden)]
    fn parcel(&self) -> Parcel<'_>;

    /// Writes one safetensors file. An existing file is replaced only once the new one is whole.
    fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        write_atomically(path.as_ref(), |stream| self.parcel().write(stream))
    }

    /// The bytes that [`Self::save`] writes.
    fn to_bytes(&self) -> Result<Vec<u8>> {
        let (parcel, mut bytes) = (self.parcel(), Vec::new());
        memory::reserve(&mut bytes, parcel.len())?;
        parcel.write(&mut bytes).expect("memory is reserved");
        Ok(bytes)
    }
}

impl Object {
    /// Reads the bytes of a saved file.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let file = Opened::new(bytes)?;
        match file.object.as_str() {
            "vectors" => open_vectors(&file),
            "codebook" => open_codebook(&file).map(Self::Codebook),
            "accumulator" => {
                let AccumulatorSettings { count } = file.settings()?;
                Accumulator::resume(&file.list("sums")?, count).map(Self::Accumulator)
            }
            "sequence_memory" => super::sequence::open(&file).map(Self::SequenceMemory),
            "structure" => super::structures::open(&file).map(Self::Structure),
            "phasors" => phasors::open_vectors(&file),
            "phasor_codebook" => phasors::open_codebook(&file).map(Self::PhasorCodebook),
            "scene_model" => phasors::open_scene_model(&file).map(Self::SceneModel),
            "text_classifier" => TextClassifier::open(&file).map(Self::TextClassifier),
            "table_classifier" => TableClassifier::open(&file).map(Self::TableClassifier),
            other => Err(invalid!(
                "it holds a {other:?}, which this release does not know: upgrade rule90"
            )),
        }
    }
}

impl Save for Object {
    fn parcel(&self) -> Parcel<'_> {
        match self {
            Self::Vectors(vectors) => vectors.parcel(),
            Self::Vector(vector) => vector_parcel(vector, vector.len() == 1),
            Self::Codebook(book) => book.parcel(),
            Self::Accumulator(accumulator) => accumulator.parcel(),
            Self::SequenceMemory(memory) => memory.parcel(),
            Self::Structure(structure) => structure.parcel(),
            Self::Phasors(vectors, single) => phasors::vector_parcel(vectors, *single),
            Self::PhasorCodebook(book) => book.parcel(),
            Self::SceneModel(model) => model.parcel(),
            Self::TextClassifier(model) => model.parcel(),
            Self::TableClassifier(model) => model.parcel(),
        }
    }
}

#[derive(Serialize, Deserialize)]
struct VectorSettings {
    dim: usize,
    single: bool,
}

fn vector_parcel(vectors: &Hypervector, single: bool) -> Parcel<'_> {
    let tensor = Tensor::packed("vectors", vectors.rows(), vectors.dim());
    Parcel::new("vectors", VectorSettings { dim: vectors.dim(), single }, vec![tensor])
}

impl Save for Hypervector {
    fn parcel(&self) -> Parcel<'_> {
        vector_parcel(self, false)
    }
}

fn open_vectors(file: &Opened) -> Result<Object> {
    let VectorSettings { dim, single } = file.settings()?;
    let vectors = Hypervector::from_packed(file.bytes("vectors")?, dim)?;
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
    fn parcel(&self) -> Parcel<'_> {
        let sums = Tensor::list("sums", Dtype::I64, bytemuck::cast_slice(self.sums()));
        Parcel::new("accumulator", AccumulatorSettings { count: self.count() }, vec![sums])
    }
}

#[derive(Serialize, Deserialize)]
struct CodebookSettings {
    kind: String,
    len: usize,
    dim: usize,
    growth: Option<GrowthSettings>,
    seed: Option<u64>,
}

#[derive(Serialize, Deserialize)]
struct GrowthSettings {
    seed_bits: usize,
    steps: String,
    unchecked: bool,
}

impl Save for Codebook {
    fn parcel(&self) -> Parcel<'_> {
        codebook_parcel("codebook", self)
    }
}

pub(super) fn codebook_parcel<'a>(object: &str, book: &'a Codebook) -> Parcel<'a> {
    let mut tensors = match book.items() {
        Items::Stored(vectors) => vec![Tensor::packed("vectors", vectors.rows(), book.dim())],
        Items::Grown { origin: Origin::Procedural(_), .. } => Vec::new(),
        Items::Grown { growth, seeds, .. } => {
            vec![Tensor::packed(
                "seeds",
                Rows::new(seeds, growth.expansion().seed_words()),
                growth.seed_bits,
            )]
        }
    };
    tensors.extend(book.names().into_iter().flat_map(name_tensors));
    let growth = book.growth().map(|Growth { seed_bits, steps, unchecked, .. }| GrowthSettings {
        seed_bits,
        steps: steps.name().into(),
        unchecked,
    });
    let settings = CodebookSettings {
        kind: book.kind().name().into(),
        len: book.len(),
        dim: book.dim(),
        growth,
        seed: book.seed(),
    };
    Parcel::new(object, settings, tensors)
}

pub(super) fn name_tensors<'a>(names: impl Iterator<Item = &'a str>) -> [Tensor<'a>; 2] {
    let (text, lengths): (String, Vec<_>) =
        names.map(|name| (name, (name.len() as u32).to_le_bytes())).unzip();
    [
        Tensor::list("name_lengths", Dtype::U32, lengths.into_flattened()),
        Tensor::list("names", Dtype::U8, text.into_bytes()),
    ]
}

pub(super) fn open_codebook(file: &Opened) -> Result<Codebook> {
    let CodebookSettings { kind, len, dim, growth, seed } = file.settings()?;
    let names = file.has("names").then(|| open_names(file)).transpose()?;
    let (growth, origin) = match (kind.parse()?, growth, seed) {
        (Kind::Stored, ..) => {
            let vectors = Hypervector::from_packed(file.bytes("vectors")?, dim)?;
            return Codebook::restore(Items::Stored(Arc::new(vectors)), names);
        }
        (Kind::Seeded, Some(growth), _) => (growth, Origin::Given),
        (Kind::Random, Some(growth), Some(seed)) => (growth, Origin::Random(seed)),
        (Kind::Named, Some(growth), Some(seed)) => (growth, Origin::Names(seed)),
        (Kind::Procedural, Some(growth), Some(seed)) => (growth, Origin::Procedural(seed)),
        _ => return Err(invalid!("its settings do not fit a {kind} codebook")),
    };
    let growth = Growth {
        dim,
        seed_bits: growth.seed_bits,
        steps: growth.steps.parse()?,
        unchecked: growth.unchecked,
    };
    let (words, each) = (growth.check()?.seed_words(), growth.seed_bits.div_ceil(8));
    let packed = if matches!(origin, Origin::Procedural(_)) { &[] } else { file.bytes("seeds")? };
    let mut seeds = memory::zeros(packed.len() / each, words)?;
    for (seed, bytes) in seeds.chunks_exact_mut(words).zip(packed.chunks_exact(each)) {
        bytemuck::cast_slice_mut(seed)[..each].copy_from_slice(bytes);
        bits::truncate(seed, growth.seed_bits);
    }
    Codebook::restore(Items::Grown { growth, len, origin, seeds: Arc::new(seeds) }, names)
}

/// A tensor that holds the whole file of `book`, for an object that is built on it.
pub(super) fn nest_codebook(name: &'static str, book: &Codebook) -> Tensor<'static> {
    let mut bytes = Vec::new();
    book.parcel().write(&mut bytes).expect("a vector takes every write");
    Tensor::list(name, Dtype::U8, bytes)
}

pub(super) fn open_nested_codebook(file: &Opened, name: &str) -> Result<Codebook> {
    open_codebook(&Opened::new(file.bytes(name)?)?)
}

pub(super) fn open_names(file: &Opened) -> Result<Names> {
    let mut text =
        str::from_utf8(file.bytes("names")?).map_err(|_| invalid!("its names are not UTF-8"))?;
    let names = file.list::<u32>("name_lengths")?.into_iter().map(|length| {
        let name;
        (name, text) = text.split_at_checked(length as usize)?;
        Some(name)
    });
    Names::new(
        names
            .collect::<Option<Vec<_>>>()
            .ok_or_else(|| invalid!("its names do not have the lengths that it states"))?,
    )
}
