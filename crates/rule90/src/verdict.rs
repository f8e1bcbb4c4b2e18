//! What codebooks' answers are held to. The rules are in [`rule90_core::verdict`].

pub(crate) use rule90_core::verdict::*;
use rule90_core::{Contenders, Expansion, Steps, bits};

use crate::limits::MAX_SEED_BITS;
use crate::search::Wanted;
use crate::{Codebook, Hypervector};

/// The standard for products of one item from each of `books`.
pub(crate) fn standard(books: &[Codebook]) -> Standard {
    let mut codes: Vec<_> = books.iter().filter_map(Codebook::code).collect();
    codes.dedup();
    let independent = Standard::new(books[0].dim(), books.iter().map(Codebook::len));
    codes.into_iter().fold(independent, |standard, code| {
        standard.allowing_for(code, &mut vec![0; Standard::scratch_words(code)])
    })
}

/// The matches that a scan has to bring back for a verdict.
pub(crate) fn contenders(standard: &Standard) -> Wanted {
    Wanted { slack: standard.slack(), ..Wanted::nearest(Contenders::MOST) }
}

/// The expansion that stored vectors came from, if they did. They have its tails all the same.
pub(crate) fn recognize(vectors: &Hypervector) -> Option<Expansion> {
    let dim = vectors.dim();
    let samples =
        || (0..vectors.len()).step_by(vectors.len().div_ceil(8).max(1)).map(|at| vectors.row(at));
    let first = samples().next_back()?;
    let mut expected = vec![0; vectors.stride()];
    // Most lengths fail on the first cells of row 1.
    let plausible = |&cells: &usize| {
        let broken =
            bits::window(first, cells + 1) ^ bits::window(first, 0) ^ bits::window(first, 2);
        broken & bits::low_mask(cells - 2) == 0
    };
    let lengths = (3..=(dim / 2).min(MAX_SEED_BITS)).filter(plausible).take(16);
    let mut codes = lengths.flat_map(|seed_bits| {
        [Steps::Consecutive, Steps::PowersOfTwo].map(|steps| Expansion { seed_bits, dim, steps })
    });
    codes.find(|code| {
        samples().all(|row| {
            let mut seed = row[..code.seed_words()].to_vec();
            bits::truncate(&mut seed, code.seed_bits);
            code.expand(&seed, &mut expected);
            expected == row
        })
    })
}
