//! The names of a codebook's items.

use std::borrow::Cow;
use std::sync::Arc;

use foldhash::HashMap;
use unicode_normalization::{UnicodeNormalization, is_nfc};

use crate::limits::MAX_NAME_BYTES;
use crate::{Error, Result};

/// Unique names in normal form C, in the order of the items.
#[derive(Clone, Debug, Default)]
pub(crate) struct Names {
    list: Vec<Arc<str>>,
    indices: HashMap<Arc<str>, usize>,
    text_bytes: usize,
}

fn normalized(name: &str) -> Cow<'_, str> {
    if name.is_ascii() || is_nfc(name) {
        name.into()
    } else {
        name.nfc().collect::<String>().into()
    }
}

impl Names {
    pub fn new(names: impl IntoIterator<Item: AsRef<str>>) -> Result<Self> {
        let (mut all, names) = (Self::default(), names.into_iter());
        all.indices.reserve(names.size_hint().0.min(1 << 24));
        for name in names {
            let (name, at) = (name.as_ref(), all.len());
            require!(!name.is_empty(), "the name of item {at} is empty");
            require!(
                name.len() <= MAX_NAME_BYTES,
                "the name of item {at} has {} bytes; the limit is {MAX_NAME_BYTES}",
                name.len()
            );
            if let Some(first) = all.push(normalized(name).into()) {
                return Err(invalid!(
                    "the name {name:?} is given twice, for items {first} and {at}"
                ));
            }
        }
        Ok(all)
    }

    /// Adds a name, and returns the index that it already had.
    fn push(&mut self, name: Arc<str>) -> Option<usize> {
        self.text_bytes += name.len();
        self.list.push(name.clone());
        self.indices.insert(name, self.list.len() - 1)
    }

    pub fn check_apart(&self, more: &Self) -> Result<()> {
        match more.iter().find(|name| self.indices.contains_key(*name)) {
            Some(name) => Err(invalid!("the codebook already has an item named {name:?}")),
            None => Ok(()),
        }
    }

    /// Adds names that [`Self::check_apart`] passed.
    pub fn append(&mut self, more: Self) {
        if self.list.is_empty() {
            *self = more;
        } else {
            for name in more.list {
                self.push(name);
            }
        }
    }

    pub fn len(&self) -> usize {
        self.list.len()
    }

    pub fn get(&self, index: usize) -> Option<&str> {
        self.list.get(index).map(|name| &**name)
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &str> {
        self.list.iter().map(|name| &**name)
    }

    pub fn index_of(&self, name: &str) -> Result<usize> {
        self.indices.get(&*normalized(name)).copied().ok_or_else(|| Error::UnknownName(name.into()))
    }

    pub fn nbytes(&self) -> usize {
        // Each name has a pointer in the list and two reference counts before its text.
        self.text_bytes
            + 32 * self.len()
            + self.indices.capacity() * (size_of::<(Arc<str>, usize)>() + 1)
    }
}
