//! The names of a codebook's items.

use std::borrow::Cow;
use std::hash::BuildHasher;

use hashbrown::HashTable;
use hashbrown::hash_table::Entry;
use unicode_normalization::{UnicodeNormalization, is_nfc};

use crate::limits::{MAX_ITEMS, MAX_NAME_BYTES};
use crate::runtime::memory::{self, refused};
use crate::{Error, Result};

/// Unique names in normal form C, in the order of the items.
#[derive(Clone, Debug, Default)]
pub struct Names {
    list: List,
    /// Indices into the list, by the hash of their names.
    indices: HashTable<u32>,
    hasher: foldhash::fast::RandomState,
}

/// What gives items their names: any strings, or [`Names`] that were checked already.
pub trait IntoNames {
    /// The names, unless one is empty, too long or given twice.
    fn into_names(self) -> Result<Names>;
}

impl<I: IntoIterator<Item: AsRef<str>>> IntoNames for I {
    fn into_names(self) -> Result<Names> {
        Names::new(self)
    }
}

impl IntoNames for Names {
    fn into_names(self) -> Result<Names> {
        Ok(self)
    }
}

/// Names end to end, which spares each an allocation of its own.
#[derive(Clone, Debug, Default)]
struct List {
    text: String,
    ends: Vec<usize>,
}

impl List {
    fn get(&self, index: usize) -> &str {
        &self.text[index.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[index]]
    }

    fn reserve(&mut self, names: usize, bytes: usize) -> Result<()> {
        require!(self.ends.len() + names <= MAX_ITEMS, "there can be at most {MAX_ITEMS} names");
        memory::reserve(&mut self.ends, names)?;
        self.text.try_reserve(bytes).map_err(|_| refused::<u8>((self.text.len() + bytes) as u128))
    }

    fn push(&mut self, name: &str) {
        self.text.push_str(name);
        self.ends.push(self.text.len());
    }
}

fn normalized(name: &str) -> Cow<'_, str> {
    if name.is_ascii() || is_nfc(name) {
        name.into()
    } else {
        name.nfc().collect::<String>().into()
    }
}

impl Names {
    pub(crate) fn new(names: impl IntoIterator<Item: AsRef<str>>) -> Result<Self> {
        let mut all = Self::default();
        for (at, name) in names.into_iter().enumerate() {
            let name = name.as_ref();
            require!(!name.is_empty(), "the name of item {at} is empty");
            // The normal form can be longer, and it is what a saved file holds.
            let name = if name.len() > MAX_NAME_BYTES { name.into() } else { normalized(name) };
            require!(
                name.len() <= MAX_NAME_BYTES,
                "the name of item {at} has {} bytes; the limit is {MAX_NAME_BYTES}",
                name.len()
            );
            all.list.reserve(1, name.len())?;
            all.list.push(&name);
            // Looking early stops an endless list that repeats itself. Later, the table is better
            // built at its final size.
            if at == 1 << 10 {
                all.index()?;
            }
        }
        all.index().map(|()| all)
    }

    /// Enters the names that the table lacks, and refuses one that is there already.
    fn index(&mut self) -> Result<()> {
        self.reserve_indices(self.len() - self.indices.len())?;
        let Self { list, indices, hasher } = self;
        for at in indices.len()..list.ends.len() {
            let (name, text) = (list.get(at), |index: &u32| list.get(*index as usize));
            match indices.entry(
                hasher.hash_one(name),
                |other| text(other) == name,
                |other| hasher.hash_one(text(other)),
            ) {
                Entry::Vacant(place) => drop(place.insert(at as u32)),
                Entry::Occupied(first) => {
                    let first = first.get();
                    return Err(invalid!(
                        "the name {name:?} is given twice, for items {first} and {at}"
                    ));
                }
            }
        }
        Ok(())
    }

    fn reserve_indices(&mut self, more: usize) -> Result<()> {
        let total = self.indices.len() + more;
        if total > self.indices.capacity() {
            // Left to itself, the table would read the names in no order, and miss the cache for each.
            let hash = |index: &u32| self.hasher.hash_one(self.list.get(*index as usize));
            let mut larger = HashTable::new();
            larger.try_reserve(total, hash).map_err(|_| refused::<u64>(total as u128))?;
            for index in 0..self.indices.len() as u32 {
                larger.insert_unique(hash(&index), index, hash);
            }
            self.indices = larger;
        }
        Ok(())
    }

    fn find(&self, normal: &str) -> Option<usize> {
        let same = |index: &u32| self.list.get(*index as usize) == normal;
        self.indices.find(self.hasher.hash_one(normal), same).map(|&index| index as usize)
    }

    pub(crate) fn check_apart(&self, more: &Self) -> Result<()> {
        match more.iter().find(|name| self.find(name).is_some()) {
            Some(name) => Err(invalid!("the codebook already has an item named {name:?}")),
            None => Ok(()),
        }
    }

    /// Makes room for `more`, so that [`Self::append`] needs no memory.
    pub(crate) fn reserve_for(&mut self, more: &Self) -> Result<()> {
        self.list.reserve(more.len(), more.list.text.len())?;
        self.reserve_indices(more.len())
    }

    /// Adds names that [`Self::check_apart`] passed.
    pub(crate) fn append(&mut self, more: &Self) -> Result<()> {
        more.iter().for_each(|name| self.list.push(name));
        self.index()
    }

    /// How many there are.
    pub fn len(&self) -> usize {
        self.list.ends.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.list.ends.is_empty()
    }

    pub(crate) fn get(&self, index: usize) -> Option<&str> {
        (index < self.len()).then(|| self.list.get(index))
    }

    /// Each name in turn.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &str> {
        (0..self.len()).map(|index| self.list.get(index))
    }

    pub(crate) fn index_of(&self, name: &str) -> Result<usize> {
        self.find(&normalized(name)).ok_or_else(|| Error::UnknownName(name.into()))
    }

    pub(crate) fn nbytes(&self) -> usize {
        self.list.text.len() + size_of_val(&*self.list.ends) + self.indices.allocation_size()
    }
}
