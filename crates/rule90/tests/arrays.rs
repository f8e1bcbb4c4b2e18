//! Arrays that other libraries wrote, against what NumPy reads from them.

use std::path::PathBuf;

use rule90::io::{Array, Input};
use sha2::{Digest, Sha256};

fn folder() -> Option<PathBuf> {
    let data = std::env::var_os("RULE90_DATA").map(|data| PathBuf::from(data).join("arrays"));
    data.or_else(|| {
        eprintln!("skipped: RULE90_DATA is not set");
        None
    })
}

fn read(path: PathBuf) -> rule90::Result<Array> {
    rule90::io::read(path).map(|input| match input {
        Input::Array(array) => array,
        other => panic!("not an array: {other:?}"),
    })
}

#[test]
fn every_array_of_real_numbers_reads_to_the_values_in_the_manifest() {
    let Some(folder) = folder() else { return };
    let manifest = std::fs::read_to_string(folder.join("MANIFEST.tsv")).unwrap();
    assert!(manifest.lines().count() > 100);
    for line in manifest.lines().skip(1) {
        let [file, member, _, dtype, shape, _, hash] = line.split('\t').collect::<Vec<_>>()[..]
        else {
            panic!("{line}")
        };
        let array = read(folder.join(if member.is_empty() {
            file.into()
        } else {
            format!("{file}:{member}")
        }));
        if dtype[1..].starts_with(['b', 'i', 'u', 'f']) {
            let array = array.unwrap();
            let lengths: Vec<usize> =
                shape.split(['(', ',', ' ', ')']).flat_map(str::parse).collect();
            let actual: String = Sha256::digest(array.bytes().unwrap())
                .iter()
                .map(|byte| format!("{byte:02x}"))
                .collect();
            assert_eq!((array.shape(), &actual[..]), (&lengths[..], hash), "{line}");
        } else {
            let reason = array.unwrap_err().to_string();
            assert!(
                reason.contains("not real numbers") || reason.contains("records"),
                "{line}: {reason}"
            );
        }
    }
}

#[test]
fn plain_safetensors_read_to_the_numbers_in_their_bytes() {
    let Some(folder) = folder() else { return };
    let tensor = |name: &str| read(folder.join(format!("safetensors-jl/model.safetensors{name}")));
    let bytes = std::fs::read(folder.join("safetensors-jl/model.safetensors")).unwrap();
    let file = safetensors::SafeTensors::deserialize(&bytes).unwrap();
    let check = |name: &str, value: fn([u8; 2]) -> f64| {
        let expected =
            file.tensor(name).unwrap().data().as_chunks().0.iter().copied().map(value).collect();
        let array = tensor(&format!(":{name}")).unwrap();
        assert_eq!((array.shape(), array.values().unwrap()), (&[3, 5][..], expected));
    };
    check("int16_35", |bytes| i16::from_le_bytes(bytes).into());
    check("float16_35", |bytes| half::f16::from_le_bytes(bytes).into());
    check("bfloat16_35", |bytes| half::bf16::from_le_bytes(bytes).into());
    assert!(tensor("").unwrap_err().to_string().contains("36 arrays"));
}
