//! The classes `Hypervector` and `Codebook`.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use numpy::{PyArrayDyn, PyArrayMethods};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use rule90::structure::Total;
use rule90::{Coding, Dtype, Model, Query};

use super::{Classes, Form, PyModel, is_list};
use crate::accumulator::Accumulator;
use crate::arguments::{Array, Int, optional};
use crate::batch::Batch;
use crate::call::{OrRaise, collect, run, run_sized};
use crate::vectors::Vectors;

/// From this size on, vectors are unpacked into NumPy's own memory. Its huge pages fill five times
/// as fast.
const LARGE_BYTES: usize = 1 << 18;

pub type Hypervector = Vectors<rule90::Hypervector>;

classes! {
    rule90::Hypervector,
    /// One binary vector, or a batch of them, packed 64 bits to the word.
    ///
    /// Bit 0 stands for the sign +1 and bit 1 for -1, so ``a ^ b`` multiplies signs. Whatever takes a
    /// ``Hypervector`` takes an array, a tensor or a list too.
    BinaryClass = "Hypervector",
    /// An item memory of binary vectors.
    BinaryBook = "Codebook",
}

impl PyModel for rule90::Hypervector {
    const DESCRIPTION: &'static str = "binary vectors";

    /// A list of `Hypervector`s is joined along the first axis.
    fn from_array(object: &Bound<PyAny>, form: Form) -> PyResult<Hypervector> {
        if is_list(object)
            && object.get_item(0).is_ok_and(|first| Self::vectors_in(&first).is_some())
        {
            return joined(&collect(object.try_iter()?.map(|part| Vectors::read(&part?, form)))?);
        }
        let array = Array::new(object)?;
        let (dtype, (batch, dim)) = (array.dtype()?, array.rows()?);
        array.with_bytes(|bytes| {
            let read = || Self::from_array(bytes, dtype, dim, form.coding);
            Ok(Vectors::new(run_sized(object.py(), bytes.len(), read)?, batch))
        })
    }

    fn to_array<'py>(py: Python<'py>, vectors: &Hypervector) -> PyResult<Bound<'py, PyAny>> {
        match vectors.inner.nbytes() {
            LARGE_BYTES.. => vectors.unpacked(py, Coding::Signs),
            _ => vectors
                .result_axes(py)
                .rows(vectors.inner.to_signs().or_raise()?, vectors.inner.dim()),
        }
    }

    fn as_array<'py>(py: Python<'py>, vectors: &Hypervector) -> PyResult<Bound<'py, PyAny>> {
        vectors.to_bits(py)
    }

    fn total(vector: &Bound<PyAny>, _: &rule90::Codebook) -> PyResult<Total> {
        let array = if vector.is_exact_instance_of::<Accumulator>() {
            Array::new(&vector.getattr("sums")?)?
        } else if super::model_of(vector).is_some() {
            return super::copied(&Hypervector::from_array(vector)?.inner);
        } else {
            Array::new(vector)?
        };
        let (dtype, (_, dim)) = (array.dtype()?, array.rows()?);
        let query =
            array.with_bytes(|bytes| Query::from_array(bytes, dtype, dim, None).or_raise())?;
        match query.signs().len() {
            1 => Ok(Total::each_query(query, dtype).or_raise()?.remove(0)),
            _ => super::copied(query.signs()),
        }
    }

    fn each_sum<T>(
        totals: &Bound<PyAny>,
        _: usize,
        work: impl Fn(&[f64]) -> PyResult<T>,
    ) -> PyResult<(Vec<T>, Batch)> {
        super::check_model::<Self>(totals)?;
        let totals = Array::new(&match Self::vectors_in(totals) {
            Some(vectors) => Self::to_array(totals.py(), vectors)?,
            None if totals.is_exact_instance_of::<Accumulator>() => totals.getattr("sums")?,
            None => totals.clone(),
        })?;
        let (batch, dim) =
            if let [1, dim] = *totals.shape() { (Batch::Single, dim) } else { totals.rows()? };
        let (count, totals) = (totals.shape().iter().rev().skip(1).product(), totals.values()?);
        Ok((collect((0..count).map(|at: usize| work(&totals[at * dim..][..dim])))?, batch))
    }
}

impl Hypervector {
    pub fn to_bits<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        match self.inner.nbytes() {
            LARGE_BYTES.. => self.unpacked(py, Coding::Bits)?.call_method1("view", ("uint8",)),
            _ => self.result_axes(py).rows(self.inner.to_bits().or_raise()?, self.inner.dim()),
        }
    }

    fn unpacked<'py>(&self, py: Python<'py>, coding: Coding) -> PyResult<Bound<'py, PyAny>> {
        let array = py.import("numpy")?.call_method1("empty", (self.shape(py)?, "int8"))?;
        let mut values = array.cast::<PyArrayDyn<i8>>()?.try_readwrite()?;
        let values = values.as_slice_mut()?;
        run(py, || self.inner.unpack_into(coding, values)).map(|()| array)
    }
}

#[pymethods]
impl BinaryClass {
    /// Vectors from ``uint8`` bytes, as ``np.packbits(bits, axis=-1, bitorder=bit_order)`` makes them.
    ///
    /// ``bit_order`` is "little", as in FAISS, or "big", which is NumPy's default. Bits past ``dim``
    /// have to be 0. Without ``dim``, every bit counts.
    #[staticmethod]
    #[pyo3(signature = (packed, dim=None, bit_order="little"))]
    fn from_packed(
        py: Python,
        packed: &Bound<PyAny>,
        dim: Option<Int>,
        bit_order: &str,
    ) -> PyResult<Hypervector> {
        let order = bit_order.parse().or_raise()?;
        let array = Array::bytes(packed)?;
        let (batch, width) = array.rows()?;
        let dim = optional(dim, "dim")?.unwrap_or(8 * width);
        if array.dtype()? != Dtype::Unsigned(1) {
            return Err(PyTypeError::new_err(
                "packed vectors must be of type uint8: from_array takes bits and signs",
            ));
        } else if dim.div_ceil(8) != width {
            return Err(PyValueError::new_err(format!(
                "{dim} bits take {} bytes, but the rows have {width}",
                dim.div_ceil(8)
            )));
        }
        let inner = array.with_bytes(|bytes| {
            run_sized(py, bytes.len(), || rule90::Hypervector::from_packed_in(bytes, dim, order))
        })?;
        Ok(Hypervector::new(inner, batch))
    }

    /// The bits, as ``uint8`` values of 0 and 1.
    fn to_bits<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        self.0.to_bits(py)
    }

    /// The signs, as ``int8`` values of +1 and -1.
    fn to_signs<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        PyModel::to_array(py, &self.0)
    }

    /// The bytes that ``from_packed`` reads. By default, bit ``i`` is bit ``i % 8`` of byte ``i // 8``.
    #[pyo3(signature = (bit_order="little"))]
    fn to_packed<'py>(&self, py: Python<'py>, bit_order: &str) -> PyResult<Bound<'py, PyAny>> {
        let (vectors, order) = (&self.0.inner, bit_order.parse().or_raise()?);
        let bytes = run_sized(py, vectors.nbytes(), || vectors.to_packed_in(order))?;
        self.0.result_axes(py).rows(bytes, vectors.dim().div_ceil(8))
    }

    /// Makes `array ^ vector` come here, not to NumPy.
    #[classattr]
    #[allow(non_upper_case_globals)]
    const __array_ufunc__: Option<bool> = None;

    fn __xor__(&self, py: Python, other: &Bound<PyAny>) -> PyResult<Hypervector> {
        self.0.zip(py, &*Vectors::operand(other)?, Model::bind)
    }

    fn __rxor__(&self, py: Python, other: &Bound<PyAny>) -> PyResult<Hypervector> {
        self.__xor__(py, other)
    }

    fn __invert__(&self, py: Python) -> PyResult<Hypervector> {
        self.0.map(py, rule90::Hypervector::complement)
    }

    /// A class that defines its hash does not inherit its equality.
    fn __eq__(&self, other: &Self) -> bool {
        self.0 == other.0
    }

    fn __hash__(&self) -> u64 {
        BuildHasherDefault::<DefaultHasher>::default().hash_one(&self.0)
    }
}

fn joined(parts: &[Hypervector]) -> PyResult<Hypervector> {
    fn inner_axes(part: &Hypervector) -> &[usize] {
        if let Batch::Grid(axes) = &part.batch { &axes[1..] } else { &[] }
    }
    let shared = inner_axes(&parts[0]);
    if let Some(other) = parts.iter().find(|part| inner_axes(part) != shared) {
        return Err(PyValueError::new_err(format!(
            "batches with the axes {:?} and {:?} cannot be joined",
            parts[0].axes(),
            other.axes()
        )));
    }
    let axes = [&[parts.iter().map(Vectors::length).sum()], shared].concat();
    let parts = collect(parts.iter().map(|part| Ok(&*part.inner)))?;
    Ok(Hypervector::new(rule90::Hypervector::concat(&parts).or_raise()?, Batch::of(&axes)))
}
