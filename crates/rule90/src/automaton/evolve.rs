//! The history of one row of cells, in the variants that chips use.

use crate::{Hypervector, Result};

/// What lies beyond the ends of a row.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Boundary {
    /// Its other end.
    #[default]
    Cyclic,
    /// Cells that stay zero.
    Zero,
}
named!(Boundary, "boundary", { Cyclic = "cyclic", Zero = "zero" });

/// Which two cells feed each cell. The default is plain rule 90 on a ring.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Wiring {
    /// What lies beyond the ends of each fold.
    pub boundary: Boundary,
    /// How many equal runs of cells step independently.
    pub folds: usize,
    /// How far to each side the two cells are.
    pub shift: usize,
}

setters!(Wiring {
    with_boundary: boundary = Boundary,
    with_folds: folds = usize,
    with_shift: shift = usize,
});

impl Default for Wiring {
    fn default() -> Self {
        Self { boundary: Boundary::Cyclic, folds: 1, shift: 1 }
    }
}

/// One row and its next `steps` states, as a batch of `steps + 1`.
///
/// ```
/// use rule90::Hypervector;
/// use rule90::automaton::{Boundary, Wiring, evolve};
///
/// let row = Hypervector::from_bits(&[true, false, false, false], 4)?;
/// let history = evolve(&row, 1, Wiring::default().with_boundary(Boundary::Zero))?;
/// assert_eq!(history.to_bits()?, [1, 0, 0, 0, 0, 1, 0, 0]);
/// # Ok::<(), rule90::Error>(())
/// ```
pub fn evolve(row: &Hypervector, steps: usize, wiring: Wiring) -> Result<Hypervector> {
    let (Wiring { boundary, folds, shift }, cells) = (wiring, row.dim());
    require!(row.len() == 1, "evolve takes one row, not a batch of {}", row.len());
    require!(cells.is_multiple_of(folds), "{cells} cells do not make {folds} equal folds");
    require!(shift > 0, "the shift must be at least 1");
    let wiring =
        rule90_core::automaton::Wiring { cyclic: boundary == Boundary::Cyclic, folds, shift };
    let mut history = Hypervector::zeros(steps.saturating_add(1), cells)?;
    let mut state = row.row(0).to_vec();
    history.row_mut(0).copy_from_slice(&state);
    for step in 1..=steps {
        wiring.step(&state, cells, history.row_mut(step));
        state.copy_from_slice(history.row(step));
    }
    Ok(history)
}
