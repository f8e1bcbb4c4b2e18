//! The envelope of every saved object: a safetensors file with settings, a version and a checksum.

use std::borrow::Cow;
use std::cell::Cell;
use std::collections::HashMap;
use std::io::Write;

use safetensors::tensor::{Metadata, TensorInfo};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::bulk::Bulk;
use super::checksum::{self, BLANK, Checksum, Summed};
use super::{Contents, Source, Tensor};
use crate::runtime::memory;
use crate::{Error, Result, limits};

/// The newest version of the file format. This release reads every earlier one too, and writes the
/// earliest that can hold an object.
pub const FORMAT_VERSION: u32 = 3;
/// The one key of the metadata. With more, safetensors would write them in any order.
const KEY: &str = "rule90";
/// Readers of safetensors refuse a longer header.
const MAX_HEADER: usize = 100_000_000;
/// The most bytes that a byte of JSON takes once it is parsed.
const PARSED_BYTES: usize = 32;

#[derive(Serialize, Deserialize)]
struct Envelope<S> {
    checksum: String,
    version: u32,
    object: String,
    settings: S,
}

/// An object, ready to be written.
pub struct Parcel<'a> {
    header: Vec<u8>,
    tensors: Vec<Tensor<'a>>,
}

impl<'a> Parcel<'a> {
    pub(crate) fn new(
        object: &str,
        settings: impl Serialize,
        tensors: Vec<Tensor<'a>>,
    ) -> Result<Self> {
        Self::of_version(1, object, settings, tensors)
    }

    /// Tensors of wider numbers go first, so that every tensor is aligned.
    pub(crate) fn of_version(
        version: u32,
        object: &str,
        settings: impl Serialize,
        mut tensors: Vec<Tensor<'a>>,
    ) -> Result<Self> {
        tensors.sort_by_key(|tensor| std::cmp::Reverse(tensor.dtype.bitsize()));
        let mut end = 0;
        let infos = tensors.iter().map(|tensor| {
            let (dtype, shape, start) = (tensor.dtype, tensor.shape.clone(), end);
            end += tensor.size();
            (tensor.name.into(), TensorInfo { dtype, shape, data_offsets: (start, end) })
        });
        let envelope =
            Envelope { checksum: BLANK.into(), version, object: object.into(), settings };
        let envelope = serde_json::to_string(&envelope).expect("settings are plain data");
        let metadata =
            Metadata::new(Some(HashMap::from([(KEY.into(), envelope)])), infos.collect());
        let mut json = serde_json::to_vec(&metadata.expect("the tensors lie end to end"))
            .expect("metadata is plain data");
        let size = json.len().next_multiple_of(8);
        json.resize(size, b' ');
        require!(
            size <= MAX_HEADER,
            "its labels and settings take {size} bytes, and a file has room for {MAX_HEADER}"
        );

        let header = [&(size as u64).to_le_bytes()[..], &json].concat();
        let (mut parcel, mut sum) = (Self { header, tensors }, Checksum::default());
        parcel.write(&mut sum).expect("hashing cannot fail");
        let place = checksum::place(&parcel.header).expect("the envelope starts with the checksum");
        parcel.header[place].copy_from_slice(sum.digits().as_bytes());
        Ok(parcel)
    }

    /// Bytes in the file.
    pub fn size(&self) -> usize {
        self.header.len() + self.tensors.iter().map(Tensor::size).sum::<usize>()
    }

    /// Writes the file.
    pub fn write(&self, stream: &mut dyn Write) -> std::io::Result<()> {
        stream.write_all(&self.header)?;
        self.tensors.iter().try_for_each(|tensor| tensor.write(stream))
    }
}

/// Whether `bytes` start as a safetensors file does: with a length, and a brace.
pub(crate) fn looks_like(bytes: &[u8]) -> bool {
    bytes.get(4..9) == Some(b"\0\0\0\0{")
}

/// What a safetensors file says of itself.
pub(crate) struct Header {
    /// All that comes before the tensors.
    pub bytes: Vec<u8>,
    pub metadata: Metadata,
}

impl Header {
    pub fn read(contents: &Contents) -> Result<Self> {
        let start = contents.get(0..9)?;
        let starts_well = start.len() <= 8 || looks_like(&start);
        verify!(starts_well, "it is not a file that rule90 saved, or its start is damaged");
        let length = start.first_chunk().map_or(0, |length| u64::from_le_bytes(*length) as usize);
        verify!(length <= MAX_HEADER, "its header is damaged: it claims {length} bytes");
        verify!(8 + length.max(1) <= contents.size(), "it is cut short: its header is not whole");
        limits::check_memory(length, PARSED_BYTES)?;
        let bytes = contents.get(0..8 + length)?.into_owned();
        let metadata: Metadata = serde_json::from_slice(&bytes[8..]).map_err(bad_header)?;
        let is_whole = metadata.data_len() == contents.size() - bytes.len();
        verify!(is_whole, "it is cut short or damaged: its size is not what its header says");
        Ok(Self { bytes, metadata })
    }

    /// Where a tensor lies in the file.
    pub fn place(&self, tensor: &TensorInfo) -> std::ops::Range<usize> {
        self.bytes.len() + tensor.data_offsets.0..self.bytes.len() + tensor.data_offsets.1
    }

    /// The JSON that holds the settings. Only files that rule90 saved have it.
    pub fn envelope(&self) -> Option<&String> {
        self.metadata.metadata().as_ref()?.get(KEY)
    }
}

fn bad_header(cause: serde_json::Error) -> Error {
    damaged!("its header is damaged: {cause}")
}

/// A saved file whose checksum is right.
pub struct Opened<'a> {
    pub object: String,
    settings: serde_json::Value,
    tensors: HashMap<String, Cow<'a, [u8]>>,
    bulk: Cell<Option<Bulk>>,
}

impl<'a> Opened<'a> {
    pub(crate) fn new(contents: &'a Contents) -> Result<Self> {
        Self::under(Header::read(contents)?, contents)
    }

    /// The file of `contents`, whose header is read already.
    pub(crate) fn under(header: Header, contents: &'a Contents) -> Result<Self> {
        let envelope = header
            .envelope()
            .ok_or_else(|| invalid!("it is a safetensors file, but not one that rule90 saved"))?;

        // The version comes first: a newer one may lay out the rest in another way.
        let envelope: serde_json::Value = serde_json::from_str(envelope).map_err(bad_header)?;
        if let Some(found) = envelope["version"].as_u64().filter(|&it| it > FORMAT_VERSION.into()) {
            return Err(Error::NewerFormat { found, newest: FORMAT_VERSION });
        }
        let Envelope { checksum: stated, object, settings, .. } =
            serde_json::from_value(envelope).map_err(bad_header)?;
        let mismatch = || damaged!("it is damaged: its checksum does not match its contents");
        let mut sum = Checksum::after(&header.bytes).ok_or_else(mismatch)?;
        let (mut tensors, mut bulk) = (HashMap::new(), None);
        for name in header.metadata.offset_keys() {
            let tensor = header.metadata.info(&name).expect("the name is one of its own");
            let summed = Summed::new(contents, header.place(tensor), &mut sum);
            match Bulk::read(&name, &tensor.shape, &settings, &summed)? {
                Some(read) => bulk = Some(read),
                None => {
                    let bytes = contents.get(header.place(tensor))?;
                    sum.add(&bytes);
                    tensors.insert(name, bytes);
                }
            }
        }
        if sum.digits() != stated {
            return Err(mismatch());
        }
        Ok(Self { object, settings, tensors, bulk: Cell::new(bulk) })
    }

    pub fn settings<S: DeserializeOwned>(&self) -> Result<S> {
        S::deserialize(&self.settings)
            .map_err(|cause| damaged!("its settings do not fit a {}: {cause}", self.object))
    }

    /// A file within another has to hold what that one expects.
    pub(crate) fn check_object(&self, expected: &str) -> Result<()> {
        verify!(self.object == expected, "it has a {} in place of a {expected}", self.object);
        Ok(())
    }

    pub fn has(&self, name: &str) -> bool {
        self.tensors.contains_key(name)
    }

    pub fn bytes(&self, name: &str) -> Result<&[u8]> {
        Ok(self.tensors.get(name).ok_or_else(|| damaged!("it lacks the tensor {name:?}"))?)
    }

    /// A tensor's numbers, as type `T`.
    pub fn list<T: bytemuck::Pod>(&self, name: &str) -> Result<Vec<T>> {
        let (bytes, each) = (self.bytes(name)?, size_of::<T>());
        verify!(bytes.len().is_multiple_of(each), "its tensor {name:?} does not fit its settings");
        let mut list = memory::zeros(bytes.len() / each, 1)?;
        bytemuck::cast_slice_mut(&mut list).copy_from_slice(bytes);
        Ok(list)
    }

    /// The same, without a copy where they are aligned.
    pub fn numbers<T: bytemuck::Pod>(&self, name: &str) -> Result<Cow<'_, [T]>> {
        let in_place = bytemuck::try_cast_slice(self.bytes(name)?).map(Cow::Borrowed);
        in_place.or_else(|_| self.list(name).map(Cow::Owned))
    }

    /// Hands over the tensor `vectors`, whose rows have `dim` bits.
    pub(crate) fn take_vectors(&self, dim: usize) -> Result<memory::Words> {
        let Some(Bulk::Vectors(vectors)) = self.bulk.take() else {
            return Err(damaged!("its vectors are missing, or do not have {dim} bits"));
        };
        Ok(vectors)
    }

    /// Hands over the tensor `seeds`, in whole words.
    pub(crate) fn take_seeds(&self, seed_bits: usize) -> Result<Vec<u64>> {
        let Some(Bulk::Seeds(seeds)) = self.bulk.take() else {
            return Err(damaged!("its seeds are missing, or do not have {seed_bits} bits"));
        };
        Ok(seeds)
    }
}
