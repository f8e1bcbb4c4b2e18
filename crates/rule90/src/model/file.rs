//! What a batch of vectors puts in its file.

use serde::{Deserialize, Serialize};

use super::Model;
use crate::Result;
use crate::file::{Opened, Parcel, Save};

/// What a file calls the "vectors", "codebook" or "structure" of a model.
pub(crate) fn object_name<M: Model>(kind: &str) -> String {
    match (M::NAME, kind) {
        ("binary", _) => kind.into(),
        ("modular" | "block", "vectors") => format!("{}_vectors", M::NAME),
        (model, "vectors") => format!("{model}s"),
        (model, _) => format!("{model}_{kind}"),
    }
}

#[derive(Serialize, Deserialize)]
struct Settings {
    dim: usize,
    /// Whether there is one vector, without a batch axis.
    single: bool,
    /// The lengths of the batch axes, if there are several.
    #[serde(skip_serializing_if = "Option::is_none")]
    axes: Option<Vec<usize>>,
    #[serde(default, skip_serializing_if = "is_zero")]
    modulus: usize,
}

/// Only models of residues state a modulus.
pub(crate) fn is_zero(modulus: &usize) -> bool {
    *modulus == 0
}

/// Vectors to save, with the lengths of the batch axes that Python gives them.
#[doc(hidden)]
pub struct Shaped<'a, M>(pub &'a M, pub &'a [usize]);

pub(crate) fn parcel<'a, M: Model>(vectors: &'a M, axes: &[usize]) -> Result<Parcel<'a>> {
    let (dim, single) = (vectors.dim(), axes.is_empty() && vectors.len() == 1);
    let settings = Settings {
        dim,
        single,
        axes: (axes.len() > 1).then(|| axes.into()),
        modulus: vectors.modulus(),
    };
    let tensor = M::tensor(M::TENSOR, vectors.units(), dim);
    Parcel::new(&object_name::<M>("vectors"), settings, vec![tensor])
}

impl<M: Model> Save for M {
    fn parcel(&self) -> Result<Parcel<'_>> {
        parcel(self, &[self.len()])
    }
}

impl<M: Model> Save for Shaped<'_, M> {
    fn parcel(&self) -> Result<Parcel<'_>> {
        parcel(self.0, self.1)
    }
}

/// The vectors in a file, and the lengths of their batch axes.
pub(crate) fn open<M: Model>(file: &Opened) -> Result<(M, Vec<usize>)> {
    let Settings { dim, single, axes, modulus } = file.settings()?;
    let vectors = M::from_tensor(file, M::TENSOR, dim, modulus)?;
    let len = vectors.len();
    let axes = axes.unwrap_or(if single && len == 1 { vec![] } else { vec![len] });
    let places = axes.iter().try_fold(1, |places, &length| length.checked_mul(places));
    verify!(places == Some(len), "there are {len} vectors for the batch axes {axes:?}");
    Ok((vectors, axes))
}
