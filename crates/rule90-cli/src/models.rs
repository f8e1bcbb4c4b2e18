//! What the command does differently for each vector model.

use std::path::Path;
use std::str::FromStr;

use anyhow::{Result, ensure};
use rule90::any::Listed;
use rule90::io::{Array, Input, Object};
use rule90::structure::Total;
use rule90::{Binding, Dense, Hypervector, Reals};

use crate::inputs::Reader;

pub trait Model: Listed<Distance: FromStr> {
    fn from_array(reader: &Reader, array: &Array) -> Result<Self>;
    fn save_npy(&self, path: &Path) -> rule90::Result<()>;
    /// The vectors with a share of their bits flipped.
    fn flipped(self, rate: f64, seed: Option<u64>) -> Result<Self>;
    /// The sums of products in a file, and their dimension.
    fn sums(reader: &Reader, input: Input, path: &Path) -> Result<(Vec<Box<Self::Sum>>, usize)>;
    /// The bundles in a file.
    fn totals(reader: &Reader, input: Input, path: &Path) -> Result<Vec<Total<Self>>> {
        Ok(Total::each(&reader.vectors_in(input, path)?)?)
    }
}

impl Model for Hypervector {
    fn from_array(reader: &Reader, array: &Array) -> Result<Self> {
        Ok(match reader.packed {
            true => {
                array.packed_vectors_in(reader.dim, reader.opening.reading(None).packed_order()?)?
            }
            false => array.vectors(reader.coding)?,
        })
    }

    fn save_npy(&self, path: &Path) -> rule90::Result<()> {
        rule90::io::save_npy(self, path)
    }

    fn flipped(self, rate: f64, seed: Option<u64>) -> Result<Self> {
        Ok(self.flip(rate, seed)?)
    }

    fn sums(reader: &Reader, input: Input, path: &Path) -> Result<(Vec<Box<[f64]>>, usize)> {
        let (numbers, dim): (Vec<f64>, _) = match input {
            Input::Array(array) if !reader.packed && reader.coding.is_none() => {
                (array.values()?, array.row_length()?)
            }
            Input::Saved(Object::Accumulator(sum)) => {
                (sum.sums().iter().map(|&sum| sum as f64).collect(), sum.dim())
            }
            other => {
                let vectors: Self = reader.vectors_in(other, path)?;
                (vectors.to_signs()?.into_iter().map(f64::from).collect(), vectors.dim())
            }
        };
        Ok((numbers.chunks(dim).map(Box::from).collect(), dim))
    }

    fn totals(reader: &Reader, input: Input, path: &Path) -> Result<Vec<Total>> {
        Ok(match input {
            Input::Array(array) if !reader.packed => {
                Total::each_query(array.queries(reader.coding)?, array.dtype())?
            }
            Input::Saved(Object::Accumulator(sum)) => {
                let sums = sum.sums().iter().map(|&sum| sum as f64);
                vec![Reals::new(sums.collect(), sum.dim())?.into()]
            }
            other => Total::each(&reader.vectors_in(other, path)?)?,
        })
    }
}

impl<B: Binding> Model for Dense<B>
where
    Self: Listed<Distance = f32, Sum = Self>,
{
    fn from_array(reader: &Reader, array: &Array) -> Result<Self> {
        ensure!(
            !reader.packed && reader.coding.is_none(),
            "--packed and --coding are for binary vectors"
        );
        Ok(array.dense()?)
    }

    fn save_npy(&self, path: &Path) -> rule90::Result<()> {
        rule90::io::save_dense_npy(self, path)
    }

    fn flipped(self, rate: f64, _: Option<u64>) -> Result<Self> {
        ensure!(rate == 0.0, "--flip is for binary vectors");
        Ok(self)
    }

    fn sums(reader: &Reader, input: Input, path: &Path) -> Result<(Vec<Box<Self>>, usize)> {
        let all: Self = reader.vectors_in(input, path)?;
        let each = (0..all.len()).map(|at| Ok(Box::new(all.item(at)?)));
        Ok((each.collect::<Result<_>>()?, all.dim()))
    }
}
