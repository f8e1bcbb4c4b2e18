//! Classification of the rows of tables.

mod csv;
mod data;
mod encoder;
mod file;
mod format;
mod holdout;
mod learning;
mod names;
mod plan;
mod prototypes;
mod sample;
mod scaling;
mod schema;
mod training;
mod warp;

use std::sync::Arc;

use rule90_core::{Rows, greatest, kernels};
use serde::{Deserialize, Serialize};

pub use self::csv::Sheet;
pub use self::data::{Cells, Column, Table};
use self::encoder::Encoder;
pub use self::format::numbers::Decimal;
use self::format::{Format, Values};
pub use self::names::find_columns;
use self::prototypes::Weights;
use self::sample::Sample;
use self::schema::Schema;
use super::{Keep, Labels, Predictions};
use crate::runtime::{cost, level, memory};
use crate::{Error, Hypervector, Result, limits};

/// The fewest rows that are classified together, to share what is read from memory.
const BATCH: usize = 32;

/// The settings of a [`TableClassifier`].
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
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

setters!(TableSettings {
    with_dim: dim = usize,
    with_seed: seed = u64,
    with_epochs: epochs = usize,
    with_bandwidth: bandwidth = f64,
    with_cost: cost = f64,
});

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

/// Labels rows of numbers, dates and categories, as they come: unscaled, and with gaps.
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
    /// There are none until the first rows are learned.
    columns: Option<(Arc<Schema>, Arc<Encoder>)>,
    form: Form,
    /// A model has none once it is cut down, or if it comes from file format 1 or 2.
    sample: Option<Arc<Sample>>,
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
        let (labels, sample) = (Labels::default(), Some(Arc::default()));
        Ok(Self { settings, labels, label_column: None, columns: None, form, sample })
    }

    fn columns(&self) -> Result<(&Schema, &Encoder)> {
        let Some((schema, encoder)) = &self.columns else { return Err(Error::Untrained) };
        Ok((schema, encoder))
    }

    fn formats(&self) -> impl Iterator<Item = &Format> {
        self.columns.iter().flat_map(|(schema, _)| &schema.formats)
    }

    /// The label of each row.
    pub fn predict(&self, table: &Table) -> Result<Vec<&str>> {
        let classes = self.classify(table)?.classes.into_iter().flatten();
        Ok(classes.map(|class| self.labels.names()[class].as_str()).collect())
    }

    /// Each row's class and scores. Training aims for a lead of 1 over the next best.
    pub fn classify(&self, table: &Table) -> Result<Predictions> {
        self.classify_values(&self.columns()?.0.read(table)?)
    }

    fn classify_values(&self, columns: &[Values]) -> Result<Predictions> {
        let (schema, encoder @ Encoder { projection, .. }) = self.columns()?;
        let (cells, len) = (encoder.cells(schema, columns)?, columns[0].len());
        let (dim, labels) = (self.settings.dim, self.labels.len());
        let nanos = projection.nanos() + (labels * dim) as f64 * cost::MULTIPLY_ADD;
        let start = || projection.scratch(len);
        let sizes = (len, labels);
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

    /// A copy that holds no more than `keep`. Only one for training remembers any rows.
    pub fn shrink(&self, keep: Keep) -> Result<Self> {
        self.keeps().check_holds(keep)?;
        let mut small = self.clone();
        small.sample.take_if(|_| keep != Keep::Training);
        if let (Form::Real(weights), Keep::OneBit) = (&self.form, keep) {
            let (signs, sizes) = weights.to_bits(self.settings.seed)?;
            small.form = Form::Bits(Arc::new(signs), sizes);
        }
        Ok(small)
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
        let needs_sample = self.columns().is_ok_and(|(schema, _)| schema.keeps_formats);
        match self.form {
            Form::Real(_) if needs_sample && self.sample.is_none() => Keep::Prediction,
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
        let schema = &self.columns.as_ref()?.0;
        schema.names.as_deref().filter(|_| !schema.keyed)
    }

    /// The place of each column that it needs, among those of a table with these `names`, which
    /// may be [`keyed`](Table::keyed).
    pub fn places(&self, names: &[String], keyed: bool) -> Result<Vec<usize>> {
        self.columns()?.0.places(Some(names), keyed, names.len())
    }

    /// For each column, whether it holds categories.
    pub fn categorical(&self) -> Vec<bool> {
        self.formats().map(Format::is_categorical).collect()
    }

    /// For each column, whether it holds dates or times.
    pub fn dated(&self) -> Vec<bool> {
        self.formats().map(|format| matches!(format, Format::Dates(_))).collect()
    }

    /// How many of its training rows it remembers, to go on learning from.
    pub fn remembered(&self) -> usize {
        self.sample.as_ref().map_or(0, |sample| sample.rows.len())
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
