//! The unit of work: some trials of one task.

use std::fmt;
use std::str::FromStr;

use rule90::{Device, Error, Result};
use rule90_core::seeds;
use serde::{Deserialize, Serialize};

use crate::tasks::Task;

/// Trials of one task, on codebooks of their own. The result follows from the job alone, unless it
/// is a timing. A job prints as one line of JSON, and parses back.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Job {
    #[serde(flatten)]
    pub(crate) task: Task,
    pub(crate) trials: usize,
    pub(crate) seed: u64,
    /// The job's place among those of its task.
    pub(crate) part: u64,
}

impl Job {
    /// Runs the trials, on `device` if they can, and returns what they measured.
    pub fn run(&self, device: Device) -> Result<Vec<f64>> {
        let most = self.task.batch(usize::MAX);
        require!((1..=most).contains(&self.trials), "this job takes from 1 to {most} trials");
        let device = if self.task.runs_on_card() { device } else { Device::Cpu };
        let start = seeds::stream(seeds::mix(self.seed), self.part);
        let state = absorb(start, &self.task.problem_name());
        self.task.run(self.trials, &mut Draws { state, count: 0 }, device)
    }

    /// Whether the job measures time, and so is best run alone.
    pub(crate) fn is_timed(&self) -> bool {
        self.task.is_timed()
    }
}

impl fmt::Display for Job {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&serde_json::to_string(self).map_err(|_| fmt::Error)?)
    }
}

impl FromStr for Job {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        serde_json::from_str(text).map_err(|cause| Error::Invalid(format!("not a job: {cause}")))
    }
}

/// A hash of `text`, from `start` on, that is the same on every platform.
pub(crate) fn absorb(start: u64, text: &str) -> u64 {
    text.bytes().fold(start, |state, byte| seeds::stream(state, byte.into()))
}

/// A job's random numbers.
pub(crate) struct Draws {
    state: u64,
    count: u64,
}

impl Draws {
    pub fn word(&mut self) -> u64 {
        self.count += 1;
        seeds::stream(self.state, self.count)
    }

    /// A seed, as the library takes it.
    pub fn seed(&mut self) -> Option<u64> {
        Some(self.word())
    }

    pub fn below(&mut self, limit: usize) -> usize {
        ((u128::from(self.word()) * limit as u128) >> 64) as usize
    }

    pub fn indices(&mut self, count: usize, limit: usize) -> Vec<usize> {
        (0..count).map(|_| self.below(limit)).collect()
    }
}
