//! Making, extending and asking codebooks.

use std::sync::Arc;

use rule90::io::{Format, Image};
use rule90::{Codebook, Growth, Hypervector, bind};

use crate::{DIM, Outcome, time};

const PARTS: usize = 10;
const RADIUS: u32 = 3500;

pub fn run() -> Outcome {
    let (book, seeds) = (saved!(Codebook, "book.r9"), saved!(Vectors, "seeds.r9"));
    let (vectors, queries) =
        (Arc::new(saved!(Vectors, "vectors.r9")), saved!(Vectors, "queries.r9"));
    let text = std::fs::read_to_string("names.txt")?;
    let (names, size, growth) = (Vec::from_iter(text.lines()), book.len(), Growth::to(DIM));
    let (named, stored) = (book.with_names(&names)?, Codebook::from_vectors(vectors.clone())?);
    let all = Vec::from_iter(0..size);
    let parts = all[..vectors.len()].chunks(vectors.len() / PARTS).map(|part| vectors.select(part));
    let parts = parts.collect::<Result<Vec<_>, _>>()?;

    time("random", || Codebook::random(size, growth, Some(1)))?;
    time("procedural", || Codebook::procedural(size, growth, Some(1)))?;
    time("from_names", || Codebook::from_names(&names, growth, 0))?;
    time("from_seeds", || Codebook::from_seeds(&seeds, growth))?;
    time("from_array", || Codebook::from_vectors(vectors.clone()))?;
    time("with_names", || book.with_names(&names))?;
    time("extend by a count", || {
        let mut book = Codebook::random(0, growth, Some(1))?;
        (0..PARTS).try_for_each(|_| book.extend_random(size / PARTS))
    })?;
    time("extend by names", || {
        let mut book = Codebook::from_names(&names[..0], growth, 0)?;
        names.chunks(size / PARTS).try_for_each(|part| book.extend_names(part))
    })?;
    time("extend by vectors", || {
        let mut book = Codebook::from_vectors(Hypervector::zeros(0, DIM)?)?;
        parts.iter().try_for_each(|part| book.extend(part, None))
    })?;
    time("index", || named.index_of(names[size / 3]))?;
    time("names", || Ok(Vec::from_iter(named.names().into_iter().flatten().map(String::from))))?;
    time("seeds", || book.seeds(&all))?;
    time("within", || book.within(&queries, RADIUS))?;
    time("within, stored", || stored.within(&queries, RADIUS))?;
    time("bind items", || bind(&[&book.item(3)?, &book.item(5)?]))?;
    time("export", || {
        let mut text = Vec::new();
        Image::of_codebook(&book, false)?.write(Format::Memh, "book", &mut text).expect("it fits");
        Ok(text)
    })
}
