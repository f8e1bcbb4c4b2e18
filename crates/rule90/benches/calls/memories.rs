//! The sequence memory and the structures: `count` of `size` symbols, and a stream of `length`.

use std::hint::black_box;

use rule90::structure::{Ngrams, Record, Sequence, Set, Tree};
use rule90::{Codebook, Fitting, Growth, SequenceMemory};

use crate::{Outcome, scattered, time};

const CLIP: usize = 7;
const DEPTH: usize = 5;

pub fn run(dim: usize, size: usize, count: usize, length: usize) -> Outcome {
    let (book, stream) = (Codebook::random(size, Growth::to(dim), None)?, scattered(length, size));
    memory(&book, &stream)?;
    readouts(&scattered(length, 27))?;
    time("recall_accuracy", || rule90::recall_accuracy(dim, size, black_box(count), CLIP))?;
    time("plan_memory", || rule90::plan_memory(size, black_box(count), 0.99))?;
    structures(&book, &Vec::from_iter((0..count).map(|at| at * size / count)), &stream)
}

fn memory(book: &Codebook, stream: &[usize]) -> Outcome {
    let mut memory = SequenceMemory::new(book, CLIP)?;
    time("SequenceMemory", || SequenceMemory::new(book, CLIP))?;
    time("push", || memory.push(stream))?;
    time("trace", || memory.trace(stream))?;
    time("state", || Ok(memory.state()))?;
    time("recall", || memory.recall(5))?;
    time("recall_with_confidence", || memory.recall_with_confidence(5))?;
    time("scores", || memory.scores(5))?;
    time("last", || memory.last(20))?;
    time("clear", || {
        memory.clear();
        Ok(())
    })
}

fn readouts(letters: &[usize]) -> Outcome {
    let mut memory = SequenceMemory::new(&Codebook::random(27, Growth::to(499), None)?, CLIP)?;
    let one_hot = |&letter| (0..27).map(move |each| f64::from(each == letter));
    let targets = Vec::from_iter(letters.iter().flat_map(one_hot));
    time("train", || memory.train(letters, &[5], Fitting::default()))?;
    time("fit", || memory.fit(letters, &targets, 27, Fitting::default()))?;
    time("run", || memory.run(letters))?;
    time("untrained", || Ok(memory.untrained()))
}

fn structures(book: &Codebook, picks: &[usize], stream: &[usize]) -> Outcome {
    let (roles, first) = (Codebook::random(picks.len(), Growth::to(book.dim()), None)?, picks[0]);
    let places = Vec::from_iter(0..picks.len());
    let fields = Vec::from_iter(picks.iter().copied().enumerate());
    let path = |number| format!("{number:0DEPTH$b}").replace('0', "L").replace('1', "R");
    let leaves = Vec::from_iter(fields.iter().map(|&(number, leaf)| (path(number), leaf)));
    let (set, record) = (Set::new(book, picks)?, Record::new(&roles, book, &fields)?);
    let (sequence, grams) = (Sequence::new(book, picks)?, Ngrams::new(book, picks, 3)?);
    let tree = Tree::new(book, &leaves, 0)?;

    time("Set", || Set::new(book, picks))?;
    time("contains", || set.contains(picks))?;
    time("members", || set.members())?;
    time("Record", || Record::new(&roles, book, &fields))?;
    time("Record.get", || record.get(0))?;
    time("role_of", || record.role_of(first))?;
    time("analogy", || record.analogy(first, &record))?;
    time("Sequence", || Sequence::new(book, picks))?;
    time("Sequence[:]", || sequence.select(&places))?;
    time("Ngrams", || Ngrams::new(book, stream, 3))?;
    time("score", || grams.score(&picks[..3]))?;
    time("after", || grams.after(&picks[..2]))?;
    time("Tree", || Tree::new(book, &leaves, 0))?;
    time("Tree.get", || tree.get(&leaves[0].0))?;
    time("find", || tree.find(first, None))?;
    time("from_vector", || Tree::from_vector(book, set.vector().clone(), DEPTH, 0))
}
