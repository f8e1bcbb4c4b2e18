//! Every kernel and scan at every SIMD level, against the plain model.

mod plain;

use plain::{Rng, pack, pack_all};
use proptest::prelude::*;
use rule90_core::bits::{self, padded_words};
use rule90_core::kernels::{self, LaneSums, NibbleSum, Seen, WeightedSum};
use rule90_core::scan::{Hits, Scanner, WeightedScanner};
use rule90_core::{Expansion, Level, Rows, Steps};

/// Keeps all that it is offered, under a fixed bound and a fixed number of items wanted.
struct Within(u32, Vec<Vec<(u32, usize)>>, usize);

impl Hits for Within {
    fn bound(&self, _: usize) -> u32 {
        self.0
    }

    fn most(&self) -> usize {
        self.2
    }

    fn offer(&mut self, query: usize, item: usize, distance: u32) {
        self.1[query].push((distance, item));
    }
}

fn check_scan(
    items: Rows,
    vectors: &[Vec<bool>],
    expansion: Option<Expansion>,
    queries: usize,
    rng: &mut Rng,
) {
    let dim = vectors[0].len();
    let queries: Vec<_> =
        (0..queries).map(|at| rng.flip(&vectors[at * 7919 % vectors.len()], 25)).collect();
    let packed = pack_all(&queries, padded_words(dim));
    for bits in [dim, dim.min(512)] {
        let heads: Vec<_> = vectors.iter().map(|vector| vector[..bits].to_vec()).collect();
        let rankings: Vec<_> =
            queries.iter().map(|query| plain::ranking(&heads, &query[..bits])).collect();
        // A scan that is told of a million items reads them as it would from main memory.
        for (level, told) in
            Level::available().flat_map(|level| [(level, items.len()), (level, 1 << 20)])
        {
            let scanner =
                Scanner::new(level, Rows::new(&packed, padded_words(dim)), bits, expansion, told);
            let bounds = [0, bits as u32 / 4, bits as u32 * 12 / 25, u32::MAX];
            let wanted = bounds.map(|bound| (bound, usize::MAX)).into_iter();
            for (bound, most) in wanted.chain([(u32::MAX, 1), (bits as u32 / 2, 20)]) {
                let mut hits = Within(bound, vec![Vec::new(); queries.len()], most);
                scanner.scan(items, &mut hits);
                for (mut found, ranking) in hits.1.into_iter().zip(&rankings) {
                    found.sort_unstable();
                    found.truncate(most);
                    let ranking = &ranking[..most.min(ranking.len())];
                    let expected = &ranking[..ranking.partition_point(|hit| hit.0 <= bound)];
                    assert_eq!(
                        found, expected,
                        "{expansion:?} {bits}/{dim} bits, bound {bound}, {level:?}"
                    );
                }
            }
        }
    }
}

#[test]
fn scans_of_stored_vectors_find_exactly_what_is_within_the_bound() {
    let mut rng = Rng(1);
    for (dim, items, queries) in [
        (1, 9, 1),
        (37, 1500, 45),
        (513, 7, 3),
        (512, 1024, 44),
        (2100, 1031, 5),
        (2100, 1001, 46),
        (1100, 1536, 60),
        (2100, 27, 9),
    ] {
        let vectors: Vec<_> = (0..items).map(|_| rng.bits(dim)).collect();
        let packed = pack_all(&vectors, padded_words(dim));
        check_scan(Rows::new(&packed, padded_words(dim)), &vectors, None, queries, &mut rng);
    }
}

#[test]
fn scans_of_seeds_find_exactly_what_is_within_the_bound() {
    let mut rng = Rng(2);
    let short = [
        (1, 1),
        (2, 5),
        (3, 7),
        (23, 2100),
        (64, 200),
        (107, 60),
        (107, 107),
        (107, 214),
        (107, 321),
    ];
    for (seed_bits, dim) in
        short.into_iter().chain([(107, 10_007), (128, 1024), (300, 4000), (2000, 4100)])
    {
        for (items, queries) in [(1, 1), (515, 2), (513, 9)] {
            let seeds: Vec<_> = (0..items).map(|_| rng.bits(seed_bits)).collect();
            let expansion = Expansion { seed_bits, dim, steps: Steps::Consecutive };
            let vectors: Vec<_> = seeds.iter().map(|seed| plain::expand(seed, dim)).collect();
            let packed = pack_all(&seeds, expansion.seed_words());
            check_scan(
                Rows::new(&packed, expansion.seed_words()),
                &vectors,
                Some(expansion),
                queries,
                &mut rng,
            );
        }
    }
}

#[test]
fn scans_follow_steps_by_powers_of_two() {
    let mut rng = Rng(3);
    let seeds: Vec<_> = (0..70).map(|_| rng.bits(107)).collect();
    let vectors: Vec<_> = seeds.iter().map(|seed| plain::expand_by_powers(seed, 1100)).collect();
    let expansion = Expansion { seed_bits: 107, dim: 1100, steps: Steps::PowersOfTwo };
    check_scan(Rows::new(&pack_all(&seeds, 2), 2), &vectors, Some(expansion), 2, &mut rng);
}

#[test]
fn weighted_scans_add_the_weights_where_signs_differ() {
    let mut rng = Rng(4);
    for (dim, heaviest) in [(1, 1), (107, 127), (513, 128), (2100, 20_000), (4100, 127)] {
        let seeds: Vec<_> = (0..21).map(|_| rng.bits(107)).chain([vec![false; 107]]).collect();
        let vectors: Vec<_> = seeds.iter().map(|seed| plain::expand(seed, dim)).collect();
        let random =
            |at| (rule90_core::seeds::stream(5, at) % (2 * heaviest + 1)) as i32 - heaviest as i32;
        let mut queries = Vec::from_iter(
            (0..14).map(|query| Vec::from_iter((0..dim as u64).map(|at| random(at + query)))),
        );
        // Against the vector of zeros, this fills every sum.
        queries.push(vec![-(heaviest as i32); dim]);
        let distance = |weights: &[i32], vector: &[bool]| -> u32 {
            let differing =
                weights.iter().zip(vector).filter(|&(&weight, &bit)| (weight < 0) != bit);
            differing.map(|(weight, _)| weight.unsigned_abs()).sum()
        };
        let expansion = Expansion { seed_bits: 107, dim, steps: Steps::Consecutive };
        let lists = Vec::from_iter(queries.iter().map(Vec::as_slice));
        for (items, stride, expansion) in
            [(&seeds, 2, Some(expansion)), (&vectors, padded_words(dim), None)]
        {
            // The number of items that it is told of picks the scan.
            for (level, told) in Level::available().flat_map(|level| [(level, 1), (level, 1 << 20)])
            {
                let mut hits = Within(u32::MAX, vec![Vec::new(); queries.len()], usize::MAX);
                WeightedScanner::new(level, &lists, expansion, told)
                    .scan(Rows::new(&pack_all(items, stride), stride), &mut hits);
                for (mut found, weights) in hits.1.into_iter().zip(&queries) {
                    found.sort_unstable_by_key(|hit| hit.1);
                    let expected = vectors.iter().map(|vector| distance(weights, vector)).zip(0..);
                    assert_eq!(found, Vec::from_iter(expected), "{dim} {told} {level:?}");
                }
            }
        }
    }
}

#[test]
fn scans_count_to_the_full_dimension() {
    // All ones against all zeros and all ones fills every counter, at a power of two.
    let vectors = [vec![true; 1024], vec![false; 1024]];
    let items = pack_all(&vectors, 16).repeat(512);
    let queries = pack_all(&vectors, 16).repeat(32);
    for level in Level::available() {
        let mut hits = Within(u32::MAX, vec![Vec::new(); 64], usize::MAX);
        Scanner::new(level, Rows::new(&queries, 16), 1024, None, 1024)
            .scan(Rows::new(&items, 16), &mut hits);
        for (query, hits) in hits.1.iter().enumerate() {
            assert_eq!(hits.len(), 1024);
            assert!(
                hits.iter().all(|&(distance, item)| distance as usize == (item ^ query) % 2 * 1024)
            );
        }
    }
}

fn check_weighted_sum(rows: &[Vec<bool>], weights: &[i32]) {
    let (dim, words) = (rows[0].len(), padded_words(rows[0].len()));
    let packed = pack_all(rows, words);
    let wide: Vec<i64> = weights.iter().map(|&weight| weight.into()).collect();
    let expected = plain::sum(rows, &wide);
    let mut sum = WeightedSum::default();
    for level in Level::available() {
        sum.set_weights(level, weights, words);
        let (mut negative, mut ties) = (vec![0; words], vec![0; words]);
        sum.signs(level, Rows::new(&packed, words), &mut negative, &mut ties);
        let mut digits = vec![0; words * sum.digit_count()];
        sum.digits(level, Rows::new(&packed, words), &mut digits);
        for (at, &expected) in expected.iter().enumerate().take(dim) {
            assert_eq!(
                (bits::get(&negative, at), bits::get(&ties, at)),
                (expected < 0, expected == 0)
            );
            let mut from_top =
                digits.chunks(words).rev().map(|digit| i64::from(bits::get(digit, at)));
            let sign = -from_top.next().unwrap();
            assert_eq!(
                sum.total() - 2 * from_top.fold(sign, |count, digit| 2 * count + digit),
                expected
            );
        }
    }
}

fn check_nibble_sum(rows: &[Vec<bool>], weights: &[i32]) {
    let (dim, words) = (rows[0].len(), padded_words(rows[0].len()));
    let wide: Vec<i64> = weights.iter().map(|&weight| weight.into()).collect();
    let expected: Vec<_> = plain::sum(rows, &wide).iter().map(|&sum| sum < 0).collect();
    let (packed, mut sum) = (pack_all(rows, words + 8), NibbleSum::default());
    for level in Level::available() {
        let mut nibbles = vec![!0; NibbleSum::words(rows.len(), words)];
        NibbleSum::interleave(level, Rows::new(&packed, words + 8), &mut nibbles);
        let mut negative = vec![!0; words];
        sum.signs(level, &nibbles, weights, &mut negative);
        bits::truncate(&mut negative, dim);
        assert_eq!(negative, pack(&expected, words));
    }
}

#[test]
fn nibble_sums_do_not_overflow() {
    // Each position has another number of ones, so one of them is next to a tie.
    for copies in [1, 4, 5, 16, 64, 127, 128, 129, 257] {
        let rows: Vec<_> =
            (0..copies).map(|row| (0..=copies).map(|at| row < at).collect()).collect();
        for weight in [1, 15, 16, 63, 64, 255, 65_535 / copies] {
            for sign in [1, -1] {
                check_nibble_sum(&rows, &vec![sign * weight; rows.len()]);
            }
        }
    }
    assert!(!NibbleSum::suits(Level::best(), &[32_768, -32_768]));
}

#[test]
fn distances_in_tables_that_are_large_or_differ_everywhere() {
    for (count, words) in [(9, 120), (9, 128), (17, 256), (7, 20_000), (1_111, 160), (16_400, 8)] {
        let mut table: Vec<_> =
            (0..count * words).map(|at| rule90_core::seeds::stream(1, at as u64)).collect();
        let query: Vec<_> = table[..words].iter().map(|word| !word).collect();
        table.copy_within(..words, 3 * words);
        let rows = Rows::new(&table, words);
        let plain = |row: &[u64]| row.iter().zip(&query).map(|(a, b)| (a ^ b).count_ones()).sum();
        let expected: Vec<u32> = rows.iter().map(plain).collect();
        let backwards: Vec<_> = (0..count).rev().collect();
        for level in Level::available() {
            let mut found = vec![0; count];
            kernels::distances(level, rows, &query, &mut found);
            assert_eq!(found, expected);
            kernels::distances_at(level, rows, &backwards, &query, &mut found);
            found.reverse();
            assert_eq!(found, expected);
        }
    }
}

#[test]
fn weighted_sums_do_not_overflow() {
    for copies in [15, 16, 127, 128, 2047, 2048, 70_000] {
        for weight in [1, -1, 0x2aaa_aaab, WeightedSum::MAX_WEIGHT, -WeightedSum::MAX_WEIGHT] {
            check_weighted_sum(&vec![vec![true, false]; copies], &vec![weight; copies]);
        }
    }
}

proptest! {
    #![proptest_config(plain::seeded(100))]

    #[test]
    fn weighted_sums(dim in 1..1100_usize, count in 1..300_usize, scale in 0..20_u32, state: u64) {
        let mut rng = Rng(state);
        let rows: Vec<_> = (0..count).map(|_| rng.bits(dim)).collect();
        let range = 1 << scale;
        let weights: Vec<_> = (0..count).map(|_| rng.below(2 * range + 1) as i32 - range as i32).collect();
        check_weighted_sum(&rows, &weights);
    }

    #[test]
    fn nibble_sums(dim in 1..1100_usize, count in 1..300_usize, scale in 0..8_u32, state: u64) {
        let mut rng = Rng(state);
        let rows: Vec<_> = (0..count).map(|_| rng.bits(dim)).collect();
        let range = 1 << scale;
        let mut weights: Vec<_> = (0..count).map(|_| rng.below(2 * range + 1) as i32 - range as i32).collect();
        // A resonator that converges has one weight far above the rest.
        weights[rng.below(count)] *= 1 + rng.below(200) as i32;
        check_nibble_sum(&rows, &weights);
    }

    #[test]
    fn distances(dim in 1..2100_usize, count in 0..20_usize, state: u64) {
        let (mut rng, words) = (Rng(state), padded_words(dim));
        let (query, rows) = (rng.bits(dim), (0..count).map(|_| rng.bits(dim)).collect::<Vec<_>>());
        let expected: Vec<_> = rows.iter().map(|row| plain::hamming(row, &query)).collect();
        for level in Level::available() {
            let mut found = vec![0; count];
            kernels::distances(level, Rows::new(&pack_all(&rows, words), words), &pack(&query, words), &mut found);
            prop_assert_eq!(&found, &expected);
        }
    }

    #[test]
    fn expansions_side_by_side(seed_bits in 1..300_usize, dim in 1..2100_usize, count in 0..20_usize, state: u64) {
        let (mut rng, stride) = (Rng(state), padded_words(dim) + state as usize % 2 * 8);
        let expansion = Expansion { seed_bits, dim, steps: Steps::Consecutive };
        let seeds: Vec<_> = (0..count).map(|_| rng.bits(seed_bits)).collect();
        let expected: Vec<_> = seeds.iter().map(|seed| plain::expand(seed, dim)).collect();
        let seeds = pack_all(&seeds, expansion.seed_words());
        for level in Level::available() {
            let mut vectors = vec![!0; count * stride];
            kernels::expand(level, expansion, Rows::new(&seeds, expansion.seed_words()), &mut vectors, stride);
            prop_assert_eq!(&vectors, &pack_all(&expected, stride));
        }
    }

    #[test]
    fn packing_and_unpacking(dim in 1..300_usize, clear in -2..1_i8, state: u64) {
        let (bits, words) = (Rng(state).bits(dim), dim.div_ceil(64));
        let values: Vec<i8> = bits.iter().map(|&bit| if bit { 1 } else { clear }).collect();
        let any = bits.contains(&false);
        for level in Level::available() {
            let (mut packed, mut seen) = (vec![0; words], Seen::default());
            kernels::pack(level, &values, &mut packed, &mut seen);
            prop_assert_eq!(&packed, &pack(&bits, words));
            prop_assert_eq!([seen.other, seen.minus_one, seen.zero], [-2, -1, 0].map(|value| any && clear == value));

            let (mut unpacked, mut sums) = (vec![9; dim], vec![1; 64 * words]);
            kernels::unpack(level, &packed, [clear, 1], &mut unpacked);
            prop_assert_eq!(&unpacked, &values);
            kernels::add_signs(level, &packed, 5, &mut sums);
            assert!(bits.iter().zip(sums).all(|(&bit, sum)| sum == if bit { -4 } else { 6 }));
        }
    }
}

#[test]
fn sums_in_lanes_have_the_plain_digits() {
    let mut rng = Rng(6);
    for (count, dim, place) in
        [(1, 1, 0), (7, 513, 10), (103, 2100, 15), (211, 600, 16), (30, 64, 31)]
    {
        let rows: Vec<_> = (0..count).map(|_| rng.bits(dim)).collect();
        let stride = padded_words(dim);
        let packed = pack_all(&rows, stride);
        for level in Level::available() {
            let mut sums = LaneSums::default();
            // Later calls give weights to rows that had none.
            for (lists, every) in [(2, count + 1), (19, 3), (1, 2), (16, 1)] {
                let mut weight = |at: usize| {
                    if (at % count + 1).is_multiple_of(every) {
                        rng.below(1 << 20) as i32 - (1 << 19)
                    } else {
                        0
                    }
                };
                let weights = Vec::from_iter((0..lists * count).map(&mut weight));
                let starts =
                    Vec::from_iter((0..lists).map(|_| rng.below(1 << 30) as i64 - (1 << 29)));
                let mut digits = vec![!0; lists * stride];
                sums.write(
                    level,
                    Rows::new(&packed, stride),
                    (&weights, &starts),
                    place,
                    &mut digits,
                );
                for ((weights, start), digits) in
                    weights.chunks(count).zip(starts).zip(digits.chunks(stride))
                {
                    for at in 0..dim {
                        let set = rows.iter().zip(weights).filter(|(row, _)| row[at]);
                        let sum = start + set.map(|(_, &weight)| i64::from(weight)).sum::<i64>();
                        assert_eq!(bits::get(digits, at), sum >> place & 1 == 1);
                    }
                }
            }
        }
    }
}

#[test]
fn picks_are_bits_of_the_whole_expansion() {
    use rule90_core::{Expansion, Steps, bits, seeds};
    for cells in [80, 107, 127, 128] {
        let draw = |key, at, below: usize| (seeds::stream(key, at) % below as u64) as u32;
        let pick = |at| kernels::Pick { steps: draw(1, at, 16), cell: draw(2, at, cells - 63) };
        let picks = Vec::from_iter((0..400).map(pick));
        let mut words = Vec::from_iter((0..2 * 11).map(|at| seeds::stream(3, at)));
        words.chunks_mut(2).for_each(|seed| bits::truncate(seed, cells));

        let whole =
            Expansion { seed_bits: cells, dim: 400 * 16 * cells, steps: Steps::Consecutive };
        let (mut vector, mut expected) = (vec![0; whole.dim / 64], Vec::new());
        for seed in words.chunks(2) {
            whole.expand(seed, &mut vector);
            expected.extend(picks.iter().scan(0, |row, pick| {
                *row += pick.steps as usize;
                Some(bits::window(&vector, *row * cells + pick.cell as usize))
            }));
        }
        for level in Level::available() {
            let mut picked = vec![0; expected.len()];
            kernels::pick(level, (Rows::new(&words, 2), cells), &picks, &mut picked);
            assert_eq!(picked, expected, "{} {cells}", level.name());
        }
    }
}
