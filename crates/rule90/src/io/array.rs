//! An array of numbers from a file, in any layout.

use std::ops::Range;
use std::path::{Path, PathBuf};

use crate::file::Source;
use crate::file::{Contents, room};
use crate::limits::MAX_DIM;
use crate::runtime::memory::{self, Words};
use crate::{
    Binding, BitOrder, Coding, Cyclic, Dense, Dtype, Error, Geometry, Hypervector, Query, Result,
    limits,
};

/// How a file lays out an array.
#[derive(Debug)]
pub(super) struct Layout {
    /// Where its numbers lie. They fill that place.
    pub place: Range<usize>,
    pub dtype: Dtype,
    /// Whether each entry is two such numbers: a real and an imaginary part.
    pub complex: bool,
    pub shape: Vec<usize>,
    pub big_endian: bool,
    pub by_columns: bool,
}

/// An array of numbers, from a `.npy`, `.npz` or safetensors file.
#[derive(Debug)]
pub struct Array {
    contents: Contents<'static>,
    layout: Layout,
    path: PathBuf,
}

impl Array {
    pub(super) fn new(contents: Contents<'static>, layout: Layout, path: &Path) -> Self {
        Self { contents, layout, path: path.into() }
    }

    /// The array with its numbers in memory, where no change to its file can reach them.
    pub(super) fn in_memory(mut self) -> Result<Self> {
        if let Contents::Disk(_) = self.contents {
            let numbers = self.contents.get(self.layout.place.clone())?.into_owned();
            self.layout.place = 0..numbers.len();
            self.contents = Contents::Memory(numbers.into());
        }
        Ok(self)
    }

    /// The length of each axis.
    pub fn shape(&self) -> &[usize] {
        &self.layout.shape
    }

    /// The length of a row, which is the last axis. All the others count rows.
    pub fn row_length(&self) -> Result<usize> {
        match *self.shape() {
            [.., length] if length > 0 => Ok(length),
            ref shape => Err(invalid!("its shape is {shape:?}, where vectors have (..., dim)")
                .in_file(&self.path)),
        }
    }

    /// The rows as vectors of bits or signs, as [`Hypervector::from_array`] reads them.
    pub fn vectors(&self, coding: Option<Coding>) -> Result<Hypervector> {
        let dim = self.check_real().and_then(|()| self.row_length())?;
        let read =
            |rows: &dyn Source, dim| Hypervector::read_array(rows, self.layout.dtype, dim, coding);
        // Bits are quicker to turn than numbers. An error has to tell the right place, though.
        if let (true, &[height @ 64..=MAX_DIM, _]) = (self.layout.by_columns, self.shape())
            && let Ok(vectors) =
                read(&Stored(self), height).and_then(|columns| columns.transposed())
        {
            return Ok(vectors);
        }
        limits::check_dim(dim)
            .and_then(|()| self.by_rows(|rows| read(rows, dim)))
            .map_err(|error| error.in_file(&self.path))
    }

    /// The type of its numbers.
    pub fn dtype(&self) -> Dtype {
        self.layout.dtype
    }

    /// The rows as queries: bits or signs, or else real values, as [`Query::from_array`] reads them.
    pub fn queries(&self, coding: Option<Coding>) -> Result<Query> {
        match self.vectors(coding) {
            Err(error) if matches!(error.fault(), Error::Cell { .. }) => {
                let (dtype, dim) = (self.layout.dtype, self.row_length()?);
                let queries = self.by_rows(|rows| Query::read_array(rows, dtype, dim, coding));
                queries.map_err(|error| error.in_file(&self.path))
            }
            bits => bits.map(Query::Bits),
        }
    }

    /// [`Self::packed_vectors_in`] the order [`BitOrder::Little`].
    pub fn packed_vectors(&self, dim: Option<usize>) -> Result<Hypervector> {
        self.packed_vectors_in(dim, BitOrder::Little)
    }

    /// The rows as packed bytes. Without `dim`, every bit counts.
    pub fn packed_vectors_in(&self, dim: Option<usize>, order: BitOrder) -> Result<Hypervector> {
        let read = || {
            let length = self.row_length()?;
            let dim = dim.unwrap_or(length.saturating_mul(8));
            require!(
                self.layout.dtype == Dtype::Unsigned(1),
                "packed vectors must be of type uint8"
            );
            require!(
                dim.div_ceil(8) == length,
                "{dim} bits take {} bytes, but its rows have {length}",
                dim.div_ceil(8)
            );
            let (vectors, dirty) =
                self.by_rows(|rows| Hypervector::read_packed(rows, dim, order))?;
            order.check_padding(dirty, dim).map(|()| vectors)
        };
        read().map_err(|error| error.in_file(&self.path))
    }

    /// The numbers, row after row.
    pub fn values(&self) -> Result<Vec<f64>> {
        self.check_real().and_then(|()| self.by_rows(|rows| self.layout.dtype.values(rows)))
    }

    /// Whether its numbers are complex.
    pub fn is_complex(&self) -> bool {
        self.layout.complex
    }

    /// The rows as vectors of floats. They have to be complex for phasors, and else real.
    pub fn dense<B: Binding>(&self) -> Result<Dense<B>> {
        match (Dense::<B>::floats(1), self.is_complex()) {
            (1, _) => self.check_real()?,
            (_, false) => {
                Err(invalid!("it holds real numbers, not complex ones").in_file(&self.path))?
            }
            _ => {}
        }
        let values = self.by_rows(|rows| self.layout.dtype.values(rows))?;
        let floats = memory::collect(values.into_iter().map(|value| value as f32))?;
        let vectors = Dense::from_slice(bytemuck::cast_slice(&floats), self.row_length()?);
        vectors.map_err(|error| error.in_file(&self.path))
    }

    /// The rows as vectors of residues, from zero to below `modulus`.
    pub fn residues<G: Geometry>(&self, modulus: usize) -> Result<Cyclic<G>> {
        Cyclic::from_floats(&self.values()?, self.row_length()?, modulus)
            .map_err(|error| error.in_file(&self.path))
    }

    fn check_real(&self) -> Result<()> {
        let fault = || invalid!("it holds complex values, not real numbers").in_file(&self.path);
        (!self.is_complex()).ok_or_else(fault)
    }

    /// The bytes of the numbers, row after row and little-endian.
    #[doc(hidden)]
    pub fn bytes(&self) -> Result<Vec<u8>> {
        self.by_rows(|rows| Ok(rows.read(0..rows.size(), &mut Vec::new())?.to_vec()))
    }

    /// Calls `read` on those bytes.
    fn by_rows<T>(&self, read: impl FnOnce(&dyn Source) -> Result<T>) -> Result<T> {
        let (stored, shape) = (&Stored(self), self.shape());
        if !self.layout.by_columns || stored.size() == 0 {
            return read(stored);
        }
        let mut words = Words::zeros(stored.size().div_ceil(8), 1)?;
        let plain = &mut bytemuck::cast_slice_mut(&mut words)[..stored.size()];
        match self.layout.dtype.size() << u8::from(self.is_complex()) {
            1 => transpose::<1>(shape, stored, plain),
            2 => transpose::<2>(shape, stored, plain),
            4 => transpose::<4>(shape, stored, plain),
            8 => transpose::<8>(shape, stored, plain),
            _ => transpose::<16>(shape, stored, plain),
        }?;
        read(&&*plain)
    }
}

/// The numbers of an array in the order of its file, but little-endian.
struct Stored<'a>(&'a Array);

impl Source for Stored<'_> {
    fn size(&self) -> usize {
        self.0.layout.place.len()
    }

    fn read<'a>(&'a self, range: Range<usize>, scratch: &'a mut Vec<u8>) -> Result<&'a [u8]> {
        let Array { contents, layout, .. } = self.0;
        let start = layout.place.start + range.start;
        if !layout.big_endian {
            return contents.read(start..start + range.len(), scratch);
        }
        let bytes = room(scratch, range.len())?;
        contents.copy(start, bytes)?;
        match layout.dtype.size() {
            1 => {}
            2 => swap(bytes, |number| u16::from_be_bytes(number).to_le_bytes()),
            4 => swap(bytes, |number| u32::from_be_bytes(number).to_le_bytes()),
            _ => swap(bytes, |number| u64::from_be_bytes(number).to_le_bytes()),
        }
        Ok(bytes)
    }
}

fn swap<const SIZE: usize>(bytes: &mut [u8], swapped: impl Fn([u8; SIZE]) -> [u8; SIZE]) {
    bytes.as_chunks_mut().0.iter_mut().for_each(|number| *number = swapped(*number));
}

/// From the order in which the first axis runs fastest to that in which the last does. It goes by
/// tiles, so that both sides stay in the cache.
fn transpose<const SIZE: usize>(
    shape: &[usize],
    stored: &dyn Source,
    plain: &mut [u8],
) -> Result<()> {
    const TILE: usize = 128;
    let plain = plain.as_chunks_mut::<SIZE>().0;
    let (height, between, width) = match *shape {
        [height, ref between @ .., width] => (height, between, width),
        _ => (1, &[][..], plain.len()),
    };
    let sheets: usize = between.iter().product();
    let column_bytes = sheets * height * SIZE;
    stored.each_block(TILE * column_bytes, |start, block| {
        let (numbers, first) = (block.as_chunks::<SIZE>().0, start / column_bytes);
        let columns = block.len() / column_bytes;
        for sheet in 0..sheets {
            // By columns, the same digits of a place count in the opposite order.
            let digit = |(rest, sum), length: &usize| (rest / length, sum * length + rest % length);
            let (_, stored_sheet) = between.iter().rev().fold((sheet, 0), digit);
            for left in (0..columns).step_by(TILE) {
                for row in 0..height {
                    let to = &mut plain[(row * sheets + sheet) * width + first..];
                    let from = numbers[(left * sheets + stored_sheet) * height + row..].iter();
                    to[left..columns.min(left + TILE)]
                        .iter_mut()
                        .zip(from.step_by(sheets * height))
                        .for_each(|(to, &from)| *to = from);
                }
            }
        }
        Ok(())
    })
}
