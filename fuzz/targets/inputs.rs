//! What the command takes for a codebook: .npy, .npz, safetensors, rows of digits and lists of names.

#![no_main]

use libfuzzer_sys::fuzz_target;
use rule90::io::{BitZero, Format, Image, Input, Reading, open, read};
use rule90::{Codebook, Growth};

fuzz_target!(|bytes: &[u8]| {
    let path = rule90_fuzz::file("input", bytes);
    let orders = [BitZero::First, BitZero::Last, BitZero::Little, BitZero::Big];
    let reading = Reading::default().with_bit_order([orders[bytes.len() % 4]]);
    for path in [path.with_file_name("input:a"), path] {
        match open(path, &reading) {
            Ok(Input::Array(array)) => {
                let _ = (array.vectors(None), array.packed_vectors(None));
                let count = array.shape().iter().fold(1, |all, &each| each.saturating_mul(all));
                assert!(array.values().ok().is_none_or(|values| values.len() == count));
            }
            Ok(Input::Rows(rows, growth)) => {
                let _ = growth.map(|growth| Codebook::from_seeds(&rows, growth));
                let (book, mut text) = (Codebook::from_vectors(rows.clone()).unwrap(), Vec::new());
                Image::of_codebook(&book, true)
                    .unwrap()
                    .write(Format::Memb, "", &mut text)
                    .unwrap();
                let again = read(rule90_fuzz::file("again", &text));
                assert!(matches!(again, Ok(Input::Rows(same, None)) if same == rows));
            }
            Ok(Input::Names(names)) => {
                Codebook::from_names(names, Growth::to(64), 0).unwrap();
            }
            _ => {}
        }
    }
});
