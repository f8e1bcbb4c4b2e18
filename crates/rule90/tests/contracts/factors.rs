//! Factorization.

use rule90::any::Listed;
use rule90::{CodebookOf, Factorizer, Method, Options, Result};

use crate::{books, noisy};

contracts! {
    with residues:
    every_method_finds_the_factors_of_a_noisy_product(dim in 2000..2100_usize);
    a_product_with_a_foreign_factor_is_not_found(dim in 1000..1100_usize);
    one_codebook_given_twice_is_ambiguous(dim in 1000..1100_usize);
}

fn every_method_finds_the_factors_of_a_noisy_product<M: Listed>(
    seed: u64,
    dim: usize,
) -> Result<()> {
    let ([a, _], [_, b], [c, _]) =
        (books::<M>(5, dim, seed)?, books(7, dim, seed + 1)?, books(6, dim, seed + 2)?);
    let product = a.item(4)?.bind(&b.item(2)?)?.bind(&c.item(3)?)?;
    let (query, factorizer) = (noisy(&product, seed)?, Factorizer::new(&[a, b, c])?);
    for method in [Method::Auto, Method::Sparse, Method::Enumerate] {
        let answer =
            factorizer.factorize(&query, &Options::default().with_method(method))?.remove(0);
        assert_eq!((answer.found, answer.ambiguous, answer.reason), (true, false, None));
        assert_eq!(answer.indices, [4, 2, 3]);
        assert!((answer.distance.into() - product.distances(&query)?[0].into()).abs() < 1e-5);
    }
    Ok(())
}

fn a_product_with_a_foreign_factor_is_not_found<M: Listed>(seed: u64, dim: usize) -> Result<()> {
    let ([a, _], [_, b]) = (books::<M>(5, dim, seed)?, books(7, dim, seed + 1)?);
    let queries = a.item(1)?.bind(&M::random(5, dim, Some(seed))?)?;
    for answer in rule90::factorize(&queries, &[a, b], &Options::default().with_max_iterations(30))?
    {
        assert!(!answer.found && answer.reason.is_some_and(|reason| !reason.is_empty()));
    }
    Ok(())
}

fn one_codebook_given_twice_is_ambiguous<M: Listed>(seed: u64, dim: usize) -> Result<()> {
    let book = CodebookOf::from_vectors(M::random(8, dim, Some(seed))?)?;
    let query = book.item(1)?.bind(&book.item(5)?)?;
    let mut answer =
        rule90::factorize(&query, &[book.clone(), book], &Options::default())?.remove(0);
    answer.indices.sort_unstable();
    assert_eq!((answer.found, answer.ambiguous, answer.indices), (true, true, vec![1, 5]));
    Ok(())
}
