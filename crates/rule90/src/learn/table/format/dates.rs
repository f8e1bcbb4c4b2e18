//! Dates and times as people and spreadsheets write them, in seconds since 1970 or since midnight.

use jiff::civil::{Date, ISOWeekDate, Time, Weekday, date};
use jiff::fmt::temporal::Pieces;
use serde::{Deserialize, Serialize};

const DAY: f64 = 86_400.0;
const MONTHS: &str =
    "january february march april may june july august september october november december";
const WEEKDAYS: &str = "monday tuesday wednesday thursday friday saturday sunday";

/// Which part comes first in a date such as `01/02/03`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum First {
    Day,
    Month,
    Year,
}
named!(First, "part of a date", { Day = "day", Month = "month", Year = "year" });

/// A cell's time with each part [`First`], where that gives a day of the calendar.
pub type Readings = [Option<f64>; 3];

/// The one time that a cell can stand for, if there is just one.
pub fn only(readings: Readings) -> Option<f64> {
    let mut times = readings.into_iter().flatten();
    times.next().filter(|&first| times.all(|time| time == first))
}

/// The part that comes first in all these cells, if only one can.
pub fn settle(cells: impl Iterator<Item = Readings>) -> Option<First> {
    let mut ranges = [Some((f64::MAX, f64::MIN)); 3];
    for readings in cells.filter(|readings| *readings != [None; 3]) {
        for (range, time) in ranges.iter_mut().zip(readings) {
            *range = range.zip(time).map(|((low, high), time)| (low.min(time), high.max(time)));
        }
    }
    // Days that are taken for years scatter the dates over decades.
    let spans = ranges.map(|range| range.map_or(f64::INFINITY, |(low, high)| high - low));
    let longest = spans.into_iter().fold(f64::MAX, f64::min) + 3650.0 * DAY;
    let mut fitting = [First::Day, First::Month, First::Year]
        .into_iter()
        .filter(|&first| spans[first as usize] <= longest);
    fitting.next().filter(|_| fitting.next().is_none())
}

/// The readings of a cell that looks like a date or a time. There may be none, as for 30 February.
pub fn read(cell: &str) -> Option<Readings> {
    (cell.len() <= 80 && cell.bytes().any(|byte| byte.is_ascii_digit())).then_some(())?;
    if let Ok(iso) = Pieces::parse(cell) {
        let time = iso.time().unwrap_or_default().duration_since(Time::MIN).as_secs_f64();
        let offset = iso.to_numeric_offset().map_or(0, |offset| offset.seconds());
        return Some([Some(midnight(iso.date()) - f64::from(offset) + time); 3]);
    }
    let cell = cell.to_lowercase();
    let Some(colon) = cell.find(':') else { return days(&cell) };
    let day = cell[..colon].trim_end_matches(|each: char| each.is_ascii_digit());
    let time = clock(&cell[day.len()..]);
    if day.is_empty() {
        return Some([Some(time?); 3]);
    }
    let day = day.trim_end().trim_end_matches(" at").trim_end_matches(['t', '+', ' ']);
    Some(days(day)?.map(|midnight| Some(midnight? + time?)))
}

fn midnight(day: Date) -> f64 {
    day.duration_since(date(1970, 1, 1)).as_secs_f64()
}

/// A part of a date.
#[derive(Clone, Copy)]
enum Part {
    /// A number of one or two digits, and whether it has two.
    Short(i8, bool),
    Year(i16),
    Month(i8),
    Week(i8),
    Word,
}

/// The place, from 1, of the name among `names` that `word` is, or is short for.
fn named(word: &str, names: &str) -> Option<i8> {
    let place = names.split(' ').position(|name| word.len() >= 3 && name.starts_with(word))?;
    Some(place as i8 + 1)
}

fn part(word: &str) -> Option<Part> {
    let bare = ["st", "nd", "rd", "th"].iter().find_map(|end| word.strip_suffix(end));
    match bare.unwrap_or(word) {
        digits if digits.bytes().all(|byte| byte.is_ascii_digit()) => match digits.len() {
            1 | 2 => Some(Part::Short(digits.parse().ok()?, digits.len() == 2)),
            4 => Some(Part::Year(digits.parse().ok()?)),
            _ => None,
        },
        _ if word.chars().all(char::is_alphabetic) => {
            Some(named(word, MONTHS).map_or(Part::Word, Part::Month))
        }
        _ => Some(Part::Week(word.strip_prefix('w')?.parse().ok()?)),
    }
}

/// The readings of a date in lower case, without a time.
fn days(text: &str) -> Option<Readings> {
    use Part::{Month, Short, Week, Word, Year};
    // Durations are written so in Python and by pandas.
    if let Some((count, "day" | "days")) = text.trim_end_matches(',').split_once(' ') {
        return Some([Some(f64::from(count.parse::<i32>().ok()?) * DAY); 3]);
    }
    let words = text.split([' ', '\u{a0}', '/', '-', '.', ',', '年', '月', '日']);
    let words = words.filter(|word| !word.is_empty() && named(word, WEEKDAYS).is_none());
    let parts: Vec<_> = words.map(part).collect::<Option<_>>()?;
    let day = |year, month, day| Date::new(year, month, day).ok().map(midnight);
    let week = |year, week, day| {
        let day = Weekday::from_monday_one_offset(day).ok()?;
        Some(midnight(ISOWeekDate::new(year, week, day).ok()?.date()))
    };
    // As POSIX has it.
    let century = |year: i8| i16::from(year) + if year < 69 { 2000 } else { 1900 };
    let time = match parts[..] {
        [Year(y), Short(m @ ..=12, _) | Month(m), Short(d @ ..=31, _)]
        | [Short(d, _), Month(m), Year(y)]
        | [Month(m), Short(d, _), Year(y)] => day(y, m, d),
        [Short(d, _), Month(m), Short(y, true)] | [Month(m), Short(d, _), Short(y, true)] => {
            day(century(y), m, d)
        }
        [Month(m), Year(y @ 1800..2200)]
        | [Year(y @ 1800..2200), Short(m @ 1..=12, _) | Month(m)]
        | [Short(m @ 1..=12, _), Year(y @ 1800..2200)] => day(y, m, 1),
        [Year(y), Week(w)] => week(y, w, 1),
        [Year(y), Week(w), Short(d, _)] => week(y, w, d),
        [Short(a @ ..=31, _), Short(b @ ..=31, _), Year(y)] => {
            return Some([day(y, b, a), day(y, a, b), None]);
        }
        // A version such as 1.2.10 is no date.
        [Short(a, padded), Short(b, also), Short(c, true)]
            if text.contains('/') || padded && also =>
        {
            let by_year = day(century(a), b, c).filter(|_| padded);
            let readings = [day(century(c), b, a), day(century(c), a, b), by_year];
            return (readings != [None; 3]).then_some(readings);
        }
        // These have no year, or the month in another language.
        [Short(..), Month(_)]
        | [Month(_), Short(..)]
        | [Short(1..=31, _), Word, .., Year(1800..2200)]
        | [Word, Short(1..=31, _), Year(1800..2200)] => None,
        _ => return None,
    };
    Some([time; 3])
}

/// The seconds in `14:30`, `2:30:15.5 pm` or `14:30 +01:00`.
fn clock(text: &str) -> Option<f64> {
    let end = text.find(|each: char| !each.is_ascii_digit() && !":.,".contains(each));
    let (digits, rest) = text.split_at(end.unwrap_or(text.len()));
    let sixtieths = |text: &str| {
        let whole = text.find(['.', ',']).unwrap_or(text.len());
        text.replace(',', ".").parse().ok().filter(|&value: &f64| whole == 2 && value <= 60.0)
    };
    let (hours, minutes) = digits.split_once(':')?;
    let (minutes, seconds) = minutes.split_once(':').unwrap_or((minutes, "00"));
    let (mut hours, mut zone) = (f64::from(hours.parse::<u16>().ok()?), rest.trim_start());
    for (half, start) in [("am", 0.0), ("a.m.", 0.0), ("pm", 12.0), ("p.m.", 12.0)] {
        if let Some(rest) = zone.strip_prefix(half) {
            (hours, zone) = (hours % 12.0 + start, rest.trim_start());
        }
    }
    let zone = ["z", "utc", "gmt"].iter().find_map(|name| zone.strip_prefix(name)).unwrap_or(zone);
    let offset = match zone.replace(':', "").parse::<i16>() {
        _ if zone.is_empty() => 0,
        Ok(hours) if zone.starts_with(['+', '-']) && zone.len() <= 3 => 60 * hours,
        Ok(both) if zone.starts_with(['+', '-']) => both / 100 * 60 + both % 100,
        _ => return None,
    };
    Some(3600.0 * hours + 60.0 * (sixtieths(minutes)? - f64::from(offset)) + sixtieths(seconds)?)
}
