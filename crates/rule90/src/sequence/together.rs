//! Reading the last symbols together, as the terms of a bundle.
//!
//! The cells are close to a sum of the past items, each rotated by its delay and weighted by what is
//! left of it. Message passing takes each symbol out of the noise of the others. What clipping did
//! beyond that remains as noise.

use super::{Recalled, SequenceMemory, theory};
use crate::unbundle::{self, Prior, Slots};
use crate::{Hypervector, Result};

/// Older symbols than those asked for are read too, down to this share of the newest one's weight.
const FAINT: f32 = 0.1;

impl SequenceMemory {
    /// [`Self::last`], with the symbols read together. That reaches further back and takes longer. It
    /// reads with the codebook, even if the memory is trained.
    pub fn last_together(&self, count: usize) -> Result<Vec<Recalled>> {
        let (dim, steps) = (self.dim(), usize::try_from(self.steps()).unwrap_or(usize::MAX));
        let mut recalled = self.untrained().last(count)?;
        // Few cells reach the clip before this many steps, so until then nothing has faded.
        let has_faded = steps > self.clip().pow(2) / 4;
        let left =
            |delay| if has_faded { theory::trace_left(delay, self.clip()) as f32 } else { 1.0 };
        let weights = (0..steps.min(dim)).map(|delay| (delay, left(delay) / left(0)));
        let weights = weights
            .take_while(|&(delay, weight)| weight > if delay < count { 1e-3 } else { FAINT });
        let weights = Vec::from_iter(weights.map(|(_, weight)| weight));

        let places = (0..weights.len()).map(|delay| (delay, 0)).collect();
        let slots =
            Slots::new(self.book().items(), Hypervector::zeros(1, dim)?, places, Prior::OneEach)?;
        let cells = self.state().into_iter().map(f32::from).collect();
        for belief in unbundle::beliefs(&slots, cells, &weights)? {
            let (delay, index) = belief.term;
            if belief.count > 0 && delay < count {
                let score = self.untrained().scores(delay)?[index];
                recalled[count - 1 - delay] =
                    Recalled { index, score, confidence: belief.chance.into() };
            }
        }
        Ok(recalled)
    }
}
