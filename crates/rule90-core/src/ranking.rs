//! The best of many: the greatest value, or the nearest few matches in a fixed buffer.

/// The place of the first of the greatest `values`, or 0 if there are none.
#[inline]
pub fn greatest<T: PartialOrd>(values: impl IntoIterator<Item = T>) -> usize {
    let best = values
        .into_iter()
        .enumerate()
        .reduce(|best, next| if next.1 > best.1 { next } else { best });
    best.map_or(0, |(at, _)| at)
}

/// An item, and how far it is from the query. Matches sort by distance, then by index.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Match {
    /// The Hamming distance.
    pub distance: u32,
    /// The item's index in the codebook.
    pub index: usize,
}

/// Adds `new` to the first `len` of `sorted`, from which the farthest may drop. Returns how many
/// there are now.
pub(crate) fn insert(sorted: &mut [Match], len: usize, new: Match) -> usize {
    let (at, len) = (sorted[..len].partition_point(|&each| each < new), sorted.len().min(len + 1));
    if at < len {
        sorted.copy_within(at..len - 1, at + 1);
        sorted[at] = new;
    }
    len
}

/// The matches that a verdict needs: the nearest, and those that might fit as well.
#[derive(Clone, Copy, Debug, Default)]
pub struct Contenders {
    sorted: [Match; Self::MOST],
    len: usize,
}

impl Contenders {
    /// How many are kept.
    pub const MOST: usize = 8;

    /// Those that are at most `slack` behind the nearest, the nearest first.
    pub fn within(&self, slack: u32) -> &[Match] {
        let sorted = &self.sorted[..self.len];
        &sorted[..sorted.partition_point(|each| each.distance - sorted[0].distance <= slack)]
    }
}

impl FromIterator<Match> for Contenders {
    #[inline(always)]
    fn from_iter<I: IntoIterator<Item = Match>>(matches: I) -> Self {
        let mut all = Self::default();
        for each in matches {
            all.len = insert(&mut all.sorted, all.len, each);
        }
        all
    }
}
