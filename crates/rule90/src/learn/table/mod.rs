//! Classification of the rows of tables.

mod block;
mod data;
mod encoder;
mod file;
mod holdout;
mod numbers;
mod prototypes;
mod records;
mod scaling;
mod sheet;
mod spelling;
mod training;

use std::sync::Arc;

use rule90_core::{Rows, greatest, kernels};
use serde::{Deserialize, Serialize};

pub use self::data::{Column, Table};
use self::encoder::Encoder;
pub use self::numbers::Decimal;
use self::prototypes::Weights;
use self::scaling::Scale;
pub use self::sheet::Sheet;
use super::{Keep, Labels, Predictions};
use crate::runtime::{level, memory};
use crate::{Hypervector, Result, limits};

/// The fewest rows that are classified together, to share what is read from memory.
const BATCH: usize = 32;
/// The most working memory that a row takes in training, beside its vector and its cells.
const BYTES_A_ROW: usize = 256;

/// The settings of a [`TableClassifier`].
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct TableSettings {
    /// Bits in a vector.
    pub dim: usize,
    /// The seed of the random patterns, and of the order of the rows.
    pub seed: u64,
    /// The most passes over the rows. Those after the first refine the model on its errors.
    pub epochs: usize,
    /// How far apart rows can be and still look alike, as a multiple of the data's own spread.
    pub bandwidth: f64,
    /// The most that one row can count. Lower it where labels are noisy.
    pub cost: f64,
}

impl Default for TableSettings {
    fn default() -> Self {
        Self { dim: 10_000, seed: 0, epochs: 20, bandwidth: 1.0, cost: 3.0 }
    }
}

impl TableSettings {
    fn check(&self) -> Result<()> {
        limits::check_dim(self.dim)?;
        require!(self.epochs > 0, "there must be at least one epoch");
        for (name, value) in [("bandwidth", self.bandwidth), ("cost", self.cost)] {
            require!((1e-6..=1e6).contains(&value), "{name} must be from 1e-6 to 1e6, not {value}");
        }
        Ok(())
    }
}

/// Labels rows of numbers and categories, as they come: unscaled, and with gaps.
///
/// ```
/// use rule90::learn::{Column, Table, TableClassifier, TableSettings};
///
/// let table = |grams: &[f64], skins: &[&str]| {
///     let skins = skins.iter().map(|&skin| skin.into()).collect();
///     Table::new(vec![Column::Numbers(grams.into()), Column::Categories(skins)], None)
/// };
/// let fruit = table(&[150.0, 170.0, 8.0, 6.0], &["green", "red", "red", "red"])?;
/// let mut model = TableClassifier::new(TableSettings::default())?;
/// model.learn(&fruit, &["apple", "apple", "cherry", "cherry"])?;
/// assert_eq!(model.predict(&table(&[9.0, f64::NAN], &["red", "green"])?)?, ["cherry", "apple"]);
/// # Ok::<(), rule90::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct TableClassifier {
    settings: TableSettings,
    labels: Labels,
    label_column: Option<String>,
    /// There is none until the first rows are learned.
    encoder: Option<Encoder>,
    form: Form,
}

#[derive(Clone, Debug, PartialEq)]
enum Form {
    Real(Arc<Weights>),
    /// One bit for each weight, and for each class the size that its bits stand for.
    Bits(Arc<Hypervector>, Vec<f32>),
}

impl TableClassifier {
    /// A model that has learned nothing.
    pub fn new(settings: TableSettings) -> Result<Self> {
        settings.check()?;
        let form = Form::Real(Arc::new(Weights::zeros(0, settings.dim)?));
        Ok(Self { settings, labels: Labels::default(), label_column: None, encoder: None, form })
    }

    /// Names labels ahead of their rows, which fixes their order and their type.
    pub fn declare(&mut self, more: &Labels) -> Result<()> {
        let mut labels = self.labels.clone();
        labels.merge(more)?;
        (self.form, self.labels) = (Form::Real(Arc::new(self.weights_for(&labels)?)), labels);
        Ok(())
    }

    /// Learns rows and their labels, on top of what it knows. A column's scale is set by the first
    /// call in which it varies.
    pub fn learn(&mut self, table: &Table, truth: &[impl AsRef<str>]) -> Result<()> {
        require!(!table.is_empty(), "there are no rows to learn from");
        table.check_labels(truth.len())?;
        limits::check_memory(table.len(), BYTES_A_ROW + self.settings.dim / 8)?;
        let mut labels = self.labels.clone();
        let classes = truth.iter().map(|label| labels.add(label.as_ref()));
        let classes = classes.collect::<Result<Vec<_>>>()?;
        let mut weights = self.weights_for(&labels)?;

        let mut encoder = self.encoder.clone().map(Ok).unwrap_or_else(|| {
            let scale = |column| Scale::new(matches!(column, &Column::Categories(_)));
            let (scales, order) = table.columns.iter().map(scale).zip(0..).unzip();
            Encoder::new(table.names.clone(), scales, order, self.settings)
        })?;
        let cells = encoder.cells(table)?;
        scaling::learn(&mut encoder.scales, &cells, &classes, labels.len());
        if self.encoder.is_none() {
            encoder.sort(&cells, table.len());
        }
        let fill = |row, features: &mut [f64]| encoder.write_row(&cells, row, features);
        let vectors = encoder.projection.encode_with(table.len(), fill)?;
        training::train(&mut weights, &vectors, &classes, &self.settings)?;
        (self.labels, self.encoder, self.form) =
            (labels, Some(encoder), Form::Real(Arc::new(weights)));
        Ok(())
    }

    fn weights_for(&self, labels: &Labels) -> Result<Weights> {
        self.keeps().check_trainable()?;
        let Form::Real(weights) = &self.form else { unreachable!("it can train") };
        weights.grown(labels.len())
    }

    fn encoder(&self) -> Result<&Encoder> {
        self.encoder.as_ref().ok_or_else(|| invalid!("the model has not been trained"))
    }

    /// The label of each row.
    pub fn predict(&self, table: &Table) -> Result<Vec<&str>> {
        let classes = self.classify(table)?.classes.into_iter().flatten();
        Ok(classes.map(|class| self.labels.names()[class].as_str()).collect())
    }

    /// Each row's class and scores. Training aims for a lead of 1 over the next best.
    pub fn classify(&self, table: &Table) -> Result<Predictions> {
        let encoder @ Encoder { projection, .. } = self.encoder()?;
        let (cells, dim, labels) = (encoder.cells(table)?, self.settings.dim, self.labels.len());
        let nanos = projection.nanos() + (labels * dim) as f64 / 25.0;
        let start = || projection.scratch(table.len());
        let sizes = (table.len(), labels);
        Predictions::compute(sizes, (BATCH, nanos), start, |scratch, first, classes, scores| {
            let mut vectors = Hypervector::zeros(classes.len(), dim)?;
            let fill = |row, features: &mut [f64]| encoder.write_row(&cells, first + row, features);
            projection.write(fill, scratch, vectors.words_mut());
            self.score(vectors.rows(), scores)?;
            for (class, scores) in classes.iter_mut().zip(scores.chunks(labels)) {
                *class = Some(greatest(scores));
            }
            Ok(())
        })
    }

    /// Writes the scores of each vector in turn.
    fn score(&self, vectors: Rows, scores: &mut [f32]) -> Result<()> {
        let (dim, labels) = (self.settings.dim, self.labels.len());
        match &self.form {
            Form::Real(weights) => {
                let mut by_class = memory::zeros(labels, vectors.len())?;
                weights.score(vectors, &mut by_class)?;
                for (at, score) in scores.iter_mut().enumerate() {
                    *score = by_class[at % labels * vectors.len() + at / labels];
                }
            }
            Form::Bits(signs, sizes) => {
                let mut distances = vec![0; labels];
                for (vector, scores) in vectors.iter().zip(scores.chunks_mut(labels)) {
                    kernels::distances(level(), signs.rows(), vector, &mut distances);
                    for ((score, &distance), size) in scores.iter_mut().zip(&distances).zip(sizes) {
                        *score = size * (1.0 - 2.0 * distance as f32 / dim as f32);
                    }
                }
            }
        }
        Ok(())
    }

    /// A copy that holds no more than `keep`. Prediction needs all that training does.
    pub fn shrink(&self, keep: Keep) -> Result<Self> {
        self.keeps().check_holds(keep)?;
        let (Form::Real(weights), Keep::OneBit) = (&self.form, keep) else {
            return Ok(self.clone());
        };
        let (signs, sizes) = weights.to_bits(self.settings.seed)?;
        Ok(Self { form: Form::Bits(Arc::new(signs), sizes), ..self.clone() })
    }

    /// The one-bit prototype of each label.
    pub fn prototypes(&self) -> Result<Hypervector> {
        match &self.form {
            Form::Real(weights) => Ok(weights.to_bits(self.settings.seed)?.0),
            Form::Bits(signs, _) => Ok((**signs).clone()),
        }
    }

    /// How much of the model there is.
    pub fn keeps(&self) -> Keep {
        match self.form {
            Form::Real(_) => Keep::Training,
            Form::Bits(..) => Keep::OneBit,
        }
    }

    /// The settings.
    pub fn settings(&self) -> TableSettings {
        self.settings
    }

    /// The labels, in the order of the scores.
    pub fn labels(&self) -> &Labels {
        &self.labels
    }

    /// The names of the columns, if it learned from a table that had names.
    pub fn column_names(&self) -> Option<&[String]> {
        self.encoder.as_ref()?.names.as_deref()
    }

    /// For each column, whether it holds categories.
    pub fn categorical(&self) -> Vec<bool> {
        self.encoder.iter().flat_map(|each| &each.scales).map(|scale| scale.categorical).collect()
    }

    /// The name of the column that the labels came from.
    pub fn label_column(&self) -> Option<&str> {
        self.label_column.as_deref()
    }

    /// Records where the labels came from, so that a later file can be checked against its own.
    pub fn set_label_column(&mut self, name: impl Into<String>) {
        self.label_column = Some(name.into());
    }
}
