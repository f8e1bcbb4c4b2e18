//! Numbers as people and spreadsheets write them.

use serde::{Deserialize, Serialize};

/// The mark before a number's decimals.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Decimal {
    /// 1,234.5
    Point,
    /// 1.234,5
    Comma,
}
named!(Decimal, "decimal mark", { Point = "point", Comma = "comma" });

/// How a column wrote its numbers in training. It decides whether `1,234` has decimals.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Notation {
    pub mark: Option<Decimal>,
    /// Whether the mark came from a file with semicolons, or would go with one.
    pub semicolons: bool,
    /// The largest size of a number.
    pub largest: f64,
    /// What may follow a number, such as `kg`.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub unit: String,
}

impl Notation {
    /// A cell without its unit.
    pub fn bare<'a>(&self, cell: &'a str) -> &'a str {
        cell.strip_suffix(self.unit.trim_start()).map_or(cell, str::trim_end)
    }

    /// The mark to read a cell with that could have decimals or thousands. `semicolons` says
    /// whether its file has them, if it is in a file.
    pub fn mark_for(&self, cell: &str, semicolons: Option<bool>) -> Option<Decimal> {
        let (own, other) = match cell.contains(',') {
            true => (Decimal::Comma, Decimal::Point),
            false => (Decimal::Point, Decimal::Comma),
        };
        if self.mark.is_some() && semicolons.is_none_or(|has| has == self.semicolons) {
            return self.mark;
        }
        let is_plain =
            own == Decimal::Point && semicolons != Some(true) && self.mark != Some(other);
        let too_large =
            |thousands: f64| self.largest > 0.0 && thousands.abs() > 10.0 * self.largest;
        (is_plain || parse(cell, other).is_some_and(too_large)).then_some(own)
    }
}

/// What a cell's text says by itself.
pub enum Reading {
    /// A number, and the decimal mark that it shows if it shows one.
    Number(f64, Option<Decimal>),
    /// `1,234` or `1.234`.
    Ambiguous,
}

/// What a cell says by itself, if it is a number.
pub fn read(cell: &str) -> Option<Reading> {
    let with_point = parse(cell, Decimal::Point);
    // To read it twice would take several times as long, and thousands have three digits.
    match cell.bytes().rev().position(|byte| matches!(byte, b'.' | b',')) {
        None => with_point.map(|number| Reading::Number(number, None)),
        Some(after) => {
            let digits = cell[cell.len() - after..].bytes().take_while(u8::is_ascii_digit).count();
            let settled = with_point.is_some() && digits != 3;
            match (with_point, if settled { None } else { parse(cell, Decimal::Comma) }) {
                (Some(_), Some(_)) => Some(Reading::Ambiguous),
                (Some(number), None) => Some(Reading::Number(number, Some(Decimal::Point))),
                (None, Some(number)) => Some(Reading::Number(number, Some(Decimal::Comma))),
                (None, None) => None,
            }
        }
    }
}

/// The number in a cell, if it reads as one with this decimal mark. It may have grouped digits, a
/// currency sign, a percent sign, or the brackets of a negative amount.
pub fn parse(cell: &str, decimal: Decimal) -> Option<f64> {
    let (mark, grouping) = if decimal == Decimal::Point { ('.', ',') } else { (',', '.') };
    if !cell.bytes().any(|byte| char::from(byte) == grouping)
        && let Ok(plain) = cell.parse()
    {
        return Some(plain);
    }
    if let Some(truth) = ["false", "true"].iter().position(|word| cell.eq_ignore_ascii_case(word)) {
        return Some(truth as f64);
    }
    cell.bytes().any(|byte| byte.is_ascii_digit()).then_some(())?;
    let bare =
        |text| str::trim_matches(text, |each: char| each.is_whitespace() || "$€£¥₹".contains(each));
    let text = bare(cell);
    let (text, percent) = text.strip_suffix('%').map_or((text, false), |rest| (rest, true));
    let negated = text.strip_prefix(['-', '−']).or_else(|| text.strip_suffix('-'));
    let negated = negated.or_else(|| text.strip_circumfix('(', ')'));
    let text = bare(negated.or(text.strip_prefix('+')).unwrap_or(text));

    let (whole, fraction) = text.split_once(mark).unwrap_or((text, ""));
    let groups: Vec<_> =
        whole.split([grouping, ' ', '\u{a0}', '\u{202f}', '\u{2009}', '\'', '’']).collect();
    if let [first, middle @ .., last] = &groups[..] {
        // Groups of two in the middle are the Indian way.
        let grouped = (1..=3).contains(&first.len())
            && !first.starts_with('0')
            && middle.iter().all(|group| matches!(group.len(), 2 | 3))
            && last.len() == 3
            && last.bytes().all(|byte| byte.is_ascii_digit());
        grouped.then_some(())?;
    }
    let digits = groups.concat() + if text.contains(mark) { "." } else { "" } + fraction;
    let digits = Some(digits).filter(|digits| !digits.starts_with(['+', '-']))?;
    let value: f64 = if percent { digits + "e-2" } else { digits }.parse().ok()?;
    Some(if negated.is_some() { -value } else { value })
}

/// The number in a cell, if it reads as one with either decimal mark.
pub fn parse_either(cell: &str) -> Option<f64> {
    parse(cell, Decimal::Point).or_else(|| parse(cell, Decimal::Comma))
}

/// The only decimal mark that a cell can be read with, if there is just one.
pub fn evidence(cell: &str) -> Option<Decimal> {
    cell.contains(['.', ',']).then_some(())?;
    match read(cell)? {
        Reading::Number(_, mark) => mark,
        Reading::Ambiguous => None,
    }
}
