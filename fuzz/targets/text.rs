//! Streams of text: wherever one is cut, it gives the same lines and the same model.

#![no_main]

use std::io::{Cursor, Read};

use libfuzzer_sys::fuzz_target;
use rule90::Result;
use rule90::learn::{TextClassifier, TextReader, TextSettings};

fuzz_target!(|bytes: &[u8]| {
    let cut = bytes.last().map_or(0, |&last| usize::from(last) % bytes.len());
    assert_eq!(read(bytes, cut).ok(), read(bytes, 0).ok());
});

fn read(bytes: &[u8], cut: usize) -> Result<(String, TextClassifier)> {
    let part = |bytes: &[u8]| Cursor::new(bytes.to_vec());
    let reader = || TextReader::new(part(&bytes[..cut]).chain(part(&bytes[cut..])), "text");
    let (mut text, mut lines) = (String::new(), reader());
    while let Some(more) = lines.lines()? {
        text += &more;
    }
    let settings = TextSettings::default().with_dim(61).with_max_ngrams(50);
    let mut lesson = TextClassifier::new(settings)?.lesson()?;
    lesson.add_reader(reader(), "label")?;
    let model = lesson.finish()?;
    model.predict(&[&text]).unwrap();
    Ok((text, model))
}
