//! `count` phasors, and a codebook of `size`.

use std::sync::Arc;

use rule90::phasor::{Phasor, PhasorCodebook, factorize};
use rule90::{Growth, Options};

use crate::{Outcome, scattered, time};

pub fn run(count: usize, size: usize, dim: usize) -> Outcome {
    let (a, b) = (Phasor::random(count, dim, None)?, Phasor::random(count, dim, None)?);
    let random = |size| PhasorCodebook::random(size, Growth::to(dim), None);
    let (grown, all) = (random(size)?, Vec::from_iter(0..size));
    let stored = PhasorCodebook::from_vectors(grown.select(&all)?)?;
    let books = [random(size.min(30))?, random(size.min(30))?];
    let picks = scattered(2 * count, size.min(30));
    let queries = books[0].select(&picks[..count])?.bind(&books[1].select(&picks[count..])?)?;

    time("random", || Phasor::random(count, dim, Some(1)))?;
    time("from_array", || Phasor::from_slice(a.components(), dim))?;
    time("bind", || a.bind(&b))?;
    time("unbind", || a.unbind(&b))?;
    time("add", || a.add(1.0, &b))?;
    time("bundle", || a.bundle())?;
    time("permute", || a.permute(3))?;
    time("conj", || a.conjugate())?;
    time("normalize", || a.normalize())?;
    time("power", || a.power(&[2.5]))?;
    time("similarity", || a.similarity(&b))?;
    time("PhasorCodebook.random", || PhasorCodebook::random(size, Growth::to(dim), Some(1)))?;
    let (names, shared) = (Vec::from_iter(all.iter().map(usize::to_string)), Arc::new(a.clone()));
    time("PhasorCodebook.from_names", || PhasorCodebook::from_names(&names, Growth::to(dim), 0))?;
    time("PhasorCodebook.from_array", || PhasorCodebook::from_vectors(shared.clone()))?;
    time("PhasorCodebook[:]", || grown.select(&all))?;
    time("nearest, stored", || stored.nearest(&a, 1))?;
    time("nearest, grown", || grown.nearest(&a, 1))?;
    time("factorize", || factorize(&queries, &books, &Options::default()))
}
