//! Meets in the middle, on the phases at a sample of positions.
//!
//! Binding adds phases. So the sum over some factors' items is the query's phase, less the sum over the
//! other factors' items. One side's combinations go in a table, by the half of the circle that each of a
//! few phases is in, and the other side's are looked up there. Noise moves some phases to the other
//! half, so each round samples afresh. Those that meet are ranked on more positions, and the best few
//! are checked in full.

use std::sync::OnceLock;

use rule90_core::resonator::Ending;
use rule90_core::{inlined, seeds};

use super::PhasorSolver;
use crate::factorize::circuit::Attempt;
use crate::factorize::deadline::Cost;
use crate::factorize::stage::{Batch, Solver, Stage, State};
use crate::factorize::{Deadline, Method, digits};
use crate::model::phasor::{Complex32, kernels};
use crate::runtime::{level, memory};
use crate::{Phasor, Result};

/// The positions of a sample. The strongest of a few times as many are taken.
const POSITIONS: usize = 64;
const DRAWN: usize = 4 * POSITIONS;
/// The most combinations in the table, and in a list that is written out.
const MOST_TABLED: f64 = (1 << 22) as f64;
const MOST_LISTED: f64 = (1 << 22) as f64;
/// The most entries of a bucket that are looked at. Only items that resemble each other make more.
const MOST_A_BUCKET: usize = 32;
/// The combinations of a round that are checked in full.
const CHECKED: usize = 4;
const MOST_ROUNDS: f64 = 2000.0;
/// So many queries show whether a batch is too noisy for a join.
const SCOUTS: usize = 4;

/// The phases of a sample, in 256ths of a turn.
type Phases = [u8; POSITIONS];

/// The factors of four lists. The first two make the table's side.
pub struct Join {
    lists: [Vec<usize>; 4],
    /// The work that one query may take.
    pub budget: f64,
    /// About how long a round takes.
    pub nanos: f64,
    gives_way: bool,
}

impl Join {
    pub fn new(solver: &PhasorSolver, budget: f64) -> Self {
        let len = |factor: usize| solver.books[factor].len() as f64;
        let mut factors = Vec::from_iter(0..solver.books.len());
        factors.sort_by(|&a, &b| len(b).total_cmp(&len(a)));
        let (mut lists, mut sizes) = (<[Vec<usize>; 4]>::default(), [1.0; 4]);
        let most = MOST_TABLED.min(1.5 * solver.space().sqrt());
        for factor in factors {
            let side = if sizes[0] * sizes[1] * len(factor) <= most { 0 } else { 2 };
            let list = side + usize::from(sizes[side + 1] <= sizes[side]);
            lists[list].push(factor);
            sizes[list] *= len(factor);
        }
        let items: f64 = (0..solver.books.len()).map(len).sum();
        let checking = (CHECKED * solver.books.len() * solver.dim()) as f64 / 4.0;
        let nanos =
            1e4 + checking + 50.0 * items + 15.0 * (sizes[0] * sizes[1] + sizes[2] * sizes[3]);
        let nanos =
            if sizes.iter().all(|&size| size <= MOST_LISTED) { nanos } else { f64::INFINITY };
        Self { lists, budget, nanos, gives_way: false }
    }

    /// A first try. When time is short and its first queries fail, it leaves the rest to later stages.
    pub fn giving_way(self) -> Self {
        Self { gives_way: true, ..self }
    }

    /// The phases of every combination in a list, plus `start`, or else `start` less them.
    fn list(
        &self,
        solver: &PhasorSolver,
        list: usize,
        columns: &[&[u8]],
        start: Phases,
    ) -> Result<Vec<Phases>> {
        let mut sums = vec![start];
        for &factor in &self.lists[list] {
            let first: usize = solver.tables[..factor].iter().map(|table| table.len()).sum();
            let items = first..first + solver.tables[factor].len();
            let sampled =
                items.map(|item| -> Phases { std::array::from_fn(|at| columns[at][item]) });
            let mut longer = memory::with_capacity(sums.len() * sampled.len())?;
            for phases in sampled {
                let phases = if list < 2 { phases } else { phases.map(u8::wrapping_neg) };
                longer.extend(sums.iter().map(|sum| added(sum, &phases)));
            }
            sums = longer;
        }
        Ok(sums)
    }

    /// The likeliest combinations on one sample, unless the time runs out.
    fn round(
        &self,
        solver: &PhasorSolver,
        query: &[Complex32],
        seed: u64,
        deadline: Deadline,
    ) -> Result<Vec<Vec<usize>>> {
        let mut positions = Vec::from_iter(
            (0..DRAWN as u64).map(|at| seeds::stream(seed, at) as usize % query.len()),
        );
        let mut seen = foldhash::HashSet::default();
        positions.retain(|&at| seen.insert(at));
        // Rounding aside, a stronger component has the truer phase.
        positions.sort_by_key(|&at| {
            std::cmp::Reverse(query[at].norm_sqr().to_bits().wrapping_add(1 << 15) >> 16)
        });
        let positions = Vec::from_iter(positions.into_iter().cycle().take(POSITIONS));
        // The circle is cut at a random angle, so that no phase is always near the cut.
        let cuts: Phases = std::array::from_fn(|at| seeds::stream(!seed, at as u64) as u8);
        let asked = angles(positions.iter().map(|&at| query[at]));
        let asked = added(&cuts, &std::array::from_fn(|at| asked[at]));
        let starts = [cuts, [0; POSITIONS], asked, [0; POSITIONS]];
        let columns = Vec::from_iter(positions.iter().map(|&at| solver.column(at)));
        let lists = (0..4).map(|list| self.list(solver, list, &columns, starts[list]));
        let [a, b, c, d] = &lists.collect::<Result<Vec<_>>>()?[..] else {
            unreachable!("there are four")
        };

        let table = Table::new(a, b)?;
        let mut best = [(u32::MAX, [0; 4]); CHECKED];
        for (outer, third) in c.iter().zip(0..) {
            if deadline.passed()? {
                break;
            }
            level().vectorize(inlined!(|| {
                for (inner, fourth) in d.iter().zip(0..) {
                    let wanted = added(outer, inner);
                    for &[first, second] in table.bucket(&wanted) {
                        let distance =
                            apart(&added(&a[first as usize], &b[second as usize]), &wanted);
                        if distance < best[CHECKED - 1].0 {
                            best[CHECKED - 1] =
                                (distance, [first as usize, second as usize, third, fourth]);
                            best.sort_unstable();
                        }
                    }
                }
            }));
        }
        let indices = |(_, entries): (u32, [usize; 4])| {
            let mut indices = vec![0; solver.books.len()];
            for (list, entry) in self.lists.iter().zip(entries) {
                let items = digits(entry, list.iter().map(|&factor| solver.books[factor].len()));
                list.iter().zip(items).for_each(|(&factor, item)| indices[factor] = item);
            }
            indices
        };
        Ok(best.into_iter().filter(|each| each.0 < u32::MAX).map(indices).collect())
    }
}

impl Stage<PhasorSolver> for Join {
    fn run(
        &self,
        solver: &PhasorSolver,
        batch: &mut Batch<PhasorSolver>,
        open: &[usize],
    ) -> Result<()> {
        if self.nanos > self.budget {
            batch.skip(open, Method::Join, self.nanos);
            return Ok(());
        }
        // The costs are for the fastest processors, and leave out the judging of what fails.
        let has_time = batch.deadline.allows(8.0 * self.budget * open.len() as f64);
        if has_time || !self.gives_way {
            return self.search(solver, batch, open);
        }
        let (scouts, rest) = open.split_at(open.len().min(SCOUTS));
        self.search(solver, batch, scouts)?;
        let solved = scouts.iter().filter(|&&at| batch.answers[at].found).count();
        if 2 * solved >= scouts.len() { self.search(solver, batch, rest) } else { Ok(()) }
    }
}

impl Join {
    fn search(
        &self,
        solver: &PhasorSolver,
        batch: &mut Batch<PhasorSolver>,
        open: &[usize],
    ) -> Result<()> {
        let (queries, deadline): (&Phasor, _) = (batch.queries, batch.deadline);
        // A later join draws other samples.
        let seed = seeds::stream(batch.options.seed, batch.stage);
        let (rounds, cost) = (
            (self.budget / self.nanos).min(MOST_ROUNDS) as u64,
            Cost { step_nanos: self.nanos, nanos: self.nanos },
        );
        batch.propose(solver, open, (Method::Join, None), |searches| {
            deadline.give_turns(
                searches,
                cost,
                || Ok(()),
                |(), search, turn| {
                    let (mut best, mut round) = match std::mem::take(&mut search.state) {
                        State::Paused(best, round) => (best, round),
                        _ => (Attempt::new(solver.books.len(), f32::INFINITY), 0),
                    };
                    let query = queries.item(search.at)?;
                    best.ending = loop {
                        if best.distance <= search.close {
                            break Ending::Close;
                        } else if turn.passed()? {
                            break Ending::Time;
                        } else if round == rounds {
                            break Ending::Exhausted;
                        }
                        let seed = seeds::stream(seed, round);
                        let likeliest = self.round(solver, query.row(0), seed, deadline)?;
                        best.improve(likeliest, &solver.books, &query)?;
                        round += 1;
                    };
                    search.state = if deadline.pauses(best.ending)? {
                        State::Paused(best, round)
                    } else {
                        State::Ended(best)
                    };
                    Ok(())
                },
            )
        })
    }
}

/// The pairs of entries of two lists, sorted by the key of their sums.
struct Table {
    /// The top bits of the phases that make the key.
    masks: [u64; 3],
    starts: Vec<u32>,
    pairs: Vec<[u32; 2]>,
}

impl Table {
    fn new(a: &[Phases], b: &[Phases]) -> Result<Self> {
        let len = a.len() * b.len();
        let bits = len.next_power_of_two().ilog2().max(1);
        let mask = |word: u32| {
            (0..8).filter(|byte| 8 * word + byte < bits).map(|byte| 0x80 << (8 * byte)).sum()
        };
        let (starts, pairs) = (memory::zeros(1, (1 << bits) + 2)?, memory::zeros(1, len)?);
        let mut table = Self { masks: [0, 1, 2].map(mask), starts, pairs };
        let mut keys = memory::with_capacity(len)?;
        level().vectorize(inlined!(|| {
            for a in a {
                keys.extend(b.iter().map(|b| table.key(&added(a, b)) as u32));
            }
        }));
        // A counting sort. Each bucket's count is two places on, where filling turns it into its end.
        keys.iter().for_each(|&key| table.starts[key as usize + 2] += 1);
        (1..table.starts.len()).for_each(|at| table.starts[at] += table.starts[at - 1]);
        for (keys, first) in keys.chunks_exact(b.len()).zip(0..) {
            for (&key, second) in keys.iter().zip(0..) {
                let next = &mut table.starts[key as usize + 1];
                table.pairs[*next as usize] = [first, second];
                *next += 1;
            }
        }
        Ok(table)
    }

    #[inline(always)]
    fn key(&self, phases: &Phases) -> usize {
        // This product gathers the top bits of a word's bytes in its top byte.
        let gathered = |word: usize| {
            let bytes = u64::from_le_bytes(phases.as_chunks().0[word]) & self.masks[word];
            (bytes.wrapping_mul(0x0002_0408_1020_4081) >> 56) << (8 * word)
        };
        (gathered(0) | gathered(1) | gathered(2)) as usize
    }

    #[inline(always)]
    fn bucket(&self, phases: &Phases) -> &[[u32; 2]] {
        let key = self.key(phases);
        let (start, end) = (self.starts[key] as usize, self.starts[key + 1] as usize);
        &self.pairs[start..end.min(start + MOST_A_BUCKET)]
    }
}

impl PhasorSolver {
    /// The angles at one position of the items of each codebook in turn. Gathering them misses the
    /// cache for every item, and takes most of a round, so they are kept.
    fn column(&self, position: usize) -> &[u8] {
        let columns = self.columns.get_or_init(|| vec![OnceLock::new(); self.dim()]);
        let items = self.tables.iter().flat_map(|table| table.rows());
        columns[position].get_or_init(|| angles(items.map(|item| item[position])))
    }
}

/// In 256ths of a turn.
fn angles(components: impl Iterator<Item = Complex32>) -> Vec<u8> {
    let turns = kernels::turns(&Vec::from_iter(components));
    turns.iter().map(|turn| (turn * 256.0 + 256.5) as u32 as u8).collect()
}

#[inline(always)]
fn added(a: &Phases, b: &Phases) -> Phases {
    let mut sum = *a;
    sum.iter_mut().zip(b).for_each(|(sum, &b)| *sum = sum.wrapping_add(b));
    sum
}

/// The sum of the angles between the phases.
#[inline(always)]
fn apart(a: &Phases, b: &Phases) -> u32 {
    let mut sum = 0_u16;
    for (&a, &b) in a.iter().zip(b) {
        sum = sum.wrapping_add(a.wrapping_sub(b).min(b.wrapping_sub(a)).into());
    }
    sum.into()
}
