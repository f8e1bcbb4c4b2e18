//! Memory images: one word a line, with bit 0 as its last digit.

use std::io::{Result, Write};

use super::{Image, digits, quoted};

/// For `$readmemb`, or for `$readmemh` if a digit has four bits.
pub(super) fn verilog(image: &Image, digit_bits: usize, out: &mut dyn Write) -> Result<()> {
    heading(image, "//", out)?;
    let [_, bits] = image.shape();
    image.write_rows(out, |row, text| {
        match digit_bits {
            1 => word(row, bits, digits::binary, text),
            _ => word(row, bits.div_ceil(4), digits::hexadecimal, text),
        }
        text.push(b'\n');
    })
}

pub(super) fn coe(image: &Image, out: &mut dyn Write) -> Result<()> {
    heading(image, ";", out)?;
    writeln!(out, "memory_initialization_radix=2;\nmemory_initialization_vector=")?;
    let [mut left, bits] = image.shape();
    image.write_rows(out, |row, text| {
        left -= 1;
        word(row, bits, digits::binary, text);
        text.extend(if left > 0 { b",\n" } else { b";\n" });
    })
}

/// Names are quoted and escaped to ASCII, so none can leave its comment.
fn heading(image: &Image, comment: &str, out: &mut dyn Write) -> Result<()> {
    writeln!(out, "{comment} {} Bit 0 is in the last digit.", image.title())?;
    for (name, value) in &image.settings {
        writeln!(out, "{comment} {name} = {value}")?;
    }
    for (index, name) in image.names().enumerate() {
        writeln!(out, "{comment} {index}: {}", quoted(name))?;
    }
    Ok(())
}

/// Adds the lowest `count` digits of `row`, the highest first. A `T` of it makes eight.
fn word<T: bytemuck::Pod>(
    row: &[u64],
    count: usize,
    eight: impl Fn(T) -> [u8; 8],
    text: &mut Vec<u8>,
) {
    let parts: &[T] = &bytemuck::cast_slice(row)[..count.div_ceil(8)];
    let (&highest, rest) = parts.split_last().expect("a row has bits");
    // Eight digits are one move, and fewer would be a call.
    let unwanted = 8 * parts.len() - count;
    text.extend((u64::from_le_bytes(eight(highest)) >> (8 * unwanted)).to_le_bytes());
    text.truncate(text.len() - unwanted);
    text.extend(rest.iter().rev().flat_map(|&part| eight(part)));
}
