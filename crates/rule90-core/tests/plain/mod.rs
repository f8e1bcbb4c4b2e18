//! The plain model: one `bool` a cell, and no tricks. Everything fast is tested against it.

#![allow(dead_code)]

/// A small seeded generator, so that a failing case can be run again.
pub struct Rng(pub u64);

impl Rng {
    pub fn below(&mut self, limit: usize) -> usize {
        self.0 =
            self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        let mixed = (self.0 ^ self.0 >> 31).wrapping_mul(0x2545_f491_4f6c_dd1d);
        (((mixed >> 32) * limit as u64) >> 32) as usize
    }

    pub fn bits(&mut self, len: usize) -> Vec<bool> {
        (0..len).map(|_| self.below(2) == 1).collect()
    }

    pub fn flip(&mut self, bits: &[bool], percent: usize) -> Vec<bool> {
        bits.iter().map(|&bit| bit ^ (self.below(100) < percent)).collect()
    }
}

pub fn step(ring: &[bool]) -> Vec<bool> {
    let n = ring.len();
    (0..n).map(|cell| ring[(cell + n - 1) % n] ^ ring[(cell + 1) % n]).collect()
}

pub fn advance(ring: &[bool], steps: usize) -> Vec<bool> {
    (0..steps).fold(ring.to_vec(), |ring, _| step(&ring))
}

pub fn expand(seed: &[bool], dim: usize) -> Vec<bool> {
    std::iter::successors(Some(seed.to_vec()), |row| Some(step(row))).flatten().take(dim).collect()
}

pub fn expand_by_powers(seed: &[bool], dim: usize) -> Vec<bool> {
    let steps = std::iter::once(0).chain((0..).map(|power| 1 << power));
    steps.flat_map(|steps| advance(seed, steps)).take(dim).collect()
}

pub fn bind(a: &[bool], b: &[bool]) -> Vec<bool> {
    a.iter().zip(b).map(|(a, b)| a ^ b).collect()
}

pub fn roll(bits: &[bool], shift: i64) -> Vec<bool> {
    let n = bits.len() as i128;
    (0..n).map(|at| bits[(at - i128::from(shift)).rem_euclid(n) as usize]).collect()
}

pub fn hamming(a: &[bool], b: &[bool]) -> u32 {
    a.iter().zip(b).filter(|(a, b)| a != b).count() as u32
}

/// The weighted sum of signs, where a clear bit is +1.
pub fn sum(rows: &[Vec<bool>], weights: &[i64]) -> Vec<i64> {
    let term =
        |at: usize| rows.iter().zip(weights).map(move |(row, &w)| if row[at] { -w } else { w });
    (0..rows[0].len()).map(|at| term(at).sum()).collect()
}

/// Every item as (distance, index), the nearest first.
pub fn ranking(items: &[Vec<bool>], query: &[bool]) -> Vec<(u32, usize)> {
    let mut all: Vec<_> = items.iter().map(|item| hamming(item, query)).zip(0..).collect();
    all.sort_unstable();
    all
}

pub fn pack(bits: &[bool], words: usize) -> Vec<u64> {
    let mut packed = vec![0; words];
    for (at, &bit) in bits.iter().enumerate() {
        packed[at / 64] |= u64::from(bit) << (at % 64);
    }
    packed
}

pub fn pack_all(rows: &[Vec<bool>], words: usize) -> Vec<u64> {
    rows.iter().flat_map(|row| pack(row, words)).collect()
}

/// Property tests that run the same cases every time.
pub fn seeded(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(90);
    proptest::test_runner::Config {
        cases,
        rng_seed,
        failure_persistence: None,
        ..Default::default()
    }
}
