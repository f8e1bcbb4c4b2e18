//! `rule90 text` and `rule90 table`, on files as people save them.

mod common;

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use common::Folder;
use serde_json::json;

fn languages() -> Folder {
    let folder = Folder::with(&[
        ("texts/de.txt", "\u{feff}Die Katze saß auf der Matte\r\n"),
        ("texts/en/a.txt", "the cat sat on the mat"),
        ("texts/en/deeper/b.txt", "and the dog lay by the door"),
        ("texts/.DS_Store", "\0\0"),
        ("lines.txt", "DIE KATZE\r\n\r\nthe dog\n12345"),
    ]);
    assert_eq!(folder.json("text train texts -o model", 0)[0]["labels"], json!(["de", "en"]));
    folder
}

#[test]
fn text_gets_a_label_a_line_or_none() {
    let folder = languages();
    folder.run("text shrink model --keep one_bit -o tiny", 0);
    for model in ["model", "tiny"] {
        assert_eq!(folder.run(&format!("text predict {model} lines.txt"), 1), "de\n-\nen\n-\n");
    }
    folder.write("blank.txt", "the cat\n \n");
    assert_eq!(folder.run("text predict model blank.txt", 0), "en\n-\n");
    let objects = folder.json("text predict model lines.txt", 1);
    assert_eq!(objects[1], json!({ "line": 2, "label": null, "score": null }));
    assert_eq!(folder.json("info tiny", 0)[0]["keeps"], "one_bit");
    assert!(folder.read("tiny").len() < 2 * 1250 + 500);
}

#[test]
fn a_pipe_is_answered_line_by_line_and_may_be_closed() {
    let folder = languages();
    let mut command = folder.command("text predict model");
    let piped = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = piped.spawn().unwrap();
    let (mut input, mut answer) = (child.stdin.take().unwrap(), String::new());
    writeln!(input, "the cat").unwrap();
    BufReader::new(child.stdout.take().unwrap()).read_line(&mut answer).unwrap();
    writeln!(input, "the dog").unwrap();
    drop(input);
    let output = child.wait_with_output().unwrap();
    assert_eq!((answer.as_str(), output.status.code(), output.stderr.len()), ("en\n", Some(0), 0));
}

#[test]
fn resumed_training_equals_training_at_once() {
    let folder = languages();
    for name in ["more/fr.txt", "texts/fr.txt"] {
        folder.write(name, "le chat dort");
    }
    folder.run("text train more --resume model -o model", 0);
    folder.run("text train texts -o whole", 0);
    assert_eq!(folder.read("model"), folder.read("whole"));
    folder.refuses("text train more --resume model -n 3 -o model", "--resume");
}

#[test]
fn bad_texts_are_named_and_the_old_model_survives() {
    let folder = languages();
    let before = folder.read("model");
    folder.write("texts/fr.txt", b"bon\nd\xe9j\xe0");
    folder.refuses("text train texts -o model", "fr.txt: line 2 is not UTF-8");
    folder.write("texts/fr.txt", "\n");
    folder.refuses("text train texts -o model", "no text to learn \"fr\"");
    assert_eq!(folder.read("model"), before);
    folder.refuses("table predict model lines.txt", "no table classifier");
}

#[test]
fn notes_beside_the_texts_are_not_learned() {
    let folder = languages();
    let notes = ["texts/LICENSE-MIT", "texts/Readme.md", "texts/en/NOTICE.txt"];
    notes.iter().for_each(|name| folder.write(name, "about these texts"));
    let facts = &folder.json("text train texts -o again", 0)[0];
    assert_eq!(
        (&facts["passed_over"], folder.read("again")),
        (&json!(notes), folder.read("model"))
    );

    folder.write("texts/license/LICENSE-A", "all rights reserved");
    let facts = &folder.json("text train texts -o again", 0)[0];
    assert_eq!(facts["labels"], json!(["de", "en", "license"]));
}

#[test]
fn texts_that_are_named_like_readmes_are_learned() {
    for names in [["a/readme_1.md", "a/intro.md", "b/1"], ["a/README_1", "a/README_2", "b/1"]] {
        let folder = Folder::with(&names.map(|name| (name, "some text")));
        let facts = &folder.json("text train . -o model", 0)[0];
        assert!(facts["passed_over"].as_array().is_none_or(Vec::is_empty), "{facts}");
    }
}

#[test]
fn a_file_that_may_be_a_stray_is_refused() {
    for (names, cause) in [
        (["de.txt", "en.txt", "License.txt"], "License.txt: it is named as notes are"),
        (["BILL.txt", "MEMO.txt", "NOTICE.txt"], "NOTICE.txt: it is named as notes are"),
        (["de.txt", "en.txt", "fetch.py"], "fetch.py: it is another kind of file"),
        (["de/1", "en/1", "index.csv"], "index.csv: it is another kind of file"),
    ] {
        Folder::with(&names.map(|name| (name, "some text")))
            .refuses("text train . -o model", cause);
    }
    let code = Folder::with(&[("c.c", "int x;"), ("python.py", "x = 1"), ("rust.rs", "let x;")]);
    assert_eq!(code.json("text train . -o model", 0)[0]["labels"], json!(["c", "python", "rust"]));
}

const FRUIT: &str = "\
grams,skin,price,fruit
1150.5,green,0.25,melon
1270,green,,melon
1500.25,pale yellow,0.75,melon
8.5,red,-0.125,cherry
6,red,0.5,cherry
7.25,,0.5,cherry
";

const TRAIN: &str = "table train data.csv --label fruit --holdout 0.4 -o model";

fn train(csv: impl AsRef<[u8]>) -> (Folder, String) {
    let folder = Folder::with(&[("clean.csv", FRUIT)]);
    folder.write("data.csv", csv);
    let output = folder.run(TRAIN, 0);
    (folder, output)
}

#[test]
fn a_table_is_learned_and_its_accuracy_shown() {
    let (folder, output) = train(FRUIT);
    let table = "true \\ predicted  cherry  melon\ncherry            1       0\nmelon             0       1\n";
    assert!(output.ends_with(table), "{output}");
    folder.write("new.csv", "id,PRICE,Skin,grams\n1,0.5,red,9\n2,,blue,1300\n");
    assert_eq!(
        folder.run("table predict model new.csv", 0),
        "row  label\n1    cherry\n2    melon\n"
    );
    folder.write("new.csv", FRUIT.replace("6,red,0.5,cherry", "6,red,0.5,plum"));
    let summary = folder.json("table predict model new.csv", 0).pop().unwrap();
    assert_eq!(summary["accuracy"], 0.8333);
    assert_eq!(summary["confusion"]["counts"], json!([[2, 0, 0], [0, 3, 0], [1, 0, 0]]));
    folder.refuses("table predict model new.csv -o new.csv", "it is the data");
}

#[test]
fn files_as_people_save_them_give_the_same_scores() {
    let (folder, _) = train(FRUIT);
    let expected = folder.json("table predict model clean.csv", 0);
    let european = FRUIT.replace(',', ";").replace('.', ",");
    let texts = [
        format!("\u{feff}{}", FRUIT.replace('\n', "\r\n")),
        FRUIT.replace('\n', "\r").replace(' ', "\u{a0}"),
        european.replace("1150,5", "1.150,5").replace("1270", "1.270"),
        format!("sep=;\nFruit, by weight;;;\n;;;\n{european};;;\n"),
        format!("fruit\n\n{}", FRUIT.replace('\n', "\n\n")),
        FRUIT.replace("grams,skin,price,fruit", "Grams,SKIN,Price,Fruit"),
        FRUIT.replace(',', " , ").replace("pale yellow", "\"pale yellow\""),
        FRUIT.replace(",,", ",N/A,").replace(',', "\t"),
        FRUIT.replace("1270", "\"1,270\"").replace("-0.125", "($0.125)").replace("0.75", "75%"),
        FRUIT.lines().map(|line| format!(",{line},\n")).collect(),
    ];
    let utf16 = format!("\u{feff}{FRUIT}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in texts.map(String::into_bytes).into_iter().chain([utf16]) {
        let ((own, _), shown) = (train(&bytes), String::from_utf8_lossy(&bytes));
        assert_eq!(own.json("table predict model clean.csv", 0), expected, "{shown}");
        assert_eq!(own.json("table predict model data.csv", 0), expected, "{shown}");
    }
}

#[test]
fn doubtful_files_are_refused_by_row_column_and_cause() {
    let cases = [
        (FRUIT.replace("\n8.5", "\n\n8.5g"), "row 6, column \"grams\": \"8.5g\" is not a number"),
        (
            FRUIT.replace("8.5", "\"8,5\""),
            "row 5, column \"grams\": \"8,5\" has another decimal mark",
        ),
        (FRUIT.replace("8.5", "8,5"), "row 5 has \"cherry\" after the last column"),
        (FRUIT.replace("8.5", "inf"), "row 5, column \"grams\": \"inf\" is infinite"),
        (FRUIT.replace("8.5,red,", "8.5,"), "row 5, column \"fruit\": the row ends"),
        (FRUIT.replace("6,red", "6,\"red"), "row 6, column \"price\": a quote is left open"),
        (
            FRUIT.replace("5,melon", "5,\"melon").replacen(",\"melon", ",melon", 1),
            "row 4, column \"fruit\": a quote",
        ),
        (FRUIT.replace(",,melon", ",,"), "row 3, column \"fruit\": there is no label"),
        (FRUIT.replace(",,melon", ",,N/A"), "row 3, column \"fruit\": \"N/A\" may mean that there"),
        (FRUIT.replace(",,melon", ",,-"), "row 3, column \"fruit\": \"-\" may mean that there"),
        (
            FRUIT.replace(",,melon", ",,Melon"),
            "row 3, column \"fruit\": \"Melon\" may be another spelling of \"melon\"",
        ),
        ("x,fruit\n1,fig\n2,fig.\n".into(), "\"fig.\" may be another spelling of \"fig\""),
        ("x,fruit\n1,1\n2,1.0\n".into(), "\"1.0\" may be another spelling of \"1\""),
        (
            (0..150).fold("x,fruit\n".into(), |csv, at| format!("{csv}1,{at}.5\n")),
            "row 102, column \"fruit\": \"100.5\" is one of so many labels",
        ),
        (
            FRUIT.replace("fruit\n", "fruit\ng,,EUR,kind\n"),
            "row 2, column \"grams\": \"g\" is not a number: delete this row if it holds units",
        ),
        (
            "note;grams;fruit\n2.5;1,150;melon\nok;7;fig\nok;8;fig\n".into(),
            "row 2, column \"grams\": \"1,150\" could have decimals",
        ),
        (
            "version;price;grams;fruit\n2.5;0,5;1,150;melon\n".into(),
            "row 2, column \"grams\": \"1,150\" could have decimals",
        ),
        (FRUIT.replace("8.5", &"z".repeat(999)), "zz\"... is not a number"),
        (format!("{FRUIT}{}", "a,".repeat(9 << 20)), "row 8 is longer than 16 MB"),
        (FRUIT.replace("price", "Grams"), "\"grams\" and \"Grams\" have the same name"),
        (FRUIT.replace("fruit", "kind"), "no column \"fruit\": the header has \"grams\""),
        (
            "grams;fruit\n1.150;melon\n".into(),
            "row 2, column \"grams\": \"1.150\" could have decimals",
        ),
        ("grams,fruit\n".into(), "no rows"),
        (String::new(), "it is empty"),
    ];
    for (csv, expected) in cases {
        Folder::with(&[("data.csv", &csv)]).refuses(TRAIN, expected);
    }
}

#[test]
fn a_file_without_a_header_is_read_whole() {
    let (folder, _) = train(FRUIT);
    let expected = folder.json("table predict model clean.csv", 0);
    let rows = FRUIT.split_once('\n').unwrap().1;
    for rows in [rows.into(), rows.replace(',', ";").replace('.', ","), rows.replace(',', "\t")] {
        folder.write("bare.csv", rows);
        let facts = &folder.json("table train bare.csv --no-header --label 4 -o bare", 0)[0];
        assert_eq!((&facts["rows"], &facts["categorical"]), (&json!(6), &json!(["2"])));
        for model in ["model", "bare"] {
            let found = folder.json(&format!("table predict {model} bare.csv --no-header"), 0);
            assert_eq!(found, expected);
        }
    }
    folder.refuses("table predict bare bare.csv", "give --no-header");
    folder.refuses("table train bare.csv --no-header --label 0 -o bare", "they are 1 to 4");
    folder.refuses("table train clean.csv --no-header --label 4 -o bare", "leave out --no-header");
}

#[test]
fn columns_that_are_named_by_numbers_can_be_predicted() {
    let folder = Folder::with(&[("data.csv", "0,1,2\n0.5,0.1,0\n0.9,0.7,1\n")]);
    folder.run("table train data.csv --label 2 -o model", 0);
    assert_eq!(folder.json("table predict model data.csv", 0).pop().unwrap()["accuracy"], 1.0);
}

#[test]
fn other_delimiters_inside_cells_do_not_cut_them() {
    let folder = Folder::with(&[("data.csv", "a,0.1,1.3,x;y\nb,0.9,0.2,y;z\n")]);
    let facts = &folder.json("table train data.csv --no-header --label 1 -o model", 0)[0];
    assert_eq!((&facts["labels"], &facts["columns"]), (&json!(["a", "b"]), &json!(3)));
}

#[test]
fn later_files_without_a_header_may_lack_the_labels() {
    let folder = Folder::with(&[
        ("data.csv", "a,7,1,5\na,7,1,5\nb,8,9,5\nb,9,8,5\n"),
        ("unlabelled.csv", "1,9,5\n9,1,5\n"),
        ("needed.csv", "9,5\n1,5\n"),
        ("narrow.csv", "9\n"),
    ]);
    let facts = folder.json("table train data.csv --no-header --label 1 --ignore 2 -o model", 0);
    assert_eq!(facts[0]["rows"], 4);
    for name in ["unlabelled", "needed"] {
        let output = folder.run(&format!("table predict model {name}.csv --no-header"), 0);
        assert_eq!(output, "row  label\n1    b\n2    a\n");
    }
    folder.refuses("table predict model narrow.csv --no-header", "the model needs 2");
}

#[test]
fn a_row_of_data_is_never_the_header() {
    for (csv, label) in [
        ("10,0.5,1\n3,0.7,0\n11,0.2,1\n", "3"),
        ("3,0.5,1\n10,0.7,0\n11,0.2,1\n", "3"),
        ("0,1,2\n5,1,0\n4,2,1\n", "2"),
        ("5.1,3.5,setosa\n4.9,3.0,setosa\n7,3.2,virginica\n", "setosa"),
        ("5.1,3.5,setosa\n4.9,3.0,setosa\n7,3.2,virginica\n", "virginica"),
        ("low,red,yes\nhigh,red,no\nlow,blue,yes\n", "yes"),
        ("1,2,a\n3,4,b\n", "kind"),
        ("0.1,0.6,rare\n0.3,0.2,a\n0.2,0.9,b\n", "rare"),
        ("0.1,0.6,7\n0.3,0.2,1\n0.2,0.9,2\n", "7"),
    ] {
        let train = format!("table train data.csv --label {label} -o model");
        Folder::with(&[("data.csv", csv)]).refuses(&train, "give --no-header");
    }
    for (csv, label) in [
        ("2019,2020,kind\n1,2,a\n3,4,b\n", "kind"),
        ("2019,2020\n1,0\n3,1\n", "2020"),
        (",0,1,2\n0,0.5,1,0\n1,0.7,2,1\n", "2"),
        ("size,2\n5,1\n7,3\n", "2"),
        ("colour,spam\nred,spam\nred,ham\n", "spam"),
        ("400,450,spam\n0.1,0.3,spam\n0.2,0.1,ham\n", "spam"),
        ("Sales,2024,final\ncls,2019,2020\na,1,2\nb,3,1\n", "cls"),
        ("1,2,3\n0.5,0.1,0\n0.7,0.2,1\n", "3"),
        ("0,1,2\n5,1,0\n4,2,1\n", "2 --header"),
        ("size,colour,kind\nlow,red,a\nhigh,blue,b\n", "kind"),
    ] {
        let train = format!("table train data.csv --label {label} -o model");
        assert_eq!(Folder::with(&[("data.csv", csv)]).json(&train, 0)[0]["rows"], 2, "{csv}");
    }
}

#[test]
fn names_match_loosely_and_the_closest_spelling_wins() {
    let folder = Folder::with(&[
        ("data.csv", "weight_kg,x1.2,x12,Is Ripe\n1,1,9,no\n9,9,1,yes\n"),
        ("later.csv", "X12,is-ripe,x1_2,Weight (kg)\n9,no,1,1\n1,yes,9,9\n"),
        ("both.csv", "Weight Kg,weight_kg,x1.2,x12,is_ripe\nheavy,1,1,9,no\n"),
        ("doubt.csv", "Weight Kg,WeightKg,x1.2,x12\n1,1,1,9\n"),
    ]);
    folder.run("table train data.csv --label is_ripe -o model", 0);
    for name in ["later", "both"] {
        let summary = folder.json(&format!("table predict model {name}.csv"), 0).pop().unwrap();
        assert_eq!(summary["accuracy"], 1.0);
    }
    folder.refuses("table predict model doubt.csv", "columns 1 and 2 are both named");
}

#[test]
fn labels_are_taken_as_written_on_request() {
    let folder = Folder::with(&[
        ("doubtful.csv", "x,y\n1,a\n2,A\n3,NA\n"),
        ("signs.csv", "x,y\n1,+\n2,-\n"),
        ("spaces.csv", "x,y\n1,red fig\n2,red  fig\n3, \" red\u{a0}fig\"\n"),
    ]);
    for (data, labels) in [
        ("doubtful.csv --exact-labels", json!(["a", "A", "NA"])),
        ("signs.csv", json!(["+", "-"])),
        ("spaces.csv", json!(["red fig"])),
    ] {
        let facts = folder.json(&format!("table train {data} --label y -o model"), 0);
        assert_eq!(facts[0]["labels"], labels);
    }
}

#[test]
fn later_files_may_spell_the_labels_otherwise() {
    let folder = Folder::with(&[
        ("first.csv", "x,y\n1,Yes\n5,2.0\n"),
        ("later.csv", "x;y\n1;YES\n5;2\n"),
        ("test.csv", "x;y\n1;yes\n5;2,0\n5;N/A\n"),
    ]);
    folder.run("table train first.csv --label y -o model", 0);
    let facts = folder.json("table train later.csv --label y --resume model -o model", 0);
    assert_eq!(facts[0]["labels"], json!(["Yes", "2.0"]));
    let summary = folder.json("table predict model test.csv", 0).pop().unwrap();
    assert_eq!((&summary["labelled"], &summary["accuracy"]), (&json!(2), &json!(1.0)));
    folder.refuses("table predict model test.csv -o model", "it is the model");
}

#[test]
fn a_label_is_never_a_formula() {
    let folder = Folder::with(&[("data.csv", "x,y\n1,=1+1\n2,-1\n3,@a\n4,\"+a,b\"\n")]);
    folder.run("table train data.csv --label y -o model", 0);
    folder.run("table predict model data.csv -o out.csv", 0);
    assert_eq!(folder.read("out.csv"), b"row,label\n1,'=1+1\n2,-1\n3,'@a\n4,\"'+a,b\"\n");
    folder.write("data.csv", "x,y\n1,a;=1+1\n");
    folder.run("table train data.csv --label y -o model", 0);
    folder.run("table predict model data.csv -o out.csv", 0);
    assert_eq!(folder.read("out.csv"), b"\"row\",\"label\"\n1,\"a;=1+1\"\n");
}
