//! Sizes past which input is refused at once.

use memmap2::MmapMut;

use crate::{Error, Result};

/// The most bits in a vector.
pub const MAX_DIM: usize = 1 << 24;
/// The largest modulus, and the largest block of a block code.
pub const MAX_MODULUS: usize = 1 << 16;
/// The most cells in a seed.
pub const MAX_SEED_BITS: usize = 1 << 16;
/// The most items that a codebook can hold, and that a procedural one can be scanned at.
pub const MAX_ITEMS: usize = u32::MAX as usize;
/// The most codebooks in a factorization.
pub const MAX_FACTORS: usize = 64;
/// The most items in each codebook of a factorization.
pub const MAX_FACTOR_ITEMS: usize = 1 << 26;
/// The most combinations that are ranked by a look at every one.
pub const MAX_RANKED: usize = 1 << 28;
/// The largest clip of a sequence memory.
pub const MAX_CLIP: usize = i16::MAX as usize;
/// The most cells that a readout is trained on. Training takes 8 bytes for each pair of them.
pub const MAX_TRAINED_DIM: usize = 1 << 14;
/// The longest path in a tree.
pub const MAX_TREE_DEPTH: usize = 64;
/// The most levels of structures within a record.
pub const MAX_NESTING: usize = 32;
/// The most bytes in a name.
pub const MAX_NAME_BYTES: usize = 1 << 16;
/// The most labels in a classifier.
pub const MAX_LABELS: usize = 10_000;
/// The most threads.
pub const MAX_THREADS: usize = 1024;

pub(crate) fn check_dim(dim: usize) -> Result<()> {
    crate::error::check_range("the dimension", dim, 1..=MAX_DIM)
}

/// Fails unless the system would grant `count` times `each` bytes now.
///
/// This goes before work whose own allocations would abort the process: one that is made of many
/// small ones, or that another library does.
#[inline]
pub fn check_memory(count: usize, each: usize) -> Result<()> {
    /// Asking takes a few microseconds, which would show in smaller work.
    const WORTH_ASKING: usize = 1 << 20;
    /// An allocator asks the system for a little more than it hands out.
    const OVERHEAD: usize = 1 << 18;
    let bytes = count.saturating_mul(each);
    if bytes >= WORTH_ASKING && MmapMut::map_anon(bytes.saturating_add(OVERHEAD)).is_err() {
        return Err(Error::OutOfMemory(count as u128 * each as u128));
    }
    Ok(())
}
