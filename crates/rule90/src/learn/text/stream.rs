//! Folding a text of any length in bounded memory.

use crate::Result;
use crate::learn::fold::Folder;
use crate::runtime::checkpoint;

const PIECE_BYTES: usize = 1 << 14;

/// Folds the text that comes in `parts`, and shows it to `take` in pieces of bounded size, each
/// with whether it is the last. `folded` is scratch.
#[inline]
pub(super) fn fold_in_pieces(
    parts: impl IntoIterator<Item = Result<impl AsRef<str>>>,
    folded: &mut Vec<char>,
    mut take: impl FnMut(&[char], bool) -> Result<()>,
) -> Result<()> {
    let mut folder = Folder::new();
    folded.clear();
    for part in parts {
        let part = part?;
        let mut rest = part.as_ref();
        while !rest.is_empty() {
            let piece;
            (piece, rest) = rest.split_at(rest.floor_char_boundary(PIECE_BYTES));
            folder.push(piece, folded);
            if folded.len() > PIECE_BYTES {
                take(folded, false)?;
                folded.clear();
                checkpoint()?;
            }
        }
    }
    folder.push(" ", folded);
    take(folded, true)
}
