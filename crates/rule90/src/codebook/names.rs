//! The names of a codebook's items.

use std::borrow::Cow;
use std::hash::BuildHasher;

use unicode_normalization::{UnicodeNormalization, is_nfc};

use crate::limits::{MAX_ITEMS, MAX_NAME_BYTES};
use crate::runtime::index::Index;
use crate::runtime::memory::{self, AppendOnly, refused};
use crate::{Error, Result};

/// Unique names in normal form C, in the order of the items.
#[derive(Clone)]
pub struct Names {
    /// The names end to end, which spares each an allocation of its own.
    text: AppendOnly<u8>,
    ends: AppendOnly<usize, Index>,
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

fn normalized(name: &str) -> Cow<'_, str> {
    if name.is_ascii() || is_nfc(name) {
        name.into()
    } else {
        name.nfc().collect::<String>().into()
    }
}

impl Names {
    pub(crate) fn new(names: impl IntoIterator<Item: AsRef<str>>) -> Result<Self> {
        let (mut text, mut ends) = (String::new(), Vec::new());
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
            require!(at < MAX_ITEMS, "there can be at most {MAX_ITEMS} names");
            memory::reserve(&mut ends, 1)?;
            let bytes = text.len() + name.len();
            text.try_reserve(name.len()).map_err(|_| refused::<u8>(bytes as u128))?;
            text.push_str(&name);
            ends.push(bytes);
            // Looking early stops an endless list that repeats itself. Later, the index is better
            // built at its final size.
            if at == 1 << 10 {
                Self::unindexed(text.clone(), ends.clone()).indexed()?;
            }
        }
        ends.shrink_to_fit();
        Self::unindexed(text, ends).indexed()
    }

    fn unindexed(text: String, ends: Vec<usize>) -> Self {
        Self { text: text.into_bytes().into(), ends: ends.into(), hasher: Default::default() }
    }

    /// Enters the names that the index lacks, and refuses one that is there already.
    fn indexed(self) -> Result<Self> {
        self.ends.extra().enter(
            (self.len(), self.ends.capacity()),
            |at| self.hasher.hash_one(self.name(at)),
            |at, earlier| match earlier.find(|&other| self.name(other) == self.name(at)) {
                Some(first) => {
                    Err(Error::DuplicateName { name: self.name(at).into(), first, second: at })
                }
                None => Ok(true),
            },
        )?;
        Ok(self)
    }

    /// These names and then `more`, in time that follows from `more` alone.
    pub(crate) fn followed_by(&self, more: &Self) -> Result<Self> {
        if let Some(name) = more.iter().find(|name| self.find(name).is_some()) {
            return Err(invalid!("the codebook already has an item named {name:?}"));
        }
        let mut all = self.clone();
        all.text.append(&more.text)?;
        all.ends.append(&memory::collect(more.ends.iter().map(|end| self.text.len() + end))?)?;
        all.indexed()
    }

    fn find(&self, normal: &str) -> Option<usize> {
        let mut candidates = self.ends.extra().candidates(self.hasher.hash_one(normal), self.len());
        candidates.find(|&index| self.name(index) == normal)
    }

    #[allow(unsafe_code)]
    #[inline]
    fn name(&self, index: usize) -> &str {
        let start = index.checked_sub(1).map_or(0, |before| self.ends[before]);
        // SAFETY: the text is made of whole strings, and `ends` has the end of each.
        unsafe { str::from_utf8_unchecked(&self.text[start..self.ends[index]]) }
    }

    /// How many there are.
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.ends.is_empty()
    }

    pub(crate) fn get(&self, index: usize) -> Option<&str> {
        (index < self.len()).then(|| self.name(index))
    }

    /// Each name in turn.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &str> {
        (0..self.len()).map(|index| self.name(index))
    }

    pub(crate) fn index_of(&self, name: &str) -> Result<usize> {
        self.find(&normalized(name)).ok_or_else(|| Error::UnknownName(name.into()))
    }

    pub(crate) fn nbytes(&self) -> usize {
        self.text.len() + size_of_val(&*self.ends) + self.ends.extra().nbytes()
    }
}

impl Default for Names {
    fn default() -> Self {
        Self::unindexed(String::new(), Vec::new()).indexed().expect("no names are unique")
    }
}

impl std::fmt::Debug for Names {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_list().entries(self.iter()).finish()
    }
}
