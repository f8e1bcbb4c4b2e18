//! The n-gram scorer against a plain model, one `bool` a cell, at every SIMD level.

use rule90_core::text::{Bits, CELLS, Ngrams, Nibbles, Prototypes, Scorer, count_ones};
use rule90_core::{Level, Rows, bits, seeds};

/// The signs of an n-gram: the product of its characters' vectors, every row turned by their age.
fn plain_signs(gram: &[char], seed: u64, dim: usize) -> Vec<i64> {
    let mut signs = vec![1; dim];
    for (age, &character) in gram.iter().rev().enumerate() {
        let word = seeds::stream(seeds::mix(seed), character as u64);
        let mut ring: Vec<bool> = (0..CELLS).map(|cell| word >> cell & 1 == 1).collect();
        ring.rotate_right(age);
        for row in signs.chunks_mut(CELLS) {
            row.iter_mut().zip(&ring).for_each(|(sign, &set)| *sign *= if set { -1 } else { 1 });
            ring = (0..CELLS)
                .map(|at| ring[(at + CELLS - 1) % CELLS] ^ ring[(at + 1) % CELLS])
                .collect();
        }
    }
    signs
}

fn sum(vectors: &[Vec<i64>], dim: usize) -> Vec<i64> {
    (0..dim).map(|at| vectors.iter().map(|vector| vector[at]).sum()).collect()
}

fn dot(a: &[i64], b: &[i64]) -> i64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn seeds_of(text: &str, n: usize) -> Vec<u64> {
    let mut all = Vec::new();
    Ngrams::new(n, 7).verbatim().advance(text.chars(), true, |seeds| all.extend(seeds));
    all
}

/// The same after cleaning, with the text given `piece` characters at a time.
fn clean_seeds_of(text: &str, n: usize, piece: usize) -> Vec<u64> {
    let (mut ngrams, mut all) = (Ngrams::new(n, 7), Vec::new());
    for piece in Vec::from_iter(text.chars()).chunks(piece) {
        ngrams.extend(piece.iter().copied(), |seed| all.push(seed));
    }
    ngrams.advance([], true, |seeds| all.extend(seeds));
    all
}

fn check_scores<P: Prototypes>(
    text: &str,
    n: usize,
    grams: &[Vec<i64>],
    prototypes: &P,
    plain: &[Vec<i64>],
) {
    let dim = prototypes.dim();
    let expected: Vec<_> = plain.iter().map(|weights| dot(weights, &sum(grams, dim))).collect();
    let lengths = grams.chunks(248).map(|batch| sum(batch, dim)).map(|sum| dot(&sum, &sum).isqrt());
    let unit = lengths.sum::<i64>() as u64 * u64::from(P::SCALE);
    for level in Level::available() {
        let mut dots = vec![9; plain.len()];
        let mut scorer = Scorer::new(level, Ngrams::new(n, 7).verbatim(), prototypes, &mut dots);
        text.chars().for_each(|each| scorer.extend([each]));
        let scores = scorer.finish();
        assert_eq!((scores.dots, scores.unit), (&expected[..], unit), "{level:?}, {dim} bits");
    }
}

#[test]
fn scores_and_counts_equal_the_plain_model() {
    let cases = [(1, 5, 1), (37, 0, 4), (63, 9, 3), (65, 249, 4), (513, 600, 15), (10_007, 40, 4)];
    // A repeated letter drives the counts to their limit.
    for (letters, (dim, len, n)) in cases.into_iter().flat_map(|case| [(30, case), (1, case)]) {
        let letter = |at| char::from_u32(0x430 + (seeds::stream(1, at) % letters) as u32).unwrap();
        let text: String = (0..len).map(letter).collect();
        let padded: Vec<_> = format!(" {text} ").chars().collect();
        let grams = padded.windows(n).skip(usize::from(n == 1));
        let grams: Vec<_> = grams.map(|gram| plain_signs(gram, 7, dim)).collect();

        let random =
            |class| (0..dim as u64).map(move |at| seeds::stream(class, at) as i8).collect();
        let weights: Vec<Vec<i8>> = (0..5).map(random).collect();
        let mut rows = vec![[0; 64]; 5 * Nibbles::rows_for(dim)];
        let classes = weights.iter().zip(rows.chunks_mut(Nibbles::rows_for(dim)));
        let totals: Vec<_> = classes.map(|(weights, rows)| Nibbles::pack(weights, rows)).collect();
        let as_plain = |round: fn(i64) -> i64| -> Vec<Vec<i64>> {
            weights.iter().map(|row| row.iter().map(|&each| round(each.into())).collect()).collect()
        };
        let rounded = as_plain(|weight| weight.div_euclid(16) * 16 + 8);
        check_scores(&text, n, &grams, &Nibbles { rows: &rows, totals: &totals, dim }, &rounded);

        let mut words = vec![0; 5 * dim.div_ceil(64)];
        for (words, weights) in words.chunks_mut(dim.div_ceil(64)).zip(&weights) {
            (0..dim).filter(|&at| weights[at] < 0).for_each(|at| bits::toggle(words, at));
        }
        let signs = as_plain(|weight| if weight < 0 { -1 } else { 1 });
        check_scores(
            &text,
            n,
            &grams,
            &Bits { rows: Rows::new(&words, dim.div_ceil(64)), dim },
            &signs,
        );

        for level in Level::available() {
            let mut ones = vec![[0; 64]; dim.div_ceil(CELLS)];
            count_ones(level, &seeds_of(&text, n), dim, &mut ones);
            let ones = ones.iter().flat_map(|row| &row[..CELLS]).take(dim);
            let sums: Vec<_> = ones.map(|&ones| grams.len() as i64 - 2 * i64::from(ones)).collect();
            assert_eq!(sums, sum(&grams, dim), "{level:?}, {dim} bits");
        }
    }
}

#[test]
fn a_run_of_blanks_is_one_space() {
    assert_eq!(seeds_of("\u{feff} to\r\n\tbe\u{a0}\n", 3), seeds_of("to be", 3));
    assert_eq!(
        [seeds_of(" \n ", 1).len(), seeds_of("a", 4).len(), seeds_of("ab", 4).len()],
        [0, 0, 1]
    );
}

#[test]
fn cleaning_does_not_depend_on_where_the_text_is_cut() {
    let cases = [
        ("to be . . . . 12 ─┼─ or\n=-=-=\nnot___", "to be 12 or not"),
        ("a - b.  - c -. ", "a - b. - c -."),
        ("no!!!!!!!!! zzzzz", "no!!!! zzzz"),
        ("o o oo o  oo no", "o o oo no"),
        ("i\u{307}ki\u{307} sıcak", "iki sicak"),
        ("\u{5db}\u{5b8}\u{5bc}\u{5dc} \u{640}\u{640} \u{630}\u{64e}", "\u{5db}\u{5dc} \u{630}"),
    ];
    for (text, clean) in cases {
        // The padding moves the text across the end of the window's buffer.
        for padding in (0..40).flat_map(|len| ["", "q"].map(|odd| "xy".repeat(len) + odd)) {
            let expected = seeds_of(&format!("{padding} {clean}"), 4);
            for piece in [1, 3, 1000] {
                assert_eq!(clean_seeds_of(&format!("{padding} {text}"), 4, piece), expected);
            }
        }
    }
    assert_eq!(clean_seeds_of("aaaaaaaaa", 6, 2), seeds_of("aaaaaa", 6));
}

#[test]
fn dense_characters_count_singly_and_in_pairs() {
    let (singles, pairs) = (seeds_of("人权", 1), seeds_of("人权", 2));
    assert_eq!(seeds_of("人权", 4)[..4], [singles[0], pairs[1], singles[1], pairs[3]]);
    assert_eq!(singles[0], Ngrams::new(1, 7).seed_of('人'));
}
