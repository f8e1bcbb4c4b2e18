//! Noisy products, real-valued queries and sums. Each answer is known from how its query was made.

use std::ops::ControlFlow;
use std::time::Duration;

use rule90::{
    Codebook, Decomposition, Error, Factorizer, Growth, Hypervector, Method, Options, Phasor,
    PhasorCodebook, Reals, Result, set_threads, watch,
};
use rule90_core::seeds::stream;

const DIM: usize = 4096;

/// A stream of random numbers.
struct Draws(u64);

impl Draws {
    fn seed(&mut self) -> u64 {
        self.0 = stream(self.0, 0);
        self.0
    }

    fn below(&mut self, count: usize) -> usize {
        (self.seed() % count as u64) as usize
    }

    fn uniform(&mut self) -> f64 {
        ((self.seed() >> 12) as f64 + 0.5) / (1_u64 << 52) as f64
    }

    fn normal(&mut self) -> f64 {
        (-2.0 * self.uniform().ln()).sqrt() * (std::f64::consts::TAU * self.uniform()).cos()
    }

    fn cauchy(&mut self) -> f64 {
        (std::f64::consts::PI * (self.uniform() - 0.5)).tan()
    }

    fn stored(&mut self, sizes: &[usize], dim: usize) -> Result<Vec<Codebook>> {
        let book =
            |&size| Codebook::from_vectors(Hypervector::random(size, dim, Some(self.seed()))?);
        sizes.iter().map(book).collect()
    }

    fn seeded(&mut self, sizes: &[usize], dim: usize) -> Result<Vec<Codebook>> {
        sizes
            .iter()
            .map(|&size| Codebook::random(size, Growth::to(dim), Some(self.seed())))
            .collect()
    }

    fn indices(&mut self, books: &[Codebook]) -> Vec<usize> {
        books.iter().map(|book| self.below(book.len())).collect()
    }

    /// Different combinations, in order.
    fn terms(&mut self, books: &[Codebook], count: usize) -> Vec<Vec<usize>> {
        let mut terms = std::collections::BTreeSet::new();
        while terms.len() < count {
            terms.insert(self.indices(books));
        }
        terms.into_iter().collect()
    }

    fn flipped(&mut self, signs: &[f64], rate: f64) -> Result<Hypervector> {
        let bits =
            Vec::from_iter(signs.iter().map(|&sign| (sign < 0.0) != (self.uniform() < rate)));
        Hypervector::from_bits(&bits, bits.len())
    }
}

/// The signs of a product, multiplied out one by one.
fn product(books: &[Codebook], indices: &[usize]) -> Vec<f64> {
    let mut product = vec![1.0; books[0].dim()];
    for (book, &index) in books.iter().zip(indices) {
        let signs = book.item(index).unwrap().to_signs().unwrap();
        product.iter_mut().zip(signs).for_each(|(value, sign)| *value *= f64::from(sign));
    }
    product
}

/// The sum of `terms`. Those that `weights` does not reach weigh 1.
fn sum(books: &[Codebook], terms: &[Vec<usize>], weights: &[f64]) -> Vec<f64> {
    let mut total = vec![0.0; books[0].dim()];
    for (term, weight) in terms.iter().zip(weights.iter().chain(std::iter::repeat(&1.0))) {
        total.iter_mut().zip(product(books, term)).for_each(|(sum, sign)| *sum += weight * sign);
    }
    total
}

fn signs(total: &[f64]) -> Vec<f64> {
    total.iter().map(|value| value.signum()).collect()
}

/// The terms that are vouched for, in order.
fn found(parts: &Decomposition) -> Vec<Vec<usize>> {
    let answers = parts.terms.iter().map(|term| &term.factors).filter(|answer| answer.found);
    let mut found = Vec::from_iter(answers.map(|answer| answer.indices.clone()));
    found.sort();
    found
}

fn join() -> Options {
    Options::default().with_method(Method::Join)
}

#[test]
fn joins_solve_every_shape_of_codebooks() -> Result<()> {
    let mut draws = Draws(1);
    let cases: [(&[usize], usize, f64); 11] = [
        (&[1], DIM, 0.1),
        (&[2, 1, 3], 64, 0.02),
        (&[500], DIM, 0.3),
        (&[3000, 2000], 1001, 0.2),
        (&[300; 3], DIM, 0.3),
        (&[40; 3], 200, 0.1),
        (&[400; 4], DIM, 0.1),
        (&[7, 2000, 50, 90], DIM, 0.15),
        (&[30; 5], DIM, 0.2),
        (&[10; 12], DIM, 0.03),
        (&[3; 40], DIM, 0.02),
    ];
    for (sizes, dim, rate) in cases {
        let books = draws.stored(sizes, dim)?;
        let truth = draws.indices(&books);
        let clean = product(&books, &truth);
        let query = draws.flipped(&clean, rate)?;
        let answer = rule90::factorize(&query, &books, &join())?.remove(0);
        let flips = query.to_signs()?.into_iter().zip(clean).filter(|&(a, b)| f64::from(a) != b);
        assert_eq!((answer.found, answer.method), (true, Method::Join), "{sizes:?}");
        assert_eq!((answer.indices, answer.distance), (truth, flips.count() as u32));
    }
    Ok(())
}

#[test]
fn auto_joins_stored_codebooks_and_seeded_ones_that_do_not_decode() -> Result<()> {
    let (mut draws, options) = (Draws(2), Options::default());
    let books = draws.stored(&[500; 4], DIM)?;
    let truth = draws.indices(&books);
    let query = draws.flipped(&product(&books, &truth), 0.1)?;
    let answer = rule90::factorize(&query, &books, &options)?.remove(0);
    assert_eq!((answer.found, answer.method, answer.indices), (true, Method::Join, truth));

    // Seeds of different lengths have no common decoder.
    let mut books = draws.seeded(&[1000; 2], 10_000)?;
    books.push(Codebook::procedural(1000, Growth::default().with_seed_bits(131), Some(2))?);
    let truth = draws.indices(&books);
    let query = draws.flipped(&product(&books, &truth), 0.25)?;
    let answer = rule90::factorize(&query, &books, &options)?.remove(0);
    assert_eq!((answer.found, answer.method, answer.indices), (true, Method::Join, truth));
    Ok(())
}

#[test]
fn joins_solve_correlated_codebooks_and_turn_down_their_strangers() -> Result<()> {
    let mut draws = Draws(3);
    for rate in [0.1, 0.2, 0.35] {
        let (mut books, mut larger) = (Vec::new(), Vec::new());
        for _ in 0..3 {
            let centre = Hypervector::random(1, DIM, Some(draws.seed()))?;
            let items = centre.select(&[0; 61])?.flip(rate, Some(draws.seed()))?;
            books.push(Codebook::from_vectors(items.select(&Vec::from_iter(0..60))?)?);
            larger.push(Codebook::from_vectors(items)?);
        }
        let (truth, factorizer) = (draws.indices(&books), Factorizer::new(&books)?);
        let query = draws.flipped(&product(&books, &truth), 0.05)?;
        let answer = factorizer.factorize(&query, &join())?.remove(0);
        assert_eq!((answer.found, answer.indices), (true, truth), "{rate}");
        let stranger = draws.flipped(&product(&larger, &[3, 60, 5]), 0.05)?;
        assert!(!factorizer.factorize(&stranger, &Options::default())?[0].found, "{rate}");
    }
    Ok(())
}

#[test]
fn one_codebook_given_three_times_is_solved_and_ambiguous() -> Result<()> {
    let mut draws = Draws(4);
    let books = vec![draws.stored(&[300], DIM)?.remove(0); 3];
    let query = draws.flipped(&product(&books, &[5, 77, 290]), 0.2)?;
    let mut answer = rule90::factorize(&query, &books, &join())?.remove(0);
    answer.indices.sort_unstable();
    assert_eq!((answer.found, answer.ambiguous, answer.indices), (true, true, vec![5, 77, 290]));
    Ok(())
}

#[test]
fn an_answer_depends_on_neither_threads_nor_batch_nor_turns() -> Result<()> {
    let mut draws = Draws(5);
    for sizes in [&[200; 3][..], &[4000; 3]] {
        let books = draws.stored(sizes, 2048)?;
        // Any of the three products will do, so the order of the work shows.
        let mut queries = Hypervector::random(0, 2048, Some(0))?;
        for _ in 0..2 {
            let total = sum(&books, &draws.terms(&books, 3), &[]);
            queries.append(&draws.flipped(&total, 0.0)?)?;
        }
        let factorizer = Factorizer::new(&books)?;
        set_threads(1)?;
        let whole = factorizer.factorize(&queries, &join())?;
        assert!(whole.iter().all(|answer| answer.found));
        set_threads(3)?;
        let limited = join().with_time_limit(Duration::from_secs(25));
        assert_eq!(factorizer.factorize(&queries, &limited)?, whole);
        assert_eq!(factorizer.factorize(&queries.item(1)?, &join())?, whole[1..]);
    }
    Ok(())
}

#[test]
fn a_hopeless_join_ends_at_its_time_limit_or_when_interrupted() -> Result<()> {
    let books = Draws(6).stored(&[2000; 4], 1024)?;
    let query = Hypervector::random(1, 1024, Some(6))?;
    let limited = join().with_time_limit(Duration::from_millis(50));
    let answer = rule90::factorize(&query, &books, &limited)?.remove(0);
    assert_eq!(answer.reason.as_deref(), Some("join: the time limit passed"));
    let outcome = watch(|_| ControlFlow::Break(()), || rule90::factorize(&query, &books, &join()));
    assert!(matches!(outcome, Err(Error::Interrupted)));
    Ok(())
}

#[test]
fn magnitudes_steer_the_search_at_any_scale_and_outliers_do_not_stop_it() -> Result<()> {
    let mut draws = Draws(7);
    let books = draws.stored(&[1000; 3], DIM)?;
    let factorizer = Factorizer::new(&books)?;
    type Noise = fn(&mut Draws, f64) -> f64;
    let noises: [Noise; 6] = [
        |draws, sign| sign + 3.0 * draws.normal(),
        |draws, sign| 1e300 * (sign + draws.normal()),
        |draws, sign| 1e-300 * (sign + draws.normal()),
        |draws, sign| sign + 0.5 * draws.cauchy(),
        |draws, sign| if draws.below(10) == 0 { -50.0 * sign } else { sign },
        |draws, sign| if draws.below(4) == 0 { sign } else { 0.0 },
    ];
    for noise in noises {
        let truth = draws.indices(&books);
        let clean = product(&books, &truth);
        let query = Reals::new(clean.iter().map(|&sign| noise(&mut draws, sign)).collect(), DIM)?;
        let answer = factorizer.factorize_reals(&query, &Options::default())?.remove(0);
        let distance = query.signs().hamming(&draws.flipped(&clean, 0.0)?)?[0];
        assert_eq!((answer.found, answer.indices, answer.distance), (true, truth, distance));
    }
    assert!(factorizer.factorize_reals(&Reals::new(vec![0.5; 64], 64)?, &join()).is_err());
    assert_eq!(factorizer.factorize_reals(&Reals::new(Vec::new(), DIM)?, &join())?, []);
    Ok(())
}

#[test]
fn no_unsolvable_real_query_is_found() -> Result<()> {
    let (mut draws, dim) = (Draws(8), 1024);
    for books in [draws.stored(&[12; 3], dim)?, draws.seeded(&[12; 3], dim)?] {
        let mut values = Vec::new();
        for number in 0..500 {
            let decoy = product(&books, &draws.indices(&books));
            values.extend(decoy.into_iter().enumerate().map(|(at, sign)| match number % 5 {
                0 => draws.normal(),
                1 => draws.cauchy(),
                2 => draws.cauchy().powi(3),
                // Nearly all of the energy agrees with a product, in too few positions to tell.
                3 if at % 100 == 0 => 1e3 * sign,
                3 => draws.normal(),
                _ => sign * f64::from(at % 100 == 0),
            }));
        }
        let queries = Reals::new(values, dim)?;
        let answers = Factorizer::new(&books)?.factorize_reals(&queries, &Options::default())?;
        assert!(answers.iter().all(|answer| !answer.found && answer.reason.is_some()));
    }
    Ok(())
}

#[test]
fn long_sums_and_majorities_come_apart() -> Result<()> {
    let mut draws = Draws(9);
    let books = draws.stored(&[500; 3], 10_000)?;
    let (many, few) = (draws.terms(&books, 30), draws.terms(&books, 7));
    for (total, terms) in [(sum(&books, &many, &[]), &many), (signs(&sum(&books, &few, &[])), &few)]
    {
        let parts = Factorizer::new(&books)?.factorize_sum(&total, None, &Options::default())?;
        assert_eq!((parts.complete, &found(&parts)), (true, terms));
        let first = Factorizer::new(&books)?.factorize_sum(&total, Some(2), &Options::default())?;
        assert_eq!((first.complete, &first.stop_reason[..]), (false, "max_terms was reached"));
        assert_eq!(found(&first).iter().filter(|term| terms.contains(term)).count(), 2);
    }
    Ok(())
}

#[test]
fn terms_that_share_factors_bring_no_false_ones() -> Result<()> {
    let (mut draws, options) = (Draws(10), Options::default());
    for books in [draws.seeded(&[3; 3], 10_000)?, draws.stored(&[3; 3], 10_000)?] {
        let factorizer = Factorizer::new(&books)?;
        for trial in 0..300 {
            let terms = draws.terms(&books, [5, 5, 5, 3, 7, 9][trial % 6]);
            let total = sum(&books, &terms, &[]);
            let parts = factorizer.factorize_sum(&total, None, &options)?;
            assert_eq!((parts.complete, parts.terms.len()), (true, terms.len()), "{terms:?}");
            assert_eq!(found(&parts), terms);
            for total in [signs(&total), sum(&books, &terms, &[-1.0]), total] {
                let most = (trial % 5 == 0).then_some(2);
                let parts = factorizer.factorize_sum(&total, most, &options)?;
                assert!(
                    found(&parts).iter().all(|term| terms.contains(term)),
                    "{terms:?} {parts:?}"
                );
            }
        }
    }
    Ok(())
}

#[test]
fn a_small_clean_sum_of_short_vectors_is_complete() -> Result<()> {
    let mut draws = Draws(11);
    for _ in 0..20 {
        let books = draws.seeded(&[10, 7, 4, 4], 1024)?;
        let terms = draws.terms(&books, 5);
        let total = sum(&books, &terms, &[]);
        let parts = Factorizer::new(&books)?.factorize_sum(&total, None, &Options::default())?;
        assert_eq!((parts.complete, found(&parts)), (true, terms));
    }
    Ok(())
}

#[test]
fn a_foreign_term_hides_no_real_one() -> Result<()> {
    let mut draws = Draws(12);
    let books = draws.seeded(&[300; 4], 10_000)?;
    let (factorizer, options) = (Factorizer::new(&books)?, Options::default());
    for _ in 0..64 {
        let terms = draws.terms(&books, 2);
        let foreign = product(&draws.seeded(&[1], 10_000)?, &[0]);
        let total =
            Vec::from_iter(sum(&books, &terms, &[]).iter().zip(foreign).map(|(a, b)| a + b));
        let parts = factorizer.factorize_sum(&total, None, &options)?;
        assert_eq!((parts.complete, &found(&parts)), (false, &terms));
        assert_eq!(parts.stop_reason, "what is left is made of other items than these");
        assert!((parts.residual - 1.0 / 3.0).abs() < 0.03);
        assert_eq!(found(&factorizer.factorize_sum(&signs(&total), None, &options)?), terms);
    }
    Ok(())
}

#[test]
fn min_weight_drops_faint_terms_and_lists_doubtful_ones() -> Result<()> {
    let mut draws = Draws(13);
    let books = draws.stored(&[8, 9, 10], 1024)?;
    let (factorizer, terms) = (Factorizer::new(&books)?, draws.terms(&books, 4));
    let weighing = |total: &[f64], least: f64| {
        factorizer.factorize_sum(total, None, &Options::default().with_min_weight(least))
    };
    let total = sum(&books, &terms, &[2.0, 1.0, 0.4, 0.3]);
    assert_eq!(found(&weighing(&total, 0.0)?), terms);
    let parts = weighing(&total, 0.9)?;
    assert_eq!((parts.complete, parts.terms.len(), &found(&parts)[..]), (false, 2, &terms[..2]));
    assert_eq!(weighing(&total, 3.0)?.terms, []);
    assert_eq!(found(&weighing(&sum(&books, &terms, &[]), 1.0)?), terms);

    // In this noise the signs are too far from the second term to vouch for it.
    let mut total = sum(&books, &terms[..2], &[3.0, 1.0]);
    total.iter_mut().for_each(|value| *value += 6.0 * draws.normal());
    let listed = weighing(&total, 0.75)?.terms.into_iter().map(|term| term.factors);
    let listed = Vec::from_iter(listed.map(|answer| (answer.indices, answer.found)));
    assert_eq!(listed, [(terms[0].clone(), true), (terms[1].clone(), false)]);

    let noise = Vec::from_iter((0..1024).map(|_| draws.normal()));
    assert!(found(&weighing(&noise, 0.0)?).is_empty());
    assert!([-1.0, f64::NAN, f64::INFINITY].iter().all(|&bad| weighing(&noise, bad).is_err()));
    Ok(())
}

#[test]
fn min_weight_applies_to_phasors_too() -> Result<()> {
    let book = |seed| PhasorCodebook::from_vectors(Phasor::random(9, 1024, Some(seed))?);
    let books = [book(1)?, book(2)?];
    let terms = books[0].select(&[1, 1, 1, 4])?.bind(&books[1].select(&[2, 2, 2, 7])?)?;
    let (factorizer, total) = (Factorizer::new(&books)?, terms.bundle()?);
    for (least, wanted) in [(None, &[[1, 2], [4, 7]][..]), (Some(2.0), &[[1, 2]])] {
        let options = Options::default().with_min_weight(least);
        let parts = factorizer.factorize_sum(&total, None, &options)?;
        assert!(parts.terms.iter().map(|term| &term.factors.indices).eq(wanted));
        assert_eq!(parts.complete, least.is_none());
    }
    Ok(())
}
