//! Constants for firmware, in C and in Rust.

use std::io::{Result, Write};

use rule90_core::bits;

use super::{Holds, Image, Setting};

pub(super) fn c(image: &Image, name: &str, out: &mut dyn Write) -> Result<()> {
    let (lower, [len, bits]) = (identifier(name), image.shape());
    let (upper, words) = (lower.to_uppercase(), bits.div_ceil(32));
    writeln!(out, "/* {} Bit i is bit i % 32 of word i / 32. */", image.title())?;
    writeln!(out, "#ifndef RULE90_{upper}_H\n#define RULE90_{upper}_H\n\n#include <stdint.h>\n")?;
    for &(name, value) in image.settings.iter().chain([&("WORDS", Setting::Size(words))]) {
        let value = match value {
            Setting::Size(_) => value.to_string(),
            Setting::Seed(_) => format!("UINT64_C({value})"),
            Setting::Score(_) => format!("({value}f)"),
            Setting::Flag(flag) => u8::from(flag).to_string(),
        };
        writeln!(out, "#define {upper}_{name} {value}")?;
    }
    writeln!(out, "\nstatic const uint32_t {lower}_{}[{len}][{words}] = {{", image.holds())?;
    rows(image, words, 32, ['{', '}'], out)?;
    writeln!(out, "}};")?;
    if let Some(names) = &image.names {
        writeln!(out, "\nstatic const char *const {lower}_names[{len}] = {{")?;
        names.iter().try_for_each(|name| writeln!(out, "    \"{}\",", c_string(name)))?;
        writeln!(out, "}};")?;
    }
    writeln!(out, "\n#endif")
}

pub(super) fn rust(image: &Image, out: &mut dyn Write) -> Result<()> {
    // Few programs need every constant, and an included file cannot allow that once for all.
    const PUBLIC: &str = "#[allow(dead_code)]\npub";
    let [len, bits] = image.shape();
    let words =
        if image.holds == Holds::Seeds { bits.div_ceil(64) } else { bits::padded_words(bits) };
    writeln!(out, "// {} Bit i is bit i % 64 of word i / 64.\n", image.title())?;
    for &(name, value) in image.settings.iter().chain([&("WORDS", Setting::Size(words))]) {
        let kind = match value {
            Setting::Size(_) => "usize",
            Setting::Seed(_) => "u64",
            Setting::Score(_) => "f32",
            Setting::Flag(_) => "bool",
        };
        writeln!(out, "{PUBLIC} const {name}: {kind} = {value};")?;
    }
    writeln!(out, "\n{PUBLIC} static {}: [[u64; WORDS]; COUNT] = [", image.holds().to_uppercase())?;
    rows(image, words, 64, ['[', ']'], out)?;
    writeln!(out, "];")?;
    if let Some(names) = &image.names {
        writeln!(out, "\n{PUBLIC} static NAMES: [&str; {len}] = [")?;
        names.iter().try_for_each(|name| writeln!(out, "    \"{}\",", name.escape_default()))?;
        writeln!(out, "];")?;
    }
    Ok(())
}

/// Each row as a list of `words` numbers of `width` bits, in lines of at most 100 characters.
fn rows(
    image: &Image,
    words: usize,
    width: usize,
    [open, close]: [char; 2],
    out: &mut dyn Write,
) -> Result<()> {
    image.each_row(|row| {
        write!(out, "    {open}")?;
        for at in (0..words * width).step_by(width) {
            let gap = match at {
                0 => "",
                _ if at % 256 == 0 => ",\n     ",
                _ => ", ",
            };
            write!(
                out,
                "{gap}0x{:01$x}",
                bits::window(row, at) & bits::low_mask(width),
                width / 4
            )?;
        }
        writeln!(out, "{close},")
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

/// UTF-8 in octal escapes, which end after three digits. A `?` could start a trigraph.
fn c_string(text: &str) -> String {
    let spell = |byte: u8| match byte {
        b' '..=b'~' if !b"\"\\?".contains(&byte) => char::from(byte).to_string(),
        _ => format!("\\{byte:03o}"),
    };
    text.bytes().map(spell).collect()
}
