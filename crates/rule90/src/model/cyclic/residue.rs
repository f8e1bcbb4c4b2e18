//! Arithmetic on residues of one byte or two. The greatest modulus of a type wraps around to zero, which
//! the wrapping operations allow for.

/// The type that holds a residue.
#[doc(hidden)]
pub trait Residue: bytemuck::Pod + Ord + From<bool> + Into<usize> {
    fn plus(self, other: Self, modulus: Self) -> Self;
    fn minus(self, other: Self, modulus: Self) -> Self;
    /// The sum of how far `apart` each pair is, which is at most half of the type's range.
    fn total(a: &[Self], b: &[Self], apart: impl Fn(Self, Self) -> Self) -> u64;
}

macro_rules! residues {
    ($($type:ty => $wide:ty),+) => {$(
        impl Residue for $type {
            #[inline(always)]
            fn plus(self, other: Self, modulus: Self) -> Self {
                self.minus(modulus.wrapping_sub(other), modulus)
            }

            #[inline(always)]
            fn minus(self, other: Self, modulus: Self) -> Self {
                self.wrapping_sub(other).wrapping_add(if self < other { modulus } else { 0 })
            }

            #[inline(always)]
            fn total(a: &[Self], b: &[Self], apart: impl Fn(Self, Self) -> Self) -> u64 {
                // Narrow sums are quicker, and each lane's has room for 256 pairs.
                const LANES: usize = 64;
                let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<LANES>(), b.as_chunks::<LANES>());
                let mut total = 0;
                for (a, b) in a.chunks(256).zip(b.chunks(256)) {
                    let mut sums: [$wide; LANES] = [0; LANES];
                    for (a, b) in a.iter().zip(b) {
                        for lane in 0..LANES {
                            sums[lane] = sums[lane].wrapping_add(apart(a[lane], b[lane]).into());
                        }
                    }
                    total += u64::from(sums.into_iter().fold(0, |sum: u32, each| sum.wrapping_add(each.into())));
                }
                a_rest.iter().zip(b_rest).fold(total, |total, (&a, &b)| total + u64::from(apart(a, b)))
            }
        }
    )+};
}
residues!(u8 => u16, u16 => u32);

/// Evaluates `$body` with `$T` for the type of the residues of `$modulus`, and `$narrow` for that
/// modulus in it.
macro_rules! with_residue {
    ($modulus:expr, $T:ident, $narrow:ident => $body:expr) => {
        if $crate::model::cyclic::residue_bytes($modulus) == 1 {
            type $T = u8;
            let $narrow = $modulus as u8;
            $body
        } else {
            type $T = u16;
            let $narrow = $modulus as u16;
            $body
        }
    };
}
pub(crate) use with_residue;
