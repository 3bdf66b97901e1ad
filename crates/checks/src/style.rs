//! Warns about differences in end punctuation, spacing and line breaks.

use editcast_record::{Finding, Flag};

use crate::prose::{CODE_MASK, ProsePair, ProseText};

/// Languages that normally end a sentence without a mark.
const UNPUNCTUATED_LANGUAGES: [&str; 4] = ["th", "lo", "bo", "dz"];
/// A shorter source is a label, or may end in an abbreviation.
const MIN_SENTENCE_WORDS: usize = 4;

#[derive(Clone, Copy, PartialEq)]
enum EndMark {
    Period,
    Question,
    Colon,
    Ellipsis,
    /// A letter or digit.
    Absent,
}

/// Classifies the last character. Returns `None` for a code, a quotation mark or an exclamation
/// mark, whose use differs between languages.
fn classify_end(text: &ProseText) -> Option<EndMark> {
    let trimmed_text = text.masked.trim_end();
    match trimmed_text.chars().next_back()? {
        '…' | '⋯' => Some(EndMark::Ellipsis),
        '.' if trimmed_text.ends_with("...") => Some(EndMark::Ellipsis),
        '.' | '。' | '．' | '।' | '۔' | '։' | '።' | '។' | '။' => Some(EndMark::Period),
        '?' | '？' | '؟' | '\u{37e}' => Some(EndMark::Question),
        ':' | '：' => Some(EndMark::Colon),
        last_character => last_character.is_alphanumeric().then_some(EndMark::Absent),
    }
}

fn check_end_punctuation(pair: &ProsePair) -> Option<Finding> {
    let ProsePair { source, mt, .. } = pair;
    let subtag = mt.get_language_subtag();
    let is_sentence = source.words.len() >= MIN_SENTENCE_WORDS;
    let mark_name = match (classify_end(source)?, classify_end(mt)?) {
        (EndMark::Period | EndMark::Question, _) if UNPUNCTUATED_LANGUAGES.contains(&subtag) => {
            return None;
        }
        (EndMark::Period, EndMark::Absent) if is_sentence => "period",
        (EndMark::Question, EndMark::Absent | EndMark::Period)
            if !["ja", "hy"].contains(&subtag) =>
        {
            "question mark"
        }
        (EndMark::Colon, EndMark::Absent) => "colon",
        (EndMark::Ellipsis, EndMark::Absent) => "ellipsis",
        _ => return None,
    };
    let locate_last_character = |text: &ProseText| {
        let end = text.original.trim_end().len();
        text.original.floor_char_boundary(end.saturating_sub(1))..end
    };
    let finding =
        Finding::warning(Flag::Punctuation, format!("the source's final {mark_name} is missing"));
    Some(
        finding
            .with_source_span(locate_last_character(source))
            .with_mt_span(locate_last_character(mt)),
    )
}

fn check_outer_whitespace(pair: &ProsePair, findings: &mut Vec<Finding>) {
    let source = pair.source.original;
    let mt = pair.mt.original;
    let leading_span = 0..mt.len() - mt.trim_start().len();
    let trailing_span = mt.trim_end().len()..mt.len();
    for (side, has_source_whitespace, span) in [
        ("leading", source.starts_with(char::is_whitespace), leading_span),
        ("trailing", source.ends_with(char::is_whitespace), trailing_span),
    ] {
        // Full-width punctuation includes its spacing.
        let is_spaced = side == "trailing" && mt.ends_with(['。', '：', '，', '、', '？', '！']);
        let message = match (has_source_whitespace, span.is_empty()) {
            (true, true) if !is_spaced => format!("the source's {side} whitespace is missing"),
            (false, false) => {
                format!("the translation has {side} whitespace, and the source has none")
            }
            _ => continue,
        };
        findings.push(Finding::warning(Flag::Punctuation, message).with_mt_span(span));
    }
}

fn check_double_space(pair: &ProsePair) -> Option<Finding> {
    let text = &pair.mt.masked;
    let offset = text.trim_end().as_bytes().array_windows().position(|pair| pair == b"  ")?;
    let is_indentation = offset == 0 || text[..offset].ends_with(['\n', CODE_MASK]);
    if is_indentation || pair.source.original.contains("  ") {
        return None;
    }
    Some(Finding::warning(Flag::Punctuation, "double space").with_mt_span(offset..offset + 2))
}

/// Text may be wrapped differently, so only lost breaks and changed paragraphs are reported.
fn check_line_breaks(pair: &ProsePair) -> Option<Finding> {
    let ProsePair { source, mt, .. } = pair;
    if source.count_ascii(b'\n') == mt.count_ascii(b'\n') {
        return None;
    }
    let count_matches =
        |pattern: &str| [source, mt].map(|text| text.original.trim().matches(pattern).count());
    let [source_count, mt_count] = count_matches("\n");
    let [source_paragraph_count, mt_paragraph_count] = count_matches("\n\n");
    let has_sentence_break =
        [".\n", ":\n", "?\n", "!\n"].iter().any(|ending| source.original.trim().contains(ending));
    if source_paragraph_count == mt_paragraph_count && !(mt_count == 0 && has_sentence_break) {
        return None;
    }
    let message =
        format!("the number of line breaks is {mt_count}, and {source_count} in the source");
    Some(Finding::warning(Flag::Punctuation, message).with_mt_span(0..mt.original.len()))
}

pub(crate) fn check_style(pair: &ProsePair, findings: &mut Vec<Finding>) {
    findings.extend(check_end_punctuation(pair));
    check_outer_whitespace(pair, findings);
    findings.extend(check_double_space(pair));
    findings.extend(check_line_breaks(pair));
}
