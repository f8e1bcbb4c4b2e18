//! Folding a text of any length in bounded memory.

use crate::Result;
use crate::learn::fold::Folder;
use crate::runtime::checkpoint;

/// One text on its way to being folded, a bounded piece at a time.
pub(super) struct Text<'a> {
    folder: Folder,
    folded: &'a mut Vec<char>,
}

impl<'a> Text<'a> {
    const PIECE_BYTES: usize = 1 << 14;

    pub fn new(scratch: &'a mut Vec<char>) -> Self {
        scratch.clear();
        Self { folder: Folder::new(), folded: scratch }
    }

    pub fn push(
        &mut self,
        mut text: &str,
        mut take: impl FnMut(&[char]) -> Result<()>,
    ) -> Result<()> {
        while !text.is_empty() {
            let piece;
            (piece, text) = text.split_at(text.floor_char_boundary(Self::PIECE_BYTES));
            self.folder.push(piece, self.folded);
            if self.folded.len() > Self::PIECE_BYTES {
                take(self.folded)?;
                self.folded.clear();
                checkpoint()?;
            }
        }
        Ok(())
    }

    /// The rest of the text.
    pub fn finish(mut self) -> &'a [char] {
        self.folder.push(" ", self.folded);
        self.folded
    }
}
