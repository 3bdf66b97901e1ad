//! The model file formats.
//!
//! A file is a header (`container`) and a Borsh-encoded body. The structs of each `version_*`
//! module mirror a stored layout, so their fields must keep their order and types. They convert
//! from and to the runtime types, which can therefore change without a new format version.
//!
//! | Version | Body | Written |
//! |---|---|---|
//! | 1 | `version_1`: one linear HTER regressor per language pair | no |
//! | 2 | `version_2`: a feature model | yes |
//! | 3, 4, 5 | `version_3`: a feature model and an encoder; only the headers differ | 5 |
//! | 6 | `version_6`: a file of version 5, and the encoder's weights | on request |
//!
//! These types of other crates are embedded as they are, so their Borsh layouts are part of the
//! format: `FeatureFamily`, `LexicalTable` and `CorpusResources` of `editcast-features`;
//! `Ensemble`, `Mlp`, `OnlineLogistic`, `QuantizedWeights`, `StandardScaler` and
//! `StandardizedLinearModel` of `editcast-learn`; `Matrix` of `editcast-tensor`; and `Adapter` and
//! `Digests` of `editcast-encoder`.

mod container;
mod version_1;
mod version_2;
mod version_3;
mod version_6;

use std::{
    fs::File,
    io::{self, Read},
    path::Path,
};

pub use self::version_6::write_bundled_model;
use self::{
    container::Container, version_1::FeatureModelV1, version_2::FeatureModelV2,
    version_3::NeuralModelV3,
};
use crate::{
    FeatureModel, ModelFileError,
    neural::{NeuralModel, source::EncoderSource},
};

const LINEAR_MODEL_VERSION: u32 = 1;
const FEATURE_MODEL_VERSION: u32 = 2;
const NEURAL_MODEL_VERSION: u32 = 5;

/// The contents of a model file, as runtime types.
pub(crate) struct ModelContents {
    /// The hash of the file's body and of its encoder bundle, if any, which identifies the weights.
    pub checksum: u64,
    pub feature_model: FeatureModel,
    pub neural: Option<NeuralModel>,
}

/// The bytes of a model file: version 5 if the model has a `neural` part, and otherwise version 2.
///
/// # Panics
///
/// If a weight is NaN, or if the encoder's source lacks its hashes, which
/// [`EncoderSource::open_for_training`](crate::neural::source::EncoderSource::open_for_training) adds.
pub fn serialize_model(feature_model: &FeatureModel, neural: Option<&NeuralModel>) -> Vec<u8> {
    serialize_with_source(feature_model, neural, neural.map(|neural| &neural.encoder.source))
}

/// Like [`serialize_model`], but takes the hashes in the header from `source`.
pub(crate) fn serialize_with_source(
    feature_model: &FeatureModel,
    neural: Option<&NeuralModel>,
    source: Option<&EncoderSource>,
) -> Vec<u8> {
    let stored_model = FeatureModelV2::from(feature_model);
    let body = match neural {
        None => borsh::to_vec(&stored_model),
        Some(neural) => borsh::to_vec(&(stored_model, NeuralModelV3::from(neural))),
    };
    let container = Container {
        version: if neural.is_some() { NEURAL_MODEL_VERSION } else { FEATURE_MODEL_VERSION },
        sample_hash: source.map(|source| source.sample_hash.expect("training sets sample_hash")),
        digests: source.map(|source| source.digests.expect("training sets digests")),
        body: &body.expect("model weights must not be NaN"),
    };
    container.to_bytes()
}

/// Verifies and decodes the model file at `path`, of any version.
pub(crate) fn read_model_file(path: &Path) -> Result<ModelContents, ModelFileError> {
    let mut file = File::open(path).map_err(ModelFileError::Unreadable)?;
    let mut bytes = Vec::new();
    (&file)
        .take(version_6::HEADER_BYTES)
        .read_to_end(&mut bytes)
        .map_err(ModelFileError::Unreadable)?;
    if let Some(size_field) = version_6::strip_version_prefix(&bytes) {
        return version_6::read_contents(file, path, size_field);
    }
    file.read_to_end(&mut bytes).map_err(ModelFileError::Unreadable)?;
    deserialize_model(&bytes)
}

/// Verifies and decodes a model file of versions 1 to 5.
pub(crate) fn deserialize_model(bytes: &[u8]) -> Result<ModelContents, ModelFileError> {
    let (container, checksum) = Container::parse(bytes)?;
    let (feature_model, neural) =
        deserialize_body(&container).map_err(ModelFileError::InvalidBody)?;
    Ok(ModelContents { checksum, feature_model, neural })
}

fn deserialize_body(container: &Container) -> io::Result<(FeatureModel, Option<NeuralModel>)> {
    let &Container { version, sample_hash, digests, body } = container;
    Ok(match version {
        LINEAR_MODEL_VERSION => (borsh::from_slice::<FeatureModelV1>(body)?.into(), None),
        FEATURE_MODEL_VERSION => (borsh::from_slice::<FeatureModelV2>(body)?.into(), None),
        _ => {
            let (feature_model, neural): (FeatureModelV2, NeuralModelV3) = borsh::from_slice(body)?;
            (feature_model.into(), Some(neural.into_runtime(sample_hash, digests)))
        }
    })
}

#[cfg(test)]
mod tests {
    use std::assert_matches;

    use editcast_encoder::integrity::Digests;

    use super::{container::MAGIC, *};

    const LIGHT_BYTES: &[u8] = editcast_model_light::BYTES;
    const NEURAL_BYTES: &[u8] = editcast_model_neural::BYTES;

    fn deserialize_with_flipped_bit(offset: usize) -> Option<ModelFileError> {
        let mut bytes = LIGHT_BYTES.to_vec();
        bytes[offset] ^= 4;
        deserialize_model(&bytes).err()
    }

    #[test]
    fn reports_cause_of_each_invalid_file() {
        assert_matches!(deserialize_with_flipped_bit(0), Some(ModelFileError::MissingMagic));
        assert_matches!(
            deserialize_with_flipped_bit(MAGIC.len() + 1),
            Some(ModelFileError::UnsupportedVersion { version: 0x402, max_version: 6 })
        );
        assert_matches!(
            deserialize_with_flipped_bit(LIGHT_BYTES.len() / 2),
            Some(ModelFileError::ChecksumMismatch { .. })
        );
        assert_matches!(
            deserialize_model(&LIGHT_BYTES[..20]).err(),
            Some(ModelFileError::TruncatedHeader)
        );
    }

    #[test]
    fn light_model_round_trips_to_identical_bytes() {
        let contents = deserialize_model(LIGHT_BYTES).unwrap();
        // A failing `assert_eq!` would print megabytes.
        assert!(serialize_model(&contents.feature_model, None) == LIGHT_BYTES);
    }

    #[test]
    fn neural_model_round_trips_to_identical_body() {
        let mut contents = deserialize_model(NEURAL_BYTES).unwrap();
        // The built-in file has version 4, whose header lacks the digests.
        let digests = Some(Digests { config: 1, tokenizer: 2, weights: 3 });
        contents.neural.as_mut().unwrap().encoder.source.digests = digests;
        let bytes = serialize_model(&contents.feature_model, contents.neural.as_ref());

        let (expected, _) = Container::parse(NEURAL_BYTES).unwrap();
        let (actual, checksum) = Container::parse(&bytes).unwrap();
        assert!(actual.body == expected.body);
        assert_eq!(actual.version, NEURAL_MODEL_VERSION);
        assert_eq!(actual.sample_hash, expected.sample_hash);
        assert_eq!(actual.digests, digests);
        assert_eq!(checksum, contents.checksum);
    }

    #[test]
    fn built_in_models_stay_within_size_limits() {
        assert!(NEURAL_BYTES.len() <= 9_000_000);
        assert!(LIGHT_BYTES.len() <= 5_000_000);
    }
}
