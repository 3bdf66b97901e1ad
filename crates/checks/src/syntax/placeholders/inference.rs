//! Chooses the grammar of a segment from its declared syntax and from its source.

use editcast_record::{Language, MessageSyntax, Segment};

use super::{
    Argument, FaultKind, Grammar, PlaceholderScan, Style,
    braces::BraceDialect,
    grammar::{ScanMode, StyleSet},
    printf::{PrintfDialect, is_strftime_format},
};
use crate::syntax::{links::Link, mismatch::Sides};

/// The languages that write 50% as `%50`.
const PERCENT_PREFIX_LANGUAGES: [&str; 4] = ["az", "eu", "ku", "tr"];

/// The styles that prose does not resemble. The MT is scanned for them even if the source has none.
const DISTINCTIVE_STYLES: [Style; 5] =
    [Style::Printf, Style::Brace, Style::DoubleBrace, Style::Fluent, Style::Nesting];

impl Grammar {
    /// Returns the grammar for scanning the source of `segment`.
    pub fn new(segment: &Segment, syntax: Option<MessageSyntax>, links: Sides<&[Link]>) -> Self {
        let source = segment.source.as_str();
        let is_java_pattern = || source.contains(",choice,") || source.contains("''{0");
        let mut grammar = match syntax {
            Some(MessageSyntax::Plain) => return Self::default(),
            Some(syntax) => Self::from_syntax(syntax),
            None if is_java_pattern() => Self::from_syntax(MessageSyntax::JavaMessageFormat),
            None => Self::default(),
        };
        grammar.drop_inapplicable_dialects(source, links.source);
        let candidate_styles = grammar.list_candidate_styles(segment, syntax);
        let inference = Self { styles: candidate_styles, mode: ScanMode::Inference, ..grammar };
        let source_scan = PlaceholderScan::new(source, &inference, links.source);
        let scan_mt = || {
            PlaceholderScan::new(segment.mt.as_deref().unwrap_or_default(), &inference, links.mt)
        };
        grammar.styles = StyleSet::from_styles(&DISTINCTIVE_STYLES)
            .union(grammar.declared_styles)
            .union(source_scan.styles)
            .intersection(candidate_styles);
        if grammar.printf_dialect == PrintfDialect::Unambiguous {
            // `%dir` and `%date` are names beside `%title`, but directives beside `%s`.
            let has_names = source_scan.styles.contains(Style::PercentName);
            if has_names
                && !source_scan.has_standalone_directive(source)
                && !scan_mt().has_standalone_directive(segment.mt.as_deref().unwrap_or_default())
            {
                grammar.styles.remove(Style::Printf);
            } else if has_names || source_scan.styles.contains(Style::Printf) {
                grammar.printf_dialect = PrintfDialect::Generic;
            }
        }
        // `$1` is a price, unless the MT has that form too.
        if grammar.styles.contains(Style::DollarNumber)
            && !grammar.declared_styles.contains(Style::DollarNumber)
            && !(source_scan.has_first_dollar_argument()
                && scan_mt().styles.contains(Style::DollarNumber))
        {
            grammar.styles.remove(Style::DollarNumber);
        }
        grammar
    }

    fn from_syntax(syntax: MessageSyntax) -> Self {
        let declare = |styles: &[Style]| Self {
            styles: StyleSet::from_styles(styles),
            declared_styles: StyleSet::from_styles(styles),
            ..Self::default()
        };
        let declare_printf = |printf_dialect| Self { printf_dialect, ..declare(&[Style::Printf]) };
        let declare_braces = |brace_dialect| Self { brace_dialect, ..declare(&[Style::Brace]) };
        match syntax {
            MessageSyntax::Plain => Self::default(),
            MessageSyntax::CPrintf => declare_printf(PrintfDialect::C),
            MessageSyntax::JavaPrintf => declare_printf(PrintfDialect::Java),
            MessageSyntax::ApplePrintf => declare_printf(PrintfDialect::Apple),
            MessageSyntax::PythonPrintf => declare_printf(PrintfDialect::Python),
            MessageSyntax::PythonBrace => declare_braces(BraceDialect::Python),
            MessageSyntax::JavaMessageFormat => declare_braces(BraceDialect::Java),
            MessageSyntax::Dotnet => declare_braces(BraceDialect::Dotnet),
            MessageSyntax::Icu => declare_braces(BraceDialect::Icu),
            MessageSyntax::Arb => declare_braces(BraceDialect::Generic),
            MessageSyntax::I18next => declare(&[Style::DoubleBrace, Style::Nesting]),
            MessageSyntax::Chrome => declare(&[Style::DollarEnclosed, Style::DollarNumber]),
            MessageSyntax::Ruby => declare(&[Style::Ruby, Style::Printf]),
            MessageSyntax::Fluent => declare(&[Style::Fluent]),
            MessageSyntax::Qt => declare(&[Style::Qt]),
        }
    }

    /// Resets a dialect in which `source` is invalid or has no directive. Such a string is not passed
    /// to the formatter, so its translation need not be valid for it.
    fn drop_inapplicable_dialects(&mut self, source: &str, links: &[Link]) {
        if self.printf_dialect != PrintfDialect::Unambiguous {
            self.allows_space_flag = true;
            let scan = PlaceholderScan::new(source, self, links);
            let is_format_string =
                scan.styles.contains(Style::Printf) && !scan.has_fault(FaultKind::StrayPercent);
            self.allows_space_flag = is_format_string
                && scan.placeholders.iter().any(|placeholder| placeholder.format.contains(' '));
            if !is_format_string {
                self.printf_dialect = PrintfDialect::Unambiguous;
            }
        }
        if self.brace_dialect != BraceDialect::Generic {
            let scan = PlaceholderScan::new(source, self, links);
            if scan.has_fault(FaultKind::StrayBrace) || scan.has_fault(FaultKind::QuotedPlaceholder)
            {
                self.brace_dialect = BraceDialect::Generic;
            }
        }
    }

    /// Returns the styles that do not conflict with the dialects, the language or the text.
    fn list_candidate_styles(&self, segment: &Segment, syntax: Option<MessageSyntax>) -> StyleSet {
        use Style::*;
        let mut styles = StyleSet::ALL;
        let mut exclude = |is_conflicting: bool, excluded_styles: &[Style]| {
            for style in excluded_styles.iter().filter(|_| is_conflicting) {
                styles.remove(*style);
            }
        };
        let has_printf_dialect = self.printf_dialect != PrintfDialect::Unambiguous;
        exclude(has_printf_dialect, &[Qt, Ruby, PercentEnclosed, PercentName]);
        exclude(self.declared_styles.contains(Qt), &[Printf, PercentName, Strftime]);
        let is_date_format = !has_printf_dialect && is_strftime_format(&segment.source);
        exclude(is_date_format, &[Printf, PercentEnclosed, PercentName]);
        exclude(!is_date_format, &[Strftime]);
        let has_brace_dialect =
            self.brace_dialect != BraceDialect::Generic || syntax == Some(MessageSyntax::Arb);
        exclude(has_brace_dialect, &[DoubleBrace, Fluent, DollarBrace, Ruby]);
        exclude(self.declared_styles.contains(Fluent), &[Brace, DoubleBrace, DollarBrace, Ruby]);
        let language =
            segment.context.source_lang.as_ref().map_or("", Language::get_primary_subtag);
        // French has a space before `!` and `:`, and informal text omits the one after them.
        exclude(language == "fr", &[BangName, ColonName]);
        let has_percent_prefix = PERCENT_PREFIX_LANGUAGES.contains(&language);
        exclude(has_percent_prefix && syntax.is_none(), &[Qt, Ruby]);
        styles
    }
}

impl PlaceholderScan<'_> {
    /// Whether `text`, which was scanned, has a `printf` directive that no letter follows.
    fn has_standalone_directive(&self, text: &str) -> bool {
        self.placeholders.iter().any(|placeholder| {
            placeholder.style == Style::Printf
                && !text[placeholder.span.end..]
                    .starts_with(|next: char| next.is_ascii_alphabetic())
        })
    }

    fn has_first_dollar_argument(&self) -> bool {
        self.placeholders.iter().any(|placeholder| {
            placeholder.style == Style::DollarNumber && placeholder.argument == Argument::Index(1)
        })
    }
}
