//! The memory as a reservoir: a linear readout of any targets.

use std::sync::Arc;

use super::moments::ROWS;
use super::ridge::{Sums, WIDE_ROWS};
use super::{Linear, SequenceMemory};
use crate::error::{check_count, check_finite};
use crate::runtime::memory;
use crate::{Result, Symbol};

/// The settings of a ridge regression on the states of a stream.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Fitting {
    /// The penalty on the squared weights. The default is 0.3 of the summed variance of the cells,
    /// which keeps a short stream from being learnt by heart, and fades beside a long one.
    pub ridge: Option<f64>,
    /// How many of the first states to leave out.
    pub washout: usize,
}

setters!(Fitting { with_ridge: ridge = impl Into<Option<f64>>, with_washout: washout = usize });

impl SequenceMemory {
    /// Fits a readout that maps the state after each symbol to its row of `outputs` targets.
    /// The stream runs through an empty copy of the memory. [`Self::run`] applies the readout.
    ///
    /// ```
    /// use rule90::{Codebook, Fitting, Growth, SequenceMemory};
    ///
    /// let mut memory = SequenceMemory::new(&Codebook::random(5, Growth::to(500), Some(1))?, 3)?;
    /// let digits: Vec<usize> = (0..3000_usize).map(|at| at.pow(3) % 1009 % 5).collect();
    /// // The target is the sum of the last two digits.
    /// let sums: Vec<f64> = (0..3000).map(|at| (digits[at] + digits[at.max(1) - 1]) as f64).collect();
    /// memory.fit(&digits, &sums, 1, Fitting::default().with_washout(1))?;
    /// memory.push(&digits)?;
    /// assert!((memory.run(&[4, 3])?[1] - 7.0).abs() < 0.5);
    /// # Ok::<(), rule90::Error>(())
    /// ```
    pub fn fit(
        &mut self,
        symbols: &[impl Symbol],
        targets: &[f64],
        outputs: usize,
        fitting: Fitting,
    ) -> Result<()> {
        let symbols = self.book().indices(symbols)?;
        require!(outputs > 0, "there must be at least one target for each symbol");
        require!(targets.len().is_multiple_of(outputs), "the last row of targets is cut short");
        check_count((targets.len() / outputs, "rows of targets"), (symbols.len(), "symbols"))?;
        // This test has no early end, so it is vectorized.
        if !targets.iter().fold(true, |all, target| all & target.is_finite()) {
            check_finite("target", targets)?;
        }
        let (linear, _) = self.regress(&symbols, outputs, fitting, |sums, first, states| {
            let rows = states.len() / self.dim();
            sums.add_targets(states, &targets[first * outputs..][..rows * outputs]);
        })?;
        self.fitted = Some(Arc::new(linear));
        Ok(())
    }

    /// How many outputs the readout of [`Self::fit`] has, if there is one.
    pub fn outputs(&self) -> Option<usize> {
        self.fitted.as_ref().map(|linear| linear.bias.len())
    }

    /// Pushes `symbols`, and returns the fitted readout's outputs after each, end to end.
    pub fn run(&mut self, symbols: &[impl Symbol]) -> Result<Vec<f64>> {
        let linear =
            self.fitted.clone().ok_or_else(|| invalid!("there is no readout: fit one first"))?;
        let (symbols, mut ahead) = (self.book().indices(symbols)?, self.clone());
        let values = ahead.read(&linear, &symbols)?;
        *self = ahead;
        Ok(values)
    }

    /// Pushes checked symbols, and returns the outputs of `linear` after each.
    pub(super) fn read(&mut self, linear: &Linear, symbols: &[usize]) -> Result<Vec<f64>> {
        let (dim, outputs) = (self.dim(), linear.bias.len());
        let mut values = memory::zeros(symbols.len(), outputs)?;
        self.visit_states(symbols, WIDE_ROWS, |first, states| {
            let values = &mut values[first * outputs..][..states.len() / dim * outputs];
            linear.apply(states, 0..outputs, values);
            Ok(())
        })?;
        Ok(values)
    }

    /// Runs `symbols` through an empty copy, and returns the fitted map and the copy. `add_targets`
    /// is shown each run of states, with the place of the first.
    pub(super) fn regress(
        &self,
        symbols: &[usize],
        outputs: usize,
        Fitting { ridge, washout }: Fitting,
        add_targets: impl Fn(&mut Sums, usize, &[i16]),
    ) -> Result<(Linear, Self)> {
        if let Some(ridge) = ridge {
            require!(ridge.is_finite() && ridge > 0.0, "the ridge must be above 0, not {ridge}");
        }
        let count = symbols.len();
        require!(washout < count, "nothing to fit: the washout is {washout} of {count} symbols");
        let (mut sums, mut copy) = (Sums::new(self.dim(), self.clip(), outputs)?, self.clone());
        copy.clear();
        copy.push(&symbols[..washout])?;
        copy.visit_states(&symbols[washout..], ROWS, |first, states| {
            add_targets(&mut sums, washout + first, states);
            sums.moments.add(states)
        })?;
        Ok((sums.solve(ridge)?, copy))
    }
}
