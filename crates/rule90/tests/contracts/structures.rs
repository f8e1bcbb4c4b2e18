//! From their vectors alone, the structures give back what was put in, in its order, and nothing else.

use rule90::any::Listed;
use rule90::structure::{Graph, Ngrams, Record, Sequence, Set, StateMachine, Tree};
use rule90::{Cleanup, Result};

use crate::books;

contracts! {
    sets_and_sequences_are_read_back(dim in 4000..4100_usize);
    one_codebook_serves_both_sides_of_a_record(dim in 4000..4100_usize);
    the_order_within_an_ngram_or_a_path_matters(dim in 4000..4100_usize);
    graphs_and_machines_are_read_back(dim in 4000..4100_usize);
}

fn found<D>(answer: Cleanup<D>) -> Option<usize> {
    answer.found.then_some(answer.index)
}

fn sets_and_sequences_are_read_back<M: Listed>(seed: u64, dim: usize) -> Result<()> {
    for book in books::<M>(30, dim, seed)? {
        let set = Set::from_vector(&book, Set::new(&book, &[9, 2, 9, 17])?.vector().clone())?;
        assert_eq!((set.members()?, set.contains(&[2, 3])?), (vec![2, 9, 17], vec![true, false]));
        let vector = Sequence::new(&book, &[4, 4, 8, 1, 4])?.vector().clone();
        let symbols = Sequence::from_vector(&book, vector, 5)?.select(&[0, 1, 2, 3, 4])?;
        assert_eq!(Vec::from_iter(symbols.into_iter().flat_map(found)), [4, 4, 8, 1, 4]);
    }
    Ok(())
}

fn one_codebook_serves_both_sides_of_a_record<M: Listed>(seed: u64, dim: usize) -> Result<()> {
    for book in books::<M>(30, dim, seed)? {
        let record = Record::new(&book, &book, &[(0, 5), (1, 6), (2, 2)])?;
        let record = Record::from_vector(&book, &book, record.vector().clone())?;
        let fillers = [0, 2, 5, 9].map(|role| record.get(role).map(found).unwrap());
        assert_eq!(fillers, [Some(5), Some(2), None, None]);
        assert_eq!((found(record.role_of(6)?), found(record.role_of(0)?)), (Some(1), None));
    }
    Ok(())
}

fn the_order_within_an_ngram_or_a_path_matters<M: Listed>(seed: u64, dim: usize) -> Result<()> {
    let [_, book] = books::<M>(30, dim, seed)?;
    let ngrams = Ngrams::new(&book, &[1, 2, 3, 4, 5], 2)?;
    let ngrams = Ngrams::from_vector(&book, ngrams.vector().clone(), 2)?;
    assert!(ngrams.score(&[2, 3])? > 20.0 && ngrams.score(&[3, 2])?.abs() < 5.0);
    assert_eq!((found(ngrams.after(&[3])?), found(ngrams.after(&[5])?)), (Some(4), None));

    let tree = Tree::new(&book, &[("LR", 1), ("RL", 2), ("RRLRL", 3)], seed)?;
    let tree = Tree::from_vector(&book, tree.vector().clone(), 5, seed)?;
    let leaves = ["LR", "RL", "LL"].map(|path| tree.get(path).map(found).unwrap());
    assert_eq!(leaves, [Some(1), Some(2), None]);
    let paths = [2, 3, 4].map(|leaf| tree.find(leaf, None).unwrap().path);
    assert_eq!(paths.each_ref().map(Option::as_deref), [Some("RL"), Some("RRLRL"), None]);
    Ok(())
}

fn graphs_and_machines_are_read_back<M: Listed>(seed: u64, dim: usize) -> Result<()> {
    let ([book, tokens], edges) = (books::<M>(6, dim, seed)?, [(0, 1), (1, 2), (4, 4), (5, 0)]);
    let graph = Graph::new(&book, &edges, true)?;
    assert_eq!(Graph::from_vector(&book, graph.vector().clone(), true)?.edges()?, edges);
    let graph = Graph::new(&book, &edges, false)?;
    assert_eq!(Graph::from_vector(&book, graph.vector().clone(), false)?.neighbors(0)?, [1, 5]);

    let transitions = [(0, 1, 2), (1, 0, 3), (2, 2, 2)];
    let machine = StateMachine::new(&book, &tokens, &transitions)?;
    let machine = StateMachine::from_vector(&book, &tokens, machine.vector().clone())?;
    assert_eq!(
        (machine.transitions()?, found(machine.run(0, &[1, 2, 2])?)),
        (transitions.into(), Some(2))
    );
    Ok(())
}
