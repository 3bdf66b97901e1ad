use std::{cell::RefCell, fs, time::Duration};

use tempfile::TempDir;

use super::*;
use crate::{Adapter, EncoderModel, LoraConfig, Precision, test_encoder};

struct IntegrityFixture {
    root: TempDir,
    location: EncoderLocation,
    cache: ManifestCache,
    identity: EncoderIdentity,
}

impl IntegrityFixture {
    fn new() -> Self {
        let root = tempfile::tempdir().unwrap();
        let location = EncoderLocation { directory: root.path().join("toy"), is_hub_cache: false };
        test_encoder::write_files(&location.directory, &["word"], 0).unwrap();
        let cache = ManifestCache { directory: root.path().join("cache"), min_weights_bytes: 0 };
        let (_, identity) = location.open_and_identify().unwrap();
        Self { root, location, cache, identity }
    }

    /// Runs both layers on every token id.
    fn compute_states(&self) -> Result<Vec<f32>> {
        let (pretrained, _) =
            self.location.open_and_verify(&self.identity, &self.cache, &|_| ())?;
        let adapter = Adapter::new(
            &pretrained,
            LoraConfig { layer_count: 2, lora_layer_count: 0, rank: 1 },
            0,
        );
        let model = EncoderModel::new(pretrained, adapter, Precision::Float32)?;
        let mut states = Vec::new();
        for ids in Vec::from_iter(0..192).chunks(64) {
            states.extend(model.compute_hidden_states(ids)?.values());
        }
        Ok(states)
    }

    /// Rewrites a file, and moves its modification time by `time_shift`.
    fn edit_file(&self, name: &str, time_shift: Duration, edit: impl FnOnce(&mut Vec<u8>)) {
        let path = self.location.directory.join(name);
        let modified_time = fs::metadata(&path).unwrap().modified().unwrap();
        let mut bytes = fs::read(&path).unwrap();
        edit(&mut bytes);
        fs::write(&path, bytes).unwrap();
        let file = fs::File::options().write(true).open(&path).unwrap();
        file.set_modified(modified_time + time_shift).unwrap();
    }
}

/// Flips bits all over each file. Each flip must cause an error, or leave the states unchanged.
fn check_bit_flips(fixture: &IntegrityFixture, time_shift: Duration) {
    let expected = fixture.compute_states().unwrap();
    for name in ENCODER_FILE_NAMES {
        let size_bytes =
            fs::metadata(fixture.location.directory.join(name)).unwrap().len() as usize;
        let mut error_count = 0;
        for index in (0..size_bytes).step_by(size_bytes / 40) {
            fixture.edit_file(name, time_shift, |bytes| bytes[index] ^= 1);
            match fixture.compute_states() {
                Ok(states) => assert!(states == expected, "{name}, byte {index}"),
                Err(error) => {
                    assert!(error.to_string().contains(name), "{error}");
                    assert!(error.to_string().contains(DIRECTORY_REMEDY), "{error}");
                    error_count += 1;
                }
            }
            fixture.edit_file(name, time_shift, |bytes| bytes[index] ^= 1);
        }
        assert!(error_count >= 35, "{name}: {error_count}");
    }
    assert!(fixture.compute_states().unwrap() == expected);
}

#[test]
fn damage_that_keeps_modification_time_is_detected() {
    check_bit_flips(&IntegrityFixture::new(), Duration::ZERO);
}

#[test]
fn damage_that_changes_modification_time_is_detected() {
    check_bit_flips(&IntegrityFixture::new(), Duration::from_secs(1));
}

#[test]
fn model_without_digests_detects_damage_after_first_use() {
    let mut fixture = IntegrityFixture::new();
    fixture.identity.digests = None;
    check_bit_flips(&fixture, Duration::from_secs(1));
}

#[test]
fn truncated_file_is_named() {
    for name in ENCODER_FILE_NAMES {
        let fixture = IntegrityFixture::new();
        fixture.edit_file(name, Duration::ZERO, |bytes| bytes.truncate(bytes.len() / 2));
        let message = fixture.compute_states().unwrap_err().to_string();
        assert!(message.contains(name), "{message}");
        assert!(message.contains(DIRECTORY_REMEDY), "{message}");
    }
}

#[test]
fn damaged_manifest_is_replaced() {
    let fixture = IntegrityFixture::new();
    fixture.compute_states().unwrap();
    let path = fixture.cache.get_path(&fixture.location.directory, &fixture.identity).unwrap();
    let intact_bytes = fs::read(&path).unwrap();
    let mut damaged_bytes = intact_bytes.clone();
    *damaged_bytes.last_mut().unwrap() ^= 1;
    fs::write(&path, damaged_bytes).unwrap();
    fixture.compute_states().unwrap();
    assert_eq!(fs::read(&path).unwrap(), intact_bytes);
}

#[test]
fn unwritable_cache_causes_warning() {
    let fixture = IntegrityFixture::new();
    fs::write(fixture.root.path().join("cache"), "not a directory").unwrap();
    let warnings = RefCell::new(String::new());
    let on_warning = |message: &str| warnings.borrow_mut().push_str(message);
    fixture.location.open_and_verify(&fixture.identity, &fixture.cache, &on_warning).unwrap();
    assert!(warnings.borrow().contains("XDG_CACHE_HOME"));
}
