//! Texts that the command reads as its options or their names' endings say.

#![no_main]

use libfuzzer_sys::fuzz_target;

/// The input is in each file whose name starts with `input`.
const LINES: [&str; 15] = [
    "bundle names.txt --dim 200 --entries input.txt -o out.r9",
    "bundle names.txt --dim 200 --entries input.txt -o out.r9 --as record",
    "bundle names.txt --dim 200 --entries input.txt -o out.r9 --as ngrams",
    "bundle names.txt --dim 200 --entries input.txt -o out.r9 --as tree",
    "bundle names.txt --dim 200 --entries input.txt -o out.r9 --as graph",
    "bundle names.txt --dim 200 --entries input.txt -o out.r9 --as machine",
    "unbundle input.memb names.txt --as set",
    "table train input.txt --dim 64 --epochs 1 -o out.r9 --label 1 --no-header",
    "table train input.txt --dim 64 --epochs 1 -o out.r9 --label y --header",
    "table train input.txt --dim 64 --epochs 1 -o out.r9 --label y --decimal comma",
    "nearest input.txt input.txt --lines binary",
    "nearest input.txt input.txt --lines hex --bit-order big",
    "nearest input.memb input.memb --mmap",
    "nearest input.memh input.memh",
    "nearest input.fps input.fps",
];

fuzz_target!(
    init: {
        rule90_fuzz::file("names.txt", b"red\ngreen\nblue\n");
        std::env::set_current_dir(rule90_fuzz::folder()).unwrap();
    },
    |bytes: &[u8]| {
        for ending in ["txt", "memb", "memh", "fps"] {
            rule90_fuzz::file(&format!("input.{ending}"), bytes);
        }
        for line in LINES {
            rule90_cli::run(["rule90"].into_iter().chain(line.split(' ')).map(Into::into));
        }
    }
);
