//! Runs a pretrained BERT or XLM-R encoder on a source and its MT, and fine-tunes it with LoRA.

mod adapter;
mod bundle;
mod checked_file;
mod config;
mod error;
mod files;
pub mod hub;
mod inference;
mod int8;
pub mod integrity;
mod parallelism;
mod pretrained;
mod quantized_embeddings;
mod random;
mod subwords;
pub mod test_encoder;
mod transformer;
pub mod tuning;
mod weights;

pub use self::{
    adapter::{Adapter, HeadSpec, LoraConfig},
    bundle::EncoderBundle,
    error::{EncoderError, FileError, HubError},
    files::ENCODER_FILE_NAMES,
    inference::{EncoderModel, EncoderOutput},
    int8::Int8Kernel,
    pretrained::PretrainedEncoder,
    subwords::InputChunk,
    transformer::Precision,
};
