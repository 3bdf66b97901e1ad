//! The scales of labels, and limits on custom features and word tags.

use editcast_learn::LabelScale;
use editcast_record::{LabelKind, LabelSpec};

/// The maximum number of distinct custom feature names.
pub const MAX_CUSTOM_FEATURES: usize = 1_000;

/// The scale on which `label` is encoded for regression.
pub fn get_label_scale(label: &str) -> LabelScale {
    match LabelSpec::from_name(label).kind {
        LabelKind::Fraction => LabelScale::Fraction,
        LabelKind::Duration => LabelScale::Duration,
        LabelKind::Unbounded => LabelScale::Unbounded,
    }
}

/// The `p_edit` from which a word is tagged BAD, for a language pair with `mean_hter`. The Matthews
/// correlation peaks near it.
pub fn compute_bad_threshold(mean_hter: f64) -> f64 {
    (mean_hter + 0.5) / 2.0
}
