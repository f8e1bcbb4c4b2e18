//! Categories, which are kept as hashes. Two spellings are one category unless training had both.

use foldhash::HashMap;
use rule90_core::seeds;
use serde::{Deserialize, Serialize};
use twox_hash::XxHash3_64;
use unicode_normalization::UnicodeNormalization;

use super::dates::Calendar;
use super::numbers::{self, Reading};
use super::{dates, is_missing};
use crate::learn::fold;
use crate::learn::table::data::Cell;

/// A cell of a category. Its bits are a NaN, so that every cell that was read is an `f64`, and a
/// column that has held only blanks can still turn out to hold numbers.
///
/// The lowest 32 bits are the key, which all spellings share. Then come 18 that tell the spellings
/// apart, and one that says whether it is a word for "missing".
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Category(u64);

impl Category {
    const NAN: u64 = 0x7ff8 << 48;
    const MISSING: u64 = 1 << 50;

    fn pack(key: u64, spelling: u64, missing: bool) -> Self {
        let missing = if missing { Self::MISSING } else { 0 };
        Self(missing | spelling >> 46 << 32 | key & 0xffff_ffff)
    }

    pub fn of(cell: Cell) -> Self {
        let text = match cell {
            Cell::Text(text) if !text.is_empty() => text,
            Cell::Number(number) | Cell::Date(number) if !number.is_nan() => {
                return Self::pack(number_code(number), number_code(number), false);
            }
            _ => return Self::pack(number_code(f64::NAN), 0, true),
        };
        let (spelling, missing) = (text_code(text), is_missing(text));
        let number = match numbers::read(text) {
            _ if missing => None,
            _ if plain_number(text).is_some() => return Self::pack(spelling, spelling, false),
            Some(Reading::Number(number, _)) => Some(number),
            _ => Calendar::default().read(text).and_then(dates::only),
        };
        let key = number.map_or_else(|| caseless_code(text), number_code);
        Self::pack(key, spelling, missing)
    }

    /// The cell as models of file formats 1 and 2 know it, with its case.
    pub fn verbatim(cell: Cell) -> Self {
        match cell {
            Cell::Text(text) => Self::pack(text_code(text), 0, false),
            Cell::Number(number) | Cell::Date(number) => Self::pack(number_code(number), 0, false),
        }
    }

    pub fn from_value(value: f64) -> Self {
        Self(value.to_bits() & !Self::NAN)
    }

    pub fn value(self) -> f64 {
        f64::from_bits(self.0 | Self::NAN)
    }

    fn key(self) -> u32 {
        self.0 as u32
    }

    fn is_missing(self) -> bool {
        self.0 & Self::MISSING != 0
    }
}

/// What training has settled about the spellings in a column.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Spellings {
    /// Spellings that are categories of their own, since training had another one too. Sorted.
    apart: Vec<Category>,
    /// The keys of words for "missing" that are categories here, as `NA` is among regions.
    literal: Vec<u32>,
    /// Whether the column has had a code such as `EU`.
    has_codes: bool,
    /// While the column has had few values: how many were numbers or dates, and how many were not.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub votes: Option<[usize; 2]>,
}

impl Spellings {
    pub fn with_votes(votes: Option<[usize; 2]>) -> Self {
        Self { votes, ..Self::default() }
    }

    /// The number that a category's features come from.
    pub fn code(&self, category: Category) -> u64 {
        if self.apart.binary_search(&category).is_ok() {
            seeds::stream(category.0, 0)
        } else if category.is_missing() && !self.literal.contains(&category.key()) {
            number_code(f64::NAN)
        } else {
            category.key().into()
        }
    }

    pub fn notice_codes<'a>(&mut self, mut texts: impl Iterator<Item = &'a str>) {
        let is_code = |text: &str| {
            (2..=4).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_uppercase())
        };
        self.has_codes = self.has_codes || texts.any(|text| is_code(text) && !is_missing(text));
    }

    /// Sets apart what `new` cells spell otherwise than each other or the `known` ones. A spelling
    /// that was known, or else the commonest, stands for those that training never had.
    pub fn learn(&mut self, known: impl Iterator<Item = f64>, new: &[f64]) {
        let mut counts: HashMap<_, (bool, usize)> = HashMap::default();
        known.for_each(|cell| counts.entry(Category::from_value(cell)).or_default().0 = true);
        new.iter().for_each(|&cell| counts.entry(Category::from_value(cell)).or_default().1 += 1);
        counts.retain(|category, _| self.apart.binary_search(category).is_err());

        let [blank, na, plus, minus] =
            ["", "NA", "+", "-"].map(|text| Category::of(Cell::Text(text)));
        let words = counts.keys().filter(|each| each.is_missing()).map(|each| each.key());
        let mut words = Vec::from_iter(words.filter(|key| !self.literal.contains(key)));
        words.sort_unstable();
        words.dedup();
        let has_plus = counts.contains_key(&plus);
        let is_code = |key| key == na.key() && self.has_codes || key == minus.key() && has_plus;
        let is_literal = |&&key: &&u32| key != blank.key() && (words.len() > 1 || is_code(key));
        self.literal.extend(words.iter().filter(is_literal));

        let mut spellings = Vec::from_iter(counts);
        spellings.sort_unstable_by_key(|&(category, count)| (category.key(), count, category));
        let others = spellings.array_windows().filter(|[a, b]| a.0.key() == b.0.key());
        self.apart.extend(others.map(|[other, _]| other.0));
        self.apart.sort_unstable();
    }
}

fn plain_number(text: &str) -> Option<f64> {
    match text {
        "" => Some(f64::NAN),
        _ if text.eq_ignore_ascii_case("true") => Some(1.0),
        _ if text.eq_ignore_ascii_case("false") => Some(0.0),
        _ => text.parse().ok(),
    }
}

/// 1, 1.0 and "1" are one spelling. So are texts that differ only in their blanks or Unicode form.
fn text_code(text: &str) -> u64 {
    // Floating point would round neighbouring identifiers to one number.
    if let Ok(whole) = text.parse::<i128>()
        && whole as f64 as i128 != whole
    {
        return XxHash3_64::oneshot(&whole.to_le_bytes());
    }
    match plain_number(text) {
        Some(number) => number_code(number),
        None if fold::is_plain(text) => XxHash3_64::oneshot(text.as_bytes()),
        None => XxHash3_64::oneshot(fold::tidy(text.nfkc()).as_bytes()),
    }
}

fn caseless_code(text: &str) -> u64 {
    let mut folded = fold::key(text);
    // Turkish pairs I with ı and İ with i.
    if !folded.is_ascii() {
        folded = folded.replace('ı', "i").replace("i\u{307}", "i");
    }
    XxHash3_64::oneshot(folded.as_bytes())
}

fn number_code(number: f64) -> u64 {
    seeds::stream(if number.is_nan() { !0 } else { (number + 0.0).to_bits() }, 0)
}
