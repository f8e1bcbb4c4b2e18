//! The laws of the algebra.

use std::assert_matches;

use rule90::{Error, Model, Result};

use crate::{assert_close, cosine, rows};

contracts! {
    binding_is_a_commutative_group(dim in 1..700_usize);
    binding_keeps_similarities_and_distributes_over_a_bundle(dim in 1..700_usize);
    permutation_is_a_rotation(dim in 1..700_usize, shift in -2000..2000_i64);
    similarity_is_the_cosine(dim in 1..700_usize);
    unrelated_vectors_are_as_far_apart_as_chance_says(dim in 200..700_usize);
    batches_that_do_not_pair_up_are_refused(dim in 1..700_usize);
}

fn three<M: Model>(dim: usize, seed: u64) -> Result<[M; 3]> {
    let random = |len, seed| M::random(len, dim, Some(seed));
    Ok([random(3, seed)?, random(1, seed + 1)?, random(3, seed + 2)?])
}

fn binding_is_a_commutative_group<M: Model>(seed: u64, dim: usize) -> Result<()> {
    let [a, b, c] = three::<M>(dim, seed)?;
    assert_close(&a.bind(&b)?, &b.bind(&a)?);
    assert_close(&a.bind(&b)?.bind(&c)?, &a.bind(&b.bind(&c)?)?);
    assert_close(&a.bind(&c)?.unbind(&c)?, &a);
    Ok(())
}

fn binding_keeps_similarities_and_distributes_over_a_bundle<M: Model>(
    seed: u64,
    dim: usize,
) -> Result<()> {
    let [a, key, c] = three::<M>(dim, seed)?;
    let (before, after) = (a.similarity(&c)?, a.bind(&key)?.similarity(&c.bind(&key)?)?);
    assert!(before.iter().zip(after).all(|(before, after)| (before - after).abs() < 1e-4));
    assert_close(&a.bind(&key)?.bundle()?, &a.bundle()?.bind(&key)?);
    assert_close(&a.bundle_weighted(&[0.0, 1.0, 0.0])?, &a.select(&[1])?);
    Ok(())
}

fn permutation_is_a_rotation<M: Model>(seed: u64, dim: usize, shift: i64) -> Result<()> {
    let [a, ..] = three::<M>(dim, seed)?;
    let mut rotated = rows(&a)?;
    let floats = rotated[0].len() / dim * shift.rem_euclid(dim as i64) as usize;
    rotated.iter_mut().for_each(|row| row.rotate_right(floats));
    assert_eq!(rows(&a.permute(shift)?)?, rotated);
    assert_close(&a.permute(shift)?.bundle()?, &a.bundle()?.permute(shift)?);
    Ok(())
}

fn similarity_is_the_cosine<M: Model>(seed: u64, dim: usize) -> Result<()> {
    let [a, b, _] = three::<M>(dim, seed)?;
    let b = M::concat(&[&b, &a.select(&[0])?, &b])?.bundle()?;
    for (row, similarity) in rows(&a)?.iter().zip(a.similarity(&b)?) {
        assert!((cosine(row, &rows(&b)?[0]) - f64::from(similarity)).abs() < 1e-5);
    }
    Ok(())
}

fn unrelated_vectors_are_as_far_apart_as_chance_says<M: Model>(
    seed: u64,
    dim: usize,
) -> Result<()> {
    let (a, b) = (M::random(400, dim, Some(seed))?, M::random(400, dim, Some(!seed))?);
    // A product is unrelated to its factors too.
    for distances in [a.distances(&b)?, a.bind(&b)?.distances(&a)?] {
        let sigmas = distances.into_iter().map(|distance| a.sigmas(distance));
        let variance = sigmas.map(|each| each * each).sum::<f64>() / 400.0;
        assert!((0.7..1.35).contains(&variance), "{variance}");
    }
    Ok(())
}

fn batches_that_do_not_pair_up_are_refused<M: Model>(seed: u64, dim: usize) -> Result<()> {
    let [a, ..] = three::<M>(dim, seed)?;
    let (longer, fewer) = (M::random(3, dim + 1, Some(seed))?, a.select(&[0, 1])?);
    assert_matches!(a.bind(&longer), Err(Error::Dimension { expected, found, .. }) if (expected, found) == (dim, dim + 1));
    assert_matches!(a.similarity(&fewer), Err(Error::Batches(3, 2)));
    assert_matches!(a.select(&[3]), Err(Error::Index { index: 3, len: 3 }));
    assert_matches!(a.bundle_weighted(&[1.0]), Err(Error::Count { found: 1, expected: 3, .. }));
    assert_matches!(
        a.bundle_weighted(&[1.0, f64::NAN, 1.0]),
        Err(Error::NotFinite { index: 1, .. })
    );
    assert_matches!(M::random(1, 0, None), Err(Error::Limit { found: 0, least: 1, .. }));
    Ok(())
}
