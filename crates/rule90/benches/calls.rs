//! Times calls from Rust, on one thread, for the scripts in `benchmarks/` to put beside Python's.
//!
//! The arguments are `vectors COUNT DIM`, or a search and its saved files: `nearest QUERIES BOOK`,
//! `cleanup QUERIES BOOK` or `factorize QUERIES BOOK...`. Each line of output is a name and seconds.

use std::error::Error;
use std::hint::black_box;
use std::time::Instant;

use rule90::io::{Object, load};
use rule90::{Accumulator, Codebook, Dtype, Growth, Hypervector, Options, bind, factorize};

type Outcome = Result<(), Box<dyn Error>>;

/// Prints the median of five laps, each of a few milliseconds at least.
fn time<T>(name: &str, mut call: impl FnMut() -> rule90::Result<T>) -> Outcome {
    let (mut count, mut laps) = (1, [0.0; 7]);
    for lap in &mut laps {
        let start = Instant::now();
        for _ in 0..count {
            black_box(call()?);
        }
        *lap = start.elapsed().as_secs_f64() / f64::from(count);
        count = 1 + (0.004 / *lap) as u32;
    }
    laps[2..].sort_by(f64::total_cmp);
    println!("{name} {}", laps[4]);
    Ok(())
}

fn vectors(count: usize, dim: usize) -> Outcome {
    let random = |count| Hypervector::random(count, dim, None);
    let (a, b, members) = (random(count)?, random(count)?, random(count.max(101))?);
    let weights: Vec<f64> = (0..members.len()).map(|at| (at as f32).sin().abs().into()).collect();
    let (bits, packed) = (a.to_bits()?, a.to_packed()?);
    let floats: Vec<f32> = a.to_signs()?.into_iter().map(f32::from).collect();
    let book = Codebook::random(members.len(), Growth::to(dim), None)?;
    let (picked, mut total) = (Vec::from_iter((0..count).rev()), Accumulator::new(dim)?);

    time("bind", || bind(&[&a, &b]))?;
    let many = if count > 1 { 2 } else { 100 };
    time("kept", || (0..many).map(|_| bind(&[&a, &b])).collect::<Result<Vec<_>, _>>())?;
    time("hamming", || a.hamming(&b))?;
    time("permute", || a.permute(5))?;
    time("bundle", || members.bundle())?;
    time("weighted", || members.bundle_weighted(&weights))?;
    time("accumulate", || total.add(&a))?;
    time("from_array", || Hypervector::from_array(&bits, Dtype::Bool, dim, None))?;
    let floats = bytemuck::cast_slice(&floats);
    time("from_floats", || Hypervector::from_array(floats, Dtype::Float(4), dim, None))?;
    time("from_packed", || Hypervector::from_packed(&packed, dim))?;
    time("to_bits", || a.to_bits())?;
    time("to_packed", || a.to_packed())?;
    time("random", || Hypervector::random(count, dim, Some(1)))?;
    time("flip", || a.flip(0.3, Some(1)))?;
    time("regrow", || book.select(&picked))
}

fn search(name: &str, files: &[&str]) -> Outcome {
    let (mut queries, mut books) = (None, Vec::new());
    for file in files {
        match load(file)? {
            Object::Vectors(vectors) => queries = Some(vectors),
            Object::Codebook(book) => books.push(book),
            _ => return Err(format!("{file} holds neither queries nor a codebook").into()),
        }
    }
    let queries = queries.ok_or("there are no queries")?;
    match name {
        "nearest" => time(name, || books[0].nearest(&queries, 10)),
        "cleanup" => time(name, || books[0].cleanup(&queries)),
        _ => time(name, || factorize(&queries, &books, &Options::default())),
    }
}

fn main() -> Outcome {
    rule90::set_threads(1)?;
    let arguments: Vec<_> = std::env::args().skip(1).filter(|each| each != "--bench").collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        [] => vectors(1, 10_000),
        ["vectors", count, dim] => vectors(count.parse()?, dim.parse()?),
        [name, ref files @ ..] => search(name, files),
    }
}
