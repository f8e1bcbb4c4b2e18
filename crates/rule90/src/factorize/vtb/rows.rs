//! Tries every combination on a few rows alone.
//!
//! Binding transforms each row of a vector apart from the others. So one row of the query is enough to
//! rank all combinations, at a small part of the cost. The best few are checked in full, and each round
//! takes twice as many rows, for queries with more noise.

use rule90_core::greatest;
use rule90_core::resonator::Ending;

use super::VtbSolver;
use crate::Result;
use crate::factorize::circuit::Attempt;
use crate::factorize::deadline::Cost;
use crate::factorize::stage::{Batch, Stage, State};
use crate::factorize::{Deadline, Method, digits};
use crate::model::dense::kernels::norm;
use crate::model::vtb::{Way, transform};
use crate::runtime::memory;
use crate::store::dense::dots;

/// The fewest numbers that combinations are ranked on.
const LEAST_WIDTH: usize = 24;
/// The items of the second codebook that are unbound at a time.
const GROUP: usize = 256;
/// The combinations of a round that are checked in full.
const CHECKED: usize = 32;

pub struct FewRows;

impl Stage<VtbSolver> for FewRows {
    fn run(&self, solver: &VtbSolver, batch: &mut Batch<VtbSolver>, open: &[usize]) -> Result<()> {
        let (queries, deadline, side) = (batch.queries, batch.deadline, solver.side());
        let fewest = LEAST_WIDTH.div_ceil(side).min(side);
        // The rounds together take twice as long as the last.
        let is_worthwhile = |rows: usize| {
            (rows == fewest || 4 * rows <= side)
                && 2.0 * solver.nanos(rows) <= batch.options.budget()
        };
        let rounds = std::iter::successors(Some(fewest), |rows| Some(2 * rows))
            .take_while(|&rows| is_worthwhile(rows));
        let (rounds, nanos) = (Vec::from_iter(rounds), solver.nanos(fewest));
        if rounds.is_empty() {
            batch.skip(open, Method::Join, 2.0 * nanos);
            return Ok(());
        }
        batch.propose::<()>(solver, open, (Method::Join, None), |searches| {
            deadline.give_turns(
                searches,
                Cost { step_nanos: nanos, nanos },
                || Ok(()),
                |(), search, _| {
                    let (query, mut best) =
                        (queries.item(search.at)?, Attempt::new(solver.books.len(), f32::INFINITY));
                    for &rows in &rounds {
                        let likeliest = likeliest(solver, &query.row(0)[..rows * side], deadline)?;
                        best.improve(likeliest, &solver.books, &query)?;
                        best.ending = match () {
                            () if best.distance <= search.close => Ending::Close,
                            () if deadline.passed()? => Ending::Time,
                            () => Ending::Exhausted,
                        };
                        if best.ending != Ending::Exhausted {
                            break;
                        }
                    }
                    search.state = State::Ended(best);
                    Ok(())
                },
            )
        })
    }
}

/// The combinations that fit the `start` of a query best, of those that there is time for.
fn likeliest(solver: &VtbSolver, start: &[f32], deadline: Deadline) -> Result<Vec<Vec<usize>>> {
    let ([firsts, seconds, later @ ..], width) = (&solver.tables[..], start.len()) else {
        return Ok(Vec::new());
    };
    let mut starts = memory::with_capacity(firsts.len() * width)?;
    firsts.rows().for_each(|item| starts.extend_from_slice(&item[..width]));
    starts.chunks_exact_mut(width).for_each(normalize);

    let (mut best, mut unbound) =
        (vec![(f32::MIN, vec![0; 2 + later.len()]); CHECKED], vec![0.0; GROUP * width]);
    for number in 0..later.iter().map(|table| table.len()).product() {
        if deadline.passed()? {
            break;
        }
        let (items, mut rest) =
            (Vec::from_iter(digits(number, later.iter().map(|table| table.len()))), start.to_vec());
        for (table, &item) in later.iter().zip(&items).rev() {
            transform(&rest.clone(), table.row(item), Way::Unbind, &mut rest);
        }
        for first in (0..seconds.len()).step_by(GROUP) {
            let unbound = &mut unbound[..GROUP.min(seconds.len() - first) * width];
            for (rows, second) in unbound.chunks_exact_mut(width).zip(first..) {
                transform(&rest, seconds.row(second), Way::Unbind, rows);
                normalize(rows);
            }
            let cosines = dots(&starts, unbound, width);
            for column in 0..cosines.ncols() {
                let (cosines, least) = (cosines.col_as_slice(column), best[CHECKED - 1].0);
                if cosines.iter().fold(false, |any, &cosine| any | (cosine > least)) {
                    let item = greatest(cosines);
                    best[CHECKED - 1] =
                        (cosines[item], [&[item, first + column], &items[..]].concat());
                    best.sort_by(|a, b| b.0.total_cmp(&a.0));
                }
            }
        }
    }
    Ok(best.into_iter().filter(|each| each.0 > f32::MIN).map(|(_, indices)| indices).collect())
}

fn normalize(numbers: &mut [f32]) {
    let inverse = norm(numbers).max(f32::MIN_POSITIVE).recip();
    numbers.iter_mut().for_each(|each| *each *= inverse);
}
