//! Search and factorize hypervectors that are regrown from short seeds.
//!
//! A [`Hypervector`] is a batch of packed binary vectors. A [`Codebook`] is an item memory: it keeps
//! a short seed for each item and regrows the vector with cellular automaton rule 90, or keeps the
//! vectors that you give it. [`factorize()`] finds the items that a product was bound from.
//!
//! ```
//! use rule90::{Codebook, Growth, Options, bind, factorize};
//!
//! let colors = Codebook::from_names(["red", "green", "blue"], Growth::default(), 0)?;
//! let shapes = Codebook::from_names(["circle", "square"], Growth::default(), 0)?;
//! let query = bind(&[&colors.named("green")?, &shapes.named("square")?])?.flip(0.3, Some(1))?;
//!
//! let answer = &factorize(&query, &[colors, shapes], &Options::default())?[0];
//! assert!(answer.found);
//! assert_eq!(answer.indices, [1, 1]);
//! # Ok::<(), rule90::Error>(())
//! ```
//!
//! # Features
//!
//! All are on by default. Codebooks, search, factorization and saved files need none of them.
//!
//! | Feature | Adds |
//! |---|---|
//! | `learn` | The module `learn`: classifiers of text and of tables, encoders, and CSV files |
//! | `images` | PNG and JPEG files in [`scene`] |
//! | `npz` | NumPy's `.npz` archives in [`io`] |
//! | `cuda` | [`Device::Cuda`] |

// Some shared helpers serve only the optional parts. The full build still finds what is unused.
#![cfg_attr(not(all(feature = "learn", feature = "images", feature = "npz")), allow(dead_code))]

#[macro_use]
mod error;

mod any;
pub mod automaton;
mod codebook;
mod factorize;
mod file;
pub mod io;
#[cfg(feature = "learn")]
pub mod learn;
pub mod limits;
mod model;
pub mod phasor;
mod runtime;
pub mod scene;
mod search;
mod sequence;
pub mod structure;
mod verdict;

pub use automaton::{Growth, Steps};
pub use codebook::{Codebook, IntoNames, Kind, Names, Symbol};
pub use error::{Error, Result, Setting};
pub use factorize::{
    Decomposition, Factorization, Factorizer, Method, Options, Term, Update, Weights, factorize,
};
pub use runtime::{Device, Progress, set_threads, simd_level, threads, watch};
// For the studies and the bindings.
pub use model::binary::{Accumulator, BitOrder, Coding, Dtype, Hypervector, bind};
#[doc(hidden)]
pub use runtime::{checkpoint, in_parallel, seed_or_fresh};
pub use search::{Cleanup, Match};
pub use sequence::{Fitting, MemoryPlan, Recalled, SequenceMemory, plan_memory, recall_accuracy};

#[cfg(target_endian = "big")]
compile_error!("rule90 reads packed bytes as little-endian words");

#[cfg(doctest)]
#[doc = include_str!("../../../docs/tutorial.md")]
struct Tutorial;
