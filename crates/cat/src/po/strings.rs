//! The C-style string literals of a PO file.

use crate::CatErrorKind;

/// Parses and concatenates the C-style string literals in `text`.
pub(super) fn unquote_string(text: &str) -> Result<String, CatErrorKind> {
    let mut string = String::new();
    let mut remainder = text.trim_ascii();
    while let Some(quoted_text) = remainder.strip_prefix('"') {
        remainder = quoted_text;
        loop {
            let offset = remainder.find(['"', '\\']).ok_or(CatErrorKind::UnterminatedString)?;
            string.push_str(&remainder[..offset]);
            let is_closing_quote = remainder[offset..].starts_with('"');
            remainder = &remainder[offset + 1..];
            if is_closing_quote {
                break;
            }
            string.push(parse_escape(&mut remainder).ok_or(CatErrorKind::InvalidEscape)?);
        }
        remainder = remainder.trim_ascii_start();
    }
    let is_complete = (remainder.is_empty() || remainder.starts_with('#')) && text.contains('"');
    if is_complete { Ok(string) } else { Err(CatErrorKind::ExpectedString) }
}

/// Pairs of the letter after a backslash and the character that it represents.
const ESCAPES: [(char, char); 9] = [
    ('n', '\n'),
    ('t', '\t'),
    ('r', '\r'),
    ('"', '"'),
    ('\\', '\\'),
    ('a', '\x07'),
    ('b', '\x08'),
    ('f', '\x0c'),
    ('v', '\x0b'),
];

/// Consumes the part of an escape sequence after the backslash: a letter, or an octal or hex code.
fn parse_escape(remainder: &mut &str) -> Option<char> {
    if let Some((_, unescaped_character)) =
        ESCAPES.iter().find(|(letter, _)| remainder.starts_with(*letter))
    {
        *remainder = &remainder[1..];
        return Some(*unescaped_character);
    }
    let (digits, radix, max_digit_count) =
        remainder.strip_prefix('x').map_or((*remainder, 8, 3), |digits| (digits, 16, 2));
    let digit_count = digits
        .chars()
        .take(max_digit_count)
        .take_while(|character| character.is_digit(radix))
        .count();
    *remainder = &digits[digit_count..];
    u8::from_str_radix(&digits[..digit_count], radix).ok().map(char::from)
}

pub(super) fn quote_string(text: &str) -> String {
    let escape_character = |character: char| {
        ESCAPES
            .iter()
            .find(|(_, unescaped_character)| *unescaped_character == character)
            .map_or(String::from(character), |(letter, _)| format!("\\{letter}"))
    };
    format!("\"{}\"", String::from_iter(text.chars().map(escape_character)))
}
