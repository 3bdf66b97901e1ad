//! The placeholder styles that a text is scanned for, and their precedence.

use super::{
    Cursor, FaultKind, ScanState, Style, Token,
    braces::{BraceDialect, parse_brace_token},
    printf::{PrintfDialect, parse_printf, parse_strftime},
    sigils, templates,
};

/// A bit set of styles.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct StyleSet(u32);

impl StyleSet {
    pub const ALL: Self = Self(u32::MAX);

    pub fn from_styles(styles: &[Style]) -> Self {
        Self(styles.iter().fold(0, |bits, style| bits | 1 << *style as u32))
    }

    pub fn contains(self, style: Style) -> bool {
        self.0 & 1 << style as u32 != 0
    }

    pub fn insert(&mut self, style: Style) {
        self.0 |= 1 << style as u32;
    }

    pub fn remove(&mut self, style: Style) {
        self.0 &= !(1 << style as u32);
    }

    pub fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn intersection(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

/// How much evidence a candidate needs to count as a placeholder.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum ScanMode {
    /// The source is scanned to find its styles, so each candidate must be unlike prose.
    Inference,
    /// The styles are known.
    Source,
    /// As `Source`, but a name such as `:name` may be attached to the preceding word, as it is in
    /// languages without spaces.
    Translation,
}

/// The styles and dialects of one segment.
#[derive(Clone, Copy)]
pub(in crate::syntax) struct Grammar {
    pub(super) styles: StyleSet,
    /// The styles that the declared syntax defines, or none if the syntax is inferred.
    pub(super) declared_styles: StyleSet,
    pub(super) mode: ScanMode,
    pub(super) printf_dialect: PrintfDialect,
    pub(super) allows_space_flag: bool,
    pub(super) brace_dialect: BraceDialect,
}

impl Default for Grammar {
    fn default() -> Self {
        Self {
            styles: StyleSet::default(),
            declared_styles: StyleSet::default(),
            mode: ScanMode::Source,
            printf_dialect: PrintfDialect::Unambiguous,
            allows_space_flag: false,
            brace_dialect: BraceDialect::Generic,
        }
    }
}

impl Grammar {
    /// Returns the grammar for scanning the MT.
    pub fn to_translation_grammar(self) -> Self {
        Self { mode: ScanMode::Translation, ..self }
    }

    /// Returns the token of the first style that matches at the cursor.
    pub(super) fn parse_token<'a>(
        &self,
        cursor: &mut Cursor<'a>,
        state: &mut ScanState,
    ) -> Option<Token<'a>> {
        use Style::*;
        let sigil = cursor.peek()?;
        let styles_by_precedence: &[Style] = match sigil {
            '%' => &[Ruby, PercentEnclosed, Strftime, Printf, Qt, PercentName],
            '{' => &[Template, DoubleBrace, Fluent, Brace],
            '}' | '\'' | '|' => &[Brace],
            '$' => &[Nesting, DollarBrace, DollarEnclosed, DollarNumber, DollarName],
            '@' => &[AtName],
            '!' => &[BangName],
            ':' => &[ColonName],
            '#' | '_' => &[UppercaseEnclosed],
            '&' => &[Entity],
            _ => &[Template],
        };
        let mut styles = styles_by_precedence.iter().filter(|style| self.styles.contains(**style));
        let token = styles
            .find_map(|style| cursor.try_parse(|cursor| self.parse_style(*style, cursor, state)));
        let is_format_string = self.printf_dialect != PrintfDialect::Unambiguous;
        token.or_else(|| {
            (is_format_string && cursor.consume("%"))
                .then_some(Token::Fault(FaultKind::StrayPercent))
        })
    }

    fn parse_style<'a>(
        &self,
        style: Style,
        cursor: &mut Cursor<'a>,
        state: &mut ScanState,
    ) -> Option<Token<'a>> {
        let is_declared = self.declared_styles.contains(style);
        let is_strict = self.mode == ScanMode::Inference && !is_declared;
        match style {
            Style::Printf => {
                parse_printf(cursor, self.printf_dialect, self.allows_space_flag, state)
            }
            Style::Strftime => parse_strftime(cursor).map(|_| Token::Directive(style)),
            Style::Qt => sigils::parse_qt(cursor, is_strict),
            Style::Ruby => templates::parse_ruby(cursor),
            Style::Brace => parse_brace_token(cursor, self.brace_dialect, state),
            Style::DoubleBrace => templates::parse_double_brace(cursor),
            Style::Fluent => templates::parse_fluent(cursor, is_declared),
            Style::Template => templates::parse_template_tag(cursor),
            Style::DollarBrace => templates::parse_dollar_brace(cursor),
            Style::Nesting => templates::parse_nesting(cursor),
            Style::DollarNumber => sigils::parse_dollar_number(cursor),
            Style::UppercaseEnclosed => sigils::parse_uppercase_name(cursor),
            Style::Entity => sigils::parse_named_entity(cursor),
            Style::PercentEnclosed | Style::DollarEnclosed => {
                sigils::parse_enclosed_name(cursor, style, is_strict)
            }
            Style::PercentName
            | Style::DollarName
            | Style::AtName
            | Style::BangName
            | Style::ColonName => {
                sigils::parse_prefixed_name(cursor, style, self.mode != ScanMode::Translation)
            }
        }
    }
}
