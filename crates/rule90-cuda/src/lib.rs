//! The NVIDIA back end of rule90. It moves data and launches kernels: plans, thresholds and verdicts
//! stay in the `rule90` crate, which is the one to use.
//!
//! The driver and NVRTC are loaded at run time, so one build works with or without a card. Each
//! kernel is compiled for its shapes on first use.

#![allow(unsafe_code)]

mod card;
mod compile;
mod nvrtc;
mod resonator;
mod search;

pub use card::Card;
pub use compile::Program;
pub use resonator::{Ending, Gate, Network, Outcome, PHASES, Problem};
pub use search::{Hit, Search, Segment, TILE};

/// Why the card could not be used.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// No driver library.
    #[error("no NVIDIA driver was found: the library libcuda cannot be loaded")]
    NoDriver,
    /// A driver, but no card that it can use.
    #[error("the NVIDIA driver finds no card to use: {0}")]
    NoCard(cudarc::driver::DriverError),
    /// A card from before Ampere.
    #[error("the card has compute capability {0}.{1}, and rule90 needs 8.0 or later")]
    OldCard(i32, i32),
    /// No NVRTC library.
    #[error(
        "NVRTC, which compiles the kernels, was not found: install rule90[cuda] with pip, or put the CUDA toolkit's libnvrtc on the library path"
    )]
    NoCompiler,
    /// What NVRTC said.
    #[error("NVRTC could not compile the kernels: {0}")]
    Compile(String),
    /// What the driver said.
    #[error("the card failed: {0}")]
    Driver(#[from] cudarc::driver::DriverError),
}

/// The result of anything here that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;
