//! From a table's columns to vectors.

use std::sync::Arc;

use super::data::Cells;
use super::scaling::{self, Scale};
use super::{Table, TableSettings};
use crate::Result;
use crate::learn::{Projection, fold};

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Encoder {
    pub names: Option<Vec<String>>,
    pub scales: Vec<Scale>,
    /// The columns, in the order that they take the projection's patterns.
    pub order: Vec<usize>,
    pub projection: Arc<Projection>,
}

impl Encoder {
    pub fn new(
        names: Option<Vec<String>>,
        scales: Vec<Scale>,
        order: Vec<usize>,
        settings: TableSettings,
    ) -> Result<Self> {
        let TableSettings { dim, seed, bandwidth, .. } = settings;
        let features = scales.iter().map(Scale::width).sum();
        let projection = Arc::new(Projection::new(features, Some(bandwidth), dim, seed)?);
        Ok(Self { names, scales, order, projection })
    }

    /// Orders the columns by their contents, so that the order they came in does not matter. Only
    /// those that cannot be told apart yet go by name, or else by position.
    pub fn sort(&mut self, cells: &[Cells], rows: usize) {
        let column = |at: usize| (&self.scales[at], &cells[at]);
        let key = |at: usize| self.names.as_ref().map(|names| fold::key(&names[at]));
        self.order.sort_by(|&a, &b| {
            scaling::compare(column(a), column(b), rows).then_with(|| key(a).cmp(&key(b)))
        });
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

    /// The columns of `table` that the model knows, in the model's order.
    pub fn cells<'a>(&self, table: &'a Table) -> Result<Vec<Cells<'a>>> {
        let (count, given) = (self.scales.len(), table.columns.len());
        let places = match (&self.names, &table.names) {
            (Some(wanted), Some(names)) if wanted != names => {
                let places: foldhash::HashMap<_, _> =
                    names.iter().map(|name| fold::key(name)).zip(0..).collect();
                let place = |name: &String| {
                    let place = places.get(&fold::key(name)).copied();
                    place.ok_or_else(|| {
                        invalid!("there is no column {name:?}, which the model needs")
                    })
                };
                wanted.iter().map(place).collect::<Result<_>>()?
            }
            _ => {
                require!(given == count, "there are {given} columns, and the model has {count}");
                Vec::from_iter(0..count)
            }
        };
        let columns = places.into_iter().zip(&self.scales);
        columns.map(|(place, scale)| table.cells(place, scale.categorical)).collect()
    }
}
