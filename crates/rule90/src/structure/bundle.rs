//! What every structure is: one vector, its codebooks, and what is known of its terms.

use std::iter::once;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use super::contents::Contents;
use super::layout::{CHILD_SHIFT, Factor, ITEMS, KEYS, Layout, Term};
use super::{Structure, Total};
use crate::error::check_same_dim;
use crate::model::check_same_modulus;
use crate::runtime::checkpoint;
use crate::unbundle::Prior;
use crate::{CodebookOf, Factorable, Result};

/// Components of terms that are made at a time.
const BATCH_COMPONENTS: usize = 1 << 22;

#[derive(Debug)]
pub(super) struct Bundle<M: Factorable> {
    pub layout: Layout,
    /// By [`ITEMS`] and [`KEYS`]. A structure with one codebook has it twice.
    pub books: [CodebookOf<M>; 2],
    pub vector: M,
    /// The sums or real values that the vector was made from, if they are kept.
    pub sums: Option<Vec<f64>>,
    /// The structures that fill roles of a record, in the order of those.
    pub children: Vec<(usize, Structure<M>)>,
    /// They were given, or else they are read from the vector on first use.
    pub contents: OnceLock<Contents>,
    pub is_given: bool,
    /// The distance that members are within, for a set from a file that states one.
    pub reach: Option<M::Distance>,
}

/// What a bundle is made of.
pub(super) struct Parts<M: Factorable> {
    pub layout: Layout,
    pub books: [CodebookOf<M>; 2],
    /// Each with its count.
    pub terms: Vec<(Term, u32)>,
    pub children: Vec<(usize, Structure<M>)>,
    pub keeps_sums: bool,
}

impl<M: Factorable> Parts<M> {
    pub fn new(
        layout: Layout,
        books: [&CodebookOf<M>; 2],
        terms: impl IntoIterator<Item = Term>,
    ) -> Self {
        let terms = terms.into_iter().map(|term| (term, 1)).collect();
        Self {
            layout,
            books: books.map(Clone::clone),
            terms,
            children: Vec::new(),
            keeps_sums: false,
        }
    }

    /// Takes out the terms that `is_out` picks, and says how many they were.
    pub fn remove(&mut self, is_out: impl Fn(&Term) -> bool) -> usize {
        self.terms.extract_if(.., |(term, _)| is_out(term)).count()
    }

    pub fn bundle(self) -> Result<Arc<Bundle<M>>> {
        let Self { layout, books, terms, children, keeps_sums } = self;
        check_same_dim(books[ITEMS].dim(), books[KEYS].dim())?;
        check_same_modulus::<M>(books[ITEMS].modulus(), books[KEYS].modulus())?;
        let contents =
            Contents::given(terms, if layout.prior() == Prior::Repeated { 1 << 30 } else { 1 });
        let entries = &contents.entries;
        let terms = batches(entries.len(), books[ITEMS].dim()).map(|run| {
            let terms = entries[run.clone()].iter().map(|entry| &entry.term);
            let counts = entries[run].iter().map(|entry| entry.count as i32).collect();
            checkpoint().and_then(|()| Ok((term_vectors(layout, &books, terms)?, counts)))
        });
        let nested = children.iter().map(|(role, child)| {
            let key = books[KEYS].item(*role)?;
            Ok((rotated(child.vector(), CHILD_SHIFT)?.bind(&key)?, vec![1]))
        });
        let mut all = terms.chain(nested).peekable();
        let is_plain = !keeps_sums && all.size_hint() == (1, Some(1));
        let (vector, sums) = match all.next_if(|_| is_plain).transpose()? {
            Some((terms, counts)) if counts.iter().all(|&count| count == 1) => {
                (terms.bundle()?, None)
            }
            first => {
                books[ITEMS].select(&[])?.bundle_all(&mut first.map(Ok).into_iter().chain(all))?
            }
        };
        let (sums, contents) = (sums.filter(|_| keeps_sums), contents.into());
        Ok(Arc::new(Bundle {
            layout,
            books,
            vector,
            sums,
            children,
            contents,
            is_given: true,
            reach: None,
        }))
    }
}

impl<M: Factorable> Bundle<M> {
    /// The bundle that `total` is, whose terms are yet to be read.
    pub fn unread(layout: Layout, books: [&CodebookOf<M>; 2], total: Total<M>) -> Result<Self> {
        let Total { vector, sums } = total;
        require!(vector.len() == 1, "a structure is one vector, not a batch of {}", vector.len());
        books.iter().try_for_each(|book| book.items().check_queries(&vector))?;
        let (books, children, contents) = (books.map(Clone::clone), Vec::new(), OnceLock::new());
        Ok(Self { layout, books, vector, sums, children, contents, is_given: false, reach: None })
    }

    pub fn book(&self) -> &CodebookOf<M> {
        &self.books[ITEMS]
    }

    pub fn sizes(&self) -> [usize; 2] {
        self.books.each_ref().map(CodebookOf::len)
    }

    /// What it is made of, to make another from.
    pub fn parts(&self) -> Result<Parts<M>> {
        let contents = self.contents()?;
        require!(
            contents.complete,
            "the terms that were read do not make the vector again, so an edit could lose others: it may \
             be noisy or too full, hold structures or n-grams in a majority, or have other settings. To go \
             on with the terms that were read, build a new structure from them"
        );
        Ok(Parts {
            layout: self.layout,
            books: self.books.clone(),
            terms: contents.entries.iter().map(|entry| (entry.term.clone(), entry.count)).collect(),
            children: self.children.clone(),
            keeps_sums: self.sums.is_some(),
        })
    }

    /// The distance of each term from the vector.
    pub fn distances(&self, terms: &[Term]) -> Result<Vec<M::Distance>> {
        let mut distances = crate::runtime::memory::with_capacity(terms.len())?;
        for run in batches(terms.len(), self.vector.dim()) {
            let vectors = term_vectors(self.layout, &self.books, terms[run].iter())?;
            distances.extend(vectors.distances(&self.vector)?);
            checkpoint()?;
        }
        Ok(distances)
    }
}

impl<M: Factorable> PartialEq for Bundle<M> {
    fn eq(&self, other: &Self) -> bool {
        (self.layout, &self.vector, &self.sums, &self.books)
            == (other.layout, &other.vector, &other.sums, &other.books)
    }
}

/// Splits `count` vectors into runs that take little memory.
pub(super) fn batches(count: usize, dim: usize) -> impl ExactSizeIterator<Item = Range<usize>> {
    let batch = (BATCH_COMPONENTS / dim.max(512)).max(1);
    (0..count).step_by(batch).map(move |first| first..count.min(first + batch))
}

pub(super) fn term_vectors<'a, M: Factorable>(
    layout: Layout,
    books: &[CodebookOf<M>; 2],
    terms: impl Iterator<Item = &'a Term>,
) -> Result<M> {
    products(books, terms.map(|term| layout.factors(&term.slot, term.item)))
}

/// The product of each list of factors.
pub(super) fn products<M: Factorable>(
    books: &[CodebookOf<M>; 2],
    lists: impl Iterator<Item: Iterator<Item = Factor>>,
) -> Result<M> {
    // Terms repeat their items, so each is grown once.
    let turn = M::rotations(books[ITEMS].dim());
    let (mut places, mut used) = (foldhash::HashMap::default(), [Vec::new(), Vec::new()]);
    let (mut factors, mut ends) = (Vec::new(), vec![0]);
    for list in lists {
        factors.extend(list.map(|[book, item, shift]| {
            let place = *places.entry([book, item]).or_insert(used[book].len());
            used[book].extend((place == used[book].len()).then_some(item));
            [book, place, if shift < turn { shift } else { shift % turn }]
        }));
        ends.push(factors.len());
    }
    let mut items = books[ITEMS].select(&used[ITEMS])?;
    if !used[KEYS].is_empty() {
        items = M::concat(&[&items, &books[KEYS].select(&used[KEYS])?])?;
    }
    items.bind_rotated(ends.len() - 1, |at| {
        let list = factors[ends[at]..ends[at + 1]].iter();
        list.map(|&[book, place, shift]| (book * used[ITEMS].len() + place, shift))
    })
}

/// One vector, rotated by `shift`.
pub(super) fn rotated<M: Factorable>(vector: &M, shift: usize) -> Result<M> {
    vector.bind_rotated(1, |_| once((0, shift % M::rotations(vector.dim()))))
}

/// The rotation that undoes `shift`.
pub(super) fn back<M: Factorable>(vector: &M, shift: usize) -> usize {
    let turn = M::rotations(vector.dim());
    (turn - shift % turn) % turn
}
