//! The memory of packed vectors.

use std::cell::Cell;
use std::ops::{Deref, DerefMut};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use memmap2::MmapMut;
use rule90_core::BLOCK_WORDS;

use super::memory::{self, HUGE_BYTES, product, refused};
use crate::Result;

/// The largest buffer that a thread keeps for reuse.
const SPARE_BYTES: usize = 32 << 20;

/// How many maps have been made.
static MAPS: AtomicUsize = AtomicUsize::new(0);

thread_local! {
    /// The buffer that this thread dropped last. A loop over vectors asks for the same size again,
    /// and without this, binding is a third slower for one vector and five times for thousands.
    static SPARE: Cell<Option<Buffer>> = const { Cell::new(None) };
}

/// One cache line of words.
#[derive(Clone, Copy, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(64))]
pub struct Block([u64; BLOCK_WORDS]);

/// Words that start on a cache line.
#[derive(Debug)]
pub(crate) struct Words(Buffer);

#[derive(Debug)]
enum Buffer {
    Heap { words: Vec<u64>, start: usize },
    Mapped { map: MmapMut, start: usize },
}

impl Buffer {
    /// The first words of `zeros` that start on a cache line. There are seven more than wanted.
    #[inline]
    fn aligned(mut zeros: Vec<u64>) -> Self {
        let start = zeros.as_ptr().addr().wrapping_neg() / 8 % BLOCK_WORDS;
        zeros.truncate(start + zeros.len() - (BLOCK_WORDS - 1));
        Self::Heap { words: zeros, start }
    }

    #[inline]
    fn words(&self) -> &[u64] {
        match self {
            Self::Heap { words, start } => &words[*start..],
            Self::Mapped { map, start } => bytemuck::cast_slice(&map[*start..]),
        }
    }
}

impl Words {
    /// `rows * each` zeros.
    pub fn zeros(rows: usize, each: usize) -> Result<Self> {
        super::simd_level()?;
        let count = product::<u64>(rows, each)?;
        let bytes = product::<u8>(count, 8)?;
        if bytes < HUGE_BYTES {
            return Ok(Self(Buffer::aligned(memory::zeros(count + BLOCK_WORDS - 1, 1)?)));
        }
        // Each map starts on another line of its page, since copies between equal places can be slow.
        let start = MAPS.fetch_add(1, Relaxed) % 64 * size_of::<Block>();
        // Unlike the heap, a map goes back to the system as soon as it is dropped.
        let map = MmapMut::map_anon(bytes.saturating_add(start))
            .map_err(|_| refused::<u8>(bytes as u128))?;
        #[cfg(target_os = "linux")]
        let _ = map.advise(memmap2::Advice::HugePage); // Advice only: small pages work too.
        Ok(Self(Buffer::Mapped { map, start }))
    }

    /// `rows * each` words that may hold anything, to be overwritten.
    #[inline]
    pub fn stale(rows: usize, each: usize) -> Result<Self> {
        let mut words = match SPARE.try_with(Cell::take).ok().flatten() {
            Some(spare) if Some(spare.words().len()) == rows.checked_mul(each) => Self(spare),
            _ => Self::zeros(rows, each)?,
        };
        if cfg!(debug_assertions) {
            words.fill(!0); // So that tests notice a word that was left.
        }
        Ok(words)
    }

    /// `count` zeros, for a size that is bounded by the limit on the dimension.
    #[inline]
    pub fn on_heap(count: usize) -> Self {
        Self(Buffer::aligned(vec![0; count + BLOCK_WORDS - 1]))
    }
}

impl Drop for Words {
    #[inline]
    fn drop(&mut self) {
        if (1..=SPARE_BYTES / 8).contains(&self.len()) {
            let buffer =
                std::mem::replace(&mut self.0, Buffer::Heap { words: Vec::new(), start: 0 });
            let _ = SPARE.try_with(|spare| spare.set(Some(buffer)));
        }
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
        self.0.words()
    }
}

impl DerefMut for Words {
    #[inline]
    fn deref_mut(&mut self) -> &mut [u64] {
        match &mut self.0 {
            Buffer::Heap { words, start } => &mut words[*start..],
            Buffer::Mapped { map, start } => bytemuck::cast_slice_mut(&mut map[*start..]),
        }
    }
}
