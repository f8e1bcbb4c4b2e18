//! What codebooks' answers are held to. The rules are in [`rule90_core::verdict`], but for those
//! that tell [`strangers()`] from copies of stored vectors.

mod flips;
mod spacing;
mod strangers;

pub(crate) use rule90_core::verdict::*;
use rule90_core::{Contenders, Match, Rows};
pub(crate) use spacing::Spacing;
pub(crate) use strangers::strangers;

use crate::codebook::{Items, Origin};
use crate::search::Wanted;
use crate::{Codebook, Result};

/// How many of an item's nearest show where a stranger would differ from it.
const NEIGHBOURS: usize = 16;

/// The standard for products of one item from each of `books`.
pub(crate) fn standard(books: &[Codebook]) -> Standard {
    standard_among(books, Standard::new(books[0].dim(), books.iter().map(Codebook::len)))
}

/// Makes a standard for independent bits as strict as what `books` hold demands.
pub(crate) fn standard_among(books: &[Codebook], independent: Standard) -> Standard {
    books.iter().fold(for_expansions(books, independent), |standard, book| {
        if let Some((mean, spread)) = book.pair_distances() {
            standard.allowing_for_likeness(mean, spread, book.len() > 1)
        } else if let Items::Grown { growth, origin: Origin::Given, seeds, .. } = book.items() {
            let code = growth.expansion();
            let scratch = &mut vec![0; Standard::scratch_words(code)];
            standard.allowing_for_seeds(code, Rows::new(seeds, code.seed_words()), scratch)
        } else {
            standard
        }
    })
}

/// Makes it as strict as the heavy tails of any expansions among `books` demand.
fn for_expansions(books: &[Codebook], independent: Standard) -> Standard {
    let mut codes: Vec<_> = books.iter().filter_map(Codebook::code).collect();
    codes.dedup();
    codes.into_iter().fold(independent, |standard, code| {
        standard.allowing_for(code, &mut vec![0; Standard::scratch_words(code)])
    })
}

/// The matches that a scan has to bring back for a verdict.
pub(crate) fn contenders(standard: &Standard) -> Wanted {
    Wanted { slack: standard.slack(), ..Wanted::nearest(Contenders::MOST) }
}

/// For each of `items`, the nearest items that differ from it.
fn neighbours(book: &Codebook, items: &[usize]) -> Result<Vec<Vec<Match>>> {
    let mut nearest = book.search(book.select(items)?.rows(), Wanted::nearest(1 + NEIGHBOURS))?;
    nearest.iter_mut().for_each(|matches| matches.retain(|other| other.distance > 0));
    Ok(nearest)
}
