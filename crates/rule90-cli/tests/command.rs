//! Drives the real binary.

mod common;

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use common::Folder;
use serde_json::{Value, json};

#[test]
fn the_quick_start_recovers_its_names_by_every_method() {
    let folder = Folder::quickstart();
    for method in ["auto", "resonator", "sparse", "exact", "enumerate"] {
        let lines = folder.json(
            &format!(
                "factorize query.npy colors.txt shapes.txt places.txt --threads 1 --method {method}"
            ),
            0,
        );
        let names: Value = lines.iter().map(|line| line["names"].clone()).collect();
        assert_eq!(
            names,
            json!([
                ["red", "circle", "garden"],
                ["teal", "spiral", "attic"],
                ["gold", "star", "library"]
            ])
        );
    }
}

#[test]
fn what_is_not_found_shows_no_answer() {
    let folder = Folder::quickstart();
    for line in ["factorize query.npy colors.txt shapes.txt", "cleanup query.npy colors.txt"] {
        let first = &folder.json(line, 1)[0];
        assert_eq!(
            [&first["found"], &first["names"], &first["indices"]],
            [&json!(false), &Value::Null, &Value::Null]
        );
        assert!(
            folder
                .run(line, 1)
                .lines()
                .skip(1)
                .all(|row| row.contains("not found") && row.split_whitespace().nth(1) == Some("-"))
        );
    }
    assert_eq!(folder.json("nearest query.npy colors.txt --within 10", 1)[0]["indices"], json!([]));
}

#[test]
fn codebooks_are_made_bound_and_searched() {
    let folder = Folder::quickstart();
    let made = folder.json("codebook --procedural 1099511627776 --seed 1 -o huge.r9", 0);
    assert_eq!((&made[0]["nbytes"], &folder.json("info huge.r9", 0)), (&json!(0), &made));
    folder.run("bind huge.r9 --items 999999999999 --flip 0.3 --seed 1 -o noisy.r9", 0);
    assert_eq!(folder.json("cleanup noisy.r9 huge.r9", 0)[0]["indices"], 999_999_999_999_u64);

    folder.run("bind colors.txt --dim 777 -o all.npy", 0);
    folder.run("codebook all.npy --names shapes.txt -o stored.r9", 0);
    let second = &folder.json("nearest all.npy stored.r9 -k 2", 0)[1];
    assert_eq!([&second["names"][0], &second["distances"][0]], [&json!("square"), &json!(0)]);
    assert_eq!(folder.json("plan --dim 10240 --items 1000000", 0)[0]["seeded_bytes"], 16_000_000);
}

#[test]
fn lists_as_people_save_them_give_the_clean_result() {
    let folder = Folder::quickstart();
    let saved = |bytes: &[u8]| {
        folder.write("list.txt", bytes);
        folder.run("codebook list.txt -o list.r9", 0);
        folder.read("list.r9")
    };
    let clean = saved("café\ndark red\n".as_bytes());
    let utf16: Vec<u8> =
        "\u{feff}café\r\ndark red\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(saved(&utf16), clean);
    for text in
        ["\u{feff}café\r\ndark red", "cafe\u{301}\rdark red\r", "\n  café\u{a0}\n\n\tdark red \n\n"]
    {
        assert_eq!(saved(text.as_bytes()), clean, "{text:?}");
    }
}

#[test]
fn bad_input_names_its_cause_and_leaves_the_output_whole() {
    let folder = Folder::quickstart();
    folder.write("out.r9", "precious");
    folder.write("latin1.txt", b"tea\ncaf\xe9\n");
    folder.write("twice.txt", "a\n\nb\na\n");
    folder.write("empty.txt", "\n");
    folder.write("long.txt", "x".repeat(70_000));
    folder.write("cut.npy", &folder.read("query.npy")[..500]);
    folder.run("codebook colors.txt --dim 500 -o short.r9", 0);
    for (line, cause) in [
        ("codebook latin1.txt", "latin1.txt: line 2 is not UTF-8"),
        ("codebook twice.txt", "both line 1 and line 4"),
        ("codebook empty.txt", "no names"),
        ("codebook long.txt", "line 1 has 70000 bytes"),
        ("codebook cut.npy", "cut.npy: it is cut short"),
        ("codebook absent.txt", "absent.txt: "),
        ("codebook --random 5 --seed-bits 31", "a seed length of 61 works"),
        ("bind colors.txt --items mauve", "colors.txt: no item is named \"mauve\""),
        ("bind colors.txt shapes.txt --items red", "one item for each of the 2 books"),
        ("bind query.npy short.r9", "short.r9: its vectors have 500 bits, where 10000"),
    ] {
        folder.refuses(&format!("{line} -o out.r9"), cause);
    }
    assert_eq!(folder.read("out.r9"), b"precious");
    folder.refuses("nearest colors.txt query.npy", "colors.txt: it holds no vectors");
}

#[test]
fn names_cannot_steer_the_terminal() {
    let folder = Folder::quickstart();
    folder.write("odd.txt", "a\u{1b}[2Jb\n");
    assert!(folder.run("bind odd.txt -o odd.npy", 0).contains("a\\u{1b}[2Jb"));
}

#[test]
fn a_closed_pipe_ends_it_quietly() {
    let folder = Folder::quickstart();
    folder.run("codebook --random 50000 -o many.r9", 0);
    let mut command = folder.command("nearest query.npy many.r9 -k 50000");
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    BufReader::new(child.stdout.take().unwrap()).read_line(&mut String::new()).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty());
}

#[test]
fn the_help_of_each_subcommand_has_an_example() {
    let folder = Folder::quickstart();
    for name in [
        "codebook",
        "bind",
        "nearest",
        "cleanup",
        "factorize",
        "plan",
        "completions",
        "info",
        "study",
    ] {
        assert!(folder.run(&format!("{name} --help"), 0).contains(&format!("\n  rule90 {name}")));
    }
}

#[test]
fn completions_know_the_options() {
    assert!(Folder::quickstart().run("completions bash", 0).contains("--max-iterations"));
}

#[test]
fn no_output_replaces_an_input() {
    let folder = Folder::quickstart();
    folder.write("texts/one.txt", "one two three");
    let before = ["colors.txt", "query.npy", "texts/one.txt"].map(|name| (name, folder.read(name)));
    for line in [
        "codebook colors.txt -o ./colors.txt",
        "codebook --random 16 --names colors.txt -o colors.txt",
        "bind shapes.txt colors.txt -o colors.txt",
        "bind query.npy -o query.npy",
        "text train texts -o texts/one.txt",
    ] {
        folder.refuses(line, "write to another file");
    }
    before.iter().for_each(|(name, bytes)| assert_eq!(&folder.read(name), bytes));

    folder.run("codebook --random 16 -o book.r9", 0);
    folder.run("codebook book.r9 --names colors.txt -o book.r9", 0);
    folder.run("bind book.r9 --items teal -o teal.r9", 0);
}

#[test]
fn options_that_would_do_nothing_are_refused() {
    let folder = Folder::quickstart();
    folder.refuses("codebook --random 3 --name-seed 5 -o out", "cannot be used with");
    folder.refuses("factorize query.npy colors.txt --sum --coding signs", "does not belong");
}
