//! The weights of editcast's built-in `neural` model.
//!
//! They were trained on the training split of MLQE-PE (Fomicheva et al., 2020) and hold no text.

/// The model file.
pub static BYTES: &[u8] = include_bytes!("../neural.model");
