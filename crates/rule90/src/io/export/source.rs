//! Constants for firmware, in C and in Rust.

use std::io::{Result, Write};

use rule90_core::bits;

use super::{Holds, Image, Value, digits, quoted};

pub(super) fn c(image: &Image, name: &str, out: &mut dyn Write) -> Result<()> {
    let (lower, [len, bits]) = (identifier(name), image.shape());
    let (upper, words) = (lower.to_uppercase(), bits.div_ceil(32));
    let table = format!("{upper}_{}", image.holds().to_uppercase());
    writeln!(out, "/* {} Bit i is bit i % 32 of word i / 32. */", image.title())?;
    writeln!(out, "#ifndef RULE90_{table}_H\n#define RULE90_{table}_H\n\n#include <stdint.h>\n")?;
    for &(name, value) in &image.settings {
        let value = match value {
            Value::Size(_) => value.to_string(),
            Value::Seed(_) => format!("UINT64_C({value})"),
            Value::Score(_) => format!("({value}f)"),
            Value::Flag(flag) => u8::from(flag).to_string(),
        };
        writeln!(out, "#define {upper}_{name} {value}")?;
    }
    writeln!(out, "#define {table}_WORDS {words}")?;
    writeln!(out, "\nstatic const uint32_t {lower}_{}[{len}][{words}] = {{", image.holds())?;
    rows::<1>(image, words, *b"{}", out)?;
    writeln!(out, "}};\n")?;

    writeln!(out, "/* Seeds and vectors of one source share their names, but not their width. */")?;
    writeln!(out, "#ifdef RULE90_{upper}_SHARED\n#undef {upper}_WORDS\n#else")?;
    writeln!(out, "#define RULE90_{upper}_SHARED\n#define {upper}_WORDS {words}")?;
    if image.names().next().is_some() {
        writeln!(out, "static const char *const {lower}_names[{len}] = {{")?;
        image.names().try_for_each(|name| writeln!(out, "    \"{}\",", c_string(name)))?;
        writeln!(out, "}};")?;
    }
    writeln!(out, "#endif\n\n#endif")
}

pub(super) fn rust(image: &Image, out: &mut dyn Write) -> Result<()> {
    // Few programs need every constant, and an included file cannot allow that once for all.
    const PUBLIC: &str = "#[allow(dead_code)]\npub";
    let [len, bits] = image.shape();
    let words =
        if image.holds == Holds::Seeds { bits.div_ceil(64) } else { bits::padded_words(bits) };
    writeln!(out, "// {} Bit i is bit i % 64 of word i / 64.\n", image.title())?;
    for &(name, value) in image.settings.iter().chain([&("WORDS", Value::Size(words))]) {
        let kind = match value {
            Value::Size(_) => "usize",
            Value::Seed(_) => "u64",
            Value::Score(_) => "f32",
            Value::Flag(_) => "bool",
        };
        writeln!(out, "{PUBLIC} const {name}: {kind} = {value};")?;
    }
    writeln!(out, "\n{PUBLIC} static {}: [[u64; WORDS]; COUNT] = [", image.holds().to_uppercase())?;
    rows::<2>(image, words, *b"[]", out)?;
    writeln!(out, "];")?;
    if image.names().next().is_some() {
        writeln!(out, "\n{PUBLIC} static NAMES: [&str; {len}] = [")?;
        image.names().try_for_each(|name| writeln!(out, "    {},", quoted(name)))?;
        writeln!(out, "];")?;
    }
    Ok(())
}

/// Each row as a list of `words` numbers of `PARTS` times 32 bits, in lines of at most 100
/// characters.
fn rows<const PARTS: usize>(
    image: &Image,
    words: usize,
    [open, close]: [u8; 2],
    out: &mut dyn Write,
) -> Result<()> {
    image.write_rows(out, |row, text| {
        let numbers = bytemuck::cast_slice::<_, u32>(row).as_chunks::<PARTS>().0;
        for (at, number) in numbers[..words].iter().enumerate() {
            match at {
                0 => text.extend([b' ', b' ', b' ', b' ', open, b'0', b'x']),
                _ if at % (8 / PARTS) == 0 => text.extend(b",\n     0x"),
                _ => text.extend(b", 0x"),
            }
            number.iter().rev().for_each(|&part| text.extend(digits::hexadecimal(part)));
        }
        text.extend([close, b',', b'\n']);
    })
}

/// `name` in small ASCII letters, digits and underscores, with a letter first.
fn identifier(name: &str) -> String {
    let spell = |each: char| match each {
        _ if each.is_ascii_alphanumeric() => each.to_ascii_lowercase().to_string(),
        _ if each.is_ascii() => "_".into(),
        _ => format!("u{:x}", u32::from(each)),
    };
    let spelled: String = name.chars().map(spell).collect();
    if spelled.starts_with(char::is_alphabetic) { spelled } else { format!("r9{spelled}") }
}

/// UTF-8 in octal escapes, which end after three digits. A `?` could start a trigraph, and
/// `/*` misleads tools that strip comments.
fn c_string(text: &str) -> String {
    let mut spelled = String::new();
    for byte in text.bytes() {
        match byte {
            b' '..=b'~' if !b"\"\\?".contains(&byte) => spelled.push(byte.into()),
            _ => spelled += &format!("\\{byte:03o}"),
        }
    }
    spelled.replace("/*", r"/\052")
}
