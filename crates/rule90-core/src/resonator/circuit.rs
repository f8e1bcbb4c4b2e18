//! The loop of every resonator network.
//!
//! Each factor holds a superposition of its codebook `X`. It unbinds the other estimates from the
//! query, and cleans up what is left: `x <- g(X f(X' (query / others)))`. What the vectors are, and
//! what `f` and `g` do, is up to an [`Algebra`]: bits, phasors, or the parts of a scene.

/// A query, its codebooks, and an estimate for each factor.
pub trait Algebra {
    /// How far a guess is from the query.
    type Distance: Copy + PartialOrd;
    /// Why an update can fail.
    type Error;
    /// Farther than any guess.
    const FARTHEST: Self::Distance;

    /// The number of codebooks.
    fn factors(&self) -> usize;
    /// Takes the other estimates out of the query.
    fn unbind(&mut self, factor: usize);
    /// `X'`: compares what is left with each item.
    fn compare(&mut self, factor: usize);
    /// `f`: turns the similarities into weights.
    fn activate(&mut self, factor: usize, iteration: u64);
    /// `g(X ...)`: makes the weighted items the new estimate, and says whether it moved.
    fn superpose(&mut self, factor: usize) -> Result<bool, Self::Error>;
    /// The likeliest item of the factor that was just compared.
    fn strongest(&self, factor: usize) -> usize;
    /// That factor's similarities, from -1 to 1.
    fn similarities(&self, factor: usize) -> impl ExactSizeIterator<Item = f32>;
    /// Binds the guess, and compares it with the query.
    fn distance(&mut self, guess: &[usize]) -> Self::Distance;
    /// Whether more iterations would only repeat these.
    fn cycles(&mut self, moved: bool, iterations: u64) -> bool;
}

/// Keeps the time and the trace of a run. `()` keeps neither.
pub trait Observer<A: Algebra> {
    /// Whether to stop, after so many iterations.
    fn time_is_up(&mut self, _iterations: u64) -> Result<bool, A::Error> {
        Ok(false)
    }

    /// Looks at a factor that was just updated.
    fn record(&mut self, _algebra: &A, _factor: usize) -> Result<(), A::Error> {
        Ok(())
    }
}

impl<A: Algebra> Observer<A> for () {}

/// Why a search stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// It came within the distance that it was asked for.
    Close,
    /// The resonator came back to an earlier state.
    Cycle,
    /// It used all its iterations.
    Iterations,
    /// The time was up.
    Time,
    /// Every combination was tried.
    Exhausted,
}

/// How a run went.
#[derive(Clone, Copy, Debug)]
pub struct Outcome<D> {
    /// From the query to the best guess.
    pub distance: D,
    /// The iterations that were spent.
    pub iterations: u64,
    /// Why there were no more.
    pub ending: Ending,
}

/// Iterates until the guess is `close` to the query, or there is no point in going on. The best
/// guess is left in `best`. That and `guess` have a place for each factor.
#[inline(always)]
pub fn resonate<A: Algebra>(
    algebra: &mut A,
    close: A::Distance,
    max_iterations: u64,
    observer: &mut impl Observer<A>,
    places: [&mut [usize]; 2],
) -> Result<Outcome<A::Distance>, A::Error> {
    resume(algebra, (0, A::FARTHEST), close, max_iterations, observer, places)
}

/// [`resonate`] for a run that has had some `iterations`, and whose best guess is at `distance`.
#[inline(always)]
pub fn resume<A: Algebra>(
    algebra: &mut A,
    (iterations, distance): (u64, A::Distance),
    close: A::Distance,
    max_iterations: u64,
    observer: &mut impl Observer<A>,
    [guess, best]: [&mut [usize]; 2],
) -> Result<Outcome<A::Distance>, A::Error> {
    let mut outcome = Outcome { distance, iterations, ending: Ending::Iterations };
    while outcome.iterations < max_iterations {
        if observer.time_is_up(outcome.iterations)? {
            return Ok(Outcome { ending: Ending::Time, ..outcome });
        }
        let mut moved = false;
        for (factor, item) in guess.iter_mut().enumerate() {
            algebra.unbind(factor);
            algebra.compare(factor);
            algebra.activate(factor, outcome.iterations);
            moved |= algebra.superpose(factor)?;
            *item = algebra.strongest(factor);
            observer.record(algebra, factor)?;
        }
        outcome.iterations += 1;

        let distance = algebra.distance(guess);
        if distance < outcome.distance {
            outcome.distance = distance;
            best.copy_from_slice(guess);
        }
        if distance <= close {
            return Ok(Outcome { ending: Ending::Close, ..outcome });
        }
        if algebra.cycles(moved, outcome.iterations) {
            return Ok(Outcome { ending: Ending::Cycle, ..outcome });
        }
    }
    Ok(outcome)
}
