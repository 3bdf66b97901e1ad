//! Deletes temporary files when the process is interrupted or terminated.

use anyhow::Result;
use editcast_engine::formats::remove_temporary_files;

/// Handles SIGINT and SIGTERM. The signal still terminates the process, so a calling shell stops too.
#[cfg(unix)]
pub fn install_cleanup_handler() -> Result<()> {
    use std::thread;

    use signal_hook::{
        consts::{SIGINT, SIGTERM},
        iterator::Signals,
        low_level::emulate_default_handler,
    };

    let mut signals = Signals::new([SIGINT, SIGTERM])?;
    thread::Builder::new().name("signals".into()).spawn(move || {
        for signal in &mut signals {
            remove_temporary_files(|| _ = emulate_default_handler(signal));
        }
    })?;
    Ok(())
}

/// Handles Ctrl-C and Ctrl-Break.
#[cfg(windows)]
pub fn install_cleanup_handler() -> Result<()> {
    use std::process;

    const EXIT_INTERRUPTED: i32 = 130;
    Ok(ctrlc::set_handler(|| remove_temporary_files(|| process::exit(EXIT_INTERRUPTED)))?)
}
