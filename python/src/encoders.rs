//! What the classes of `_encoders.py` run on.

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use rule90::learn;

use crate::arguments::{Array, Int};
use crate::batch::Batch;
use crate::call::{OrRaise, run};
use crate::models::binary::Hypervector;

#[pyclass(module = "rule90._native", name = "_ScalarEncoder", frozen)]
pub struct ScalarEncoder(learn::ScalarEncoder);

#[pymethods]
impl ScalarEncoder {
    #[new]
    fn new(kind: &str, low: f64, high: f64, dim: Int, seed: Int, clip: bool) -> PyResult<Self> {
        let (kind, dim, seed) = (kind.parse().or_raise()?, dim.get("dim")?, seed.get("seed")?);
        Ok(Self(learn::ScalarEncoder::new(kind, low..=high, dim, seed).or_raise()?.clip(clip)))
    }

    fn encode(&self, values: &Bound<PyAny>) -> PyResult<Hypervector> {
        let array = Array::new(values)?;
        let list = array.values()?;
        Ok(Hypervector::new(run(values.py(), || self.0.encode(&list))?, Batch::of(array.shape())))
    }
}

#[pyclass(module = "rule90._native", name = "_Projection", frozen)]
pub struct Projection(learn::Projection);

#[pymethods]
impl Projection {
    #[new]
    fn new(
        py: Python,
        features: Int,
        bandwidth: Option<f64>,
        dim: Int,
        seed: Int,
    ) -> PyResult<Self> {
        let (features, dim, seed) = (features.get("features")?, dim.get("dim")?, seed.get("seed")?);
        run(py, || learn::Projection::new(features, bandwidth, dim, seed)).map(Self)
    }

    fn encode(&self, rows: &Bound<PyAny>) -> PyResult<Hypervector> {
        let array = Array::new(rows)?;
        let ((batch, width), features) = (array.rows()?, self.0.features());
        if width != features {
            let message =
                format!("the rows have {width} features, and the encoder takes {features}");
            return Err(PyValueError::new_err(message));
        }
        let values = array.values()?;
        Ok(Hypervector::new(run(rows.py(), || self.0.encode(&values))?, batch))
    }
}
