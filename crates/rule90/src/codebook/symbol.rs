//! Items given by index or by name.

use super::CodebookOf;
use crate::verdict::Judge;
use crate::{Error, Result};

/// What stands for an item of a codebook: an index of any integer type, or a name.
pub trait Symbol: Sync {
    /// The item's index, or an error if `book` has no such item.
    fn index_in<M: Judge>(&self, book: &CodebookOf<M>) -> Result<usize>;
}

macro_rules! integer_symbols {
    ($($integer:ty),+) => {$(
        impl Symbol for $integer {
            #[inline]
            fn index_in<M: Judge>(&self, book: &CodebookOf<M>) -> Result<usize> {
                match usize::try_from(*self) {
                    Ok(index) if index < book.len() => Ok(index),
                    _ => Err(Error::Index { index: *self as i128, len: book.len() }),
                }
            }
        }
    )+};
}
integer_symbols!(u8, u16, u32, u64, usize, i8, i16, i32, i64, i128);

impl Symbol for &str {
    fn index_in<M: Judge>(&self, book: &CodebookOf<M>) -> Result<usize> {
        book.index_of(self)
    }
}

impl Symbol for String {
    fn index_in<M: Judge>(&self, book: &CodebookOf<M>) -> Result<usize> {
        book.index_of(self)
    }
}

impl Symbol for char {
    fn index_in<M: Judge>(&self, book: &CodebookOf<M>) -> Result<usize> {
        book.index_of(self.encode_utf8(&mut [0; 4]))
    }
}
