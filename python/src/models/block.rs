//! The classes `BlockCode` and `BlockCodebook`.

use pyo3::prelude::*;

use super::cyclic::PyGeometry;
use crate::vectors::Vectors;

classes! {
    rule90::BlockCode,
    /// One sparse block code, or a batch of them, as in torchhd's BSBC.
    ///
    /// Each of ``dim`` blocks has one active cell, and an array holds its index. ``a * b`` adds indices,
    /// modulo ``block_size``. Similarity is the share of blocks that agree.
    BlockClass = "BlockCode",
    /// An item memory of ``BlockCode`` vectors. Its searches take arrays of indices too.
    BlockBook = "BlockCodebook",
}

impl PyGeometry for rule90::Blocks {
    const DESCRIPTION: &'static str = "block codes";
    const KEYWORD: &'static str = "block_size";
}

#[pymethods]
impl BlockClass {
    /// The cells in a block.
    #[getter]
    fn block_size(&self) -> usize {
        self.0.inner.modulus()
    }
}

#[pymethods]
impl BlockBook {
    /// The cells in a block.
    #[getter]
    fn block_size(&self) -> usize {
        self.0.peek(|book| book.modulus())
    }
}
