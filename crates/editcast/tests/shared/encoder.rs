//! Compares real encoders with token ids and hidden states from PyTorch 2.13 with transformers 5.27.

use std::{
    fs,
    io::{Read, Seek, SeekFrom, Write},
    path::Path,
};

use editcast_encoder::{
    Adapter, ENCODER_FILE_NAMES, EncoderModel, Int8Kernel, LoraConfig, Precision,
    PretrainedEncoder, hub::Hub,
};
use editcast_learn::metrics::compute_pearson;
use editcast_text::Tokenizer;

use crate::support::{TestDirectory, get_number, parse_jsonl};

const HIDDEN_SIZE: usize = 768;
const LABSE: &str = "sentence-transformers/LaBSE";
const LABSE_COMMIT: &str = "836121a0533e5664b21c7aacc5d22951f2b8b25b";
const SOURCE: &str = "Don't overfill the 1.7-litre kettle ☃!";
const MT: &str = "Überfüllen Sie den 水壶 nicht, пожалуйста.";

/// Subtracts each dimension's mean, since a few outlier dimensions would dominate a correlation.
fn center_states(states: &[Vec<f32>]) -> Vec<f64> {
    let compute_mean = |dimension: usize| {
        states.iter().map(|state| f64::from(state[dimension])).sum::<f64>() / states.len() as f64
    };
    let means = Vec::from_iter((0..HIDDEN_SIZE).map(compute_mean));
    states
        .iter()
        .flat_map(|state| state.iter().zip(&means).map(|(&value, mean)| f64::from(value) - mean))
        .collect()
}

/// `expected` samples the last layer at token `i % token_count` and dimension `97 * i % HIDDEN_SIZE`,
/// for i = 0, 2, 4, ….
fn assert_matches_pytorch(name: &str, commit: &str, token_ids: &[u32], expected: [f32; 24]) {
    let model_directory =
        Hub::from_environment().unwrap().fetch_snapshot(name, commit, &|_| {}).unwrap().directory;
    let compute_states = |precision| {
        let pretrained_encoder = PretrainedEncoder::open(&model_directory).unwrap();
        assert_eq!(
            pretrained_encoder
                .tokenize_pair(SOURCE, MT, &Tokenizer::default().tokenize(MT).unwrap())
                .unwrap()[0]
                .ids,
            token_ids
        );
        let adapter = Adapter::new(
            &pretrained_encoder,
            LoraConfig { layer_count: 12, lora_layer_count: 0, rank: 1 },
            0,
        );
        let model = EncoderModel::new(pretrained_encoder, adapter, precision).unwrap();
        let states = model.compute_hidden_states(token_ids).unwrap();
        Vec::from_iter(states.iter().map(|state| state.to_vec()))
    };
    let float_states = compute_states(Precision::Float32);
    for (index, expected) in (0..).step_by(2).zip(expected) {
        let actual = float_states[index % token_ids.len()][index * 97 % HIDDEN_SIZE];
        assert!((actual - expected).abs() < 1e-4, "{name}, {index}: {actual}");
    }

    // In XLM-R, a tiny perturbation can decide whether a separator becomes an attention sink, which
    // changes that token's state completely.
    let center_subword_states = |states: &[Vec<f32>]| {
        let subwords = states.iter().zip(token_ids).filter(|(_, id)| token_ids.last() != Some(id));
        center_states(&Vec::from_iter(subwords.skip(1).map(|(state, _)| state.clone())))
    };
    for kernel in Int8Kernel::list_supported() {
        let quantized_states = compute_states(Precision::Int8(kernel));
        let correlation = compute_pearson(
            &center_subword_states(&float_states),
            &center_subword_states(&quantized_states),
        );
        assert!(correlation > 0.99, "{name}, {kernel:?}: {correlation}");
    }
}

#[test]
fn labse_hidden_states_match_pytorch() {
    assert_matches_pytorch(
        LABSE,
        LABSE_COMMIT,
        &[
            101, 18706, 112, 189, 15444, 240325, 14985, 122, 119, 128, 118, 121515, 454186, 3357,
            106, 102, 49763, 221256, 15337, 15051, 7246, 5236, 22390, 117, 53654, 119, 102,
        ],
        [
            0.48912, -0.54149, 0.22699, -0.91273, -0.23206, -0.21266, 1.31517, 0.45888, -0.46713,
            0.77613, -0.15949, 0.90626, 0.42415, 0.7006, 0.81216, 0.48276, -0.41586, -0.34995,
            0.89064, 0.54423, -0.5226, 0.62115, 0.29259, 4.30055,
        ],
    );
}

#[test]
fn xlm_r_hidden_states_match_pytorch() {
    assert_matches_pytorch(
        "FacebookAI/xlm-roberta-base",
        "e73636d4f797dec63c3081bb6ed5c7b0bb3f2089",
        &[
            0, 7650, 25, 18, 645, 116115, 70, 100920, 9, 150, 2921, 311, 46401, 6, 245060, 38, 2,
            2, 16089, 168803, 727, 168, 6, 1553, 243758, 749, 4, 107902, 5, 2,
        ],
        [
            0.10683, 0.00843, 0.08846, 0.03129, -0.01235, 0.17206, -0.00439, 0.19883, 0.06457,
            0.02355, 0.03137, -0.02581, 0.02518, 0.01422, 0.03662, 0.15474, 0.14857, -0.00407,
            0.0936, 0.0388, 0.03283, 0.00694, 0.01022, -0.00176,
        ],
    );
}

/// Flips a bit at `offset` and preserves the modification time, like disk corruption.
fn flip_bit(path: &Path, offset: u64) {
    let mut file = fs::File::options().read(true).write(true).open(path).unwrap();
    let modification_time = file.metadata().unwrap().modified().unwrap();
    let mut byte = [0];
    file.seek(SeekFrom::Start(offset)).unwrap();
    file.read_exact(&mut byte).unwrap();
    file.seek(SeekFrom::Start(offset)).unwrap();
    file.write_all(&[byte[0] ^ 1]).unwrap();
    file.set_modified(modification_time).unwrap();
}

#[test]
fn built_in_model_rejects_labse_with_one_flipped_bit() {
    let snapshot =
        Hub::from_environment().unwrap().fetch_snapshot(LABSE, LABSE_COMMIT, &|_| {}).unwrap();
    let directory = TestDirectory::new();
    let snapshot_copy_path =
        directory.get_path("hub/models--sentence-transformers--LaBSE/snapshots").join(LABSE_COMMIT);
    fs::create_dir_all(&snapshot_copy_path).unwrap();
    for name in ENCODER_FILE_NAMES {
        fs::copy(snapshot.directory.join(name), snapshot_copy_path.join(name)).unwrap();
    }
    let run_score = || {
        let mut command = directory.create_command("score job.tsv --model neural");
        command.env("HF_HUB_CACHE", "hub").env("XDG_CACHE_HOME", "cache").output().unwrap()
    };
    // The first corruption precedes the first checksum verification; the others follow it.
    for (name, offset) in [
        ("model.safetensors", 1_700_000_000),
        ("model.safetensors", 1_800_000_000),
        ("tokenizer.json", 5_000_000),
    ] {
        flip_bit(&snapshot_copy_path.join(name), offset);
        let output = run_score();
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(!output.status.success(), "{name}, byte {offset}");
        assert!(message.contains(&format!("{name}: the file is damaged")), "{message}");
        assert!(message.contains("delete this file"), "{message}");
        flip_bit(&snapshot_copy_path.join(name), offset);
        assert!(run_score().status.success());
    }
}

#[test]
fn bundled_labse_is_within_size_limit_and_predicts_like_original() {
    const TOLERANCE: f64 = 0.005;
    let directory = TestDirectory::new();
    directory.run_command("model neural --with-encoder -o full.model");
    let size_bytes = fs::metadata(directory.get_path("full.model")).unwrap().len();
    assert!(size_bytes < 550_000_000, "{size_bytes}");

    let compute_differences = |exact_setting: &str| {
        let [expected, actual] = ["neural", "full.model"].map(|model| {
            let mut command =
                directory.create_command(&format!("score job.tsv --model {model} --format jsonl"));
            command.env("EDITCAST_EXACT", exact_setting);
            if model != "neural" {
                command.env("HF_HUB_OFFLINE", "1");
                command.env("HF_HUB_CACHE", "cache").env("XDG_CACHE_HOME", "cache");
            }
            let output = command.output().unwrap();
            assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
            let rows = parse_jsonl(&String::from_utf8(output.stdout).unwrap());
            Vec::from_iter(rows.iter().map(|row| get_number(row, "predicted_hter")))
        });
        assert_eq!(actual.len(), expected.len());
        Vec::from_iter(
            actual.iter().zip(expected).map(|(actual, expected)| (actual - expected).abs()),
        )
    };
    let float_differences = compute_differences("1");
    let max_difference = float_differences.iter().copied().fold(0.0, f64::max);
    assert!(max_difference <= TOLERANCE, "{float_differences:?}");
    // Int8 inference adds rounding noise of its own, which any change of the weights alters.
    let int8_differences = compute_differences("0");
    let mean_difference = int8_differences.iter().sum::<f64>() / int8_differences.len() as f64;
    assert!(mean_difference <= TOLERANCE, "{int8_differences:?}");
    assert!(!directory.get_path("cache").exists());
}
