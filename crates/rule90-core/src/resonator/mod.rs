//! Resonator networks (Frady, Kent, Olshausen and Sommer): from a product back to its factors.
//!
//! [`Resonator`] is the whole of one, for firmware. The rest are its parts, which the `rule90` crate
//! runs on its own codebooks and algebras.

mod binary;
mod circuit;
mod judge;
mod seeded;
mod sparse;

pub use binary::{Activation, Binary, Linear, Memory};
pub use circuit::{Algebra, Ending, Observer, Outcome, resonate, resume};
pub use judge::{Judge, closer};
pub use seeded::{Factorization, Resonator};
pub use sparse::Sparse;
