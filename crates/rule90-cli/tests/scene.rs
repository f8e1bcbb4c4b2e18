//! `rule90 scene`, run on copies of the example.

use std::fs;
use std::path::Path;
use std::process::Command;

use rule90::scene::{Image, read_image, write_png};
use serde_json::{Value, json};
use tempfile::TempDir;

struct Example(TempDir);

impl Example {
    fn new() -> Self {
        let (from, to) = (
            Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples/scene"),
            TempDir::new().unwrap(),
        );
        for name in ["scene.png", "turned.png"] {
            fs::copy(from.join(name), to.path().join(name)).unwrap();
        }
        fs::create_dir(to.path().join("shapes")).unwrap();
        for entry in fs::read_dir(from.join("templates")).unwrap().map(Result::unwrap) {
            fs::copy(entry.path(), to.path().join("shapes").join(entry.file_name())).unwrap();
        }
        Self(to)
    }

    fn path(&self, name: &str) -> std::path::PathBuf {
        self.0.path().join(name)
    }

    fn write_blank(&self, name: &str, side: usize) {
        write_png(self.path(name), &Image::new(vec![[1.0; 3]; side * side], (side, side)).unwrap())
            .unwrap();
    }

    /// The exit status, and all that was printed.
    fn run(&self, arguments: &str) -> (i32, String) {
        let mut command = Command::new(env!("CARGO_BIN_EXE_rule90"));
        command.current_dir(self.0.path()).args(["scene", "--templates", "shapes"]);
        let output = command.args(arguments.split(' ')).output().unwrap();
        (
            output.status.code().unwrap(),
            String::from_utf8([output.stdout, output.stderr].concat()).unwrap(),
        )
    }

    fn refuses(&self, arguments: &str, cause: &str) {
        let (status, text) = self.run(arguments);
        assert!(status == 2 && text.contains(cause), "{arguments} gave {status}: {text}");
    }
}

#[test]
fn the_example_is_read_as_it_was_drawn() {
    let (status, text) = Example::new().run("scene.png --json");
    let objects = text.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let found: Value = objects.map(|each| json!([each["names"], each["x"], each["y"]])).collect();
    let drawn = json!([
        [["star", "yellow"], 5, 4],
        [["heart", "red"], 9, 38],
        [["ring", "cyan"], 31, 9],
        [["arrow", "magenta"], 40, 17],
        [["triangle", "green"], 53, 41],
        [["moon", "white"], 58, 3],
    ]);
    assert_eq!((status, found), (0, drawn));
}

#[test]
fn turned_objects_are_read_as_they_were_drawn() {
    let example = Example::new();
    let (status, text) = example.run("turned.png --rotate --scales 0.7,1.6 --json --plot out.svg");
    let drawn = [
        ("moon", 4, 39, 110.0, 1.1),
        ("arrow", 7, 7, 35.0, 1.4),
        ("cross", 28, 33, -25.0, 0.75),
        ("heart", 34, 5, -140.0, 1.0),
        ("triangle", 51, 33, 45.0, 1.5),
        ("star", 57, 5, 20.0, 0.8),
    ];
    assert_eq!((status, text.lines().count()), (0, drawn.len()));
    for (line, (name, x, y, angle, scale)) in text.lines().zip(drawn) {
        let seen: Value = serde_json::from_str(line).unwrap();
        let exact = json!([seen["names"][0], seen["x"], seen["y"], seen["found"]]);
        let off = |field: &str, value: f64| (seen[field].as_f64().unwrap() - value).abs();
        assert_eq!(exact, json!([name, x, y, true]));
        assert!(off("angle", angle) < 3.0 && off("scale", scale) < 0.04, "{line}");
    }
    let plot = fs::read_to_string(example.path("out.svg")).unwrap();
    assert_eq!(["angle: ", "scale: "].map(|title| plot.matches(title).count()), [6, 6]);

    // Each option works alone, and adds its own column.
    let (_, text) = example.run("turned.png --rotate");
    assert!(text.contains("y   angle  score") && text.contains("not found"), "{text}");
    let (_, text) = example.run("scene.png --scales 0.7,1.6");
    assert!(text.contains("y   scale  score") && !text.contains("not found"), "{text}");
}

#[test]
fn options_are_honoured() {
    let example = Example::new();
    let (_, text) =
        example.run("scene.png --colors blood=#ff0000,Yellow,#00ff00,cyan,magenta,white");
    assert!(["blood", "Yellow", "#00ff00"].iter().all(|name| text.contains(name)), "{text}");
    assert_eq!(example.run("scene.png --max-objects 2").1.lines().count(), 3);
    assert_eq!(example.run("scene.png --colors white --background white").0, 1);
}

#[test]
fn the_picture_shows_the_image_the_objects_and_the_rest() {
    let example = Example::new();
    assert_eq!(example.run("scene.png --picture out.png").0, 0);
    let (picture, image) = (
        read_image(example.path("out.png")).unwrap(),
        read_image(example.path("scene.png")).unwrap(),
    );
    assert_eq!(picture.size(), (3 * 64 + 12, 3 * (3 * 80 + 6) + 6));
    // The middle of the red heart.
    let (x, y) = (18, 47);
    let [given, found, left] =
        [0, 1, 2].map(|panel| picture.pixels()[(6 + 3 * y) * 744 + 6 + 246 * panel + 3 * x]);
    assert_eq!((given, found), (image.pixels()[y * 80 + x], [1.0, 0.0, 0.0]));
    assert!(
        (0..3)
            .all(|channel| (left[channel] - (given[channel] - found[channel]).abs()).abs() < 0.01)
    );
}

#[test]
fn names_stay_text_in_the_plot() {
    let example = Example::new();
    fs::rename(example.path("shapes/star.png"), example.path("shapes/$x^2$ & co.png")).unwrap();
    assert_eq!(
        example
            .run("scene.png --plot out.svg --colors <b>\u{1b}=#ffff00,red,cyan,green,magenta,white")
            .0,
        0
    );
    let plot = fs::read_to_string(example.path("out.svg")).unwrap();
    assert!(plot.contains("template: $x^2$ &amp; co") && plot.contains("color: &lt;b&gt;"));
    assert!(!plot.contains("<b>") && !plot.contains('\u{1b}'));
}

#[test]
fn a_blank_image_holds_nothing() {
    let example = Example::new();
    example.write_blank("blank.png", 40);
    assert_eq!(
        example.run("blank.png --json --plot out.svg --picture out.png"),
        (1, String::new())
    );
}

#[test]
fn bad_input_is_named() {
    let example = Example::new();
    example.refuses("missing.png", "missing.png");
    fs::write(example.path("text.png"), "no image").unwrap();
    example.refuses("text.png", "text.png: it is not a readable PNG or JPEG image");
    example.write_blank("small.png", 8);
    example.refuses("small.png", "template \"arrow\" is larger than the scene");
    example.refuses("scene.png --colors mauve", "#rrggbb");
    example.refuses("scene.png --scales 2", "such as 0.7,1.5");
    example.refuses("scene.png --scales 2,1", "2 is more than 1");
    example.refuses("scene.png --scales 1,9", "template \"arrow\" is larger than the scene");
    example.refuses("scene.png --picture out.jpg", "writes a .png file");
    example.refuses("scene.png --picture ./scene.png", "is an input");
    example.refuses("scene.png --picture shapes/star.png", "is an input");

    fs::copy(example.path("shapes/star.png"), example.path("shapes/twin.png")).unwrap();
    example.refuses("scene.png", "template \"twin\" is a duplicate of template \"star\"");
    example.write_blank("shapes/twin.png", 8);
    example.refuses("scene.png", "template \"twin\" is empty");
    fs::remove_dir_all(example.path("shapes")).unwrap();
    fs::create_dir(example.path("shapes")).unwrap();
    example.refuses("scene.png", "PNG or JPEG files must be from 1 to 1024, not 0");
}
