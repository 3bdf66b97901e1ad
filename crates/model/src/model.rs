//! Loading a model, and its metadata.

use std::{
    env, fmt,
    io::Write,
    path::Path,
    sync::{Arc, OnceLock},
};

use editcast_encoder::EncoderBundle;
use editcast_record::Feedback;

use crate::{
    FeatureModel, ModelError, ModelFileError, ModelLabel, Progress,
    file::{
        ModelContents, deserialize_model, read_model_file, serialize_with_source,
        write_bundled_model,
    },
    neural::{AdaptedEncoder, NeuralModel, cache::EncodingCache},
};

const LIGHT: &str = "light";
const NEURAL: &str = "neural";

/// A model file that is compiled into editcast.
struct BuiltInModel {
    name: &'static str,
    bytes: &'static [u8],
    /// Decoded once per process.
    model: OnceLock<Model>,
}

static BUILT_IN_MODELS: [BuiltInModel; 2] = [
    BuiltInModel { name: LIGHT, bytes: editcast_model_light::BYTES, model: OnceLock::new() },
    BuiltInModel { name: NEURAL, bytes: editcast_model_neural::BYTES, model: OnceLock::new() },
];

/// A trained, read-only model. Clones share its weights and its encoding cache.
#[derive(Clone)]
pub struct Model {
    name: String,
    checksum: u64,
    /// The part that needs no encoder.
    pub feature_model: Arc<FeatureModel>,
    pub(crate) neural: Option<Arc<NeuralModel>>,
    /// Each call of [`Model::open`] creates a new cache, so that response times cannot reveal one
    /// workspace's text to another.
    pub(crate) encoding_cache: Arc<EncodingCache>,
}

impl fmt::Debug for Model {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} ({:016x})", self.name, self.checksum)
    }
}

impl Model {
    /// Opens the model `name`, which defaults to the value of `EDITCAST_MODEL` and then to
    /// `neural`.
    pub fn open_or_default(name: Option<&str>) -> Result<Self, ModelError> {
        let environment_name = env::var("EDITCAST_MODEL").ok().filter(|name| !name.is_empty());
        Self::open(name.or(environment_name.as_deref()).unwrap_or(NEURAL))
    }

    /// Opens the built-in `light` model, which needs no download.
    pub fn load_light() -> Result<Self, ModelError> {
        Self::open(LIGHT)
    }

    /// Opens the built-in model `name`, or else the model file at the path `name`.
    pub fn open(name: &str) -> Result<Self, ModelError> {
        if let Some(built_in_model) = BUILT_IN_MODELS.iter().find(|model| model.name == name) {
            let model = match built_in_model.model.get() {
                Some(model) => model,
                None => {
                    let model = Self::from_contents(name, deserialize_model(built_in_model.bytes))?;
                    built_in_model.model.get_or_init(|| model)
                }
            };
            return Ok(Self { encoding_cache: Arc::default(), ..model.clone() });
        }
        let path = Path::new(name).canonicalize().map_err(|error| ModelError::Load {
            name: name.into(),
            cause: ModelFileError::Unreadable(error),
        })?;
        Self::from_contents(&path.to_string_lossy(), read_model_file(&path))
    }

    fn from_contents(
        name: &str,
        contents: Result<ModelContents, ModelFileError>,
    ) -> Result<Self, ModelError> {
        let ModelContents { checksum, feature_model, neural } =
            contents.map_err(|cause| ModelError::Load { name: name.into(), cause })?;
        Ok(Self {
            name: name.into(),
            checksum,
            feature_model: Arc::new(feature_model),
            neural: neural.map(Arc::new),
            encoding_cache: Arc::default(),
        })
    }

    /// Downloads and loads the encoder, which the first prediction otherwise does without reporting
    /// progress. Returns `false` if the model has no encoder or it was already loaded.
    pub fn load_encoder(&self, progress: &dyn Progress) -> Result<bool, ModelError> {
        match self.get_encoder() {
            Some(encoder) if !encoder.is_loaded() => encoder.load_model(progress).map(|_| true),
            _ => Ok(false),
        }
    }

    /// Streams a self-contained model file to `output`, and returns its size in bytes.
    ///
    /// The file includes the encoder, which is downloaded if necessary. Its weights are rounded, so
    /// the file has slightly different predictions and its own checksum. A model that is already
    /// self-contained is copied unchanged.
    pub fn write_with_encoder(
        &self,
        output: &mut dyn Write,
        progress: &dyn Progress,
    ) -> Result<u64, ModelError> {
        let neural = self
            .neural
            .as_deref()
            .ok_or_else(|| ModelError::MissingEncoder { name: self.name.clone() })?;
        let (source, pretrained) = neural.encoder.source.open_for_training(progress)?;
        progress.start_indeterminate_stage("writing the encoder");
        let model_bytes = serialize_with_source(&self.feature_model, Some(neural), Some(&source));
        let layer_count = neural.encoder.adapter.lora_config.layer_count;
        write_bundled_model(&model_bytes, output, |output| match &source.bundle {
            Some(bundle) => bundle.write_copy(output),
            None => EncoderBundle::write_encoder(&pretrained, layer_count, output),
        })
    }

    /// Whether the model has an encoder, and so takes milliseconds per segment.
    pub fn has_encoder(&self) -> bool {
        self.neural.is_some()
    }

    /// The name of a built-in model, or the file's absolute path.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The hash of the weights, which identifies the model.
    pub fn checksum(&self) -> u64 {
        self.checksum
    }

    /// The high 32 bits of the checksum, as stored in prediction tokens.
    pub fn get_short_checksum(&self) -> u32 {
        (self.checksum >> 32) as u32
    }

    /// Whether the weights are compiled into editcast, and so may change with a release.
    pub fn is_built_in(&self) -> bool {
        Self::is_built_in_name(&self.name)
    }

    /// Whether `name` is that of a built-in model, and so not a path.
    pub fn is_built_in_name(name: &str) -> bool {
        BUILT_IN_MODELS.iter().any(|model| model.name == name)
    }

    /// The encoder, if the model has one.
    pub fn get_encoder(&self) -> Option<&AdaptedEncoder> {
        self.neural.as_ref().map(|neural| &neural.encoder)
    }

    /// The names of the predicted labels, in the order of the training settings.
    pub fn list_labels(&self) -> impl Iterator<Item = &str> {
        self.feature_model.labels.iter().map(|label| label.name.as_str())
    }

    /// The training settings as TOML, with a summary of the data and the regressors in comments.
    pub fn get_training_config(&self) -> &str {
        &self.feature_model.training_config
    }

    /// The label `name`, if the model predicts it.
    pub fn find_label(&self, name: &str) -> Option<&ModelLabel> {
        self.feature_model.labels.iter().find(|label| label.name == name)
    }

    /// Whether the training data had the language pair `langs`, such as `en-de`. For a model with a
    /// single pair, `None` means that pair.
    pub fn has_language_pair(&self, langs: Option<&str>) -> bool {
        self.feature_model.find_pair_model(langs).is_some()
    }

    /// Whether `feedback` was a training row, so that its label has leaked into the prediction.
    pub fn was_trained_on(&self, feedback: &Feedback) -> bool {
        self.feature_model.was_trained_on(feedback)
    }
}
