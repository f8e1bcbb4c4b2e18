//! Chooses which codebooks to eliminate and which to join, by estimated cost.

/// The most combinations in one of the four lists.
const MAX_LIST: f64 = (1 << 24) as f64;
/// Combinations in a table that stays in the cache.
const CACHED_TABLE: f64 = (1 << 14) as f64;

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
        let plans = runs.map(|run| {
            Self::new(&books[run.clone()], &[&books[..run.start], &books[run.end..]].concat(), rank)
        });
        plans.fold(
            Self::new(&[], books, rank),
            |best, plan| if plan.nanos < best.nanos { plan } else { best },
        )
    }

    fn new(eliminated: &[(usize, usize)], joined: &[(usize, usize)], rank: usize) -> Self {
        let [table, probes] = halves(joined);
        let ([outer, inner], [probe_outer, probe_inner]) = (halves(&table), halves(&probes));
        let lists = [outer, inner, probe_outer, probe_inner];
        let sizes = lists.each_ref().map(|list| combinations(list));
        let (table, probes) = (sizes[0] * sizes[1], sizes[2] * sizes[3]);

        // Each eliminated item takes one bit from the hash. Enough must stay to make false
        // matches rare. What is left is shared out, the smallest codebook first.
        let mut room = rank.saturating_sub(table.log2() as usize + 9);
        let blocks: Vec<_> = eliminated
            .iter()
            .enumerate()
            .map(|(at, &(book, items))| {
                let most = (room / (eliminated.len() - at)).max(1);
                let block = items.div_ceil(items.div_ceil(most));
                room = room.saturating_sub(block);
                (book, block)
            })
            .collect();
        let steps: f64 = eliminated
            .iter()
            .zip(&blocks)
            .map(|(&(_, items), &(_, block))| items.div_ceil(block) as f64)
            .product();
        let taken = blocks.iter().map(|&(_, block)| block as f64).sum::<f64>();

        // Buckets keep the table small, as long as each keeps a few items of the inner lists.
        let bucket_bits = if table > 8.0 * CACHED_TABLE {
            (table / CACHED_TABLE).min(sizes[1] / 8.0).log2().max(0.0) as u32
        } else {
            0
        };
        let buckets = f64::from(1 << bucket_bits);
        let slowdown = (table / buckets / CACHED_TABLE).max(1.0).powf(0.3);
        let hashed = joined.iter().map(|&(_, items)| items as f64).sum::<f64>();
        let false_matches = (table * probes / (rank as f64 - taken).exp2()).min(probes);
        let query = 50.0 + slowdown * probes + 6.0 * buckets * sizes[2] + 150.0 * false_matches;
        let shared = 3000.0
            + taken * taken
            + 3.0 * hashed
            + 2.0 * slowdown * table
            + 6.0 * buckets * sizes[0];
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

fn combinations(books: &[(usize, usize)]) -> f64 {
    books.iter().map(|&(_, items)| items as f64).product()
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
