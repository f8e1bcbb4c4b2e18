//! What a scene model puts in its file.

use bytemuck::cast_slice;
use safetensors::Dtype;
use serde::{Deserialize, Serialize};

use super::{Poses, SceneModel, Template};
use crate::Result;
use crate::file::{Opened, Parcel, Save, Tensor};
use crate::runtime::memory;

#[derive(Serialize, Deserialize)]
struct SceneSettings {
    size: (usize, usize),
    template_sizes: Vec<(usize, usize)>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    rotate: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    scales: Option<(f64, f64)>,
}

impl Save for SceneModel {
    fn parcel(&self) -> Result<Parcel<'_>> {
        let templates = self.templates().iter();
        let bytes = templates.clone().map(|each| size_of_val(each.pixels())).sum();
        let mut ink = memory::with_capacity(bytes)?;
        templates.clone().for_each(|each| ink.extend_from_slice(cast_slice(each.pixels())));
        let tensors = vec![
            Tensor::list("templates", Dtype::F32, ink),
            Tensor::list("colors", Dtype::F32, cast_slice(self.colors())),
        ];
        let template_sizes = templates.map(Template::size).collect();
        let poses @ Poses { rotate, scales } = self.poses();
        // An earlier release would pass over the poses, and misread every scene.
        let version = if poses == Poses::default() { 1 } else { 3 };
        let settings = SceneSettings { size: self.size(), template_sizes, rotate, scales };
        Parcel::of_version(version, "scene_model", settings, tensors)
    }
}

impl SceneModel {
    pub(crate) fn open(file: &Opened) -> Result<Self> {
        let SceneSettings { size, template_sizes, rotate, scales } = file.settings()?;
        let mut ink = file.list::<f32>("templates")?.into_iter();
        let templates = template_sizes.into_iter().map(|size| {
            Template::new(memory::collect(ink.by_ref().take(size.0.saturating_mul(size.1)))?, size)
        });
        let templates = templates.collect::<Result<Vec<_>>>()?;
        SceneModel::posed(&templates, &file.list("colors")?, size, Poses { rotate, scales })
    }
}
