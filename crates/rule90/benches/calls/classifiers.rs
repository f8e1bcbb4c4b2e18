//! Encoders and classifiers.

use rule90::learn::{
    Keep, Projection, Scalar, ScalarEncoder, Sheet, TableClassifier, TextClassifier,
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
    let (table, labels) = (sheet.table(&["label".into()], &[])?, sheet.labels("label", false)?);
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
