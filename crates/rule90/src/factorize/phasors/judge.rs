//! Checks what the searches on phasors propose.

use super::PhasorSolver;
use super::coarse::Probe;
use crate::factorize::stage::Judged;
use crate::model::dense::kernels::{dot, norm, scaled};
use crate::model::phasor::Complex32;
use crate::model::phasor::kernels::unbind;
use crate::model::{ROUNDING, Similar};
use crate::runtime::{cost, parallel};
use crate::verdict::{Queries, Verdict};
use crate::{Factorization, Result};

/// Components that are this close are the same.
const SAME: f32 = 1e-3;
/// An item within this many standard deviations of chance is no rival, so an estimate will do for it.
const UNREMARKABLE: f32 = 2.5;

/// The real part of each item's middle component, in order, with the item.
type Keys = Vec<(f32, usize)>;

impl PhasorSolver {
    /// Improves `indices` one factor at a time while that helps, which also shows each factor's
    /// rivals. `query` has a length near one.
    #[inline(always)]
    pub(super) fn judge_one(&self, query: &[Complex32], indices: &[usize]) -> Result<Judged<f32>> {
        let (factors, mut indices) = (self.tables.len(), indices.to_vec());
        let (coarse, mut probe) = (self.coarse()?, Probe::new(query)?);
        let spread = (2.0 * query.len() as f32).sqrt().recip();
        let (mut rivals, mut similarity) = (vec![Vec::new(); factors], f32::MIN);
        let (mut factor, mut settled) = (0, 0);
        while settled < factors {
            let mut unbound = query.to_vec();
            for other in (0..factors).filter(|&other| other != factor) {
                unbind(&mut unbound, self.tables[other].row(indices[other]));
            }
            // Some components may have no phase, so neither length is known in advance.
            let (length, norms) = (norm(&unbound), self.books[factor].items().norms()?);
            let similar = |dot, index: usize| Similar {
                index,
                similarity: scaled(dot, length * norms[index]),
            };
            let estimates = probe.dots(&unbound, &coarse[factor]).zip(0..);
            let mut all = Vec::from_iter(estimates.map(|(dot, index)| similar(dot, index)));
            let top = all.iter().map(|each| each.similarity).fold(f32::MIN, f32::max);
            let error = probe.error() / length;
            for (each, item) in all.iter_mut().zip(self.tables[factor].rows()) {
                let may_be_best = each.similarity + 2.0 * error + spread > top;
                if may_be_best || each.similarity.abs() + error > UNREMARKABLE * spread {
                    *each = similar(dot(item, &unbound), each.index);
                }
            }
            let best = all[rule90_core::greatest(all.iter().map(|each| each.similarity))];
            // Only a real gain starts another round, so rounding cannot keep the loop going.
            let gains = best.index != indices[factor] && best.similarity > similarity + ROUNDING;
            settled = if gains { 1 } else { settled + 1 };
            (indices[factor], similarity) = (best.index, similarity.max(best.similarity));
            rivals[factor] = all;
            factor = (factor + 1) % factors;
        }

        let choices = indices.iter().zip(&rivals).map(|(&index, all)| (all[index], &all[..]));
        let choices = choices.enumerate().map(|(at, (own, all))| Ok((self.book(at)?, own, all)));
        let verdict = match similarity >= self.threshold.bar {
            true => {
                self.threshold.judge(&choices.collect::<Result<Vec<_>>>()?, Queries::Anywhere)?
            }
            false => Verdict::default(),
        };
        Ok(Judged { indices, distance: 1.0 - similarity, verdict })
    }

    pub(super) fn look_for_twins(&self, answers: &mut [Factorization<f32>]) -> Result<()> {
        let keys = Vec::from_iter(self.tables.iter().map(|table| {
            let mut keys: Keys = table.rows().map(|row| row[row.len() / 2].re).zip(0..).collect();
            keys.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
            keys
        }));
        let nanos = cost::HASH * (answers.len() * keys.iter().map(Vec::len).sum::<usize>()) as f64;
        let unsure = answers.iter_mut().filter(|answer| answer.found && !answer.ambiguous);
        parallel::for_each(Vec::from_iter(unsure).into_iter(), nanos, |answer| {
            let mut pairs = (0..keys.len()).flat_map(|a| (0..a).map(move |b| [a, b]));
            answer.ambiguous =
                pairs.any(|pair| self.has_twin(pair, &keys[pair[1]], &answer.indices));
            Ok(())
        })
    }

    /// Whether other items of two codebooks have the same product, as when one is given twice.
    fn has_twin(&self, [a, b]: [usize; 2], keys: &Keys, indices: &[usize]) -> bool {
        let (first, second) = (&self.tables[a], &self.tables[b]);
        let (own_a, own_b) = (first.row(indices[a]), second.row(indices[b]));
        first.rows().enumerate().filter(|&(at, _)| at != indices[a]).any(|(_, other)| {
            let partner = |at: usize| own_a[at] * own_b[at] * other[at].conj();
            let key = partner(other.len() / 2).re;
            let from = keys.partition_point(|&(each, _)| each < key - SAME);
            keys[from..].iter().take_while(|&&(each, _)| each <= key + SAME).any(|&(_, item)| {
                let mut components = second.row(item).iter().enumerate();
                components.all(|(at, each)| (each - partner(at)).l1_norm() < SAME)
            })
        })
    }
}
