//! Whether a source text has anything to translate.

/// Whether `text` has a letter outside of printf specifiers, unlike `%lld` and `%1$s: %2$.1f`.
pub fn has_words(text: &str) -> bool {
    let mut parts = text.split('%');
    let prefix = parts.next();
    let mut literals = prefix.into_iter().chain(parts.map(strip_specifier));
    literals.any(|literal| literal.contains(char::is_alphabetic))
}

/// Removes the position, flags, width, length and conversion from the text after a `%`.
fn strip_specifier(text: &str) -> &str {
    let conversion = text
        .trim_start_matches(|character: char| {
            character.is_ascii_digit() || "$.,-+#*'".contains(character)
        })
        .trim_start_matches(['h', 'l', 'q', 'z', 't', 'j', 'L']);
    conversion.strip_prefix(|character: char| character.is_ascii_alphabetic()).unwrap_or(conversion)
}
