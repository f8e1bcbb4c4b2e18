//! Numbers as people and spreadsheets write them.

/// The mark before a number's decimals.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Decimal {
    /// 1,234.5
    Point,
    /// 1.234,5
    Comma,
}
named!(Decimal, "decimal mark", { Point = "point", Comma = "comma" });

/// Whether a cell says that there is no value.
pub(super) fn is_missing(cell: &str) -> bool {
    const WORDS: [&str; 10] = ["", "na", "n/a", "#n/a", "nan", "null", "?", "-", "–", "—"];
    WORDS.iter().any(|word| cell.eq_ignore_ascii_case(word))
}

/// The number in a cell, if it reads as one with this decimal mark. It may have grouped digits, a
/// currency sign, a percent sign, or the brackets of a negative amount.
pub(super) fn parse(cell: &str, decimal: Decimal) -> Option<f64> {
    let (mark, grouping) = if decimal == Decimal::Point { ('.', ',') } else { (',', '.') };
    if !cell.bytes().any(|byte| char::from(byte) == grouping)
        && let Ok(plain) = cell.parse()
    {
        return Some(plain);
    }
    if let Some(truth) = ["false", "true"].iter().position(|word| cell.eq_ignore_ascii_case(word)) {
        return Some(truth as f64);
    }
    let bare =
        |text| str::trim_matches(text, |each: char| each.is_whitespace() || "$€£¥₹".contains(each));
    let text = bare(cell);
    let (text, percent) = text.strip_suffix('%').map_or((text, false), |rest| (rest, true));
    let negated = text.strip_prefix(['-', '−']).or_else(|| text.strip_suffix('-'));
    let negated = negated.or_else(|| text.strip_prefix('(')?.strip_suffix(')'));
    let text = bare(negated.or(text.strip_prefix('+')).unwrap_or(text));

    let (whole, fraction) = text.split_once(mark).unwrap_or((text, ""));
    let groups: Vec<_> =
        whole.split([grouping, ' ', '\u{a0}', '\u{202f}', '\u{2009}', '\'', '’']).collect();
    if let [first, middle @ .., last] = &groups[..] {
        // Groups of two in the middle are the Indian way.
        let grouped = (1..=3).contains(&first.len())
            && !first.starts_with('0')
            && middle.iter().all(|group| matches!(group.len(), 2 | 3))
            && last.len() == 3;
        grouped.then_some(())?;
    }
    let digits = groups.concat() + if text.contains(mark) { "." } else { "" } + fraction;
    let digits = Some(digits).filter(|digits| !digits.starts_with(['+', '-']))?;
    let value: f64 = if percent { digits + "e-2" } else { digits }.parse().ok()?;
    Some(if negated.is_some() { -value } else { value })
}

/// The number in a cell, if it reads as one with either decimal mark.
pub(super) fn parse_either(cell: &str) -> Option<f64> {
    parse(cell, Decimal::Point).or_else(|| parse(cell, Decimal::Comma))
}

/// The only decimal mark that a cell can be read with, if there is just one.
pub(super) fn evidence(cell: &str) -> Option<Decimal> {
    cell.contains(['.', ',']).then_some(())?;
    match (parse(cell, Decimal::Point), parse(cell, Decimal::Comma)) {
        (Some(_), None) => Some(Decimal::Point),
        (None, Some(_)) => Some(Decimal::Comma),
        _ => None,
    }
}
