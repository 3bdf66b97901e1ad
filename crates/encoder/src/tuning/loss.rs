//! The loss of an adapter on a batch of examples, and its gradient.

use std::ops::Range;

use editcast_tensor::{Matrix, add_scaled};

use super::LoraExample;
use crate::{
    Adapter,
    adapter::HEAD_GAIN,
    transformer::{TransformerLayer, split_rows, stack_rows},
};

/// The weight of the mean word loss, relative to that of a regression head.
const WORD_LOSS_WEIGHT: f32 = 2.0;
/// The weight of a binary head's loss, relative to that of a regression head.
const BINARY_LOSS_WEIGHT: f32 = 0.7;
/// The error, in standard deviations, above which the Huber loss is linear.
const HUBER_DELTA: f32 = 1.5;

/// Examples that share one pass over the weights.
pub(super) struct ExampleBatch<'a> {
    pub examples: Vec<&'a LoraExample>,
    /// The stacked states of the examples after the frozen layers.
    pub states: Matrix,
}

/// A loss, and its derivative with respect to the prediction.
struct LossTerm {
    loss: f32,
    derivative: f32,
}

fn compute_huber_loss(prediction: f32, label: f32) -> LossTerm {
    let derivative = (prediction - label).clamp(-HUBER_DELTA, HUBER_DELTA);
    LossTerm { loss: derivative * (prediction - label - 0.5 * derivative), derivative }
}

/// Computes the binary cross-entropy of `logit`.
fn compute_bce_loss(logit: f32, label: f32) -> LossTerm {
    let loss = logit.max(0.0) - logit * label + (-logit.abs()).exp().ln_1p();
    LossTerm { loss, derivative: 1.0 / (1.0 + (-logit).exp()) - label }
}

/// Computes the summed loss of `batch`. If `gradients` is given, adds the gradient of each of the
/// adapter's matrices to it.
pub(super) fn compute_loss(
    layers: &[TransformerLayer],
    adapter: &Adapter,
    batch: ExampleBatch,
    gradients: Option<&mut [Matrix]>,
) -> f32 {
    let ExampleBatch { examples, mut states } = batch;
    let lengths = Vec::from_iter(examples.iter().map(|example| example.chunk.ids.len()));
    let needs_backward = gradients.is_some();
    let mut layer_activations = Vec::new();
    for (layer, lora_weights) in layers.iter().zip(adapter.get_lora_weights()) {
        let (next_states, activations) =
            layer.forward(states, &lengths, Some(lora_weights), needs_backward);
        states = next_states;
        if needs_backward {
            layer_activations.push(activations);
        }
    }
    let example_states = examples.into_iter().zip(split_rows(&states, &lengths));
    let Some(gradients) = gradients else {
        return example_states
            .map(|(example, states)| compute_head_loss(adapter, example, &states, None).0)
            .sum();
    };

    let (weight_gradients, head_gradients) =
        gradients.split_last_chunk_mut().expect("the gradients end with the two head matrices");
    let mut total_loss = 0.0;
    let mut grad_hidden = stack_rows(example_states.map(|(example, states)| {
        let (loss, grad_states) =
            compute_head_loss(adapter, example, &states, Some(head_gradients));
        total_loss += loss;
        grad_states
    }));
    let (lora_gradients, _) = weight_gradients.as_chunks_mut();
    for (index, activations) in layer_activations.into_iter().enumerate().rev() {
        grad_hidden = layers[index].backward(
            &activations,
            grad_hidden,
            &adapter.get_lora_weights()[index],
            &mut lora_gradients[index],
            index > 0,
        );
    }
    total_loss
}

/// Returns the loss of `example` for its final `states`. If `head_gradients` is given, adds to it
/// and also returns the gradient of `states`, which is otherwise empty.
fn compute_head_loss(
    adapter: &Adapter,
    example: &LoraExample,
    states: &Matrix,
    head_gradients: Option<&mut [Matrix; 2]>,
) -> (f32, Matrix) {
    let chunk = &example.chunk;
    let mut total_loss = 0.0;
    let head_output = adapter.apply_heads(states, chunk);
    let mut accumulate_loss = |weight: f32, term: LossTerm| {
        total_loss += weight * term.loss;
        weight * term.derivative
    };
    let grad_outputs = head_output
        .segment_outputs
        .iter()
        .zip(&adapter.heads)
        .zip(&example.labels)
        .map(|((&prediction, head), label)| {
            label.map_or(0.0, |label| match head.label_scaling {
                Some([mean, std_dev]) => {
                    accumulate_loss(1.0, compute_huber_loss(prediction, (label - mean) / std_dev))
                }
                None => accumulate_loss(BINARY_LOSS_WEIGHT, compute_bce_loss(prediction, label)),
            })
        });
    let grad_outputs = Vec::from_iter(grad_outputs);
    // Each word has the same total weight, regardless of its number of subwords.
    let mut subword_counts = vec![0.0; example.word_labels.len()];
    let find_first_word = |word_range: &Range<usize>| {
        let has_label = !word_range.is_empty() && word_range.start < example.word_labels.len();
        has_label.then_some(word_range.start)
    };
    for word_index in chunk.word_ranges.iter().filter_map(find_first_word) {
        subword_counts[word_index] += 1.0;
    }
    let word_count =
        subword_counts.iter().filter(|&&subword_count| subword_count > 0.0).count() as f32;
    let grad_subwords =
        chunk.word_ranges.iter().zip(&head_output.subword_logits).map(|(word_range, &logit)| {
            find_first_word(word_range).map_or(0.0, |word_index| {
                accumulate_loss(
                    WORD_LOSS_WEIGHT / (word_count * subword_counts[word_index]),
                    compute_bce_loss(logit, example.word_labels[word_index].into()),
                )
            })
        });
    let grad_subwords = Vec::from_iter(grad_subwords);
    let Some([grad_segment_head, grad_word_head]) = head_gradients else {
        return (total_loss, Matrix::default());
    };

    let [segment_head, word_head] = adapter.get_head_matrices();
    let mut grad_pooled = vec![0.0; head_output.pooled.len()];
    let mut grad_hidden = Matrix::zeros(states.row_count(), states.column_count());
    for (head_index, &derivative) in grad_outputs.iter().enumerate() {
        add_scaled(grad_segment_head.row_mut(head_index), derivative, &head_output.pooled);
        add_scaled(&mut grad_pooled, derivative, segment_head.row(head_index));
    }
    for token_index in 0..states.row_count() {
        let (side_index, pooling_weight) = chunk.get_side_and_pooling_weight(token_index);
        add_scaled(
            grad_hidden.row_mut(token_index),
            HEAD_GAIN * pooling_weight,
            &grad_pooled[side_index * states.column_count()..],
        );
    }
    for (token_index, derivative) in (chunk.mt_start..).zip(grad_subwords) {
        add_scaled(
            grad_word_head.row_mut(0),
            derivative,
            &adapter.center_state(states.row(token_index)),
        );
        add_scaled(grad_hidden.row_mut(token_index), HEAD_GAIN * derivative, word_head.row(0));
    }
    (total_loss, grad_hidden)
}
