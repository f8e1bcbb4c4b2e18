//! What a finished study leaves.

use std::path::{Path, PathBuf};

use rule90::io::write_atomically;
use rule90::{Error, Result};

use crate::chart::{self, Chart};
use crate::{Claim, Study, Table};

/// The measurements of a study, and its verdicts.
#[derive(Clone, Debug)]
pub struct Outcome {
    /// The study.
    pub study: &'static Study,
    /// The measurements.
    pub table: Table,
    /// A verdict on each claim that the settings put to the test.
    pub claims: Vec<Claim>,
    pub(crate) charts: Vec<Chart>,
}

impl Outcome {
    /// The plot, as SVG. Shaded bands and bars are 95% intervals.
    pub fn svg(&self) -> String {
        chart::svg(self.study.summary, &self.charts, &self.table)
    }

    /// Writes `NAME.csv` and `NAME.svg` in `folder`, and returns their paths.
    pub fn save(&self, folder: &Path) -> Result<[PathBuf; 2]> {
        let [csv, svg] = [self.study.file(folder, "csv")?, self.study.file(folder, "svg")?];
        write_atomically(&csv, |out| self.table.write_csv(out))?;
        write_atomically(&svg, |out| out.write_all(self.svg().as_bytes()))?;
        Ok([csv, svg])
    }
}

impl Study {
    /// The path of this study's file in `folder`, which is made if it is missing.
    pub(crate) fn file(&self, folder: &Path, ending: &str) -> Result<PathBuf> {
        std::fs::create_dir_all(folder)
            .map_err(|cause| Error::Io { path: folder.into(), cause })?;
        Ok(folder.join(format!("{}.{ending}", self.name)))
    }
}
