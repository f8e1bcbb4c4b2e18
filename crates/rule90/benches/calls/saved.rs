//! Saving and loading each file in the folder.

use rule90::io::{Save, load};

use crate::{Outcome, time};

pub fn run() -> Outcome {
    for entry in std::fs::read_dir("objects")? {
        let path = entry?.path();
        let (kind, object) = (path.file_name().unwrap_or_default().display(), load(&path)?);
        time(&format!("save {kind}"), || object.save("out.r9"))?;
        time(&format!("load {kind}"), || load(&path))?;
    }
    Ok(())
}
