//! The results so far. On disk they are one line of JSON a job, added as each one ends.

use std::collections::HashMap;
use std::fs::File;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use rule90::{Error, Result};
use serde::{Deserialize, Serialize};

use crate::Job;

/// Results of another release may differ, so they are not reused.
const VERSION: &str = env!("CARGO_PKG_VERSION");

#[derive(Serialize, Deserialize)]
struct Entry {
    version: String,
    job: Job,
    values: Vec<f64>,
}

#[derive(Debug, Default)]
pub(crate) struct Journal {
    results: HashMap<Job, Vec<f64>>,
    file: Option<(File, PathBuf)>,
}

impl Journal {
    /// Reads the file at `path`, or starts it, and adds to it from now on. A line that is damaged
    /// or cut short is passed over, so its job runs again.
    pub fn attach(&mut self, path: &Path) -> Result<()> {
        let mut bytes = Vec::new();
        let mut open = || {
            let mut file = File::options().read(true).append(true).create(true).open(path)?;
            file.read_to_end(&mut bytes)?;
            if bytes.last().is_some_and(|&last| last != b'\n') {
                file.write_all(b"\n")?;
            }
            Ok(file)
        };
        let file = open().map_err(|cause| Error::Io { path: path.into(), cause })?;
        let lines = bytes.split(|&byte| byte == b'\n');
        let entries = lines.filter_map(|line| serde_json::from_slice::<Entry>(line).ok());
        let current = entries.filter(|entry| entry.version == VERSION);
        self.results.extend(current.map(|entry| (entry.job, entry.values)));
        self.file = Some((file, path.into()));
        Ok(())
    }

    pub fn get(&self, job: &Job) -> Option<&[f64]> {
        self.results.get(job).map(Vec::as_slice)
    }

    pub fn record(&mut self, job: Job, values: Vec<f64>) -> Result<()> {
        let entry = Entry { version: VERSION.into(), job, values };
        let written = self.file.as_mut().map_or(Ok(()), |(file, path)| {
            // One write a line, so that processes which share the file do not mix their lines.
            let line = serde_json::to_string(&entry).map_err(std::io::Error::from);
            line.and_then(|line| file.write_all((line + "\n").as_bytes()))
                .map_err(|cause| Error::Io { path: path.clone(), cause })
        });
        self.results.insert(job, entry.values);
        written
    }
}
