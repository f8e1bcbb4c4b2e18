//! Vectors as the learner sees them: packed bits, or real numbers of about the size of signs.

use std::borrow::Cow;
use std::sync::Arc;

use bytemuck::{cast_slice, cast_slice_mut};
use faer::linalg::matmul::triangular::{self, BlockStructure};
use faer::{Accum, MatMut, MatRef, Par};
use rule90_core::scan::Scanner;

use crate::model::Linear;
use crate::model::dense::kernels::dot;
use crate::runtime::memory::{self, Words};
use crate::runtime::{checkpoint, level};
use crate::store::packed::Every;
use crate::{Hypervector, Result};

/// The columns that are mirrored at a time, so that the cache holds their rows.
const TILE: usize = 16;
/// Rows of bits that are scanned for together. Many scan faster, but the pairs among them are compared twice.
const FEW_QUERIES: usize = 16;
const MANY_QUERIES: usize = 256;
/// Rows of reals that are compared between two looks at whether the call was interrupted.
const STRIP: usize = 256;

#[derive(Clone, Debug)]
pub enum Points<'a> {
    Bits(Cow<'a, Hypervector>),
    /// Rows of this many numbers, end to end.
    Reals(Vec<f32>, usize),
}

impl Points<'_> {
    pub fn len(&self) -> usize {
        match self {
            Self::Bits(vectors) => vectors.len(),
            Self::Reals(values, dim) => values.len() / dim,
        }
    }

    pub fn dim(&self) -> usize {
        match self {
            Self::Bits(vectors) => vectors.dim(),
            Self::Reals(_, dim) => *dim,
        }
    }

    pub fn select(&self, rows: &[usize]) -> Result<Points<'static>> {
        Ok(match self {
            Self::Bits(vectors) => Points::Bits(Cow::Owned(vectors.select(rows)?)),
            Self::Reals(values, dim) => {
                let mut chosen = memory::with_capacity(rows.len() * dim)?;
                rows.iter().for_each(|row| chosen.extend_from_slice(&values[row * dim..][..*dim]));
                Points::Reals(chosen, *dim)
            }
        })
    }

    /// The mean product of a row's components with `numbers`.
    pub fn dot(&self, row: usize, numbers: &[f32]) -> f32 {
        let total = match self {
            Self::Bits(vectors) => vectors.dot(row, numbers),
            Self::Reals(values, dim) => dot(&values[row * dim..][..*dim], numbers),
        };
        total / self.dim() as f32
    }

    /// The mean square of a row's components.
    pub fn energy(&self, row: usize) -> f32 {
        match self {
            Self::Bits(_) => 1.0,
            Self::Reals(values, dim) => self.dot(row, &values[row * dim..][..*dim]),
        }
    }

    /// `sum += weight * row`.
    pub fn add_to(&self, row: usize, weight: f32, sum: &mut [f32]) {
        match self {
            Self::Bits(vectors) => vectors.add_to(row, weight, sum),
            Self::Reals(values, dim) => {
                crate::model::dense::kernels::add(sum, weight, &values[row * dim..][..*dim])
            }
        }
    }

    /// A row as the words that a model remembers.
    pub fn cells(&self, row: usize) -> Vec<u64> {
        match self {
            Self::Bits(vectors) => vectors.row(row)[..vectors.dim().div_ceil(64)].into(),
            Self::Reals(values, dim) => {
                let mut cells = vec![0; dim.div_ceil(2)];
                cast_slice_mut(&mut cells)[..*dim].copy_from_slice(&values[row * dim..][..*dim]);
                cells
            }
        }
    }

    /// The mean product of each pair of rows.
    pub fn gram(&self) -> Result<Gram> {
        let len = self.len();
        let mut words = Words::zeros(len, len.div_ceil(2))?;
        let pairs = &mut cast_slice_mut(&mut words)[..len * len];
        match self {
            Self::Bits(vectors) => cosines(vectors, pairs)?,
            Self::Reals(values, dim) => products(values, *dim, pairs)?,
        }
        for first in (0..len).step_by(TILE) {
            for row in first..len {
                for column in first..row.min(first + TILE) {
                    pairs[row * len + column] = pairs[column * len + row];
                }
            }
        }
        Ok(Gram { words, len })
    }
}

/// A number for each pair of rows.
pub struct Gram {
    words: Words,
    len: usize,
}

impl Gram {
    #[inline(always)]
    pub fn row(&self, row: usize) -> &[f32] {
        &cast_slice(&self.words)[row * self.len..][..self.len]
    }
}

/// Writes each row's cosines with itself and with the later rows.
fn cosines(vectors: &Hypervector, pairs: &mut [f32]) -> Result<()> {
    let (rows, len, dim) = (vectors.rows(), vectors.len(), vectors.dim());
    let (size, scale) =
        (if len < 2 * MANY_QUERIES { FEW_QUERIES } else { MANY_QUERIES }, 2.0 / dim as f32);
    for first in (0..len).step_by(size) {
        let (queries, items) = (rows.slice(first..len.min(first + size)), rows.slice(first..len));
        let mut every = Every(|query, item, distance| {
            pairs[(first + query) * len + first + item] = 1.0 - scale * distance as f32;
        });
        Scanner::new(level(), queries, dim, None, items.len()).scan(items, &mut every);
        checkpoint()?;
    }
    Ok(())
}

/// The same for the mean products of rows of reals.
fn products(values: &[f32], dim: usize, pairs: &mut [f32]) -> Result<()> {
    let len = values.len() / dim;
    let rows = MatRef::from_row_major_slice(values, len, dim);
    let mut pairs = MatMut::from_column_major_slice_mut(pairs, len, len);
    for first in (0..dim).step_by(STRIP) {
        let (part, whole) =
            (rows.subcols(first, STRIP.min(dim - first)), BlockStructure::Rectangular);
        let (lower, scale) = (BlockStructure::TriangularLower, 1.0 / dim as f32);
        triangular::matmul(
            pairs.as_mut(),
            lower,
            Accum::Add,
            part,
            whole,
            part.transpose(),
            whole,
            scale,
            Par::Seq,
        );
        checkpoint()?;
    }
    Ok(())
}

/// How alike two points count as: their mean product about a `centre`, over their `variance`, plus a
/// constant that gives each label a bias.
#[derive(Clone, Debug, PartialEq)]
pub struct Likeness {
    /// Bits are centred as they are used, since they have to stay packed.
    pub centre: Option<Arc<[f32]>>,
    pub variance: f32,
    pub constant: f32,
}

impl Likeness {
    /// The plain cosine of bits.
    pub const COSINE: Self = Self { centre: None, variance: 1.0, constant: 0.0 };

    /// The mean square of the centre.
    pub fn centre_energy(&self) -> f32 {
        self.centre.as_ref().map_or(0.0, |centre| dot(centre, centre) / centre.len() as f32)
    }

    /// The mean product of each point with the centre.
    pub fn leanings(&self, points: &Points) -> Result<Vec<f32>> {
        let leaning = |row| self.centre.as_ref().map_or(0.0, |centre| points.dot(row, centre));
        memory::collect((0..points.len()).map(leaning))
    }

    /// The likeness of each pair of `points`, which have these `leanings`.
    pub fn gram(&self, points: &Points, leanings: &[f32]) -> Result<Gram> {
        let mut gram = points.gram()?;
        if *self != Self::COSINE {
            let (energy, scale) = (self.centre_energy(), self.variance.recip());
            let rows = cast_slice_mut::<_, f32>(&mut gram.words).chunks_mut(gram.len);
            for (row, own) in rows.zip(leanings) {
                for (pair, other) in row.iter_mut().zip(leanings) {
                    *pair = (*pair - (own + other) + energy) * scale + self.constant;
                }
            }
        }
        Ok(gram)
    }
}
