//! The backslash escapes that Android, Apple and Java have in common.

use std::str::Chars;

/// A `\u` that is not followed by four hexadecimal digits, or that is half of a surrogate pair.
pub(super) struct InvalidUnicodeEscape;

impl InvalidUnicodeEscape {
    pub const MESSAGE: &str =
        "`\\u` must be followed by the four hexadecimal digits of a character";
}

/// Reads the digits after `\u`, and a second escape if the first is a high surrogate.
pub(super) fn read_unicode_escape(characters: &mut Chars) -> Result<char, InvalidUnicodeEscape> {
    let (first_unit, mut remainder) = split_code_unit(characters.as_str())?;
    let mut second_unit = None;
    if (0xD800..0xDC00).contains(&first_unit) {
        let digits = remainder.strip_prefix("\\u").or_else(|| remainder.strip_prefix("\\U"));
        let (unit, after_pair) = split_code_unit(digits.ok_or(InvalidUnicodeEscape)?)?;
        second_unit = Some(unit);
        remainder = after_pair;
    }
    *characters = remainder.chars();
    let mut decoded = char::decode_utf16([first_unit].into_iter().chain(second_unit));
    decoded.next().and_then(Result::ok).ok_or(InvalidUnicodeEscape)
}

fn split_code_unit(text: &str) -> Result<(u16, &str), InvalidUnicodeEscape> {
    match text.split_at_checked(4) {
        Some((digits, remainder)) if !digits.starts_with('+') => {
            Ok((u16::from_str_radix(digits, 16).map_err(|_| InvalidUnicodeEscape)?, remainder))
        }
        _ => Err(InvalidUnicodeEscape),
    }
}

/// Reads the escape after a backslash. An unknown escape stands for its character.
pub(super) fn read_escape(characters: &mut Chars) -> Result<Option<char>, InvalidUnicodeEscape> {
    Ok(match characters.next() {
        Some('n') => Some('\n'),
        Some('r') => Some('\r'),
        Some('t') => Some('\t'),
        Some('u') => Some(read_unicode_escape(characters)?),
        character => character,
    })
}
