//! Reads files as they were at a git revision, with a fixed number of `git` processes.

use std::{
    collections::HashMap,
    io::{self, Write},
    path::{Path, PathBuf},
    process::{Command, Output, Stdio},
    sync::Arc,
    thread,
};

use super::{
    CheckError,
    paths::{format_relative_path, get_directory, resolve_path},
};

/// A commit of the repository that contains the checked files.
pub(super) struct BaseRevision {
    repository_root: PathBuf,
    commit_id: String,
}

/// A file at the base revision.
pub(super) struct BaseFile {
    /// Differs from the current path if the file was renamed.
    pub path: PathBuf,
    pub bytes: Arc<[u8]>,
}

fn spawn_git(directory: &Path, arguments: &[&str], input: &[u8]) -> io::Result<Output> {
    let mut child = Command::new("git")
        .args(arguments)
        .current_dir(directory)
        // A git hook sets these relative to its own working directory.
        .env_remove("GIT_DIR")
        .env_remove("GIT_WORK_TREE")
        .env_remove("GIT_INDEX_FILE")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()?;
    let mut stdin = child.stdin.take().expect("stdin is piped");
    thread::scope(|scope| {
        // Writing on this thread would deadlock once both pipes are full. If git exits early, its
        // status reports the failure.
        scope.spawn(move || stdin.write_all(input));
        child.wait_with_output()
    })
}

/// Returns the standard output of `git SUBCOMMAND ARGUMENTS`.
fn run_git(
    directory: &Path,
    subcommand: &'static str,
    arguments: &[&str],
    input: &[u8],
) -> Result<Vec<u8>, CheckError> {
    let create_error = |cause| CheckError::Git { subcommand, cause };
    let output = spawn_git(directory, &[&[subcommand], arguments].concat(), input)
        .map_err(|cause| create_error(format!("cannot run git: {cause}")))?;
    if !output.status.success() {
        return Err(create_error(String::from_utf8_lossy(&output.stderr).trim().into()));
    }
    Ok(output.stdout)
}

fn run_rev_parse(directory: &Path, arguments: &[&str]) -> Result<String, CheckError> {
    let output = run_git(directory, "rev-parse", arguments, &[])?;
    Ok(String::from_utf8_lossy(&output).trim_end_matches(['\n', '\r']).into())
}

/// Removes one `ID TYPE SIZE\nCONTENTS\n` record of `git cat-file --batch` from `output`.
fn take_blob<'a>(output: &mut &'a [u8]) -> Option<&'a [u8]> {
    let header_length = output.iter().position(|&byte| byte == b'\n')?;
    let header = str::from_utf8(output.split_off(..=header_length)?).ok()?;
    let size: usize = header.trim_end().rsplit(' ').next()?.parse().ok()?;
    Some(&output.split_off(..=size)?[..size])
}

impl BaseRevision {
    /// Resolves `revision` in the repository that contains `path`.
    pub fn resolve(revision: &str, path: &Path) -> Result<Self, CheckError> {
        let path = resolve_path(path);
        let directory = if path.is_dir() { &path } else { get_directory(&path) };
        let repository_root = PathBuf::from(run_rev_parse(directory, &["--show-toplevel"])?);
        let commit = format!("{revision}^{{commit}}");
        match run_rev_parse(&repository_root, &["--verify", "--end-of-options", &commit]) {
            // `--verify` also accepts the exclusion `^COMMIT`.
            Ok(commit_id) if !commit_id.starts_with('^') => Ok(Self { repository_root, commit_id }),
            _ => Err(CheckError::UnknownRevision {
                revision: revision.into(),
                is_shallow: run_rev_parse(&repository_root, &["--is-shallow-repository"])?
                    == "true",
                repository: repository_root,
            }),
        }
    }

    /// Runs a subcommand with `-z` on the commit, and returns the fields of its output.
    fn list_fields(
        &self,
        subcommand: &'static str,
        options: &[&str],
    ) -> Result<Vec<String>, CheckError> {
        let arguments = [options, &["-z", &self.commit_id, "--"]].concat();
        let output = run_git(&self.repository_root, subcommand, &arguments, &[])?;
        Ok(String::from_utf8_lossy(&output).split_terminator('\0').map(Into::into).collect())
    }

    /// Maps the current path of each renamed file to its path at the base revision.
    fn list_renames(&self) -> Result<HashMap<String, String>, CheckError> {
        let options = ["--find-renames", "--diff-filter=R", "--name-status"];
        let fields = self.list_fields("diff-index", &options)?;
        let (records, _) = fields.as_chunks();
        Ok(records.iter().map(|[_, old_path, path]| (path.clone(), old_path.clone())).collect())
    }

    /// Returns the absolute paths of the files that were deleted, and not renamed.
    pub fn list_deleted_paths(&self) -> Result<Vec<PathBuf>, CheckError> {
        let options = ["--find-renames", "--diff-filter=D", "--name-only"];
        let fields = self.list_fields("diff-index", &options)?;
        Ok(fields.iter().map(|path| self.repository_root.join(path)).collect())
    }

    /// Reads those of `paths` that existed at the base revision, possibly under another name.
    pub fn read_files<'a>(
        &self,
        paths: impl IntoIterator<Item = &'a Path>,
    ) -> Result<HashMap<&'a Path, BaseFile>, CheckError> {
        // Requests by object id need no quoting, unlike paths.
        let tree_entries = self.list_fields("ls-tree", &["-r"])?;
        let blob_ids: HashMap<&str, &str> = tree_entries
            .iter()
            .filter_map(|entry| {
                let (metadata, path) = entry.split_once('\t')?;
                Some((path, metadata.split_once(" blob ")?.1))
            })
            .collect();
        let mut renames = None;
        let mut requests = String::new();
        let mut requested_paths = Vec::new();
        for path in paths {
            let mut base_path = format_relative_path(path, &self.repository_root);
            if !blob_ids.contains_key(base_path.as_str()) {
                let renames = match &renames {
                    Some(renames) => renames,
                    None => &*renames.insert(self.list_renames()?),
                };
                base_path = renames.get(&base_path).cloned().unwrap_or_default();
            }
            if let Some(blob_id) = blob_ids.get(base_path.as_str()) {
                requests.extend([blob_id, "\n"]);
                requested_paths.push((path, self.repository_root.join(base_path)));
            }
        }
        let output = run_git(&self.repository_root, "cat-file", &["--batch"], requests.as_bytes())?;
        let mut remainder = output.as_slice();
        let mut files = HashMap::new();
        for (path, base_path) in requested_paths {
            let bytes = take_blob(&mut remainder).ok_or_else(|| CheckError::Git {
                subcommand: "cat-file",
                cause: format!("the contents of {} are missing", base_path.display()),
            })?;
            files.insert(path, BaseFile { path: base_path, bytes: bytes.into() });
        }
        Ok(files)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn batch_output_is_split_by_size() {
        let mut output: &[u8] = b"a1 blob 3\nx\ny\nb2 blob 0\n\nc3 missing\n";
        assert_eq!(take_blob(&mut output), Some(&b"x\ny"[..]));
        assert_eq!(take_blob(&mut output), Some(&b""[..]));
        assert_eq!(take_blob(&mut output), None);
    }
}
