//! Classification of text by its n-grams, with no allocator and no stored alphabet.
//!
//! A character's seed is a hash of its code point. An n-gram's seed is the XOR of its characters'
//! seeds, each rotated by its age. The automaton is linear, so that seed grows into the product of
//! the characters' permuted vectors. A text is the sum of its n-grams' vectors, and a [`Scorer`]
//! compares it with a prototype for each class, a few rows at a time, in about 10 KB of stack.
//!
//! ```
//! use rule90_core::text::{Bits, CELLS, Ngrams, Scorer};
//! use rule90_core::{Expansion, Level, Rows, Steps};
//!
//! // Two classes, of one 4-gram each.
//! let (ngrams, dim) = (Ngrams::new(4, 0), 1024);
//! let mut words = [0; 32];
//! for (text, prototype) in ["no ", "si "].into_iter().zip(words.chunks_mut(16)) {
//!     let expansion = Expansion { seed_bits: CELLS, dim, steps: Steps::Consecutive };
//!     ngrams.clone().extend(text.chars(), |seed| expansion.expand(&[seed], prototype));
//! }
//!
//! let (prototypes, mut dots) = (Bits { rows: Rows::new(&words, 16), dim }, [0; 2]);
//! let mut scorer = Scorer::new(Level::best(), ngrams, &prototypes, &mut dots);
//! scorer.extend("si".chars());
//! let scores = scorer.finish();
//! assert_eq!((scores.best(3.0), scores.get(1)), (Some(1), 32.0));
//! ```

/// A function that is inlined where there are vector registers. Without them it is a long run of
/// code, and flash has room for one copy.
macro_rules! once_in_flash {
    ($function:item) => {
        #[cfg_attr(any(target_arch = "x86_64", target_arch = "aarch64"), inline(always))]
        #[cfg_attr(not(any(target_arch = "x86_64", target_arch = "aarch64")), inline(never))]
        $function
    };
}

mod cleaner;
mod ngrams;
mod prototypes;
mod scorer;
mod tally;

pub use ngrams::{MAX_N, Ngrams};
pub use prototypes::{Bits, Nibbles, Prototypes, SeparateNibbles};
pub use scorer::{Scorer, Scores};
pub use tally::count_ones;

/// Cells in the seed of a character or an n-gram: the longest sound ring that fits a word.
pub const CELLS: usize = 61;

/// A number for each cell of one row of the automaton, then zeros.
pub type Row<T> = [T; 64];
