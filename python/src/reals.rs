//! Real-valued queries to binary codebooks.

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use rule90::any::ModelName;
use rule90::{Codebook, Device, Factorizer, Query, RealMatch, Reals};

use crate::arguments::Array;
use crate::call::{OrRaise, room_for, run, run_sized};
use crate::models::binary::Hypervector;
use crate::models::model_of;
use crate::results::{self, Axes, names_bytes};

type Object<'py> = PyResult<Bound<'py, PyAny>>;

/// Queries, once it is known what they are.
pub enum Asked<'py> {
    Vectors(Bound<'py, PyAny>),
    Reals(Reals, Axes<'py>),
}

impl<'py> Asked<'py> {
    /// What `queries` are to codebooks of `model`.
    #[inline]
    pub fn of(model: ModelName, queries: &Bound<'py, PyAny>) -> PyResult<Self> {
        if model != ModelName::Binary || model_of(queries).is_some() {
            return Ok(Self::Vectors(queries.clone()));
        }
        let (py, array) = (queries.py(), Array::new(queries)?);
        let (dtype, (batch, dim)) = (array.dtype()?, array.rows()?);
        let read = |bytes: &[u8]| {
            run_sized(py, bytes.len(), || Query::from_array(bytes, dtype, dim, None))
        };
        Ok(match array.with_bytes(read)? {
            Query::Bits(vectors) => {
                Self::Vectors(Hypervector::new(vectors, batch).into_pyobject(py)?)
            }
            Query::Reals(reals) => Self::Reals(reals, Axes { py, batch }),
        })
    }

    /// Real values, or bits as +1 and -1.
    fn reals(queries: &Bound<'py, PyAny>) -> PyResult<(Reals, Axes<'py>)> {
        match Self::of(ModelName::Binary, queries)? {
            Self::Reals(reals, axes) => Ok((reals, axes)),
            Self::Vectors(vectors) => {
                let (py, vectors) = (vectors.py(), Hypervector::from_array(&vectors)?);
                Ok((Reals::from_signs(&vectors.inner).or_raise()?, vectors.result_axes(py)))
            }
        }
    }
}

/// `Matches` from the `width` best of each query. `indices` and `names` are those fields.
fn matches<'py, I>(
    axes: &Axes<'py>,
    (found, width): (&[Vec<RealMatch<I>>], usize),
    indices: Bound<'py, PyAny>,
    names: Bound<'py, PyAny>,
) -> Object<'py> {
    let all = || found.iter().flatten();
    let distances = axes.rows(all().map(|each| i64::from(each.distance)).collect(), width)?;
    let similarities = axes.rows(all().map(|each| each.similarity).collect(), width)?;
    results::instance(axes.py, "Matches", vec![indices, distances, names, similarities])
}

pub fn nearest<'py>(
    book: &Codebook,
    queries: &Reals,
    k: usize,
    device: Device,
    axes: &Axes<'py>,
) -> Object<'py> {
    if device != Device::Cpu {
        return Err(PyValueError::new_err(
            "real-valued queries are searched on the device \"cpu\"",
        ));
    }
    let (found, width) = (run(axes.py, || book.nearest_reals(queries, k))?, k.min(book.len()));
    let all = found.iter().flatten();
    room_for(
        1,
        32 * found.len() * width + names_bytes(all.clone().map(|each| book.name(each.index))),
    )?;
    let names =
        found.iter().map(|row| Vec::from_iter(row.iter().map(|each| book.name(each.index))));
    let names = axes.objects_if(book.names().is_some(), names)?;
    matches(
        axes,
        (&found, width),
        axes.rows(all.map(|each| each.index as i64).collect(), width)?,
        names,
    )
}

pub fn nearest_products<'py>(
    factorizer: &Factorizer,
    queries: &Bound<'py, PyAny>,
    k: usize,
) -> Object<'py> {
    let ((queries, axes), books) = (Asked::reals(queries)?, factorizer.books());
    let found = run(axes.py, || factorizer.nearest(&queries, k))?;
    let width = k.min(books.iter().map(Codebook::len).product());
    let names_of = |each: &RealMatch<Vec<usize>>| {
        Vec::from_iter(books.iter().zip(&each.index).map(|(book, &index)| book.name(index)))
    };
    let all = found.iter().flatten();
    room_for(
        1,
        found.len() * width * (96 + 16 * books.len()) + names_bytes(all.clone().flat_map(names_of)),
    )?;
    let names = found.iter().map(|row| Vec::from_iter(row.iter().map(names_of)));
    let names = axes.objects_if(books.iter().any(|book| book.names().is_some()), names)?;
    let indices = all.flat_map(|each| &each.index).map(|&index| index as i64).collect();
    let shape = [&axes.batch.axes(found.len())[..], &[width, books.len()]].concat();
    let indices = Axes::single(axes.py).rows(indices, 0)?.call_method1("reshape", (shape,))?;
    matches(&axes, (&found, width), indices, names)
}

/// An array for each codebook.
pub fn scores<'py>(
    factorizer: &Factorizer,
    queries: &Bound<'py, PyAny>,
) -> PyResult<Vec<Bound<'py, PyAny>>> {
    let (queries, axes) = Asked::reals(queries)?;
    let scores = run(axes.py, || factorizer.scores(&queries))?;
    room_for(scores.len(), size_of::<f64>())?;
    results::columns(&axes, &scores, factorizer.books().iter().map(Codebook::len))
}
