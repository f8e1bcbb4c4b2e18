//! Vectors as text: on each line a word of 0 and 1 or of hex, and perhaps an id.

mod digits;
mod form;
mod ids;

use std::ops::ControlFlow::Continue;

use self::digits::{DELIMITERS, Radix, VECTOR_DIGITS, Word, fields, is_separator};
pub(super) use self::form::Form;
use self::form::{Dialect, is_comment, without_comment};
use self::ids::Ids;
use super::{BitZero, Contents, Input, Object, Reading, text};
use crate::runtime::memory;
use crate::{BitOrder, Codebook, Error, Hypervector, Result, Setting, limits};

/// A table can have so many lines of title and header.
const MAX_PREAMBLE: usize = 16;

/// The vectors of a text, or their codebook if they have ids.
pub(super) fn read(contents: &Contents, form: &Form, reading: &Reading) -> Result<Input> {
    let (mut preamble, mut rows) = (Vec::new(), None::<Rows>);
    text::each_line(contents, |line, number| {
        if let Some(rows) = &mut rows {
            rows.push(line, number)?;
        } else if let Some(line) = form.content(line) {
            match form.words(line).min_by_key(|word| std::cmp::Reverse(word.digits)) {
                Some(word) if word.digits >= form.least_digits => {
                    form.check_preamble(&preamble, line, &word)?;
                    rows.insert(Rows::new(form, reading, &word, number)?).push(line, number)?;
                }
                _ if preamble.len() < MAX_PREAMBLE && line.len() <= limits::MAX_NAME_BYTES => {
                    preamble.push((line.to_string(), number));
                }
                _ => {
                    let first = preamble.first().map(|(line, number)| (&**line, *number));
                    return Err(form.no_row(first.unwrap_or((line, number))));
                }
            }
        }
        Ok(Continue(()))
    })?;
    match (rows, preamble.first()) {
        (Some(rows), _) => rows.finish(),
        (_, Some((line, number))) => Err(form.no_row((line, *number))),
        _ => Err(invalid!("there are no rows of {} in it", form.radix.name())),
    }
}

impl Form {
    /// A line without its comment, if anything is left.
    fn content<'a>(&self, line: &'a str) -> Option<&'a str> {
        let line = match self.dialect {
            Dialect::Fps if line.starts_with('#') => "",
            Dialect::Fps => line,
            _ if is_comment(line) => "",
            _ => without_comment(line),
        };
        Some(line).filter(|line| !line.chars().all(is_separator))
    }

    /// The words of a line that can be its vector.
    fn words<'a>(&self, line: &'a str) -> impl Iterator<Item = Word<'a>> {
        let dialect = self.dialect;
        self.radix.words(line).filter(move |word| match dialect {
            Dialect::Verilog => word.place.len() == line.len(),
            Dialect::Fps => word.place.start == 0,
            Dialect::Plain => true,
        })
    }

    /// Fails unless the lines before the `first` row are the titles and the header of a table. Rows
    /// without ids go by their position, so no line before them is passed over.
    fn check_preamble(&self, lines: &[(String, usize)], first: &str, word: &Word) -> Result<()> {
        let outside = [&first[..word.place.start], &first[word.place.end..]].concat();
        let delimiter = DELIMITERS.into_iter().chain([' ']).find(|&each| outside.contains(each));
        let has_id = self.dialect == Dialect::Plain && !outside.chars().all(is_separator);
        // A column may well be named `ecfp2048`, but half a word is a faulty row.
        let is_numeric = |field: &str| {
            let digits = self.radix.count(field);
            2 * digits >= word.digits.min(VECTOR_DIGITS) && 4 * digits > 3 * field.len()
        };
        for (at, (line, number)) in lines.iter().enumerate() {
            let cells = line.split(|each| Some(each) == delimiter).filter(|cell| !cell.is_empty());
            if !has_id || fields(line).any(is_numeric) {
                return Err(self.no_row((line, *number)));
            }
            // A line of several cells is the header, so a row has to follow it.
            if let Some((next, number)) = lines.get(at + 1)
                && cells.count() > 1
            {
                return Err(self.no_row((next, *number)));
            }
        }
        Ok(())
    }

    /// The error for a line that should hold a row.
    fn no_row(&self, (line, number): (&str, usize)) -> Error {
        // Beside an id, the fault is in the field that has the most digits.
        let likeliest = fields(line).max_by_key(|field| self.radix.count(field));
        let faulty = likeliest.filter(|field| self.radix.count(field) > "2048".len());
        let stray = faulty.and_then(|field| self.radix.stray(self.radix.bare(field)));
        let fault = match stray.or_else(|| self.radix.stray(line)) {
            Some(stray) => format!("{stray:?}"),
            None => format!("only {} digits", self.radix.count(line)),
        };
        let message = format!(
            "line {number} has {fault}, where a row is one unbroken word of {}, and a comment starts \
             with // or #",
            self.radix.name()
        );
        match self.dialect {
            Dialect::Plain => Setting::Lines.needed(message),
            _ => Error::Invalid(message),
        }
    }

    /// Where bit 0 is: as the format has it, or else as the caller says.
    fn order(&self, reading: &Reading) -> Result<BitZero> {
        let (order, setting) = match (self.dialect, self.radix) {
            (Dialect::Verilog, _) => return Ok(BitZero::Last),
            (Dialect::Fps, _) => return Ok(BitZero::Little),
            (_, Radix::Binary) => {
                (reading.order_among(&[BitZero::First, BitZero::Last]), Setting::BinaryOrder)
            }
            (_, Radix::Hex) => (reading.bit_order.first().copied(), Setting::HexOrder),
        };
        let radix = self.radix.name();
        order
            .ok_or_else(|| setting.needed(format!("its rows of {radix} do not say where bit 0 is")))
    }
}

/// The rows so far. They all look like the first.
struct Rows<'a> {
    form: &'a Form,
    order: BitZero,
    dim: usize,
    digits: usize,
    first_number: usize,
    /// Whether the word comes before any id.
    leads: bool,
    count: usize,
    packed: Vec<u8>,
    ids: Ids,
}

impl<'a> Rows<'a> {
    fn new(form: &'a Form, reading: &Reading, first: &Word, first_number: usize) -> Result<Self> {
        let (order, digits) = (form.order(reading)?, first.digits);
        let dim = match form.radix {
            Radix::Binary => digits,
            Radix::Hex => form.bits().or(reading.dim).unwrap_or(4 * digits),
        };
        limits::check_dim(dim)?;
        let whole_bytes = digits == 2 * dim.div_ceil(8);
        let whole_digits = digits == dim.div_ceil(4) && order != BitZero::Little;
        require!(
            form.radix == Radix::Binary || whole_bytes || whole_digits,
            "line {first_number} has {digits} hex digits, where {dim} bits take {} bytes",
            dim.div_ceil(8)
        );
        let (leads, packed, ids) = (first.place.start == 0, Vec::new(), Ids::default());
        Ok(Self { form, order, dim, digits, first_number, leads, count: 0, packed, ids })
    }

    #[inline]
    fn push(&mut self, line: &str, number: usize) -> Result<()> {
        if line.len() != self.digits || !self.pack(line)? {
            let Some(line) = self.form.content(line) else { return Ok(()) };
            let sides = self.pack_beside_id(line, number)?;
            self.ids.push(self.count, sides, number)?;
        }
        self.count += 1;
        Ok(())
    }

    /// Packs the word in `line`, and returns what stands on each side of it.
    fn pack_beside_id<'l>(&mut self, line: &'l str, number: usize) -> Result<[&'l str; 2]> {
        let Self { form, digits, first_number, .. } = *self;
        // Most lines have it at the same end as the first, and need not be searched.
        let sides = if self.leads {
            line.split_at_checked(digits).filter(|(_, id)| id.starts_with(is_separator))
        } else {
            let parts = line.len().checked_sub(digits).and_then(|at| line.split_at_checked(at));
            parts.filter(|(id, _)| id.ends_with(is_separator)).map(|(id, word)| (word, id))
        };
        if let Some((word, id)) = sides
            && form.dialect != Dialect::Verilog
            && (id.len() <= digits || form.dialect == Dialect::Fps)
            && self.pack(word)?
        {
            return Ok(if self.leads { ["", id] } else { [id, ""] });
        }

        let mut fitting = form.words(line).filter(|word| word.digits == digits);
        let Some(word) = fitting.next() else {
            let longest = form.words(line).map(|word| word.digits).max().unwrap_or(0);
            let is_whole =
                fields(line).all(|field| form.radix.count(field) <= longest + "0x".len());
            return Err(if longest > 0 && is_whole {
                invalid!("line {number} has {longest} digits, and line {first_number} has {digits}")
            } else {
                form.no_row((line, number))
            });
        };
        require!(
            fitting.next().is_none(),
            "line {number} has two words of {digits} digits: keep one vector a line, in one word"
        );
        self.pack(&word.text.replace('_', ""))?;
        Ok([&line[..word.place.start], &line[word.place.end..]])
    }

    /// Packs `word` as the next row, and says whether it was all digits.
    #[inline]
    fn pack(&mut self, word: &str) -> Result<bool> {
        let each = self.dim.div_ceil(8);
        let start = self.count * each;
        memory::reserve(&mut self.packed, each)?;
        self.packed.resize(start + each, 0);
        Ok(self.form.radix.pack(word.as_bytes(), self.order, &mut self.packed[start..]))
    }

    fn finish(self) -> Result<Input> {
        let Self { form, count, dim, .. } = self;
        if let Some(stated) = form.setting::<usize>("COUNT") {
            verify!(stated == count, "it has {count} rows, but its heading says COUNT = {stated}");
        }
        let order = match (form.radix, self.order) {
            (Radix::Hex, BitZero::First | BitZero::Big) => BitOrder::Big,
            _ => BitOrder::Little,
        };
        let packed = &self.packed[..count * dim.div_ceil(8)];
        let (vectors, dirty) = Hypervector::read_packed(&packed, dim, order)?;
        require!(
            !dirty,
            "a padding bit after the {dim} bits of a row is 1: check the bit order and the dimension"
        );
        let Some(names) = self.ids.names(count)? else {
            return Ok(Input::Rows(vectors, form.growth()));
        };
        Ok(Input::Saved(Object::Codebook(Codebook::from_vectors(vectors)?.with_names(names)?)))
    }
}
