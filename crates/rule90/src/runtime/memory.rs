//! Allocation that fails with an error, where the standard library's would abort.

use std::ops::{Deref, DerefMut};

use memmap2::MmapMut;
use rule90_core::BLOCK_WORDS;

use crate::{Error, Result};

/// From this size on, huge pages save a scan most of its misses in the page tables.
const HUGE_BYTES: usize = 4 << 20;

fn refused<T>(count: u128) -> Error {
    Error::OutOfMemory(count.saturating_mul(size_of::<T>() as u128))
}

fn product<T>(rows: usize, each: usize) -> Result<usize> {
    rows.checked_mul(each).ok_or_else(|| refused::<T>(rows as u128 * each as u128))
}

/// `rows * each` zeros.
pub(crate) fn zeros<T: bytemuck::Zeroable>(rows: usize, each: usize) -> Result<Vec<T>> {
    let count = product::<T>(rows, each)?;
    bytemuck::try_zeroed_vec(count).map_err(|()| refused::<T>(count as u128))
}

/// Makes room in `list` for `more` entries.
pub(crate) fn reserve<T>(list: &mut Vec<T>, more: usize) -> Result<()> {
    list.try_reserve(more).map_err(|_| refused::<T>(list.len() as u128 + more as u128))
}

/// Words that start on a cache line.
#[derive(Debug)]
pub(crate) enum Words {
    Heap { words: Vec<u64>, start: usize },
    Mapped(MmapMut),
}

impl Words {
    /// `rows * each` zeros.
    #[inline]
    pub fn zeros(rows: usize, each: usize) -> Result<Self> {
        super::simd_level()?;
        let count = product::<u64>(rows, each)?;
        let bytes = product::<u8>(count, 8)?;
        if bytes < HUGE_BYTES {
            return Ok(Self::on_heap(count));
        }
        let map = MmapMut::map_anon(bytes).map_err(|_| refused::<u8>(bytes as u128))?;
        #[cfg(target_os = "linux")]
        let _ = map.advise(memmap2::Advice::HugePage); // Advice only: small pages work too.
        Ok(Self::Mapped(map))
    }

    /// `count` zeros, for a size that is bounded by the limit on the dimension.
    #[inline]
    pub fn on_heap(count: usize) -> Self {
        let mut words = vec![0; count + BLOCK_WORDS - 1];
        let start = words.as_ptr().addr().wrapping_neg() / 8 % BLOCK_WORDS;
        words.truncate(start + count);
        Self::Heap { words, start }
    }
}

impl Clone for Words {
    fn clone(&self) -> Self {
        let mut copy = Self::on_heap(self.len());
        copy.copy_from_slice(self);
        copy
    }
}

impl Deref for Words {
    type Target = [u64];

    #[inline]
    fn deref(&self) -> &[u64] {
        match self {
            Self::Heap { words, start } => &words[*start..],
            Self::Mapped(map) => bytemuck::cast_slice(map),
        }
    }
}

impl DerefMut for Words {
    #[inline]
    fn deref_mut(&mut self) -> &mut [u64] {
        match self {
            Self::Heap { words, start } => &mut words[*start..],
            Self::Mapped(map) => bytemuck::cast_slice_mut(map),
        }
    }
}
