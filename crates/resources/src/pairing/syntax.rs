//! Determines a message's placeholder syntax from its format and from the source file's evidence.

use editcast_record::MessageSyntax;

use crate::{ResourceFile, ResourceFormat, file::Message};

/// What the source file as a whole shows about its placeholders.
pub(super) struct SyntaxEvidence {
    format: ResourceFormat,
    file_syntax: Option<MessageSyntax>,
}

impl SyntaxEvidence {
    pub fn collect(source: &ResourceFile) -> Self {
        let has_text = |predicate: fn(&str) -> bool| {
            source.catalog.messages.iter().any(|message| message.content.has_text(&predicate))
        };
        let file_syntax = match source.format {
            ResourceFormat::Json if source.syntax.is_none() => {
                match (has_text(has_icu_argument), has_text(has_i18next_placeholder)) {
                    (true, false) => Some(MessageSyntax::Icu),
                    (false, true) => Some(MessageSyntax::I18next),
                    _ => None,
                }
            }
            _ => source.syntax,
        };
        Self { format: source.format, file_syntax }
    }

    /// Returns the syntax of `message`, of which `text` is one branch. Returns `None` where a
    /// library with another syntax is common, so that the checks infer it from the text.
    pub fn select_syntax(&self, message: &Message, text: &str) -> Option<MessageSyntax> {
        use ResourceFormat as Format;
        let has_braces = text.contains('{');
        let syntax = match self.format {
            Format::Fluent => MessageSyntax::Fluent,
            Format::Arb => MessageSyntax::Arb,
            Format::Srt | Format::WebVtt => MessageSyntax::Plain,
            _ if has_braces && has_icu_argument(text) => MessageSyntax::Icu,
            Format::Json | Format::Yaml => {
                let is_consistent = match self.file_syntax? {
                    MessageSyntax::Chrome => !has_braces && !text.contains('%'),
                    MessageSyntax::Ruby => text.matches('{').count() == text.matches("%{").count(),
                    MessageSyntax::I18next => {
                        text.contains("{{") || !has_braces && !text.contains('%')
                    }
                    _ => true,
                };
                return self.file_syntax.filter(|_| is_consistent);
            }
            Format::Properties if has_numbered_argument(text) => MessageSyntax::JavaMessageFormat,
            Format::Properties => return None,
            Format::Resx if has_braces && !has_numbered_argument(text) => return None,
            Format::Resx => MessageSyntax::Dotnet,
            _ if has_braces || message.is_unformatted => return None,
            Format::Android => MessageSyntax::JavaPrintf,
            Format::AppleStrings | Format::AppleStringsdict | Format::Xcstrings => {
                MessageSyntax::ApplePrintf
            }
            Format::QtTs => MessageSyntax::Qt,
        };
        Some(syntax)
    }
}

/// Whether `text` has an ICU argument with branches, such as `{count, plural, …}`.
fn has_icu_argument(text: &str) -> bool {
    text.split('{').skip(1).any(|argument| {
        let mut fields = argument.split(',').map(str::trim);
        matches!(fields.nth(1), Some("plural" | "select" | "selectordinal"))
            && fields.next().is_some()
    })
}

fn has_i18next_placeholder(text: &str) -> bool {
    (text.contains("{{") || text.contains("$t(")) && !has_icu_argument(text)
}

fn has_numbered_argument(text: &str) -> bool {
    text.split('{')
        .skip(1)
        .any(|argument| argument.starts_with(|character: char| character.is_ascii_digit()))
}
