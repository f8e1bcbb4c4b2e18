//! Training on a stream.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rule90_core::inlined;

use super::counts::{Counts, Kept};
use super::stream::Text;
use super::weights::{Weights, pack};
use super::{Form, Revision, TextClassifier, TextSettings, corpus};
use crate::Result;
use crate::learn::{Labels, TextReader};
use crate::runtime::{checkpoint, level, parallel};

/// Training in progress, from [`TextClassifier::lesson`]. Its memory does not grow with the texts.
#[derive(Debug)]
pub struct Lesson {
    settings: TextSettings,
    revision: Revision,
    labels: Arc<Labels>,
    weights: Arc<Weights>,
    counts: Counts,
    /// Which classes need a new prototype.
    changed: Vec<bool>,
    ngrams_met: u64,
    scratch: (Vec<char>, Vec<u64>),
}

impl Lesson {
    pub(super) fn new(model: &TextClassifier, counts: Counts) -> Self {
        Self {
            settings: model.settings,
            revision: model.revision,
            labels: model.labels.clone(),
            weights: model.weights.clone(),
            counts,
            changed: vec![false; model.labels.len()],
            ngrams_met: 0,
            scratch: Default::default(),
        }
    }

    /// Names labels ahead of their texts, which fixes their order and their type.
    pub fn declare(&mut self, labels: &Labels) -> Result<()> {
        let are_known = labels.names().iter().all(|name| self.labels.contains(name));
        if are_known && self.labels.len() > 0 {
            return Ok(());
        }
        Arc::make_mut(&mut self.labels).merge(labels)
    }

    /// Learns one text.
    pub fn add(&mut self, text: &str, label: &str) -> Result<()> {
        let mut text = Some(text);
        self.add_pieces(label, || Ok(text.take()))
    }

    /// Learns all that `reader` holds, as one text.
    pub fn add_reader(&mut self, mut reader: TextReader, label: &str) -> Result<()> {
        self.add_pieces(label, || reader.piece())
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

    fn add_pieces<T: AsRef<str>>(
        &mut self,
        label: &str,
        mut next: impl FnMut() -> Result<Option<T>>,
    ) -> Result<()> {
        let class = match self.labels.position(label) {
            Some(class) => class,
            None => Arc::make_mut(&mut self.labels).add(label)?,
        };
        self.make_room();
        let (before, mut ngrams) = (self.ngrams_met, self.revision.ngrams(self.settings));
        let (folded, seeds) = &mut self.scratch;
        let mut count = |piece: &[char], is_last: bool| {
            seeds.clear();
            level().vectorize(inlined!(|| {
                let emit = inlined!(|more: &[u64]| seeds.extend_from_slice(more));
                ngrams.advance(piece.iter().copied(), is_last, emit)
            }));
            self.ngrams_met += seeds.len() as u64;
            self.counts.add(class, seeds, self.settings.max_ngrams, &mut self.changed)
        };
        let mut text = Text::new(folded);
        while let Some(piece) = next()? {
            text.push(piece.as_ref(), |piece| count(piece, false))?;
        }
        count(text.finish(), true)?;
        if before >> 14 == self.ngrams_met >> 14 { Ok(()) } else { checkpoint() }
    }

    fn make_room(&mut self) {
        self.counts.classes.resize_with(self.labels.len(), Arc::default);
        self.changed.resize(self.labels.len(), true);
    }

    /// The model that knows these texts too.
    pub fn finish(mut self) -> Result<TextClassifier> {
        self.make_room();
        let Self { settings, revision, labels, weights, mut counts, changed, .. } = self;
        let mut weights = Arc::unwrap_or_clone(weights);
        weights.classes.resize_with(labels.len(), Default::default);
        let classes = counts.classes.iter_mut().zip(&mut weights.classes).zip(changed);
        let classes = Vec::from_iter(classes.filter_map(|(pair, changed)| changed.then_some(pair)));
        Weights::check_room(classes.len(), settings.dim)?;
        let work: usize = classes.iter().map(|(class, _)| class.work() + 1000).sum();
        let nanos = work as f64 * settings.dim as f64 / 500.0;
        parallel::for_each(classes.into_iter(), nanos, |(class, packed)| {
            *packed = pack(&Arc::make_mut(class).prototype(settings.dim)?);
            Ok(())
        })?;
        let (weights, form) = (Arc::new(weights), Form::Training(Kept::Hashed(counts)));
        Ok(TextClassifier { settings, revision, labels, weights, form })
    }
}
