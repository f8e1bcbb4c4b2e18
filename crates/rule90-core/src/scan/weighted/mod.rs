//! The scans for queries whose positions have weights, such as rounded real values.
//!
//! An item's distance is the weight of the positions where its sign is not the query's. `rows` multiplies
//! along each vector. `planes` is quicker for each pair, but has to sort each query and turn each item.

mod planes;
mod rows;

use alloc::vec::Vec;

use self::planes::Sorted;
use self::rows::Digits;
use super::Hits;
use crate::{BLOCK_BITS, Expansion, Level, Rows};

/// Weighted queries, prepared for scanning one kind of item.
pub struct WeightedScanner {
    level: Level,
    expansion: Option<Expansion>,
    method: Method,
}

enum Method {
    Rows(Vec<Digits>),
    Planes(Vec<Sorted>),
}

impl WeightedScanner {
    /// Prepares to compare `queries` with stored vectors, or with seeds that grow by `expansion`.
    ///
    /// A positive weight stands for bit 0, and a negative one for bit 1. The magnitudes of a query add up
    /// to less than 2^31, and none should be far above the number of weights. `items` is about how
    /// many will be scanned, and only guides the choice of scan.
    pub fn new(
        level: Level,
        queries: &[&[i32]],
        expansion: Option<Expansion>,
        items: usize,
    ) -> Self {
        let digits = Vec::from_iter(queries.iter().map(|weights| rows::digits_for(level, weights)));
        let method = if planes_pay(queries.len(), digits.iter().sum(), expansion.is_some(), items) {
            Method::Planes(queries.iter().map(|weights| Sorted::new(weights)).collect())
        } else {
            Method::Rows(
                queries
                    .iter()
                    .zip(digits)
                    .map(|(weights, count)| Digits::new(level, weights, count))
                    .collect(),
            )
        };
        Self { level, expansion, method }
    }

    /// Scans `items`, which are vectors or seeds as [`Self::new`] was told.
    pub fn scan(&self, items: Rows, hits: &mut dyn Hits) {
        match &self.method {
            Method::Rows(queries) => rows::scan(self.level, items, self.expansion, queries, hits),
            Method::Planes(queries) => {
                planes::scan(self.level, items, self.expansion, queries, hits)
            }
        }
    }
}

/// Whether planes are the quicker way, for so many queries with so many `digits` together.
fn planes_pay(queries: usize, digits: usize, are_seeds: bool, items: usize) -> bool {
    // Measured nanoseconds for 512 bits, with AVX2: of readying an item for each way, and of sorting a query.
    let ((growing, turning), sorting) = (if are_seeds { (7.5, 2.0) } else { (0.0, 24.0) }, 2500.0);
    let (queries, places) =
        (queries as f32, items.div_ceil(BLOCK_BITS / 2) as f32 * (BLOCK_BITS / 2) as f32);
    (turning + 2.8 * queries) * places + sorting * queries
        < (growing + 7.0 * digits as f32) * items as f32
}
