//! Detects unpaired brackets and quotation marks. Braces belong to the placeholder checks.

use std::ops::Range;

use editcast_record::{Finding, Flag, Severity};

use crate::prose::ProsePair;

/// The opening and closing characters of each bracket type, which may mix widths.
const BRACKETS: [[&str; 2]; 2] = [["(（", ")）"], ["[［【〔", "]］】〕"]];
/// Their direction depends on the language, so only their number is checked. Single quotation
/// marks are also apostrophes, and are not checked.
const QUOTATION_MARKS: &[char] =
    &['"', '“', '”', '„', '‟', '«', '»', '「', '」', '『', '』', '《', '》', '＂'];

/// A longer source that starts with a quotation mark is direct speech, and not a quoted name.
const MAX_LABEL_WORDS: usize = 8;

/// Whether a closing parenthesis after `prefix` ends a list marker, such as `a)`, or an emoticon.
fn is_marker_or_emoticon(prefix: &str) -> bool {
    let token = prefix.chars().rev().take_while(|character| character.is_alphanumeric());
    let token_length = token.clone().take(3).count();
    let is_marker = token_length == 1 || token_length == 2 && token.clone().all(char::is_numeric);
    is_marker || [":", ";", ":-", ";-"].iter().any(|eyes| prefix.ends_with(eyes))
}

fn find_unpaired_bracket(
    text: &str,
    [opening, closing]: [&str; 2],
    allows_markers: bool,
) -> Option<Range<usize>> {
    let mut depth = 0_usize;
    let mut outermost_span = 0..0;
    for (offset, bracket) in
        text.match_indices(['(', ')', '[', ']', '（', '）', '［', '］', '【', '】', '〔', '〕'])
    {
        let span = offset..offset + bracket.len();
        if opening.contains(bracket) {
            if depth == 0 {
                outermost_span = span;
            }
            depth += 1;
        } else if closing.contains(bracket) {
            match depth.checked_sub(1) {
                Some(outer_depth) => depth = outer_depth,
                None if allows_markers && is_marker_or_emoticon(&text[..offset]) => {}
                None => return Some(span),
            }
        }
    }
    (depth > 0).then_some(outermost_span)
}

/// Returns the spans of the quotation marks, without Hebrew abbreviation marks.
fn list_quotation_marks(text: &str) -> Vec<Range<usize>> {
    let is_hebrew = |character: char| ('א'..='ת').contains(&character);
    let marks =
        text.match_indices(QUOTATION_MARKS).map(|(offset, mark)| offset..offset + mark.len());
    let is_abbreviation_mark = |span: &Range<usize>| {
        let mut suffix = text[span.end..].chars();
        text[..span.start].ends_with(is_hebrew)
            && suffix.next().is_some_and(is_hebrew)
            && !suffix.take(2).all(is_hebrew)
    };
    marks.filter(|span| !is_abbreviation_mark(span)).collect()
}

fn check_quotation_marks(pair: &ProsePair) -> Option<Finding> {
    let ProsePair { source, mt, .. } = pair;
    let marks = list_quotation_marks(&mt.masked);
    let is_inch_mark = |span: &Range<usize>| mt.masked[..span.start].ends_with(char::is_numeric);
    if marks.len().is_multiple_of(2) || marks.iter().any(is_inch_mark) {
        return None;
    }
    let source_mark_count = list_quotation_marks(&source.masked).len();
    if !source_mark_count.is_multiple_of(2) {
        return None;
    }
    let span = marks.last()?.clone();
    let message = format!("the quotation mark {} has no counterpart", &mt.original[span.clone()]);
    // Direct speech may continue in another segment, and Russian merges nested closing marks.
    let is_speech =
        source.masked.starts_with(QUOTATION_MARKS) && source.words.len() > MAX_LABEL_WORDS;
    let severity =
        if source_mark_count == 0 || is_speech { Severity::Warning } else { Severity::Error };
    let finding = Finding { severity, ..Finding::error(Flag::Punctuation, message) };
    Some(finding.with_mt_span(span))
}

/// Reports the delimiters that are unpaired in the MT, unless they are unpaired in the source too.
pub(crate) fn check_brackets(pair: &ProsePair, findings: &mut Vec<Finding>) {
    let ProsePair { source, mt, .. } = pair;
    if !mt.may_contain(b"()[]\"") {
        return;
    }
    for bracket_type in BRACKETS {
        let allows_markers = bracket_type == BRACKETS[0] && source.count_ascii(b'(') == 0;
        if let Some(span) = find_unpaired_bracket(&mt.masked, bracket_type, allows_markers)
            && [&source.masked, source.original]
                .iter()
                .all(|text| find_unpaired_bracket(text, bracket_type, false).is_none())
            && find_unpaired_bracket(mt.original, bracket_type, false).is_some()
        {
            let message = format!("the bracket {} has no counterpart", mt.quote_span(&span));
            findings.push(Finding::error(Flag::Punctuation, message).with_mt_span(span));
        }
    }
    findings.extend(check_quotation_marks(pair));
}
