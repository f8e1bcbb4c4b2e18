//! Draws positions, and reads the items there.

use bytemuck::Zeroable;
use rule90_core::{inlined, seeds};

use super::Goal;
use super::plan::Look;
use crate::runtime::{cost, level, memory, parallel};
use crate::{Codebook, Result};

/// The positions of a query, the most trusted first.
pub(super) struct Ranking {
    positions: Vec<u32>,
    /// Their magnitudes, scaled to a mean square of 1. There are none if they are all alike.
    pub magnitudes: Vec<f64>,
}

impl Ranking {
    pub fn new(dim: usize, values: Option<&[f64]>) -> Result<Self> {
        let differ = |values: &&[f64]| values.iter().any(|value| value.abs() != values[0].abs());
        let Some(values) = values.filter(differ) else {
            return Ok(Self { positions: memory::collect(0..dim as u32)?, magnitudes: Vec::new() });
        };
        // The bits of magnitudes have their order. A hash in the lowest spreads ties over the vector.
        let key = |at: u32| !(values[at as usize].abs().to_bits() ^ seeds::mix(at.into()) >> 44);
        let mut positions = memory::collect(0..dim as u32)?;
        positions.sort_by_cached_key(|&at| key(at));
        let largest = values.iter().fold(0.0, |largest: f64, value| largest.max(value.abs()));
        let relative = |&at: &u32| values[at as usize].abs() / largest;
        let mut magnitudes = memory::collect(positions.iter().map(relative))?;
        let typical = (magnitudes.iter().map(|each| each * each).sum::<f64>() / dim as f64).sqrt();
        magnitudes.iter_mut().for_each(|each| *each /= typical);
        Ok(Self { positions, magnitudes })
    }

    /// The positions of a look. Each comes from the best `look.window` that are left. They repeat only
    /// if the vectors are too short.
    pub fn draw(&self, look: &Look, seed: u64) -> Vec<u32> {
        let reach = self.positions.len().min(look.width.saturating_add(look.window));
        let mut pool = self.positions[..reach].to_vec();
        for at in 0..look.width.min(reach) {
            let choices = look.window.min(reach - at) as u64;
            pool.swap(at, at + (seeds::stream(seed, at as u64) % choices) as usize);
        }
        pool.into_iter().cycle().take(look.width).collect()
    }
}

/// Something for each item of each codebook, and the same for the query.
pub(super) type Sample<T> = (Vec<Vec<T>>, T);

/// What `finish` makes of the bits at `positions`, unless the time runs out.
pub(super) fn sample<const WORDS: usize, T: Zeroable + Send>(
    goal: &Goal,
    books: &[Codebook],
    positions: &[u32],
    finish: impl Fn([u64; WORDS]) -> T + Sync,
) -> Result<Option<Sample<T>>> {
    let of_book = |book: &Codebook| {
        let (items, mut samples) = (book.items(), memory::zeros(book.len(), 1)?);
        let nanos = cost::joins::sampling(positions.len(), book.dim(), items.are_stored());
        let batch = parallel::batch_size(nanos);
        let tasks = samples.chunks_mut(batch).enumerate();
        parallel::for_each(tasks, nanos * book.len() as f64, |(at, samples): (_, &mut [T])| {
            if goal.deadline.passed()? {
                return Ok(());
            }
            let (range, grown) = (at * batch..at * batch + samples.len(), &mut None);
            let rows = match items.stored() {
                Some(rows) => rows.slice(range),
                None => grown.insert(items.select(&Vec::from_iter(range))?).rows(),
            };
            level().vectorize(inlined!(|| {
                for (at, samples) in samples.chunks_mut(LANES).enumerate() {
                    let row = |lane: usize| rows.row(LANES * at + lane.min(samples.len() - 1));
                    let read = gather(std::array::from_fn::<_, LANES, _>(row), positions);
                    samples.iter_mut().zip(read).for_each(|(slot, words)| *slot = finish(words));
                }
            }));
            Ok(())
        })?;
        Ok(samples)
    };
    let items = books.iter().map(of_book).collect::<Result<_>>()?;
    let [query] = gather([goal.query], positions);
    Ok((!goal.deadline.passed()?).then(|| (items, finish(query))))
}

/// Items that are read side by side, and share the work on each position.
const LANES: usize = 4;

/// The bits of each of `rows` at `positions`, 64 of those to a word.
#[inline(always)]
fn gather<const ROWS: usize, const WORDS: usize>(
    rows: [&[u64]; ROWS],
    positions: &[u32],
) -> [[u64; WORDS]; ROWS] {
    let (mut read, len) = ([[0; WORDS]; ROWS], rows[0].len());
    assert!(rows.iter().all(|row| row.len() == len));
    for (word, positions) in positions.chunks(64).enumerate() {
        let mut bits = [0; ROWS];
        for &position in positions {
            for (bits, row) in bits.iter_mut().zip(rows) {
                *bits = 2 * *bits + (row[position as usize / 64] >> (position % 64) & 1);
            }
        }
        read.iter_mut().zip(bits).for_each(|(read, bits)| read[word] = bits);
    }
    read
}

/// About how long it takes to read so many `positions` of all items.
pub(super) fn nanos(books: &[Codebook], positions: usize) -> f64 {
    let each = |book: &Codebook| {
        book.len() as f64 * cost::joins::sampling(positions, book.dim(), book.items().are_stored())
    };
    books.iter().map(each).sum()
}
