//! Whole studies, against published figures, at odd settings, and across an interruption.

use rule90::Result;
use rule90_studies::{Outcome, STUDIES, Settings, Sweep};

fn sweep(name: &str, settings: &str) -> Result<Sweep> {
    Sweep::new(name, Settings::from_json(settings)?)
}

/// The number in `column` of the first row that has all of `cells`.
fn cell(outcome: &Outcome, cells: &[(&str, &str)], column: &str) -> f64 {
    let mut rows = outcome.table.rows().iter();
    let row = rows.find(|row| cells.iter().all(|(name, text)| row.text(name) == *text));
    row.and_then(|row| row.number(column)).expect("the table has that cell")
}

#[test]
fn cycle_lengths_equal_the_published_sequence() -> Result<()> {
    let outcome = sweep("periods", "{}")?.run()?;
    let verdicts: Vec<_> = outcome.claims.iter().map(|claim| claim.held).collect();
    assert_eq!(verdicts, [true, true, false, true]);
    assert_eq!(outcome.claims[0].measured.value, 60.0);
    Ok(())
}

#[test]
fn capacity_is_within_a_tenth_of_the_published_size() -> Result<()> {
    for (settings, published) in [
        (r#"{"factors": [2], "dims": [1000]}"#, 340.0),
        (r#"{"factors": [3], "dims": [1500], "methods": ["projected_gradient"]}"#, 21.5),
    ] {
        let size = cell(&sweep("capacity", settings)?.run()?, &[("source", "measured")], "size");
        assert!((size / published - 1.0).abs() < 0.1, "{size} against {published}");
    }
    Ok(())
}

#[test]
fn freedom_stops_growing_with_the_cycle() -> Result<()> {
    let outcome = sweep("freedom", r#"{"seed_bits": [17], "trials": 4000}"#)?.run()?;
    for (vectors, rows, expected) in
        [("rule 90", "8", 8.0), ("rule 90", "512", 15.0), ("i.i.d.", "512", 512.0)]
    {
        let freedom = cell(&outcome, &[("vectors", vectors), ("rows", rows)], "freedom");
        assert!((freedom / expected - 1.0).abs() < 0.2, "{vectors}, {rows} rows: {freedom}");
    }
    Ok(())
}

#[test]
fn errors_reset_to_the_hypergeometric_rate() -> Result<()> {
    let outcome = sweep("errors", r#"{"trials": 400}"#)?.run()?;
    let rate = |step| cell(&outcome, &[("flips", "4"), ("step", step)], "error_rate");
    assert!((rate("0") - 4.0 / 37.0).abs() < 1e-12);
    assert!((rate("128") - 2.0 * 4.0 * 33.0 / (37.0 * 36.0)).abs() < 0.005);
    assert!(rate("127") > 0.4);
    Ok(())
}

#[test]
fn tails_are_normal_only_for_independent_bits() -> Result<()> {
    let settings = r#"{"seed_bits": [37], "dims": [4001], "trials": 100000}"#;
    let outcome = sweep("tails", settings)?.run()?;
    let share =
        |vectors, sigmas| cell(&outcome, &[("vectors", vectors), ("sigmas", sigmas)], "share");
    assert!((share("i.i.d.", "2") - 0.02275).abs() < 0.002);
    assert!(share("rule 90", "4") > 20.0 * 3.17e-5);
    Ok(())
}

#[test]
fn traces_end_at_the_answer() -> Result<()> {
    let outcome = sweep("state", r#"{"sizes": [10], "trials": 3}"#)?.run()?;
    for method in ["settled", "multiplicative_weights"] {
        let rows = outcome.table.rows().iter().filter(|row| row.text("method") == method);
        let energies: Vec<_> = rows.filter_map(|row| row.number("energy")).collect();
        assert!(energies[0] > -0.9 && energies[energies.len() - 1] < -0.9, "{energies:?}");
    }
    Ok(())
}

#[test]
fn every_study_takes_the_smallest_settings() -> Result<()> {
    for (study, value) in STUDIES.iter().flat_map(|study| [(study, 1), (study, 9)]) {
        let lists = ["dims", "sizes", "seed_bits"].map(|name| format!(r#""{name}": [{value}]"#));
        let wishes =
            lists.iter().map(String::as_str).chain([r#""trials": 1"#, r#""factors": [2]"#]);
        let is_refused = |wish: &&str| {
            let error = sweep(study.name, &format!("{{{wish}}}")).err();
            error.is_some_and(|error| error.to_string().contains("no use for"))
        };
        let settings = wishes.filter(|wish| !is_refused(wish)).collect::<Vec<_>>().join(",");
        match sweep(study.name, &format!("{{{settings}}}"))?.run() {
            Ok(outcome) => {
                let svg = outcome.svg();
                assert!(!outcome.table.rows().is_empty(), "{}", study.name);
                assert!(svg.contains(study.summary) && !svg.contains("NaN"), "{}", study.name);
            }
            Err(error) => {
                let message = error.to_string();
                assert!(value == 1 && message.contains("seed"), "{}: {message}", study.name);
            }
        }
    }
    Ok(())
}

#[test]
fn a_journal_that_is_cut_short_loses_only_its_last_job() -> Result<()> {
    let folder = tempfile::tempdir().unwrap();
    let open = |settings| sweep("item-memory", settings)?.resume(folder.path());
    let settings = r#"{"dims": [69], "trials": 70}"#;
    let whole = open(settings)?.run()?;
    assert!(open(settings)?.pending()?.is_empty());
    assert!(!open(r#"{"dims": [69], "trials": 70, "seed": 1}"#)?.pending()?.is_empty());

    let path = folder.path().join("item-memory.jobs.jsonl");
    let bytes = std::fs::read(&path).unwrap();
    std::fs::write(&path, &bytes[..bytes.len() - 4]).unwrap();
    assert_eq!(open(settings)?.pending()?.len(), 1);
    assert_eq!(open(settings)?.run()?.table, whole.table);
    assert!(open(settings)?.pending()?.is_empty());
    Ok(())
}
