//! Hashes that identify a string or a finding across runs, wherever it is in its file.

use editcast_record::{Finding, Flag, Language, Segment};
use xxhash_rust::xxh3::Xxh3Default;

use super::{Diagnostic, FUZZY_MESSAGE, document::StructuralFinding};

/// Hashes `parts` without their carriage returns, which git may add on checkout.
pub(super) fn hash_parts<'a>(parts: impl IntoIterator<Item = &'a str>) -> u128 {
    let mut hasher = Xxh3Default::new();
    for part in parts {
        for line in part.split('\r') {
            hasher.update(line.as_bytes());
        }
        // This byte never occurs in UTF-8, so it delimits the parts unambiguously.
        hasher.update(&[0xff]);
    }
    hasher.digest128()
}

fn get_tag(language: &Option<Language>) -> &str {
    language.as_ref().map_or("", Language::as_str)
}

/// Hashes `qualifier` with the languages, the syntax and the texts of `segment`.
pub(super) fn hash_segment(segment: &Segment, qualifier: &str) -> u128 {
    hash_parts([
        qualifier,
        get_tag(&segment.context.source_lang),
        get_tag(&segment.context.target_lang),
        &format!("{:?} {}", segment.syntax, segment.tokenized),
        &segment.source,
        segment.mt.as_deref().unwrap_or_default(),
    ])
}

/// Returns the part of a structural finding that distinguishes it from others with the same check
/// and key. The other checks' messages add at most a line number.
fn get_structural_detail(finding: &Finding, has_key: bool) -> &str {
    let has_detail = !has_key
        || matches!(finding.check, Flag::Plurals | Flag::FileSyntax | Flag::Placeholders)
        || finding.message == FUZZY_MESSAGE;
    if has_detail { &finding.message } else { "" }
}

impl StructuralFinding {
    pub fn compute_hash(&self) -> u128 {
        hash_parts([
            self.finding.check.as_str(),
            get_tag(&self.language),
            self.key.as_deref().unwrap_or_default(),
            get_structural_detail(&self.finding, self.key.is_some()),
        ])
    }
}

impl Diagnostic {
    /// Identifies the finding within its file. Baselines store the result.
    ///
    /// It covers both texts, so an edited string has new findings. It omits the line and a
    /// string's message, so moving the string or rewording the message changes nothing.
    pub fn compute_fingerprint(&self) -> String {
        let Finding { check, source_span, .. } = &self.finding;
        let details = match &self.texts {
            // Which term is violated depends on the glossary too.
            Some(texts) => {
                let term_span = source_span.clone().filter(|_| *check == Flag::Terminology);
                let term = term_span.and_then(|span| texts.source.get(span));
                [texts.source.as_str(), &texts.translation, term.unwrap_or_default()]
            }
            None => ["", "", get_structural_detail(&self.finding, self.id.is_some())],
        };
        let id = self.id.as_deref().unwrap_or_default();
        let hash =
            hash_parts([check.as_str(), get_tag(&self.language), id].into_iter().chain(details));
        format!("{:016x}", hash as u64)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hash_depends_on_part_boundaries_but_not_line_endings() {
        assert_ne!(hash_parts(["ab", "c"]), hash_parts(["a", "bc"]));
        assert_eq!(hash_parts(["a\r\nb"]), hash_parts(["a\nb"]));
    }
}
