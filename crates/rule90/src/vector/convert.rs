//! Conversion to and from arrays of bits, signs and packed bytes.

use rule90_core::kernels::{self, Seen};
use rule90_core::{bits, inlined};

use super::Hypervector;
use crate::runtime::{level, memory, parallel};
use crate::{Result, limits};

/// What the numbers in an array stand for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Coding {
    /// 0 and 1.
    Bits,
    /// +1 for bit 0, and -1 for bit 1.
    Signs,
}
named!(Coding, "coding", { Bits = "bits", Signs = "signs" });

/// The type of the numbers in an array, with its size in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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
    fn classify(self, bytes: &[u8], codes: &mut [i8]) {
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

impl Hypervector {
    /// Vectors from `dim` bits each, end to end.
    pub fn from_bits(bits: &[bool], dim: usize) -> Result<Self> {
        Self::from_array(bytemuck::cast_slice(bits), Dtype::Bool, dim, None)
    }

    /// Vectors from `dim` signs each, end to end.
    pub fn from_signs(signs: &[i8], dim: usize) -> Result<Self> {
        Self::from_array(bytemuck::cast_slice(signs), Dtype::Signed(1), dim, Some(Coding::Signs))
    }

    /// Vectors from the bytes of a row-major, little-endian array with `dim` numbers a row.
    ///
    /// Values of 0 and 1 are bits, and values of +1 and -1 are signs. A signed array of nothing but
    /// ones could be either, and needs `coding`.
    pub fn from_array(
        bytes: &[u8],
        dtype: Dtype,
        dim: usize,
        coding: Option<Coding>,
    ) -> Result<Self> {
        dtype.check()?;
        limits::check_dim(dim)?;
        let row_bytes = dim * dtype.size();
        require!(
            bytes.len().is_multiple_of(row_bytes),
            "{} values do not make rows of {dim}",
            bytes.len() / dtype.size()
        );
        let mut vectors = Self::zeros(bytes.len() / row_bytes, dim)?;
        let stride = vectors.stride();

        let batch = parallel::batch_size(row_bytes as f64 / 16.0);
        let tasks = bytes.chunks(batch * row_bytes).zip(vectors.words.chunks_mut(batch * stride));
        let seen = parallel::fold(
            tasks,
            bytes.len() as f64 / 16.0,
            || Ok(Seen::default()),
            |seen, (bytes, words)| {
                for (bytes, words) in
                    bytes.chunks_exact(row_bytes).zip(words.chunks_exact_mut(stride))
                {
                    pack_row(bytes, dtype, words, seen);
                }
                Ok(())
            },
        )?;
        let any = |which: fn(&Seen) -> bool| seen.iter().any(which);
        let (zero, minus_one) = (any(|seen| seen.zero), any(|seen| seen.minus_one));

        let unsigned = matches!(dtype, Dtype::Bool | Dtype::Unsigned(_));
        let inferred = if minus_one {
            Some(Coding::Signs)
        } else {
            (zero || unsigned || bytes.is_empty()).then_some(Coding::Bits)
        };
        let coding = coding.or(inferred);
        let misfit = if coding == Some(Coding::Signs) { zero } else { minus_one };
        if misfit || any(|seen| seen.other) {
            return Err(misfit_error(bytes, dtype, dim, coding));
        }
        let Some(coding) = coding else {
            return Err(invalid!(
                "an array of nothing but ones could be bits or signs: set the coding to \"bits\" or \"signs\""
            ));
        };
        if coding == Coding::Signs {
            vectors.words.chunks_exact_mut(stride).for_each(|row| bits::complement(row, dim));
        }
        Ok(vectors)
    }

    /// Vectors from `ceil(dim / 8)` bytes each, where bit `i` is bit `i % 8` of byte `i / 8`.
    /// Padding is ignored.
    pub fn from_packed(bytes: &[u8], dim: usize) -> Result<Self> {
        limits::check_dim(dim)?;
        let each = dim.div_ceil(8);
        require!(
            bytes.len().is_multiple_of(each),
            "{} bytes do not make rows of {each}, which {dim} bits need",
            bytes.len()
        );
        Self::from_fn(bytes.len() / each, dim, 1.0, |index, row| {
            bytemuck::cast_slice_mut(row)[..each].copy_from_slice(&bytes[index * each..][..each]);
            bits::truncate(row, dim);
        })
    }

    /// Each bit as 0 or 1, vector after vector.
    pub fn to_bits(&self) -> Result<Vec<u8>> {
        self.unpack([0, 1]).map(bytemuck::cast_vec)
    }

    /// Each bit as +1 or -1, vector after vector.
    pub fn to_signs(&self) -> Result<Vec<i8>> {
        self.unpack([1, -1])
    }

    /// The bytes that [`Self::from_packed`] reads, with zeros for padding.
    pub fn to_packed(&self) -> Result<Vec<u8>> {
        let (each, mut bytes) = (self.dim.div_ceil(8), Vec::new());
        memory::reserve(&mut bytes, self.len * each)?;
        for row in self.rows().iter() {
            bytes.extend_from_slice(&bytemuck::cast_slice(row)[..each]);
        }
        Ok(bytes)
    }

    fn unpack(&self, symbols: [i8; 2]) -> Result<Vec<i8>> {
        let mut values = memory::zeros(self.len, self.dim)?;
        for (row, values) in self.rows().iter().zip(values.chunks_exact_mut(self.dim)) {
            kernels::unpack(level(), row, symbols, values);
        }
        Ok(values)
    }
}

fn pack_row(bytes: &[u8], dtype: Dtype, words: &mut [u64], seen: &mut Seen) {
    const CHUNK: usize = 2048;
    let level = level();
    // Bytes that are already 0 and 1, or signs, need no translation.
    if dtype.size() == 1 {
        let mut tried = *seen;
        kernels::pack(level, bytemuck::cast_slice(bytes), words, &mut tried);
        if dtype == Dtype::Signed(1) || !(tried.other || tried.minus_one) {
            *seen = tried;
            return;
        }
    }
    let mut codes = [0; CHUNK];
    for (bytes, words) in bytes.chunks(CHUNK * dtype.size()).zip(words.chunks_mut(CHUNK / 64)) {
        let codes = &mut codes[..bytes.len() / dtype.size()];
        level.vectorize(inlined!(|| dtype.classify(bytes, codes)));
        kernels::pack(level, codes, words, seen);
    }
}

/// Names the first value that does not belong, and the way to convert it.
fn misfit_error(bytes: &[u8], dtype: Dtype, dim: usize, coding: Option<Coding>) -> crate::Error {
    let values = || bytes.chunks_exact(dtype.size()).map(|bytes| dtype.value(bytes)).enumerate();
    let (misfit, wanted) = if coding == Some(Coding::Signs) {
        (0.0, "signs (+1 and -1)")
    } else {
        (-1.0, "bits (0 and 1)")
    };
    let other = values().find(|(_, value)| ![0.0, 1.0, -1.0].contains(value));
    let (at, value) =
        other.or_else(|| values().find(|(_, value)| *value == misfit)).unwrap_or_default();
    let place = format!("the value {value} at row {}, column {}", at / dim, at % dim);
    match other {
        None => {
            invalid!("{place} does not belong among {wanted}: `array < 0` turns signs into bits")
        }
        Some(_) if dtype == Dtype::Unsigned(1) => {
            invalid!(
                "{place} is not a bit: read packed bytes with from_packed or --packed, or threshold the array"
            )
        }
        Some(_) => invalid!(
            "{place} is neither a bit (0, 1) nor a sign (+1, -1): `array < 0` turns real values into bits"
        ),
    }
}
