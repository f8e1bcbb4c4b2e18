//! The checksum of a saved file: XXH3 of all of it, with zeros for the checksum's own digits.

use std::hash::Hasher;
use std::io::Write;
use std::ops::Range;
use std::sync::{Condvar, Mutex, PoisonError};

use twox_hash::XxHash3_64;

use super::{Contents, Source};
use crate::Result;

/// Stands for the checksum while the checksum is computed.
pub(super) const BLANK: &str = "0000000000000000";
const FIELD: &[u8] = br#"{\"checksum\":\""#;

/// Where the digits are in a `header`.
pub(super) fn place(header: &[u8]) -> Option<Range<usize>> {
    let start = memchr::memmem::find(header, FIELD)? + FIELD.len();
    Some(start..start + BLANK.len()).filter(|place| place.end <= header.len())
}

#[derive(Default)]
pub(super) struct Checksum(XxHash3_64);

impl Checksum {
    /// The sum so far, of a file that starts with `header`.
    pub fn after(header: &[u8]) -> Option<Self> {
        let (digits, mut sum) = (place(header)?, Self::default());
        for part in [&header[..digits.start], BLANK.as_bytes(), &header[digits.end..]] {
            sum.add(part);
        }
        Some(sum)
    }

    pub fn add(&mut self, bytes: &[u8]) {
        self.0.write(bytes);
    }

    pub fn digits(&self) -> String {
        format!("{:016x}", self.0.finish())
    }
}

impl Write for Checksum {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        self.add(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

/// A part of a file that goes into a checksum as it is read, so the sum is of the very bytes that
/// were used. Each block has to be read once, and waits for those before it.
pub(super) struct Summed<'a> {
    contents: &'a Contents<'a>,
    place: Range<usize>,
    /// The sum, and how many bytes of the part are in it.
    progress: Mutex<(&'a mut Checksum, usize)>,
    advanced: Condvar,
}

impl<'a> Summed<'a> {
    pub fn new(contents: &'a Contents, place: Range<usize>, sum: &'a mut Checksum) -> Self {
        Self { contents, place, progress: Mutex::new((sum, 0)), advanced: Condvar::new() }
    }
}

impl Source for Summed<'_> {
    fn size(&self) -> usize {
        self.place.len()
    }

    fn read<'a>(&'a self, range: Range<usize>, scratch: &'a mut Vec<u8>) -> Result<&'a [u8]> {
        let start = self.place.start;
        let block = self.contents.read(start + range.start..start + range.end, scratch);
        let progress = self.progress.lock().unwrap_or_else(PoisonError::into_inner);
        let turn = self.advanced.wait_while(progress, |(_, done)| *done < range.start);
        let (sum, done) = &mut *turn.unwrap_or_else(PoisonError::into_inner);
        // Even a block that failed lets the next one go on.
        *done = range.end;
        self.advanced.notify_all();
        block.inspect(|block| sum.add(block))
    }
}
