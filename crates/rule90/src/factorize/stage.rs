//! The scheduler: runs a solver's stages on a batch, and has what they propose judged.

use rule90_core::resonator::Ending;

use super::circuit::Attempt;
use super::{Deadline, Factorization, Method, Options, product};
use crate::limits::check_memory;
use crate::model::Distance;
use crate::verdict::{Judge, Verdict};
use crate::{CodebookOf, Model, Result};

/// The distance that a solver measures in.
pub type DistanceOf<S> = <<S as Solver>::Model as Model>::Distance;

/// Codebooks, readied for the stages that suit their model.
pub trait Solver: Sized + Send + Sync + 'static {
    type Model: Judge;

    fn books(&self) -> &[CodebookOf<Self::Model>];
    /// The greatest distance at which an answer is worth judging.
    fn limit(&self) -> DistanceOf<Self>;
    /// The stages to try, in order.
    fn schedule(&self, options: &Options) -> Result<Vec<Box<dyn Stage<Self>>>>;
    /// Binds each attempt again, improves it if that is easy, and gives its verdict. With it comes the
    /// place of its query.
    fn judge(
        &self,
        queries: &Self::Model,
        attempts: &[(usize, Attempt<DistanceOf<Self>>)],
    ) -> Result<Vec<Judged<DistanceOf<Self>>>>;
    /// Marks the answers whose product another combination makes too.
    fn mark_twins(&self, answers: &mut [Factorization<DistanceOf<Self>>]) -> Result<()>;

    /// `len` copies of the query at `at`, each without the factors and items that `factors` lists.
    fn unbound<I: Iterator<Item = (usize, usize)>>(
        &self,
        query: (&Self::Model, usize),
        len: usize,
        factors: impl Fn(usize) -> I + Sync,
    ) -> Result<Self::Model>;
    /// About how long it takes to try every combination.
    fn enumeration_nanos(&self) -> f64;

    fn dim(&self) -> usize {
        self.books()[0].dim()
    }

    /// The number of combinations.
    fn space(&self) -> f64 {
        self.books().iter().map(|book| book.len() as f64).product()
    }

    /// The place of the largest codebook.
    fn largest(&self) -> usize {
        (0..self.books().len()).max_by_key(|&at| self.books()[at].len()).unwrap_or(0)
    }

    /// The number of combinations of all codebooks but that one.
    fn rest(&self) -> f64 {
        self.space() / self.books()[self.largest()].len() as f64
    }
}

/// One way to search.
pub trait Stage<S: Solver> {
    /// Searches for the answers to the queries at the places `open`.
    fn run(&self, solver: &S, batch: &mut Batch<S>, open: &[usize]) -> Result<()>;
}

/// A proposal after it was bound again.
pub struct Judged<D> {
    pub indices: Vec<usize>,
    pub distance: D,
    pub verdict: Verdict,
}

/// The search for one query's answer. `Place` is what it needs to go on after a pause.
pub struct Search<D, Place> {
    /// The query's place in the batch.
    pub at: usize,
    /// It stops when its answer comes this close.
    pub close: D,
    pub state: State<D, Place>,
}

#[derive(Default)]
pub enum State<D, Place> {
    #[default]
    New,
    /// Its turn is over, but the call's time is not.
    Paused(Attempt<D>, Place),
    Ended(Attempt<D>),
}

/// The queries of one call, and their answers so far.
pub struct Batch<'a, S: Solver> {
    pub queries: &'a S::Model,
    /// The real values that each query is the signs of. There are none if it came as it is.
    pub values: &'a [&'a [f64]],
    pub options: &'a Options,
    pub deadline: Deadline,
    /// How many stages came before this one.
    pub stage: u64,
    pub answers: Vec<Factorization<DistanceOf<S>>>,
    /// Whether each query is known to be the product of other items than these.
    pub foreign: Vec<bool>,
    /// For each query, why each method did not find its answer.
    reasons: Vec<Vec<(Method, String)>>,
}

impl<'a, S: Solver> Batch<'a, S> {
    /// Runs the stages until every query is answered, or none is left.
    pub fn solve(
        solver: &S,
        queries: &'a S::Model,
        values: &'a [&'a [f64]],
        options: &'a Options,
        deadline: Deadline,
    ) -> Result<Self> {
        let (schedule, len) = (solver.schedule(options)?, queries.len());
        check_memory(len, 768 + 32 * solver.books().len())?;
        let first = vec![0; solver.books().len()];
        let unanswered = |distance| Factorization {
            found: false,
            ambiguous: false,
            indices: first.clone(),
            distance,
            iterations: 0,
            method: Method::Auto,
            reason: None,
            trace: Vec::new(),
        };
        let distances = queries.distances(&product(solver.books(), &first)?)?;
        let answers = distances.into_iter().map(unanswered).collect();
        let (foreign, reasons) = (vec![false; len], vec![Vec::new(); len]);
        let mut batch =
            Self { queries, values, options, deadline, stage: 0, answers, foreign, reasons };
        for stage in schedule {
            let open: Vec<usize> = (0..len).filter(|&at| !batch.answers[at].found).collect();
            if !open.is_empty() {
                stage.run(solver, &mut batch, &open)?;
            }
            batch.stage += 1;
        }
        solver.mark_twins(&mut batch.answers).map(|()| batch)
    }

    pub fn into_answers(mut self) -> Vec<Factorization<DistanceOf<S>>> {
        let spelled = |(method, reason): &(Method, String)| format!("{}: {reason}", method.name());
        for (answer, reasons) in self.answers.iter_mut().zip(self.reasons) {
            let all = || Vec::from_iter(reasons.iter().map(spelled)).join("; ");
            answer.reason = (!answer.found).then(all);
        }
        self.answers
    }

    /// Takes `judged` for the query at `at` if it is found, or the best candidate so far.
    pub fn consider(&mut self, at: usize, judged: Judged<DistanceOf<S>>, method: Method) {
        let Judged { indices, distance, verdict: Verdict { found, ambiguous } } = judged;
        let answer = &mut self.answers[at];
        answer.method = method;
        if found || distance <= answer.distance {
            (answer.indices, answer.distance) = (indices, distance);
            (answer.found, answer.ambiguous) = (found, ambiguous);
        }
    }

    /// Notes why `method` did not find the answer at `at`.
    pub fn give_up(&mut self, at: usize, method: Method, reason: impl Into<String>) {
        self.answers[at].method = method;
        self.reasons[at].retain(|&(other, _)| other != method);
        self.reasons[at].push((method, reason.into()));
    }

    /// Notes that a search was not started, and what it would have taken.
    pub fn skip(&mut self, open: &[usize], method: Method, nanos: f64) {
        let reason = match nanos / 1e9 {
            seconds @ ..1e7 => format!(
                "skipped, as it would take about {seconds:.1} s (a time limit above that allows it)"
            ),
            _ => "skipped, as the search space is too large for it".into(),
        };
        open.iter().for_each(|&at| self.give_up(at, method, &reason));
    }

    /// Searches for the `open` queries, and judges what comes back. Each call of `round` gives every
    /// search a turn. `usual` are the iterations that a query without noise takes, if that is known.
    pub fn propose<Place>(
        &mut self,
        solver: &S,
        open: &[usize],
        (method, usual): (Method, Option<f64>),
        round: impl Fn(&mut [Search<DistanceOf<S>, Place>]) -> Result<()>,
    ) -> Result<()> {
        let start = |at, close| Search { at, close, state: State::New };
        let mut searches = Vec::from_iter(open.iter().map(|&at| start(at, solver.limit())));
        while !searches.is_empty() {
            round(&mut searches)?;
            let mut ended = Vec::new();
            for search in std::mem::take(&mut searches) {
                match search.state {
                    State::Ended(attempt) => ended.push((search.at, attempt)),
                    _ => searches.push(search),
                }
            }
            let judged = solver.judge(self.queries, &ended)?;
            for ((at, attempt), judged) in ended.into_iter().zip(judged) {
                let (a, b) = (attempt.distance, judged.distance);
                self.consider(at, judged, method);
                let answer = &mut self.answers[at];
                // Among items that resemble each other, a close answer can be turned down. The
                // search then starts again, and has to beat it.
                if !answer.found
                    && attempt.ending == Ending::Close
                    && let Some(closer) = (if a < b { a } else { b }).closer()
                {
                    searches.push(start(at, closer));
                    continue;
                }
                let reason =
                    (!answer.found).then(|| explain(&attempt, method, answer.ambiguous, usual));
                answer.iterations += attempt.iterations;
                answer.trace = attempt.trace;
                reason.into_iter().for_each(|reason| self.give_up(at, method, reason));
            }
        }
        Ok(())
    }
}

fn explain<D>(attempt: &Attempt<D>, method: Method, ambiguous: bool, usual: Option<f64>) -> String {
    let iterations = attempt.iterations;
    match attempt.ending {
        Ending::Time => "the time limit passed".into(),
        _ if ambiguous => "items that resemble each other fit about equally".into(),
        Ending::Close => "only the complement of the query is a product".into(),
        Ending::Exhausted if method == Method::Join => {
            "no sample of positions led to an answer".into()
        }
        Ending::Exhausted => "no combination is closer than chance allows".into(),
        Ending::Cycle => format!("it fell into a cycle after {iterations} iterations"),
        Ending::Iterations if let Some(usual) = usual => {
            let usual = if usual < 1e5 { format!("{usual:.0}") } else { format!("{usual:.0e}") };
            format!(
                "no answer in {iterations} iterations, where a query without noise takes about {usual}"
            )
        }
        Ending::Iterations => format!("no answer in {iterations} iterations"),
    }
}
