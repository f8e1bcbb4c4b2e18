//! What a codebook puts in its file.

use rule90_core::Rows;
use safetensors::Dtype;
use serde::{Deserialize, Serialize};

use crate::codebook::{Items, Names, Origin};
use crate::file::{Contents, Save};
use crate::file::{Opened, Parcel, Tensor};
use crate::runtime::memory;
use crate::{Codebook, Growth, Kind, Result};

#[derive(Serialize, Deserialize)]
struct Settings {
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
    fn parcel(&self) -> Result<Parcel<'_>> {
        parcel("codebook", self)
    }
}

pub(crate) fn parcel<'a>(object: &str, book: &'a Codebook) -> Result<Parcel<'a>> {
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
    tensors.extend(name_tensors(book.names())?);
    let growth = book.growth().map(|Growth { seed_bits, steps, unchecked, .. }| GrowthSettings {
        seed_bits,
        steps: steps.name().into(),
        unchecked,
    });
    let settings = Settings {
        kind: book.kind().name().into(),
        len: book.len(),
        dim: book.dim(),
        growth,
        seed: book.seed(),
    };
    Parcel::new(object, settings, tensors)
}

/// The tensors that hold names, if there are any.
pub(crate) fn name_tensors<'a>(
    names: Option<impl Iterator<Item = &'a str>>,
) -> Result<Vec<Tensor<'a>>> {
    let Some(names) = names else { return Ok(Vec::new()) };
    let (mut lengths, mut text) = (Vec::new(), Vec::new());
    for name in names {
        memory::reserve(&mut lengths, 4)?;
        memory::reserve(&mut text, name.len())?;
        lengths.extend((name.len() as u32).to_le_bytes());
        text.extend(name.as_bytes());
    }
    Ok(vec![
        Tensor::list("name_lengths", Dtype::U32, lengths),
        Tensor::list("names", Dtype::U8, text),
    ])
}

pub(crate) fn open(file: &Opened) -> Result<Codebook> {
    let Settings { kind, len, dim, growth, seed } = file.settings()?;
    let names = file.has("names").then(|| open_names(file)).transpose()?;
    let (growth, origin) = match (kind.parse()?, growth, seed) {
        (Kind::Stored, ..) => {
            let vectors = crate::Hypervector::saved_in(file, dim)?;
            require!(vectors.len() == len, "there are {} vectors for {len} items", vectors.len());
            return Codebook::restore(Items::Stored(vectors.into()), names);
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
    growth.check()?;
    let seeds = match origin {
        Origin::Procedural(_) => Vec::new(),
        _ => file.take_seeds(growth.seed_bits)?,
    };
    let seeds = seeds.into();
    Codebook::restore(Items::Grown { growth, len, origin, seeds }, names)
}

/// A tensor that holds the whole file of `book`, for an object that is built on it.
impl Codebook {
    pub(crate) fn nested(&self, name: &'static str) -> Result<Tensor<'_>> {
        Ok(Tensor::nested(name, self.parcel()?))
    }

    pub(crate) fn open_nested(file: &Opened, name: &str) -> Result<Self> {
        open(&Opened::new(&Contents::Memory(file.bytes(name)?.into()))?)
    }
}

pub(crate) fn open_names(file: &Opened) -> Result<Names> {
    let text =
        str::from_utf8(file.bytes("names")?).map_err(|_| invalid!("its names are not UTF-8"))?;
    let lengths = file.numbers::<u32>("name_lengths")?;
    let mut rest = text;
    let names = Names::new(lengths.iter().map_while(|&length| {
        let name;
        (name, rest) = rest.split_at_checked(length as usize)?;
        Some(name)
    }))?;
    require!(
        names.len() == lengths.len() && rest.is_empty(),
        "its names do not have the lengths that it states"
    );
    Ok(names)
}
