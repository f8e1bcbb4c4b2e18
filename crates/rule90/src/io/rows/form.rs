//! Telling rows of digits from a list of names, by the start of a text and the end of its name.

use std::ops::ControlFlow::{Break, Continue};
use std::str::FromStr;

use super::digits::{DELIMITERS, Radix, VECTOR_DIGITS, fields};
use crate::io::export::SIGNATURE;
use crate::io::{Contents, Lines, text};
use crate::{Growth, Result, Steps, limits};

/// The sample that decides the form has at least this many bytes and this many lines.
const SAMPLE: (usize, usize) = (1 << 14, 4);
/// The bytes of a line that are looked at: enough for any id and a word.
const SAMPLED_OF_A_LINE: usize = 2 * limits::MAX_NAME_BYTES;
/// The settings of a heading are within so many lines.
const HEADING_LINES: usize = 16;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Dialect {
    /// A memory image: one word a line, with bit 0 last.
    Verilog,
    /// Chemical fingerprints: bytes in hex with the lowest bit first, a tab, and an id.
    Fps,
    /// A word and perhaps an id. It does not say where bit 0 is.
    Plain,
}

/// What is known of the rows of a text before they are read.
pub(in crate::io) struct Form {
    pub(super) dialect: Dialect,
    pub(super) radix: Radix,
    /// A shorter word is not the first row.
    pub(super) least_digits: usize,
    heading: Vec<String>,
}

impl Form {
    /// The form of a text whose name has this `ending`, unless it is a list of names.
    pub fn of(contents: &Contents, ending: &str, asked: Option<Lines>) -> Result<Option<Self>> {
        let (heading, sample) = start_of(contents)?;
        let mut form =
            Self { dialect: Dialect::Verilog, radix: Radix::Hex, least_digits: 1, heading };
        let exported = form.heading.first().is_some_and(|title| title.contains(SIGNATURE));
        require!(
            ending != "coe" && (!exported || form.title().is_some()),
            "of the exported texts, only memb and memh are read"
        );
        match (ending, asked) {
            _ if exported => form.radix = exported_radix(&sample, form.bits()),
            ("memb", _) => form.radix = Radix::Binary,
            ("memh", _) => {}
            _ if ending == "fps" || form.heading.iter().any(|line| line.starts_with("#FPS1")) => {
                form.dialect = Dialect::Fps;
            }
            (_, Some(Lines::Names)) => return Ok(None),
            (_, Some(Lines::Binary)) => {
                (form.dialect, form.radix) = (Dialect::Plain, Radix::Binary)
            }
            (_, Some(Lines::Hex)) => form.dialect = Dialect::Plain,
            (_, None) => {
                // Rows that all look like comments are no names either.
                let lines = if sample.is_empty() { &form.heading } else { &sample };
                let Some(radix) = radix_of(lines) else { return Ok(None) };
                form = Self { dialect: Dialect::Plain, radix, least_digits: VECTOR_DIGITS, ..form };
            }
        }
        Ok(Some(form))
    }

    /// The first line of a memory image that `export` wrote.
    fn title(&self) -> Option<&str> {
        let title = self.heading.first()?.strip_prefix("// ")?.strip_prefix(SIGNATURE)?;
        title.contains("last digit").then_some(title)
    }

    /// The bits in a row, if the heading tells.
    pub(super) fn bits(&self) -> Option<usize> {
        match self.title() {
            Some(title) => title.split_once(" bits.")?.0.rsplit(' ').next()?.parse().ok(),
            None => {
                self.heading.iter().find_map(|line| line.strip_prefix("#num_bits=")?.parse().ok())
            }
        }
    }

    /// How the rows grow, if they are seeds that `export` wrote.
    pub(super) fn growth(&self) -> Option<Growth> {
        let steps =
            if self.setting("POWERS_OF_TWO")? { Steps::PowersOfTwo } else { Steps::Consecutive };
        Some(Growth {
            seed_bits: self.setting("SEED_BITS")?,
            steps,
            ..Growth::to(self.setting("DIM")?)
        })
    }

    /// A setting in the heading that `export` wrote.
    pub(super) fn setting<T: FromStr>(&self, name: &str) -> Option<T> {
        self.title()?;
        self.heading.iter().find_map(|line| {
            line.strip_prefix("// ")?.strip_prefix(name)?.strip_prefix(" = ")?.parse().ok()
        })
    }
}

/// The first comments of a text, and the first of its other lines.
fn start_of(contents: &Contents) -> Result<(Vec<String>, Vec<String>)> {
    let (mut heading, mut sample, mut bytes) = (Vec::new(), Vec::new(), 0);
    text::each_line(contents, |line, _| {
        let line = &line[..line.ceil_char_boundary(SAMPLED_OF_A_LINE)];
        if !is_comment(line) && !line.contains(SIGNATURE) {
            sample.push(line.to_string());
            bytes += line.len();
        } else if sample.is_empty() && heading.len() < HEADING_LINES {
            heading.push(line.to_string());
        }
        let enough = bytes >= SAMPLE.0 && sample.len() >= SAMPLE.1 || bytes >= SAMPLED_OF_A_LINE;
        Ok(if enough { Break(()) } else { Continue(()) })
    })?;
    Ok((heading, sample))
}

/// Whether a line is a comment. In `#12,0110`, the sign is part of an id.
pub(super) fn is_comment(line: &str) -> bool {
    let is_row = |rest: &str| {
        let cells = rest.split_once(DELIMITERS);
        cells.is_some_and(|(id, cells)| !id.contains([' ', '=']) && radix_in(cells).is_some())
    };
    line.starts_with("//") || line.strip_prefix('#').is_some_and(|rest| !is_row(rest))
}

/// A line without a comment at its end. The slashes of a path or a URL start none.
pub(super) fn without_comment(line: &str) -> &str {
    let is_path = |before: &str| {
        let cells = before.rsplit(|each: char| each.is_whitespace() || DELIMITERS.contains(&each));
        cells
            .take(1)
            .any(|cell| Radix::Hex.stray(cell).is_some() && Radix::Hex.count(cell) < VECTOR_DIGITS)
    };
    let mut befores = line.match_indices("//").map(|(at, _)| &line[..at]);
    befores.find(|before| !is_path(before)).map_or(line, str::trim_end)
}

/// Both images have the same heading, and a word of hex may happen to be all 0 and 1.
fn exported_radix(sample: &[String], bits: Option<usize>) -> Radix {
    let word = sample.first().map_or("", |line| without_comment(line));
    let is_short = bits.is_some_and(|bits| Radix::Hex.count(word) == bits.div_ceil(4));
    if is_short || Radix::Hex.count(word) > 2 * Radix::Binary.count(word) {
        Radix::Hex
    } else {
        Radix::Binary
    }
}

/// What the rows in `sample` are written in, if they are rows.
///
/// They are rows if a third of the lines hold a vector, so that a faulty file is reported and not
/// taken for names. One such line is enough if it has delimiters, or only 0 and 1. So a single
/// hash in a list of names is still a name.
fn radix_of(sample: &[String]) -> Option<Radix> {
    let lines = sample.iter().map(|line| without_comment(line));
    let rows: Vec<_> = lines.filter_map(|line| Some((line, radix_in(line)?))).collect();
    let binary = rows.iter().filter(|(_, radix)| *radix == Radix::Binary).count();
    let is_no_name = |line: &str| line.contains(DELIMITERS) || Radix::Binary.stray(line).is_none();
    let are_rows =
        3 * rows.len() >= sample.len().max(1) || rows.iter().any(|(line, _)| is_no_name(line));
    are_rows.then_some(if 2 * binary >= rows.len() { Radix::Binary } else { Radix::Hex })
}

/// What the vector in a line is written in, if it holds one: in a word, or in a run of fields.
fn radix_in(line: &str) -> Option<Radix> {
    if Radix::Hex.count(line) < VECTOR_DIGITS {
        return None;
    }
    let longest = |radix: Radix| radix.words(line).map(|word| word.digits).max().unwrap_or(0);
    let run = |digits: fn(&str) -> Option<usize>| {
        let add = |sum: &mut usize, field| {
            *sum = digits(field).map_or(0, |digits| *sum + digits);
            Some(*sum)
        };
        fields(line).scan(0, add).any(|sum| sum >= VECTOR_DIGITS)
    };
    let bits = |field: &str| match Radix::Binary.stray(field) {
        None => Some(Radix::Binary.count(field)),
        Some(_) => {
            field.parse::<f32>().is_ok_and(|bit| bit == 0.0 || bit.abs() == 1.0).then_some(1)
        }
    };
    let byte = |field: &str| is_byte(Radix::Hex.bare(field)).then_some(2);
    // As hex, a binary word is longer by its prefix.
    match (longest(Radix::Binary), longest(Radix::Hex)) {
        (binary @ VECTOR_DIGITS.., hex) if binary + "0b".len() >= hex => Some(Radix::Binary),
        (_, VECTOR_DIGITS..) => Some(Radix::Hex),
        _ if run(bits) => Some(Radix::Binary),
        _ => run(byte).then_some(Radix::Hex),
    }
}

fn is_byte(text: &str) -> bool {
    text.len() == 2 && Radix::Hex.count(text) == 2
}
