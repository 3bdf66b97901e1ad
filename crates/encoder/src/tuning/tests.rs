use std::{
    fs,
    sync::atomic::{AtomicUsize, Ordering},
};

use editcast_tensor::simd::dot;
use editcast_text::Tokenizer;

use super::*;
use crate::{EncoderModel, HeadSpec, LoraConfig, random::create_random_matrix, test_encoder};

const LORA_CONFIG: LoraConfig = LoraConfig { layer_count: 2, lora_layer_count: 2, rank: 4 };

fn get_int8_precision() -> Precision {
    Precision::Int8(Int8Kernel::from_environment().unwrap())
}

fn create_test_encoder(directory: &Path) -> PretrainedEncoder {
    test_encoder::write_files(directory, &["good", "bad"], 0).unwrap();
    PretrainedEncoder::open(directory).unwrap()
}

fn create_adapter(pretrained: &PretrainedEncoder, lora_config: LoraConfig) -> Adapter {
    let mut adapter = Adapter::new(pretrained, lora_config, 0);
    let create_head = |name: &str, label_scaling| HeadSpec { name: name.into(), label_scaling };
    adapter.set_heads(vec![create_head("bad words", Some([3.0, 2.0])), create_head("any", None)]);
    adapter
}

/// Creates an MT and its word labels: six words that are bad where `bit_mask` has a 1, and one good
/// word.
fn create_mt(bit_mask: usize) -> (String, Vec<bool>) {
    let word_labels = Vec::from_iter((0..6).map(|bit| bit_mask >> bit & 1 == 1));
    (
        Vec::from_iter(word_labels.iter().map(|&is_bad| if is_bad { "bad" } else { "good" }))
            .join(" ")
            + " xy",
        [word_labels, vec![false]].concat(),
    )
}

fn create_example(pretrained: &PretrainedEncoder, bit_mask: usize) -> LoraExample {
    let (mt, word_labels) = create_mt(bit_mask);
    let chunk = pretrained
        .tokenize_pair("a b", &mt, &Tokenizer::default().tokenize(&mt).unwrap())
        .unwrap()
        .remove(0);
    LoraExample {
        chunk,
        labels: vec![Some((bit_mask % 64).count_ones() as f32), Some(f32::from(word_labels[0]))],
        word_labels,
    }
}

#[test]
fn gradients_match_finite_differences_and_int8_gradients() {
    let directory = tempfile::tempdir().unwrap();
    let pretrained = create_test_encoder(directory.path());
    let mut adapter = create_adapter(&pretrained, LORA_CONFIG);
    let examples = [0b100110, 0b000001].map(|bit_mask| create_example(&pretrained, bit_mask));
    adapter.center = vec![0.1; 64];
    for (seed, matrix) in (0..).zip(&mut adapter.matrices) {
        *matrix = create_random_matrix(matrix.row_count(), matrix.column_count(), 0.2, seed);
    }
    let [f32_transformer, int8_transformer] =
        [Precision::Float32, get_int8_precision()].map(|precision| {
            Transformer::new(&pretrained, &[LayerMode::Trainable; 2], precision).unwrap()
        });
    let compute_loss_and_gradients = |transformer: &Transformer, adapter: &Adapter| {
        let mut gradients = Vec::from_iter(
            adapter
                .matrices
                .iter()
                .map(|matrix| Matrix::zeros(matrix.row_count(), matrix.column_count())),
        );
        let batch = FrozenStateCache::new(&pretrained, transformer, 0, &examples)
            .load_batch(&[0, 1])
            .unwrap();
        (loss::compute_loss(&transformer.layers, adapter, batch, Some(&mut gradients)), gradients)
    };
    let (_, gradients) = compute_loss_and_gradients(&f32_transformer, &adapter);
    let (_, int8_gradients) = compute_loss_and_gradients(&int8_transformer, &adapter);
    for (index, (gradient, int8_gradient)) in gradients
        .iter()
        .zip(int8_gradients)
        .map(|(gradient, int8_gradient)| (gradient.values(), int8_gradient))
        .enumerate()
    {
        let gradient_norm = dot(gradient, gradient).sqrt();
        // Mix a random direction, which detects a missing term, with the gradient's direction,
        // which detects a wrong scale.
        let mut direction =
            create_random_matrix(1, gradient.len(), (3.0 / gradient.len() as f32).sqrt(), 99);
        add_scaled(direction.values_mut(), 0.3 / gradient_norm, gradient);
        let [lower_loss, upper_loss] = [-0.01, 0.01].map(|step| {
            let mut perturbed_adapter = adapter.clone();
            add_scaled(perturbed_adapter.matrices[index].values_mut(), step, direction.values());
            let (loss, _) = compute_loss_and_gradients(&f32_transformer, &perturbed_adapter);
            loss
        });
        let numerical_derivative = (upper_loss - lower_loss) / 0.02;
        let analytical_derivative = dot(gradient, direction.values());
        assert!(
            (numerical_derivative - analytical_derivative).abs() < 0.005 * gradient_norm + 5e-5,
            "{index}: {numerical_derivative} {analytical_derivative}"
        );
        assert!(
            dot(gradient, int8_gradient.values())
                / (gradient_norm * dot(int8_gradient.values(), int8_gradient.values()).sqrt())
                > 0.99,
            "{index}"
        );
    }
}

#[test]
fn training_converges_with_or_without_lora_and_resumes_to_same_weights() {
    let directory = tempfile::tempdir().unwrap();
    let pretrained = create_test_encoder(directory.path());
    let checkpoint_path = directory.path().join("checkpoint");
    let examples =
        Vec::from_iter((0..160).map(|bit_mask| create_example(&pretrained, bit_mask * 37)));
    let schedule = LoraSchedule { max_epochs: 8, batch_size: 8, learning_rate: 0.02, seed: 0 };
    let trainer = LoraTrainer {
        pretrained: &pretrained,
        examples: &examples,
        train_example_count: 140,
        schedule,
        checkpoint_path: None,
    };
    for lora_config in [
        LoraConfig { lora_layer_count: 0, ..LORA_CONFIG },
        LoraConfig { lora_layer_count: 1, ..LORA_CONFIG },
    ] {
        let trained_adapter =
            trainer.train(create_adapter(&pretrained, lora_config), drop).unwrap();
        assert_eq!(
            borsh::from_slice::<Adapter>(&borsh::to_vec(&trained_adapter).unwrap()).unwrap(),
            trained_adapter
        );
        let model = EncoderModel::new(
            PretrainedEncoder::open(directory.path()).unwrap(),
            trained_adapter.clone(),
            get_int8_precision(),
        )
        .unwrap();
        let (mt, word_labels) = create_mt(0b011011);
        let output =
            model.predict("a b", &mt, &Tokenizer::default().tokenize(&mt).unwrap()).unwrap();
        assert!((output.segment_outputs[0] - 4.0).abs() < 0.4, "{:?}", output.segment_outputs);
        assert!(output.word_logits.iter().map(|&logit| logit > 0.0).eq(word_labels));

        _ = fs::remove_file(&checkpoint_path);
        let checkpointing_trainer =
            LoraTrainer { checkpoint_path: Some(&checkpoint_path), ..trainer };
        let step_count = AtomicUsize::new(0);
        let count_steps = |event| {
            if let LoraEvent::StepCompleted = event {
                step_count.fetch_add(1, Ordering::Relaxed);
            }
        };
        let is_cancelled = || step_count.load(Ordering::Relaxed) >= 40;
        let result = checkpointing_trainer.train_cancellable(
            create_adapter(&pretrained, lora_config),
            count_steps,
            &is_cancelled,
        );
        assert!(matches!(result, Err(EncoderError::Cancelled)));
        assert_eq!(step_count.into_inner(), 40);
        let assert_resumed = |event| assert!(!matches!(event, LoraEvent::Started(0, _)));
        assert_eq!(
            checkpointing_trainer
                .train(create_adapter(&pretrained, lora_config), assert_resumed)
                .unwrap(),
            trained_adapter
        );
        let other_trainer = LoraTrainer { train_example_count: 139, ..checkpointing_trainer };
        let result = other_trainer.train(create_adapter(&pretrained, lora_config), drop);
        assert!(matches!(result, Err(EncoderError::CheckpointMismatch { .. })));
    }
}

#[test]
fn training_stops_when_validation_loss_rises() {
    let directory = tempfile::tempdir().unwrap();
    let pretrained = create_test_encoder(directory.path());
    let mut examples =
        Vec::from_iter((0..40).map(|bit_mask| create_example(&pretrained, bit_mask)));
    for is_edited in examples[32..].iter_mut().flat_map(|example| &mut example.word_labels) {
        *is_edited ^= true;
    }
    let schedule = LoraSchedule { max_epochs: 50, batch_size: 8, learning_rate: 0.02, seed: 0 };
    let mut last_epoch = 0.0;
    let trainer = LoraTrainer {
        pretrained: &pretrained,
        examples: &examples,
        train_example_count: 32,
        schedule,
        checkpoint_path: None,
    };
    trainer
        .train(create_adapter(&pretrained, LORA_CONFIG), |event| {
            if let LoraEvent::Validated(epoch, _) = event {
                last_epoch = epoch
            }
        })
        .unwrap();
    assert!((1.0..10.0).contains(&last_epoch), "{last_epoch}");
}

#[test]
fn chunks_cover_text_longer_than_max_sequence_length() {
    let directory = tempfile::tempdir().unwrap();
    let pretrained = create_test_encoder(directory.path());
    for (source_length, mt_length) in (0..140).step_by(7).flat_map(|source_length| {
        [0, 1, 30, 61, 62, 200].map(|mt_length| (source_length, mt_length))
    }) {
        let text = "good ".repeat(mt_length);
        let chunks = pretrained
            .tokenize_pair(
                &"bad ".repeat(source_length),
                &text,
                &Tokenizer::default().tokenize(&text).unwrap(),
            )
            .unwrap();
        assert!(chunks.iter().all(|chunk| chunk.ids.len() <= 64));
        assert_eq!(
            chunks.iter().map(|chunk| chunk.ids.len() - 3).sum::<usize>(),
            source_length + mt_length
        );
        assert!(
            chunks
                .iter()
                .flat_map(|chunk| chunk.word_ranges.iter().flat_map(Clone::clone))
                .eq(0..mt_length)
        );
    }
}
