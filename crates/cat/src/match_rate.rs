//! The translation memory (TM) match that a file records for a segment.

use crate::CatEntry;

impl CatEntry {
    /// Records a TM match of `percent`, unless the entry has a better one. Over 100 is a context
    /// match, and 0 is none.
    pub fn add_match(&mut self, percent: f64) {
        // The offset keeps a product such as 0.57 * 100 from being truncated to 56.
        let percent = (percent + 1e-6) as u8;
        if percent > 0 {
            self.match_rate = self.match_rate.max(Some(percent.min(100)));
            self.is_context_match |= percent > 100;
        }
    }

    /// As [`CatEntry::add_match`], for an attribute such as `85`, `85.5` or `85%`.
    pub(crate) fn add_match_attribute(&mut self, attribute: Option<impl AsRef<str>>) {
        let parse_percent = |text: &str| text.trim().trim_end_matches('%').parse().ok();
        self.add_match(attribute.and_then(|text| parse_percent(text.as_ref())).unwrap_or(0.0));
    }

    /// The percentage by which CAT tools denote a context match.
    pub const CONTEXT_MATCH_PERCENT: f64 = 101.0;
}
