//! Placeholders in single braces: Python's `str.format`, .NET composite formatting,
//! `java.text.MessageFormat` and ICU's simple arguments.

use super::{Argument, Cursor, FaultKind, Placeholder, ScanState, Style, Token};
use crate::syntax::icu::{SIMPLE_TYPES, consume_quote};

/// A grammar for single braces.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum BraceDialect {
    Python,
    Dotnet,
    Java,
    Icu,
    /// The fields of all dialects, without their escapes.
    Generic,
}

/// Parses a token at a brace, an apostrophe or a `|`.
pub(super) fn parse_brace_token<'a>(
    cursor: &mut Cursor<'a>,
    dialect: BraceDialect,
    state: &mut ScanState,
) -> Option<Token<'a>> {
    let is_in_choice = state.open_choice_count > 0;
    match (dialect, cursor.peek()?) {
        (BraceDialect::Python | BraceDialect::Dotnet, _)
            if cursor.consume("{{") || cursor.consume("}}") =>
        {
            Some(Token::Escape(Style::Brace))
        }
        (BraceDialect::Java, '\'') => parse_java_quote(cursor),
        (BraceDialect::Icu, '\'') => {
            consume_quote(cursor, false).then_some(Token::Escape(Style::Brace))
        }
        (_, '|') if is_in_choice => {
            cursor.require("|")?;
            parse_choice_limit(cursor).map(|()| Token::Directive(Style::Brace))
        }
        (_, '}') if is_in_choice => {
            state.open_choice_count -= 1;
            cursor.require("}").map(|()| Token::Directive(Style::Brace))
        }
        _ => match cursor.try_parse(|cursor| parse_field(cursor, dialect, state)) {
            Some(placeholder) => Some(Token::Placeholder(placeholder)),
            None => cursor.consume_one_of("{}").map(|_| Token::Fault(FaultKind::StrayBrace)),
        },
    }
}

/// In `java.text.MessageFormat`, every single apostrophe starts a quotation that ends at the next
/// one or at the end of the pattern.
fn parse_java_quote<'a>(cursor: &mut Cursor<'a>) -> Option<Token<'a>> {
    if cursor.consume("''") {
        return Some(Token::Escape(Style::Brace));
    }
    cursor.require("'")?;
    let mut lookahead = *cursor;
    while !lookahead.consume_while(|character| character != '\'').is_empty()
        || lookahead.consume("''")
    {}
    let quoted = lookahead.slice_from(cursor.offset);
    if !quoted.contains(['{', '}']) {
        if lookahead.consume("'") {
            *cursor = lookahead;
        }
        return Some(Token::Fault(FaultKind::LoneApostrophe));
    }
    let starts_with_digit = |field: &str| field.starts_with(|first: char| first.is_ascii_digit());
    if quoted.split('{').skip(1).any(starts_with_digit) {
        // The placeholder is still scanned, so that it is not also reported as missing.
        return Some(Token::Fault(FaultKind::QuotedPlaceholder));
    }
    lookahead.consume("'");
    *cursor = lookahead;
    Some(Token::Escape(Style::Brace))
}

/// Parses the limit of one `ChoiceFormat` option, such as `1#` or `1<`.
fn parse_choice_limit(cursor: &mut Cursor) -> Option<()> {
    cursor.consume_while(|character| character.is_ascii_digit() || " -.∞".contains(character));
    cursor.consume_one_of("#<≤").map(|_| ())
}

fn parse_field<'a>(
    cursor: &mut Cursor<'a>,
    dialect: BraceDialect,
    state: &mut ScanState,
) -> Option<Placeholder<'a>> {
    use BraceDialect::{Dotnet, Generic, Icu, Java, Python};
    cursor.require("{")?;
    if matches!(dialect, Icu | Generic) {
        cursor.skip_whitespace();
    }
    let name = match dialect {
        Dotnet | Java => Some(cursor.consume_digits()).filter(|digits| !digits.is_empty())?,
        _ => cursor.consume_while(|next| next.is_alphanumeric() || "_.-[]".contains(next)),
    };
    // `{...}` and `{ }` are text.
    if !name.contains(char::is_alphanumeric) && !cursor.is_preceded_by(|last| last == '{') {
        return None;
    }
    if !matches!(dialect, Python | Java) {
        cursor.skip_whitespace();
    }
    let argument = match name.parse() {
        Ok(index) => Argument::Index(index),
        Err(_) if name.is_empty() => Argument::Index(state.next_brace_index),
        Err(_) => Argument::Name(name),
    };
    let mut placeholder = Placeholder::new(Style::Brace, argument);
    let format_start = cursor.offset;
    match (dialect, cursor.peek()?) {
        (_, '}') => {}
        (Java | Icu | Generic, ',') if parse_argument_type(cursor, &mut placeholder) => {
            if dialect == Java && placeholder.value_type == "choice" {
                cursor.require(",")?;
                parse_choice_limit(cursor)?;
                state.open_choice_count += 1;
                return Some(Placeholder { value_type: "number", ..placeholder });
            }
            // Java has variants such as `iso_date`. A list such as `{left,right}` is text.
            SIMPLE_TYPES.iter().find(|name| placeholder.value_type.ends_with(*name))?;
        }
        (Dotnet | Generic, ',') => {
            cursor.require(",")?;
            cursor.consume_while(|character| matches!(character, ' ' | '-'));
            cursor.consume_digits().parse::<u32>().ok()?;
        }
        (Python | Generic, '!') => {
            cursor.require("!")?;
            cursor.consume_one_of("rsa")?;
        }
        (Python | Dotnet | Generic, ':') => {}
        _ => return None,
    }
    let specification = cursor.consume_balanced('{', '}')?;
    // JSON, CSS and set literals: `{color: red}`, `{1, 2, 3}`.
    let is_literal = specification.starts_with(": ") && dialect == Generic
        || placeholder.value_type.is_empty() && specification.starts_with(|first| first != ':');
    if is_literal {
        return None;
    }
    if dialect == Python {
        placeholder.value_type = classify_python_specification(specification);
    }
    placeholder.format = cursor.slice_from(format_start).trim_end_matches('}');
    placeholder.is_implicit = name.is_empty();
    state.next_brace_index += usize::from(name.is_empty());
    Some(placeholder)
}

/// Parses `, type` into `placeholder`, and returns whether it is present.
fn parse_argument_type<'a>(cursor: &mut Cursor<'a>, placeholder: &mut Placeholder<'a>) -> bool {
    let value_type = cursor.try_parse(|cursor| {
        cursor.require(",")?;
        cursor.skip_whitespace();
        let name = cursor.consume_while(|character| character.is_alphabetic() || character == '_');
        cursor.skip_whitespace();
        (!name.is_empty() && cursor.is_followed_by(|next| matches!(next, ',' | '}')))
            .then_some(name)
    });
    placeholder.value_type = value_type.unwrap_or("");
    value_type.is_some()
}

/// Returns the type that a specification such as `:>8.2f` requires. A specification outside the
/// standard mini-language, such as `:%Y`, requires a type with its own `__format__`.
fn classify_python_specification(specification: &str) -> &'static str {
    let mut cursor = Cursor::new(specification, 0);
    if !cursor.consume(":") || specification.contains('{') {
        return "";
    }
    let mut characters = cursor.get_remainder().chars();
    if let (Some(fill), Some('<' | '>' | '=' | '^')) = (characters.next(), characters.next()) {
        cursor.offset += fill.len_utf8();
    }
    for options in ["<>=^", "+- ", "z", "#"] {
        cursor.consume_one_of(options);
    }
    cursor.consume_digits();
    cursor.consume_one_of(",_");
    if cursor.consume(".") {
        cursor.consume_digits();
        cursor.consume_one_of(",_");
    }
    match cursor.get_remainder() {
        "" | "n" => "",
        "s" => "string",
        "b" | "c" | "d" | "o" | "x" | "X" => super::printf::INTEGER_TYPE,
        "e" | "E" | "f" | "F" | "g" | "G" | "%" => "floating-point number",
        _ => "custom type",
    }
}
