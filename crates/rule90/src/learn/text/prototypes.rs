//! From counts of n-grams to prototypes.

use rule90_core::inlined;
use rule90_core::text::{CELLS, Nibbles, Prototypes, count_ones};

use crate::Result;
use crate::runtime::{checkpoint, level};

/// An n-gram's weight grows with its share of the class up to about this share, and then with the
/// logarithm. Rarer n-grams would add more noise to the prototype than they tell.
const KNEE: f64 = 64e-6;
/// Binary digits in an n-gram's weight.
pub(super) const DIGITS: usize = 6;

/// The weight that each count has in one class.
#[derive(Clone, Copy, Debug)]
pub(super) struct Curve {
    knee: f64,
    scale: f64,
}

impl Curve {
    /// Gives every count no weight.
    pub const ZERO: Self = Self { knee: 1.0, scale: 0.0 };

    /// The curve of a class that has met `total` n-grams, and the commonest `most` times.
    pub fn new(total: u128, most: u64) -> Self {
        let knee = KNEE * total as f64;
        Self { knee, scale: f64::from((1 << DIGITS) - 1) / libm::log1p(most as f64 / knee) }
    }

    pub fn weight(self, count: u64) -> i8 {
        (self.scale * libm::log1p(count as f64 / self.knee)).round() as i8
    }
}

/// Weighted n-grams: for each sign and binary digit, the seeds whose weight has it.
#[derive(Default)]
pub(super) struct Terms([[Vec<u64>; DIGITS]; 2]);

impl Terms {
    #[inline]
    pub fn push(&mut self, seed: u64, weight: i8) {
        let (by_digit, mut digits) = (&mut self.0[usize::from(weight < 0)], weight.unsigned_abs());
        while digits != 0 {
            by_digit[digits.trailing_zeros() as usize].push(seed);
            digits &= digits - 1;
        }
    }

    /// Adds their vectors' signs to `sums`. These are whole numbers, and far too small to be
    /// rounded, so no sum depends on the order of its terms.
    pub fn add_to(&self, sums: &mut [f64]) -> Result<()> {
        let dim = sums.len();
        let mut ones = vec![[0; 64]; dim.div_ceil(CELLS)];
        for (by_digit, sign) in self.0.iter().zip([1, -1]) {
            for (place, seeds) in by_digit.iter().enumerate().filter(|(_, all)| !all.is_empty()) {
                ones.fill([0; 64]);
                for seeds in seeds.chunks((1 << 30) / dim) {
                    count_ones(level(), seeds, dim, &mut ones);
                    checkpoint()?;
                }
                let (len, worth) = (seeds.len() as f64, f64::from(sign << place));
                level().vectorize(inlined!(|| {
                    for (sums, ones) in sums.chunks_mut(CELLS).zip(&ones) {
                        for (sum, &ones) in sums.iter_mut().zip(ones) {
                            *sum += (len - 2.0 * f64::from(ones)) * worth;
                        }
                    }
                }));
            }
        }
        Ok(())
    }
}

/// Scales `sums` so that, rounded and clipped, they have the size that scores assume. Sums of
/// products have heavy tails, so what clipping takes differs by class.
#[inline(always)]
pub(super) fn to_bytes(sums: &[f64]) -> Vec<i8> {
    /// Adding this to a whole number leaves it in the low bits. A cast would not be vectorized.
    const SHIFT: f64 = (1_u64 << 52) as f64;
    let wanted = f64::from(Nibbles::SCALE.pow(2)) * sums.len() as f64;
    let square: f64 = sums.iter().map(|sum| sum * sum).sum();
    let (mut scale, mut bytes) = ((wanted / square.max(1.0)).sqrt(), vec![0; sums.len()]);
    for _ in 0..10 {
        let mut square = 0;
        for (byte, sum) in bytes.iter_mut().zip(sums) {
            let whole = (sum * scale + 128.0).clamp(0.0, 255.0).floor();
            *byte = ((whole + SHIFT).to_bits() as u8 ^ 128) as i8;
            square += i64::from(i32::from(Nibbles::round(*byte)).pow(2));
        }
        scale *= (wanted / square as f64).sqrt();
    }
    bytes
}
