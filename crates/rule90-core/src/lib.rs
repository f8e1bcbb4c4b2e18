//! The kernels of rule90: packed bits, the automaton, its decoder and the scans.
//!
//! The crate is `no_std`. Without features it needs no allocator either, and works on the caller's
//! buffers. A vector is a slice of `u64`: bit `i` is bit `i % 64` of word `i / 64`. Kernels take
//! whole blocks of [`BLOCK_WORDS`] words, with zeros after the last bit.
//!
//! Firmware starts at [`Book`], a codebook whose seeds stay in flash.
//!
//! Functions here panic on buffers of the wrong size. The `rule90` crate checks users' input.

#![no_std]
// A kernel's loop counter usually indexes several register arrays at once.
#![allow(clippy::needless_range_loop)]

#[cfg(feature = "alloc")]
extern crate alloc;

/// A closure that is always inlined, and so compiled for the SIMD level of its caller.
#[macro_export]
macro_rules! inlined {
    ($($closure:tt)*) => { ::core::convert::identity(#[inline(always)] $($closure)*) };
}

mod simd;

pub mod automaton;
pub mod bits;
mod book;
pub mod cleanup;
pub mod decoder;
mod items;
pub mod kernels;
mod ranking;
pub mod resonator;
#[cfg(feature = "alloc")]
pub mod scan;
pub mod seeds;
pub mod sequence;
pub mod text;
pub mod verdict;

pub use automaton::{Expansion, Steps};
pub use bits::{BLOCK_BITS, BLOCK_WORDS, Rows};
pub use book::Book;
pub use items::Items;
pub use ranking::{Contenders, Match, greatest};
pub use simd::Level;
