//! Seeded items of floats are first compared in rounded integers. That must never lose a match.

use bytemuck::cast_slice_mut;
use rule90::any::Listed;
use rule90::{
    Binding, CodebookOf, Convolution, Dense, Elementwise, Growth, Hrr, Map, Multiplication, Result,
    Similar,
};

/// Queries whose best items nearly tie, or that rounding treats badly.
fn hard_queries<B: Binding>(items: &Dense<B>) -> Result<Vec<Dense<B>>> {
    let (dim, first) = (items.dim(), items.item(0)?);
    let changed = |change: &dyn Fn(usize, f32) -> f32| {
        let mut components = first.components().to_vec();
        let floats = cast_slice_mut::<_, f32>(&mut components).iter_mut().enumerate();
        floats.for_each(|(at, each)| *each = change(at, *each));
        Dense::from_slice(&components, dim)
    };
    Ok(vec![
        items.bundle()?,
        Dense::random(3, dim, Some(9))?,
        changed(&|at, each| if at == 0 { 1e4 * each } else { each })?,
        changed(&|at, each| if at % 50 == 0 { each } else { 0.0 })?,
        changed(&|_, each| each + 3.0)?,
        changed(&|_, each| each * 1e-35)?,
        changed(&|_, each| each * 1e15)?,
        changed(&|_, _| 0.0)?,
    ])
}

fn check<B: Binding>() -> Result<()>
where
    Dense<B>: Listed<Distance = f32>,
{
    for dim in [1, 2, 7, 64, 1001, 4096] {
        // A new codebook each time, since one that is used again is kept expanded.
        let book = || CodebookOf::<Dense<B>>::random(200, Growth::to(dim), Some(dim as u64));
        let items = book()?.select(&Vec::from_iter(0..200))?;
        for queries in hard_queries(&items)? {
            // Ranking all items leaves nothing to rule out, so it estimates nothing.
            let all = book()?.nearest(&queries, 200)?;
            for k in [1, 5] {
                let expected = Vec::from_iter(all.iter().map(|all| &all[..k]));
                assert_eq!(book()?.nearest(&queries, k)?, expected, "{} {dim}", B::NAME);
            }
            let least = all[0][9].similarity;
            let near = book()?.within(&queries, 1.0 - least)?.remove(0);
            let counts = |each: &&Similar| each.similarity >= least;
            assert_eq!(near, all[0][..near.len().max(all[0].iter().filter(counts).count())]);
        }
    }
    Ok(())
}

#[test]
fn a_search_of_seeded_floats_is_the_start_of_the_full_ranking() -> Result<()> {
    check::<Multiplication>()?;
    check::<Convolution>()?;
    check::<Elementwise>()
}

#[test]
fn a_batch_gets_the_digits_that_its_queries_get_alone() -> Result<()> {
    let (book, queries) = (
        CodebookOf::<Hrr>::random(1100, Growth::to(1000), Some(1))?,
        Hrr::random(6, 1000, Some(2))?,
    );
    let first = book.nearest(&queries, 3)?;
    assert_eq!(book.nearest(&queries, 3)?, first);
    for (at, matches) in first.iter().enumerate() {
        let alone = book.nearest(&queries.item(at)?, 1100)?.remove(0);
        // Other levels estimate for fewer queries, and multiply matrices here.
        let rounding = if rule90::simd_level()?.starts_with("avx") { 0.0 } else { 1e-6 };
        for (a, b) in matches.iter().zip(alone) {
            assert!(a.index == b.index && (a.similarity - b.similarity).abs() <= rounding);
        }
    }
    Ok(())
}

/// Some of the batch's queries tie with every item. For phasors, it is too large to take in one piece.
fn check_batch<B: Binding>(dim: usize) -> Result<()>
where
    Dense<B>: Listed<Distance = f32>,
{
    let book = CodebookOf::<Dense<B>>::random(1100, Growth::to(dim), Some(1))?;
    let hard = hard_queries(&book.select(&Vec::from_iter(0..20))?)?;
    let random = Dense::random(300, dim, Some(2))?;
    let queries = Dense::concat(&Vec::from_iter(hard.iter().cycle().take(40).chain([&random])))?;
    let found = book.nearest(&queries, 3)?;
    // The same items as a stored table, which is searched without estimates.
    let stored = CodebookOf::from_vectors(book.select(&Vec::from_iter(0..1100))?)?;
    for (found, all) in found.iter().zip(stored.nearest(&queries, 1100)?) {
        assert_eq!(found.len(), 3);
        for (each, expected) in found.iter().zip(&all) {
            let own = all.iter().find(|other| other.index == each.index).expect("all are ranked");
            assert!((each.similarity - expected.similarity).abs() < 2e-6, "{}", B::NAME);
            assert!((each.similarity - own.similarity).abs() < 2e-6, "{}", B::NAME);
        }
    }
    Ok(())
}

#[test]
fn a_large_batch_finds_what_a_stored_table_does() -> Result<()> {
    check_batch::<Multiplication>(4001)?;
    check_batch::<Convolution>(1001)?;
    check_batch::<Elementwise>(1000)
}

#[test]
fn ties_among_very_many_items_go_to_the_first() -> Result<()> {
    let book = CodebookOf::<Map>::random(100_000, Growth::to(64), Some(1))?;
    let mut values = [0.0; 64];
    let indices = |values: &[f32]| -> Result<Vec<usize>> {
        Ok(book.nearest(&Map::from_slice(values, 64)?, 3)?[0]
            .iter()
            .map(|each| each.index)
            .collect())
    };
    assert_eq!(indices(&values)?, [0, 1, 2]);
    values[5] = 1.0;
    let first = book.select(&Vec::from_iter(0..40))?;
    let positive = (0..40).filter(|item| first.components()[64 * item + 5] > 0.0);
    assert_eq!(indices(&values)?, Vec::from_iter(positive.take(3)));
    Ok(())
}
