//! Arithmetic on residues of one byte or two. The greatest modulus of a type wraps around to zero, which
//! the wrapping operations allow for.

/// The type that holds a residue.
#[doc(hidden)]
pub trait Residue: bytemuck::Pod + Into<usize> {
    fn plus(self, other: Self, modulus: Self) -> Self;
    fn minus(self, other: Self, modulus: Self) -> Self;
}

macro_rules! residues {
    ($($type:ty),+) => {$(
        impl Residue for $type {
            #[inline(always)]
            fn plus(self, other: Self, modulus: Self) -> Self {
                self.minus(modulus.wrapping_sub(other), modulus)
            }

            #[inline(always)]
            fn minus(self, other: Self, modulus: Self) -> Self {
                self.wrapping_sub(other).wrapping_add(if self < other { modulus } else { 0 })
            }
        }
    )+};
}
residues!(u8, u16);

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
