//! A parser for ICU MessageFormat that keeps byte ranges.
//!
//! It follows ICU's `MessagePattern` in its default apostrophe mode, but rejects the plural keywords
//! and argument types that ICU would accept and never select.

use std::{collections::BTreeSet, ops::Range};

use editcast_record::{PluralSelector, PluralType};

use super::tree::{Branch, Node, Select};
use crate::syntax::{cursor::Cursor, mismatch::quote_code};

/// The maximum nesting of plural and select arguments. It bounds the recursion.
const MAX_DEPTH: usize = 16;

/// The maximum number of branches in a message. It bounds the comparison of their selectors.
const MAX_BRANCH_COUNT: usize = 1000;

/// Each `#` expands to its argument's name, so this limit keeps the sentences linear in size.
const MAX_NAME_BYTES: usize = 100;

/// The types of arguments without branches.
pub(in crate::syntax) const SIMPLE_TYPES: [&str; 7] =
    ["number", "date", "time", "spellout", "ordinal", "duration", "list"];

/// A syntax error and the text that caused it.
#[derive(Debug)]
pub(super) struct IcuError {
    pub message: String,
    pub span: Range<usize>,
}

/// The result of parsing a text.
pub(super) struct IcuParse<'a> {
    pub result: Result<Vec<Node<'a>>, IcuError>,
    /// The first apostrophe that quotes what looks like an argument or a `#`, as in `l'{name}`.
    pub quoted_argument_span: Option<Range<usize>>,
}

/// Parses `text`. Unless `has_quoting`, apostrophes are plain text, as in Flutter.
pub(super) fn parse_message(text: &str, has_quoting: bool) -> IcuParse<'_> {
    let mut parser = Parser {
        cursor: Cursor::new(text, 0),
        has_quoting,
        branch_count: 0,
        quoted_argument_span: None,
    };
    let result = parser.parse_nodes(None, 0).and_then(|nodes| match parser.cursor.peek() {
        Some(_) => Err(parser.create_error_at_cursor("`}` closes no argument")),
        None => Ok(nodes),
    });
    IcuParse { result, quoted_argument_span: parser.quoted_argument_span }
}

/// Consumes `''`, or a quotation that starts with an apostrophe before a syntax character. Returns
/// whether either is at the cursor.
pub(in crate::syntax) fn consume_quote(cursor: &mut Cursor, is_in_plural: bool) -> bool {
    if cursor.consume("''") {
        return true;
    }
    let starts_quotation = cursor.get_remainder().strip_prefix('\'').is_some_and(|quoted| {
        quoted.starts_with(['{', '}']) || is_in_plural && quoted.starts_with('#')
    });
    if starts_quotation {
        cursor.consume("'");
        while !cursor.consume_while(|next| next != '\'').is_empty() || cursor.consume("''") {}
        cursor.consume("'");
    }
    starts_quotation
}

struct Parser<'a> {
    cursor: Cursor<'a>,
    has_quoting: bool,
    branch_count: usize,
    quoted_argument_span: Option<Range<usize>>,
}

fn create_error(message: impl Into<String>, span: Range<usize>) -> IcuError {
    IcuError { message: message.into(), span }
}

fn is_plural_key(key: &str) -> bool {
    match key.strip_prefix('=') {
        Some(number) => number.parse().is_ok_and(f64::is_finite),
        None => !matches!(PluralSelector::parse(key), None | Some(PluralSelector::Exact(_))),
    }
}

impl<'a> Parser<'a> {
    fn create_error_at_cursor(&self, message: impl Into<String>) -> IcuError {
        let start = self.cursor.offset;
        create_error(message, start..start + self.cursor.peek().map_or(0, char::len_utf8))
    }

    /// Parses up to a `}` or the end. `plural_name` is the argument that `#` stands for.
    fn parse_nodes(
        &mut self,
        plural_name: Option<&'a str>,
        depth: usize,
    ) -> Result<Vec<Node<'a>>, IcuError> {
        let mut nodes = Vec::new();
        loop {
            let start = self.cursor.offset;
            nodes.push(match (self.cursor.peek(), plural_name) {
                (None | Some('}'), _) => return Ok(nodes),
                (Some('{'), _) => self.parse_argument(plural_name, depth)?,
                (Some('#'), Some(name)) => {
                    self.cursor.consume("#");
                    Node::Count { name, span: start..start + 1 }
                }
                _ => {
                    self.consume_text(plural_name.is_some());
                    Node::Text(start..self.cursor.offset)
                }
            });
        }
    }

    fn consume_text(&mut self, is_in_plural: bool) {
        loop {
            self.cursor.consume_while(|next| {
                !(matches!(next, '{' | '}')
                    || next == '#' && is_in_plural
                    || next == '\'' && self.has_quoting)
            });
            if self.cursor.peek() != Some('\'') {
                return;
            }
            let start = self.cursor.offset;
            if !consume_quote(&mut self.cursor, is_in_plural) {
                self.cursor.consume("'");
            }
            let quotation = self.cursor.slice_from(start);
            // `'{'` and `'#'` are deliberate.
            if quotation.len() > 3 && !quotation.starts_with("'{'") {
                self.quoted_argument_span.get_or_insert(start..start + 2);
            }
        }
    }

    /// Consumes a name or a keyword with the whitespace around it, and returns it with its range.
    fn parse_word(&mut self) -> (&'a str, Range<usize>) {
        self.cursor.skip_whitespace();
        let start = self.cursor.offset;
        let word =
            self.cursor.consume_while(|next| !next.is_whitespace() && !"{},'#".contains(next));
        self.cursor.skip_whitespace();
        (word, start..start + word.len())
    }

    fn parse_argument(
        &mut self,
        plural_name: Option<&'a str>,
        depth: usize,
    ) -> Result<Node<'a>, IcuError> {
        let start = self.cursor.offset;
        self.cursor.consume("{");
        let (name, name_span) = self.parse_word();
        let invalid_argument = || {
            let message =
                format!("expected `}}` or `,` after the argument name {}", quote_code(name));
            create_error(message, start..name_span.end)
        };
        if name.len() > MAX_NAME_BYTES {
            let message = format!("the argument name is longer than {MAX_NAME_BYTES} bytes");
            return Err(create_error(message, name_span));
        }
        if name.is_empty() {
            return Err(create_error("expected an argument name after `{`", start..start + 1));
        }
        if self.cursor.consume("}") {
            return Ok(Node::Argument { name, span: start..self.cursor.offset });
        }
        self.cursor.require(",").ok_or_else(invalid_argument)?;
        let (type_name, type_span) = self.parse_word();
        let header_span = start..type_span.end;
        let plural_type = match type_name {
            "plural" => Some(PluralType::Cardinal),
            "selectordinal" => Some(PluralType::Ordinal),
            "select" => None,
            _ if SIMPLE_TYPES.contains(&type_name) => {
                return match self.cursor.consume_balanced('{', '}') {
                    Some(_) => Ok(Node::Argument { name, span: start..self.cursor.offset }),
                    None => Err(create_error("the argument has no closing `}`", header_span)),
                };
            }
            _ => {
                let message = format!("{} is not an argument type", quote_code(type_name));
                return Err(create_error(message, type_span));
            }
        };
        if depth >= MAX_DEPTH {
            let message = format!("arguments are nested more than {MAX_DEPTH} levels deep");
            return Err(create_error(message, header_span));
        }
        if !self.cursor.consume(",") {
            return Err(create_error(format!("expected `,` after `{type_name}`"), header_span));
        }
        let offset = plural_type.and_then(|_| self.parse_offset()).unwrap_or(0);
        let mut select =
            Select { name, plural_type, offset, header_span, branches: Vec::new(), other_index: 0 };
        // Implementations disagree on `#` in a nested `select`. A source that has one means the count.
        self.parse_branches(&mut select, plural_type.map(|_| name).or(plural_name), depth + 1)?;
        Ok(Node::Select(select))
    }

    fn parse_offset(&mut self) -> Option<u32> {
        self.cursor.try_parse(|cursor| {
            cursor.skip_whitespace();
            cursor.require("offset:")?;
            cursor.skip_whitespace();
            cursor.consume_digits().parse().ok()
        })
    }

    /// Parses the branches of `select` and its closing brace.
    fn parse_branches(
        &mut self,
        select: &mut Select<'a>,
        plural_name: Option<&'a str>,
        depth: usize,
    ) -> Result<(), IcuError> {
        let name = quote_code(select.name);
        let unclosed = || {
            create_error(format!("argument {name} has no closing `}}`"), select.header_span.clone())
        };
        let mut keys = BTreeSet::new();
        loop {
            let (key, key_span) = self.parse_word();
            if key.is_empty() && self.cursor.consume("}") {
                break;
            }
            if key.is_empty() || !self.cursor.consume("{") {
                let has_other = keys.contains("other");
                return Err(match self.cursor.peek() {
                    Some(_) if !has_other => self.create_error_at_cursor(format!(
                        "expected a key and `{{` in argument {name}"
                    )),
                    _ => unclosed(),
                });
            }
            self.branch_count += 1;
            if self.branch_count > MAX_BRANCH_COUNT {
                let message = format!("the message has more than {MAX_BRANCH_COUNT} branches");
                return Err(create_error(message, key_span));
            }
            if select.plural_type.is_some() && !is_plural_key(key) {
                let message = format!(
                    "{} is not a plural category; write zero, one, two, few, many, other or =N",
                    quote_code(key)
                );
                return Err(create_error(message, key_span));
            }
            if !keys.insert(key) {
                let message = format!("argument {name} has two {} branches", quote_code(key));
                return Err(create_error(message, key_span));
            }
            let body_start = self.cursor.offset;
            let nodes = self.parse_nodes(plural_name, depth)?;
            let body_span = body_start..self.cursor.offset;
            self.cursor.require("}").ok_or_else(unclosed)?;
            select.branches.push(Branch { key, key_span, body_span, nodes });
        }
        let other_index = select.branches.iter().position(|branch| branch.key == "other");
        select.other_index = other_index.ok_or_else(|| {
            create_error(
                format!("argument {name} has no `other` branch"),
                select.header_span.clone(),
            )
        })?;
        Ok(())
    }
}
