//! A page of Markdown, and its fenced blocks.

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag};
use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

pub struct Page {
    /// From the top of the repository.
    pub path: PathBuf,
    pub text: String,
}

pub struct Block {
    /// The first word after the fence, and the others.
    pub language: String,
    pub remarks: Vec<String>,
    pub text: String,
    /// What lies between the fences.
    pub range: Range<usize>,
    /// That of a block in a list.
    indent: String,
}

impl Page {
    /// The README, and the pages of the book.
    pub fn all() -> Vec<Page> {
        let mut paths = vec![PathBuf::from("README.md")];
        let mut folders = vec![PathBuf::from("book/src")];
        while let Some(folder) = folders.pop() {
            for entry in fs::read_dir(repository().join(&folder)).unwrap().map(Result::unwrap) {
                let path = folder.join(entry.file_name());
                if entry.path().is_dir() {
                    folders.push(path);
                } else if path.extension().is_some_and(|extension| extension == "md") {
                    paths.push(path);
                }
            }
        }
        paths.sort();
        paths.into_iter().map(|path| Page { text: read(&repository().join(&path)).unwrap(), path }).collect()
    }

    pub fn events(&self) -> impl Iterator<Item = (Event<'_>, Range<usize>)> {
        Parser::new_ext(&self.text, Options::ENABLE_TABLES).into_offset_iter()
    }

    pub fn blocks(&self) -> Vec<Block> {
        let block = |(event, whole): (Event, Range<usize>)| {
            let Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(info))) = event else { return None };
            let fenced = &self.text[whole.clone()];
            let range = whole.start + fenced.find('\n')? + 1..whole.start + fenced.trim_end().rfind('\n')? + 1;
            let indent: String = self.text[range.end..].chars().take_while(|&it| it == ' ').collect();
            let lines = self.text[range.clone()].split_inclusive('\n');
            let text = lines.map(|line| line.strip_prefix(&indent).unwrap_or(line)).collect();
            let mut words = info.split_whitespace().map(str::to_owned);
            Some(Block { language: words.next().unwrap_or_default(), remarks: words.collect(), text, range, indent })
        };
        self.events().filter_map(block).collect()
    }

    /// Gives blocks new texts. They come in the order of the page.
    pub fn rewrite(&self, changes: impl DoubleEndedIterator<Item = (Block, String)>) {
        let mut text = self.text.clone();
        for (block, new) in changes.rev() {
            let indented = |line: &str| if line.is_empty() { "\n".into() } else { format!("{}{line}\n", block.indent) };
            text.replace_range(block.range.clone(), &new.lines().map(indented).collect::<String>());
        }
        if text != self.text {
            fs::write(repository().join(&self.path), text).unwrap();
        }
    }

    pub fn complaint(&self, at: usize, what: String) -> String {
        format!("{}:{}: {what}", self.path.display(), self.text[..at].matches('\n').count() + 1)
    }
}

impl Block {
    pub fn is_marked(&self, remark: &str) -> bool {
        self.remarks.iter().any(|it| it == remark)
    }

    /// The name of the file that it shows.
    pub fn file(&self) -> Option<&str> {
        self.remarks.iter().map(String::as_str).find(|it| it.contains('.'))
    }
}

/// A text, whichever line ends the checkout has given it.
pub fn read(path: &Path) -> std::io::Result<String> {
    Ok(fs::read_to_string(path)?.replace("\r\n", "\n"))
}
