//! Detects MT that is untranslated or not in the target language.

mod han;
mod identification;
mod profiles;
mod script;
mod untranslated;

use editcast_record::Finding;

pub(crate) use self::profiles::is_frequent_word;
use crate::prose::ProsePair;

/// Reports at most one finding, since a wrong script implies a wrong language.
pub(crate) fn check_language(pair: &ProsePair, findings: &mut Vec<Finding>) {
    let finding = untranslated::check_source_copy(pair)
        .or_else(|| script::check_script(pair))
        .or_else(|| identification::check_identified_language(pair))
        .or_else(|| untranslated::check_copied_passage(pair));
    findings.extend(finding);
}
