//! The trainer's state, and the checkpoint file from which training resumes.

use std::{
    fs,
    io::{self, Write},
    path::Path,
};

use borsh::{BorshDeserialize, BorshSerialize};
use editcast_tensor::{Adam, Matrix};

use crate::error::{EncoderError, Result, create_io_error_mapper};

const MAGIC: &[u8] = b"editcast checkpoint\n";

#[derive(BorshSerialize, BorshDeserialize)]
pub(super) struct TrainerState {
    /// A hash of the encoder, the examples, the schedule and the initial adapter.
    pub key: u64,
    pub step: usize,
    pub matrices: Vec<Matrix>,
    pub optimizers: Vec<Adam>,
    pub best: BestWeights,
}

/// The weights with the lowest validation loss so far.
#[derive(BorshSerialize, BorshDeserialize)]
pub(super) struct BestWeights {
    pub validation_loss: f32,
    pub step: usize,
    pub matrices: Vec<Matrix>,
}

impl TrainerState {
    /// Returns `None` if `path` does not exist, and an error if the checkpoint has another `key`.
    pub fn load(path: &Path, key: u64) -> Result<Option<Self>> {
        let bytes = match fs::read(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            result => result.map_err(create_io_error_mapper(path))?,
        };
        let Some(body) = bytes.strip_prefix(MAGIC) else {
            return Err(EncoderError::NotCheckpoint { path: path.into() });
        };
        match borsh::from_slice::<Self>(body) {
            Ok(state) if state.key == key => Ok(Some(state)),
            _ => Err(EncoderError::CheckpointMismatch { path: path.into() }),
        }
    }

    /// Replaces the file atomically, so that a crash leaves the previous checkpoint intact.
    pub fn save(&self, path: &Path) -> Result<()> {
        let write_atomically = || {
            let directory = std::path::absolute(path)?.with_file_name("");
            // Keep only the error kind: tempfile's message would name the temporary file.
            let mut file =
                tempfile::NamedTempFile::new_in(directory).map_err(|error| error.kind())?;
            file.write_all(&[MAGIC, &borsh::to_vec(self)?].concat())?;
            file.persist(path).map(drop).map_err(io::Error::from)
        };
        write_atomically().map_err(create_io_error_mapper(path))
    }
}
