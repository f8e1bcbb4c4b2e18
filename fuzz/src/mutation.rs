//! Changes to a saved file that keep its lengths and its checksum right, and so reach its object.

use libfuzzer_sys::fuzzer_mutate;
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use serde_json::Value;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

const BLANK: &str = "0000000000000000";
const EXTREMES: &str = r#"[
    0, 1, 2, 63, 64, 65, 127, 128, 32767, 65536, 16777216, 4294967295, 4294967296,
    9223372036854775807, 18446744073709551615, -1, 1e-320, 1e-6, 1e308, -1e308, null, true, false,
    "", [], "stored", "seeded", "random", "named", "procedural", "powers_of_two", "set", "record",
    "sequence", "ngrams", "tree", "int", "float", "bool", "codebook", "phasor_codebook"
]"#;

/// `file` with one setting or tensor changed, if it is whole enough to have any.
pub fn mutate_saved(file: &[u8], seed: u64) -> Option<Vec<u8>> {
    let (_, header) = SafeTensors::read_metadata(file).ok()?;
    let mut envelope: Value =
        serde_json::from_str(header.metadata().as_ref()?.get("rule90")?).ok()?;
    let tensors = SafeTensors::deserialize(file).ok()?.tensors();
    let mut tensors: Vec<_> =
        tensors.into_iter().map(|(name, tensor)| (name, tensor.data().to_vec())).collect();
    tensors.sort();

    let mut dice = Dice(seed);
    let place = dice.below(tensors.len().max(1));
    match (dice.below(10), tensors.get_mut(place)) {
        (0, Some(_)) => drop(tensors.remove(place)),
        (1, Some((_, bytes))) => bytes.truncate(dice.below(4) * bytes.len() / 4),
        (2..=5, Some((_, bytes))) => {
            *bytes = mutate_saved(bytes, dice.0).unwrap_or_else(|| mutated(bytes));
        }
        _ => mutate_value(envelope.get_mut("settings")?, &mut dice),
    }

    *envelope.get_mut("checksum")? = BLANK.into();
    let views = tensors.iter().map(|(name, bytes)| {
        (name, TensorView::new(Dtype::U8, vec![bytes.len()], bytes).expect("the shape fits"))
    });
    let metadata = [("rule90".into(), envelope.to_string())].into();
    let mut file = safetensors::serialize(views, Some(metadata)).ok()?;
    let at = file.windows(BLANK.len()).position(|window| window == BLANK.as_bytes())?;
    let checksum = format!("{:016x}", xxh3_64(&file));
    file[at..][..BLANK.len()].copy_from_slice(checksum.as_bytes());
    Some(file)
}

fn mutate_value(value: &mut Value, dice: &mut Dice) {
    match value {
        Value::Object(fields) if !fields.is_empty() => {
            let place = dice.below(fields.len());
            fields.values_mut().nth(place).into_iter().for_each(|each| mutate_value(each, dice));
        }
        Value::Array(list) if !list.is_empty() => {
            let place = dice.below(list.len());
            match dice.below(6) {
                0 => list.truncate(place),
                1 => list.push(list[place].clone()),
                _ => mutate_value(&mut list[place], dice),
            }
        }
        _ if dice.below(2) == 0 => {
            let mut extremes: Vec<Value> = serde_json::from_str(EXTREMES).expect("it is JSON");
            *value = extremes.swap_remove(dice.below(extremes.len()));
        }
        _ => {
            let text = mutated(value.to_string().as_bytes());
            *value = serde_json::from_slice(&text).unwrap_or(value.take());
        }
    }
}

fn mutated(bytes: &[u8]) -> Vec<u8> {
    let mut room = [bytes, &[0; 16]].concat();
    let len = fuzzer_mutate(&mut room, bytes.len(), bytes.len() + 16);
    room[..len].into()
}

struct Dice(u64);

impl Dice {
    fn below(&mut self, limit: usize) -> usize {
        self.0 = xxh3_64_with_seed(b"", self.0);
        self.0 as usize % limit
    }
}
