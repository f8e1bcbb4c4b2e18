//! Chooses which codebooks to eliminate and which to join, by estimated cost.

use std::ops::Range;

use crate::Codebook;
use crate::runtime::cost::exact::{self as cost, CACHED_TABLE};

/// The most combinations in one of the four lists.
const MAX_LIST: f64 = (1 << 24) as f64;

/// How to search some codebooks by their 128-bit keys.
#[derive(Clone, Debug, Default)]
pub(super) struct JoinPlan {
    /// Codebooks that are eliminated a block at a time, with the items in a block.
    pub eliminated: Vec<(usize, usize)>,
    /// The rest, in four lists. The combinations of the first two make a table, which those of the
    /// last two look into.
    pub lists: [Vec<usize>; 4],
    /// The table is built in `2^bucket_bits` parts, one at a time.
    pub bucket_bits: u32,
    /// Choices of one block from each eliminated codebook.
    pub steps: f64,
    /// The whole search, for one query.
    pub nanos: f64,
    /// The part of that which every query of a batch has to repeat.
    pub query_nanos: f64,
}

impl JoinPlan {
    /// The cheapest plan for `books`, given as (codebook, items) from the smallest up, whose keys
    /// have `rank` independent bits.
    pub fn best(books: &[(usize, usize)], rank: usize) -> Self {
        let runs =
            (0..books.len()).flat_map(|start| (start + 1..=books.len()).map(move |end| start..end));
        // Eliminating pays when it takes the smallest codebooks, or else just one or two.
        let runs = runs.filter(|run| run.start == 0 || run.len() <= 2);
        let rest = |run: Range<usize>| [&books[..run.start], &books[run.end..]].concat();
        let plans = runs.map(|run| Self::new(&books[run.clone()], &rest(run), rank));
        let cheaper = |best: Self, plan: Self| if plan.nanos < best.nanos { plan } else { best };
        plans.fold(Self::new(&[], books, rank), cheaper)
    }

    fn new(eliminated: &[(usize, usize)], joined: &[(usize, usize)], rank: usize) -> Self {
        let lists = quarters(joined);
        let sizes = lists.each_ref().map(|list| combinations(list));
        let table = sizes[0] * sizes[1];

        // Each eliminated item takes one bit from the hash. Enough must stay to make false
        // matches rare. What is left is shared out, the smallest codebook first.
        let mut room = rank.saturating_sub(table.log2() as usize + 9);
        let (mut blocks, mut steps, mut taken) = (Vec::new(), 1.0, 0.0);
        for (at, &(book, items)) in eliminated.iter().enumerate() {
            let most = (room / (eliminated.len() - at)).max(1);
            let block = items.div_ceil(items.div_ceil(most));
            room = room.saturating_sub(block);
            steps *= items.div_ceil(block) as f64;
            taken += block as f64;
            blocks.push((book, block));
        }

        // Buckets keep the table small, as long as each keeps a few items of the inner lists.
        let buckets = (table / CACHED_TABLE).min(sizes[1] / 8.0);
        let bucket_bits = if table > 8.0 * CACHED_TABLE { buckets.log2() as u32 } else { 0 };
        let hashed = joined.iter().map(|&(_, items)| items as f64).sum();
        let (filling, query) =
            cost::join_table(sizes, f64::from(1 << bucket_bits), rank as f64 - taken);
        let shared = cost::join_setup(taken, hashed) + filling;
        let fits = sizes.iter().all(|&size| size <= MAX_LIST);
        Self {
            eliminated: blocks,
            lists: lists.map(|list| list.into_iter().map(|(book, _)| book).collect()),
            bucket_bits,
            steps,
            nanos: if fits { steps * (shared + query) } else { f64::INFINITY },
            query_nanos: if fits { steps * query } else { f64::INFINITY },
        }
    }
}

/// The place of each codebook and its items, from the smallest up.
pub fn sizes(books: &[Codebook]) -> Vec<(usize, usize)> {
    let mut sizes = Vec::from_iter(books.iter().map(Codebook::len).enumerate());
    sizes.sort_by_key(|&(_, items)| items);
    sizes
}

pub fn combinations(books: &[(usize, usize)]) -> f64 {
    books.iter().map(|&(_, items)| items as f64).product()
}

/// Deals codebooks into the outer and the inner list of a table, and then those of its probes.
pub fn quarters(books: &[(usize, usize)]) -> [Vec<(usize, usize)>; 4] {
    let [[a, b], [c, d]] = halves(books).map(|half| halves(&half));
    [a, b, c, d]
}

/// Deals codebooks into two groups with about as many combinations each, the smaller group first.
fn halves(books: &[(usize, usize)]) -> [Vec<(usize, usize)>; 2] {
    let mut groups = [Vec::new(), Vec::new()];
    for &book in books.iter().rev() {
        groups[0].insert(0, book);
        if combinations(&groups[0]) >= combinations(&groups[1]) {
            groups.swap(0, 1);
        }
    }
    groups
}
