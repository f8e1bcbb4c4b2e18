//! The kernels of exact joins at every SIMD level, against plain loops.

use rule90_core::Level;
use rule90_core::kernels::filter::{self, CHUNK};
use rule90_core::kernels::linear_hash::{GROUP, LinearHash, PLAIN_FROM, to_planes};
use rule90_core::kernels::pairs::{Lists, PADDING, Row};
use rule90_core::seeds::stream;

fn draws(seed: u64, len: usize) -> Vec<u32> {
    (0..len as u64).map(|at| stream(seed, at) as u32).collect()
}

#[test]
fn a_hash_is_the_xor_of_the_images_of_a_key_s_bits() {
    let shapes = [(32, 16, 129), (24, 16, 70), (24, 14, 64), (25, 9, 63), (5, 1, 1)];
    for ((hash_bits, bytes, len), plain_from) in
        shapes.into_iter().flat_map(|shape| [(shape, 128), (shape, PLAIN_FROM)])
    {
        let images = std::array::from_fn(|bit| match bit.checked_sub(plain_from) {
            Some(place) => 1 << place,
            None => stream(0, bit as u64) as u32 >> (32 - hash_bits),
        });
        let key = |at| u128::from(stream(1, at)) << 64 | u128::from(stream(2, at));
        let keys = Vec::from_iter((0..len as u64).map(|at| key(at) >> (128 - 8 * bytes)));
        let plain = |key: &u128| {
            (0..128).filter(|bit| key >> bit & 1 == 1).fold(0, |hash, bit| hash ^ images[bit])
        };
        let (hash, expected) = (LinearHash::new(&images), Vec::from_iter(keys.iter().map(plain)));
        assert_eq!(Vec::from_iter(keys.iter().map(|&key| hash.of(key))), expected);
        for level in Level::available() {
            let mut hashes = vec![[!0; GROUP]; keys.len().div_ceil(GROUP)];
            let mut planes = vec![[!0; GROUP]; hashes.len() * bytes];
            for (keys, planes) in keys.chunks(GROUP).zip(planes.chunks_mut(bytes)) {
                to_planes(level, keys, planes);
            }
            hash.of_planes(level, &planes, &mut hashes);
            assert_eq!(hashes.as_flattened()[..len], expected, "{}", level.name());
        }
    }
}

#[test]
fn a_filter_passes_its_own_hashes_and_few_others() {
    for len in [0, 1, 7, 8, 9, 63, 64, 65, CHUNK - 1, CHUNK] {
        for every in [1, 3, 200] {
            let hashes = draws(3, len);
            let entered = Vec::from_iter(hashes.iter().copied().step_by(every));
            let sift = |level| {
                let (mut words, mut passed) = (vec![0; 1024], vec![0; len.next_multiple_of(64)]);
                filter::insert(level, &mut words, &entered);
                let count = filter::sift(level, &words, &hashes, &mut passed);
                passed[..count].to_vec()
            };
            let passed = sift(Level::best());
            assert!(Level::available().all(|level| sift(level) == passed));
            assert!(passed.is_sorted_by(|a, b| a < b) && passed.len() <= entered.len() + len / 100);
            assert!((0..len as u16).step_by(every).all(|place| passed.contains(&place)));
        }
    }
}

#[test]
fn pairs_come_row_by_row_while_there_is_room() {
    // The runs are empty, or as long as the padding, or one to each side of that.
    let (outer, inner, starts) = (draws(4, 9), draws(5, 48 + PADDING), [0, 15, 15, 31, 48]);
    let rows = [(2, 0..1), (0, 1..4), (3, 4..6), (1, 6..9)]
        .map(|(bucket, entries)| Row { bucket, entries });
    let lists = Lists { outer: &outer, rows: &rows, inner: &inner, starts: &starts };
    for (level, bucket) in Level::available().flat_map(|level| (0..4).map(move |at| (level, at))) {
        let mut expected = vec![(0, Vec::new())];
        for row in &rows {
            let (done, mut pairs) = expected[expected.len() - 1].clone();
            let at = (bucket ^ row.bucket) as usize;
            for entry in row.entries.clone() {
                let run = &inner[starts[at] as usize..starts[at + 1] as usize];
                pairs.extend(run.iter().map(|inner| 77 ^ outer[entry as usize] ^ inner));
            }
            expected.push((done + 1, pairs));
        }
        for room in 0..150 {
            let mut out = vec![0; room + PADDING];
            let (done, len) = lists.pair(level, bucket, 77, &mut out);
            let fitting = expected.iter().rfind(|(_, pairs)| pairs.len() <= room);
            assert_eq!(Some(&(done, out[..len].to_vec())), fitting, "{}", level.name());
        }
    }
}
