//! Training on a stream.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rule90_core::inlined;

use super::counts::{Counts, Kept};
use super::stream::fold_in_pieces;
use super::weights::{Weights, pack};
use super::{Form, TextClassifier, corpus};
use crate::Result;
use crate::learn::{Labels, TextReader};
use crate::runtime::{checkpoint, cost, level, parallel};

/// Training in progress, from [`TextClassifier::lesson`]. Its memory does not grow with the texts.
#[derive(Debug)]
pub struct Lesson {
    /// The model so far, without its counts.
    model: TextClassifier,
    counts: Counts,
    /// Which classes need a new prototype.
    changed: Vec<bool>,
    ngrams_met: u64,
    scratch: (Vec<char>, Vec<u64>),
}

impl Lesson {
    pub(super) fn new(model: TextClassifier, counts: Counts) -> Self {
        let changed = vec![false; model.labels.len()];
        Self { model, counts, changed, ngrams_met: 0, scratch: Default::default() }
    }

    /// Names labels ahead of their texts, which fixes their order and their type.
    pub fn declare(&mut self, labels: &Labels) -> Result<()> {
        let are_known = labels.names().iter().all(|name| self.model.labels.contains(name));
        if are_known && self.model.labels.len() > 0 {
            return Ok(());
        }
        Arc::make_mut(&mut self.model.labels).merge(labels)
    }

    /// Learns one text.
    pub fn add(&mut self, text: &str, label: &str) -> Result<()> {
        self.add_parts([Ok(text)], label)
    }

    /// Learns all that `reader` holds, as one text.
    pub fn add_reader(&mut self, mut reader: TextReader, label: &str) -> Result<()> {
        self.add_parts(std::iter::from_fn(|| reader.piece().transpose()), label)
    }

    /// Learns a folder with one file or one subfolder a label. A file's label is its name without
    /// the ending. Hidden files are passed over, and so are notes such as `README.md` and
    /// `LICENSE`, whose paths are returned. A file that may or may not be a label is an error.
    pub fn add_folder(&mut self, folder: impl AsRef<Path>) -> Result<Vec<PathBuf>> {
        let mut notes = Vec::new();
        for corpus::Source { label, path, files } in corpus::sources(folder.as_ref(), &mut notes)? {
            let before = self.ngrams_met;
            files.iter().try_for_each(|file| self.add_reader(TextReader::open(file)?, &label))?;
            if self.ngrams_met == before {
                return Err(invalid!("there is no text to learn {label:?} from").in_file(&path));
            }
        }
        Ok(notes)
    }

    fn add_parts(
        &mut self,
        parts: impl IntoIterator<Item = Result<impl AsRef<str>>>,
        label: &str,
    ) -> Result<()> {
        let class = match self.model.labels.position(label) {
            Some(class) => class,
            None => Arc::make_mut(&mut self.model.labels).add(label)?,
        };
        self.add_new_classes();
        let (before, mut ngrams) = (self.ngrams_met, self.model.ngrams());
        let (folded, seeds) = &mut self.scratch;
        fold_in_pieces(parts, folded, |piece, is_last| {
            seeds.clear();
            level().vectorize(inlined!(|| {
                let emit = inlined!(|more: &[u64]| seeds.extend_from_slice(more));
                ngrams.advance(piece.iter().copied(), is_last, emit)
            }));
            self.ngrams_met += seeds.len() as u64;
            self.counts.add(class, seeds, self.model.settings.max_ngrams, &mut self.changed)
        })?;
        if before >> 14 == self.ngrams_met >> 14 { Ok(()) } else { checkpoint() }
    }

    fn add_new_classes(&mut self) {
        self.counts.classes.resize_with(self.model.labels.len(), Arc::default);
        self.changed.resize(self.model.labels.len(), true);
    }

    /// The model that knows these texts too.
    pub fn finish(mut self) -> Result<TextClassifier> {
        self.add_new_classes();
        let Self { mut model, mut counts, changed, .. } = self;
        let (dim, weights) = (model.settings.dim, Arc::make_mut(&mut model.weights));
        weights.classes.resize_with(model.labels.len(), Default::default);
        let classes = counts.classes.iter_mut().zip(&mut weights.classes).zip(changed);
        let classes = Vec::from_iter(classes.filter_map(|(pair, changed)| changed.then_some(pair)));
        Weights::check_room(classes.len(), dim)?;
        let work: usize = classes.iter().map(|(class, _)| class.work() + 1000).sum();
        let nanos = work as f64 * dim as f64 * cost::COUNTED_BIT;
        parallel::for_each(classes.into_iter(), nanos, |(class, packed)| {
            *packed = pack(&Arc::make_mut(class).prototype(dim)?);
            Ok(())
        })?;
        Ok(TextClassifier { form: Form::Training(Kept::Hashed(counts)), ..model })
    }
}
