//! What a point has printed, kept in a fixed space: enough to tell whether, and mostly where, two outputs differ.

use std::io::{self, Write};
use xxhash_rust::xxh3::Xxh3;

const KEPT_BYTES: usize = 4096;

#[derive(Debug, Default)]
pub struct Output {
    pub digest: u128,
    pub beginning: Vec<u8>,
}

/// Takes the place of standard output.
#[derive(Default)]
pub struct Printed {
    digest: Xxh3,
    beginning: Vec<u8>,
}

impl Printed {
    pub fn finish(self) -> Output {
        Output { digest: self.digest.digest128(), beginning: self.beginning }
    }
}

impl Write for Printed {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.digest.update(bytes);
        self.beginning.extend(bytes.iter().take(KEPT_BYTES - self.beginning.len()));
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Output {
    /// All of it, if it is one line of at most so many characters.
    pub fn as_line(&self, most: usize) -> Option<String> {
        let text = String::from_utf8_lossy(&self.beginning);
        let line = Vec::from_iter(text.split_whitespace()).join(" ");
        (self.beginning.len() < KEPT_BYTES && !text.trim().contains('\n') && line.chars().count() <= most)
            .then_some(line)
    }

    /// The number of the first line in which two differ, and that line of each; if it has been kept.
    pub fn difference(&self, other: &Output) -> Option<(usize, [String; 2])> {
        let lines =
            |output: &Output| Vec::from_iter(String::from_utf8_lossy(&output.beginning).split('\n').map(str::to_owned));
        let texts = [lines(self), lines(other)];
        let line = (0..texts[0].len().max(texts[1].len())).find(|&line| texts[0].get(line) != texts[1].get(line))?;
        Some((line + 1, texts.map(|text| text.get(line).cloned().unwrap_or_default())))
    }
}
