//! Reads text a line at a time, and numbers from it.

use super::files::{FileFault, Input};
use crate::ir::{Word, op};
use crate::limits;
use std::io::{BufRead, BufReader, Read};

const NO_BREAK_SPACE: &[u8] = "\u{A0}".as_bytes();
const CTRL_Z: u8 = 0x1A;

pub struct TextReader<'a> {
    input: Input<'a>,
    /// The current line with its `\n`, or several lines if they ended in a bare CR.
    line: Vec<u8>,
    at: usize,
    /// As much of the next line as had come when the input last had no more for the moment.
    coming: Vec<u8>,
    /// How many line ends have been passed.
    lines_passed: u64,
    /// Whether an editor may have saved it, with a byte-order mark, CRs or a Ctrl-Z.
    is_external: bool,
    is_started: bool,
    is_over: bool,
    /// A REAL that was followed at once by a comma and a digit, where the reader still stands.
    decimal_comma: Option<String>,
}

type Scanned<T> = Result<T, FileFault>;

impl<'a> TextReader<'a> {
    pub fn new(input: Input<'a>, is_external: bool) -> TextReader<'a> {
        TextReader {
            input,
            line: Vec::new(),
            at: 0,
            coming: Vec::new(),
            lines_passed: 0,
            is_external,
            is_started: false,
            is_over: false,
            decimal_comma: None,
        }
    }

    /// Whether the next look at the text would have to fetch more of it.
    pub fn is_drained(&self) -> bool {
        self.at == self.line.len() && !self.is_over
    }

    fn fetch_line(&mut self) -> Scanned<()> {
        // Only text with a byte-order mark is decoded. Other text is bytes, since a CHAR is a byte.
        if self.is_external && !self.is_started && encoding_rs::Encoding::for_bom(self.input.fill_buf()?).is_some() {
            let raw = std::mem::replace(&mut self.input, Box::new(std::io::empty()));
            self.input = Box::new(BufReader::new(encoding_rs_io::DecodeReaderBytes::new(raw)));
        }
        self.is_started = true;
        (&mut self.input).take(limits::LINE_BYTES - self.coming.len() as u64).read_until(b'\n', &mut self.coming)?;
        if self.coming.len() as u64 == limits::LINE_BYTES {
            return Err(FileFault::LongLine);
        }
        std::mem::swap(&mut self.line, &mut self.coming);
        self.coming.clear();
        (self.at, self.decimal_comma) = (0, None);
        self.is_over = self.line.pop_if(|last| *last == b'\n').is_none();
        if self.is_over && self.is_external {
            self.line.pop_if(|last| *last == CTRL_Z);
        }
        if !(self.is_over && self.line.is_empty()) {
            if self.is_external {
                self.line.pop_if(|last| *last == b'\r');
                self.line.iter_mut().filter(|byte| **byte == b'\r').for_each(|byte| *byte = b'\n');
            }
            self.line.push(b'\n');
        }
        Ok(())
    }

    /// The rest of the line with its `\n`, and nothing at the end of the text.
    #[inline]
    pub fn upcoming(&mut self) -> Scanned<&[u8]> {
        if self.is_drained() {
            self.fetch_line()?;
        }
        Ok(&self.line[self.at..])
    }

    /// At most so many of the characters before the end of the line, as far as they have been fetched.
    pub fn rest_of_line(&self, most: usize) -> &[u8] {
        let rest = &self.line[self.at..];
        &rest[..rest.iter().take(most).take_while(|&&byte| byte != b'\n').count()]
    }

    /// Moves on over some of those.
    pub fn pass(&mut self, count: usize) {
        (self.at, self.decimal_comma) = (self.at + count, None);
    }

    pub fn peek(&mut self) -> Scanned<Option<u8>> {
        Ok(self.upcoming()?.first().copied())
    }

    pub fn next(&mut self) -> Scanned<Option<u8>> {
        let byte = self.peek()?;
        self.at += usize::from(byte.is_some());
        self.lines_passed += u64::from(byte == Some(b'\n'));
        self.decimal_comma = None;
        Ok(byte)
    }

    /// READLN. At the end of the text it does nothing, since old programs close with one to wait for a key.
    pub fn skip_line(&mut self) -> Scanned<()> {
        self.refuse_decimal_comma()?;
        while self.next()?.is_some_and(|byte| byte != b'\n') {}
        Ok(())
    }

    /// `3,14` may be two values for a program that reads the comma; for one that does not, it is a mistake.
    pub fn refuse_decimal_comma(&mut self) -> Scanned<()> {
        self.decimal_comma
            .take()
            .map_or(Ok(()), |found| Err(FileFault::DecimalComma { found, line: self.lines_passed + 1 }))
    }

    /// Passes blanks and line ends, and gives the rest of the line, where `wanted` should start.
    fn start_of(&mut self, wanted: &'static str) -> Scanned<&[u8]> {
        self.refuse_decimal_comma()?;
        loop {
            self.at += self.upcoming()?.iter().take_while(|&&byte| byte == b' ').count();
            match self.peek()? {
                None => return Err(FileFault::EndOfFile(wanted)),
                Some(b' ' | b'\t' | b'\n' | b'\x0C') => _ = self.next()?,
                Some(_) if self.line[self.at..].starts_with(NO_BREAK_SPACE) => self.at += NO_BREAK_SPACE.len(),
                Some(_) => return Ok(&self.line[self.at..]),
            }
        }
    }

    /// The word that the reader stands in, for a message.
    fn word(&self) -> String {
        let start = self.line[..self.at].iter().rev().take(20).take_while(|byte| !byte.is_ascii_whitespace()).count();
        let word = self.line[self.at - start..].iter().take(40).take_while(|byte| !byte.is_ascii_whitespace());
        String::from_utf8_lossy(&word.copied().collect::<Vec<u8>>()).escape_debug().to_string()
    }

    fn take_number<T: std::str::FromStr>(
        &mut self,
        length: usize,
        wanted: &'static str,
        fits: impl Fn(&T) -> bool,
    ) -> Scanned<T> {
        let text = &self.line[self.at..self.at + length];
        let (line, is_number) = (self.lines_passed + 1, text.last().is_some_and(u8::is_ascii_digit));
        let Some(number) = str::from_utf8(text).ok().and_then(|text| text.parse().ok()).filter(fits) else {
            let found = self.word();
            return Err(if is_number {
                FileFault::TooLarge { wanted, found, line }
            } else {
                FileFault::NotANumber { wanted, found, line }
            });
        };
        self.at += length;
        Ok(number)
    }

    pub fn integer(&mut self) -> Scanned<Word> {
        let rest = self.start_of("an INTEGER")?;
        let length = signed_digits(rest);
        // Most have no sign, and too few digits to overflow.
        if (1..=18).contains(&length) && rest[0].is_ascii_digit() {
            let value = rest[..length].iter().fold(0, |value, digit| 10 * value + Word::from(digit - b'0'));
            self.at += length;
            return Ok(value);
        }
        self.take_number(length, "an INTEGER", |_| true)
    }

    pub fn real(&mut self) -> Scanned<Word> {
        let rest = self.start_of("a REAL")?;
        let mut length = signed_digits(rest);
        // A point needs a digit before it too, or what an INTEGER leaves of `3.5` would pass for a number.
        if rest[length] == b'.'
            && rest[..length].last().is_some_and(u8::is_ascii_digit)
            && rest[length + 1].is_ascii_digit()
        {
            length += 1 + digits(&rest[length + 1..]);
        }
        if matches!(rest[length], b'e' | b'E') && length > 0 {
            let exponent = signed_digits(&rest[length + 1..]);
            length += if rest[length + exponent].is_ascii_digit() { 1 + exponent } else { 0 };
        }
        let has_comma = rest[length] == b',' && rest[length + 1].is_ascii_digit();
        let value = self.take_number(length, "a REAL", |real: &f64| real.is_finite())?;
        self.decimal_comma = has_comma.then(|| self.word());
        Ok(op::from_real(value))
    }
}

fn digits(text: &[u8]) -> usize {
    text.iter().take_while(|byte| byte.is_ascii_digit()).count()
}

fn signed_digits(text: &[u8]) -> usize {
    let sign = usize::from(matches!(text.first(), Some(b'+' | b'-')));
    sign + digits(&text[sign..])
}
