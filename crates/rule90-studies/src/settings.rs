//! What a user can change about a study.

use rule90::limits::{MAX_DIM, MAX_FACTORS};
use rule90::{Device, Error, Result};
use serde::{Deserialize, Deserializer};

use crate::Solver;

const MAX_TRIALS: usize = 1 << 30;
const MAX_SIZE: usize = 1 << 24;
const MAX_SEED_BITS: usize = 4096;

/// The settings of a study. What is left empty takes the study's own values, and a study refuses a
/// setting that it has no use for.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// Whether the study's own values are at the paper's scale.
    pub full: bool,
    /// What all randomness follows from.
    pub seed: u64,
    /// Trials for each point.
    pub trials: Option<usize>,
    /// The most iterations for each query.
    pub max_iterations: Option<u64>,
    /// Bits in a vector.
    pub dims: Vec<usize>,
    /// Items in each codebook.
    pub sizes: Vec<usize>,
    /// Codebooks in a product.
    pub factors: Vec<usize>,
    /// Cells in a seed.
    pub seed_bits: Vec<usize>,
    /// The methods to compare.
    pub methods: Vec<Solver>,
    /// Where searches and resonators run, if they can. No result depends on it.
    #[serde(deserialize_with = "device_by_name")]
    pub device: Device,
}

fn device_by_name<'a, D: Deserializer<'a>>(from: D) -> Result<Device, D::Error> {
    String::deserialize(from)?.parse().map_err(serde::de::Error::custom)
}

impl Settings {
    /// Reads settings from a JSON object with these fields.
    pub fn from_json(text: &str) -> Result<Self> {
        // By way of a value, so that an error names its cause and no place in the text.
        serde_json::from_str(text)
            .and_then(serde_json::from_value)
            .map_err(|cause| Error::Invalid(cause.to_string()))
    }

    /// The names of the settings that were given, if their values are in range.
    pub(crate) fn given(&self) -> Result<Vec<&'static str>> {
        require!(self.max_iterations != Some(0), "max_iterations must be at least 1");
        let counts = [
            ("trials", self.trials.as_slice(), MAX_TRIALS),
            ("dims", &self.dims, MAX_DIM),
            ("sizes", &self.sizes, MAX_SIZE),
            ("factors", &self.factors, MAX_FACTORS),
            ("seed_bits", &self.seed_bits, MAX_SEED_BITS),
        ];
        let mut given = Vec::new();
        for (name, values, most) in counts {
            for value in values {
                require!(
                    (1..=most).contains(value),
                    "{name} must be from 1 to {most}, not {value}"
                );
            }
            given.extend(values.first().map(|_| name));
        }
        given.extend(self.methods.first().map(|_| "methods"));
        given.extend(self.max_iterations.map(|_| "max_iterations"));
        Ok(given)
    }
}
