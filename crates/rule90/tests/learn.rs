//! The classifiers as Rust programs use them: streams, files, limits and interruption.

use std::assert_matches;
use std::ops::ControlFlow;

use rule90::io::{Object, Save};
use rule90::learn::{
    Keep, Scalar, ScalarEncoder, Sheet, Table, TableClassifier, TableSettings, TextClassifier,
    TextReader, TextSettings,
};
use rule90::{Error, Setting, watch};
use rule90_core::seeds;

/// Words of random letters from `alphabet`.
fn babble(alphabet: &str, len: u64, seed: u64) -> String {
    let letters: Vec<_> = alphabet.chars().chain([' ']).collect();
    (0..len).map(|at| letters[seeds::stream(seed, at) as usize % letters.len()]).collect()
}

fn small_models() -> [Object; 5] {
    let mut text = TextClassifier::new(TextSettings::default().with_dim(70)).unwrap();
    text.learn([("one two", "en"), ("uno dos", "es")]).unwrap();
    let mut table = TableClassifier::new(TableSettings::default().with_dim(70)).unwrap();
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
    let settings = TextSettings::default().with_max_ngrams(3000);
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
    let empty = TextClassifier::new(TextSettings::default().with_max_ngrams(500)).unwrap();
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
    let mut model = TextClassifier::new(TextSettings::default()).unwrap();
    assert_matches!(model.predict(&["text"]), Err(Error::Untrained));
    model.learn([("some text", "a")]).unwrap();
    let mut small = model.shrink(Keep::OneBit).unwrap();
    assert_matches!(small.learn([("more", "a")]), Err(Error::Shrunk { needed: "training", .. }));
    assert_matches!(small.shrink(Keep::Prediction), Err(Error::Shrunk { kept: "one_bit", .. }));
    let table = TableClassifier::new(TableSettings::default()).unwrap();
    assert_matches!(table.predict(&Table::from_rows(&[1.0], 1).unwrap()), Err(Error::Untrained));
}

#[test]
fn bad_arguments_are_typed() {
    let long = TextClassifier::new(TextSettings::default().with_n(16));
    assert_matches!(long, Err(Error::Limit { found: 16, most: 15, .. }));

    let mut model = TableClassifier::new(TableSettings::default()).unwrap();
    let rows = Table::from_rows(&[1.0, 2.0, 3.0, 4.0, f64::INFINITY, 6.0], 2).unwrap();
    assert_matches!(model.learn(&rows, &["a"]), Err(Error::Count { found: 1, expected: 3, .. }));
    assert_matches!(model.learn(&rows, &["a"; 3]), Err(Error::Cell { row: 2, column: 0, .. }));

    let encoder = ScalarEncoder::new(Scalar::Level, 0.0..=1.0, 64, 0).unwrap();
    assert_matches!(encoder.encode(&[0.0, f64::NAN]), Err(Error::NotFinite { index: 1, .. }));
    assert_eq!(encoder.encode(&[2.0]).unwrap_err().setting(), Some(Setting::Clip));
}

#[test]
fn faults_in_a_csv_file_have_their_place_and_a_setting() {
    let folder = tempfile::tempdir().unwrap();
    let refusal = |csv: &str| {
        let path = folder.path().join("data.csv");
        std::fs::write(&path, csv).unwrap();
        let learn = || {
            let sheet = Sheet::read(&path, &["y"], None)?;
            let (table, labels) = (sheet.table(&["y".into()], &[])?, sheet.labels("y", false)?);
            TableClassifier::new(TableSettings::default())?.learn(&table, &labels)
        };
        let error = learn().unwrap_err();
        assert!(!error.to_string().contains(" --"), "{error}");
        error
    };
    for (csv, expected) in [
        ("y,x\na,1\nb,2\n\na,three\n", (5, 2, Some(Setting::Categorical))),
        ("y;x\na;1.150\n", (2, 2, Some(Setting::Decimal))),
        ("y,x\na,1\nA,2\n", (3, 1, Some(Setting::ExactLabels))),
        ("y,x\na,1\nb\n", (3, 2, None)),
    ] {
        assert_matches!(
            *refusal(csv).fault(),
            Error::Cell { row, column, setting, .. } if (row, column, setting) == expected
        );
    }
    assert_matches!(
        refusal("a,b\n1,2\n").fault(),
        Error::UnknownColumn { name, setting: Some(Setting::NoHeader), .. } if name == "y"
    );
    assert_eq!(refusal("1,y\n2,y\n3,n\n").setting(), Some(Setting::HeaderOrData));
}
