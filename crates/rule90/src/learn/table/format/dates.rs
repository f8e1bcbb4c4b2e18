//! Dates and times as people and spreadsheets write them, in seconds since 1970 or since midnight.

use jiff::civil::{Date, ISOWeekDate, Time, Weekday, date};
use jiff::fmt::temporal::Pieces;
use serde::{Deserialize, Serialize};

const DAY: f64 = 86_400.0;
const DECADE: f64 = 3652.0 * DAY;
/// Where the years of two digits may pass from this century to the last, the usual place first.
const PIVOTS: [i8; 5] = [50, 30, 70, 10, 90];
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

/// How a column wrote its dates in training.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Calendar {
    pub first: Option<First>,
    /// Years of two digits from this one on are before 2000. There is none until they show it.
    pub pivot: Option<i8>,
}

impl Calendar {
    /// Settles what is still open, as far as these cells show it.
    pub fn settle<'a, Cells: Iterator<Item = &'a str>>(&mut self, cells: impl Fn() -> Cells) {
        let usual = spans(cells(), PIVOTS[0]);
        if self.first.is_none() {
            // Days that are taken for years scatter the dates over decades, but so do monthly dates.
            // So a long span only rules out the year, which seldom comes first.
            let [day, month, year] = usual;
            let fitting =
                [day, month, year.filter(|&year| year < day.or(month).unwrap_or(year) + DECADE)];
            let mut fitting = [First::Day, First::Month, First::Year]
                .into_iter()
                .zip(fitting)
                .filter(|each| each.1.is_some());
            self.first = fitting.next().filter(|_| fitting.next().is_none()).map(|each| each.0);
        }
        // The century changes where no dates lie.
        let reading = self.first.map_or(0, |first| first as usize);
        if self.pivot.is_none() && usual[reading].is_some_and(|span| span > 5.0 * DECADE) {
            let span = |pivot| spans(cells(), pivot)[reading];
            self.pivot = PIVOTS
                .into_iter()
                .min_by_key(|&pivot| span(pivot).map_or(i64::MAX, |span| span as i64));
        }
    }

    /// The readings of a cell that looks like a date or a time. There may be none, as for 30 February.
    pub fn read(&self, cell: &str) -> Option<Readings> {
        read(cell, self.pivot.unwrap_or(PIVOTS[0]))
    }
}

/// The time from the first date to the last with each part [`First`], where all can be read so.
fn spans<'a>(cells: impl Iterator<Item = &'a str>, pivot: i8) -> Readings {
    let mut ranges = [Some((f64::MAX, f64::MIN)); 3];
    for readings in cells.filter_map(|cell| read(cell, pivot)).filter(|each| *each != [None; 3]) {
        for (range, time) in ranges.iter_mut().zip(readings) {
            *range = range.zip(time).map(|((low, high), time)| (low.min(time), high.max(time)));
        }
    }
    ranges.map(|range| range.map(|(low, high)| (high - low).max(0.0)))
}

fn read(cell: &str, pivot: i8) -> Option<Readings> {
    (cell.len() <= 80 && cell.bytes().any(|byte| byte.is_ascii_digit())).then_some(())?;
    if let Ok(iso) = Pieces::parse(cell) {
        let time = iso.time().unwrap_or_default().duration_since(Time::MIN).as_secs_f64();
        let offset = iso.to_numeric_offset().map_or(0, |offset| offset.seconds());
        return Some([Some(midnight(iso.date()) - f64::from(offset) + time); 3]);
    }
    let cell = cell.to_lowercase();
    let Some(colon) = cell.find(':') else { return days(&cell, pivot) };
    let day = cell[..colon].trim_end_matches(|each: char| each.is_ascii_digit());
    let time = clock(&cell[day.len()..]);
    if day.is_empty() {
        return Some([Some(time?); 3]);
    }
    let day = day.trim_end().trim_end_matches(" at").trim_end_matches(['t', '+', ' ']);
    // Durations are written so in Python and by pandas.
    if let Some((count, "day" | "days")) = day.trim_end_matches(',').split_once(' ') {
        return Some([Some(f64::from(count.parse::<i32>().ok()?) * DAY + time?); 3]);
    }
    Some(days(day, pivot)?.map(|midnight| Some(midnight? + time?)))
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
    /// A day of the year.
    Ordinal(i16),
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
            3 => Some(Part::Ordinal(digits.parse().ok()?)),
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
fn days(text: &str, pivot: i8) -> Option<Readings> {
    use Part::{Month, Ordinal, Short, Week, Word, Year};
    let words =
        text.split([' ', '\u{a0}', '/', '-', '.', ',', '_', '年', '月', '日']).flat_map(|word| {
            // The month may touch its neighbours, as in 04jan2023.
            let (day, rest) = word.split_at(word.find(char::is_alphabetic).unwrap_or(0));
            let (month, year) = rest.split_at(rest.find(char::is_numeric).unwrap_or(rest.len()));
            if named(month, MONTHS).is_some() { [day, month, year] } else { [word, "", ""] }
        });
    let words = words.filter(|word| !word.is_empty() && named(word, WEEKDAYS).is_none());
    let parts: Vec<_> = words.map(part).collect::<Option<_>>()?;
    let day = |year, month, day| Date::new(year, month, day).ok().map(midnight);
    let week = |year, week, day| {
        let day = Weekday::from_monday_one_offset(day).ok()?;
        Some(midnight(ISOWeekDate::new(year, week, day).ok()?.date()))
    };
    let century = |year: i8| i16::from(year) + if year < pivot { 2000 } else { 1900 };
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
        [Year(y @ 1800..2200), Ordinal(d @ 1..=366)] => {
            day(y, 1, 1).map(|first| first + f64::from(d - 1) * DAY)
        }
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
        // These have no year, the month in another language, or a time that is not read here.
        [Year(1800..2200), Short(1..=12, true), Short(1..=31, true), Short(..), ..]
        | [Short(..), Month(_)]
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
