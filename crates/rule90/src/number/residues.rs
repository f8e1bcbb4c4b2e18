//! Integers in a residue number system (Kymn and others).

use std::sync::OnceLock;

use rule90_core::seeds;

use super::Decoded;
use crate::error::check_range;
use crate::limits::{MAX_FACTOR_ITEMS, MAX_FACTORS, check_dim};
use crate::runtime::{lazily, memory};
use crate::{Factorizer, Options, Phasor, PhasorCodebook, Result};

/// Encodes integers as phasors, so that binding adds them, modulo the product of some moduli.
///
/// For each modulus there is a random vector whose phases are multiples of that part of a turn. An
/// integer is the product of those vectors' powers.
///
/// ```
/// use rule90::{Options, Residues};
///
/// let numbers = Residues::new(&[7, 11, 13], 1000, 0)?;
/// let sum = numbers.encode(&[400])?.bind(&numbers.encode(&[-58])?)?;
/// assert_eq!(numbers.decode(&sum, &Options::default())?[0].value, 342);
/// # Ok::<(), rule90::Error>(())
/// ```
pub struct Residues {
    moduli: Vec<u64>,
    dim: usize,
    seed: u64,
    /// For each modulus, the phases of its vector, in turns.
    bases: Vec<Vec<f64>>,
    /// All powers of each, once a vector is decoded.
    factorizer: OnceLock<Factorizer<Phasor>>,
}

impl Residues {
    /// No two `moduli` may have a common divisor, and their product has to be below 2^63.
    pub fn new(moduli: &[u64], dim: usize, seed: u64) -> Result<Self> {
        check_dim(dim)?;
        check_range("the number of moduli", moduli.len(), 1..=MAX_FACTORS)?;
        let (mut range, mut bases) = (1_i64, Vec::new());
        for (at, &modulus) in moduli.iter().enumerate() {
            check_range(
                "a modulus",
                modulus.try_into().unwrap_or(usize::MAX),
                2..=MAX_FACTOR_ITEMS,
            )?;
            if let Some(other) =
                moduli[..at].iter().find(|&&other| inverse(other, modulus).is_none())
            {
                return Err(invalid!("the moduli {other} and {modulus} have a common divisor"));
            }
            range = range
                .checked_mul(modulus as i64)
                .ok_or_else(|| invalid!("the product of the moduli passes 2^63"))?;
            let key = seeds::stream(seed, modulus);
            let phase =
                |at: usize| (seeds::stream(key, at as u64) % modulus) as f64 / modulus as f64;
            bases.push(memory::collect((0..dim).map(phase))?);
        }
        Ok(Self { moduli: moduli.into(), dim, seed, bases, factorizer: OnceLock::new() })
    }

    /// The moduli.
    pub fn moduli(&self) -> &[u64] {
        &self.moduli
    }

    /// Components in a vector.
    pub fn dim(&self) -> usize {
        self.dim
    }

    /// The seed of the moduli's vectors.
    pub fn seed(&self) -> u64 {
        self.seed
    }

    /// How many integers have vectors of their own: the product of the moduli.
    pub fn range(&self) -> u64 {
        self.moduli.iter().product()
    }

    /// The vector of each of `values`. Those outside the range wrap around.
    pub fn encode(&self, values: &[i64]) -> Result<Phasor> {
        let residue =
            |at: usize, factor: usize| values[at].rem_euclid(self.moduli[factor] as i64) as f64;
        super::powers(&self.bases, values.len(), residue)
    }

    /// The integer that each vector stands for, from zero to below the range.
    pub fn decode(&self, vectors: &Phasor, options: &Options) -> Result<Vec<Decoded<u64>>> {
        let factorizer = lazily(&self.factorizer, || {
            let powers = self.bases.chunks(1).zip(&self.moduli);
            let powers = powers
                .map(|(base, &modulus)| super::powers(base, modulus as usize, |at, _| at as f64));
            Factorizer::new(
                &powers
                    .map(|all| PhasorCodebook::from_vectors(all?))
                    .collect::<Result<Vec<_>>>()?,
            )
        })?;
        let decoded = factorizer.factorize(vectors, options)?.into_iter().map(|answer| Decoded {
            value: self.with_residues(&answer.indices),
            found: answer.found,
            similarity: 1.0 - answer.distance,
        });
        Ok(decoded.collect())
    }

    /// The integer that has these residues, by the Chinese remainder theorem.
    fn with_residues(&self, residues: &[usize]) -> u64 {
        let (mut value, mut range) = (0, 1);
        for (&residue, &modulus) in residues.iter().zip(&self.moduli) {
            let lacking = (residue as u64 + modulus - value % modulus) % modulus;
            value += range
                * (lacking * inverse(range, modulus).expect("the moduli are coprime") % modulus);
            range *= modulus;
        }
        value
    }
}

/// The number that `value` times is one, modulo `modulus`, if there is one. This is Euclid's algorithm.
fn inverse(value: u64, modulus: u64) -> Option<u64> {
    let (mut pair, mut next) = ((modulus as i64, 0), ((value % modulus) as i64, 1));
    while next.0 != 0 {
        let times = pair.0 / next.0;
        (pair, next) = (next, (pair.0 - times * next.0, pair.1 - times * next.1));
    }
    (pair.0 == 1).then(|| i64::rem_euclid(pair.1, modulus as i64) as u64)
}
