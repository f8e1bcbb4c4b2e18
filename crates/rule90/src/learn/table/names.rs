//! Finding columns by their names.

use foldhash::HashMap;

use super::data::quoted;
use crate::learn::fold;
use crate::{Error, Result, Setting};

/// What `Weight Kg`, `weight_kg` and `Weight (kg)` share. `x1.2` and `x12` stay apart.
pub(super) fn loose(name: &str) -> String {
    let (folded, mut key) = (fold::key(name), String::new());
    for word in folded.split([' ', '_', '-', '.', '(', ')', '[', ']']) {
        if key.ends_with(char::is_numeric) && word.starts_with(char::is_numeric) {
            key.push('_');
        }
        key += word;
    }
    if key.is_empty() { folded } else { key }
}

/// The place among `names` of each `wanted` name, where it is there.
pub(super) fn look_up(wanted: &[impl AsRef<str>], names: &[String]) -> Result<Vec<Option<usize>>> {
    let (mut found, mut taken) = (vec![None; wanted.len()], vec![false; names.len()]);
    for key in [str::to_owned, fold::key, loose] {
        if !found.contains(&None) {
            break;
        }
        let mut places: HashMap<_, Vec<_>> = HashMap::default();
        for (at, name) in names.iter().enumerate().filter(|&(at, _)| !taken[at]) {
            places.entry(key(name)).or_default().push(at);
        }
        for (name, place) in wanted.iter().zip(&mut found).filter(|(_, place)| place.is_none()) {
            let name = name.as_ref();
            match places.remove(&key(name)).as_deref() {
                Some(&[at]) => (*place, taken[at]) = (Some(at), true),
                Some([a, b, ..]) => {
                    let (a, b) = (a + 1, b + 1);
                    return Err(invalid!("columns {a} and {b} are both named {name:?}"));
                }
                _ => {}
            }
        }
    }
    Ok(found)
}

/// The place among `names` of each `wanted` name.
///
/// The same spelling comes first. Failing that, case does not matter, and then neither do spaces,
/// underscores, hyphens, full stops and brackets.
pub fn find_columns(wanted: &[impl AsRef<str>], names: &[String]) -> Result<Vec<usize>> {
    let found = look_up(wanted, names)?.into_iter().zip(wanted);
    found.map(|(place, name)| place.ok_or_else(|| no_column(name.as_ref(), names, None))).collect()
}

pub(super) fn no_column(name: &str, header: &[impl AsRef<str>], setting: Option<Setting>) -> Error {
    let mut names = Vec::from_iter(header.iter().take(31).map(|each| quoted(each.as_ref())));
    if let Some(last) = names.get_mut(30) {
        *last = "and more".into();
    }
    let known = format!("the header has {}", names.join(", "));
    Error::UnknownColumn { name: name.into(), known, setting }
}

/// The places of a model's columns, by their `wanted` names, or `None` if they go by position.
/// `keyed` says whether each side's names stand for keys that are not text.
pub(super) fn places(
    wanted: &[String],
    names: &[String],
    keyed: [bool; 2],
) -> Result<Option<Vec<usize>>> {
    if wanted == names {
        return Ok(None);
    }
    if keyed.contains(&true) && wanted.len() == names.len() {
        let found = look_up(wanted, names)?;
        let are_positions =
            keyed[1] && names.iter().enumerate().all(|(at, name)| name.parse() == Ok(at));
        if found.iter().all(Option::is_none) || are_positions && found.contains(&None) {
            return Ok(None);
        }
    }
    find_columns(wanted, names).map(Some)
}
