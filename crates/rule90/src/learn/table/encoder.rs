//! From a table's columns to vectors.

use std::sync::Arc;

use super::TableSettings;
use super::format::Values;
use super::scaling::{self, Cells, Scale};
use super::schema::Schema;
use crate::learn::{Projection, fold};
use crate::{Hypervector, Result};

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Encoder {
    pub scales: Vec<Scale>,
    /// The columns, in the order that they take the projection's patterns.
    pub order: Vec<usize>,
    pub projection: Arc<Projection>,
}

impl Encoder {
    pub fn new(scales: Vec<Scale>, order: Vec<usize>, settings: TableSettings) -> Result<Self> {
        let TableSettings { dim, seed, bandwidth, .. } = settings;
        let features = scales.iter().map(Scale::width).sum();
        let projection = Arc::new(Projection::new(features, Some(bandwidth), dim, seed)?);
        Ok(Self { scales, order, projection })
    }

    /// An encoder that suits these rows.
    pub fn fit(
        schema: &Schema,
        columns: &[Values],
        (classes, labels): (&[usize], usize),
        settings: TableSettings,
    ) -> Result<Self> {
        let cells = cells(schema, columns, |at| schema.formats[at].is_categorical())?;
        let scales = scaling::fit(&cells, classes, labels)?;
        // Columns go by their contents, so that the order they came in does not matter. Only those
        // that cannot be told apart yet go by name, or else by position.
        let column = |at: usize| (&scales[at], &cells[at]);
        let key = |at: usize| schema.names.as_ref().map(|names| fold::key(&names[at]));
        let mut order = Vec::from_iter(0..scales.len());
        order.sort_by(|&a, &b| {
            scaling::compare(column(a), column(b), classes.len()).then_with(|| key(a).cmp(&key(b)))
        });
        Self::new(scales, order, settings)
    }

    pub fn cells<'a>(&self, schema: &Schema, columns: &'a [Values]) -> Result<Vec<Cells<'a>>> {
        cells(schema, columns, |at| self.scales[at].categorical)
    }

    /// Writes the features of one row.
    pub fn write_row(&self, cells: &[Cells], row: usize, mut features: &mut [f64]) {
        for &column in &self.order {
            let scale = &self.scales[column];
            let own;
            (own, features) = features.split_at_mut(scale.width());
            scale.write(&cells[column], row, own);
        }
    }

    pub fn encode(&self, schema: &Schema, columns: &[Values]) -> Result<Hypervector> {
        let cells = self.cells(schema, columns)?;
        let fill = |row, features: &mut [f64]| self.write_row(&cells, row, features);
        self.projection.encode_with(columns[0].len(), fill)
    }

    /// How differently a `new` encoder places these rows, as a share of their variance.
    pub fn change(&self, new: &Self, schema: &Schema, columns: &[Values]) -> Result<f64> {
        let (before, after) = (self.cells(schema, columns)?, new.cells(schema, columns)?);
        let both = self.scales.iter().zip(&before).zip(new.scales.iter().zip(&after));
        Ok(both.map(|(old, new)| scaling::change(old, new, columns[0].len())).sum())
    }

    /// Takes from a `new` encoder the scales of columns that have only now varied.
    pub fn complete(&mut self, new: Self) {
        self.scales.iter_mut().zip(new.scales).for_each(|(scale, new)| scale.complete(new));
    }
}

fn cells<'a>(
    schema: &Schema,
    columns: &'a [Values],
    categorical: impl Fn(usize) -> bool,
) -> Result<Vec<Cells<'a>>> {
    let cells = |(at, values): (usize, &'a Values)| match categorical(at) {
        true => schema.formats[at].codes(values).map(Cells::Codes),
        false => Ok(Cells::Numbers(values)),
    };
    columns.iter().enumerate().map(cells).collect()
}
