use std::{assert_matches, fs};

use tempfile::TempDir;

use super::*;
use crate::{quantized_embeddings::WORD_EMBEDDINGS, test_encoder};

const PREFIX: &[u8] = b"the model";
const HIDDEN_SIZE: usize = 64;

/// The test encoder, and a file with [`PREFIX`] and a bundle of the encoder's first layer.
struct BundleFixture {
    directory: TempDir,
    original: PretrainedEncoder,
    bytes: Vec<u8>,
}

impl BundleFixture {
    fn new() -> Self {
        let directory = tempfile::tempdir().unwrap();
        test_encoder::write_files(directory.path(), &["word"], 0).unwrap();
        let original = PretrainedEncoder::open(directory.path()).unwrap();
        let mut bytes = PREFIX.to_vec();
        let size_bytes = EncoderBundle::write_encoder(&original, 1, &mut bytes).unwrap();
        assert_eq!(size_bytes as usize, bytes.len() - PREFIX.len());
        Self { directory, original, bytes }
    }

    fn open_bundle(&self, bytes: &[u8]) -> std::result::Result<EncoderBundle, FileError> {
        let path = self.directory.path().join("bundle");
        fs::write(&path, bytes).unwrap();
        EncoderBundle::open(File::open(&path).unwrap(), &path, PREFIX.len() as u64)
    }
}

/// Returns the largest absolute difference in each row of the tensor `name`.
fn compute_row_errors(fixture: &BundleFixture, name: &str) -> Vec<f32> {
    let bundled = fixture.open_bundle(&fixture.bytes).unwrap().open_encoder().unwrap();
    let row_count = fixture.original.weights.get_shape(name).unwrap()[0];
    let expected = fixture.original.weights.read_matrix(name, row_count, HIDDEN_SIZE).unwrap();
    let actual = bundled.weights.read_matrix(name, row_count, HIDDEN_SIZE).unwrap();
    let compute_row_error = |row_index| {
        let pairs = actual.row(row_index).iter().zip(expected.row(row_index));
        pairs.map(|(actual, expected)| (actual - expected).abs()).fold(0.0, f32::max)
    };
    (0..row_count).map(compute_row_error).collect()
}

#[test]
fn word_embeddings_have_int8_precision_and_outlier_row_has_f16_precision() {
    // The test encoder's word embeddings are between -1 and 1.
    let row_errors = compute_row_errors(&BundleFixture::new(), WORD_EMBEDDINGS);
    assert!(row_errors.iter().all(|&error| error < 0.51 / 127.0), "{row_errors:?}");
    assert_eq!(row_errors.iter().filter(|&&error| error < 0.0005).count(), 1);
}

#[test]
fn used_layers_have_f16_precision_and_others_are_omitted() {
    let fixture = BundleFixture::new();
    let row_errors = compute_row_errors(&fixture, "encoder.layer.0.intermediate.dense.weight");
    assert!(row_errors.iter().all(|&error| error < 0.0001), "{row_errors:?}");
    let bundled = fixture.open_bundle(&fixture.bytes).unwrap().open_encoder().unwrap();
    assert!(bundled.weights.get_shape("encoder.layer.1.intermediate.dense.weight").is_err());
}

#[test]
fn copy_is_identical() {
    let fixture = BundleFixture::new();
    let mut copy = PREFIX.to_vec();
    fixture.open_bundle(&fixture.bytes).unwrap().write_copy(&mut copy).unwrap();
    assert!(copy == fixture.bytes);
}

#[test]
fn damaged_section_is_detected_when_read_and_not_when_opened() {
    let fixture = BundleFixture::new();
    for offset in [PREFIX.len(), PREFIX.len() + 1000, fixture.bytes.len() / 2] {
        let mut bytes = fixture.bytes.clone();
        bytes[offset] ^= 1;
        assert_matches!(
            fixture.open_bundle(&bytes).unwrap().write_copy(&mut Vec::new()),
            Err(EncoderError::DamagedFile { cause: FileError::ChecksumMismatch { .. }, .. })
        );
    }
}

#[test]
fn damaged_index_and_changed_size_are_detected_when_opened() {
    let fixture = BundleFixture::new();
    let size_bytes = fixture.bytes.len();
    for offset in size_bytes - 2 * FOOTER_BYTES as usize..size_bytes {
        let mut bytes = fixture.bytes.clone();
        bytes[offset] ^= 1;
        assert_matches!(fixture.open_bundle(&bytes).err(), Some(FileError::InvalidBundleIndex));
    }
    for range in [0..PREFIX.len(), 0..size_bytes / 2, 0..size_bytes - 1, 1..size_bytes] {
        let error = fixture.open_bundle(&fixture.bytes[range]).err();
        assert_matches!(error, Some(FileError::InvalidBundleIndex));
    }
}
