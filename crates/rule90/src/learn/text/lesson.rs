//! Training on a stream.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rule90_core::inlined;

use super::counts::{Counts, Kept};
use super::prototypes::{Weights, prototype};
use super::stream::Text;
use super::{Form, TextClassifier, TextSettings, corpus};
use crate::Result;
use crate::learn::{Labels, TextReader};
use crate::runtime::{checkpoint, level, parallel};

/// Training in progress, from [`TextClassifier::lesson`]. Its memory does not grow with the texts.
#[derive(Debug)]
pub struct Lesson {
    settings: TextSettings,
    labels: Labels,
    weights: Arc<Weights>,
    counts: Counts,
    /// Which classes need a new prototype.
    changed: Vec<bool>,
    ngrams_met: u64,
    scratch: (Vec<char>, Vec<u64>),
}

impl Lesson {
    pub(super) fn new(
        settings: TextSettings,
        labels: Labels,
        weights: Arc<Weights>,
        counts: Counts,
    ) -> Self {
        let changed = vec![false; labels.len()];
        Self {
            settings,
            labels,
            weights,
            counts,
            changed,
            ngrams_met: 0,
            scratch: Default::default(),
        }
    }

    /// Names labels ahead of their texts, which fixes their order and their type.
    pub fn declare(&mut self, labels: &Labels) -> Result<()> {
        self.labels.merge(labels)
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
        let class = self.labels.add(label)?;
        self.make_room();
        let (before, mut ngrams) = (self.ngrams_met, self.settings.ngrams());
        let (folded, seeds) = &mut self.scratch;
        let mut count = |piece: &[char]| {
            seeds.clear();
            level().vectorize(inlined!(
                || ngrams.extend(piece.iter().copied(), |seed| seeds.push(seed))
            ));
            self.ngrams_met += seeds.len() as u64;
            self.counts.add(class, seeds, self.settings.max_ngrams, &mut self.changed)
        };
        let mut text = Text::new(folded);
        while let Some(piece) = next()? {
            text.push(piece.as_ref(), &mut count)?;
        }
        text.finish(count)?;
        if before >> 14 == self.ngrams_met >> 14 { Ok(()) } else { checkpoint() }
    }

    fn make_room(&mut self) {
        self.counts.classes.resize_with(self.labels.len(), Arc::default);
        self.changed.resize(self.labels.len(), true);
    }

    /// The model that knows these texts too.
    pub fn finish(mut self) -> Result<TextClassifier> {
        self.make_room();
        let Self { settings, labels, counts, changed, .. } = self;
        let changed: Vec<_> = (0..labels.len()).filter(|&class| changed[class]).collect();
        let mut weights = self.weights.grown(labels.len())?;
        crate::limits::check_memory(changed.len(), settings.dim)?;
        let nanos =
            (counts.len() / labels.len().max(1) + 1000) as f64 * settings.dim as f64 / 500.0;
        let build = |(): &mut (), at: usize| prototype(&counts.classes[changed[at]], settings.dim);
        let prototypes = parallel::map(changed.len(), nanos, || Ok(()), build)?;
        changed
            .iter()
            .zip(prototypes)
            .for_each(|(&class, prototype)| weights.set(class, &prototype));
        Ok(TextClassifier {
            settings,
            labels,
            weights: Arc::new(weights),
            form: Form::Training(Kept::Hashed(counts)),
        })
    }
}
