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
use crate::{Hypervector, Result, limits};

#[derive(Serialize, Deserialize)]
struct Settings {
    #[serde(flatten)]
    settings: TableSettings,
    labels: Labels,
    label_column: Option<String>,
    column_names: Option<Vec<String>>,
    scales: Vec<Scale>,
    /// Left out where the columns take the patterns in their own order.
    #[serde(skip_serializing_if = "Option::is_none")]
    order: Option<Vec<usize>>,
}

impl Save for TableClassifier {
    fn parcel(&self) -> Result<Parcel<'_>> {
        let tensors = match &self.form {
            Form::Real(weights) => {
                limits::check_memory(weights.classes(), 4 * self.settings.dim)?;
                let rows: Vec<&[u8]> = weights.prototypes().map(bytemuck::cast_slice).collect();
                vec![Tensor::list("weights", Dtype::F32, rows.concat())]
            }
            Form::Bits(signs, sizes) => vec![
                Tensor::packed("prototypes", signs.rows(), signs.dim()),
                Tensor::list("sizes", Dtype::F32, bytemuck::cast_slice(sizes)),
            ],
        };
        let order = self.encoder.as_ref().map(|encoder| encoder.order.clone());
        let settings = Settings {
            settings: self.settings,
            labels: self.labels.clone(),
            label_column: self.label_column.clone(),
            column_names: self.column_names().map(Vec::from),
            scales: self.encoder.iter().flat_map(|encoder| encoder.scales.clone()).collect(),
            order: order.filter(|order| !order.is_sorted()),
        };
        // A reader that knew no order would give wrong answers.
        let version = if settings.order.is_some() { 2 } else { 1 };
        Parcel::of_version(version, "table_classifier", settings, tensors)
    }
}

impl TableClassifier {
    pub(crate) fn open(file: &Opened) -> Result<Self> {
        let Settings { settings, labels, label_column, column_names, scales, order } =
            file.settings()?;
        settings.check()?;
        let (dim, classes) = (settings.dim, labels.len());
        let form = if file.has("prototypes") {
            let signs = Hypervector::from_packed(file.bytes("prototypes")?, dim)?;
            let sizes = file.list("sizes")?;
            let fits = signs.len() == classes && sizes.len() == classes;
            require!(fits, "its prototypes do not fit {classes} labels");
            Form::Bits(Arc::new(signs), sizes)
        } else {
            let bytes = file.bytes("weights")?;
            require!(bytes.len() == 4 * classes * dim, "its weights do not fit {classes} labels");
            let mut weights = Weights::zeros(classes, dim)?;
            for (class, row) in bytes.chunks(4 * dim).enumerate() {
                bytemuck::cast_slice_mut(&mut weights.padded_mut(class)[..dim])
                    .copy_from_slice(row);
            }
            Form::Real(Arc::new(weights))
        };
        let named = column_names.as_ref().map_or(scales.len(), Vec::len);
        require!(named == scales.len(), "it has {named} names for {} columns", scales.len());
        let order = order.unwrap_or_else(|| (0..named).collect());
        let mut sorted = order.clone();
        sorted.sort_unstable();
        require!(sorted.into_iter().eq(0..named), "its order does not list each column once");
        let encoder = (named > 0).then(|| Encoder::new(column_names, scales, order, settings));
        Ok(Self { settings, labels, label_column, encoder: encoder.transpose()?, form })
    }
}
