//! Reading symbols back from an item memory and from a memory buffer.

use rule90::{Codebook, Device, Fitting, Result, SequenceMemory};

use super::{Noise, share};
use crate::job::Draws;

/// The delays that [`buffer`] recalls.
pub(crate) const DELAYS: [usize; 3] = [5, 10, 15];
const CLIP: usize = 7;
/// The length of the stream. Training holds out its last tenth, and tests on that.
const STREAM: usize = 10_000;
const WASHOUT: usize = 200;

/// The share of noisy items whose nearest neighbour is the clean one.
pub(super) fn search(
    book: &Codebook,
    percent: u8,
    trials: usize,
    draws: &mut Draws,
    device: Device,
) -> Result<Vec<f64>> {
    let truth = draws.indices(trials, book.len());
    let queries = Noise::percent(percent).add(&book.select(&truth)?, draws)?;
    let nearest = book.nearest_on(device, &queries, 1)?;
    Ok(vec![share(nearest.iter().zip(truth).map(|(found, truth)| found[0].index == truth))])
}

/// The accuracy of a regression readout at each of [`DELAYS`].
pub(super) fn buffer(book: &Codebook, draws: &mut Draws) -> Result<Vec<f64>> {
    let fitting = Fitting::default().with_washout(WASHOUT);
    SequenceMemory::new(book, CLIP)?.train(&draws.indices(STREAM, book.len()), &DELAYS, fitting)
}
