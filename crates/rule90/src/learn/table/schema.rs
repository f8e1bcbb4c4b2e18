//! The columns that a model knows, and reading a table as those.

use super::data::Layout;
use super::format::{self, FEW, Format, Values};
use super::{Table, names};
use crate::Result;
use crate::error::check_count;

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Schema {
    pub names: Option<Vec<String>>,
    /// Whether the names stand for keys that are not text.
    pub keyed: bool,
    pub formats: Vec<Format>,
    /// Where the columns lay in the file that was learned first, for later files without a header.
    pub layout: Option<Layout>,
    /// Models of file formats 1 and 2 kept no formats, and take the decimal mark from each CSV file.
    pub keeps_formats: bool,
}

impl Schema {
    /// The columns of `table`, with nothing settled yet.
    pub fn of(table: &Table) -> Self {
        Self {
            names: table.names.clone(),
            keyed: table.keyed,
            formats: vec![Format::Unsettled; table.columns.len()],
            layout: table.origin.as_ref().map(|origin| origin.layout.clone()),
            keeps_formats: true,
        }
    }

    /// The place of each column among the `len` columns of a table.
    pub fn places(&self, names: Option<&[String]>, keyed: bool, len: usize) -> Result<Vec<usize>> {
        if let (Some(wanted), Some(names)) = (&self.names, names)
            && let Some(places) = names::places(wanted, names, [self.keyed, keyed])?
        {
            return Ok(places);
        }
        let count = self.formats.len();
        check_count((len, "columns"), (count, "in the model"))?;
        Ok((0..count).collect())
    }

    /// Settles what `table` shows and earlier ones have left open. `known` gives the
    /// number of values that each column has had, up to a few.
    pub fn settle(&mut self, table: &Table, known: impl Fn(usize) -> usize) -> Result<()> {
        let places = self.places(table.names.as_deref(), table.keyed, table.columns.len())?;
        if self.keeps_formats {
            format::settle(&mut self.formats, table, &places, known)?;
        }
        Ok(())
    }

    /// The columns of `table` that the model knows, in the model's order.
    pub fn read<'a>(&self, table: &'a Table) -> Result<Vec<Values<'a>>> {
        let places = self.places(table.names.as_deref(), table.keyed, table.columns.len())?;
        let read = |formats: &[Format]| {
            formats.iter().zip(&places).map(|(format, &at)| format.read(table, at)).collect()
        };
        if self.keeps_formats || table.origin.is_none() {
            return read(&self.formats);
        }
        let mut formats = self.formats.clone();
        format::settle(&mut formats, table, &places, |_| FEW)?;
        read(&formats)
    }
}
