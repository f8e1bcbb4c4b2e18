//! What the vector models have to do. Each contract is written once, and run for each model.
//! The Python tests compare the models with torchhd, and cover MAP and VTB.

#[path = "../../../rule90-core/tests/plain/mod.rs"]
mod plain;

/// Makes a test for each model out of each function, with arguments from the strategies beside it.
/// Contracts `with residues` hold for the models whose similarity is no plain cosine too.
macro_rules! contracts {
    (with residues: $($contracts:tt)+) => {
        contracts!($($contracts)+);
        contracts!(@for modular, rule90::Modular, $($contracts)+);
        contracts!(@for block, rule90::BlockCode, $($contracts)+);
    };
    ($($contract:ident($($argument:ident in $strategy:expr),*);)+) => {
        contracts!(@for binary, rule90::Hypervector, $($contract($($argument in $strategy),*);)+);
        contracts!(@for phasor, rule90::Phasor, $($contract($($argument in $strategy),*);)+);
        contracts!(@for hrr, rule90::Hrr, $($contract($($argument in $strategy),*);)+);
    };
    (@for $module:ident, $model:ty, $($contract:ident($($argument:ident in $strategy:expr),*);)+) => {
        mod $module {
            proptest::proptest! {
                #![proptest_config(crate::plain::seeded(12))]
                $(#[test]
                fn $contract(seed in 0..1_u64 << 62, $($argument in $strategy),*) {
                    super::$contract::<$model>(seed, $($argument),*)?;
                })+
            }
        }
    };
}

mod algebra;
mod factors;
mod files;
mod search;
mod structures;

use rule90::any::Listed;
use rule90::{CodebookOf, Growth, Model, Result};

/// The same items twice: grown from seeds, and stored.
fn books<M: Listed>(len: usize, dim: usize, seed: u64) -> Result<[CodebookOf<M>; 2]> {
    let grown = CodebookOf::random(len, Growth::to(dim), Some(seed))?;
    let stored = CodebookOf::from_vectors(grown.select(&Vec::from_iter(0..len))?)?;
    Ok([grown, stored])
}

/// Each vector, bundled with two random ones. It keeps a cosine of about a half.
fn noisy<M: Model>(vectors: &M, seed: u64) -> Result<M> {
    let each = (0..vectors.len()).map(|at| {
        let noise = M::random(2, vectors.dim(), Some(!seed ^ at as u64))?;
        M::concat(&[&vectors.select(&[at])?, &noise])?.bundle()
    });
    M::concat(&Vec::from_iter(&each.collect::<Result<Vec<_>>>()?))
}

/// The floats of each vector.
fn rows<M: Model>(vectors: &M) -> Result<Vec<Vec<f64>>> {
    let floats = vectors.to_floats()?;
    let rows = floats.chunks(floats.len() / vectors.len());
    Ok(rows.map(|row| row.iter().copied().map(f64::from).collect()).collect())
}

/// The cosine, in plain double precision.
fn cosine(a: &[f64], b: &[f64]) -> f64 {
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    dot(a, b) / (dot(a, a) * dot(b, b)).sqrt()
}

#[track_caller]
fn assert_close<M: Model>(a: &M, b: &M) {
    assert_eq!((a.len(), a.dim()), (b.len(), b.dim()));
    let pairs = a.to_floats().unwrap().into_iter().zip(b.to_floats().unwrap());
    assert!(pairs.map(|(a, b)| (a - b).abs()).all(|difference| difference < 1e-4));
}
