//! Vector models: how a batch of vectors is held, bound, bundled and compared.
//!
//! [`binary`] packs bits. [`dense`] holds floats, and leaves binding to [`phasor`], [`hrr`], [`map`] or
//! [`vtb`]. [`cyclic`] holds residues, and leaves their similarity to [`modular`] or [`block`].

/// The methods of [`Model`] that a type also has as its own, for use without the trait.
macro_rules! delegate {
    () => {
        delegate! {
            len(&self) -> usize; dim(&self) -> usize; nbytes(&self) -> usize;
            select(&self, indices: &[usize]) -> Result<Self>;
            permute(&self, shift: i64) -> Result<Self>;
            bundle(&self) -> Result<Self>; bundle_weighted(&self, weights: &[f64]) -> Result<Self>;
        }
        fn random(len: usize, dim: usize, seed: Option<u64>) -> Result<Self> {
            Self::random(len, dim, seed)
        }
        fn concat(batches: &[&Self]) -> Result<Self> {
            Self::concat(batches)
        }
    };
    ($($name:ident(&self $(, $argument:ident: $type:ty)*) -> $result:ty;)+) => {$(
        #[inline]
        fn $name(&self $(, $argument: $type)*) -> $result {
            Self::$name(self $(, $argument)*)
        }
    )+};
}

mod angular;
pub(crate) mod binary;
pub(crate) mod block;
pub(crate) mod cyclic;
pub(crate) mod dense;
mod distance;
pub(crate) mod file;
pub(crate) mod hrr;
mod linear;
pub(crate) mod map;
pub(crate) mod modular;
pub(crate) mod phasor;
mod rows;
pub(crate) mod vtb;

pub use angular::{Angular, Commutes};
pub use distance::{Distance, Similar};
pub(crate) use distance::{ROUNDING, reversed};
pub(crate) use linear::sign;
pub use linear::{Bundling, Linear};

use crate::file::{Opened, Tensor};
use crate::{Error, Result};

/// A batch of vectors of one dimension, with the algebra of its model. A single vector is a batch
/// of one, and pairs with every vector of another batch.
///
/// ```
/// use rule90::{Hrr, Hypervector, Model, Phasor};
///
/// fn unbinding_undoes_binding<M: Model>() -> rule90::Result<bool> {
///     let (a, b) = (M::random(1, 1000, Some(1))?, M::random(1, 1000, Some(2))?);
///     Ok(a.bind(&b)?.unbind(&b)?.similarity(&a)?[0] > 0.999)
/// }
/// assert!(unbinding_undoes_binding::<Hypervector>()?);
/// assert!(unbinding_undoes_binding::<Phasor>()?);
/// assert!(unbinding_undoes_binding::<Hrr>()?);
/// # Ok::<(), rule90::Error>(())
/// ```
pub trait Model: Clone + PartialEq + std::fmt::Debug + Send + Sync + 'static {
    /// The model's name in files and in the command.
    const NAME: &'static str;
    /// What it calls its modulus, if its components are residues.
    const SETTING: Option<&'static str> = None;
    /// A count of bits, or one minus a cosine.
    type Distance: Distance;

    /// `len` independent vectors. Without a seed, a fresh one is drawn.
    fn random(len: usize, dim: usize, seed: Option<u64>) -> Result<Self>;
    /// The same with a `modulus`, which only models of residues take notice of.
    fn random_in(len: usize, dim: usize, _modulus: usize, seed: Option<u64>) -> Result<Self> {
        Self::random(len, dim, seed)
    }
    /// The modulus that vectors of this shape get, if the model allows it. Zero asks for the usual one.
    #[doc(hidden)]
    fn checked_modulus(_dim: usize, modulus: usize) -> Result<usize> {
        require!(modulus == 0, "{} vectors have no modulus", Self::NAME);
        Ok(0)
    }
    /// How many values a component can have if it is a residue, and else zero.
    fn modulus(&self) -> usize {
        0
    }
    /// Vectors in the batch.
    fn len(&self) -> usize;
    /// Whether the batch holds no vectors.
    fn is_empty(&self) -> bool {
        self.len() == 0
    }
    /// Components in each vector.
    fn dim(&self) -> usize;
    /// Bytes of memory that the vectors take.
    fn nbytes(&self) -> usize;
    /// The vectors at `indices`, in that order.
    fn select(&self, indices: &[usize]) -> Result<Self>;
    /// The vectors of all `batches`, in one.
    fn concat(batches: &[&Self]) -> Result<Self>;
    /// The vectors as real numbers, end to end: signs for bits, two for a complex component or a
    /// residue's point on the circle, and one for each cell of a block.
    fn to_floats(&self) -> Result<Vec<f32>>;

    /// The product of each pair, which is unlike both of its factors.
    fn bind(&self, other: &Self) -> Result<Self>;
    /// Takes the factor `other` out of each product.
    fn unbind(&self, other: &Self) -> Result<Self>;
    /// One vector that is similar to each of the batch.
    fn bundle(&self) -> Result<Self>;
    /// The same, with a weight for each.
    fn bundle_weighted(&self, weights: &[f64]) -> Result<Self>;
    /// Moves component `i` to `(i + shift) % dim`.
    fn permute(&self, shift: i64) -> Result<Self>;
    /// The cosine of each pair, from -1 to 1.
    fn similarity(&self, other: &Self) -> Result<Vec<f32>>;
    /// The distance of each pair.
    fn distances(&self, other: &Self) -> Result<Vec<Self::Distance>>;
    /// By how many standard deviations `distance` is less than that of unrelated vectors like these.
    fn sigmas(&self, distance: Self::Distance) -> f64;

    /// How many different rotations a vector has. Structures mark a symbol's place by a rotation.
    #[doc(hidden)]
    fn rotations(dim: usize) -> usize;
    /// `len` products. `factors` lists those of each, as an index into this batch and a rotation. Each
    /// factor is bound to the product of those before it.
    #[doc(hidden)]
    fn bind_rotated<I>(&self, len: usize, factors: impl Fn(usize) -> I + Sync) -> Result<Self>
    where
        I: ExactSizeIterator<Item = (usize, usize)>;

    /// What the memory of a batch is made of. Batches join by joining their units.
    #[doc(hidden)]
    type Unit: bytemuck::Pod + PartialEq + Send + Sync;
    #[doc(hidden)]
    fn units(&self) -> &[Self::Unit];
    /// The name of the tensor that holds a batch in a file.
    #[doc(hidden)]
    const TENSOR: &'static str;
    #[doc(hidden)]
    fn tensor<'a>(name: &'static str, units: &'a [Self::Unit], dim: usize) -> Tensor<'a>;
    #[doc(hidden)]
    fn from_tensor(file: &Opened, name: &str, dim: usize, modulus: usize) -> Result<Self>;
}

/// How many pairs two batches make. One vector pairs with every vector of a batch.
#[inline]
pub(crate) fn paired_len(a: usize, b: usize) -> Result<usize> {
    match (a, b) {
        (1, len) | (len, 1) => Ok(len),
        _ if a == b => Ok(a),
        _ => Err(Error::Batches(a, b)),
    }
}

#[inline]
pub(crate) fn check_same_modulus<M: Model>(expected: usize, found: usize) -> Result<()> {
    let setting = M::SETTING.unwrap_or_default();
    require!(
        expected == found,
        "vectors with the {setting} {expected} and the {setting} {found} do not mix"
    );
    Ok(())
}

/// The golden ratio's share of 2^16. Multiplying 16 grown bits by it mixes them, which hides the
/// automaton's linear checks, and leaves similarities the tails of independent components.
pub(crate) const MIXER: u16 = 40_503;

/// Each 16 bits of `words`, mixed.
#[inline(always)]
fn mixed(words: &[u64]) -> impl Iterator<Item = u16> {
    bytemuck::cast_slice::<_, u16>(words).iter().map(|bits| bits.wrapping_mul(MIXER))
}
