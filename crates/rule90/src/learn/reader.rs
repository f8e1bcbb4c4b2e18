//! Text from a file or a pipe, a piece at a time.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use crate::{Error, Result};

/// A line is held whole, so one that never ends has to be refused.
const MAX_LINE_MB: usize = 1024;

/// Reads UTF-8, or UTF-16 with a byte-order mark. Every kind of line ending becomes `\n`.
pub struct TextReader {
    source: BufReader<Box<dyn Read>>,
    path: PathBuf,
    /// Gone once the source has ended.
    decoder: Option<encoding_rs::Decoder>,
    line: usize,
    after_return: bool,
    /// The start of a line whose end has not come.
    unfinished: String,
}

impl TextReader {
    /// Opens a file.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let file = File::open(path).map_err(|cause| Error::Io { path: path.into(), cause })?;
        Ok(Self::new(file, path))
    }

    /// Reads from `source`, which errors call `name`.
    pub fn new(source: impl Read + 'static, name: impl Into<PathBuf>) -> Self {
        Self {
            source: BufReader::with_capacity(1 << 18, Box::new(source)),
            path: name.into(),
            decoder: Some(encoding_rs::UTF_8.new_decoder()),
            line: 1,
            after_return: false,
            unfinished: String::new(),
        }
    }

    /// What has arrived since the last call, or `None` at the end.
    pub(super) fn piece(&mut self) -> Result<Option<String>> {
        let Some(decoder) = &mut self.decoder else { return Ok(None) };
        let bytes = self.source.fill_buf();
        let bytes = bytes.map_err(|cause| Error::Io { path: self.path.clone(), cause })?;
        let (mut text, last) = (String::with_capacity(3 * bytes.len() + 16), bytes.is_empty());
        let (_, read, malformed) = decoder.decode_to_string(bytes, &mut text, last);
        self.source.consume(read);

        if !text.is_empty() {
            let after_return = std::mem::replace(&mut self.after_return, text.ends_with('\r'));
            if after_return && text.starts_with('\n') {
                text.remove(0);
            }
            if text.contains('\r') {
                text = text.replace("\r\n", "\n").replace('\r', "\n");
            }
        }
        let fault = text.find(if malformed { char::REPLACEMENT_CHARACTER } else { '\0' });
        self.line += text[..fault.unwrap_or(text.len())].matches('\n').count();
        if fault.is_some() {
            let (line, encoding) = (self.line, decoder.encoding().name());
            let error = invalid!("line {line} is not {encoding} text: save the file as UTF-8");
            return Err(error.in_file(&self.path));
        }
        self.decoder.take_if(|_| last);
        Ok(Some(text))
    }

    /// The next whole lines, as many as have arrived, or `None` at the end.
    pub fn lines(&mut self) -> Result<Option<String>> {
        while let Some(piece) = self.piece()? {
            let Some(end) = piece.rfind('\n') else {
                append(&mut self.unfinished, &piece)?;
                if self.unfinished.len() > MAX_LINE_MB << 20 {
                    let fault = invalid!("line {} is longer than {MAX_LINE_MB} MB", self.line);
                    return Err(fault.in_file(&self.path));
                }
                continue;
            };
            append(&mut self.unfinished, &piece[..=end])?;
            return Ok(Some(std::mem::replace(&mut self.unfinished, piece[end + 1..].into())));
        }
        Ok(Some(std::mem::take(&mut self.unfinished)).filter(|rest| !rest.is_empty()))
    }
}

/// `text += more`, or an error where there is no memory for it.
pub(super) fn append(text: &mut String, more: &str) -> Result<()> {
    let refused = Error::OutOfMemory((text.len() + more.len()) as u128);
    text.try_reserve(more.len()).map_err(|_| refused)?;
    *text += more;
    Ok(())
}
