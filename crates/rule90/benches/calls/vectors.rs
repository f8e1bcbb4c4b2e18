//! The algebra and the conversions, on `count` vectors.

use rule90::{Accumulator, Codebook, Dtype, Growth, Hypervector, bind};

use crate::{Outcome, time};

pub fn run(count: usize, dim: usize) -> Outcome {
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
    time("invert", || a.complement())?;
    let same = a.clone();
    time("equal", || Ok(std::hint::black_box(&a) == &same))?;
    time("pick", || members.select(&picked))?;
    time("hamming", || a.hamming(&b))?;
    time("permute", || a.permute(5))?;
    time("bundle", || members.bundle())?;
    time("weighted", || members.bundle_weighted(&weights))?;
    time("accumulate", || total.add(&a))?;
    time("majority", || total.bundle())?;
    time("from_array", || Hypervector::from_array(&bits, Dtype::Bool, dim, None))?;
    let floats = bytemuck::cast_slice(&floats);
    time("from_floats", || Hypervector::from_array(floats, Dtype::Float(4), dim, None))?;
    time("from_packed", || Hypervector::from_packed(&packed, dim))?;
    time("to_bits", || a.to_bits())?;
    time("to_signs", || a.to_signs())?;
    time("to_packed", || a.to_packed())?;
    time("random", || Hypervector::random(count, dim, Some(1)))?;
    time("flip", || a.flip(0.3, Some(1)))?;
    time("regrow", || book.select(&picked))
}
