//! Locating, downloading and verifying a model's pretrained encoder.

use std::{
    env,
    path::{Path, PathBuf},
};

use editcast_encoder::{
    EncoderBundle, EncoderError, PretrainedEncoder,
    hub::{DownloadEvent, Hub, HubSnapshot},
    integrity::{Digests, EncoderIdentity, EncoderLocation, ManifestCache},
};

use crate::{ModelError, Progress};

/// The environment variable that overrides the encoder's location with a directory.
const DIRECTORY_VARIABLE: &str = "EDITCAST_ENCODER";
/// Larger downloads are announced to the user.
const LARGE_DOWNLOAD_BYTES: u64 = 100_000_000;

/// The commit of the built-in model's encoder, LaBSE. Its digests apply to the model files that
/// predate format 5.
const LABSE_COMMIT: &str = "836121a0533e5664b21c7aacc5d22951f2b8b25b";
const LABSE_DIGESTS: Digests = Digests {
    config: 0x84be_88b5_c480_3600,
    tokenizer: 0xd18a_bb93_0be0_8370,
    weights: 0xace5_3324_a681_18a2,
};

/// The location of a pretrained encoder, and the hashes that identify it.
#[derive(Clone)]
pub struct EncoderSource {
    /// The hub id, or the absolute path of a directory.
    pub name: String,
    /// The hub commit. `None` for a directory.
    pub commit: Option<String>,
    /// See [`EncoderIdentity::fingerprint`].
    pub(crate) fingerprint: u64,
    /// See [`EncoderIdentity::sample_hash`]. `None` before format version 4.
    pub(crate) sample_hash: Option<u64>,
    /// See [`EncoderIdentity::digests`]. `None` before format version 5.
    pub(crate) digests: Option<Digests>,
    /// The copy of the encoder in a model file of format version 6. If present, it is the only copy
    /// that is read, and the other fields describe the original that it was made from.
    pub bundle: Option<EncoderBundle>,
}

fn fetch_snapshot(
    name: &str,
    revision: &str,
    progress: &dyn Progress,
) -> Result<HubSnapshot, EncoderError> {
    let report_event = |event: DownloadEvent| match event {
        DownloadEvent::Started(file, size_bytes) => {
            if size_bytes > LARGE_DOWNLOAD_BYTES {
                let size_gigabytes = size_bytes as f64 / 1e9;
                progress.report_message(&format!(
    "downloading the encoder {name} once ({size_gigabytes:.1} GB); the `light` model needs no download"
));
            }
            progress.start_stage(&format!("downloading {file}"), size_bytes);
        }
        DownloadEvent::Received(received_bytes) => progress.advance(received_bytes),
        DownloadEvent::Retrying { cause, delay } => {
            progress.report_message(&format!(
                "downloading {name} failed ({cause}); retrying in {delay:.0?}"
            ));
        }
    };
    Hub::from_environment()?.fetch_snapshot(name, revision, &report_event)
}

impl EncoderSource {
    fn new(name: String, commit: Option<String>, identity: EncoderIdentity) -> Self {
        let EncoderIdentity { fingerprint, sample_hash, digests } = identity;
        Self { name, commit, fingerprint, sample_hash, digests, bundle: None }
    }

    /// Opens the encoder in the directory `name`, or else downloads `revision` of `name` from the
    /// hub.
    pub fn resolve_encoder(
        name: &str,
        revision: &str,
        progress: &dyn Progress,
    ) -> Result<(Self, PretrainedEncoder), ModelError> {
        let (name, commit, directory) =
            match Path::new(name).canonicalize().ok().filter(|path| path.is_dir()) {
                Some(directory) => (directory.to_string_lossy().into(), None, directory),
                None => fetch_snapshot(name, revision, progress)
                    .map(|snapshot| (name.into(), Some(snapshot.commit), snapshot.directory))?,
            };
        let location = EncoderLocation { directory, is_hub_cache: commit.is_some() };
        let (pretrained, identity) = location.open_and_identify()?;
        Ok((Self::new(name, commit, identity), pretrained))
    }

    /// Opens the encoder, and verifies it against the stored hashes.
    pub fn open(&self, progress: &dyn Progress) -> Result<PretrainedEncoder, ModelError> {
        self.open_for_training(progress).map(|(_, pretrained)| pretrained)
    }

    /// Like [`EncoderSource::open`], but also returns a copy of `self` with the hashes that older
    /// format versions lack.
    pub fn open_for_training(
        &self,
        progress: &dyn Progress,
    ) -> Result<(Self, PretrainedEncoder), ModelError> {
        // The model's checksum covers the bundle, so `DIRECTORY_VARIABLE` must not replace it.
        if let Some(bundle) = &self.bundle {
            let pretrained = bundle.open_encoder().map_err(|cause| {
                ModelError::EncoderUnavailable { name: self.name.clone(), cause: cause.to_string() }
            })?;
            return Ok((self.clone(), pretrained));
        }
        let directory = env::var_os(DIRECTORY_VARIABLE).filter(|directory| !directory.is_empty());
        self.open_with_override(directory.as_deref().map(Path::new), progress).map_err(|cause| {
            let cause = match directory {
                Some(_) => format!("{DIRECTORY_VARIABLE} is set, and {cause}"),
                None => format!(
                    "{cause}. {DIRECTORY_VARIABLE} can name a directory that holds the encoder"
                ),
            };
            ModelError::EncoderUnavailable { name: self.name.clone(), cause }
        })
    }

    fn open_with_override(
        &self,
        directory_override: Option<&Path>,
        progress: &dyn Progress,
    ) -> Result<(Self, PretrainedEncoder), EncoderError> {
        let directory = match (directory_override, &self.commit) {
            (Some(directory), _) => PathBuf::from(directory),
            (None, None) => PathBuf::from(&self.name),
            (None, Some(commit)) => fetch_snapshot(&self.name, commit, progress)?.directory,
        };
        let is_hub_cache = directory_override.is_none() && self.commit.is_some();
        let is_labse = self.commit.as_deref() == Some(LABSE_COMMIT);
        let expected = EncoderIdentity {
            fingerprint: self.fingerprint,
            sample_hash: self.sample_hash,
            digests: self.digests.or(is_labse.then_some(LABSE_DIGESTS)),
        };
        let cache = ManifestCache::from_environment();
        let location = EncoderLocation { directory, is_hub_cache };
        let (pretrained, identity) = location
            .open_and_verify(&expected, &cache, &|warning| progress.report_message(warning))?;
        Ok((Self::new(self.name.clone(), self.commit.clone(), identity), pretrained))
    }
}
