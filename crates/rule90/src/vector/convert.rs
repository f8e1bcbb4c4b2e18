//! Conversion to and from arrays of bits, signs and packed bytes.

use rule90_core::kernels::{self, Seen};
use rule90_core::{bits, inlined};

use super::{Dtype, Hypervector};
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

impl Hypervector {
    /// Vectors from `dim` bits each, end to end.
    pub fn from_bits(bits: &[bool], dim: usize) -> Result<Self> {
        Self::from_array(bytemuck::cast_slice(bits), Dtype::Bool, dim, None)
    }

    /// Vectors from `dim` signs each, end to end.
    ///
    /// ```
    /// let vectors = rule90::Hypervector::from_signs(&[1, -1, -1, 1, 1, 1], 3)?;
    /// assert_eq!((vectors.len(), vectors.to_bits()?), (2, vec![0, 1, 1, 0, 0, 0]));
    /// # Ok::<(), rule90::Error>(())
    /// ```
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
        Self::from_runs(bytes.len() / each, dim, 0.5, |first, rows| {
            let rows = rows.chunks_exact_mut(bits::padded_words(dim));
            for (row, bytes) in rows.zip(bytes[first * each..].chunks_exact(each)) {
                bytemuck::cast_slice_mut(row)[..each].copy_from_slice(bytes);
                bits::truncate(row, dim);
            }
        })
    }

    /// Each bit as 0 or 1, vector after vector.
    pub fn to_bits(&self) -> Result<Vec<u8>> {
        self.unpacked(Coding::Bits).map(bytemuck::cast_vec)
    }

    /// Each bit as +1 or -1, vector after vector.
    pub fn to_signs(&self) -> Result<Vec<i8>> {
        self.unpacked(Coding::Signs)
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

    /// Writes each bit as a number into an array of your own, vector after vector.
    pub fn unpack_into(&self, coding: Coding, values: &mut [i8]) -> Result<()> {
        let (len, dim, level) = (self.len, self.dim, level());
        require!(
            values.len() == len * dim,
            "{} values do not make {len} rows of {dim}",
            values.len()
        );
        let symbols = if coding == Coding::Bits { [0, 1] } else { [1, -1] };
        let (batch, nanos) = (parallel::batch_size(dim as f64 / 16.0), values.len() as f64 / 16.0);
        let unpack = |(at, values): (usize, &mut [i8])| {
            for (values, index) in values.chunks_exact_mut(dim).zip(at * batch..) {
                kernels::unpack(level, self.row(index), symbols, values);
            }
            Ok(())
        };
        if len == 1 {
            unpack((0, values))
        } else {
            parallel::for_each(values.chunks_mut(batch * dim).enumerate(), nanos, unpack)
        }
    }

    fn unpacked(&self, coding: Coding) -> Result<Vec<i8>> {
        let mut values = memory::zeros(self.len, self.dim)?;
        self.unpack_into(coding, &mut values).map(|()| values)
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
