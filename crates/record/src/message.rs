//! The properties of a software message that determine how it is checked.

use serde::{Deserialize, Serialize};

/// The placeholder grammar of a message. The names are stored in the event log.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub enum MessageSyntax {
    /// Text without placeholders, such as a subtitle.
    Plain,
    /// C's `printf`: `%s`, `%1$lu`.
    CPrintf,
    /// Java's `Formatter`, as on Android: `%1$s`, `%,d`.
    JavaPrintf,
    /// Apple's format specifiers: `%@`, `%lld`, `%#@count@`.
    ApplePrintf,
    /// Python's `%` operator: `%s`, `%(name)s`.
    PythonPrintf,
    /// Python's `str.format`: `{}`, `{name!r:>8}`.
    PythonBrace,
    /// `java.text.MessageFormat`: `{0}`, `{1,number}`.
    JavaMessageFormat,
    /// ICU MessageFormat: `{count, plural, one {…} other {…}}`.
    Icu,
    /// Flutter's ARB: ICU MessageFormat in which an apostrophe is not an escape character.
    Arb,
    /// i18next: `{{name}}`, `$t(key)`.
    I18next,
    /// Browser extensions' `messages.json`: `$NAME$`, `$1`.
    Chrome,
    /// Ruby's I18n: `%{name}`, `%<amount>.2f`.
    Ruby,
    /// Fluent: `{ $name }`, `{ -term }`.
    Fluent,
    /// Qt: `%1`, `%n`, `%L1`.
    Qt,
    /// .NET composite formatting: `{0}`, `{1,-8:N2}`.
    Dotnet,
}

/// The set of numbers that select one form of a plural message. The names are stored in the event
/// log.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub enum PluralForm {
    /// One number, as for German's `one`, or 0 and 1. The text may spell it out or omit it.
    SingleNumber,
    /// Several numbers, as for Russian's `one` (1, 21, 31…). The text must show the count.
    SeveralNumbers,
}
