//! What a study works with.
//!
//! A study is a plain function from results to an outcome. When it asks for a result that is not
//! there yet, the lab notes the jobs and answers with NaNs. The sweep then throws that outcome
//! away, runs the jobs, and calls the study again. So studies know nothing of threads or files.

use std::collections::HashSet;

use crate::chart::Chart;
use crate::journal::Journal;
use crate::table::distinct;
use crate::tasks::Task;
use crate::{Claim, Estimate, Job, Outcome, Row, Settings, Solver, Study, Table};

/// The most jobs in a study. Their list takes a few hundred megabytes.
pub(crate) const MAX_JOBS: usize = 1 << 20;

pub(crate) struct Lab<'a> {
    settings: &'a Settings,
    journal: &'a Journal,
    /// The names of the settings that the study has read.
    pub read: Vec<&'static str>,
    pub asked: HashSet<Job>,
    pub pending: Vec<Job>,
    /// Whether the study asked for more jobs than can be listed.
    pub is_full: bool,
    pub outcome: Outcome,
}

impl<'a> Lab<'a> {
    pub fn new(study: &'static Study, settings: &'a Settings, journal: &'a Journal) -> Self {
        let outcome = Outcome { study, table: Table::default(), claims: vec![], charts: vec![] };
        Self {
            settings,
            journal,
            read: vec![],
            asked: HashSet::new(),
            pending: vec![],
            is_full: false,
            outcome,
        }
    }

    /// A study's own value: the `quick` one, or the one at the paper's scale.
    pub fn scaled<T>(&self, quick: T, full: T) -> T {
        if self.settings.full { full } else { quick }
    }

    pub fn trials(&mut self, quick: usize, full: usize) -> usize {
        self.read.push("trials");
        self.settings.trials.unwrap_or(self.scaled(quick, full))
    }

    pub fn max_iterations(&mut self) -> Option<u64> {
        self.read.push("max_iterations");
        self.settings.max_iterations
    }

    pub fn dims(&mut self, own: &[usize]) -> Vec<usize> {
        self.counts("dims", &self.settings.dims, own)
    }

    pub fn sizes(&mut self, own: &[usize]) -> Vec<usize> {
        self.counts("sizes", &self.settings.sizes, own)
    }

    pub fn factors(&mut self, own: &[usize]) -> Vec<usize> {
        self.counts("factors", &self.settings.factors, own)
    }

    pub fn seed_bits(&mut self, own: &[usize]) -> Vec<usize> {
        self.counts("seed_bits", &self.settings.seed_bits, own)
    }

    pub fn methods(&mut self, own: &[Solver]) -> Vec<Solver> {
        self.read.push("methods");
        let given = &self.settings.methods;
        distinct(if given.is_empty() { own } else { given }.iter().copied())
    }

    /// The values of a setting, rising.
    fn counts(&mut self, name: &'static str, given: &[usize], own: &[usize]) -> Vec<usize> {
        self.read.push(name);
        let mut values = if given.is_empty() { own } else { given }.to_vec();
        values.sort_unstable();
        values.dedup();
        values
    }

    /// The results of `trials` trials of `task`.
    pub fn measure(&mut self, task: Task, trials: usize) -> Sample<'a> {
        self.measure_first(task, trials, trials)
    }

    /// The first jobs of those, enough for `wanted` trials.
    pub fn measure_first(&mut self, task: Task, trials: usize, wanted: usize) -> Sample<'a> {
        let (batch, seed, mut jobs) = (task.batch(trials), self.settings.seed, Some(Vec::new()));
        for (first, part) in (0..trials.min(wanted)).step_by(batch).zip(0..) {
            self.is_full |= self.asked.len() == MAX_JOBS
                || self.asked.try_reserve(1).is_err()
                || self.pending.try_reserve(1).is_err();
            if self.is_full {
                return Sample(Vec::new());
            }
            let job = Job { task, trials: batch.min(trials - first), seed, part };
            let is_new = self.asked.insert(job);
            match (self.journal.get(&job), &mut jobs) {
                (Some(values), Some(jobs)) => jobs.push((values, job.trials as f64)),
                (Some(_), None) => {}
                (None, _) => {
                    jobs = None;
                    self.pending.extend(is_new.then_some(job));
                }
            }
        }
        Sample(jobs.unwrap_or_default())
    }

    pub fn row(&mut self, row: Row) {
        self.outcome.table.push(row);
    }

    pub fn claim(&mut self, claim: Claim) {
        self.outcome.claims.push(claim);
    }

    pub fn chart(&mut self, chart: Chart) {
        self.outcome.charts.push(chart);
    }
}

/// The values and the trials of each job of a task, or nothing while any of them is pending.
pub(crate) struct Sample<'a>(Vec<(&'a [f64], f64)>);

impl<'a> Sample<'a> {
    pub fn is_pending(&self) -> bool {
        self.0.is_empty()
    }

    pub fn trials(&self) -> f64 {
        self.0.iter().map(|job| job.1).sum()
    }

    pub fn jobs(&self) -> impl Iterator<Item = &'a [f64]> {
        self.0.iter().map(|job| job.0)
    }

    /// The mean of each job's value at `place`.
    pub fn mean(&self, place: usize) -> Estimate {
        Estimate::weighted_mean(&self.groups(place))
    }

    /// The same, where that value is a share of the job's trials.
    pub fn share(&self, place: usize) -> Estimate {
        Estimate::share(&self.groups(place))
    }

    fn groups(&self, place: usize) -> Vec<(f64, f64)> {
        let value = |values: &[f64]| values.get(place).copied().unwrap_or(f64::NAN);
        self.0.iter().map(|&(values, trials)| (value(values), trials)).collect()
    }
}
