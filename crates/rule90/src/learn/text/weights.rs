//! The prototypes of all classes, in the layout that the scorer reads.

use std::sync::Arc;

use bytemuck::{Zeroable, cast_slice, cast_slice_mut};
use rule90_core::kernels;
use rule90_core::text::{Nibbles, Row, SeparateNibbles};

use crate::runtime::level;
use crate::runtime::memory::{self, Block};
use crate::{Hypervector, Result, limits};

/// One class's rows, each a cache line. The models that learning makes share those that it leaves.
#[derive(Clone, Default)]
pub(super) struct Packed(Arc<[Block]>);

impl AsRef<[Row<u8>]> for Packed {
    #[inline(always)]
    fn as_ref(&self) -> &[Row<u8>] {
        cast_slice(&self.0)
    }
}

impl PartialEq for Packed {
    fn eq(&self, other: &Self) -> bool {
        self.as_ref() == other.as_ref()
    }
}

/// A prototype in four bits a position, and the sum of its weights.
pub(super) fn pack(prototype: &[i8]) -> (Packed, i64) {
    let height = Nibbles::rows_for(prototype.len());
    let mut rows = Arc::from_iter(std::iter::repeat_n(Block::zeroed(), height));
    let total = Nibbles::pack(prototype, cast_slice_mut(Arc::<[_]>::make_mut(&mut rows)));
    (Packed(rows), total)
}

#[derive(Clone, PartialEq)]
pub(super) struct Weights {
    pub classes: Vec<(Packed, i64)>,
    dim: usize,
}

impl Weights {
    /// The size of the weights that stand for bits.
    pub const SMALLEST: i8 = Nibbles::round(0);

    pub fn new(dim: usize) -> Self {
        Self { classes: Vec::new(), dim }
    }

    /// Fails unless there is memory to pack so many `classes`.
    pub fn check_room(classes: usize, dim: usize) -> Result<()> {
        limits::check_memory(classes, (Nibbles::rows_for(dim) + 3) * size_of::<Block>())
    }

    /// The weights of prototypes that lie end to end.
    pub fn of_bytes(bytes: &[i8], dim: usize) -> Result<Self> {
        Self::check_room(bytes.len() / dim, dim)?;
        Ok(Self { classes: bytes.chunks(dim).map(pack).collect(), dim })
    }

    /// The smallest weights with these signs.
    pub fn of_signs(signs: &Hypervector) -> Result<Self> {
        let mut prototype = memory::zeros(signs.dim(), 1)?;
        Self::check_room(signs.len(), signs.dim())?;
        let classes = signs.rows().iter().map(|signs| {
            kernels::unpack(level(), signs, [Self::SMALLEST, -Self::SMALLEST], &mut prototype);
            pack(&prototype)
        });
        Ok(Self { classes: classes.collect(), dim: signs.dim() })
    }

    /// The prototypes, end to end.
    pub fn to_bytes(&self) -> Result<Vec<i8>> {
        let (dim, mut bytes) = (self.dim, memory::zeros(self.classes.len(), self.dim)?);
        for ((rows, total), prototype) in self.classes.iter().zip(bytes.chunks_mut(dim)) {
            Nibbles { rows: rows.as_ref(), totals: &[*total], dim }.unpack(0, prototype);
        }
        Ok(bytes)
    }

    pub fn nibbles(&self) -> SeparateNibbles<'_, Packed> {
        SeparateNibbles { classes: &self.classes, dim: self.dim }
    }
}

impl std::fmt::Debug for Weights {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let mut fields = f.debug_struct("Weights");
        fields.field("classes", &self.classes.len()).field("dim", &self.dim).finish()
    }
}
