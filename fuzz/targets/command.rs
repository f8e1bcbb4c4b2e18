//! The values of the command's options. No path comes from the input, so no file is at risk.

#![no_main]

use libfuzzer_sys::fuzz_target;

const SHAPE: &[u8] = include_bytes!("../../examples/scene/templates/star.png");

/// Each takes the input as the value of its last option.
const LINES: [&str; 14] = [
    "scene star.png --templates . --colors",
    "scene star.png --templates . --background",
    "scene star.png --templates . --max-objects",
    "scene star.png --templates . --rotate --scales",
    "bind names.txt --dim 64 -o out.npy --items",
    "bind rows.memb -o out.npy --items",
    "bind rows.memb -o out.npy --flip",
    "factorize rows.memb names.txt --max-iterations 2 --time-limit",
    "factorize rows.memb names.txt --max-iterations 2 --method",
    "nearest rows.memb names.txt -k",
    "export names.txt --format c --name",
    "export names.txt --dim 200 --format memh --expanded --seed-bits",
    "plan --dim 200 --items",
    "plan --recall 3 --accuracy",
];

fuzz_target!(
    init: {
        rule90_fuzz::file("star.png", SHAPE);
        rule90_fuzz::file("names.txt", b"red\ngreen\n");
        rule90_fuzz::file("rows.memb", b"0110\n1100\n");
        std::env::set_current_dir(rule90_fuzz::folder()).unwrap();
    },
    |value: &str| {
        for line in LINES {
            let (words, option) = line.rsplit_once(' ').unwrap();
            let words = ["rule90"].into_iter().chain(words.split(' ')).map(Into::into);
            rule90_cli::run(words.chain([format!("{option}={value}").into()]));
        }
    }
);
