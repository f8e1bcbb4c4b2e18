//! The automaton, its seeds and its decoder, against the plain model.

mod plain;

use std::collections::HashSet;

use plain::{Rng, pack};
use proptest::prelude::*;
use rule90_core::bits::{self, padded_words};
use rule90_core::decoder::Decoder;
use rule90_core::seeds::SeedMix;
use rule90_core::{Expansion, Level, Steps, automaton};

fn expanded(expansion: Expansion, seed: &[bool]) -> Vec<u64> {
    let mut vector = vec![!0; padded_words(expansion.dim)];
    expansion.expand(&pack(seed, expansion.seed_words()), &mut vector);
    vector
}

#[test]
fn expansion_is_the_rows_end_to_end() {
    let mut rng = Rng(1);
    for seed_bits in [1, 2, 3, 37, 63, 64, 65, 107, 127, 128, 129, 192, 300, 2000] {
        for dim in [1, 37, 63, 64, 65, 511, 512, 513, 1024, 10_007] {
            let seed = rng.bits(seed_bits);
            let expansion = Expansion { seed_bits, dim, steps: Steps::Consecutive };
            let expected = pack(&plain::expand(&seed, dim), padded_words(dim));
            assert_eq!(expanded(expansion, &seed), expected, "{expansion:?}");
        }
    }
}

proptest! {
    #![proptest_config(plain::seeded(200))]

    #[test]
    fn expansion_by_powers_of_two(seed_bits in 1..200_usize, rows in 1..10_usize, cut: usize, state: u64) {
        let dim = rows * seed_bits - cut % seed_bits;
        let seed = Rng(state).bits(seed_bits);
        let expansion = Expansion { seed_bits, dim, steps: Steps::PowersOfTwo };
        let expected = pack(&plain::expand_by_powers(&seed, dim), padded_words(dim));
        prop_assert_eq!(expanded(expansion, &seed), expected);
    }

    #[test]
    fn jumping_ahead_equals_stepping(cells in 1..300_usize, steps in 0..600_usize, state: u64) {
        let (seed, words) = (Rng(state).bits(cells), cells.div_ceil(64));
        let mut ring = pack(&seed, words);
        let reaches = automaton::reaches_of(steps as u128, cells);
automaton::advance(&mut ring, cells, reaches, &mut vec![0; words]);
        prop_assert_eq!(ring, pack(&plain::advance(&seed, steps), words));
    }

    #[test]
    fn rotation_is_a_roll(len in 1..1500_usize, shift: usize, state: u64) {
        let (ring, words, shift) = (Rng(state).bits(len), len.div_ceil(64), shift % (len + 1));
        let mut rotated = vec![0; words];
        bits::xor_rotated(&mut rotated, &pack(&ring, words), len, shift);
        prop_assert_eq!(rotated, pack(&plain::roll(&ring, shift as i64), words));
    }

    #[test]
    fn a_seed_and_its_complement_lead_back_to_the_index(seed_bits in 2..300_usize, key: u64, index: u64) {
        let mix = SeedMix::new(key, seed_bits);
        let (index, mut seed) = (index % mix.capacity(), vec![0; seed_bits.div_ceil(64)]);
        mix.seeds(index, &mut seed);
        prop_assert_eq!(mix.index(&seed), Some(index));
        bits::complement(&mut seed, seed_bits);
        prop_assert_eq!(mix.index(&seed), Some(index));
    }
}

#[test]
fn mixed_seeds_use_up_a_short_ring_with_no_twins_and_no_constants() {
    let mix = SeedMix::new(5, 11);
    let mut seen = HashSet::from([0, 2047]);
    for index in 0..mix.capacity() {
        let mut seed = [0];
        mix.seeds(index, &mut seed);
        assert!(seen.insert(seed[0]) && seen.insert(seed[0] ^ 2047));
    }
    assert_eq!(seen.len(), 2048);
}

#[test]
fn the_decoder_recovers_seeds_at_every_level() {
    let mut rng = Rng(2);
    let cases =
        [(107, 10_240, 30), (107, 10_000, 0), (107, 1024, 5), (61, 2100, 20), (23, 10_000, 33)];
    let wide = [(300, 30_000, 25), (107, 40_000, 38), (107, 200_000, 30), (107, 107, 0)];
    for (seed_bits, dim, percent) in cases.into_iter().chain(wide) {
        let decoder =
            Decoder::new(Expansion { seed_bits, dim, steps: Steps::Consecutive }).unwrap();
        let (seed, words) = (rng.bits(seed_bits), seed_bits.div_ceil(64));
        let mut noisy = rng.flip(&plain::expand(&seed, dim), percent);
        // Row 0 alone tells a seed from its complement, and 23 noisy cells would often mislead.
        if seed_bits == 23 {
            noisy[..12].copy_from_slice(&seed[..12]);
        }
        for level in Level::available() {
            let (mut scratch, mut found) = (vec![!0; decoder.scratch_words()], vec![!0; words]);
            let settled =
                decoder.decode(level, &pack(&noisy, padded_words(dim)), &mut scratch, &mut found);
            assert!(settled, "{seed_bits} cells, {dim} bits, {level:?}");
            assert_eq!(found, pack(&seed, words), "{seed_bits} cells, {dim} bits, {level:?}");
        }
    }
}

/// The vote as the module describes it, a bit at a time, until the anchor row grows into the rows
/// after it. Returns row 33, which any right reading of the seed has to grow into.
fn plain_decode(received: &[bool], cells: usize) -> Option<Vec<bool>> {
    let rows = received.len() / cells;
    let scales = || (0..).map(|power| 1 << power).take_while(|&scale| scale < rows);
    let at = |row: usize, cell: usize| row * cells + cell % cells;
    let mut bits = received[..rows * cells].to_vec();
    for _ in 0..=48 {
        let anchor = if rows >= 64 { 32 } else { 0 };
        let row = |row: usize| &bits[(anchor + row) * cells..][..cells];
        let even = anchor == 0 || row(0).iter().filter(|&&bit| bit).count() % 2 == 0;
        if even
            && scales()
                .filter(|scale| anchor + scale < 64)
                .all(|scale| plain::advance(row(0), scale) == row(scale))
        {
            return Some(plain::advance(row(0), 33 - anchor));
        }
        let mut votes: Vec<i32> = received.iter().map(|&bit| if bit { 3 } else { -3 }).collect();
        for scale in scales() {
            for (row, cell) in
                (0..rows - scale).flat_map(|row| (0..cells).map(move |cell| (row, cell)))
            {
                let check =
                    [at(row + scale, cell + scale), at(row, cell), at(row, cell + 2 * scale)];
                let parity = check.iter().fold(false, |parity, &bit| parity ^ bits[bit]);
                for bit in check {
                    votes[bit] += if parity ^ bits[bit] { 2 } else { -2 };
                }
            }
        }
        bits = votes[..rows * cells].iter().map(|&votes| votes > 0).collect();
    }
    None
}

#[test]
fn the_decoder_fails_and_errs_exactly_where_the_plain_vote_does() {
    let (mut rng, mut outcomes) = (Rng(3), HashSet::new());
    for (seed_bits, dim, percent) in [(37, 2600, 36), (61, 1040, 27), (107, 1024, 17)] {
        let decoder =
            Decoder::new(Expansion { seed_bits, dim, steps: Steps::Consecutive }).unwrap();
        for _ in 0..12 {
            let seed = rng.bits(seed_bits);
            let noisy = rng.flip(&plain::expand(&seed, dim), percent);
            let expected = plain_decode(&noisy, seed_bits);
            outcomes.insert(expected.is_some());
            for level in Level::available() {
                let (mut scratch, mut seed) =
                    (vec![0; decoder.scratch_words()], vec![0; seed_bits.div_ceil(64)]);
                let settled = decoder.decode(
                    level,
                    &pack(&noisy, padded_words(dim)),
                    &mut scratch,
                    &mut seed,
                );
                let seed: Vec<bool> = (0..seed_bits).map(|cell| bits::get(&seed, cell)).collect();
                assert_eq!(settled.then(|| plain::advance(&seed, 33)), expected);
            }
        }
    }
    assert_eq!(outcomes.len(), 2, "the cases should lie on both sides of the decoder's limit");
}
