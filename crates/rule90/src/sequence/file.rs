//! What a sequence memory puts in its file.

use std::sync::Arc;

use bytemuck::cast_slice;
use rule90_core::sequence::State;
use safetensors::Dtype;
use serde::{Deserialize, Serialize};

use super::{Linear, Trained};
use crate::file::{Opened, Parcel, Save, Tensor};
use crate::runtime::memory;
use crate::{Codebook, Result, SequenceMemory, limits};

const TRAINED: [&str; 2] = ["trained_weights", "trained_bias"];
const FITTED: [&str; 2] = ["fitted_weights", "fitted_bias"];

#[derive(Serialize, Deserialize)]
struct Settings {
    clip: usize,
    steps: u64,
    delays: Vec<usize>,
}

impl Save for SequenceMemory {
    fn parcel(&self) -> Result<Parcel<'_>> {
        limits::check_memory(self.dim(), 4)?;
        let cells = self.state().into_iter();
        let state = if fits_a_byte(self.clip()) {
            Tensor::list("state", Dtype::I8, cells.map(|cell| cell as u8).collect::<Vec<_>>())
        } else {
            Tensor::list("state", Dtype::I16, cells.flat_map(i16::to_le_bytes).collect::<Vec<_>>())
        };
        let mut tensors = vec![state, self.book().nested("codebook")?];
        if let Some(trained) = &self.trained {
            let calibrations = cast_slice(&trained.calibrations);
            tensors.push(Tensor::list("calibration", Dtype::F64, calibrations));
            tensors.extend(linear_tensors(TRAINED, &trained.linear));
        }
        tensors.extend(self.fitted.iter().flat_map(|linear| linear_tensors(FITTED, linear)));
        let settings =
            Settings { clip: self.clip(), steps: self.steps(), delays: self.trained_delays() };
        Parcel::new("sequence_memory", settings, tensors)
    }
}

impl SequenceMemory {
    pub(crate) fn open(file: &Opened) -> Result<Self> {
        let Settings { clip, steps, delays } = file.settings()?;
        let book = Codebook::open_nested(file, "codebook")?;
        let cells = if fits_a_byte(clip) {
            memory::collect(file.list::<i8>("state")?.into_iter().map(i16::from))?
        } else {
            file.list("state")?
        };
        let mut memory = Self::new(&book, clip)?;
        let in_range = cells.iter().all(|cell| usize::from(cell.unsigned_abs()) <= clip);
        let fits = cells.len() == book.dim() && in_range && i64::try_from(steps).is_ok();
        verify!(fits, "its state does not fit its settings");
        let shape = memory.state.shape();
        memory.state = State::resume(shape, memory::zeros(shape.state_words(), 1)?, &cells, steps);
        if !delays.is_empty() {
            let linear = open_linear(file, TRAINED, book.dim())?;
            let calibrations = file.list("calibration")?;
            let fits = calibrations.len() == delays.len()
                && linear.bias.len() == delays.len() * book.len();
            verify!(fits, "its trained readout does not fit its settings");
            memory.trained = Some(Arc::new(Trained { linear, delays, calibrations }));
        }
        if file.has(FITTED[0]) {
            memory.fitted = Some(Arc::new(open_linear(file, FITTED, book.dim())?));
        }
        Ok(memory)
    }
}

fn fits_a_byte(clip: usize) -> bool {
    i8::try_from(clip).is_ok()
}

fn linear_tensors<'a>([weights, bias]: [&'static str; 2], linear: &'a Linear) -> [Tensor<'a>; 2] {
    [(weights, &linear.weights), (bias, &linear.bias)]
        .map(|(name, numbers)| Tensor::list(name, Dtype::F64, cast_slice(numbers)))
}

fn open_linear(file: &Opened, [weights, bias]: [&str; 2], dim: usize) -> Result<Linear> {
    let linear = Linear { weights: file.list(weights)?, bias: file.list(bias)? };
    let fits = !linear.bias.is_empty() && linear.weights.len() == linear.bias.len() * dim;
    verify!(fits, "its tensor {weights:?} does not fit its settings");
    Ok(linear)
}
