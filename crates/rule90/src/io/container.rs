//! The envelope of every saved object: a safetensors file with settings, a version and a checksum.

use std::collections::HashMap;
use std::hash::Hasher;
use std::io::Write;

use safetensors::tensor::{Metadata, TensorInfo};
use safetensors::{SafeTensorError, SafeTensors};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use twox_hash::XxHash3_64;

pub use super::tensor::Tensor;
use crate::runtime::memory;
use crate::{Result, limits};

/// The newest version of the file format. This release reads every earlier one too, and writes the
/// earliest that can hold an object.
pub const FORMAT_VERSION: u32 = 3;
/// The one key of the metadata. With more, safetensors would write them in any order.
const KEY: &str = "rule90";
/// Stands for the checksum while the checksum is computed.
const BLANK: &str = "0000000000000000";
const CHECKSUM_FIELD: &str = r#"{\"checksum\":\""#;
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
            let start = end;
            end += tensor.size();
            (
                tensor.name.into(),
                TensorInfo {
                    dtype: tensor.dtype,
                    shape: tensor.shape.clone(),
                    data_offsets: (start, end),
                },
            )
        });
        let envelope =
            Envelope { checksum: BLANK.into(), version, object: object.into(), settings };
        let envelope = serde_json::to_string(&envelope).expect("settings are plain data");
        let metadata =
            Metadata::new(Some(HashMap::from([(KEY.into(), envelope)])), infos.collect());
        let mut json = serde_json::to_vec(&metadata.expect("the tensors lie end to end"))
            .expect("metadata is plain data");
        json.resize(json.len().next_multiple_of(8), b' ');
        require!(
            json.len() <= MAX_HEADER,
            "its labels and settings take {} bytes, and a file has room for {MAX_HEADER}",
            json.len()
        );

        let header = [&(json.len() as u64).to_le_bytes()[..], &json].concat();
        let (mut parcel, mut sum) = (Self { header, tensors }, Checksum::default());
        parcel.write(&mut sum).expect("hashing cannot fail");
        let at = checksum_place(&parcel.header).expect("the envelope starts with the checksum");
        parcel.header[at..][..BLANK.len()].copy_from_slice(sum.digits().as_bytes());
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

fn checksum_place(header: &[u8]) -> Option<usize> {
    let field = CHECKSUM_FIELD.as_bytes();
    header
        .windows(field.len() + BLANK.len())
        .position(|window| window.starts_with(field))
        .map(|at| at + field.len())
}

/// XXH3 of the whole file, with zeros for the checksum's own digits.
#[derive(Default)]
struct Checksum(XxHash3_64);

impl Checksum {
    fn of(file: &[u8], at: usize) -> Self {
        let mut sum = Self::default();
        for part in [&file[..at], BLANK.as_bytes(), &file[at + BLANK.len()..]] {
            sum.0.write(part);
        }
        sum
    }

    fn digits(&self) -> String {
        format!("{:016x}", self.0.finish())
    }
}

impl Write for Checksum {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        self.0.write(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

/// Whether `bytes` start as a safetensors file does: with a length, and a brace.
pub(super) fn looks_like(bytes: &[u8]) -> bool {
    bytes.get(4..9) == Some(b"\0\0\0\0{")
}

/// What a safetensors file says of itself.
pub(super) struct Header {
    /// Where the tensors start.
    pub start: usize,
    pub metadata: Metadata,
}

impl Header {
    pub fn read(bytes: &[u8]) -> Result<Self> {
        let stated = bytes.first_chunk().map_or(0, |length| u64::from_le_bytes(*length));
        if stated <= bytes.len().min(MAX_HEADER) as u64 {
            limits::check_memory(stated as usize, PARSED_BYTES)?;
        }
        let (length, metadata) =
            SafeTensors::read_metadata(bytes).map_err(|cause| match cause {
                _ if bytes.len() > 8 && !looks_like(bytes) => {
                    invalid!("it is not a file that rule90 saved, or its start is damaged")
                }
                SafeTensorError::HeaderTooSmall | SafeTensorError::InvalidHeaderLength => {
                    invalid!("it is cut short: its header is not whole")
                }
                SafeTensorError::MetadataIncompleteBuffer => {
                    invalid!("it is cut short or damaged: its size is not what its header says")
                }
                cause => invalid!("its header is damaged: {cause}"),
            })?;
        Ok(Self { start: 8 + length, metadata })
    }

    /// Only files that rule90 saved have one.
    pub fn envelope(&self) -> Option<&String> {
        self.metadata.metadata().as_ref()?.get(KEY)
    }
}

/// A file whose checksum held.
pub(crate) struct Opened<'a> {
    pub object: String,
    settings: serde_json::Value,
    metadata: Metadata,
    data: &'a [u8],
}

impl<'a> Opened<'a> {
    pub fn new(bytes: &'a [u8]) -> Result<Self> {
        Self::under(Header::read(bytes)?, bytes)
    }

    /// The file of `bytes`, whose header is read already.
    pub(super) fn under(header: Header, bytes: &'a [u8]) -> Result<Self> {
        let envelope = header
            .envelope()
            .ok_or_else(|| invalid!("it is a safetensors file, but not one that rule90 saved"))?;

        // The version comes first: a newer one may lay out the rest in another way.
        let damaged = |cause| invalid!("its header is damaged: {cause}");
        let envelope: serde_json::Value = serde_json::from_str(envelope).map_err(damaged)?;
        if let Some(version) =
            envelope["version"].as_u64().filter(|&version| version > FORMAT_VERSION.into())
        {
            return Err(invalid!(
                "it has format version {version}, and this release reads up to {FORMAT_VERSION}: upgrade rule90"
            ));
        }
        let Envelope { checksum: stated, object, settings, .. } =
            serde_json::from_value(envelope).map_err(damaged)?;
        let (head, data) = bytes.split_at(header.start);
        let actual = checksum_place(head).map(|at| Checksum::of(bytes, at).digits());
        require!(actual == Some(stated), "it is damaged: its checksum does not match its contents");
        Ok(Self { object, settings, metadata: header.metadata, data })
    }

    pub fn settings<S: DeserializeOwned>(&self) -> Result<S> {
        S::deserialize(&self.settings)
            .map_err(|cause| invalid!("its settings do not fit a {}: {cause}", self.object))
    }

    pub fn has(&self, name: &str) -> bool {
        self.metadata.info(name).is_some()
    }

    pub fn bytes(&self, name: &str) -> Result<&'a [u8]> {
        let tensor = self.metadata.info(name);
        let (start, end) =
            tensor.ok_or_else(|| invalid!("it lacks the tensor {name:?}"))?.data_offsets;
        Ok(&self.data[start..end])
    }

    /// A tensor's numbers, as type `T`.
    pub fn list<T: bytemuck::Pod>(&self, name: &str) -> Result<Vec<T>> {
        let (bytes, each) = (self.bytes(name)?, size_of::<T>());
        require!(bytes.len().is_multiple_of(each), "its tensor {name:?} does not fit its settings");
        let mut list = memory::zeros(bytes.len() / each, 1)?;
        bytemuck::cast_slice_mut(&mut list).copy_from_slice(bytes);
        Ok(list)
    }
}
