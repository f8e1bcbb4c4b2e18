//! What a scene model puts in its file.

use bytemuck::cast_slice;
use safetensors::Dtype;
use serde::{Deserialize, Serialize};

use super::{SceneModel, Template};
use crate::file::{Opened, Parcel, Save, Tensor};
use crate::{Result, limits};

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

impl SceneModel {
    pub(crate) fn open(file: &Opened) -> Result<Self> {
        let SceneSettings { size, template_sizes } = file.settings()?;
        // The pixels are listed, cut into templates, and copied into the model.
        limits::check_memory(file.bytes("templates")?.len(), 3)?;
        let mut ink = file.list::<f32>("templates")?.into_iter();
        let templates = template_sizes.into_iter().map(|size| {
            Template::new(ink.by_ref().take(size.0.saturating_mul(size.1)).collect(), size)
        });
        SceneModel::new(&templates.collect::<Result<Vec<_>>>()?, &file.list("colors")?, size)
    }
}
