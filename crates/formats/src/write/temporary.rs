//! Named temporary files that a signal handler can delete, since a signal runs no destructor.

use std::{
    collections::BTreeSet,
    fs::{self, File},
    io,
    path::{Path, PathBuf},
    sync::{Mutex, MutexGuard, PoisonError},
};

use tempfile::{Builder, NamedTempFile};

static LIVE_PATHS: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());

fn lock_live_paths() -> MutexGuard<'static, BTreeSet<PathBuf>> {
    LIVE_PATHS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Deletes every [`TemporaryFile`], then calls `exit` while no other thread can create one.
pub fn remove_temporary_files(exit: impl FnOnce()) {
    let live_paths = lock_live_paths();
    for path in live_paths.iter() {
        // The file may have been renamed to its destination already.
        _ = fs::remove_file(path);
    }
    exit();
}

/// An entry of `LIVE_PATHS`.
struct Registration(PathBuf);

impl Drop for Registration {
    fn drop(&mut self) {
        lock_live_paths().remove(&self.0);
    }
}

/// A file that is deleted when it is dropped, or by [`remove_temporary_files`].
pub struct TemporaryFile {
    // Fields are dropped in order, so the path stays registered until the file is deleted.
    file: NamedTempFile,
    _registration: Registration,
}

impl TemporaryFile {
    fn register(create: impl FnOnce() -> io::Result<NamedTempFile>) -> io::Result<Self> {
        let mut live_paths = lock_live_paths();
        let file = create()?;
        live_paths.insert(file.path().into());
        Ok(Self { _registration: Registration(file.path().into()), file })
    }

    /// Creates a file in the system's temporary directory that only its owner can read.
    pub fn with_prefix(prefix: &str) -> io::Result<Self> {
        Self::register(|| NamedTempFile::with_prefix(prefix))
    }

    /// Creates a hidden file in `directory`, with the default permissions of a new file.
    pub(super) fn create_in(directory: &Path) -> io::Result<Self> {
        Self::register(|| {
            Builder::new().prefix(".editcast-").make_in(directory, |path| File::create_new(path))
        })
    }

    /// Returns the open file.
    pub fn as_file(&self) -> &File {
        self.file.as_file()
    }

    /// Returns the file's path.
    pub fn path(&self) -> &Path {
        self.file.path()
    }

    /// Renames the file to `destination`, atomically.
    pub(super) fn persist(self, destination: &Path) -> io::Result<()> {
        self.file.persist(destination)?;
        Ok(())
    }
}
