//! Hash keys that model files and online state depend on.

use editcast_record::ContextField;
use editcast_text::{Key, combine_keys, compute_key};

const POLYNOMIAL_BASE: Key = 0x9e37_79b9_7f4a_7c15;

/// The hashed feature key of one `value` of a context `field`.
pub fn compute_context_key(field: ContextField, value: &str) -> Key {
    combine_keys(field as Key, compute_key(value))
}

/// Hashes the letters and digits of `text`, so that duplicates match regardless of case, spacing
/// and punctuation. It is 0 for a text that has none.
pub fn compute_fingerprint(text: &str) -> Key {
    PolynomialHash::from_text(text).value
}

/// A hash of lowercased letters and digits. The hashes of two texts give that of their concatenation.
#[derive(Clone, Copy)]
pub struct PolynomialHash {
    value: Key,
    /// The base to the power of the number of hashed characters.
    power: Key,
}

impl PolynomialHash {
    /// Hashes `text`.
    pub fn from_text(text: &str) -> Self {
        let characters = text
            .chars()
            .filter(|character| character.is_alphanumeric())
            .flat_map(char::to_lowercase);
        characters.fold(Self { value: 0, power: 1 }, |prefix, character| {
            let suffix = Self { value: combine_keys(1, character.into()), power: POLYNOMIAL_BASE };
            Self {
                value: suffix.append_to(prefix.value),
                power: prefix.power.wrapping_mul(suffix.power),
            }
        })
    }

    /// The fingerprint of a prefix with `prefix_fingerprint`, followed by this text.
    pub fn append_to(self, prefix_fingerprint: Key) -> Key {
        prefix_fingerprint.wrapping_mul(self.power).wrapping_add(self.value)
    }
}
