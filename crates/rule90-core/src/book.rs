//! A codebook for small devices. Its seeds stay in flash, and one vector is grown at a time.

use core::convert::Infallible;

use crate::cleanup::{Cleanup, Lookup, SCANNED_FIRST, SeedReader};
use crate::sequence::State;
use crate::verdict::Threshold;
use crate::{Contenders, Expansion, Items, Level, Match, Rows, automaton, bits, kernels, ranking};

/// Items that are regrown from borrowed seeds, with no allocator. Every answer is the one that the
/// `rule90` crate gives.
///
/// A query is [`bits::padded_words`] long. Each method says how much scratch it needs at least.
///
/// ```
/// use rule90_core::{Book, Expansion, Level, Match, Steps, bits, cleanup};
///
/// const GROWTH: Expansion = Expansion { seed_bits: 61, dim: 2000, steps: Steps::Consecutive };
/// static SEEDS: [u64; 3] = [0x09e3_779b_97f4_a7c1, 0x1bf5_8476_d1ce_4e5b, 0x094d_049b_b133_111e];
/// let book = Book::new(Level::best(), GROWTH, &SEEDS);
///
/// let mut query = [0; bits::padded_words(GROWTH.dim)];
/// GROWTH.expand(&SEEDS[2..], &mut query);
/// query[5] ^= 0xff;
///
/// let (mut scratch, mut best) = ([0; cleanup::scratch_words(GROWTH)], [Match::default()]);
/// assert_eq!(book.nearest(&query, &mut scratch, &mut best), [Match { distance: 8, index: 2 }]);
/// let threshold = book.standard(&mut scratch);
/// assert!(book.cleanup(&threshold, &query, &mut scratch).found);
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Book<'a> {
    pub(crate) level: Level,
    pub(crate) expansion: Expansion,
    seeds: Rows<'a>,
}

impl<'a> Book<'a> {
    /// The items of `seeds`: at least one, of [`Expansion::seed_words`] each, end to end.
    #[inline]
    pub fn new(level: Level, expansion: Expansion, seeds: &'a [u64]) -> Self {
        assert!(!seeds.is_empty());
        Self { level, expansion, seeds: Rows::new(seeds, expansion.seed_words()) }
    }

    /// Fills `best` with the nearest items, or its start if there are fewer, and returns them. Ties
    /// go to the lower index. The scratch holds one vector.
    pub fn nearest<'b>(
        &self,
        query: &[u64],
        scratch: &mut [u64],
        best: &'b mut [Match],
    ) -> &'b [Match] {
        let len = self.scan(query, scratch).fold(0, |len, new| ranking::insert(best, len, new));
        &best[..len]
    }

    /// The threshold that [`Self::cleanup`] takes. It needs [`Threshold::scratch_words`].
    pub fn standard(&self, scratch: &mut [u64]) -> Threshold {
        self.tighten(Threshold::new(self.expansion.dim, [self.len()].into_iter()), scratch)
    }

    /// Makes `threshold` as strict as these items demand.
    pub(crate) fn tighten(&self, threshold: Threshold, scratch: &mut [u64]) -> Threshold {
        let threshold = threshold.allowing_for(self.expansion, scratch);
        threshold.allowing_for_seeds(self.expansion, self.seeds, scratch)
    }

    /// The item that `query` is a noisy copy of. It needs [`crate::cleanup::scratch_words`].
    pub fn cleanup(&self, threshold: &Threshold, query: &[u64], scratch: &mut [u64]) -> Cleanup {
        let decode = |scratch: &mut [u64]| {
            SeedReader::new(self.level, self.expansion, scratch).clean_up(self, threshold, query)
        };
        let decodes_first = self.len() > SCANNED_FIRST;
        if decodes_first && let Some(answer) = decode(scratch) {
            return answer;
        }
        let contenders: Contenders = self.scan(query, scratch).collect();
        let apart = |a, b| self.apart(a, b, &mut scratch[..2 * query.len()]);
        let answer = Cleanup::judge(threshold, contenders.within(threshold.slack()), false, apart);
        let retry = !decodes_first && answer.is_doubtful(threshold);
        retry.then(|| decode(scratch)).flatten().unwrap_or(answer)
    }

    /// Pushes an item into a sequence memory. The scratch holds an item and a looped item.
    pub fn push<B>(&self, state: &mut State<B>, index: usize, scratch: &mut [u64])
    where
        B: AsRef<[u64]> + AsMut<[u64]>,
    {
        let shape = state.shape();
        assert_eq!(shape.dim, self.expansion.dim);
        let (item, rest) = scratch.split_at_mut(shape.words());
        let looped = &mut rest[..shape.looped_words()];
        self.write_vector(index, item);
        shape.loop_item(item, looped);
        state.push(self.level, Rows::new(looped, looped.len()), &[0]);
    }

    /// The item that was likeliest pushed `delay` steps ago, which is less than [`State::steps`].
    /// The scratch holds two vectors. `distances` and `dots` have a place for each item, and the
    /// items' dot products are left in `dots`.
    pub fn recall<B>(
        &self,
        state: &State<B>,
        delay: u64,
        scratch: &mut [u64],
        distances: &mut [u32],
        dots: &mut [i64],
    ) -> usize
    where
        B: AsRef<[u64]> + AsMut<[u64]>,
    {
        assert!(delay < state.steps() && dots.len() == self.len());
        let (query, scratch) = scratch.split_at_mut(state.shape().words());
        let measure = |query: &[u64], out: &mut [u32]| self.distances(query, scratch, out);
        state.dots(self.level, delay, measure, query, distances, dots);
        (0..dots.len()).rev().max_by_key(|&item| dots[item]).expect("there is an item")
    }

    fn scan(&self, query: &[u64], scratch: &mut [u64]) -> impl Iterator<Item = Match> {
        assert_eq!(query.len(), bits::padded_words(self.expansion.dim));
        let vector = &mut scratch[..query.len()];
        (0..self.len()).map(move |index| {
            self.write_vector(index, vector);
            Match { distance: kernels::distance(self.level, vector, query), index }
        })
    }
}

impl Lookup for Book<'_> {
    fn with_seed(&self, seed: &[u64], twin: &[u64]) -> impl IntoIterator<Item = usize> {
        (0..self.len()).filter(move |&index| [seed, twin].contains(&self.seeds.row(index)))
    }

    fn write_vector(&self, index: usize, vector: &mut [u64]) {
        self.expansion.expand(self.seeds.row(index), vector);
    }
}

/// The scratch holds one vector or, for a sum, a seed for each item and one more.
impl Items for Book<'_> {
    type Scratch = [u64];
    type Error = Infallible;

    fn len(&self) -> usize {
        self.seeds.len()
    }

    fn bind_into(&self, index: usize, scratch: &mut [u64], vector: &mut [u64]) {
        self.write_vector(index, &mut scratch[..vector.len()]);
        bits::xor(vector, scratch);
    }

    fn distances(&self, query: &[u64], scratch: &mut [u64], distances: &mut [u32]) {
        assert_eq!(distances.len(), self.len());
        self.scan(query, scratch).for_each(|each| distances[each.index] = each.distance);
    }

    /// The items' rings step side by side, so only 64 sums are kept at a time.
    fn signs_of_sum(
        &self,
        weights: &[i32],
        scratch: &mut [u64],
        signs: &mut [u64],
    ) -> Result<(), Infallible> {
        assert_eq!(weights.len(), self.len());
        let (Expansion { seed_bits: cells, dim, .. }, words) =
            (self.expansion, self.seeds.stride());
        let (rings, rest) = scratch.split_at_mut(self.seeds.words().len());
        let next = &mut rest[..words];
        let terms = || (0..).step_by(words).zip(weights).filter(|&(_, &weight)| weight != 0);
        rings.copy_from_slice(self.seeds.words());
        signs.fill(0);
        for (row, reach) in (0..dim).step_by(cells).zip(self.expansion.reaches()) {
            let end = dim.min(row + cells);
            for (word, start) in (row..end).step_by(64).enumerate() {
                let mut sums = [0; 64];
                for (ring, &weight) in terms() {
                    let bits = [rings[ring + word]];
                    kernels::add_signs(self.level, &bits, weight.into(), &mut sums);
                }
                let negative = sums.iter().rfold(0, |bits, &sum| bits << 1 | u64::from(sum < 0));
                bits::xor_range(signs, start, &[negative], 0, (end - start).min(64));
            }
            for (ring, _) in terms() {
                automaton::jump(&rings[ring..][..words], cells, reach, next);
                rings[ring..][..words].copy_from_slice(next);
            }
        }
        Ok(())
    }
}
