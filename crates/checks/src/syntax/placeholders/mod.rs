//! Finds the placeholders of a text according to a [`Grammar`], and compares them.

mod braces;
mod compare;
mod count;
mod grammar;
mod inference;
mod printf;
mod sigils;
mod templates;

use std::ops::Range;

pub(super) use self::{compare::check_placeholders, count::BranchArguments, grammar::Grammar};
use super::{
    cursor::{Cursor, scan_text},
    links::Link,
    mismatch::{contains_offset, impl_spanned},
};

/// Longer candidates are text. The limit keeps the scan linear.
const MAX_PLACEHOLDER_BYTES: usize = 300;

/// A family of placeholders that share one namespace of arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Style {
    /// `%s`, `%1$d`, `%(name)s`, `%@`
    Printf,
    /// `%Y`, `%-d`
    Strftime,
    /// `%1`, `%n`
    Qt,
    /// `%{name}`, `%<name>d`
    Ruby,
    /// `%name%`
    PercentEnclosed,
    /// `%name`
    PercentName,
    /// `{0}`, `{name}`, `{name, number}`
    Brace,
    /// `{{name}}`
    DoubleBrace,
    /// `{ $name }`
    Fluent,
    /// `{% tag %}`, `<%= name %>`
    Template,
    /// `${name}`, `$(name)`
    DollarBrace,
    /// `$t(key)`
    Nesting,
    /// `$NAME$`
    DollarEnclosed,
    /// `$1`
    DollarNumber,
    /// `$name`
    DollarName,
    /// `@name`
    AtName,
    /// `!name`
    BangName,
    /// `:name`
    ColonName,
    /// `#NAME#`, `__NAME__`
    UppercaseEnclosed,
    /// `&brandName;`
    Entity,
}

/// The argument that a placeholder refers to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Argument<'a> {
    /// A zero-based index.
    Index(usize),
    Name(&'a str),
}

/// One placeholder in a text.
#[derive(Clone, Debug)]
pub(super) struct Placeholder<'a> {
    pub span: Range<usize>,
    style: Style,
    argument: Argument<'a>,
    /// Whether the index follows from the order of the placeholders, as for `%s` and `{}`.
    is_implicit: bool,
    /// The type that the argument must have, or an empty string if any type is accepted.
    value_type: &'a str,
    /// `printf`'s length modifier, which is part of the type.
    length_modifier: &'a str,
    /// The width, precision or pattern, which changes only the presentation.
    format: &'a str,
}

impl_spanned!(Placeholder<'_>);

impl<'a> Placeholder<'a> {
    /// Creates an untyped placeholder. The scanner sets its span.
    fn new(style: Style, argument: Argument<'a>) -> Self {
        Self {
            span: 0..0,
            style,
            argument,
            is_implicit: false,
            value_type: "",
            length_modifier: "",
            format: "",
        }
    }
}

/// A syntax error in a format string.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum FaultKind {
    StrayPercent,
    StrayBrace,
    /// `java.text.MessageFormat` prints the placeholder literally.
    QuotedPlaceholder,
    /// `java.text.MessageFormat` drops the apostrophe.
    LoneApostrophe,
}

#[derive(Clone, Debug)]
struct Fault {
    span: Range<usize>,
    kind: FaultKind,
}

/// The result of parsing at one sigil.
enum Token<'a> {
    Placeholder(Placeholder<'a>),
    /// Syntax that takes no argument and is not prose, such as Java's `%n`.
    Directive(Style),
    /// An escaped character, such as `%%`.
    Escape(Style),
    Fault(FaultKind),
}

impl<'a> Token<'a> {
    fn from_name(style: Style, name: &'a str) -> Self {
        Self::Placeholder(Placeholder::new(style, Argument::Name(name)))
    }
}

/// The state that earlier tokens of a text leave for later ones.
#[derive(Default)]
struct ScanState {
    next_printf_index: usize,
    previous_printf_index: usize,
    next_brace_index: usize,
    /// The number of `{0,choice,` arguments that are still open.
    open_choice_count: usize,
}

/// The placeholders and syntax errors of one text.
#[derive(Default)]
pub(super) struct PlaceholderScan<'a> {
    placeholders: Vec<Placeholder<'a>>,
    directive_spans: Vec<Range<usize>>,
    faults: Vec<Fault>,
    /// The styles of all placeholders, directives and escapes.
    styles: grammar::StyleSet,
}

impl<'a> PlaceholderScan<'a> {
    /// Scans `text`. A percent-encoded byte in one of its `links` is not a placeholder.
    pub fn new(text: &'a str, grammar: &Grammar, links: &[Link]) -> Self {
        let mut scan = Self::default();
        let mut state = ScanState::default();
        let is_sigil = |byte| b"%{}$@!:#_&<'|".contains(&byte);
        scan_text(text, MAX_PLACEHOLDER_BYTES, is_sigil, |cursor| {
            let start = cursor.offset;
            if let [b'%', high, low, ..] = cursor.get_remainder().as_bytes()
                && high.is_ascii_hexdigit()
                && low.is_ascii_hexdigit()
                && contains_offset(links, start)
            {
                return None;
            }
            let token = grammar.parse_token(cursor, &mut state)?;
            scan.push_token(token, start..cursor.offset);
            Some(())
        });
        if state.open_choice_count > 0
            && let Some(offset) = text.find('{')
        {
            scan.push_token(Token::Fault(FaultKind::StrayBrace), offset..offset + 1);
        }
        scan
    }

    fn push_token(&mut self, token: Token<'a>, span: Range<usize>) {
        match token {
            Token::Placeholder(placeholder) => {
                self.styles.insert(placeholder.style);
                self.placeholders.push(Placeholder { span, ..placeholder });
            }
            Token::Directive(style) => {
                self.styles.insert(style);
                self.directive_spans.push(span);
            }
            Token::Escape(style) => self.styles.insert(style),
            Token::Fault(kind) => self.faults.push(Fault { span, kind }),
        }
    }

    fn has_fault(&self, kind: FaultKind) -> bool {
        self.faults.iter().any(|fault| fault.kind == kind)
    }

    /// Yields the byte ranges that are not prose.
    pub fn iter_code_ranges(&self) -> impl Iterator<Item = Range<usize>> {
        let spans = self.placeholders.iter().map(|placeholder| &placeholder.span);
        spans.chain(&self.directive_spans).cloned()
    }
}
