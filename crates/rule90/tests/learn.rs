//! The classifiers as Rust programs use them: streams, files, limits and interruption.

use std::assert_matches;
use std::ops::ControlFlow;

use rule90::io::{Object, Save};
use rule90::learn::{
    Keep, Table, TableClassifier, TableSettings, TextClassifier, TextReader, TextSettings,
};
use rule90::{Error, watch};
use rule90_core::seeds;

/// Words of random letters from `alphabet`.
fn babble(alphabet: &str, len: u64, seed: u64) -> String {
    let letters: Vec<_> = alphabet.chars().chain([' ']).collect();
    (0..len).map(|at| letters[seeds::stream(seed, at) as usize % letters.len()]).collect()
}

fn small_models() -> [Object; 5] {
    let mut text = TextClassifier::new(TextSettings { dim: 70, ..Default::default() }).unwrap();
    text.learn([("one two", "en"), ("uno dos", "es")]).unwrap();
    let mut table = TableClassifier::new(TableSettings { dim: 70, ..Default::default() }).unwrap();
    table.learn(&Table::from_rows(&[0.1, 0.7, 1e-3], 1).unwrap(), &["a", "b", "a"]).unwrap();
    [
        Object::TextClassifier(text.shrink(Keep::OneBit).unwrap()),
        Object::TextClassifier(text.shrink(Keep::Prediction).unwrap()),
        Object::TextClassifier(text),
        Object::TableClassifier(table.shrink(Keep::OneBit).unwrap()),
        Object::TableClassifier(table),
    ]
}

#[test]
fn files_round_trip_and_damage_is_reported() {
    for (model, again) in small_models().into_iter().zip(small_models()) {
        let bytes = model.to_bytes().unwrap();
        assert_eq!(bytes, again.to_bytes().unwrap());
        assert_eq!(Object::from_bytes(&bytes).unwrap(), model);
        for at in 0..bytes.len() {
            let mut changed = bytes.clone();
            changed[at] ^= 1 << (at % 8);
            assert!(
                Object::from_bytes(&changed).is_err() && Object::from_bytes(&bytes[..at]).is_err()
            );
        }
    }
}

#[test]
fn the_table_of_counts_is_capped_and_a_late_label_keeps_its_share() {
    let settings = TextSettings { max_ngrams: 3000, ..Default::default() };
    let mut model = TextClassifier::new(settings).unwrap();
    let noise = babble("abcdefghijklmnopqrstuvwxyz", 100_000, 1);
    model.learn([(format!("{} {noise}", "often seen ".repeat(500)), "early")]).unwrap();
    model.learn([("пришёл последним", "late")]).unwrap();
    model.learn([(&noise, "early")]).unwrap();
    assert!((1500..=3000).contains(&model.ngram_count()));
    assert_eq!(model.predict(&["often seen", "последним"]).unwrap(), [Some("early"), Some("late")]);
}

/// Gives its bytes a few at a time, as a pipe may.
struct Trickle(std::io::Cursor<Vec<u8>>);

impl std::io::Read for Trickle {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        self.0.read(&mut buffer[..3])
    }
}

#[test]
fn a_stream_cut_anywhere_equals_the_whole_text() {
    let text = babble("aeßÉ\u{301}\u{323}한\u{1161}人\r\n", 40_000, 2);
    let empty =
        TextClassifier::new(TextSettings { max_ngrams: 500, ..Default::default() }).unwrap();
    let mut whole = empty.clone();
    whole.learn([(&text, "x")]).unwrap();
    let utf16 = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [text.into_bytes(), utf16] {
        let mut lesson = empty.lesson().unwrap();
        lesson
            .add_reader(TextReader::new(Trickle(std::io::Cursor::new(bytes)), "pipe"), "x")
            .unwrap();
        assert!(lesson.finish().unwrap() == whole);
    }
}

#[test]
fn lines_survive_being_cut() {
    let bytes = "één\r\n\r\ntwee\rdrie\nvier".as_bytes().to_vec();
    let mut reader = TextReader::new(Trickle(std::io::Cursor::new(bytes)), "pipe");
    let text: String = std::iter::from_fn(|| reader.lines().unwrap()).collect();
    assert_eq!(text, "één\n\ntwee\ndrie\nvier");
}

#[test]
fn an_interrupted_lesson_leaves_the_model_as_it_was() {
    let mut model = TextClassifier::new(TextSettings::default()).unwrap();
    model.learn([("before", "a")]).unwrap();
    let before = model.to_bytes().unwrap();
    let endless = [("more of the same", "a"), ("and something new", "b")].into_iter().cycle();
    let outcome = watch(|_| ControlFlow::Break(()), || model.learn(endless));
    assert_matches!(outcome, Err(Error::Interrupted));
    assert_eq!(model.to_bytes().unwrap(), before);
}

#[test]
fn a_model_that_cannot_do_something_says_why() {
    let message = |error: Error| error.to_string();
    let mut model = TextClassifier::new(TextSettings::default()).unwrap();
    assert!(message(model.predict(&["text"]).unwrap_err()).contains("not been trained"));
    model.learn([("some text", "a")]).unwrap();
    let mut small = model.shrink(Keep::Prediction).unwrap();
    assert!(message(small.learn([("more", "a")]).unwrap_err()).contains("can learn no more"));
    assert!(message(small.shrink(Keep::Training).unwrap_err()).contains("cut down"));
    let table = TableClassifier::new(TableSettings::default()).unwrap();
    let rows = Table::from_rows(&[1.0], 1).unwrap();
    assert!(message(table.predict(&rows).unwrap_err()).contains("not been trained"));
}
