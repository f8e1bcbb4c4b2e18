//! Scenes.

use rule90::scene::{SceneModel, SceneOptions, read_image, read_templates};

use crate::{Outcome, time};

pub fn run() -> Outcome {
    let (model, image) = (saved!(SceneModel, "model.r9"), read_image("scene.png")?);
    let options = SceneOptions::default();
    let objects = model.decompose(&image, &options)?.placements();

    time("SceneModel", || SceneModel::new(model.templates(), model.colors(), model.size()))?;
    time("axes", || model.axes())?;
    time("encode", || model.encode(&image))?;
    time("decompose", || model.decompose(&image, &options))?;
    time("render", || model.render(&objects, [0.0; 3]))?;
    time("read_image", || read_image("scene.png"))?;
    time("read_templates", || read_templates("templates"))
}
