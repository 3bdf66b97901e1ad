//! Finds inline tags and placeholders.

use std::{ops::Range, sync::LazyLock};

use regex::Regex;

const CODE_PATTERN: &str = r#"(?x)
      </? [A-Za-z0-9_] [^<>"'=\ ]* (?: \ + [A-Za-z0-9_-]+ )? \ * /?>       # <b>, </b>, <br />
    | < [A-Za-z0-9_] [^<>"'=]* = (?: [^<>"'] | "[^"<]*" | '[^'<]*' )*? >   # <x id="1"/>
    | \{ [A-Za-z0-9_^]{1,3} > | < [A-Za-z0-9_^]{1,3} \}                # Phrase: {1> and <1}
    | \{\{ [^{}]* \}\}                                                 # {{ name }}
    | [$%]? \{ [^{}\ \t\n]* \}                                         # {name}, ${name}, %{name}
    | % (?: [0-9]+\$ | \([A-Za-z0-9_]+\) )? [-+\#]? [0-9]* (?:\.[0-9]+)?
        (?: l{0,2} [sdiufgxc] (?-u:\b) | @ )                           # %s, %1$s, %(name)s, %.2f
    | % [1-9] (?-u:\b)                                                 # Qt: %1
    | & (?: [A-Za-z][A-Za-z0-9]+ | \#[0-9]+ | \#x[0-9A-Fa-f]+ ) ;      # &nbsp;
"#;

static CODE_REGEX: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(CODE_PATTERN).expect("CODE_PATTERN is a valid regex"));

/// Yields the byte range of each inline code in `text`, in order.
pub fn find_codes(text: &str) -> impl Iterator<Item = Range<usize>> {
    // Most texts have no inline code; for those the regex is neither compiled nor run.
    let may_have_code = text
        .bytes()
        .fold(false, |has_marker, byte| has_marker | matches!(byte, b'<' | b'{' | b'%' | b'&'));
    may_have_code.then(|| CODE_REGEX.find_iter(text)).into_iter().flatten().map(|code| code.range())
}

/// Whether `code` is a markup tag, as opposed to a placeholder.
pub fn is_tag(code: &str) -> bool {
    code.starts_with('<') || code.ends_with('>')
}
