//! Detects characters that result from a wrong encoding.

use std::ops::Range;

use editcast_record::{Finding, Flag};
use encoding_rs::WINDOWS_1252;

use crate::prose::{ProsePair, quote_excerpt};

/// Returns the end of the UTF-8 sequence that starts `text` if its bytes were decoded as
/// Windows-1252, with the character that they encode.
fn decode_mojibake(text: &str) -> Option<(usize, char)> {
    let byte_count = match text.chars().next()? {
        'Â'..='Å' | 'Î'..='Ñ' | '×'..='Ù' => 2,
        'à'..='í' | 'ï' => 3,
        'ð' => 4,
        _ => return None,
    };
    let (offset, last_character) = text.char_indices().nth(byte_count - 1)?;
    let end = offset + last_character.len_utf8();
    if text[..end].contains(|character: char| character.is_ascii()) {
        return None;
    }
    let (bytes, _, _) = WINDOWS_1252.encode(&text[..end]);
    let character = str::from_utf8(&bytes).ok()?.parse().ok()?;
    // In correct text, punctuation may follow an accented letter: "IRMÃ”", "café\u{a0}»".
    let is_punctuation = |mark: char| "\u{a0}\u{ad}«»‘’“”…–—®™".contains(mark);
    let is_plausible_text = text[..end].chars().skip(1).all(is_punctuation)
        && !text.starts_with(['Â', 'â'])
        || byte_count == 3 && text[..end].contains(['š', 'ž']) && !text.starts_with('â');
    (!is_plausible_text).then_some((end, character))
}

fn create_finding(message: String, span: Range<usize>) -> Finding {
    Finding::error(Flag::Artifacts, message).with_mt_span(span)
}

/// Reports the first replacement character, control character or mojibake that the source lacks.
pub(crate) fn check_characters(pair: &ProsePair) -> Option<Finding> {
    let source = pair.source.original;
    let mt = pair.mt.original;
    // The first byte of every suspicious character is one of these.
    if !mt
        .bytes()
        .fold(false, |found, byte| found | matches!(byte, 0..=0x1f | 0x7f | 0xc2 | 0xc3 | 0xef))
    {
        return None;
    }
    let is_suspicious = |character: char| matches!(character, '\0'..='\u{8}' | '\u{e}'..='\u{1f}' | '\u{7f}'..='\u{9f}' | 'Â'..='ð' | '\u{fffd}');
    let finding = mt.match_indices(is_suspicious).find_map(|(offset, character)| {
        let span = offset..offset + character.len();
        match character.chars().next()? {
            '\u{fffd}' => Some(create_finding(
                "replacement character U+FFFD: text was lost in decoding".into(),
                span,
            )),
            control if control.is_control() => Some(create_finding(
                format!("control character U+{:04X}", u32::from(control)),
                span,
            )),
            _ => {
                let (length, decoded) = decode_mojibake(&mt[offset..])?;
                let span = offset..offset + length;
                let message = format!(
                    "{} is the UTF-8 of \"{decoded}\" decoded as Windows-1252",
                    quote_excerpt(&mt[span.clone()])
                );
                Some(create_finding(message, span))
            }
        }
    })?;
    (!source.contains(&mt[finding.mt_span.clone()?])).then_some(finding)
}
