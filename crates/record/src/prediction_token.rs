//! The serialized prediction, called `receipt` in records, that is returned with a post-edit.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

/// The routing decision for a segment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Decision {
    /// Use the MT as it is.
    Approve,
    /// A person edits the MT.
    PostEdit,
    /// A person translates from scratch.
    Retranslate,
}

impl Decision {
    /// Every decision.
    pub const ALL: [Self; 3] = [Self::Approve, Self::PostEdit, Self::Retranslate];

    fn as_code(self) -> &'static str {
        match self {
            Decision::Approve => "a",
            Decision::PostEdit => "p",
            Decision::Retranslate => "r",
        }
    }
}

impl fmt::Display for Decision {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Decision::Approve => "approve",
            Decision::PostEdit => "post-edit",
            Decision::Retranslate => "retranslate",
        })
    }
}

/// An issued prediction, formatted like `ec1_3fa2c1d0_0.2345_p_1`. Records and the user docs call
/// it a receipt. For an audited segment it ends in `_a` and a hash.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct PredictionToken {
    /// The first 32 bits of the model's checksum.
    pub model_checksum_prefix: u32,
    /// The predicted HTER.
    pub predicted_hter: f64,
    /// The routing decision.
    pub decision: Decision,
    /// The [`PredictionToken::hash_mt`] of the MT, if the segment was sampled for an audit.
    pub audited_mt_hash: Option<u32>,
    /// Always 1 in new tokens. Other values in stored tokens are preserved for export.
    pub audit_probability: f64,
    /// Whether the token has the suffix `_s`, which occurs only in stored tokens.
    pub is_settled: bool,
}

impl PredictionToken {
    /// Hashes `mt`, ignoring leading and trailing whitespace.
    pub fn hash_mt(mt: &str) -> u32 {
        xxh3_64(mt.trim().as_bytes()) as u32
    }

    /// Whether the segment was sampled for an audit.
    pub fn is_audit(&self) -> bool {
        self.audited_mt_hash.is_some()
    }

    /// Whether the segment was approved, and therefore not sent to a post-editor.
    pub fn is_approval(&self) -> bool {
        self.decision == Decision::Approve
    }
}

/// A string that is not a valid [`PredictionToken`].
#[derive(Debug, thiserror::Error)]
#[error("{0:?} is not a receipt that editcast issued")]
pub struct PredictionTokenError(String);

impl fmt::Display for PredictionToken {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            model_checksum_prefix,
            predicted_hter,
            decision,
            audited_mt_hash,
            audit_probability,
            is_settled,
        } = self;
        let decision_code = decision.as_code();
        let settled_suffix = if *is_settled { "_s" } else { "" };
        let audit_suffix = audited_mt_hash.map_or(String::new(), |hash| format!("_a{hash:08x}"));
        write!(
            f,
            "ec1_{model_checksum_prefix:08x}_{predicted_hter}_{decision_code}_{audit_probability}{audit_suffix}{settled_suffix}"
        )
    }
}

impl FromStr for PredictionToken {
    type Err = PredictionTokenError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parse_probability =
            |part: &str| part.parse().ok().filter(|value| (0.0..=1.0).contains(value));
        let parse_fields = || {
            let parts: Vec<&str> = text.trim().trim_end_matches("_s").split('_').collect();
            let [
                "ec1",
                model_checksum_prefix,
                predicted_hter,
                decision_code,
                audit_probability,
                ref suffix @ ..,
            ] = parts[..]
            else {
                return None;
            };
            let audited_mt_hash = match suffix {
                [] => None,
                [hash] => Some(u32::from_str_radix(hash.strip_prefix('a')?, 16).ok()?),
                _ => return None,
            };
            Some(Self {
                model_checksum_prefix: u32::from_str_radix(model_checksum_prefix, 16).ok()?,
                predicted_hter: parse_probability(predicted_hter)?,
                decision: [Decision::Approve, Decision::PostEdit, Decision::Retranslate]
                    .into_iter()
                    .find(|decision| decision.as_code() == decision_code)?,
                audited_mt_hash,
                audit_probability: parse_probability(audit_probability)
                    .filter(|&probability| probability > 0.0)?,
                is_settled: text.trim().ends_with("_s"),
            })
        };
        parse_fields().ok_or_else(|| PredictionTokenError(text.into()))
    }
}

impl From<PredictionToken> for String {
    fn from(token: PredictionToken) -> Self {
        token.to_string()
    }
}

impl TryFrom<String> for PredictionToken {
    type Error = PredictionTokenError;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn token_round_trips() {
        let text = "ec1_00a2c1d0_0.2345_a_0.05_s";
        let token: PredictionToken = text.parse().unwrap();
        assert_eq!(token.decision, Decision::Approve);
        assert_eq!(token.audit_probability, 0.05);
        assert_eq!(token.to_string(), text);
    }

    #[test]
    fn audit_token_round_trips() {
        let text = "ec1_00a2c1d0_0.2345_p_1_a00ff00ff";
        let token: PredictionToken = text.parse().unwrap();
        assert_eq!(token.audited_mt_hash, Some(0x00ff_00ff));
        assert_eq!(token.to_string(), text);
    }

    #[test]
    fn rejects_malformed_tokens() {
        for text in ["", "ec1_00a2c1d0_0.2_p", "ec1_00a2c1d0_NaN_p_1", "ec2_00a2c1d0_0.2_p_1"] {
            assert!(text.parse::<PredictionToken>().is_err(), "{text}");
        }
    }
}
