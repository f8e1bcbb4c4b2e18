//! The envelope of every saved object: a safetensors file with settings, a version and a checksum.

use std::borrow::Cow;
use std::collections::HashMap;
use std::io::Write;

use rule90_core::Rows;
use safetensors::tensor::{Metadata, TensorInfo};
use safetensors::{Dtype, SafeTensorError, SafeTensors};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3;

use crate::Result;

/// The version of the file format that this release writes. It reads every earlier one too.
pub const FORMAT_VERSION: u32 = 1;
/// The one key of the metadata. With more, safetensors would write them in any order.
const KEY: &str = "rule90";
/// Stands for the checksum while the checksum is computed.
const BLANK: &str = "0000000000000000";
const CHECKSUM_FIELD: &str = r#"{\"checksum\":\""#;

#[derive(Serialize, Deserialize)]
struct Envelope<S> {
    checksum: String,
    version: u32,
    object: String,
    settings: S,
}

/// A tensor to write. Its rows lie apart in memory, and `row_bytes` of each are written.
pub struct Tensor<'a> {
    name: &'static str,
    dtype: Dtype,
    shape: Vec<usize>,
    bytes: Cow<'a, [u8]>,
    stride: usize,
    row_bytes: usize,
}

impl<'a> Tensor<'a> {
    /// Rows of `bits` bits, as packed bytes.
    pub(crate) fn packed(name: &'static str, rows: Rows<'a>, bits: usize) -> Self {
        let (bytes, row_bytes) = (bytemuck::cast_slice(rows.words()).into(), bits.div_ceil(8));
        Self {
            name,
            dtype: Dtype::U8,
            shape: vec![rows.len(), row_bytes],
            bytes,
            stride: 8 * rows.stride(),
            row_bytes,
        }
    }

    /// A list of numbers.
    pub(crate) fn list(name: &'static str, dtype: Dtype, bytes: impl Into<Cow<'a, [u8]>>) -> Self {
        let bytes = bytes.into();
        let (shape, whole) = (vec![8 * bytes.len() / dtype.bitsize()], bytes.len().max(1));
        Self { name, dtype, shape, bytes, stride: whole, row_bytes: whole }
    }

    fn rows(&self) -> impl Iterator<Item = &[u8]> {
        self.bytes.chunks_exact(self.stride).map(|row| &row[..self.row_bytes])
    }
}

/// An object, ready to be written.
pub struct Parcel<'a> {
    header: Vec<u8>,
    tensors: Vec<Tensor<'a>>,
}

impl<'a> Parcel<'a> {
    /// Tensors of wider numbers go first, so that every tensor is aligned.
    pub(crate) fn new(
        object: &str,
        settings: impl Serialize,
        mut tensors: Vec<Tensor<'a>>,
    ) -> Self {
        tensors.sort_by_key(|tensor| std::cmp::Reverse(tensor.dtype.bitsize()));
        let mut end = 0;
        let infos = tensors.iter().map(|tensor| {
            let start = end;
            end += tensor.bytes.len() / tensor.stride * tensor.row_bytes;
            (
                tensor.name.into(),
                TensorInfo {
                    dtype: tensor.dtype,
                    shape: tensor.shape.clone(),
                    data_offsets: (start, end),
                },
            )
        });
        let envelope = Envelope {
            checksum: BLANK.into(),
            version: FORMAT_VERSION,
            object: object.into(),
            settings,
        };
        let envelope = serde_json::to_string(&envelope).expect("settings are plain data");
        let metadata =
            Metadata::new(Some(HashMap::from([(KEY.into(), envelope)])), infos.collect());
        let mut json = serde_json::to_vec(&metadata.expect("the tensors lie end to end"))
            .expect("metadata is plain data");
        json.resize(json.len().next_multiple_of(8), b' ');

        let mut header = [&(json.len() as u64).to_le_bytes()[..], &json].concat();
        let at = checksum_place(&header).expect("the envelope starts with the checksum");
        let sum = checksum(&header, at, tensors.iter().flat_map(Tensor::rows));
        header[at..at + BLANK.len()].copy_from_slice(sum.as_bytes());
        Self { header, tensors }
    }

    pub(crate) fn len(&self) -> usize {
        self.header.len()
            + self.tensors.iter().flat_map(Tensor::rows).map(<[u8]>::len).sum::<usize>()
    }

    pub(crate) fn write(&self, stream: &mut dyn Write) -> std::io::Result<()> {
        stream.write_all(&self.header)?;
        self.tensors.iter().flat_map(Tensor::rows).try_for_each(|row| stream.write_all(row))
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
fn checksum<'a>(header: &'a [u8], at: usize, data: impl Iterator<Item = &'a [u8]>) -> String {
    let mut hasher = Xxh3::new();
    [&header[..at], BLANK.as_bytes(), &header[at + BLANK.len()..]]
        .into_iter()
        .chain(data)
        .for_each(|part| hasher.update(part));
    format!("{:016x}", hasher.digest())
}

/// Whether `bytes` start as a safetensors file does: with a length, and a brace.
pub(super) fn looks_like(bytes: &[u8]) -> bool {
    bytes.get(4..9) == Some(b"\0\0\0\0{")
}

/// Whether `bytes` are a whole safetensors file that rule90 did not write.
pub(super) fn is_foreign(bytes: &[u8]) -> bool {
    let ours = |metadata: &Metadata| {
        metadata.metadata().as_ref().is_some_and(|metadata| metadata.contains_key(KEY))
    };
    looks_like(bytes)
        && SafeTensors::read_metadata(bytes).is_ok_and(|(_, metadata)| !ours(&metadata))
}

/// A file whose checksum held.
pub(crate) struct Opened<'a> {
    pub object: String,
    settings: serde_json::Value,
    tensors: SafeTensors<'a>,
}

impl<'a> Opened<'a> {
    pub fn new(bytes: &'a [u8]) -> Result<Self> {
        let unreadable = |cause| match cause {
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
        };
        let (length, metadata) = SafeTensors::read_metadata(bytes).map_err(unreadable)?;
        let envelope = metadata.metadata().as_ref().and_then(|metadata| metadata.get(KEY));
        let envelope = envelope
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
        let (header, data) = bytes.split_at(8 + length);
        let actual = checksum_place(header).map(|at| checksum(header, at, [data].into_iter()));
        require!(actual == Some(stated), "it is damaged: its checksum does not match its contents");
        Ok(Self { object, settings, tensors: SafeTensors::deserialize(bytes).map_err(unreadable)? })
    }

    pub fn settings<S: DeserializeOwned>(&self) -> Result<S> {
        S::deserialize(&self.settings)
            .map_err(|cause| invalid!("its settings do not fit a {}: {cause}", self.object))
    }

    pub fn has(&self, name: &str) -> bool {
        self.tensors.tensor(name).is_ok()
    }

    pub fn bytes(&self, name: &str) -> Result<&'a [u8]> {
        self.tensors
            .tensor(name)
            .map(|tensor| tensor.data())
            .map_err(|_| invalid!("it lacks the tensor {name:?}"))
    }

    /// A tensor's numbers, as type `T`.
    pub fn list<T: bytemuck::Pod>(&self, name: &str) -> Result<Vec<T>> {
        self.bytes(name).map(bytemuck::pod_collect_to_vec)
    }
}
