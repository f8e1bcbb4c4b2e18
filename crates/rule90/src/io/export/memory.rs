//! Memory images: one word a line, with bit 0 as its last digit.

use std::io::{Result, Write};

use rule90_core::bits;

use super::Image;

/// For `$readmemb`, or for `$readmemh` if a digit has four bits.
pub(super) fn verilog(image: &Image, digit_bits: usize, out: &mut dyn Write) -> Result<()> {
    heading(image, "//", out)?;
    image.each_row(|row| writeln!(out, "{}", word(image, row, digit_bits)))
}

pub(super) fn coe(image: &Image, out: &mut dyn Write) -> Result<()> {
    heading(image, ";", out)?;
    writeln!(out, "memory_initialization_radix=2;\nmemory_initialization_vector=")?;
    let [mut left, _] = image.shape();
    image.each_row(|row| {
        left -= 1;
        writeln!(out, "{}{}", word(image, row, 1), if left > 0 { ',' } else { ';' })
    })
}

/// Names are quoted and escaped to ASCII, so none can leave its comment.
fn heading(image: &Image, comment: &str, out: &mut dyn Write) -> Result<()> {
    writeln!(out, "{comment} {} Bit 0 is in the last digit.", image.title())?;
    for (name, value) in &image.settings {
        writeln!(out, "{comment} {name} = {value}")?;
    }
    for (index, name) in image.names.iter().flatten().enumerate() {
        writeln!(out, "{comment} {index}: \"{}\"", name.escape_default())?;
    }
    Ok(())
}

fn word(image: &Image, row: &[u64], digit_bits: usize) -> String {
    let digit = |at| (bits::window(row, at) & bits::low_mask(digit_bits)) as usize;
    let places = (0..image.shape()[1]).step_by(digit_bits).rev();
    places.map(|at| char::from(b"0123456789abcdef"[digit(at)])).collect()
}
