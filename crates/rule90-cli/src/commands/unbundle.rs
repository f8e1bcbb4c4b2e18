//! `rule90 unbundle`.

use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use rule90::any::{Held, Listed};
use rule90::io::Input;
use rule90::structure::{
    Graph, Listing, Ngrams, Record, Sequence, Set, StateMachine, Structure, Total, Tree,
};
use rule90::{CodebookOf, with_model};
use serde_json::json;

use crate::inputs::Reader;
use crate::models::Model;
use crate::report::{Report, label, verdict};
use crate::structures::{Kind, Shape};

/// Read the symbols of a bundle back
#[derive(Args)]
#[command(after_help = "\
The exit status is 1 if a term is not found, or a bundle shows none. A bundle is complete if its terms
make its vector again. Else there is a rest: noise, or other terms.

Examples:
  rule90 unbundle set.r9
  rule90 unbundle vector.npy colors.txt --as sequence --length 3
  rule90 unbundle vector.npy colors.txt --as record --keys shapes.txt")]
pub struct Arguments {
    /// A saved structure, or vectors: bits, signs, sums or real values
    file: PathBuf,
    /// For vectors, the codebook of their symbols
    book: Option<PathBuf>,
    #[command(flatten)]
    shape: Shape,
    /// The symbols in a sequence
    #[arg(long, value_name = "N")]
    length: Option<usize>,
    /// The longest path in a tree
    #[arg(long, value_name = "N")]
    depth: Option<usize>,
    #[command(flatten)]
    reader: Reader,
}

impl Arguments {
    pub fn run(self, report: &mut Report) -> Result<()> {
        let (input, file) = (self.reader.open_vectors(&self.file)?, self.file.display());
        self.shape.kind().check("--length", self.length.is_some(), &[Kind::Sequence])?;
        self.shape.kind().check("--depth", self.depth.is_some(), &[Kind::Tree])?;
        report.heading(["bundle", "place", "symbol", "count", "verdict"]);
        let Some(book) = &self.book else {
            if let Input::Saved(object) = input {
                with_model!(object.model(), M => if let Ok(Held::Structure(structure)) = M::held(object) {
                    ensure!(self.shape == Shape::default(), "{file}: it says itself what it holds: give no options for that");
                    return list(&structure, 0, "", report);
                });
            }
            bail!("{file}: it is no saved structure: give the codebook of its symbols too");
        };
        let paths = self.shape.paths(book)?;
        let books = self.reader.open_books(&paths, Some(&input))?;
        with_model!(self.reader.model([&input].into_iter().chain(&books)), M => {
            let totals = M::totals(&self.reader, input, &self.file)?;
            let books = self.reader.books::<M>(books, &paths, totals.first().map(|total| total.vector().dim()))?;
            totals.into_iter().zip(0..).try_for_each(|(total, at)| list(&self.structure(&books, total)?, at, "", report))
        })
    }

    fn structure<M: Model>(
        &self,
        books: &[CodebookOf<M>],
        total: Total<M>,
    ) -> Result<Structure<M>> {
        let (book, keys, shape) = (&books[0], &books[books.len() - 1], &self.shape);
        Ok(match shape.kind() {
            Kind::Set => Set::from_vector(book, total)?.into(),
            Kind::Sequence => Sequence::from_vector(
                book,
                total,
                self.length.context("a sequence needs its --length")?,
            )?
            .into(),
            Kind::Ngrams => Ngrams::from_vector(book, total, shape.n())?.into(),
            Kind::Record => Record::from_vector(keys, book, total)?.into(),
            Kind::Graph => Graph::from_vector(book, total, shape.directed)?.into(),
            Kind::Tree => {
                let depth = self.depth.context("a tree needs its --depth")?;
                Tree::from_vector(book, total, depth, shape.seed())?.into()
            }
            Kind::Machine => StateMachine::from_vector(book, keys, total)?.into(),
        })
    }
}

/// Reports the terms of the structure `number`, and then those of the structures in it. `within` spells
/// the roles that lead to it.
fn list<M: Model>(
    structure: &Structure<M>,
    number: usize,
    within: &str,
    report: &mut Report,
) -> Result<()> {
    let (terms, complete, book) = (structure.terms()?, structure.is_complete()?, structure.book());
    let least = if let Structure::Sequence(sequence) = structure { sequence.length() } else { 1 };
    report.missed |= !complete && (terms.len() < least || terms.iter().any(|term| !term.found));
    let object = || {
        let terms = terms.iter().map(|term @ Listing { keys, index, count, found, ambiguous, .. }| {
            let name = book.name(*index).filter(|_| *found);
            json!({ "keys": keys, "place": place(structure, term), "index": index, "name": name, "count": count, "found": found, "ambiguous": ambiguous })
        });
        json!({ "bundle": number, "within": within, "complete": complete, "terms": Vec::from_iter(terms) })
    };
    let rows = || {
        let rows = terms.iter().map(|term| {
            let place = within.to_owned() + &place(structure, term).join(" ");
            let verdict = if term.ambiguous {
                "ambiguous, not found".into()
            } else {
                verdict(term.found, false)
            };
            [place, label(book, term.index), term.count.to_string(), verdict]
        });
        let rest = (!complete)
            .then(|| [within, "-", "-", "a rest: noise, or other terms"].map(String::from));
        rows.chain(rest).map(|cells| [number.to_string()].into_iter().chain(cells).collect())
    };
    report.result(object, rows)?;
    if let Structure::Record(record) = structure {
        for (role, child) in record.children() {
            list(child, number, &format!("{within}{}/", label(record.roles(), *role)), report)?;
        }
    }
    Ok(())
}

/// The keys of a term, by their names where they have them.
fn place<M: Model>(structure: &Structure<M>, term: &Listing) -> Vec<String> {
    let keys = term.keys.iter().copied();
    match structure {
        Structure::Sequence(_) => keys.map(|position| position.to_string()).collect(),
        Structure::Tree(_) if term.keys.is_empty() => vec![Shape::ROOT.into()],
        Structure::Tree(_) => vec![keys.map(|turn| ['L', 'R'][turn]).collect()],
        Structure::Record(record) => keys.map(|role| label(record.roles(), role)).collect(),
        Structure::StateMachine(machine) => [machine.book(), machine.tokens()]
            .into_iter()
            .zip(keys)
            .map(|(book, key)| label(book, key))
            .collect(),
        _ => keys.map(|key| label(structure.book(), key)).collect(),
    }
}
