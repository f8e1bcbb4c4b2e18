//! The batch axes that Python gives to vectors. In Rust, every batch is flat.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::Object;
use crate::Result;
use crate::file::Contents;
use crate::file::Opened;

/// Vectors to save, with the lengths of their batch axes.
#[doc(hidden)]
pub struct Shaped<'a, V>(pub &'a V, pub &'a [usize]);

#[derive(Serialize, Deserialize)]
pub(crate) struct VectorSettings {
    pub dim: usize,
    /// Whether there is one vector, without a batch axis.
    pub single: bool,
    /// The lengths of the batch axes, if there are several.
    #[serde(skip_serializing_if = "Option::is_none")]
    axes: Option<Vec<usize>>,
}

impl VectorSettings {
    pub fn new(axes: &[usize], len: usize, dim: usize) -> Self {
        Self {
            dim,
            single: axes.is_empty() && len == 1,
            axes: (axes.len() > 1).then(|| axes.into()),
        }
    }
}

/// What a file holds, and the lengths of its batch axes if it has several.
type WithAxes = (Object, Option<Vec<usize>>);

impl Object {
    /// As [`load`](crate::io::load).
    #[doc(hidden)]
    pub fn load_with_axes(path: &Path) -> Result<WithAxes> {
        with_axes(&Contents::of(path)?).map_err(|error| error.in_file(path))
    }

    /// As [`Self::from_bytes`].
    #[doc(hidden)]
    pub fn from_bytes_with_axes(bytes: &[u8]) -> Result<WithAxes> {
        with_axes(&Contents::Memory(bytes.into()))
    }
}

fn with_axes(contents: &Contents) -> Result<WithAxes> {
    let file = Opened::new(contents)?;
    let object = Object::open(&file)?;
    let len = match &object {
        Object::Vectors(vectors) => vectors.len(),
        Object::Phasors(vectors, false) => vectors.len(),
        _ => return Ok((object, None)),
    };
    let VectorSettings { axes, .. } = file.settings()?;
    if let Some(axes) = &axes {
        let places = axes.iter().try_fold(1, |places, &length| length.checked_mul(places));
        require!(places == Some(len), "there are {len} vectors for the batch axes {axes:?}");
    }
    Ok((object, axes))
}
