//! Encoders and classifiers.

use rule90::learn::{
    Column, Keep, Projection, Scalar, ScalarEncoder, Sheet, Table, TableClassifier, TextClassifier,
};

use crate::{DIM, Outcome, scattered, time};

pub fn run(rows: usize, columns: usize) -> Outcome {
    let values = scattered(rows * columns, 1000).into_iter().map(|each| each as f64 / 1000.0);
    let values = Vec::from_iter(values);
    for kind in [Scalar::Level, Scalar::Thermometer, Scalar::Circular] {
        let encoder = ScalarEncoder::new(kind, 0.0..=1.0, DIM, 0)?;
        time(&format!("{kind:?}Encoder"), || encoder.encode(&values[..rows]))?;
    }
    let projection = Projection::new(columns, None, DIM, 0)?;
    time("ProjectionEncoder", || projection.encode(&values))?;

    let (sheet, model) =
        (Sheet::read("rows.csv", &["label"], None)?, saved!(TableClassifier, "table.r9"));
    // A sheet's cells are text, and Python's half of the survey is given numbers.
    let column = |name: String| -> Outcome<_> {
        let numbers = sheet.texts(&name)?.into_iter().map(|text| text.parse());
        Ok(Column::Numbers(numbers.collect::<Result<_, _>>()?))
    };
    let columns = Sheet::names_for(&model).into_iter().map(column).collect::<Outcome<_>>()?;
    let (table, labels) = (Table::new(columns, None)?, sheet.labels("label", false)?);
    time("TableClassifier.fit", || TableClassifier::new(model.settings())?.learn(&table, &labels))?;
    time("TableClassifier.partial_fit", || model.clone().learn(&table, &labels))?;
    time("TableClassifier.predict", || model.predict(&table))?;
    time("TableClassifier.shrink", || model.shrink(Keep::OneBit))?;

    let (text, model) = (std::fs::read_to_string("lines.txt")?, saved!(TextClassifier, "text.r9"));
    let lines = Vec::from_iter(text.lines());
    let examples = || lines.iter().zip(&labels);
    time("TextClassifier.fit", || TextClassifier::new(model.settings())?.learn(examples()))?;
    time("TextClassifier.partial_fit", || model.clone().learn(examples()))?;
    time("TextClassifier.predict", || model.predict(&lines))?;
    time("TextClassifier.shrink", || model.shrink(Keep::OneBit))
}
