//! Sums of products, and codebooks that are readied once.

use rule90::{Codebook, Factorizer, Options};

use crate::{Outcome, time};

fn books(first: usize) -> Outcome<Vec<Codebook>> {
    (first..first + 3).map(|number| Ok(saved!(Codebook, format!("{number}.r9")))).collect()
}

pub fn run() -> Outcome {
    let options = Options::default();
    for (name, file, books) in [
        ("factorize_sum", "total.r9", books(0)?),
        ("factorize_sum, stored", "stored_total.r9", books(3)?),
    ] {
        let total = Vec::from_iter(saved!(Accumulator, file).sums().iter().map(|&sum| sum as f64));
        time(name, || Factorizer::new(&books)?.factorize_sum(&total, None, &options))?;
    }
    let (books, query) = (books(0)?, saved!(Vectors, "query.r9"));
    let readied = Factorizer::new(&books)?;
    time("Factorizer, first query", || Factorizer::new(&books)?.factorize(&query, &options))?;
    time("Factorizer, later query", || readied.factorize(&query, &options))
}
