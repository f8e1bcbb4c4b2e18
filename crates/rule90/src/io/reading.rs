//! What a file of another program may leave open, and how the caller settles it.

use crate::{BitOrder, Result, Setting};

/// How to read a file. What it says of itself comes first.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Reading {
    /// What the lines of a text are. By default, words of 32 digits or more are vectors.
    pub lines: Option<Lines>,
    /// Where bit 0 is. Each file takes the first of these that suits it.
    pub bit_order: Vec<BitZero>,
    /// Bits in a row of hex, if they are not four for each digit.
    pub dim: Option<usize>,
    /// Maps a large file into memory, which spares a copy. Nothing may write to the file meanwhile:
    /// that gives wrong values, or kills the process.
    pub mmap: bool,
}

setters!(Reading {
    with_lines: lines = impl Into<Option<Lines>>,
    with_bit_order: bit_order = impl Into<Vec<BitZero>>,
    with_dim: dim = impl Into<Option<usize>>,
    with_mmap: mmap = bool,
});

/// What the lines of a text are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Lines {
    /// Names, whatever they look like.
    Names,
    /// Vectors in 0 and 1.
    Binary,
    /// Vectors in hexadecimal.
    Hex,
}
named!(Lines, "kind of lines", { Names = "names", Binary = "binary", Hex = "hex" });

/// Where bit 0 of a vector is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum BitZero {
    /// At the left end of a row of digits, as in RDKit's bit strings.
    First,
    /// At the right end, as in Verilog and in any number.
    Last,
    /// In the lowest bit of the first byte, as in FAISS and FPS files.
    Little,
    /// In its highest bit, as NumPy's `packbits` has it by default. In hex, that is the left end.
    Big,
}
named!(BitZero, "bit order", { First = "first", Last = "last", Little = "little", Big = "big" });

impl Reading {
    /// The order of packed bytes. It is little if no order at all is given.
    pub fn packed_order(&self) -> Result<BitOrder> {
        match (self.order_among(&[BitZero::Little, BitZero::Big]), self.bit_order.first()) {
            (Some(BitZero::Big), _) => Ok(BitOrder::Big),
            (None, Some(end)) => Err(Setting::PackedOrder.needed(format!(
                "the bit order of packed bytes is little or big, and {} is for rows of digits",
                end.name()
            ))),
            _ => Ok(BitOrder::Little),
        }
    }

    pub(super) fn order_among(&self, suited: &[BitZero]) -> Option<BitZero> {
        self.bit_order.iter().copied().find(|order| suited.contains(order))
    }
}
