//! What a codebook puts in its file.

use safetensors::Dtype;
use serde::{Deserialize, Serialize};

use super::{CodebookOf, Kind, Names};
use crate::error::{check_count, check_range};
use crate::file::{Contents, Opened, Parcel, Save, Tensor};
use crate::limits::MAX_MODULUS;
use crate::model::file::{is_zero, object_name};
use crate::runtime::memory;
use crate::store::{Items, Origin, Seeds, Source};
use crate::verdict::Judge;
use crate::{Growth, Result};

#[derive(Serialize, Deserialize)]
struct Settings {
    kind: String,
    len: usize,
    dim: usize,
    growth: Option<GrowthSettings>,
    seed: Option<u64>,
    #[serde(default, skip_serializing_if = "is_zero")]
    modulus: usize,
}

#[derive(Serialize, Deserialize)]
struct GrowthSettings {
    seed_bits: usize,
    steps: String,
    unchecked: bool,
}

/// All that a stored codebook of floats says.
#[derive(Serialize, Deserialize)]
struct DenseSettings {
    dim: usize,
}

/// The tensor that holds vectors of floats.
const DENSE: &str = "components";

impl<M: Judge> Save for CodebookOf<M> {
    fn parcel(&self) -> Result<Parcel<'_>> {
        let (object, mut dim, mut growth) = (object_name::<M>("codebook"), self.dim(), None);
        let items = match self.items.source() {
            Source::Stored(vectors) => Some(M::tensor(M::TENSOR, vectors.units(), dim)),
            Source::Seeded(seeds) => {
                let Growth { seed_bits, steps, unchecked, .. } = seeds.growth();
                growth = Some(GrowthSettings { seed_bits, steps: steps.name().into(), unchecked });
                dim = seeds.growth().dim;
                (self.kind() != Kind::Procedural)
                    .then(|| Tensor::packed("seeds", seeds.kept(), seed_bits))
            }
        };
        let tensors = items.into_iter().chain(name_tensors(self.names())?).collect();
        if self.kind() == Kind::Stored && M::TENSOR == DENSE {
            return Parcel::new(&object, DenseSettings { dim }, tensors);
        }
        let (kind, len, seed) = (self.kind().name().into(), self.len(), self.seed());
        Parcel::new(
            &object,
            Settings { kind, len, dim, growth, seed, modulus: self.modulus() },
            tensors,
        )
    }
}

impl<M: Judge> CodebookOf<M> {
    pub(crate) fn open(file: &Opened) -> Result<Self> {
        file.check_object(&object_name::<M>("codebook"))?;
        let book = Self::of(open_items(file)?);
        if file.has("names") { book.named_by(open_names(file)?) } else { Ok(book) }
    }

    /// A tensor that holds this codebook's whole file, for an object that is built on it.
    pub(crate) fn nested(&self, name: &'static str) -> Result<Tensor<'_>> {
        Ok(Tensor::nested(name, self.parcel()?))
    }

    pub(crate) fn open_nested(file: &Opened, name: &str) -> Result<Self> {
        Self::open(&Opened::new(&Contents::Memory(file.bytes(name)?.into()))?)
    }
}

fn open_items<M: Judge>(file: &Opened) -> Result<Items<M>> {
    if file.has(DENSE) {
        let DenseSettings { dim } = file.settings()?;
        return M::from_tensor(file, DENSE, dim, 0).map(Items::of_vectors);
    }
    let Settings { kind, len, dim, growth, seed, modulus } = file.settings()?;
    let (GrowthSettings { seed_bits, steps, unchecked }, origin) =
        match (kind.parse()?, growth, seed) {
            (Kind::Stored, ..) => {
                let vectors = M::from_tensor(file, M::TENSOR, dim, modulus)?;
                check_count((vectors.len(), "vectors"), (len, "items"))?;
                return Ok(Items::of_vectors(vectors));
            }
            (Kind::Seeded, Some(growth), _) => (growth, Origin::Given),
            (Kind::Random, Some(growth), Some(seed)) => (growth, Origin::Random(seed)),
            (Kind::Named, Some(growth), Some(seed)) => (growth, Origin::Names(seed)),
            (Kind::Procedural, Some(growth), Some(seed)) => (growth, Origin::Procedural(seed)),
            _ => return Err(damaged!("its settings do not fit a {kind} codebook")),
        };
    verify!(dim.is_multiple_of(M::GROWN_BITS), "{dim} bits are no whole components");
    M::SETTING.map_or(Ok(()), |setting| check_range(setting, modulus, 2..=MAX_MODULUS))?;
    let modulus = M::checked_modulus(dim / M::GROWN_BITS, modulus)?;
    let growth = Growth { dim, seed_bits, steps: steps.parse()?, unchecked, modulus };
    growth.check()?;
    let words = match origin {
        Origin::Procedural(_) => Vec::new(),
        _ => file.take_seeds(seed_bits)?,
    };
    Ok(Source::Seeded(Seeds::new(growth, origin, len, words)?).into())
}

/// The tensors that hold names, if there are any.
fn name_tensors<'a>(names: Option<impl Iterator<Item = &'a str>>) -> Result<Vec<Tensor<'a>>> {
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

fn open_names(file: &Opened) -> Result<Names> {
    let text =
        str::from_utf8(file.bytes("names")?).map_err(|_| damaged!("its names are not UTF-8"))?;
    let lengths = file.numbers::<u32>("name_lengths")?;
    let mut rest = text;
    let names = Names::new(lengths.iter().map_while(|&length| {
        let name;
        (name, rest) = rest.split_at_checked(length as usize)?;
        Some(name)
    }))?;
    verify!(
        names.len() == lengths.len() && rest.is_empty(),
        "its names do not have the lengths that it states"
    );
    Ok(names)
}
