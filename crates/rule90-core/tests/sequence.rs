//! The sequence kernels against plain loops, at every SIMD level.

use rule90_core::kernels::gram::{FourRows, PANEL, bit_products, panel_products};
use rule90_core::sequence::{Shape, State};
use rule90_core::{Level, Rows, bits, kernels, seeds};

const ITEMS: usize = 5;

fn sign(item: &[u64], at: usize) -> i64 {
    if bits::get(item, at) { -1 } else { 1 }
}

fn check(level: Level, shape: Shape, stream: &[usize]) {
    let (Shape { dim, clip }, words) = (shape, shape.words());
    let mut items: Vec<u64> = (0..ITEMS * words).map(|at| seeds::stream(1, at as u64)).collect();
    // Repeats of a constant item drive every cell to its limit.
    items[..words].fill(0);
    items[words..2 * words].fill(!0);
    items.chunks_exact_mut(words).for_each(|item| bits::truncate(item, dim));
    let (items, mut looped) = (Rows::new(&items, words), vec![0; ITEMS * shape.looped_words()]);
    for (item, looped) in items.iter().zip(looped.chunks_exact_mut(shape.looped_words())) {
        shape.loop_item(item, looped);
    }

    let mut state = State::new(shape, vec![!0; shape.state_words()]);
    let (mut plain, mut cells) = (vec![0_i64; dim], vec![0; dim]);
    for symbols in stream.chunks(1 + stream.len() / 12) {
        state.push(level, Rows::new(&looped, shape.looped_words()), symbols);
        for &symbol in symbols {
            plain.rotate_right(1);
            for (at, cell) in plain.iter_mut().enumerate() {
                *cell = (*cell + sign(items.row(symbol), at)).clamp(-i64::from(clip), clip.into());
            }
        }
        state.cells(level, &mut cells);
        assert!(cells.iter().map(|&cell| i64::from(cell)).eq(plain.clone()), "{level:?} {shape:?}");
        assert_eq!(state.energy(level), plain.iter().map(|cell| cell * cell).sum());
        assert_eq!(
            State::resume(shape, vec![0; shape.state_words()], &cells, state.steps()),
            state
        );

        let (delay, mut dots) = (symbols.len() - 1, [0; ITEMS]);
        let measure = |query: &[u64], out: &mut [u32]| kernels::distances(level, items, query, out);
        state.dots(level, delay as u64, measure, &mut vec![0; words], &mut [0; ITEMS], &mut dots);
        let dot = |item| (0..dim).map(|at| plain[(at + delay) % dim] * sign(item, at)).sum::<i64>();
        assert!(items.iter().map(dot).eq(dots), "{level:?} {shape:?}");
    }
}

#[test]
fn the_state_follows_the_plain_update() {
    let random = (0..700).map(|at| seeds::stream(2, at) as usize % ITEMS);
    let stream: Vec<usize> = [0; 200].into_iter().chain([1; 400]).chain(random).collect();
    for level in Level::available() {
        for dim in [1, 37, 63, 64, 65, 511, 512, 513, 1100] {
            for clip in [1, 2, 3, 4, 7, 8, 127, 128] {
                check(level, Shape { dim, clip }, &stream);
            }
        }
    }
}

#[test]
fn the_widest_cells_do_not_overflow() {
    let stream = [vec![0; 40_000], vec![1; 80_000]].concat();
    Level::available().for_each(|level| check(level, Shape { dim: 37, clip: i16::MAX }, &stream));
}

#[test]
fn panel_products_are_exact() {
    let random = |row| -> FourRows {
        std::array::from_fn(|at| seeds::stream(row, at as u64) as i32 & 0x7f7f_7f7f)
    };
    let mut rows: Vec<FourRows> = (0..18).map(random).collect();
    (rows[0], rows[9]) = ([0x7f7f_7f7f; PANEL], [0x7f7f_7f7f; PANEL]);
    let (a, b) = rows.split_at(9);
    check_products(panel_products, a, b);

    // The longest panels, in which column 0 has the largest sums.
    let panel = |mask: i32, first: u64| {
        let row = |at| {
            std::array::from_fn(|column| if column == 0 { mask } else { random(at)[column] & mask })
        };
        Vec::from_iter((first..first + 128).map(row))
    };
    check_products(bit_products, &panel(0x0101_0101, 0), &panel(0x7f7f_7f7f, 128));
}

type Products = fn(Level, &[FourRows], &[FourRows], &mut [[i32; PANEL]; PANEL]);

fn check_products(products: Products, a: &[FourRows], b: &[FourRows]) {
    for level in Level::available() {
        let mut tile = [[7; PANEL]; PANEL];
        products(level, a, b, &mut tile);
        for (i, j) in (0..PANEL * PANEL).map(|at| (at % PANEL, at / PANEL)) {
            let column = |rows: &[FourRows], at: usize| {
                rows.iter().flat_map(|row| row[at].to_le_bytes().map(i32::from)).collect::<Vec<_>>()
            };
            assert_eq!(tile[j][i], column(a, i).iter().zip(column(b, j)).map(|(a, b)| a * b).sum());
        }
    }
}
