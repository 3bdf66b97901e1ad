//! The hashes that match a scored segment with its post-edit, and that determine the audit sample.

use std::borrow::Cow;

use editcast_record::{Context, ContextField, Segment};
use editcast_text::{Key, combine_keys, compute_key};
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// The keys of one MT of one segment. Engine, translator and domain are not part of its identity,
/// since a delivery may add them.
#[derive(Clone, Copy, Debug)]
pub(super) struct SegmentKeys {
    /// The hash of the job name.
    pub job_key: Key,
    /// The hash of the job name and the language pair: the unit that is certified.
    pub stratum_key: Key,
    /// The hash of the engine and the domain.
    pub engine_domain_key: Key,
    /// The hash of the stratum, document, `id` and source.
    segment_key: Key,
    /// The hash of `segment_key` and the MT.
    pub version_key: Key,
    /// The input of the pseudorandom draw. For a segment with an `id`, it does not depend on the
    /// target.
    pub draw_key: Key,
}

fn hash_optional_text(text: Option<&str>) -> Key {
    text.map_or(0, compute_key)
}

fn get_language_pair(context: &Context) -> Option<Cow<'_, str>> {
    context.get(ContextField::Locales).or_else(|| context.get(ContextField::Langs))
}

pub(super) fn compute_stratum_key(context: &Context) -> Key {
    combine_keys(
        hash_optional_text(context.job.as_deref()),
        hash_optional_text(get_language_pair(context).as_deref()),
    )
}

/// Returns the stratum's name for messages, such as `job spring (en-de)`.
pub(super) fn describe_stratum(context: &Context) -> String {
    let job = context.job.as_ref().map_or("the job".into(), |name| format!("job {name}"));
    get_language_pair(context).map_or(job.clone(), |pair| format!("{job} ({pair})"))
}

/// Returns the position in the random draw, in [0, 1), of the `repeat_index`-th segment with
/// `draw_key`.
pub(super) fn compute_draw_position(draw_key: Key, repeat_index: u64) -> f64 {
    let hash = xxh3_64_with_seed(&draw_key.to_le_bytes(), repeat_index);
    (hash >> (u64::BITS - f64::MANTISSA_DIGITS)) as f64 / (1u64 << f64::MANTISSA_DIGITS) as f64
}

impl SegmentKeys {
    pub fn new(segment: &Segment) -> Self {
        let context = &segment.context;
        let stratum_key = compute_stratum_key(context);
        let identity_fields =
            [context.document.as_deref(), segment.id.as_deref(), Some(segment.source.trim())];
        let segment_key =
            identity_fields.into_iter().map(hash_optional_text).fold(stratum_key, combine_keys);
        let version_key =
            combine_keys(segment_key, hash_optional_text(segment.mt.as_deref().map(str::trim)));
        Self {
            job_key: hash_optional_text(context.job.as_deref()),
            stratum_key,
            engine_domain_key: combine_keys(
                hash_optional_text(context.engine.as_deref()),
                hash_optional_text(context.domain.as_deref()),
            ),
            segment_key,
            version_key,
            draw_key: if segment.id.is_some() { segment_key } else { version_key },
        }
    }

    /// Returns the [`Self::version_key`] of the same segment with `target` as its MT.
    pub fn compute_version_key(&self, target: &str) -> Key {
        combine_keys(self.segment_key, compute_key(target.trim()))
    }
}
