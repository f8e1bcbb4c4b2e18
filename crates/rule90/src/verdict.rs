//! What codebooks' answers are held to. The rules are in [`rule90_core::verdict`].

use rule90_core::Contenders;
pub(crate) use rule90_core::verdict::*;

use crate::Codebook;
use crate::search::Wanted;

/// The standard for products of one item from each of `books`.
pub(crate) fn standard(books: &[Codebook]) -> Standard {
    standard_among(books, Standard::new(books[0].dim(), books.iter().map(Codebook::len)))
}

/// Makes a standard for independent bits as strict as what `books` hold demands.
pub(crate) fn standard_among(books: &[Codebook], independent: Standard) -> Standard {
    let mut codes: Vec<_> = books.iter().filter_map(Codebook::code).collect();
    codes.dedup();
    let standard = codes.into_iter().fold(independent, |standard, code| {
        standard.allowing_for(code, &mut vec![0; Standard::scratch_words(code)])
    });
    books.iter().fold(standard, |standard, book| match book.pair_distances() {
        Some((mean, spread)) => standard.allowing_for_likeness(mean, spread, book.len() > 1),
        None => standard,
    })
}

/// The matches that a scan has to bring back for a verdict.
pub(crate) fn contenders(standard: &Standard) -> Wanted {
    Wanted { slack: standard.slack(), ..Wanted::nearest(Contenders::MOST) }
}
