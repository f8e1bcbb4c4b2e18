//! A study's settings and journal. The input is a line with the name, a line of settings, and the
//! journal.

#![no_main]

use libfuzzer_sys::fuzz_target;
use rule90::Result;
use rule90_studies::{Job, Settings, Sweep};

fuzz_target!(|text: &str| drop(resume(text)));

fn resume(text: &str) -> Result<()> {
    let [name, settings, journal] = text.splitn(3, '\n').collect::<Vec<_>>()[..] else {
        return Ok(());
    };
    let sweep = Sweep::new(name, Settings::from_json(settings)?)?;
    rule90_fuzz::file(&format!("{name}.jobs.jsonl"), journal.as_bytes());
    let sweep = sweep.resume(rule90_fuzz::folder())?;
    match sweep.pending()?.first() {
        Some(job) => assert_eq!(job.to_string().parse::<Job>().unwrap(), *job),
        None => drop(sweep.run()?.svg()),
    }
    Ok(())
}
