//! Allocation that fails with an error, where the standard library's would abort.

pub(crate) use super::append_only::AppendOnly;
pub(crate) use super::words::{Block, Words};
use crate::{Error, Result};

/// From this size on, huge pages pay: they fill several times as fast as small ones, and save a scan
/// most of its misses in the page tables.
pub(super) const HUGE_BYTES: usize = 4 << 20;

pub(crate) fn refused<T>(count: u128) -> Error {
    Error::OutOfMemory(count.saturating_mul(size_of::<T>() as u128))
}

pub(super) fn product<T>(rows: usize, each: usize) -> Result<usize> {
    rows.checked_mul(each).ok_or_else(|| refused::<T>(rows as u128 * each as u128))
}

/// `rows * each` zeros.
pub(crate) fn zeros<T: bytemuck::Zeroable>(rows: usize, each: usize) -> Result<Vec<T>> {
    let count = product::<T>(rows, each)?;
    bytemuck::try_zeroed_vec(count)
        .inspect(ask_for_huge_pages)
        .map_err(|()| refused::<T>(count as u128))
}

/// Makes room in `list` for `more` entries.
pub(crate) fn reserve<T>(list: &mut Vec<T>, more: usize) -> Result<()> {
    if list.capacity() - list.len() < more {
        list.try_reserve(more).map_err(|_| refused::<T>(list.len() as u128 + more as u128))?;
        ask_for_huge_pages(list);
    }
    Ok(())
}

/// An empty list with room for `count` entries.
pub(crate) fn with_capacity<T>(count: usize) -> Result<Vec<T>> {
    let mut list = Vec::new();
    reserve(&mut list, count).map(|()| list)
}

/// The list of `entries`.
pub(crate) fn collect<T>(entries: impl ExactSizeIterator<Item = T>) -> Result<Vec<T>> {
    let mut list = with_capacity(entries.len())?;
    list.extend(entries);
    Ok(list)
}

/// Many systems give huge pages only on request.
#[allow(unsafe_code, clippy::ptr_arg)]
fn ask_for_huge_pages<T>(_list: &Vec<T>) {
    #[cfg(target_os = "linux")]
    if let bytes @ HUGE_BYTES.. = _list.capacity() * size_of::<T>() {
        // SAFETY: the list lies in these pages, and the advice changes none of their contents.
        unsafe {
            let start = _list.as_ptr().cast::<libc::c_void>().cast_mut();
            let before = start.addr() % libc::sysconf(libc::_SC_PAGESIZE) as usize;
            libc::madvise(start.wrapping_byte_sub(before), before + bytes, libc::MADV_HUGEPAGE);
        }
    }
}
