//! PNG and JPEG files, as scenes and as templates.

#![no_main]

use libfuzzer_sys::fuzz_target;
use rule90::Result;
use rule90::scene::{SceneModel, SceneOptions, read_image, read_templates};

fuzz_target!(|bytes: &[u8]| drop(look(bytes)));

fn look(bytes: &[u8]) -> Result<()> {
    let image = read_image(rule90_fuzz::file("shape.png", bytes))?;
    assert!(image.pixels().as_flattened().iter().all(|value| (0.0..=1.0).contains(value)));
    if image.pixels().len() <= 1000 {
        let (_, templates) = read_templates(rule90_fuzz::folder()).unwrap();
        let model = SceneModel::new(&templates, &[[1.0; 3]], image.size())?;
        model.decompose(&image, &SceneOptions::default()).unwrap();
    }
    Ok(())
}
