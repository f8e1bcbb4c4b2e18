//! A study under way.

use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};

use rule90::{Device, Result};

use crate::journal::Journal;
use crate::lab::{Lab, MAX_JOBS};
use crate::{Job, Outcome, Settings, Study};

/// A study with its settings and its results so far.
///
/// [`Self::run`] does all the work. To run the jobs elsewhere, [`Self::record`] the result of each
/// [pending](Self::pending) one until there are none: a search asks for more as it narrows.
#[derive(Debug)]
pub struct Sweep {
    study: &'static Study,
    settings: Settings,
    journal: Mutex<Journal>,
}

impl Sweep {
    /// Readies the study called `name`. This fails on a setting that the study has no use for.
    pub fn new(name: &str, settings: Settings) -> Result<Self> {
        let (study, given, journal) = (Study::named(name)?, settings.given()?, Journal::default());
        let lab = study.consider(&settings, &journal)?;
        for setting in given {
            require!(lab.read.contains(&setting), "the study {name:?} has no use for {setting}");
        }
        require!(
            settings.device == Device::Cpu || lab.asked.iter().any(|job| job.task.runs_on_card()),
            "the study {name:?} has nothing to run on the device {:?}, which takes searches, and \
             the methods \"resonator\" and \"sparse\" when they are not traced",
            settings.device.name()
        );
        Ok(Self { study, settings, journal: journal.into() })
    }

    /// Takes up the results in `NAME.jobs.jsonl` in `folder`, and adds each new one to that file.
    pub fn resume(self, folder: &Path) -> Result<Self> {
        self.journal().attach(&self.study.file(folder, "jobs.jsonl")?)?;
        Ok(self)
    }

    /// The jobs that can run now, in any order.
    pub fn pending(&self) -> Result<Vec<Job>> {
        Ok(self.study.consider(&self.settings, &self.journal())?.pending)
    }

    /// Keeps what [`Job::run`] returned.
    pub fn record(&self, job: Job, values: Vec<f64>) -> Result<()> {
        require!(
            !values.is_empty() && values.iter().all(|value| value.is_finite()),
            "the result of a job is one or more finite numbers, not {values:?}"
        );
        self.journal().record(job, values)
    }

    /// Runs every job that is left on the library's threads, and returns the outcome. Under
    /// [`rule90::watch`] it reports progress, and can be interrupted.
    pub fn run(&self) -> Result<Outcome> {
        loop {
            let jobs = {
                let journal = self.journal();
                let lab = self.study.consider(&self.settings, &journal)?;
                if lab.pending.is_empty() {
                    return Ok(lab.outcome);
                }
                lab.pending
            };
            let (timed, others): (Vec<_>, Vec<_>) = jobs.into_iter().partition(Job::is_timed);
            let run = |job: Job| self.record(job, job.run(self.settings.device)?);
            rule90::in_parallel(others.len(), |at| run(others[at]))?;
            timed.into_iter().try_for_each(|job| run(job).and_then(|()| rule90::checkpoint()))?;
        }
    }

    fn journal(&self) -> MutexGuard<'_, Journal> {
        self.journal.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Study {
    /// What the study makes of the results so far.
    fn consider<'a>(
        &'static self,
        settings: &'a Settings,
        journal: &'a Journal,
    ) -> Result<Lab<'a>> {
        let mut lab = Lab::new(self, settings, journal);
        (self.conduct)(&mut lab)?;
        require!(
            !lab.is_full,
            "the study takes more than {MAX_JOBS} jobs, or than memory holds: ask for fewer trials or points"
        );
        Ok(lab)
    }
}
