//! The published experiments behind rule90, and the baselines that they compare with.
//!
//! A [`Study`] asks for independent, seeded [`Job`]s, and turns their results into an [`Outcome`]:
//! a table, a plot, and a verdict on each claim. A [`Sweep`] keeps the results so far, so jobs can
//! run in any order, anywhere, and over several sittings.
//!
//! ```
//! use rule90_studies::{Settings, Sweep};
//!
//! let settings = Settings { trials: Some(200), dims: vec![230], ..Settings::default() };
//! let outcome = Sweep::new("item-memory", settings)?.run()?;
//! assert_eq!(outcome.table.rows().len(), 6);
//! assert!(outcome.claims[0].held);
//! # Ok::<(), rule90::Error>(())
//! ```

/// Returns an [`Error::Invalid`](rule90::Error::Invalid) unless the condition holds.
macro_rules! require {
    ($condition:expr, $($message:tt)*) => {
        let holds: bool = $condition;
        if !holds {
            return Err(rule90::Error::Invalid(format!($($message)*)));
        }
    };
}

/// A row of a table, from the fields of a JSON object.
macro_rules! row {
    ($($fields:tt)*) => { $crate::table::Row::of(serde_json::json!({ $($fields)* })) };
}

mod baseline;
mod chart;
mod claim;
mod estimate;
mod fit;
mod job;
mod journal;
mod lab;
mod outcome;
mod published;
mod settings;
mod solver;
mod studies;
mod sweep;
mod table;
mod tasks;

pub use baseline::{Baseline, Descent};
pub use claim::Claim;
pub use estimate::Estimate;
pub use job::Job;
pub use outcome::Outcome;
pub use settings::Settings;
pub use solver::Solver;
pub use studies::{STUDIES, Study};
pub use sweep::Sweep;
pub use table::{Row, Table};
