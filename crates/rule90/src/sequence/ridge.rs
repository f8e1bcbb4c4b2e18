//! Ridge regression on integer states, from running sums. Memory does not grow with the stream.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt;
use faer::linalg::matmul::{matmul, triangular};
use faer::linalg::triangular_solve::solve_lower_triangular_in_place;
use faer::reborrow::{Reborrow, ReborrowMut};
use faer::{Accum, MatMut, MatRef, Par};
use rule90_core::inlined;
use rule90_core::kernels::gram::{PANEL, RowPair, panel_products};

use crate::Result;
use crate::limits::MAX_TRAINED_DIM;
use crate::runtime::{checkpoint, level, memory, parallel};

/// States that are handled at a time.
pub(super) const ROWS: usize = 512;
/// Columns that are factorized between two looks at whether the call was interrupted.
const BLOCK: usize = 128;

/// An affine map from the cells to some outputs.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Linear {
    /// The weights of one output after another.
    pub weights: Vec<f64>,
    pub bias: Vec<f64>,
}

impl Linear {
    /// Writes the `outputs` for each of `states`, end to end.
    pub fn apply(&self, states: &[i16], outputs: std::ops::Range<usize>, values: &mut [f64]) {
        let dim = self.weights.len() / self.bias.len();
        let weights = &self.weights[outputs.start * dim..outputs.end * dim];
        let (bias, states) = (&self.bias[outputs], widened(states));
        values.chunks_exact_mut(bias.len()).for_each(|values| values.copy_from_slice(bias));
        let values = columns_mut(values, bias.len());
        let weights = columns(weights, dim).transpose();
        matmul(values, Accum::Add, weights, columns(&states, dim), 1.0, Par::Seq);
    }
}

/// The sums that the normal equations need.
pub(super) struct Sums {
    dim: usize,
    count: usize,
    /// The most pairs of states whose products add up within 32 bits.
    exact_pairs: usize,
    /// Of each cell times each cell, in the lower triangle.
    gram: Vec<f64>,
    cells: Vec<f64>,
    /// Of each cell times each target.
    cross: Vec<f64>,
    targets: Vec<f64>,
    panels: Vec<RowPair>,
}

impl Sums {
    pub fn new(dim: usize, clip: usize, outputs: usize) -> Result<Self> {
        require!(
            dim <= MAX_TRAINED_DIM,
            "a readout can be trained on up to {MAX_TRAINED_DIM} cells, not {dim}"
        );
        Ok(Self {
            dim,
            count: 0,
            exact_pairs: (i32::MAX as usize / (2 * clip * clip)).min(ROWS / 2),
            gram: memory::zeros(dim, dim)?,
            cells: vec![0.0; dim],
            cross: memory::zeros(outputs, dim)?,
            targets: memory::zeros(outputs, 1)?,
            panels: memory::zeros(dim.div_ceil(PANEL), ROWS / 2)?,
        })
    }

    /// Adds states, whose targets come through one of the next two calls.
    pub fn add_states(&mut self, states: &[i16]) -> Result<()> {
        self.count += states.len() / self.dim;
        states.chunks_exact(self.dim).for_each(|state| add(&mut self.cells, state));
        states
            .chunks(2 * self.exact_pairs * self.dim)
            .try_for_each(|states| self.add_products(states))
    }

    /// Adds a row of targets for each of `states`.
    pub fn add_targets(&mut self, states: &[i16], targets: &[f64]) {
        let (outputs, states) = (self.targets.len(), widened(states));
        targets.chunks_exact(outputs).for_each(|row| add(&mut self.targets, row));
        let (cross, targets) = (columns_mut(&mut self.cross, self.dim), columns(targets, outputs));
        matmul(cross, Accum::Add, columns(&states, self.dim), targets.transpose(), 1.0, Par::Seq);
    }

    /// Adds a target of 1 for one output. Those that are never added are 0.
    pub fn add_label(&mut self, state: &[i16], output: usize) {
        self.targets[output] += 1.0;
        add(&mut self.cross[output * self.dim..][..self.dim], state);
    }

    fn add_products(&mut self, states: &[i16]) -> Result<()> {
        let (dim, level) = (self.dim, level());
        let pairs = states.len().div_ceil(2 * dim);
        let zeros = vec![0; dim];
        level.vectorize(inlined!(|| {
            for (pair, both) in states.chunks(2 * dim).enumerate() {
                let (low, high) = (&both[..dim], both.get(dim..2 * dim).unwrap_or(&zeros));
                for (at, (low, high)) in low.chunks(PANEL).zip(high.chunks(PANEL)).enumerate() {
                    for (slot, (&low, &high)) in
                        self.panels[at * pairs + pair].iter_mut().zip(low.iter().zip(high))
                    {
                        *slot = i32::from(high) << 16 | i32::from(low as u16);
                    }
                }
            }
        }));
        let panel = |at: usize| &self.panels[at * pairs..][..pairs];
        let nanos = (dim * dim * pairs) as f64 / 100.0;
        parallel::for_each(self.gram.chunks_mut(PANEL * dim).enumerate(), nanos, |(j, strip)| {
            let mut tile = [[0; PANEL]; PANEL];
            for i in j..dim.div_ceil(PANEL) {
                panel_products(level, panel(i), panel(j), &mut tile);
                level.vectorize(inlined!(|| {
                    for (column, products) in strip.chunks_exact_mut(dim).zip(&tile) {
                        add_inline(&mut column[i * PANEL..], products);
                    }
                }));
            }
            Ok(())
        })
    }

    /// The map with the least squared error plus `ridge` times its squared weights. The bias is free.
    pub fn solve(self, ridge: Option<f64>) -> Result<Linear> {
        let Self { dim, mut gram, cells, mut cross, targets, count, .. } = self;
        let means: Vec<f64> = cells.iter().map(|sum| sum / count as f64).collect();
        for (sums, total) in gram
            .chunks_exact_mut(dim)
            .chain(cross.chunks_exact_mut(dim))
            .zip(cells.iter().chain(&targets))
        {
            sums.iter_mut().zip(&means).for_each(|(sum, mean)| *sum -= mean * total);
        }
        let variance = gram.iter().step_by(dim + 1).sum::<f64>() / count as f64;
        let ridge = ridge.unwrap_or((DEFAULT_RIDGE * variance).max(1.0));
        gram.iter_mut().step_by(dim + 1).for_each(|sum| *sum += ridge);

        factorize(columns_mut(&mut gram, dim), ridge)?;
        for outputs in cross.chunks_mut(BLOCK * dim) {
            let (factor, outputs) = (columns(&gram, dim), columns_mut(outputs, dim));
            llt::solve::solve_in_place(factor, outputs, Par::Seq, MemStack::new(&mut []));
            checkpoint()?;
        }
        let bias = cross.chunks_exact(dim).zip(targets).map(|(weights, total)| {
            total / count as f64 - weights.iter().zip(&means).map(|(a, b)| a * b).sum::<f64>()
        });
        let bias: Vec<f64> = bias.collect();
        require!(bias.iter().all(|bias| bias.is_finite()), "the targets are too large to fit");
        Ok(Linear { bias, weights: cross })
    }
}

/// The default penalty, as a share of the summed variance of the cells.
const DEFAULT_RIDGE: f64 = 1.0;

/// Replaces the lower triangle by its Cholesky factor, in blocks so that it can be interrupted.
fn factorize(mut matrix: MatMut<f64>, ridge: f64) -> Result<()> {
    use triangular::BlockStructure::{Rectangular, TriangularLower};
    let scratch =
        llt::factor::cholesky_in_place_scratch::<f64>(BLOCK, Par::Seq, Default::default());
    let mut scratch = MemBuffer::new(scratch);
    while matrix.nrows() > 0 {
        let size = BLOCK.min(matrix.nrows());
        let (mut corner, _, mut below, mut rest) = matrix.split_at_mut(size, size);
        let stack = MemStack::new(&mut scratch);
        llt::factor::cholesky_in_place(
            corner.rb_mut(),
            Default::default(),
            Par::Seq,
            stack,
            Default::default(),
        )
        .map_err(|_| invalid!("a ridge of {ridge} is too small for these states: raise it"))?;
        solve_lower_triangular_in_place(corner.rb(), below.rb_mut().transpose_mut(), Par::Seq);
        let (left, right) = (below.rb(), below.rb().transpose());
        triangular::matmul(
            rest.rb_mut(),
            TriangularLower,
            Accum::Add,
            left,
            Rectangular,
            right,
            Rectangular,
            -1.0,
            Par::Seq,
        );
        matrix = rest;
        checkpoint()?;
    }
    Ok(())
}

fn add<T: Copy + Into<f64>>(sums: &mut [f64], values: &[T]) {
    level().vectorize(inlined!(|| add_inline(sums, values)));
}

#[inline(always)]
fn add_inline<T: Copy + Into<f64>>(sums: &mut [f64], values: &[T]) {
    sums.iter_mut().zip(values).for_each(|(sum, &value)| *sum += value.into());
}

fn widened(states: &[i16]) -> Vec<f64> {
    states.iter().map(|&cell| cell.into()).collect()
}

fn columns(values: &[f64], height: usize) -> MatRef<'_, f64> {
    MatRef::from_column_major_slice(values, height, values.len() / height)
}

fn columns_mut(values: &mut [f64], height: usize) -> MatMut<'_, f64> {
    let width = values.len() / height;
    MatMut::from_column_major_slice_mut(values, height, width)
}
