//! Times calls from Rust, on one thread, for the scripts in `benchmarks/` to put beside Python's.
//!
//! The first argument picks a module, and the rest are its own. Each line of output is a name and
//! seconds.

mod searches;
mod vectors;

use std::error::Error;
use std::hint::black_box;
use std::time::Instant;

type Outcome<T = ()> = Result<T, Box<dyn Error>>;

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

fn main() -> Outcome {
    rule90::set_threads(1)?;
    let arguments: Vec<_> = std::env::args().skip(1).filter(|each| each != "--bench").collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        [] => vectors::run(1, 10_000),
        ["vectors", count, dim] => vectors::run(count.parse()?, dim.parse()?),
        ["searches", call, ref files @ ..] => searches::run(call, files),
        _ => Err(format!("nothing is timed by the arguments {arguments:?}").into()),
    }
}
