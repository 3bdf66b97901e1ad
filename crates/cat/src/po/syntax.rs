//! The placeholder grammar that a message's flags declare.

use editcast_record::MessageSyntax;

/// gettext's format flags, and Weblate's for ICU. For any other, the grammar is inferred.
const FORMAT_FLAGS: [(&str, MessageSyntax); 11] = [
    ("c-format", MessageSyntax::CPrintf),
    ("objc-format", MessageSyntax::ApplePrintf),
    ("python-format", MessageSyntax::PythonPrintf),
    ("python-brace-format", MessageSyntax::PythonBrace),
    ("java-format", MessageSyntax::JavaMessageFormat),
    ("java-printf-format", MessageSyntax::JavaPrintf),
    ("csharp-format", MessageSyntax::Dotnet),
    ("ruby-format", MessageSyntax::Ruby),
    ("qt-format", MessageSyntax::Qt),
    ("qt-plural-format", MessageSyntax::Qt),
    ("icu-message-format", MessageSyntax::Icu),
];

/// Returns the grammar that `flags` declare for `source`, unless they declare none or several.
pub(super) fn detect_syntax<'a>(
    flags: impl Iterator<Item = &'a str>,
    source: &str,
) -> Option<MessageSyntax> {
    let mut syntaxes = Vec::new();
    let mut has_literal_percent_signs = false;
    for flag in flags {
        has_literal_percent_signs |=
            matches!(flag, "no-c-format" | "no-python-format" | "no-php-format");
        let declaration = FORMAT_FLAGS.iter().find(|(name, _)| *name == flag);
        syntaxes.extend(declaration.map(|&(_, syntax)| syntax));
    }
    syntaxes.dedup();
    match syntaxes[..] {
        [syntax] => Some(syntax),
        // Those flags do not rule out placeholders of another style.
        [] if has_literal_percent_signs && !source.contains(['{', '$']) => {
            Some(MessageSyntax::Plain)
        }
        _ => None,
    }
}
