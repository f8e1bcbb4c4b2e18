//! `rule90 table`.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use clap::{Args, Subcommand};
use rule90::io::{Object, Save, write_atomically};
use rule90::learn::{Confusion, Decimal, Keep, Sheet, TableClassifier, TableSettings};
use serde_json::{Value, json};

use crate::inputs::protect;
use crate::report::{Report, hundredths};

/// Classify the rows of CSV files
#[derive(Subcommand)]
pub enum Command {
    Train(Train),
    Predict(Predict),
    Shrink(Shrink),
}

impl Command {
    pub fn run(self, report: &mut Report) -> Result<()> {
        match self {
            Self::Train(arguments) => arguments.run(report),
            Self::Predict(arguments) => arguments.run(report),
            Self::Shrink(Shrink { model, keep, output }) => {
                let model = load(&model)?.shrink(keep)?;
                model.save(&output)?;
                Ok(report.facts(describe(&output, &model))?)
            }
        }
    }
}

#[derive(Args)]
struct Data {
    /// A CSV file
    #[arg(id = "data", value_name = "DATA")]
    path: PathBuf,
    /// Take every row as data. Columns then go by number, from 1
    #[arg(long)]
    no_header: bool,
    /// Take the first row with a wanted name as the header, even if it looks like data
    #[arg(long, conflicts_with = "no_header")]
    header: bool,
    /// The decimal mark: point or comma [default: as the numbers showed in training]
    #[arg(long, value_name = "MARK")]
    decimal: Option<Decimal>,
}

impl Data {
    /// Reads the file, unless it is the one that `output` would replace.
    fn read(&self, wanted: &[String], output: Option<&Path>) -> Result<Sheet> {
        output.map_or(Ok(()), |output| protect(&self.path, "the data", output))?;
        Ok(match self.no_header {
            true => Sheet::read_without_header(&self.path, self.decimal)?,
            false if self.header => Sheet::read_with_header(&self.path, wanted, self.decimal)?,
            false => Sheet::read(&self.path, wanted, self.decimal)?,
        })
    }
}

/// Learn one column from the others, and print the accuracy on held-out rows
#[derive(Args)]
#[command(after_help = "\
The model that is saved has learned all rows, the held-out ones too. One that is kept for training
holds a sample of them, so share one that is kept for prediction.

Examples:
  rule90 table train flowers.csv --label species -o flowers.r9
  rule90 table train patients.csv --label outcome --ignore id,name --categorical ward -o patients.r9
  rule90 table train iris.data --no-header --label 5 -o iris.r9")]
pub struct Train {
    #[command(flatten)]
    data: Data,
    /// The column to predict
    #[arg(long, value_name = "COLUMN")]
    label: String,
    /// The file to write
    #[arg(short, long, value_name = "MODEL")]
    output: PathBuf,
    /// Columns to leave out
    #[arg(long, value_name = "COLUMNS", value_delimiter = ',')]
    ignore: Vec<String>,
    /// Columns of categories, though they look like numbers or dates
    #[arg(long, value_name = "COLUMNS", value_delimiter = ',')]
    categorical: Vec<String>,
    /// Take the labels as they are written, even "NA", or "a" beside "A"
    #[arg(long)]
    exact_labels: bool,
    /// The share of each label's rows to measure the accuracy on
    #[arg(long, value_name = "SHARE", default_value_t = 0.2)]
    holdout: f64,
    /// What the file holds: training, prediction or one_bit
    #[arg(long, default_value = "training")]
    keep: Keep,
    /// Go on from this model, with its settings and its columns
    #[arg(long, value_name = "MODEL", conflicts_with_all = ["Settings", "ignore", "categorical"])]
    resume: Option<PathBuf>,
    #[command(flatten)]
    settings: Settings,
}

#[derive(Args)]
#[command(next_help_heading = "Settings")]
struct Settings {
    /// Bits in a vector
    #[arg(long, value_name = "BITS", default_value_t = TableSettings::default().dim)]
    dim: usize,
    /// The seed of the random patterns, and of the choice of held-out rows
    #[arg(long, value_name = "N", default_value_t = TableSettings::default().seed)]
    seed: u64,
    /// The most passes over the rows
    #[arg(long, value_name = "N", default_value_t = TableSettings::default().epochs)]
    epochs: usize,
    /// How far apart rows can be and still look alike, as a multiple of their spread
    #[arg(long, value_name = "X", default_value_t = TableSettings::default().bandwidth)]
    bandwidth: f64,
    /// The most that one row can count. Lower it where labels are noisy
    #[arg(long, value_name = "X", default_value_t = TableSettings::default().cost)]
    cost: f64,
}

impl Train {
    fn run(mut self, report: &mut Report) -> Result<()> {
        let Settings { dim, seed, epochs, bandwidth, cost } = self.settings;
        let sheet = self.data.read(std::slice::from_ref(&self.label), Some(&self.output))?;
        let mut truth = sheet.labels(&self.label, self.exact_labels)?;
        self.ignore.push(self.label.clone());
        let (table, mut model) = if let Some(path) = &self.resume {
            let model = load(path)?;
            if !self.exact_labels {
                model.labels().respell(&mut truth);
            }
            (sheet.table_beside(&model, Some(&self.label))?, model)
        } else {
            let settings = TableSettings::default().with_dim(dim).with_seed(seed);
            let settings = settings.with_epochs(epochs).with_bandwidth(bandwidth).with_cost(cost);
            (sheet.table(&self.ignore, &self.categorical)?, TableClassifier::new(settings)?)
        };
        if table.is_empty() {
            bail!("{}: there are no rows to learn from", self.data.path.display());
        }
        let held_out = model.hold_out(&table, &truth, self.holdout, self.keep)?;
        model.learn(&table, &truth)?;
        // A number says nothing of the file that the model learned from first.
        if !self.data.no_header || self.resume.is_none() {
            model.set_label_column(self.label);
        }
        let model = model.shrink(self.keep)?;
        model.save(&self.output)?;

        let mut facts = describe(&self.output, &model);
        (facts["rows"], facts["held_out"]) = (table.len().into(), held_out.total().into());
        report_accuracy(facts, &held_out, report)
    }
}

/// Label each row, and print the accuracy if the file has labels of its own
#[derive(Args)]
#[command(after_help = "\
Columns are matched by name. Those that the model does not know are passed over. With
--no-header, they lie as in the file that the model learned from, with or without the labels.

Examples:
  rule90 table predict flowers.r9 new.csv
  rule90 table predict flowers.r9 test.csv -o labels.csv")]
pub struct Predict {
    /// A saved table classifier
    model: PathBuf,
    #[command(flatten)]
    data: Data,
    /// Write the labels to this CSV file, and print only the summary
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// The column of true labels [default: the one that the model learned, if it is there]
    #[arg(long, value_name = "COLUMN")]
    label: Option<String>,
}

impl Predict {
    fn run(self, report: &mut Report) -> Result<()> {
        self.output.iter().try_for_each(|output| protect(&self.model, "the model", output))?;
        let model = load(&self.model)?;
        let sheet = self.data.read(&Sheet::names_for(&model), self.output.as_deref())?;
        let table = sheet.table_beside(&model, self.label.as_deref())?;
        let known = self.label.or_else(|| sheet.label_for(&model));
        let mut truth = known.map(|name| sheet.texts(&name)).transpose()?.unwrap_or_default();
        model.labels().respell(&mut truth);
        let (found, names) = (model.classify(&table)?, model.labels().names());
        let classes = found.classes.iter().flatten();
        let labels: Vec<_> = classes.clone().map(|&class| names[class].as_str()).collect();

        if let Some(path) = &self.output {
            write_csv(path, &labels)?;
        } else {
            report.heading(["row", "label"]);
            for ((&class, scores), row) in classes.zip(found.scores.chunks(names.len())).zip(1..) {
                let label = &names[class];
                report.result(
                    || json!({ "row": row, "label": label, "score": hundredths(scores[class]) }),
                    || [vec![row.to_string(), label.clone()]],
                )?;
            }
        }
        let pairs = truth.iter().map(String::as_str).zip(labels.iter().copied());
        let confusion = Confusion::new(&Vec::from_iter(pairs.filter(|pair| !pair.0.is_empty())))?;
        if self.output.is_none() && confusion.total() == 0 {
            return Ok(());
        }
        let file = self.output.as_deref().map(Path::to_string_lossy);
        let facts = json!({ "file": file, "rows": labels.len(), "labelled": confusion.total() });
        report_accuracy(facts, &confusion, report)
    }
}

/// Cut a model down to what prediction needs, or to one-bit prototypes
#[derive(Args)]
#[command(after_help = "\
Example:
  rule90 table shrink flowers.r9 -o device.r9")]
pub struct Shrink {
    /// A saved table classifier
    model: PathBuf,
    /// What the file holds: prediction or one_bit
    #[arg(long, default_value = "one_bit")]
    keep: Keep,
    /// The file to write
    #[arg(short, long, value_name = "MODEL")]
    output: PathBuf,
}

fn load(path: &Path) -> Result<TableClassifier> {
    match rule90::io::load(path)? {
        Object::TableClassifier(model) => Ok(model),
        _ => bail!("{}: it holds no table classifier", path.display()),
    }
}

fn write_csv(path: &Path, labels: &[&str]) -> Result<()> {
    // Spreadsheets may split at these too, and what follows would start a cell.
    let splits = labels.iter().any(|label| label.contains([';', '\t']));
    let quotes = if splits { csv::QuoteStyle::NonNumeric } else { csv::QuoteStyle::Necessary };
    Ok(write_atomically(path, |stream| {
        let mut writer = csv::WriterBuilder::new().quote_style(quotes).from_writer(stream);
        writer.write_record(["row", "label"])?;
        for (label, row) in labels.iter().zip(1_u64..) {
            writer.write_record([row.to_string(), as_text(label)])?;
        }
        writer.flush()
    })?)
}

/// Puts an apostrophe before a label that a spreadsheet would run as a formula.
fn as_text(label: &str) -> String {
    let is_formula = label.starts_with(['\t', '\r', '\n'])
        || label.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
    let is_number = label.parse().is_ok_and(f64::is_finite);
    if is_formula && !is_number { format!("'{label}") } else { label.into() }
}

/// Reports `facts` and the accuracy, with the confusion in the same object or as a table below.
fn report_accuracy(mut facts: Value, confusion: &Confusion, report: &mut Report) -> Result<()> {
    let Confusion { labels, counts, .. } = confusion;
    facts["accuracy"] = confusion.accuracy().map(|share| (share * 1e4).round() / 1e4).into();
    if report.json {
        facts["confusion"] = json!({ "labels": labels, "counts": counts });
    }
    report.next_table()?;
    report.facts(facts)?;
    if !report.json && confusion.total() > 0 {
        report.next_table()?;
        report.heading(["true \\ predicted"].into_iter().chain(labels.iter().map(String::as_str)));
        for (label, counts) in labels.iter().zip(counts) {
            report.add_row([label.clone()].into_iter().chain(counts.iter().map(u64::to_string)));
        }
    }
    Ok(())
}

pub fn describe(path: &Path, model: &TableClassifier) -> Value {
    let TableSettings { dim, seed, epochs, bandwidth, cost, .. } = model.settings();
    let titles = Sheet::titles_for(model);
    let those = |chosen: Vec<bool>| {
        Vec::from_iter(titles.iter().zip(chosen).filter_map(|(title, is)| is.then_some(title)))
    };
    json!({
        "file": path.to_string_lossy(),
        "holds": "table classifier",
        "keeps": model.keeps().name(),
        "labels": model.labels().names(),
        "columns": model.categorical().len(),
        "categorical": those(model.categorical()),
        "dates": those(model.dated()),
        "remembered_rows": model.remembered(),
        "dim": dim,
        "seed": seed,
        "epochs": epochs,
        "bandwidth": bandwidth,
        "cost": cost,
    })
}
