//! The codebook for small devices, at every SIMD level, against the plain model.

mod plain;

use plain::{Rng, pack, pack_all};
use rule90_core::automaton::Wiring;
use rule90_core::bits::padded_words;
use rule90_core::{Book, Expansion, Items, Level, Match, Steps};

fn expansions() -> [Expansion; 6] {
    let grown = |seed_bits, dim| Expansion { seed_bits, dim, steps: Steps::Consecutive };
    let by_powers = Expansion { steps: Steps::PowersOfTwo, ..grown(107, 900) };
    [grown(37, 513), grown(64, 640), grown(107, 2000), grown(211, 1000), grown(107, 50), by_powers]
}

fn expand(expansion: Expansion, seed: &[bool]) -> Vec<bool> {
    match expansion.steps {
        Steps::Consecutive => plain::expand(seed, expansion.dim),
        Steps::PowersOfTwo => plain::expand_by_powers(seed, expansion.dim),
    }
}

#[test]
fn searches_and_sums_match_the_plain_model() {
    let mut rng = Rng(8);
    for expansion in expansions() {
        let mut seeds: Vec<_> = (0..20).map(|_| rng.bits(expansion.seed_bits)).collect();
        seeds[15] = seeds[4].clone();
        let vectors: Vec<_> = seeds.iter().map(|seed| expand(expansion, seed)).collect();
        let (seeds, words) =
            (pack_all(&seeds, expansion.seed_words()), padded_words(expansion.dim));
        let query = rng.flip(&vectors[4], 20);
        let ranking = plain::ranking(&vectors, &query);
        // Small weights make ties, which count as +1.
        let weights: Vec<i32> = (0..20).map(|_| rng.below(5) as i32 - 2).collect();
        let sums = plain::sum(&vectors, &Vec::from_iter(weights.iter().map(|&each| each.into())));
        let negative = pack(&Vec::from_iter(sums.iter().map(|&sum| sum < 0)), words);

        for level in Level::available() {
            let book = Book::new(level, expansion, &seeds);
            for k in [0, 1, 7, 20, 25] {
                let mut best = vec![Match::default(); k];
                let best = book.nearest(&pack(&query, words), &mut vec![!0; words], &mut best);
                let best: Vec<_> = best.iter().map(|each| (each.distance, each.index)).collect();
                assert_eq!(best, ranking[..k.min(20)], "{expansion:?}");
            }
            let (mut scratch, mut signs) = (vec![!0; 21 * expansion.seed_words()], vec![!0; words]);
            let Ok(()) = book.signs_of_sum(&weights, &mut scratch, &mut signs);
            assert_eq!(signs, negative, "{expansion:?}");
        }
    }
}

#[test]
fn every_wiring_matches_the_plain_model() {
    let mut rng = Rng(5);
    for (width, folds) in [(1, 3), (2, 1), (37, 1), (64, 2), (65, 3), (500, 4)] {
        let row = rng.bits(width * folds);
        let shifts = [1, 2, 7, 64, width / 2 + 1, width, width + 1, 3 * width + 2];
        for (shift, cyclic) in shifts.into_iter().flat_map(|shift| [(shift, false), (shift, true)])
        {
            let cell = |fold: &[bool], at: isize| match cyclic {
                true => fold[at.rem_euclid(width as isize) as usize],
                false => usize::try_from(at).is_ok_and(|at| fold.get(at) == Some(&true)),
            };
            let step = |fold| {
                let (width, shift) = (width as isize, shift as isize);
                (0..width).map(move |at| cell(fold, at - shift) ^ cell(fold, at + shift))
            };
            let expected: Vec<_> = row.chunks(width).flat_map(step).collect();
            let (wiring, words) = (Wiring { cyclic, folds, shift }, row.len().div_ceil(64));
            let mut next = vec![!0; words];
            wiring.step(&pack(&row, words), row.len(), &mut next);
            assert_eq!(next, pack(&expected, words), "{wiring:?} on {width} cells");
        }
    }
}

#[test]
#[cfg(target_arch = "aarch64")]
fn neon_is_selected() {
    assert_eq!(Level::best().name(), "neon");
}
