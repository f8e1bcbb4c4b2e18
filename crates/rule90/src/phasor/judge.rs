//! When a product of phasors counts as found.

mod book;
mod likeness;
mod powers;

use book::Book;
pub(crate) use book::Survey;
pub(super) use likeness::ROUNDING;

use super::{Complex32, Phasor, PhasorCodebook, kernels};
use crate::verdict::{FALSE_RATE, SURE_SIGMAS, Verdict, surprise_needed};

/// Components that are this close are the same.
const SAME: f32 = 1e-3;

/// What answers from some codebooks are held to.
pub(super) struct Judge<'a> {
    tables: &'a [Phasor],
    books: Vec<Book<'a>>,
    /// For each codebook: the real part of each item's last component, in order, with the item.
    keys: Vec<Vec<(f32, usize)>>,
    /// The standard deviation of the similarity of unrelated vectors.
    spread: f32,
    /// The least similarity that chance does not explain.
    pub bar: f32,
}

impl<'a> Judge<'a> {
    /// Whatever the query is, its cosine with `D` independent phases passes `t` with a chance of at
    /// most `exp(-D t^2)`, or `exp(-D t^2 / 2)` if they are signs. An exact copy is an answer however
    /// short the vectors are.
    ///
    /// `tables` are the phases of the `codebooks`, and `sums` the bundle of each table.
    pub fn new(codebooks: &'a [PhasorCodebook], tables: &'a [Phasor], sums: &'a [Phasor]) -> Self {
        let space = tables.iter().map(|table| table.len() as f64).product();
        let books = codebooks.iter().zip(tables).zip(sums);
        let books: Vec<_> = books
            .map(|((codebook, table), sum)| Book::new(table, sum.components(), codebook.survey()))
            .collect();
        let spread = books.iter().map(|book| book.spread).fold(0.0, f32::max);
        let bar = (spread * (2.0 * surprise_needed(space) as f32).sqrt()).min(1.0 - ROUNDING);
        let keys = tables.iter().map(|table| {
            let mut keys: Vec<_> = table.rows().map(|row| row[row.len() - 1].re).zip(0..).collect();
            keys.sort_by(|a, b| a.0.total_cmp(&b.0));
            keys
        });
        Self { tables, books, keys: keys.collect(), spread, bar }
    }

    /// Improves `indices` one factor at a time while that helps, which also shows each factor's
    /// rivals. Returns the similarity and the verdict. `query` is scaled as for the resonator.
    pub fn judge(&self, query: &[Complex32], indices: &mut [usize]) -> (f32, Verdict) {
        let factors = self.tables.len();
        let (mut rivals, mut similarity) = (vec![Vec::new(); factors], f32::MIN);
        let (mut factor, mut settled) = (0, 0);
        while settled < factors {
            let mut unbound = query.to_vec();
            for other in (0..factors).filter(|&other| other != factor) {
                kernels::unbind(&mut unbound, self.tables[other].row(indices[other]));
            }
            let items = self.tables[factor].rows();
            let similarities: Vec<f32> = items.map(|item| kernels::dot(item, &unbound)).collect();
            let best = rule90_core::greatest(&similarities);
            // Only a real gain starts another round, so rounding cannot keep the loop going.
            let gains = best != indices[factor] && similarities[best] > similarity + ROUNDING;
            settled = if gains { 1 } else { settled + 1 };
            (indices[factor], similarity) = (best, similarity.max(similarities[best]));
            rivals[factor] = similarities;
            factor = (factor + 1) % factors;
        }

        let mut choices = self.books.iter().zip(&*indices).zip(&rivals);
        let fits = similarity >= self.bar
            && choices.all(|((book, &index), rivals)| book.accepts(index, rivals));
        if !fits {
            return (similarity.min(1.0), Verdict::default());
        }

        let mut verdict = Verdict { found: true, ambiguous: false };
        for ((table, rivals), &index) in self.tables.iter().zip(&rivals).zip(&*indices) {
            for rival in (0..rivals.len()).filter(|&at| at != index && rivals[at] >= self.bar) {
                let alike = kernels::cosine(table.row(index), table.row(rival));
                self.contest(&mut verdict, rivals[index], rivals[rival], alike);
            }
        }
        let mut pairs = (0..factors).flat_map(|a| (0..a).map(move |b| [a, b]));
        verdict.ambiguous |= verdict.found && pairs.any(|pair| self.has_twin(pair, indices));
        (similarity.min(1.0), verdict)
    }

    /// Whether other items of two codebooks have the same product, as when one is given twice.
    fn has_twin(&self, [a, b]: [usize; 2], indices: &[usize]) -> bool {
        let (first, second, keys) = (&self.tables[a], &self.tables[b], &self.keys[b]);
        let (own_a, own_b) = (first.row(indices[a]), second.row(indices[b]));
        first.rows().enumerate().filter(|&(at, _)| at != indices[a]).any(|(_, other)| {
            let partner = |at: usize| own_a[at] * own_b[at] * other[at].conj();
            let key = partner(other.len() - 1).re;
            let from = keys.partition_point(|&(each, _)| each < key - SAME);
            keys[from..].iter().take_while(|&&(each, _)| each <= key + SAME).any(|&(_, item)| {
                second
                    .row(item)
                    .iter()
                    .enumerate()
                    .all(|(at, each)| (each - partner(at)).l1_norm() < SAME)
            })
        })
    }

    /// Lowers the verdict if a rival item, which is `alike` to the answer's own, fits about as well.
    fn contest(&self, verdict: &mut Verdict, own: f32, rival: f32, alike: f32) {
        let lead = own - rival;
        let noise = (1.0 - own * own).max(ROUNDING) * self.spread * self.spread;
        let likelier = lead > ROUNDING && lead * own / noise >= -libm::log(FALSE_RATE) as f32;
        if alike > 1.0 - ROUNDING || alike < SURE_SIGMAS as f32 * self.spread {
            // A duplicate, or another member of a bundle: either way, the answer is right.
            verdict.ambiguous |= !likelier || lead < own / 4.0;
        } else if !likelier {
            *verdict = Verdict { found: false, ambiguous: true };
        }
    }
}
