//! What a table classifier puts in its file.

use std::sync::Arc;

use safetensors::Dtype;
use serde::{Deserialize, Serialize};

use super::encoder::Encoder;
use super::prototypes::Weights;
use super::scaling::Scale;
use super::{Form, TableClassifier, TableSettings};
use crate::io::Save;
use crate::io::container::{Opened, Parcel, Tensor};
use crate::learn::Labels;
use crate::{Hypervector, Result};

#[derive(Serialize, Deserialize)]
struct Settings {
    #[serde(flatten)]
    settings: TableSettings,
    labels: Labels,
    label_column: Option<String>,
    column_names: Option<Vec<String>>,
    scales: Vec<Scale>,
}

impl Save for TableClassifier {
    fn parcel(&self) -> Result<Parcel<'_>> {
        let tensors = match &self.form {
            Form::Real(weights) => {
                let rows: Vec<&[u8]> = weights.prototypes().map(bytemuck::cast_slice).collect();
                vec![Tensor::list("weights", Dtype::F32, rows.concat())]
            }
            Form::Bits(signs, sizes) => vec![
                Tensor::packed("prototypes", signs.rows(), signs.dim()),
                Tensor::list("sizes", Dtype::F32, bytemuck::cast_slice(sizes)),
            ],
        };
        let settings = Settings {
            settings: self.settings,
            labels: self.labels.clone(),
            label_column: self.label_column.clone(),
            column_names: self.column_names().map(Vec::from),
            scales: self.encoder.iter().flat_map(|encoder| encoder.scales.clone()).collect(),
        };
        Parcel::new("table_classifier", settings, tensors)
    }
}

impl TableClassifier {
    pub(crate) fn open(file: &Opened) -> Result<Self> {
        let Settings { settings, labels, label_column, column_names, scales } = file.settings()?;
        settings.check()?;
        let (dim, classes) = (settings.dim, labels.len());
        let form = if file.has("prototypes") {
            let signs = Hypervector::from_packed(file.bytes("prototypes")?, dim)?;
            let sizes = file.list("sizes")?;
            let fits = signs.len() == classes && sizes.len() == classes;
            require!(fits, "its prototypes do not fit {classes} labels");
            Form::Bits(Arc::new(signs), sizes)
        } else {
            let values = file.list::<f32>("weights")?;
            require!(values.len() == classes * dim, "its weights do not fit {classes} labels");
            let mut weights = Weights::zeros(classes, dim)?;
            for (class, row) in values.chunks(dim).enumerate() {
                weights.padded_mut(class)[..dim].copy_from_slice(row);
            }
            Form::Real(Arc::new(weights))
        };
        let named = column_names.as_ref().map_or(scales.len(), Vec::len);
        require!(named == scales.len(), "it has {named} names for {} columns", scales.len());
        let encoder = (named > 0).then(|| Encoder::new(column_names, scales, settings));
        Ok(Self { settings, labels, label_column, encoder: encoder.transpose()?, form })
    }
}
