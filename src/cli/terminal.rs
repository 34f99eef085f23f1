//! Where a Windows console differs from other terminals.

use encoding_rs::{Decoder, UTF_8};
use std::io::{self, Write};

/// Whether a terminal takes the codes for colours. A console has to be told to, which asking does.
pub fn knows_colours() -> bool {
    !cfg!(windows) || console::colors_enabled() | console::colors_enabled_stderr()
}

/// Standard output, which is a terminal, for a program that may write any bytes.
pub fn output() -> Box<dyn Write + Send> {
    if cfg!(windows) { Box::new(OnlyText::new(io::stdout())) } else { Box::new(io::stdout()) }
}

/// Puts U+FFFD in place of what is not UTF-8, which a console refuses.
struct OnlyText<W> {
    stream: W,
    decoder: Decoder,
}

impl<W> OnlyText<W> {
    fn new(stream: W) -> OnlyText<W> {
        OnlyText { stream, decoder: UTF_8.new_decoder_without_bom_handling() }
    }
}

impl<W: Write> Write for OnlyText<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut text = String::with_capacity(self.decoder.max_utf8_buffer_length(bytes.len()).expect("it is small"));
        let (_, taken, _) = self.decoder.decode_to_string(bytes, &mut text, false);
        self.stream.write_all(text.as_bytes()).map(|()| taken)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.stream.flush()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_letter_may_come_in_pieces_and_a_stray_byte_is_replaced() {
        let mut text = OnlyText::new(Vec::new());
        [&b"caf\xC3"[..], b"\xA9 \xC8", b"!"].into_iter().for_each(|bytes| text.write_all(bytes).unwrap());
        assert_eq!(text.stream, "café \u{FFFD}!".as_bytes());
    }
}
