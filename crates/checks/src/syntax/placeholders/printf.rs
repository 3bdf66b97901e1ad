//! The `printf` family: POSIX `fprintf`, `java.util.Formatter`, Apple's string format specifiers
//! and Python's `%` operator.

use super::{Argument, Cursor, Placeholder, ScanState, Style, Token};

pub(super) const INTEGER_TYPE: &str = "integer";
pub(super) const UNSIGNED_TYPE: &str = "unsigned integer";

/// A variant of `printf`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum PrintfDialect {
    C,
    Java,
    Apple,
    Python,
    /// The common subset of all dialects and Go's, for a text that has an unambiguous directive.
    Generic,
    /// Like `Generic`, but accepts only directives that are unlikely to be prose.
    Unambiguous,
}

/// The characters that a dialect accepts in each part of a directive.
struct DialectSyntax {
    flags: &'static str,
    length_modifiers: &'static [&'static str],
    conversions: &'static str,
}

impl PrintfDialect {
    fn get_syntax(self) -> DialectSyntax {
        const MODIFIERS: &[&str] = &["hh", "h", "ll", "l", "q", "L", "j", "z", "t"];
        let (flags, length_modifiers, conversions): (_, &[&str], _) = match self {
            Self::C => ("-+#0'I", MODIFIERS, "diouxXeEfFgGaAcCsSpnm"),
            Self::Java => ("-+#0,(<", &[], "bBhHsScCdoxXeEfgGaAtTn"),
            Self::Apple => ("-+#0'", MODIFIERS, "@dDiuUxXoOfFeEgGcCsSpaA"),
            Self::Python => ("-+#0", &["h", "l", "L"], "diouxXeEfFgGcrsa"),
            Self::Generic | Self::Unambiguous => ("-+#0,'", MODIFIERS, "@diouxXefgcsSprvqw"),
        };
        DialectSyntax { flags, length_modifiers, conversions }
    }

    fn is_generic(self) -> bool {
        matches!(self, Self::Generic | Self::Unambiguous)
    }

    fn get_value_type(self, conversion: char) -> &'static str {
        match conversion.to_ascii_lowercase() {
            'd' | 'i' => INTEGER_TYPE,
            'o' | 'u' | 'x' if matches!(self, Self::Java | Self::Python) => INTEGER_TYPE,
            'o' | 'u' | 'x' => UNSIGNED_TYPE,
            'r' | 'a' if self == Self::Python => "string",
            'a' | 'e' | 'f' | 'g' => "floating-point number",
            's' if conversion == 'S' && self != Self::Java => "wide string",
            's' | 'r' | 'q' => "string",
            'c' => "character",
            'b' => "boolean",
            't' => "date",
            'p' | 'n' => "pointer",
            _ => "object",
        }
    }
}

/// Parses `1$`, and returns the zero-based index.
fn parse_position(cursor: &mut Cursor) -> Option<usize> {
    cursor.try_parse(|cursor| parse_index(cursor, "", "$"))
}

fn parse_index(cursor: &mut Cursor, open: &str, close: &str) -> Option<usize> {
    cursor.require(open)?;
    let position: usize = cursor.consume_digits().parse().ok()?;
    cursor.require(close)?;
    position.checked_sub(1)
}

/// Parses the explicit argument of a directive: `1$`, Python's `(name)` or Go's `[1]`.
fn parse_argument<'a>(cursor: &mut Cursor<'a>, dialect: PrintfDialect) -> Option<Argument<'a>> {
    let is_python = dialect == PrintfDialect::Python;
    cursor.try_parse(|cursor| match cursor.peek()? {
        '(' if is_python || dialect.is_generic() => {
            cursor.require("(")?;
            let name = cursor.consume_balanced('(', ')')?;
            (is_python || !name.contains(' ')).then_some(Argument::Name(name))
        }
        '[' if dialect.is_generic() => parse_index(cursor, "[", "]").map(Argument::Index),
        _ if is_python => None,
        _ => parse_position(cursor).map(Argument::Index),
    })
}

/// Parses a width or a precision. Returns the number of implicit arguments that it takes.
fn parse_size(cursor: &mut Cursor, dialect: PrintfDialect) -> usize {
    if dialect != PrintfDialect::Java && cursor.consume("*") {
        return usize::from(parse_position(cursor).is_none());
    }
    cursor.consume_digits();
    0
}

/// Whether the letters after a directive, as in `%dms`, are a suffix and not part of a name, as in
/// `%date`.
fn is_suffix(conversion: char, suffix: &str) -> bool {
    const UNITS: [&str; 7] = ["min", "sec", "fps", "dpi", "kbps", "bit", "hrs"];
    matches!(conversion, 'd' | 's' | 'f' | 'u')
        && (suffix.len() <= 2 && suffix != "rl"
            || UNITS.contains(&suffix)
            || !suffix.starts_with(|character: char| character.is_ascii_lowercase()))
}

/// Parses a directive. The space flag is accepted only if `allows_space_flag`, since `% d` is
/// usually a percent sign before a word.
pub(super) fn parse_printf<'a>(
    cursor: &mut Cursor<'a>,
    dialect: PrintfDialect,
    allows_space_flag: bool,
    state: &mut ScanState,
) -> Option<Token<'a>> {
    if cursor.consume("%%") {
        return Some(Token::Escape(Style::Printf));
    }
    let syntax = dialect.get_syntax();
    let follows_digit = cursor.is_preceded_by(|character| character.is_ascii_digit());
    cursor.require("%")?;
    let argument = parse_argument(cursor, dialect);
    if syntax.conversions.contains('@') && cursor.consume("#@") {
        let name =
            cursor.consume_while(|character| character.is_alphanumeric() || character == '_');
        cursor.require("@")?;
        state.next_printf_index += usize::from(argument.is_none());
        return Some(Token::from_name(Style::Printf, name));
    }
    let format_start = cursor.offset;
    let flags = cursor.consume_while(|flag| {
        syntax.flags.contains(flag) || flag == ' ' && allows_space_flag && !follows_digit
    });
    let mut size_argument_count = parse_size(cursor, dialect);
    if cursor.consume(".") {
        size_argument_count += parse_size(cursor, dialect);
    }
    let format = cursor.slice_from(format_start).trim_start_matches('<');
    let length_modifier = syntax.length_modifiers.iter().copied().find(|modifier| {
        let remainder = cursor.get_remainder().strip_prefix(modifier);
        remainder
            .is_some_and(|remainder| remainder.starts_with(|next| "diouxXefgcs".contains(next)))
    });
    let length_modifier = length_modifier.unwrap_or("");
    cursor.require(length_modifier)?;
    let conversion = cursor.consume_one_of(syntax.conversions)?;
    match (dialect, conversion) {
        (PrintfDialect::Java, 'n') | (PrintfDialect::C, 'm') => {
            return Some(Token::Directive(Style::Printf));
        }
        (PrintfDialect::Java, 't' | 'T') => {
            cursor.consume_one_of("HIklMSLNpzZsQBbhAaCYyjmdeRTrDFc")?;
        }
        _ => {}
    }
    let suffix = { *cursor }.consume_identifier();
    let has_suffix = !suffix.is_empty() && conversion != '@' && argument.is_none();
    let is_name = has_suffix
        && !is_suffix(conversion, suffix)
        && !matches!(length_modifier, "ll" | "z")
        && !format.starts_with(['.', '0']);
    // "50%off" and "50%-os" are prose in every dialect.
    let is_prose = follows_digit && (has_suffix || flags.starts_with(['-', '\'']))
        || has_suffix && flags.contains(' ')
        || dialect == PrintfDialect::Unambiguous && is_name;
    if is_prose {
        return None;
    }
    state.next_printf_index += size_argument_count;
    let is_implicit = argument.is_none() && !flags.contains('<');
    let implied_index =
        if is_implicit { state.next_printf_index } else { state.previous_printf_index };
    state.next_printf_index += usize::from(is_implicit);
    let argument = argument.unwrap_or(Argument::Index(implied_index));
    if let Argument::Index(index) = argument {
        state.previous_printf_index = index;
    }
    Some(Token::Placeholder(Placeholder {
        is_implicit,
        value_type: dialect.get_value_type(conversion),
        // Python ignores length modifiers, and C reads `%lf` as `%f`.
        length_modifier: match (dialect, length_modifier, conversion) {
            (PrintfDialect::Python, ..) | (_, "l", 'e' | 'f' | 'g') => "",
            _ => length_modifier,
        },
        // `*` and `*1$` are the same width.
        format: if format.contains('*') { "*" } else { format },
        ..Placeholder::new(Style::Printf, argument)
    }))
}

/// Parses a `strftime` conversion, and returns its letter.
pub(super) fn parse_strftime(cursor: &mut Cursor) -> Option<char> {
    cursor.require("%")?;
    cursor.consume_one_of("-_^0EO");
    cursor.consume_one_of("aAbBcCdDeFgGhHIjklLmMNpPrRSTuUVwWxXyYzZ")
}

/// Whether `text` is a date or time format, whose conversions each locale chooses for itself.
pub(super) fn is_strftime_format(text: &str) -> bool {
    let has_date_conversion = text.match_indices('%').any(|(offset, _)| {
        let mut cursor = Cursor::new(text, offset);
        !cursor.is_preceded_by(|character| character.is_ascii_digit() || character == '%')
            && parse_strftime(&mut cursor).is_some_and(|letter| "YyBbHIMAam".contains(letter))
            && !cursor.is_followed_by(|character| character.is_ascii_alphanumeric())
    });
    has_date_conversion && !text.contains("%s") && !text.contains("%@")
}
