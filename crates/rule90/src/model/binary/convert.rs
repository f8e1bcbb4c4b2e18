//! Conversion to and from arrays of bits and signs.

use rule90_core::kernels::{self, Seen};
use rule90_core::{bits, inlined};

use super::{Dtype, Hypervector};
use crate::error::{check_count, count_rows};
use crate::file::Source;
use crate::runtime::{cost, level, memory, parallel};
use crate::{Error, Result, Setting, limits};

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
        Self::read_array(&bytes, dtype, dim, coding)
    }

    pub(crate) fn read_array(
        source: &dyn Source,
        dtype: Dtype,
        dim: usize,
        coding: Option<Coding>,
    ) -> Result<Self> {
        dtype.check()?;
        limits::check_dim(dim)?;
        let (row_bytes, size) = (dim * dtype.size(), source.size());
        require!(size.is_multiple_of(dtype.size()), "the array ends within a number");
        let mut vectors = Self::zeros(count_rows(size / dtype.size(), dim)?, dim)?;
        let stride = vectors.stride();
        let pack = |bytes: &[u8], words: &mut [u64], seen: &mut Seen| {
            for (bytes, words) in bytes.chunks_exact(row_bytes).zip(words.chunks_exact_mut(stride))
            {
                pack_row(bytes, dtype, words, seen);
            }
        };
        let (mut zero, mut minus_one, mut other) = (false, false, false);
        for seen in source.fill_rows((&mut vectors.words, stride), row_bytes, pack)? {
            zero |= seen.zero;
            minus_one |= seen.minus_one;
            other |= seen.other;
        }

        let unsigned = matches!(dtype, Dtype::Bool | Dtype::Unsigned(_));
        let inferred = if minus_one {
            Some(Coding::Signs)
        } else {
            (zero || unsigned || size == 0).then_some(Coding::Bits)
        };
        let coding = coding.or(inferred);
        let misfit = if coding == Some(Coding::Signs) { zero } else { minus_one };
        if misfit || other {
            refuse_misfit(source, dtype, dim, coding, other)?;
        }
        let doubt = "an array of nothing but ones could be bits or signs: say which";
        let coding = coding.ok_or_else(|| Setting::Coding.needed(doubt))?;
        if coding == Coding::Signs {
            vectors.words.chunks_exact_mut(stride).for_each(|row| bits::complement(row, dim));
        }
        Ok(vectors)
    }

    /// Each bit as 0 or 1, vector after vector.
    pub fn to_bits(&self) -> Result<Vec<u8>> {
        self.unpacked(Coding::Bits).map(bytemuck::cast_vec)
    }

    /// Each bit as +1 or -1, vector after vector.
    pub fn to_signs(&self) -> Result<Vec<i8>> {
        self.unpacked(Coding::Signs)
    }

    /// Writes each bit as a number into an array of your own, vector after vector.
    pub fn unpack_into(&self, coding: Coding, values: &mut [i8]) -> Result<()> {
        let (len, dim, level) = (self.len, self.dim, level());
        check_count((values.len(), "values"), (len * dim, "bits"))?;
        let symbols = if coding == Coding::Bits { [0, 1] } else { [1, -1] };
        let row_nanos = dim as f64 * cost::BYTE;
        let (batch, nanos) = (parallel::batch_size(row_nanos), len as f64 * row_nanos);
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

    /// Bit `j` of vector `i` becomes bit `i` of vector `j`.
    pub(crate) fn transposed(&self) -> Result<Self> {
        let mut turned = Self::zeros(self.dim, self.len)?;
        let (across, down) = (self.len.div_ceil(64), self.dim.div_ceil(64));
        for (left, top) in (0..across * down).map(|at| (at / down, at % down)) {
            let mut square = [0; 64];
            for (word, index) in square.iter_mut().zip(64 * left..self.len) {
                *word = self.row(index)[top];
            }
            transpose_square(&mut square);
            for (word, index) in square.into_iter().zip(64 * top..self.dim) {
                turned.row_mut(index)[left] = word;
            }
        }
        Ok(turned)
    }

    fn unpacked(&self, coding: Coding) -> Result<Vec<i8>> {
        let mut values = memory::zeros(self.len, self.dim)?;
        self.unpack_into(coding, &mut values).map(|()| values)
    }
}

/// Transposes 64 by 64 bits, by swapping the two corners off the diagonal in ever smaller squares.
fn transpose_square(rows: &mut [u64; 64]) {
    for side in [32, 16, 8, 4, 2, 1] {
        for square in rows.chunks_exact_mut(2 * side) {
            let (upper, lower) = square.split_at_mut(side);
            for (a, b) in upper.iter_mut().zip(lower) {
                let differing = (*a >> side ^ *b) & (u64::MAX / ((1 << side) + 1));
                (*a, *b) = (*a ^ differing << side, *b ^ differing);
            }
        }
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

/// Fails at the first value that is neither bit nor sign if there is such an `other`, and else at
/// the first that does not fit the `coding`. The error tells how to convert it.
fn refuse_misfit(
    source: &dyn Source,
    dtype: Dtype,
    dim: usize,
    coding: Option<Coding>,
    other: bool,
) -> Result<()> {
    const NEITHER: &str =
        "is neither a bit (0, 1) nor a sign (+1, -1): `array < 0` turns real values into bits";
    let (misfit, misfit_fault) = if coding == Some(Coding::Signs) {
        (0.0, "does not belong among signs (+1 and -1): `array < 0` turns signs into bits")
    } else {
        (-1.0, "does not belong among bits (0 and 1): `array < 0` turns signs into bits")
    };
    let is_wrong = |value| if other { ![0.0, 1.0, -1.0].contains(&value) } else { value == misfit };
    source.each_block(dtype.size(), |start, bytes| {
        let values = bytes.chunks_exact(dtype.size()).map(|bytes| dtype.value(bytes));
        let Some((value, at)) = values.zip(start / dtype.size()..).find(|each| is_wrong(each.0))
        else {
            return Ok(());
        };
        let (fault, setting) = match (other, dtype) {
            (false, _) => (misfit_fault, None),
            (_, Dtype::Unsigned(1)) => {
                ("is not a bit: threshold the array, or read packed bytes", Some(Setting::Packed))
            }
            _ => (NEITHER, None),
        };
        let (row, column) = (at / dim, at % dim);
        let message = format!("the value {value} at row {row}, column {column} {fault}");
        Err(Error::Cell { row, column, message, setting })
    })?;
    Err(invalid!("the array changed while it was being read"))
}
