//! What phasors, their codebooks and scene models put in their files.

use bytemuck::cast_slice;
use safetensors::Dtype;
use serde::{Deserialize, Serialize};

use super::container::{Opened, Parcel, Tensor};
use super::shaped::VectorSettings;
use super::{Object, Save, Shaped, codebook};
use crate::phasor::{Items, Phasor, PhasorCodebook};
use crate::scene::{SceneModel, Template};
use crate::{Result, limits};

#[derive(Serialize, Deserialize)]
struct StoredSettings {
    dim: usize,
}

fn components(vectors: &Phasor) -> Tensor<'_> {
    Tensor::list("components", Dtype::F32, cast_slice(vectors.components()))
}

pub(super) fn vector_parcel<'a>(vectors: &'a Phasor, axes: &[usize]) -> Result<Parcel<'a>> {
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

pub(super) fn open_vectors(file: &Opened) -> Result<Object> {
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

pub(super) fn open_codebook(file: &Opened) -> Result<PhasorCodebook> {
    if !file.has("components") {
        return PhasorCodebook::from_bits(codebook::open(file)?);
    }
    let StoredSettings { dim } = file.settings()?;
    let book =
        PhasorCodebook::from_vectors(Phasor::from_slice(&file.numbers("components")?, dim)?)?;
    if file.has("names") { book.with_names(codebook::open_names(file)?) } else { Ok(book) }
}

#[derive(Serialize, Deserialize)]
struct SceneSettings {
    size: (usize, usize),
    template_sizes: Vec<(usize, usize)>,
}

impl Save for SceneModel {
    fn parcel(&self) -> Result<Parcel<'_>> {
        let templates = self.templates().iter();
        let ink: Vec<&[u8]> = templates.clone().map(|each| cast_slice(each.pixels())).collect();
        limits::check_memory(ink.iter().map(|bytes| bytes.len()).sum(), 1)?;
        let tensors = vec![
            Tensor::list("templates", Dtype::F32, ink.concat()),
            Tensor::list("colors", Dtype::F32, cast_slice(self.colors())),
        ];
        let template_sizes = templates.map(Template::size).collect();
        Parcel::new("scene_model", SceneSettings { size: self.size(), template_sizes }, tensors)
    }
}

pub(super) fn open_scene_model(file: &Opened) -> Result<SceneModel> {
    let SceneSettings { size, template_sizes } = file.settings()?;
    // The pixels are listed, cut into templates, and copied into the model.
    limits::check_memory(file.bytes("templates")?.len(), 3)?;
    let mut ink = file.list::<f32>("templates")?.into_iter();
    let templates = template_sizes.into_iter().map(|size| {
        Template::new(ink.by_ref().take(size.0.saturating_mul(size.1)).collect(), size)
    });
    SceneModel::new(&templates.collect::<Result<Vec<_>>>()?, &file.list("colors")?, size)
}
