//! What phasors, their codebooks and scene models put in their files.

use bytemuck::cast_slice;
use safetensors::Dtype;
use serde::{Deserialize, Serialize};

use crate::Result;
use crate::any::shaped::VectorSettings;
use crate::any::{Object, Shaped};
use crate::codebook::file as codebook;
use crate::file::Save;
use crate::file::{Opened, Parcel, Tensor};
use crate::phasor::{Items, Phasor, PhasorCodebook};

#[derive(Serialize, Deserialize)]
struct StoredSettings {
    dim: usize,
}

fn components(vectors: &Phasor) -> Tensor<'_> {
    Tensor::list("components", Dtype::F32, cast_slice(vectors.components()))
}

pub(crate) fn vector_parcel<'a>(vectors: &'a Phasor, axes: &[usize]) -> Result<Parcel<'a>> {
    let settings = VectorSettings::new(axes, vectors.len(), vectors.dim());
    Parcel::new("phasors", settings, vec![components(vectors)])
}

impl Save for Phasor {
    fn parcel(&self) -> Result<Parcel<'_>> {
        vector_parcel(self, &[self.len()])
    }
}

impl Save for Shaped<'_, Phasor> {
    fn parcel(&self) -> Result<Parcel<'_>> {
        vector_parcel(self.0, self.1)
    }
}

pub(crate) fn open_vectors(file: &Opened) -> Result<Object> {
    let VectorSettings { dim, single, .. } = file.settings()?;
    let vectors = Phasor::from_slice(&file.numbers("components")?, dim)?;
    let single = single && vectors.len() == 1;
    Ok(Object::Phasors(vectors, single))
}

impl Save for PhasorCodebook {
    fn parcel(&self) -> Result<Parcel<'_>> {
        match &self.0 {
            Items::Grown(book) => codebook::parcel("phasor_codebook", book),
            Items::Stored { vectors, .. } => {
                let names = codebook::name_tensors(self.names())?;
                let tensors = std::iter::once(components(vectors)).chain(names).collect();
                Parcel::new("phasor_codebook", StoredSettings { dim: self.dim() }, tensors)
            }
        }
    }
}

pub(crate) fn open_codebook(file: &Opened) -> Result<PhasorCodebook> {
    if !file.has("components") {
        return PhasorCodebook::from_bits(codebook::open(file)?);
    }
    let StoredSettings { dim } = file.settings()?;
    let book =
        PhasorCodebook::from_vectors(Phasor::from_slice(&file.numbers("components")?, dim)?)?;
    if file.has("names") { book.with_names(codebook::open_names(file)?) } else { Ok(book) }
}
