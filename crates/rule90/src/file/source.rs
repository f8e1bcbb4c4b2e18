//! Bytes that are read a block at a time, so that a file is never in memory whole.

use std::ops::Range;

use crate::Result;
use crate::runtime::{cost, parallel};

/// A block of this size stays in the cache.
pub(crate) const BLOCK_BYTES: usize = 1 << 18;

/// Bytes in memory or in a file.
pub(crate) trait Source: Sync {
    fn size(&self) -> usize;

    /// The bytes in `range`. Unless they are in memory, they are put at the start of `scratch`.
    fn read<'a>(&'a self, range: Range<usize>, scratch: &'a mut Vec<u8>) -> Result<&'a [u8]>;
}

impl Source for &[u8] {
    fn size(&self) -> usize {
        self.len()
    }

    fn read<'a>(&'a self, range: Range<usize>, _: &'a mut Vec<u8>) -> Result<&'a [u8]> {
        Ok(&self[range])
    }
}

impl dyn Source + '_ {
    /// Shows `visit` each block in turn, with its start. Blocks hold whole runs of `unit` bytes.
    pub fn each_block(
        &self,
        unit: usize,
        mut visit: impl FnMut(usize, &[u8]) -> Result<()>,
    ) -> Result<()> {
        let (step, size, mut scratch) =
            (BLOCK_BYTES.next_multiple_of(unit), self.size(), Vec::new());
        (0..size).step_by(step).try_for_each(|start| {
            visit(start, self.read(start..size.min(start + step), &mut scratch)?)?;
            crate::checkpoint()
        })
    }

    /// Has `fill` turn each block into rows of `words`. A row takes `row_bytes` here and `stride`
    /// words there. Returns what each thread noted. The blocks are started in their order.
    pub fn fill_rows<N: Default + Send, F: Fn(&[u8], &mut [u64], &mut N) + Sync>(
        &self,
        (words, stride): (&mut [u64], usize),
        row_bytes: usize,
        fill: F,
    ) -> Result<impl Iterator<Item = N> + use<N, F>> {
        let (rows, size) = (BLOCK_BYTES.div_ceil(row_bytes), self.size());
        let states = parallel::fold(
            words.chunks_mut(rows * stride).enumerate(),
            size as f64 * cost::BYTE,
            || Ok((N::default(), Vec::new())),
            |(notes, scratch), (at, words)| {
                let start = at * rows * row_bytes;
                fill(self.read(start..size.min(start + rows * row_bytes), scratch)?, words, notes);
                Ok(())
            },
        )?;
        Ok(states.into_iter().map(|(notes, _)| notes))
    }
}
