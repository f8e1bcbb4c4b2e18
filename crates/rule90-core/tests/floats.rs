//! The kernels on floats and complex matrices, against plain sums in double precision.

use rule90_core::kernels::complex::{self, Block, LANES};
use rule90_core::kernels::{add_real_signs, dot_real_signs, floats, pack_sides};
use rule90_core::{Level, bits, seeds};

fn numbers(key: u64, count: usize) -> Vec<f32> {
    (0..count).map(|at| seeds::stream(key, at as u64) as i16 as f32 / 32_768.0).collect()
}

/// `kernel` gives the same bits at every level, and about what is `expected`.
fn check(expected: &[f64], kernel: impl Fn(Level) -> Vec<f32>) {
    let best = kernel(Level::best());
    assert_eq!(best.len(), expected.len());
    for (&ours, plain) in best.iter().zip(expected) {
        assert!((f64::from(ours) - plain).abs() < 1e-4, "{ours} is not {plain}");
    }
    Level::available().for_each(|level| assert_eq!(kernel(level), best, "{}", level.name()));
}

fn plain_dot(a: &[f32], b: &[f32]) -> f64 {
    a.iter().zip(b).map(|(&a, &b)| f64::from(a) * f64::from(b)).sum()
}

#[test]
fn dot_products_of_every_length() {
    for len in 0..150 {
        let (a, b) = (numbers(1, len), numbers(2, len));
        let expected = [plain_dot(&a, &b), plain_dot(&a, &a), plain_dot(&b, &b)];
        check(&expected[..1], |level| vec![floats::dot(level, &a, &b)]);
        check(&expected, |level| floats::dot_and_squares(level, &a, &b).into());
    }
}

#[test]
fn dot_products_with_signs_are_the_same_alone_and_in_tiles() {
    for words in [3, 16, 37] {
        check_products_with_signs(words);
    }
}

fn check_products_with_signs(words: usize) {
    let vectors =
        [0, 1, 2, 3].map(|key| Vec::from_iter((0..words as u64).map(|at| seeds::stream(key, at))));
    let weights = [4, 5, 6, 7].map(|key| numbers(key, words * 64));
    let (vectors, weights) =
        (vectors.each_ref().map(|each| &each[..]), weights.each_ref().map(|each| &each[..]));
    let signs = vectors.map(|row| {
        Vec::from_iter((0..words * 64).map(|at| 1.0 - 2.0 * f32::from(bits::get(row, at))))
    });
    let expected = weights.map(|weights| signs.each_ref().map(|signs| plain_dot(signs, weights)));
    check(expected.as_flattened(), |level| {
        let tile = dot_real_signs(level, vectors, weights);
        let alone =
            |weights| vectors.map(|vector| dot_real_signs(level, [vector], [weights])[0][0]);
        assert_eq!(tile, weights.map(alone));
        assert_eq!(tile[..2], dot_real_signs(level, vectors, [weights[0], weights[1]]));
        let three = dot_real_signs(level, [vectors[3]], [weights[0], weights[1], weights[2]]);
        assert_eq!(three, [0, 1, 2].map(|row| [tile[row][3]]));
        tile.as_flattened().into()
    });
}

#[test]
fn signs_are_added_exactly() {
    let (words, start) = ([0, 1, 2].map(|at| seeds::stream(0, at)), numbers(1, 3 * 64));
    let step = |at| if bits::get(&words, at) { -0.3 } else { 0.3 };
    let expected = Vec::from_iter(start.iter().enumerate().map(|(at, each)| each + step(at)));
    for level in Level::available() {
        let mut sums = start.clone();
        add_real_signs(level, &words, 0.3, &mut sums);
        assert_eq!(sums, expected, "{}", level.name());
    }
}

/// Rows of `width` pairs of floats, as blocks.
fn packed(level: Level, pairs: &[f32], width: usize) -> Vec<Block> {
    let pack = |row: &[[f32; 2]]| {
        let mut blocks = vec![Block::default(); width.div_ceil(LANES)];
        complex::pack(level, row, [1.0; 2], &mut blocks);
        blocks
    };
    pairs.as_chunks().0.chunks(width).flat_map(pack).collect()
}

#[test]
fn sums_along_rows_and_columns_after_products() {
    const ROWS: usize = 3;
    type Complex = [f64; 2];
    let times = |[a, b]: Complex, [c, d]: Complex| [a * c - b * d, a * d + b * c];
    let at = |pairs: &[f32], at: usize| [0, 1].map(|part| f64::from(pairs[2 * at + part]));
    for width in [1, 15, 16, 17, 48] {
        let [a, b] = [1, 2].map(|key| numbers(key, 2 * ROWS * width));
        let (by_row, by_column) = (numbers(3, 2 * ROWS), numbers(4, 2 * width));
        // The sums of `(a - b / 2) * by_row * by_column * conj(b)`: the rows', the columns', and the
        // real part of them all.
        let mut expected = vec![0.0; 2 * (ROWS + width) + 1];
        for index in 0..ROWS * width {
            let (row, column, [re, im]) = (index / width, index % width, at(&b, index));
            let sum = [at(&a, index)[0] - re / 2.0, at(&a, index)[1] - im / 2.0];
            let term =
                [at(&by_row, row), at(&by_column, column), [re, -im]].into_iter().fold(sum, times);
            for part in 0..2 {
                expected[2 * row + part] += term[part];
                expected[2 * (ROWS + column) + part] += term[part];
            }
            expected[2 * (ROWS + width)] += term[0];
        }
        check(&expected, |level| {
            let (mut a, b) = (packed(level, &a, width), packed(level, &b, width));
            complex::add(level, &mut a, &[(-0.1, &b[..]); 5]);
            complex::multiply_rows(level, &mut a, by_row.as_chunks().0.iter().copied());
            complex::multiply_columns(level, &mut a, &packed(level, &by_column, width));
            let (mut rows, mut columns) = ([[0.0; 2]; ROWS], vec![[0.0; 2]; width]);
            complex::sum_rows(level, &a, &b, &mut rows);
            complex::sum_columns(level, &a, &b, &mut columns);
            [rows.as_flattened(), columns.as_flattened(), &[complex::dot(level, &a, &b)]].concat()
        });
    }
}

#[test]
fn the_sides_of_zero_that_products_are_on() {
    for (len, level) in (0..150).flat_map(|len| Level::available().map(move |level| (len, level))) {
        let [a, b] = [1, 2]
            .map(|key| Vec::from_iter(numbers(key, len).iter().map(|each| (3.0 * each).round())));
        let mut rows = [vec![!0; len.div_ceil(64)], vec![!0; len.div_ceil(64)]];
        pack_sides(level, &a, &b, 1.0, rows.each_mut().map(Vec::as_mut_slice));
        for at in 0..len.next_multiple_of(64) {
            let product = if at < len { a[at] * (b[at] + 1.0) } else { 0.0 };
            assert_eq!(
                rows.each_ref().map(|row| bits::get(row, at)),
                [product > 0.0, product < 0.0]
            );
        }
    }
}
