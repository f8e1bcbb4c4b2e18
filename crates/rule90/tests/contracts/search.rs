//! Codebooks, their searches, and the verdict.

use std::assert_matches;

use rule90::any::Listed;
use rule90::{CodebookOf, Distance, Error, Growth, Result};

use crate::{books, cosine, noisy, rows};

contracts! {
    nearest_ranks_by_the_cosine(len in 1..700_usize, dim in 1..300_usize, queries in 1..9_usize, k in 1..20_usize);
    within_is_the_start_of_that_ranking(len in 5..100_usize, dim in 1..300_usize);
    an_extended_codebook_equals_one_made_whole(len in 1..40_usize, more in 0..40_usize, dim in 1..200_usize);
    copies_are_found_and_unrelated_queries_are_not(len in 1..100_usize, dim in 2000..2100_usize);
    a_duplicate_makes_an_answer_ambiguous(dim in 1000..1100_usize);
    strangers_from_a_cluster_are_not_found(dim in 1000..1100_usize);
}

fn nearest_ranks_by_the_cosine<M: Listed>(
    seed: u64,
    len: usize,
    dim: usize,
    queries: usize,
    k: usize,
) -> Result<()> {
    let queries = M::random(queries, dim, Some(!seed))?;
    for book in books::<M>(len, dim, seed)? {
        let items = rows(&book.select(&Vec::from_iter(0..len))?)?;
        for (query, matches) in rows(&queries)?.iter().zip(book.nearest(&queries, k)?) {
            let cosines = Vec::from_iter(items.iter().map(|item| cosine(item, query)));
            let mut best = cosines.clone();
            best.sort_by(|a, b| b.total_cmp(a));
            assert_eq!(matches.len(), k.min(len));
            for (each, best) in matches.into_iter().zip(best) {
                assert!((cosines[M::Distance::of(each).0] - best).abs() < 1e-5);
            }
        }
    }
    Ok(())
}

fn within_is_the_start_of_that_ranking<M: Listed>(seed: u64, len: usize, dim: usize) -> Result<()> {
    let query = M::random(1, dim, Some(!seed))?;
    for book in books::<M>(len, dim, seed)? {
        let all = book.nearest(&query, len)?.remove(0);
        let radius = M::Distance::of(all[3]).1;
        let near = book.within(&query, radius)?.remove(0);
        assert_eq!(near, all[..near.len().max(4)]);
        assert!(near.iter().all(|&each| M::Distance::of(each).1.into() < radius.into() + 1e-4));
        assert!(all[near.len()..].iter().all(|&each| M::Distance::of(each).1 > radius));
    }
    Ok(())
}

fn an_extended_codebook_equals_one_made_whole<M: Listed>(
    seed: u64,
    len: usize,
    more: usize,
    dim: usize,
) -> Result<()> {
    let (whole, before) = (books::<M>(len + more + 1, dim, seed)?, books::<M>(len, dim, seed)?);
    let [mut grown, mut stored] = before.clone();
    grown.extend_random(more + 1)?;
    stored.extend(&whole[0].select(&Vec::from_iter(len..len + more))?, None)?;
    stored.extend(&whole[0].item(len + more)?, None)?;
    let query = whole[0].item(len + more)?;
    assert_eq!(stored.nearest(&query, 3)?, whole[1].nearest(&query, 3)?);
    assert_eq!(([grown, stored], before), (whole, books::<M>(len, dim, seed)?));

    let mut named = CodebookOf::<M>::from_names(["a", "b"], Growth::to(dim), seed)?;
    assert_matches!(named.extend_names(["c", "c"]), Err(Error::DuplicateName { .. }));
    named.extend_names(["c"])?;
    assert_eq!(named, CodebookOf::from_names(["a", "b", "c"], Growth::to(dim), seed)?);
    Ok(())
}

fn copies_are_found_and_unrelated_queries_are_not<M: Listed>(
    seed: u64,
    len: usize,
    dim: usize,
) -> Result<()> {
    for book in books::<M>(len, dim, seed)? {
        let items = book.select(&Vec::from_iter(0..len))?;
        let queries = noisy(&items, seed)?;
        for ((answer, index), distance) in
            book.cleanup(&queries)?.into_iter().zip(0..).zip(items.distances(&queries)?)
        {
            assert_eq!((answer.found, answer.ambiguous, answer.index), (true, false, index));
            assert!((answer.distance.into() - distance.into()).abs() < 1e-5);
        }
        let answers = book.cleanup(&M::random(100, dim, Some(seed + 1))?)?;
        assert!(answers.len() == 100 && answers.iter().all(|answer| !answer.found));
    }
    Ok(())
}

fn a_duplicate_makes_an_answer_ambiguous<M: Listed>(seed: u64, dim: usize) -> Result<()> {
    let items = M::random(20, dim, Some(seed))?;
    let book = CodebookOf::from_vectors(M::concat(&[&items, &items.select(&[7])?])?)?;
    let answers = book.cleanup(&noisy(&items.select(&[7, 8])?, seed)?)?;
    let verdicts = Vec::from_iter(answers.iter().map(|each| (each.found, each.ambiguous)));
    assert_eq!(verdicts, [(true, true), (true, false)]);
    Ok(())
}

fn strangers_from_a_cluster_are_not_found<M: Listed>(seed: u64, dim: usize) -> Result<()> {
    let centres =
        M::random(4, dim, Some(seed))?.select(&Vec::from_iter((0..200).map(|at| at % 4)))?;
    let members = noisy(&centres, seed)?;
    let items = members.select(&Vec::from_iter(0..100))?;
    let book = CodebookOf::from_vectors(items.clone())?;
    let found = |queries: &M| {
        Ok::<_, Error>(book.cleanup(queries)?.iter().filter(|each| each.found).count())
    };
    assert_eq!((found(&items)?, found(&members.select(&Vec::from_iter(100..200))?)?), (100, 0));
    Ok(())
}
