//! One kind of search, on saved queries and codebooks.

use rule90::io::{Object, load};
use rule90::{Options, factorize};

use crate::{Outcome, time};

pub fn run(name: &str, files: &[&str]) -> Outcome {
    let (mut queries, mut books) = (None, Vec::new());
    for file in files {
        match load(file)? {
            Object::Vectors(vectors) => queries = Some(vectors),
            Object::Codebook(book) => books.push(book),
            _ => return Err(format!("{file} holds neither queries nor a codebook").into()),
        }
    }
    let queries = queries.ok_or("there are no queries")?;
    match name {
        "nearest" => time(name, || books[0].nearest(&queries, 10)),
        "cleanup" => time(name, || books[0].cleanup(&queries)),
        _ => time(name, || factorize(&queries, &books, &Options::default())),
    }
}
