//! Matching a table's columns with a model's.

use std::sync::Arc;

use super::data::Cells;
use super::scaling::Scale;
use super::{Table, TableSettings};
use crate::Result;
use crate::learn::{Projection, fold};

/// From a table's columns to vectors.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Encoder {
    pub names: Option<Vec<String>>,
    pub scales: Vec<Scale>,
    pub projection: Arc<Projection>,
}

impl Encoder {
    pub fn new(
        names: Option<Vec<String>>,
        scales: Vec<Scale>,
        settings: TableSettings,
    ) -> Result<Self> {
        let TableSettings { dim, seed, bandwidth, .. } = settings;
        let features = scales.iter().map(Scale::width).sum();
        let projection = Arc::new(Projection::new(features, Some(bandwidth), dim, seed)?);
        Ok(Self { names, scales, projection })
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
