//! Making, naming and extending codebooks.

use std::sync::Arc;

use rule90_core::{bits, seeds};
use twox_hash::XxHash3_128;

use super::{Codebook, IntoNames, Items, Kind, Names, Origin, Stored, draw_seeds};
use crate::automaton::check_name_collisions;
use crate::limits::MAX_ITEMS;
use crate::runtime::{memory, parallel, seed_or_fresh};
use crate::{Growth, Hypervector, Result};

impl Codebook {
    /// `len` items that grow from distinct random seeds. Without a seed, a fresh one is drawn and
    /// kept in [`Self::seed`].
    pub fn random(len: usize, growth: Growth, seed: Option<u64>) -> Result<Self> {
        let mut book = Self::empty(growth, Origin::Random(seed_or_fresh(seed)?))?;
        book.extend_random(len)?;
        Ok(book)
    }

    /// The items of [`Self::random`] with nothing kept: each seed follows from its index. There can
    /// be up to 2^63 - 1.
    pub fn procedural(len: usize, growth: Growth, seed: Option<u64>) -> Result<Self> {
        let mut book = Self::empty(growth, Origin::Procedural(seed_or_fresh(seed)?))?;
        book.extend_random(len)?;
        Ok(book)
    }

    /// An item for each name. Its vector depends on the name and `seed`, not on the other names.
    pub fn from_names(names: impl IntoNames, growth: Growth, seed: u64) -> Result<Self> {
        let mut book = Self::empty(growth, Origin::Names(seed))?;
        book.extend_names(names)?;
        Ok(book)
    }

    /// An item for each seed. The seeds' own length stands for `growth.seed_bits`.
    pub fn from_seeds(seeds: &Hypervector, growth: Growth) -> Result<Self> {
        let mut book = Self::empty(Growth { seed_bits: seeds.dim(), ..growth }, Origin::Given)?;
        book.extend(seeds, None)?;
        Ok(book)
    }

    /// A codebook that keeps whole vectors. An `Arc` is shared, not copied.
    pub fn from_vectors(vectors: impl Into<Arc<Hypervector>>) -> Result<Self> {
        let vectors = vectors.into();
        check_len(vectors.len())?;
        Ok(Self::of(Items::Stored(Stored::Given(vectors))))
    }

    /// The same items under new names, one for each.
    pub fn with_names(&self, names: impl IntoNames) -> Result<Self> {
        let names = names.into_names()?;
        check_name_count(&names, self.len())?;
        let mut book = Self { names: Some(Arc::new(names)), ..self.clone() };
        // Seeds that were hashed from other names no longer follow from these.
        if let Items::Grown { origin: origin @ Origin::Names(_), .. } = &mut book.items {
            *origin = Origin::Given;
        }
        Ok(book)
    }

    /// Adds `count` items to a random or procedural codebook: those that it would have had at the
    /// larger size.
    pub fn extend_random(&mut self, count: usize) -> Result<()> {
        require!(
            matches!(self.kind(), Kind::Random | Kind::Procedural),
            "{}",
            self.how_to_extend()
        );
        self.add(count, None, None)
    }

    /// Adds an item for each name, to a codebook made from names or to a random one that has names.
    pub fn extend_names(&mut self, names: impl IntoNames) -> Result<()> {
        require!(!matches!(self.kind(), Kind::Stored | Kind::Seeded), "{}", self.how_to_extend());
        let names = names.into_names()?;
        self.add(names.len(), None, Some(names))
    }

    /// Adds vectors to a stored codebook, or seeds to one made from seeds. They need names if the
    /// codebook has names.
    pub fn extend(&mut self, rows: &Hypervector, names: Option<Names>) -> Result<()> {
        require!(matches!(self.kind(), Kind::Stored | Kind::Seeded), "{}", self.how_to_extend());
        let width = self.growth().map_or(self.dim(), |growth| growth.seed_bits);
        require!(
            rows.dim() == width,
            "the codebook keeps rows of {width} bits, not {}",
            rows.dim()
        );
        self.add(rows.len(), Some(rows), names)
    }

    fn how_to_extend(&self) -> &'static str {
        match self.kind() {
            Kind::Stored => "a codebook of stored vectors is extended with vectors",
            Kind::Seeded => "a codebook of given seeds is extended with seeds",
            Kind::Named => "a codebook made from names is extended with names",
            Kind::Random | Kind::Procedural => {
                "a random codebook is extended by a count, or with names"
            }
        }
    }

    /// A codebook from the parts that a file holds.
    pub(crate) fn restore(items: Items, names: Option<Names>) -> Result<Self> {
        let mut book = Self::of(items);
        if let Items::Grown { growth, len, origin, seeds } = &book.items {
            let words = growth.check()?.seed_words();
            let kept = if matches!(origin, Origin::Procedural(_)) { 0 } else { *len };
            require!(
                seeds.len() / words == kept,
                "there are {} seeds for {len} items",
                seeds.len() / words
            );
            if matches!(origin, Origin::Random(_) | Origin::Procedural(_)) {
                growth.check_capacity(*len)?;
            }
        }
        if let Some(names) = names {
            check_name_count(&names, book.len())?;
            book.names = Some(Arc::new(names));
        }
        Ok(book)
    }

    fn of(items: Items) -> Self {
        Self { items, names: None, derived: Arc::default() }
    }

    fn empty(growth: Growth, origin: Origin) -> Result<Self> {
        crate::simd_level()?;
        growth.check()?;
        Ok(Self::of(Items::Grown { growth, len: 0, origin, seeds: Vec::new().into() }))
    }

    /// Adds `count` items, all or none.
    fn add(
        &mut self,
        count: usize,
        rows: Option<&Hypervector>,
        names: Option<Names>,
    ) -> Result<()> {
        let total = self.len().saturating_add(count);
        match (&self.names, &names) {
            (Some(_), None) => {
                return Err(invalid!("the codebook has names, so new items need names"));
            }
            (None, Some(_)) if !self.is_empty() => {
                return Err(invalid!("the codebook has no names, so new items can have none"));
            }
            _ => {}
        }
        if let Some(names) = &names {
            check_name_count(names, count)?;
        }
        if self.kind() != Kind::Procedural {
            check_len(total)?;
        }
        let all_names = match (&self.names, &names) {
            (Some(old), Some(new)) => Some(old.followed_by(new)?),
            _ => names.clone(),
        };
        match &mut self.items {
            Items::Stored(vectors) => rows.map_or(Ok(()), |rows| vectors.append(rows))?,
            Items::Grown { growth, len, origin, seeds } => {
                let more = new_seeds(*growth, *origin, *len..total, rows, names.as_ref())?;
                if seeds.is_empty() {
                    *seeds = more.into();
                } else {
                    seeds.append(&more)?;
                }
                *len = total;
            }
        }
        (self.names, self.derived) = (all_names.map(Arc::new), Arc::default());
        Ok(())
    }
}

fn new_seeds(
    growth: Growth,
    origin: Origin,
    range: std::ops::Range<usize>,
    rows: Option<&Hypervector>,
    names: Option<&Names>,
) -> Result<Vec<u64>> {
    match origin {
        Origin::Procedural(_) => return growth.check_capacity(range.end).map(|()| Vec::new()),
        Origin::Random(_) => growth.check_capacity(range.end)?,
        Origin::Names(_) => check_name_collisions(growth, range.end)?,
        Origin::Given => {}
    }
    const BATCH: usize = 1 << 14;
    let words = growth.expansion().seed_words();
    let mut seeds = memory::zeros(range.len(), words)?;
    parallel::for_each(
        seeds.chunks_mut(BATCH * words).enumerate(),
        10.0 * range.len() as f64,
        |(at, seeds)| {
            if let Origin::Random(key) = origin {
                draw_seeds(key, growth.seed_bits, range.start + at * BATCH, seeds);
                return Ok(());
            }
            for (seed, index) in seeds.chunks_exact_mut(words).zip(at * BATCH..) {
                if let Some(rows) = rows {
                    bits::xor(seed, rows.row(index));
                } else if let (Origin::Names(key), Some(name)) =
                    (origin, names.and_then(|names| names.get(index)))
                {
                    hash_name(name, key, growth.seed_bits, seed);
                }
            }
            Ok(())
        },
    )?;
    Ok(seeds)
}

/// Each 128 bits of the seed are an XXH3 hash of the name, under a key of their own.
fn hash_name(name: &str, key: u64, seed_bits: usize, seed: &mut [u64]) {
    for (words, part) in seed.chunks_mut(2).zip(0..) {
        let key = seeds::stream(seeds::mix(key), part);
        let hash = XxHash3_128::oneshot_with_seed(key, name.as_bytes());
        bits::xor(words, &[hash as u64, (hash >> 64) as u64]);
    }
    bits::truncate(seed, seed_bits);
}

pub(crate) fn check_len(len: usize) -> Result<()> {
    require!(
        len <= MAX_ITEMS,
        "a codebook holds at most {MAX_ITEMS} items, not {len}: a procedural one can be larger"
    );
    Ok(())
}

fn check_name_count(names: &Names, items: usize) -> Result<()> {
    require!(names.len() == items, "there are {} names for {items} items", names.len());
    Ok(())
}
