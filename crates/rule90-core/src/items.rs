//! What solvers need of a codebook.

/// A codebook, wherever its vectors come from. Vectors are whole blocks long.
#[allow(clippy::len_without_is_empty)] // Solvers take no empty codebook.
pub trait Items {
    /// Working memory, which codebooks of one kind can share.
    type Scratch: ?Sized;
    /// Why a sum can fail.
    type Error;

    /// The number of items.
    fn len(&self) -> usize;

    /// `vector ^= item`.
    fn bind_into(&self, index: usize, scratch: &mut Self::Scratch, vector: &mut [u64]);

    /// The distance from `query` to every item.
    fn distances(&self, query: &[u64], scratch: &mut Self::Scratch, distances: &mut [u32]);

    /// Sets a bit of `signs` where the weighted sum of the items is negative. Zero counts as +1.
    fn signs_of_sum(
        &self,
        weights: &[i32],
        scratch: &mut Self::Scratch,
        signs: &mut [u64],
    ) -> Result<(), Self::Error>;
}
