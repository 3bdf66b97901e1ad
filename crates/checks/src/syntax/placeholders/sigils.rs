//! Placeholders that consist of a sigil and a name or a number: Qt, Chrome, Drupal, Laravel,
//! Symfony and shell variables.
//!
//! Prose can look like most of them. With `is_strict`, a parser accepts only the contexts that
//! justify inferring its style from a source.

use super::{Argument, Cursor, Placeholder, Style, Token};
use crate::syntax::cursor::is_identifier_character;

/// Parses Qt's `%1` to `%99`, `%L1`, `%n` or `%Ln`.
pub(super) fn parse_qt<'a>(cursor: &mut Cursor<'a>, is_strict: bool) -> Option<Token<'a>> {
    let follows_digit = cursor.is_preceded_by(|character| character.is_ascii_digit());
    cursor.require("%")?;
    cursor.consume("L");
    let start = cursor.offset;
    if cursor.consume_one_of("123456789n")? != 'n' && !is_strict {
        cursor.consume_one_of("0123456789");
    }
    if is_strict && (follows_digit || cursor.is_followed_by(is_identifier_character)) {
        return None;
    }
    Some(Token::from_name(Style::Qt, cursor.slice_from(start)))
}

/// Parses `$1` to `$9`, or the escape `$$`. A price such as `$1.50` or `$15` is not a placeholder.
pub(super) fn parse_dollar_number<'a>(cursor: &mut Cursor<'a>) -> Option<Token<'a>> {
    cursor.require("$")?;
    if cursor.consume("$") {
        return Some(Token::Escape(Style::DollarNumber));
    }
    let index = cursor.consume_one_of("123456789")?.to_digit(10)? as usize;
    let mut lookahead = *cursor;
    lookahead.consume_one_of(".,");
    let placeholder = Placeholder::new(Style::DollarNumber, Argument::Index(index));
    lookahead.consume_digits().is_empty().then_some(Token::Placeholder(placeholder))
}

/// Parses `$NAME$`, `%name%` or `%%name%%`.
pub(super) fn parse_enclosed_name<'a>(
    cursor: &mut Cursor<'a>,
    style: Style,
    is_strict: bool,
) -> Option<Token<'a>> {
    let sigil = ["$", "%%", "%"].into_iter().find(|sigil| cursor.consume(sigil))?;
    let name = cursor.consume_identifier();
    cursor.require(sigil)?;
    // `%dx%d` and `%lld%%` are `printf` directives.
    let is_plausible = name.len() >= 3
        && name.starts_with(char::is_alphabetic)
        && !cursor.is_followed_by(|next| is_identifier_character(next) || "%@(".contains(next));
    let is_name = name.contains(char::is_alphabetic) && (is_plausible || !is_strict);
    is_name.then(|| Token::from_name(style, name))
}

/// Parses `#NAME#` or `__NAME__`.
pub(super) fn parse_uppercase_name<'a>(cursor: &mut Cursor<'a>) -> Option<Token<'a>> {
    let delimiter = if cursor.consume("#") { "#" } else { cursor.require("__").map(|()| "__")? };
    let name = cursor.consume_through(delimiter)?;
    let is_name = name.len() >= 2
        && name.starts_with(char::is_uppercase)
        && name.chars().all(|next| next.is_uppercase() || next.is_ascii_digit() || next == '_');
    is_name.then(|| Token::from_name(Style::UppercaseEnclosed, name))
}

/// Parses `%name`, `$name`, `@name`, `!name` or `:name`.
pub(super) fn parse_prefixed_name<'a>(
    cursor: &mut Cursor<'a>,
    style: Style,
    is_strict: bool,
) -> Option<Token<'a>> {
    let is_punctuation = matches!(style, Style::BangName | Style::ColonName);
    let follows_word = cursor.is_preceded_by(|last| match is_punctuation {
        true => !last.is_whitespace() && !"\"'(“‘«>".contains(last),
        false => last.is_alphanumeric() || "%#$".contains(last),
    });
    cursor.consume_one_of("%$@!:")?;
    let name = cursor.consume_identifier();
    let is_plausible = !follows_word
        && (!is_punctuation && style != Style::AtName || name.starts_with(char::is_lowercase))
        // "@mention" is an English verb.
        && !name.starts_with("mention");
    let is_name = name.len() >= 2 && name.starts_with(char::is_alphabetic);
    (is_name && (is_plausible || !is_strict)).then(|| Token::from_name(style, name))
}

/// Parses a reference to a DTD entity, such as `&brandShortName;` or `&app.name;`.
pub(super) fn parse_named_entity<'a>(cursor: &mut Cursor<'a>) -> Option<Token<'a>> {
    cursor.require("&")?;
    let name = cursor.consume_while(|next| is_identifier_character(next) || next == '.');
    cursor.require(";")?;
    let is_custom = name.starts_with(char::is_lowercase)
        && name.len() > 4
        && name.contains(|character: char| character.is_uppercase() || character == '.');
    is_custom.then(|| Token::from_name(Style::Entity, name))
}
