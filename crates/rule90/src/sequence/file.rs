//! What a sequence memory puts in its file.

use std::sync::Arc;

use safetensors::Dtype;
use serde::{Deserialize, Serialize};

use super::{Calibration, Linear, Trained};
use crate::Codebook;
use crate::file::Save;
use crate::file::{Opened, Parcel, Tensor};
use crate::{Result, SequenceMemory, limits};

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
            let numbers =
                trained.delays.iter().flat_map(|each| [each.floor, each.noise, each.signal]);
            let bytes: Vec<u8> = numbers.flat_map(f64::to_le_bytes).collect();
            tensors.push(Tensor::list("calibration", Dtype::F64, bytes));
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
        limits::check_memory(book.dim(), 6)?;
        let cells = if fits_a_byte(clip) {
            file.list::<i8>("state")?.into_iter().map(i16::from).collect()
        } else {
            file.list("state")?
        };
        let mut memory = SequenceMemory::resume(&book, clip, &cells, steps)?;
        if !delays.is_empty() {
            let linear = open_linear(file, TRAINED, book.dim())?;
            let numbers = file.list::<[f64; 3]>("calibration")?;
            require!(
                numbers.len() == delays.len() && linear.bias.len() == delays.len() * book.len(),
                "its trained readout does not fit its settings"
            );
            let delays = delays.into_iter().zip(numbers);
            let delays = delays.map(|(delay, [floor, noise, signal])| Calibration {
                delay,
                floor,
                noise,
                signal,
            });
            memory.trained = Some(Arc::new(Trained { linear, delays: delays.collect() }));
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
        .map(|(name, numbers)| Tensor::list(name, Dtype::F64, bytemuck::cast_slice(numbers)))
}

fn open_linear(file: &Opened, [weights, bias]: [&str; 2], dim: usize) -> Result<Linear> {
    let linear = Linear { weights: file.list(weights)?, bias: file.list(bias)? };
    require!(
        !linear.bias.is_empty() && linear.weights.len() == linear.bias.len() * dim,
        "its tensor {weights:?} does not fit its settings"
    );
    Ok(linear)
}
