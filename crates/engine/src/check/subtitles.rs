//! A sentence often spans several cues, and its translation may order the parts differently.

use editcast_checks::check_segment;
use editcast_record::{Finding, Flag, Segment};

use super::document::{Document, TranslatedString};

fn is_number_finding(finding: &Finding) -> bool {
    finding.check == Flag::Numbers
}

fn has_matching_numbers(first_cue: &TranslatedString, second_cue: &TranslatedString) -> bool {
    let joined_segment = Segment {
        source: format!("{} {}", first_cue.segment.source, second_cue.segment.source),
        mt: Some(format!("{} {}", first_cue.get_translation(), second_cue.get_translation())),
        ..first_cue.segment.clone()
    };
    !check_segment(&joined_segment).iter().any(is_number_finding)
}

/// Whether the source of `cue` ends in the middle of a sentence.
fn is_continued(cue: &TranslatedString) -> bool {
    !cue.segment.source.trim_end().ends_with(['.', '!', '?', '。', '！', '？'])
}

/// Removes the findings about numbers that have only moved to an adjacent cue of their sentence.
pub(super) fn accept_moved_numbers(document: &mut Document) {
    if !document.is_subtitles {
        return;
    }
    for index in 1..document.strings.len() {
        let cues = &mut document.strings[index - 1..=index];
        if is_continued(&cues[0])
            && cues.iter().flat_map(|cue| &cue.findings).any(is_number_finding)
            && has_matching_numbers(&cues[0], &cues[1])
        {
            for cue in cues {
                cue.findings.retain(|finding| !is_number_finding(finding));
            }
        }
    }
}
