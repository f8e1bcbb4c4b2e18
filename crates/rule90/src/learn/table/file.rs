//! What a table classifier puts in its file.

use std::sync::Arc;

use safetensors::Dtype;
use serde::{Deserialize, Serialize};

use super::data::Layout;
use super::encoder::Encoder;
use super::format::Format;
use super::format::numbers::Notation;
use super::prototypes::Weights;
use super::sample::{Counts, Row, Sample};
use super::scaling::Scale;
use super::schema::Schema;
use super::{Form, TableClassifier, TableSettings};
use crate::file::{Opened, Parcel, Save, Tensor};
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
    /// These came with version 3.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    keyed: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    formats: Option<Vec<Format>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    layout: Option<Layout>,
    #[serde(skip_serializing_if = "Option::is_none")]
    counts: Option<Counts>,
}

impl Save for TableClassifier {
    fn parcel(&self) -> Result<Parcel<'_>> {
        let mut tensors = match &self.form {
            Form::Real(weights) => {
                let len = weights.classes() * self.settings.dim;
                vec![Tensor::joined("weights", Dtype::F32, len, weights.prototypes())?]
            }
            Form::Bits(signs, sizes) => vec![
                Tensor::packed("prototypes", signs.rows(), signs.dim()),
                Tensor::list("sizes", Dtype::F32, bytemuck::cast_slice(sizes)),
            ],
        };
        let (schema, encoder) = self.columns().ok().unzip();
        let sample = self.sample.as_ref().filter(|_| schema.is_some());
        tensors.extend(sample.map(|sample| sample.tensors()).transpose()?.into_iter().flatten());
        let settings = Settings {
            settings: self.settings,
            labels: self.labels.clone(),
            label_column: self.label_column.clone(),
            column_names: schema.and_then(|schema| schema.names.clone()),
            scales: encoder.map_or_default(|encoder| encoder.scales.clone()),
            order: encoder.map(|encoder| encoder.order.clone()).filter(|order| !order.is_sorted()),
            keyed: schema.is_some_and(|schema| schema.keyed),
            formats: schema.filter(|each| each.keeps_formats).map(|schema| schema.formats.clone()),
            layout: schema.and_then(|schema| schema.layout.clone()),
            counts: sample.map(|sample| sample.counts.clone()),
        };
        // A reader that knew no order, formats or warps would give wrong answers.
        let is_warped = settings.scales.iter().any(|scale| !scale.warp.is_none());
        let version = match (&settings.formats, &settings.order) {
            (None, None) if !is_warped => 1,
            (None, Some(_)) if !is_warped => 2,
            _ => 3,
        };
        Parcel::of_version(version, "table_classifier", settings, tensors)
    }
}

impl TableClassifier {
    pub(crate) fn open(file: &Opened) -> Result<Self> {
        let saved: Settings = file.settings()?;
        let Settings { settings, labels, label_column, column_names, scales, formats, .. } = saved;
        settings.check()?;
        let (dim, classes) = (settings.dim, labels.len());
        let form = if file.has("prototypes") {
            let signs = Hypervector::from_packed(file.bytes("prototypes")?, dim)?;
            let sizes = file.list("sizes")?;
            let fits = signs.len() == classes && sizes.len() == classes;
            verify!(fits, "its prototypes do not fit {classes} labels");
            Form::Bits(Arc::new(signs), sizes)
        } else {
            let bytes = file.bytes("weights")?;
            verify!(bytes.len() == 4 * classes * dim, "its weights do not fit {classes} labels");
            let mut weights = Weights::zeros(classes, dim)?;
            for (class, row) in bytes.chunks(4 * dim).enumerate() {
                bytemuck::cast_slice_mut(&mut weights.padded_mut(class)[..dim])
                    .copy_from_slice(row);
            }
            Form::Real(Arc::new(weights))
        };
        let named = column_names.as_ref().map_or(scales.len(), Vec::len);
        verify!(named == scales.len(), "it has {named} names for {} columns", scales.len());
        let order = saved.order.unwrap_or_else(|| (0..named).collect());
        let mut sorted = order.clone();
        sorted.sort_unstable();
        verify!(sorted.into_iter().eq(0..named), "its order does not list each column once");
        if named == 0 {
            return Ok(Self { labels, label_column, form, ..Self::new(settings)? });
        }
        verify!(scales.iter().all(|scale| scale.warp.is_valid()), "its warps do not rise");
        let first_format = |scale: &Scale| match scale.categorical {
            true => Format::Verbatim,
            false => Format::Numbers(Notation::default()),
        };
        let schema = Schema {
            names: column_names,
            keyed: saved.keyed,
            keeps_formats: formats.is_some(),
            formats: formats.unwrap_or_else(|| scales.iter().map(first_format).collect()),
            layout: saved.layout,
        };
        let is_placed = |Layout { header, places }: &Layout| {
            places.len() == named && places.iter().all(|&place| place < header.len())
        };
        let fits = schema.formats.len() == named && schema.layout.iter().all(is_placed);
        verify!(fits, "its formats or its layout do not fit {named} columns");
        let sample = saved.counts.map(|counts| Sample::open(file, counts, named, classes));
        let sample = sample.transpose()?.map(Arc::new);
        let columns = Some((Arc::new(schema), Arc::new(Encoder::new(scales, order, settings)?)));
        Ok(Self { settings, labels, label_column, columns, form, sample })
    }
}

impl Sample {
    fn tensors(&self) -> Result<[Tensor<'static>; 4]> {
        let rows = || self.rows.iter();
        let cells = rows().map(|row| row.cells.len()).sum();
        let facts = rows().map(|row| [row.class as u64, row.draw, row.shares.len() as u64]);
        let (labels, shares): (Vec<u32>, Vec<f32>) =
            rows().flat_map(|row| &row.shares).copied().unzip();
        Ok([
            Tensor::joined("sample_cells", Dtype::F64, cells, rows().map(|row| &row.cells))?,
            Tensor::joined("sample_rows", Dtype::U64, 3 * self.rows.len(), facts)?,
            Tensor::joined("share_labels", Dtype::U32, labels.len(), [labels])?,
            Tensor::joined("shares", Dtype::F32, shares.len(), [shares])?,
        ])
    }

    fn open(file: &Opened, counts: Counts, width: usize, labels: usize) -> Result<Self> {
        let (cells, facts) = (file.bytes("sample_cells")?, file.list::<u64>("sample_rows")?);
        let (classes, sizes) = (file.list::<u32>("share_labels")?, file.list::<f32>("shares")?);
        let (facts, rest) = facts.as_chunks::<3>();
        let fits = rest.is_empty()
            && Some(cells.len()) == facts.len().checked_mul(8 * width)
            && facts.iter().map(|row| u128::from(row[2])).sum::<u128>() == classes.len() as u128
            && classes.len() == sizes.len()
            && facts.iter().all(|row| row[0] < labels as u64)
            && classes.iter().all(|&class| (class as usize) < labels)
            && sizes.iter().all(|size| size.is_finite())
            && counts.seen.len() <= labels
            && counts.seen.iter().all(|&count| count < 1 << 48);
        verify!(fits, "its sample of rows does not fit its settings");
        limits::check_memory(cells.len() + 128 * facts.len() + 8 * sizes.len(), 1)?;
        let mut shares = classes.into_iter().zip(sizes);
        let rows =
            facts.iter().zip(cells.chunks(8 * width)).map(|(&[class, draw, count], cells)| {
                let cells = bytemuck::pod_collect_to_vec(cells);
                let shares = shares.by_ref().take(count as usize).collect();
                Arc::new(Row { class: class as usize, draw, cells, shares })
            });
        Ok(Self { rows: rows.collect(), counts })
    }
}
