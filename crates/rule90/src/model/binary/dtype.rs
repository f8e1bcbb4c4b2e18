//! The types of number that arrays hold.

use crate::Result;
use crate::file::Source;
use crate::runtime::memory;

/// The type of the numbers in an array, with its size in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Dtype {
    /// One byte, where anything but zero is true.
    Bool,
    /// Unsigned integers of 1, 2, 4 or 8 bytes.
    Unsigned(usize),
    /// Signed integers of 1, 2, 4 or 8 bytes.
    Signed(usize),
    /// IEEE floats of 2, 4 or 8 bytes.
    Float(usize),
}

/// What a number becomes when it is none of 0, 1 and -1.
const OTHER: i8 = 2;

impl Dtype {
    /// Bytes in a number.
    pub fn size(self) -> usize {
        match self {
            Self::Bool => 1,
            Self::Unsigned(size) | Self::Signed(size) | Self::Float(size) => size,
        }
    }

    pub(crate) fn check(self) -> Result<()> {
        let known = matches!(self.size(), 1 | 2 | 4 | 8) && self != Self::Float(1);
        require!(known, "numbers of {} bytes cannot be read: convert them to float64", self.size());
        Ok(())
    }

    /// Writes 0, 1, -1 or `OTHER` for each number, by its bit pattern.
    #[inline(always)]
    pub(super) fn classify(self, bytes: &[u8], codes: &mut [i8]) {
        macro_rules! by_pattern {
            ($type:ty, $one:expr, $minus_one:expr, $minus_zero:expr) => {
                for (code, bytes) in codes.iter_mut().zip(bytes.as_chunks().0) {
                    let value = <$type>::from_le_bytes(*bytes);
                    let zero = (value == 0) | (value == $minus_zero);
                    *code = OTHER
                        - 2 * i8::from(zero)
                        - i8::from(value == $one)
                        - 3 * i8::from(Some(value) == $minus_one);
                }
            };
        }
        let signed = matches!(self, Self::Signed(_));
        match (self, self.size()) {
            (Self::Bool, _) => {
                codes.iter_mut().zip(bytes).for_each(|(code, &byte)| *code = (byte != 0).into())
            }
            (Self::Float(_), 2) => by_pattern!(u16, 0x3c00, Some(0xbc00), 0x8000),
            (Self::Float(_), 4) => {
                by_pattern!(u32, 1_f32.to_bits(), Some((-1_f32).to_bits()), 1 << 31)
            }
            (Self::Float(_), _) => {
                by_pattern!(u64, 1_f64.to_bits(), Some((-1_f64).to_bits()), 1 << 63)
            }
            (_, 1) => by_pattern!(u8, 1, signed.then_some(!0), 0),
            (_, 2) => by_pattern!(u16, 1, signed.then_some(!0), 0),
            (_, 4) => by_pattern!(u32, 1, signed.then_some(!0), 0),
            _ => by_pattern!(u64, 1, signed.then_some(!0), 0),
        }
    }

    /// The values of all numbers in `source`.
    pub(crate) fn values(self, source: &dyn Source) -> Result<Vec<f64>> {
        let mut values = memory::with_capacity(source.size() / self.size())?;
        source.each_block(self.size(), |_, bytes| {
            match self {
                Self::Float(4) => values.extend(
                    bytes.as_chunks().0.iter().map(|&each| f64::from(f32::from_le_bytes(each))),
                ),
                Self::Float(8) => {
                    values.extend(bytes.as_chunks().0.iter().copied().map(f64::from_le_bytes))
                }
                _ => values.extend(bytes.chunks_exact(self.size()).map(|each| self.value(each))),
            }
            Ok(())
        })?;
        Ok(values)
    }

    /// The value of one little-endian number.
    pub(crate) fn value(self, bytes: &[u8]) -> f64 {
        let pattern = bytes.iter().rev().fold(0, |pattern, &byte| pattern << 8 | u64::from(byte));
        match self {
            Self::Bool => f64::from(pattern != 0),
            Self::Unsigned(_) => pattern as f64,
            Self::Signed(size) => ((pattern << (64 - 8 * size)) as i64 >> (64 - 8 * size)) as f64,
            Self::Float(2) => half::f16::from_bits(pattern as u16).into(),
            Self::Float(4) => f32::from_bits(pattern as u32).into(),
            Self::Float(_) => f64::from_bits(pattern),
        }
    }
}
