//! Placeholders between delimiters: i18next, Fluent, Ruby and template languages.

use super::{Argument, Cursor, Placeholder, Style, Token};

/// Parses `{{name}}`, with i18next's `{{- name}}` and `{{name, format}}`, Handlebars' `{{{name}}}`
/// and the filters of Angular and Liquid, `{{ name | filter }}`.
pub(super) fn parse_double_brace<'a>(cursor: &mut Cursor<'a>) -> Option<Token<'a>> {
    cursor.require("{{")?;
    // MediaWiki's `{{PLURAL:$1|file|files}}` encloses translatable text.
    if ["PLURAL:", "GENDER:", "GRAMMAR:"].iter().any(|keyword| cursor.consume(keyword)) {
        return Some(Token::Directive(Style::DoubleBrace));
    }
    let close = if cursor.consume("{") { "}}}" } else { "}}" };
    let content = cursor.consume_through(close).filter(|content| !content.contains("{{"))?;
    let (name, format) = content.split_once([',', '|']).unwrap_or((content, ""));
    let name = name.trim_matches([' ', '-']);
    let value_type = format.split(['(', ':']).next().unwrap_or("").trim();
    let is_formatter_name = value_type.chars().all(char::is_alphabetic)
        && !value_type.starts_with("YY")
        && !value_type.starts_with("MM");
    Some(Token::Placeholder(Placeholder {
        value_type: if is_formatter_name { value_type } else { "" },
        format,
        ..Placeholder::new(Style::DoubleBrace, Argument::Name(name))
    }))
}

/// Parses i18next's `$t(key)` or `$t(key, options)`.
pub(super) fn parse_nesting<'a>(cursor: &mut Cursor<'a>) -> Option<Token<'a>> {
    cursor.require("$t(")?;
    let key = cursor.consume_balanced('(', ')')?.split(',').next()?;
    Some(Token::from_name(Style::Nesting, key.trim()))
}

/// Parses a Fluent placeable, or the header of a select expression. A message reference, `{ name }`,
/// is accepted only if `is_declared`, because other grammars have that form too.
pub(super) fn parse_fluent<'a>(cursor: &mut Cursor<'a>, is_declared: bool) -> Option<Token<'a>> {
    let consume_reference = |cursor: &mut Cursor<'a>| {
        let start = cursor.offset;
        cursor.consume_one_of("$-");
        cursor.is_followed_by(char::is_alphanumeric).then_some(())?;
        cursor.consume_while(|next| next.is_alphanumeric() || "_.-".contains(next));
        Some(cursor.slice_from(start))
    };
    cursor.require("{")?;
    cursor.skip_whitespace();
    if is_declared && cursor.consume("\"") {
        while cursor.consume_through("\"")?.ends_with('\\') {}
        return cursor.consume_through("}").map(|_| Token::Directive(Style::Fluent));
    }
    let mut name = consume_reference(cursor)?;
    if cursor.consume("(") {
        let arguments = cursor.consume_balanced('(', ')')?;
        // A function stands for its variable. A term's arguments are chosen by each language.
        if let Some(offset) = arguments.find('$')
            && !name.starts_with('-')
        {
            name = consume_reference(&mut Cursor::new(arguments, offset))?;
        }
    }
    cursor.skip_whitespace();
    let is_closed = cursor.consume("}") || cursor.consume("->");
    (is_closed && (is_declared || name.starts_with(['$', '-'])))
        .then(|| Token::from_name(Style::Fluent, name))
}

/// Parses Ruby's `%{name}` or `%<name>.2f`.
pub(super) fn parse_ruby<'a>(cursor: &mut Cursor<'a>) -> Option<Token<'a>> {
    if cursor.consume("%%{") {
        return cursor.consume_through("}").map(|_| Token::Escape(Style::Ruby));
    }
    cursor.require("%")?;
    let open = cursor.consume_one_of("{<")?;
    let name = cursor.consume_while(|next| next.is_alphanumeric() || "_|.".contains(next));
    cursor.require(if open == '{' { "}" } else { ">" })?;
    let format_start = cursor.offset;
    if open == '<' {
        cursor.consume_while(|next| next.is_ascii_digit() || "-+#.".contains(next));
        cursor.consume_one_of("bBdiouxXeEfgGcps")?;
    }
    let format = cursor.slice_from(format_start);
    let placeholder = Placeholder { format, ..Placeholder::new(Style::Ruby, Argument::Name(name)) };
    (!name.is_empty()).then_some(Token::Placeholder(placeholder))
}

/// Parses `${name}` or `$(name)`.
pub(super) fn parse_dollar_brace<'a>(cursor: &mut Cursor<'a>) -> Option<Token<'a>> {
    const PRICE_NAMES: [&str; 6] = ["amount", "balance", "cost", "fee", "price", "total"];
    cursor.require("$")?;
    let close = if cursor.consume_one_of("{(")? == '{' { "}" } else { ")" };
    let name = cursor.consume_through(close)?.trim();
    // `${price}` is more often a dollar sign before `{price}`, which the MT may move.
    let lowercase_name = name.to_ascii_lowercase();
    let is_price = PRICE_NAMES.iter().any(|price_name| lowercase_name.ends_with(price_name));
    (name.starts_with(char::is_alphabetic) && !is_price)
        .then(|| Token::from_name(Style::DollarBrace, name))
}

/// Parses Jinja's and Liquid's `{% tag %}`, or ERB's and EJS's `<%= name %>`.
pub(super) fn parse_template_tag<'a>(cursor: &mut Cursor<'a>) -> Option<Token<'a>> {
    let close = if cursor.consume_one_of("{<")? == '{' { "%}" } else { "%>" };
    cursor.require("%")?;
    cursor.consume_one_of(" =-")?;
    Some(Token::from_name(Style::Template, cursor.consume_through(close)?.trim()))
}
