//! The x86 int8 kernel, optimized for the few tokens of a small batch.
//!
//! A segment uses each weight only about fifty times, so the kernel prefetches the next panel of
//! weights while it multiplies the current one, which a general GEMM kernel does not.
//!
//! Without VNNI, the usual kernel takes three instructions per vector of products: multiply, widen
//! to 32 bits, and add. This one adds in 16 bits and widens once per [`BLOCK_SIZE`] inputs, which
//! takes two. [`QuantizationRange::NARROW_SUMS`] guarantees that those sums are exact.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use editcast_tensor::Matrix;
use rayon::prelude::*;

use super::{
    BLOCK_SIZE, DequantizeParams, PackedWeights,
    quantization::{QuantizationRange, QuantizedRows},
    x86::prefetch,
};

/// The inputs that one step multiplies, for each output.
const STEP_INPUTS: usize = 4;
const BLOCK_STEPS: usize = BLOCK_SIZE / STEP_INPUTS;
/// The sums of this many tokens fill the vector registers.
const MAX_TILE_TOKENS: usize = 6;
const CACHE_LINE_BYTES: usize = 64;
/// The weights that one iteration of the inner loop multiplies. With AVX2 that unrolls four steps,
/// since the loop is bound by instruction issue.
const ITERATION_BYTES: usize = 256;

/// The vector instructions of one kernel. Each output has a 32-bit lane.
pub(super) trait InstructionSet: Copy + Send + Sync + 'static {
    type Vector: Pod + Send + Sync;
    /// The vectors that span the outputs of one panel.
    type Block: Pod + Send + Sync + AsRef<[Self::Vector]> + AsMut<[Self::Vector]>;
    /// Whether each lane of `sums` is two wrapping 16-bit sums, of two of its four products each.
    const HAS_NARROW_SUMS: bool;

    /// `None` if the processor lacks the instructions.
    fn detect() -> Option<Self>;
    /// Calls `kernel`, compiled for these instructions. It must be `#[inline(always)]`.
    fn dispatch<T>(self, kernel: impl FnOnce() -> T) -> T;
    /// Adds to each lane of `sums` the products of four `u8` `activations` with its `i8` `weights`.
    fn accumulate(
        self,
        sums: Self::Vector,
        activations: i32,
        weights: Self::Vector,
    ) -> Self::Vector;
    /// Adds `sums` to the 32-bit `totals`.
    fn add_to_totals(self, totals: Self::Vector, sums: Self::Vector) -> Self::Vector;
}

/// Weights in the order in which the kernel reads them.
pub(super) struct Panels<I: InstructionSet> {
    instructions: I,
    /// For each panel of outputs and each step, four consecutive weights per output.
    weights: Vec<I::Block>,
    /// For each panel and each run of steps, the initial sums, which cancel the zero point.
    initial_sums: Vec<I::Block>,
    input_size: usize,
}

/// What one tile of tokens reads.
struct Tile<'a, I: InstructionSet> {
    weights: &'a [I::Block],
    initial_sums: &'a [I::Block],
    /// For each step, four activations of each token.
    activations: &'a [i32],
    /// Each iteration prefetches one address from here on, so that the tiles together cover the next panel.
    prefetch_start: *const u8,
    prefetch_stride_bytes: usize,
}

/// The number of steps between two widenings of the sums.
#[inline(always)]
fn get_run_length<I: InstructionSet>(step_count: usize) -> usize {
    if I::HAS_NARROW_SUMS { BLOCK_STEPS } else { step_count }
}

/// The initial value of one output's lane, for the `weights` of one run.
fn compute_initial_sum<I: InstructionSet>(weights: &[[i8; STEP_INPUTS]]) -> i32 {
    let mut low_sum = 0;
    let mut high_sum = 0;
    for &[first, second, third, fourth] in weights {
        low_sum += i32::from(first) + i32::from(second);
        high_sum += i32::from(third) + i32::from(fourth);
    }
    let factor = -i32::from(Panels::<I>::RANGE.zero_point);
    if I::HAS_NARROW_SUMS {
        bytemuck::cast([(factor * low_sum) as i16, (factor * high_sum) as i16])
    } else {
        factor * (low_sum + high_sum)
    }
}

impl<I: InstructionSet> Panels<I> {
    pub const RANGE: QuantizationRange =
        if I::HAS_NARROW_SUMS { QuantizationRange::NARROW_SUMS } else { QuantizationRange::FULL };
    /// The number of outputs in a panel.
    const PANEL_SIZE: usize = size_of::<I::Block>() / STEP_INPUTS;

    pub fn new(rows: &QuantizedRows) -> Self {
        let instructions = I::detect().expect("only a detected kernel packs weights");
        let input_size = rows.width;
        let step_count = input_size / STEP_INPUTS;
        let run_length = get_run_length::<I>(step_count);
        let mut weights = vec![I::Block::zeroed(); rows.bytes.len() / size_of::<I::Block>()];
        let mut initial_sums = vec![I::Block::zeroed(); weights.len() / run_length];
        let weight_lanes: &mut [[i8; STEP_INPUTS]] = bytemuck::cast_slice_mut(&mut weights);
        let sum_lanes: &mut [i32] = bytemuck::cast_slice_mut(&mut initial_sums);
        let steps: &[[i8; STEP_INPUTS]] = bytemuck::cast_slice(&rows.bytes);
        for (output_index, row) in steps.chunks_exact(step_count).enumerate() {
            let first_step = output_index / Self::PANEL_SIZE * step_count;
            let lane = output_index % Self::PANEL_SIZE;
            for (step, step_weights) in (first_step..).zip(row) {
                weight_lanes[step * Self::PANEL_SIZE + lane] = *step_weights;
            }
            for (run, run_weights) in (first_step / run_length..).zip(row.chunks_exact(run_length))
            {
                sum_lanes[run * Self::PANEL_SIZE + lane] = compute_initial_sum::<I>(run_weights);
            }
        }
        Self { instructions, weights, initial_sums, input_size }
    }

    /// Computes the panel at `panel_index` for `N` tokens with these `scales`, and writes it to each
    /// of `outputs` at `output_offset`.
    #[inline(always)]
    fn multiply_tile<const N: usize>(
        &self,
        tile: &Tile<I>,
        panel_index: usize,
        scales: &[f32],
        params: &DequantizeParams,
        outputs: &mut [&mut [f32]],
        output_offset: usize,
    ) {
        let instructions = self.instructions;
        instructions.dispatch(
            #[inline(always)]
            || {
                let totals = compute_tile_totals::<I, N>(instructions, tile);
                for ((totals, &scale), outputs) in totals.iter().zip(scales).zip(outputs) {
                    params.dequantize_row(
                        panel_index * Self::PANEL_SIZE,
                        bytemuck::cast_slice(totals.as_ref()),
                        scale,
                        &mut outputs[output_offset..],
                    );
                }
            },
        );
    }
}

/// Computes the dot products of a panel with the first `N` tokens of `tile`.
#[inline(always)]
fn compute_tile_totals<I: InstructionSet, const N: usize>(
    instructions: I,
    tile: &Tile<I>,
) -> [I::Block; N] {
    let run_length = get_run_length::<I>(tile.weights.len());
    let iteration_steps = ITERATION_BYTES / size_of::<I::Block>();
    let mut totals = [I::Block::zeroed(); N];
    let mut prefetch_address = tile.prefetch_start;
    let runs = (tile.weights.chunks_exact(run_length))
        .zip(tile.activations.as_chunks::<N>().0.chunks_exact(run_length));
    for ((weights, activations), initial_sums) in runs.zip(tile.initial_sums) {
        let mut sums = [*initial_sums; N];
        for (weights, activations) in
            weights.chunks_exact(iteration_steps).zip(activations.chunks_exact(iteration_steps))
        {
            prefetch(prefetch_address);
            prefetch_address = prefetch_address.wrapping_add(tile.prefetch_stride_bytes);
            for (weights, activations) in weights.iter().zip(activations) {
                for (sums, &activations) in sums.iter_mut().zip(activations) {
                    for (sums, &weights) in sums.as_mut().iter_mut().zip(weights.as_ref()) {
                        *sums = instructions.accumulate(*sums, activations, weights);
                    }
                }
            }
        }
        for (totals, sums) in totals.iter_mut().zip(sums) {
            for (totals, &sums) in totals.as_mut().iter_mut().zip(sums.as_ref()) {
                *totals = instructions.add_to_totals(*totals, sums);
            }
        }
    }
    totals
}

/// Transposes the tokens of each tile, so that the kernel reads them through one pointer.
fn interleave_activations(states: &QuantizedRows, token_ranges: &[Range<usize>]) -> Vec<i32> {
    let step_count = states.width / STEP_INPUTS;
    let mut activations = vec![0; states.scales.len() * step_count];
    for tokens in token_ranges {
        let tile = &mut activations[tokens.start * step_count..tokens.end * step_count];
        let rows = states.bytes[tokens.start * states.width..].chunks_exact(states.width);
        for (token_index, row) in rows.take(tokens.len()).enumerate() {
            for (step, bytes) in tile.chunks_exact_mut(tokens.len()).zip(row.as_chunks().0) {
                step[token_index] = i32::from_le_bytes(*bytes);
            }
        }
    }
    activations
}

impl<I: InstructionSet> PackedWeights for Panels<I> {
    fn multiply(
        &self,
        states: &QuantizedRows,
        params: &DequantizeParams,
        outputs: &mut Matrix,
        thread_count: usize,
    ) {
        let token_count = states.scales.len();
        let step_count = self.input_size / STEP_INPUTS;
        let run_count = step_count / get_run_length::<I>(step_count);
        let tile_count = token_count.div_ceil(MAX_TILE_TOKENS);
        let token_ranges = Vec::from_iter((0..tile_count).map(|tile_index| {
            tile_index * token_count / tile_count..(tile_index + 1) * token_count / tile_count
        }));
        let activations = interleave_activations(states, &token_ranges);
        let iteration_count = step_count * size_of::<I::Block>() / ITERATION_BYTES;
        let prefetch_stride_bytes = ITERATION_BYTES.div_ceil(tile_count).min(CACHE_LINE_BYTES);
        let panels_per_part = (self.weights.len() / step_count).div_ceil(thread_count);
        let multiply_part = |(part_index, mut outputs): (usize, Vec<&mut [f32]>)| {
            let panels = (self.weights.chunks_exact(step_count))
                .zip(self.initial_sums.chunks_exact(run_count))
                .enumerate()
                .skip(part_index * panels_per_part);
            for (panel_index, (weights, initial_sums)) in panels.take(panels_per_part) {
                let next_panel = weights.as_ptr_range().end.cast::<u8>();
                for (tile_index, tokens) in token_ranges.iter().enumerate() {
                    let tile = Tile {
                        weights,
                        initial_sums,
                        activations: &activations[tokens.start * step_count..],
                        prefetch_start: next_panel
                            .wrapping_add(tile_index * iteration_count * prefetch_stride_bytes),
                        prefetch_stride_bytes,
                    };
                    let multiply_tile = match tokens.len() {
                        1 => Self::multiply_tile::<1>,
                        2 => Self::multiply_tile::<2>,
                        3 => Self::multiply_tile::<3>,
                        4 => Self::multiply_tile::<4>,
                        5 => Self::multiply_tile::<5>,
                        _ => Self::multiply_tile::<MAX_TILE_TOKENS>,
                    };
                    multiply_tile(
                        self,
                        &tile,
                        panel_index,
                        &states.scales[tokens.clone()],
                        params,
                        &mut outputs[tokens.clone()],
                        panel_index % panels_per_part * Self::PANEL_SIZE,
                    );
                }
            }
        };
        let parts = split_columns(outputs, panels_per_part * Self::PANEL_SIZE);
        if parts.len() == 1 {
            parts.into_iter().enumerate().for_each(multiply_part);
        } else {
            parts.into_par_iter().enumerate().for_each(multiply_part);
        }
    }
}

/// Splits `matrix` into parts of up to `part_width` columns, each as a slice per row.
fn split_columns(matrix: &mut Matrix, part_width: usize) -> Vec<Vec<&mut [f32]>> {
    let width = matrix.column_count();
    let mut parts = Vec::from_iter((0..width.div_ceil(part_width)).map(|_| Vec::new()));
    for row in matrix.values_mut().chunks_exact_mut(width) {
        for (part, columns) in parts.iter_mut().zip(row.chunks_mut(part_width)) {
            part.push(columns);
        }
    }
    parts
}
