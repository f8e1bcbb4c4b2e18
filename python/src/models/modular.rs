//! The classes `Modular` and `ModularCodebook`.

use pyo3::prelude::*;

use super::cyclic::PyGeometry;
use crate::algebra::by_last_axis;
use crate::call::run_sized;
use crate::vectors::Vectors;

classes! {
    rule90::Modular,
    /// One vector of residues, or a batch of them, as in torchhd's MCR and CGR.
    ///
    /// ``a * b`` adds them, modulo ``modulus``. ``bundle`` gives the residues that are nearest to the sums
    /// of their points on a circle, as in MCR, and ``mode`` the commonest ones, as in CGR.
    ModularClass = "Modular",
    /// An item memory of ``Modular`` vectors. Its searches take arrays of residues too.
    ModularBook = "ModularCodebook",
}

impl PyGeometry for rule90::Circle {
    const DESCRIPTION: &'static str = "modular vectors";
    const KEYWORD: &'static str = "modulus";
}

#[pymethods]
impl ModularClass {
    /// How many values a residue can have.
    #[getter]
    fn modulus(&self) -> usize {
        self.0.inner.modulus()
    }

    /// The commonest residue at each position, over the last batch axis. Ties are broken by a hash.
    fn mode(&self, py: Python) -> PyResult<Vectors<rule90::Modular>> {
        by_last_axis(py, &self.0, |members, _| run_sized(py, members.nbytes(), || members.mode()))
    }
}

#[pymethods]
impl ModularBook {
    /// How many values a residue can have.
    #[getter]
    fn modulus(&self) -> usize {
        self.0.peek(|book| book.modulus())
    }
}
