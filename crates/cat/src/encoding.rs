//! Lossless conversion between a file's encoding and UTF-8.

use std::io::{self, BufRead, BufReader, Cursor, Read, Write};

use encoding_rs::{
    Decoder, DecoderResult, Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_874, WINDOWS_1252,
    WINDOWS_1254,
};

use crate::CatErrorKind;

pub(crate) type Utf8Reader<'a> = Box<dyn BufRead + Send + 'a>;

/// The number of bytes inspected to detect the encoding. Covers a PO header after a long author
/// list.
const HEAD_BYTES: usize = 1 << 16;
const BUFFER_BYTES: usize = 1 << 16;

/// The characters of an encoding that a file may contain as bytes.
///
/// `encoding_rs` follows the WHATWG standard, which maps labels such as US-ASCII and ISO-8859-1 to
/// Windows supersets. XML parsers and gettext do not, so they would misread the extra characters.
#[derive(Clone, Copy)]
enum Repertoire {
    Full,
    Ascii,
    /// Without bytes 0x80 to 0x9F, which are control codes in ISO 8859.
    WithoutC1,
}

impl Repertoire {
    fn from_label(label: &str, encoding: &'static Encoding) -> Self {
        let label = label.trim().to_ascii_lowercase();
        let is_windows_encoding = [WINDOWS_874, WINDOWS_1252, WINDOWS_1254].contains(&encoding);
        let is_windows_label =
            ["874", "1252", "1254"].iter().any(|code_page| label.ends_with(code_page));
        if ["ascii", "us-ascii", "ansi_x3.4-1968"].contains(&label.as_str()) {
            Self::Ascii
        } else if is_windows_encoding && !is_windows_label {
            Self::WithoutC1
        } else {
            Self::Full
        }
    }
}

/// A file's character encoding.
#[derive(Clone, Copy)]
pub(crate) struct FileEncoding {
    encoding: &'static Encoding,
    repertoire: Repertoire,
    has_bom: bool,
}

/// Decodes `head` lossily, which suffices to search it for ASCII strings.
pub(crate) fn decode_preview(head: &[u8]) -> String {
    UTF_8.decode(head).0.into_owned()
}

/// Finds the encoding label in an XML declaration or a PO header.
fn find_declared_label(head: &str) -> Option<&str> {
    let remainder = match head.trim_start().strip_prefix("<?xml") {
        Some(remainder) => remainder.split_once("?>")?.0.split_once("encoding")?.1,
        None if head.trim_start().starts_with('<') => return None,
        None => head.split_once("\"Content-Type:")?.1.split_once("charset")?.1,
    };
    remainder.trim_start_matches(['=', ' ', '"', '\'']).split(['"', '\'', '\\']).next()
}

impl FileEncoding {
    pub fn from_label(label: &str) -> Self {
        // A declaration that is readable as ASCII cannot be UTF-16, even if its label is.
        let encoding =
            Encoding::for_label(label.as_bytes()).map_or(UTF_8, Encoding::output_encoding);
        Self { encoding, repertoire: Repertoire::from_label(label, encoding), has_bom: false }
    }

    /// Returns a label for which [`Self::from_label`] gives the same set of characters.
    pub fn get_label(self) -> &'static str {
        match self.repertoire {
            Repertoire::Full => self.encoding.name(),
            Repertoire::Ascii => "us-ascii",
            Repertoire::WithoutC1 if self.encoding == WINDOWS_874 => "iso-8859-11",
            Repertoire::WithoutC1 if self.encoding == WINDOWS_1254 => "iso-8859-9",
            Repertoire::WithoutC1 => "iso-8859-1",
        }
    }

    /// Returns an error if `text` has a character outside the encoding. Unlike XML, PO has no
    /// escape for one.
    pub fn check_text(self, text: &str) -> Result<(), CatErrorKind> {
        let character = text.chars().find(|&character| !self.can_encode(character));
        character.map_or(Ok(()), |character| Err(CatErrorKind::UnencodableCharacter(character)))
    }
}

/// A file that is being decoded to UTF-8.
pub(crate) struct DecodedStream<'a> {
    pub reader: Utf8Reader<'a>,
    pub encoding: FileEncoding,
    /// The first [`HEAD_BYTES`], decoded lossily.
    pub preview: String,
}

/// Detects the encoding of `bytes` from the BOM or the declaration, and starts decoding.
pub(crate) fn decode_stream<'a>(mut bytes: impl Read + Send + 'a) -> io::Result<DecodedStream<'a>> {
    let mut head = Vec::new();
    bytes.by_ref().take(HEAD_BYTES as u64).read_to_end(&mut head)?;
    let preview = decode_preview(&head);
    let file_encoding = match Encoding::for_bom(&head) {
        Some((encoding, bom_length)) => {
            head.drain(..bom_length);
            FileEncoding { encoding, repertoire: Repertoire::Full, has_bom: true }
        }
        None => FileEncoding::from_label(find_declared_label(&preview).unwrap_or_default()),
    };
    let encoding = file_encoding.encoding;
    let bytes = BufReader::with_capacity(BUFFER_BYTES, Cursor::new(head).chain(bytes));
    let reader: Utf8Reader = if encoding == UTF_8 {
        Box::new(bytes)
    } else {
        let decoder = Some(encoding.new_decoder_without_bom_handling());
        Box::new(BufReader::with_capacity(
            BUFFER_BYTES,
            StrictDecoder { bytes, decoder, is_malformed: false },
        ))
    };
    Ok(DecodedStream { reader, encoding: file_encoding, preview })
}

/// Returns an error on a malformed byte sequence. A lossy decoder would substitute U+FFFD, which
/// would then be written back to the file.
struct StrictDecoder<R> {
    bytes: R,
    decoder: Option<Decoder>,
    is_malformed: bool,
}

impl<R: BufRead> Read for StrictDecoder<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(decoder) = &mut self.decoder {
            if self.is_malformed {
                return Err(io::Error::other(format!("not valid {}", decoder.encoding().name())));
            }
            let bytes = self.bytes.fill_buf()?;
            let is_last = bytes.is_empty();
            let (result, read_bytes, written_bytes) =
                decoder.decode_to_utf8_without_replacement(bytes, buffer, is_last);
            self.bytes.consume(read_bytes);
            self.is_malformed = matches!(result, DecoderResult::Malformed(..));
            if is_last && result == DecoderResult::InputEmpty {
                self.decoder = None;
            }
            if written_bytes > 0 {
                return Ok(written_bytes);
            }
        }
        Ok(0)
    }
}

impl FileEncoding {
    /// Writes the BOM, if any. Returns an error if the encoding does not round-trip.
    pub fn write_preamble(self, output: &mut dyn Write) -> io::Result<()> {
        // Multi-byte encodings such as Shift JIS have two byte sequences for some characters.
        if ![UTF_8, UTF_16LE, UTF_16BE].contains(&self.encoding) && !self.encoding.is_single_byte()
        {
            let name = self.encoding.name();
            return Err(io::Error::other(format!(
                "a file in {name} cannot be written back unchanged; save it as UTF-8"
            )));
        }
        self.write(if self.has_bom { "\u{feff}" } else { "" }, output)
    }

    pub fn write(self, text: &str, output: &mut dyn Write) -> io::Result<()> {
        let encode_utf16 =
            |to_bytes: fn(u16) -> [u8; 2]| Vec::from_iter(text.encode_utf16().flat_map(to_bytes));
        match self.encoding {
            encoding if encoding == UTF_16LE => output.write_all(&encode_utf16(u16::to_le_bytes)),
            encoding if encoding == UTF_16BE => output.write_all(&encode_utf16(u16::to_be_bytes)),
            encoding => output.write_all(&encoding.encode(text).0),
        }
    }

    pub fn can_encode(self, character: char) -> bool {
        let mut buffer = [0; 4];
        let (bytes, _, is_unmappable) = self.encoding.encode(character.encode_utf8(&mut buffer));
        match self.repertoire {
            Repertoire::Full => !is_unmappable,
            Repertoire::Ascii => character.is_ascii(),
            Repertoire::WithoutC1 => !is_unmappable && !(0x80..=0x9f).contains(&bytes[0]),
        }
    }
}
