//! Rejects the input on which `fluent-syntax` would overflow the stack or panic.

use crate::{ResourceError, ResourceFormat, error::check_limit, lines::LineIndex};

/// The parser recurses at each `{` and `(`. Their number in an entry bounds its depth.
const MAX_BRACKET_COUNT: usize = 128;

pub(super) fn check_input(text: &str, lines: &LineIndex) -> Result<(), ResourceError> {
    // Fluent does not end a line at a lone CR, so its lines would differ from those checked here.
    let mut offsets = text.match_indices('\r').map(|(offset, _)| offset);
    if let Some(offset) = offsets.find(|&offset| !text[offset..].starts_with("\r\n")) {
        let message = "the line ends in CR; Fluent needs LF or CRLF";
        return Err(ResourceError::syntax(
            ResourceFormat::Fluent,
            lines.find_line(offset),
            message,
        ));
    }
    let mut bracket_count = 0;
    for (line, text) in lines.iter().filter(|(_, text)| !text.starts_with('#')) {
        if is_entry_start(text) {
            bracket_count = 0;
        }
        bracket_count += text.bytes().filter(|byte| b"{(".contains(byte)).count();
        check_limit(
            "the number of `{` and `(` in a message",
            bracket_count,
            MAX_BRACKET_COUNT,
            line,
        )?;
        if has_truncated_escape(text) {
            let message = "`\\u` must be followed by four hexadecimal digits, and `\\U` by six";
            return Err(ResourceError::syntax(ResourceFormat::Fluent, line, message));
        }
    }
    Ok(())
}

/// Whether `line` starts with `identifier =`, which ends any open placeable.
fn is_entry_start(line: &str) -> bool {
    let suffix = line.trim_start_matches(is_identifier_character);
    suffix.len() < line.len() && suffix.trim_start_matches(' ').starts_with('=')
}

pub(super) fn is_identifier_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '-' | '_')
}

/// Whether a string literal may have a Unicode escape that a non-ASCII character interrupts. The
/// parser slices that character in half for its error message.
fn has_truncated_escape(line: &str) -> bool {
    let Some((_, literal)) = line.split_once('"') else { return false };
    literal.split('\\').skip(1).any(|escape| {
        let digit_count = match escape.bytes().next() {
            Some(b'u') => 4,
            Some(b'U') => 6,
            _ => return false,
        };
        let mut digits = escape.bytes().skip(1).take(digit_count);
        digits.find(|byte| !byte.is_ascii_hexdigit()).is_some_and(|byte| !byte.is_ascii())
    })
}
