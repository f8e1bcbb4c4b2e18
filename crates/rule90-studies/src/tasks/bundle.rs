//! Reading a sequence back from its vector.

use rule90::structure::{Sequence, Total};
use rule90::{Codebook, Reals, Result};

use super::share;
use crate::job::Draws;

/// The shares of `length` symbols that are right when they are read together, and one at a time. Then
/// those that are found, and found but wrong. The vector is the sum of the terms, or else their majority.
pub(super) fn read(
    book: &Codebook,
    length: usize,
    sums: bool,
    draws: &mut Draws,
) -> Result<Vec<f64>> {
    let symbols = draws.indices(length, book.len());
    let sequence = Sequence::new(book, &symbols)?.keeping_sums()?;
    let signs = || {
        Ok::<_, rule90::Error>(sequence.vector().to_signs()?.into_iter().map(f64::from).collect())
    };
    let values: Vec<f64> =
        if sums { sequence.sums().unwrap_or_default().to_vec() } else { signs()? };

    let backs = (0..length).rev().flat_map(|shift| values[shift..].iter().chain(&values[..shift]));
    let alone = book.nearest_reals(&Reals::new(backs.copied().collect(), book.dim())?, 1)?;
    let total = Total::from(Reals::new(values, book.dim())?);
    let together =
        Sequence::from_vector(book, total, length)?.select(&Vec::from_iter(0..length))?;
    let answers = || {
        together
            .iter()
            .zip(&symbols)
            .map(|(answer, &symbol)| (answer.found, answer.index == symbol))
    };
    Ok(vec![
        share(answers().map(|(_, is_right)| is_right)),
        share(alone.iter().zip(&symbols).map(|(nearest, &symbol)| nearest[0].index == symbol)),
        share(answers().map(|(found, _)| found)),
        share(answers().map(|(found, is_right)| found && !is_right)),
    ])
}
