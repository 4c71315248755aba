//! Compares generated files with the output directory, and applies the differences.

use std::collections::HashSet;
use std::fs::{self, OpenOptions};
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use tempfile::TempPath;
use walkdir::WalkDir;

use super::{GeneratedFile, StaleFilePolicy, marker};
use crate::diagnostic::{Diagnostic, DiagnosticCode, Result};
use crate::text;

const STAGING_PREFIX: &str = ".lastrow-staged";

/// Pending changes to an output directory. No file changes until `commit_changes` is called.
#[derive(Debug)]
pub struct OutputTransaction {
    output_directory: PathBuf,
    writes: Vec<(GeneratedFile, FileDifference)>,
    removals: Vec<String>,
    /// Staged files that an interrupted run did not remove.
    stale_temporary_files: Vec<PathBuf>,
    unchanged_count: usize,
    /// `None` until the output directory exists.
    directory_lock: Option<fs::File>,
}

/// How a file on disk differs from the generated output.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum FileDifference {
    Missing,
    Changed,
    Stale,
}

/// The number of files that a transaction affected.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct WriteSummary {
    /// The number of files created or replaced.
    pub changed_count: usize,
    /// The number of files that were already up to date.
    pub unchanged_count: usize,
    /// The number of stale files removed.
    pub removed_count: usize,
}

impl OutputTransaction {
    /// Returns an empty transaction. If `output_directory` exists, blocks until it can be locked,
    /// and holds the lock until the transaction is dropped.
    pub fn open(output_directory: &Path) -> Result<Self> {
        Ok(Self {
            directory_lock: output_directory
                .is_dir()
                .then(|| lock_directory(output_directory))
                .transpose()?,
            output_directory: output_directory.to_owned(),
            writes: Vec::new(),
            removals: Vec::new(),
            stale_temporary_files: Vec::new(),
            unchanged_count: 0,
        })
    }

    /// Schedules a write for each of `files` that differs from disk. `files` is the complete
    /// generated content of `directory`; `stale_policy` applies to other generated files there.
    pub fn sync_directory(
        &mut self,
        directory: &str,
        files: &[GeneratedFile],
        stale_policy: StaleFilePolicy,
    ) -> Result<()> {
        let comparisons = files.par_iter().map(|file| self.compare_file(file));
        for comparison in comparisons.collect::<Vec<_>>() {
            match comparison? {
                Some(write) => self.writes.push(write),
                None => self.unchanged_count += 1,
            }
        }
        let expected_paths: HashSet<_> = files.iter().map(|file| &*file.path).collect();
        let root = self.output_directory.join(directory);
        for entry in WalkDir::new(&root).into_iter().filter(|_| root.is_dir()) {
            let entry = entry.map_err(|cause| Diagnostic::from_io("read", &root, cause))?;
            let path = text::format_relative_path(&self.output_directory, entry.path());
            if !entry.file_type().is_file() || expected_paths.contains(&*path) {
                continue;
            }
            if is_staged_file(entry.path()) {
                self.stale_temporary_files.push(entry.into_path());
            } else if stale_policy.should_remove(&path) && is_generated_file(entry.path(), &path) {
                self.removals.push(path);
            }
        }
        Ok(())
    }

    /// Schedules a write of `content` to `path` without a marker. The caller must have checked that
    /// an existing file may be replaced.
    pub fn add_unmarked_file(&mut self, path: &str, content: String) -> Result<()> {
        let full_path = self.resolve_path(path)?;
        let siblings = full_path
            .parent()
            .and_then(|directory| fs::read_dir(directory).ok());
        let paths = siblings.into_iter().flatten().flatten();
        (self.stale_temporary_files).extend(
            paths
                .map(|entry| entry.path())
                .filter(|path| is_staged_file(path)),
        );
        let file = GeneratedFile {
            path: path.to_owned(),
            content,
            executable: false,
        };
        self.writes.push(match full_path.exists() {
            true => (file, FileDifference::Changed),
            false => (file, FileDifference::Missing),
        });
        Ok(())
    }

    /// Returns the relative path and the difference of each file that is not up to date.
    pub fn iter_differences(&self) -> impl Iterator<Item = (&str, FileDifference)> {
        let writes = (self.writes.iter()).map(|(file, difference)| (&*file.path, *difference));
        writes.chain(
            self.removals
                .iter()
                .map(|path| (&**path, FileDifference::Stale)),
        )
    }

    /// Applies the changes and returns the file counts. Stages every file before replacing any, and
    /// then replaces them in the order in which they were scheduled.
    pub fn commit_changes(mut self) -> Result<WriteSummary> {
        let mut created_directories = Vec::new();
        let staged = self
            .stage_files(&mut created_directories)
            .inspect_err(|_| {
                (created_directories.iter().rev())
                    .for_each(|directory| drop(fs::remove_dir(directory)))
            })?;
        for (temporary, (file, _)) in staged.into_iter().zip(&self.writes) {
            let full_path = self.output_directory.join(&file.path);
            (temporary.persist(&full_path))
                .map_err(|cause| Diagnostic::from_io("write", &full_path, cause.error))?;
        }
        for full_path in self
            .removals
            .iter()
            .map(|path| self.output_directory.join(path))
        {
            fs::remove_file(&full_path)
                .map_err(|cause| Diagnostic::from_io("remove", &full_path, cause))?;
            // `remove_dir` fails unless the directory is now empty, which is the intended behavior.
            let _ = full_path.parent().map(fs::remove_dir);
        }
        (self.stale_temporary_files.iter()).for_each(|full_path| drop(fs::remove_file(full_path)));
        Ok(WriteSummary {
            changed_count: self.writes.len(),
            unchanged_count: self.unchanged_count,
            removed_count: self.removals.len(),
        })
    }

    /// Returns the write that `file` requires, or `None` if it is up to date. CRLF line endings are
    /// ignored, because Git may have converted them.
    fn compare_file(
        &self,
        file: &GeneratedFile,
    ) -> Result<Option<(GeneratedFile, FileDifference)>> {
        let (full_path, content) = (self.resolve_path(&file.path)?, marker::insert_marker(file));
        let difference = match fs::read(&full_path) {
            Ok(bytes) if bytes == content.as_bytes() => return Ok(None),
            Ok(bytes) => match String::from_utf8_lossy(&bytes).replace("\r\n", "\n") {
                existing if existing == content => return Ok(None),
                existing if marker::has_marker(&existing, &file.path) => FileDifference::Changed,
                _ => {
                    return Err(build_foreign_file_error(
                        &full_path,
                        "was not written by lastrow",
                    ));
                }
            },
            Err(cause) if cause.kind() == ErrorKind::NotFound => FileDifference::Missing,
            Err(_) if full_path.is_dir() => {
                return Err(build_foreign_file_error(
                    &full_path,
                    "was not written by lastrow",
                ));
            }
            Err(cause) => return Err(Diagnostic::from_io("write", &full_path, cause)),
        };
        let file = GeneratedFile {
            path: file.path.clone(),
            content,
            executable: file.executable,
        };
        Ok(Some((file, difference)))
    }

    /// Returns `path` joined to the output directory. A symbolic link in `path` is an error,
    /// because it could point outside the directory.
    fn resolve_path(&self, path: &str) -> Result<PathBuf> {
        let mut full_path = self.output_directory.clone();
        for component in path.split('/') {
            full_path.push(component);
            if full_path.is_symlink() {
                return Err(build_foreign_file_error(&full_path, "is a symbolic link"));
            }
        }
        Ok(full_path)
    }

    /// Writes each pending file to a temporary file, and returns the temporary paths in order.
    fn stage_files(&mut self, created_directories: &mut Vec<PathBuf>) -> Result<Vec<TempPath>> {
        if self.directory_lock.is_none() && !self.writes.is_empty() {
            create_directory(&self.output_directory, created_directories)
                .map_err(|cause| Diagnostic::from_io("write", &self.output_directory, cause))?;
            self.directory_lock = Some(lock_directory(&self.output_directory)?);
            let mut full_paths =
                (self.writes.iter()).map(|(file, _)| self.output_directory.join(&file.path));
            if let Some(full_path) = full_paths.find(|full_path| full_path.exists()) {
                let message = format!(
                    "a concurrent lastrow process created {}",
                    full_path.display()
                );
                return Err(
                    Diagnostic::new(DiagnosticCode::Io, message).with_hint("run the command again")
                );
            }
        }
        let staged = self.writes.iter().map(|(file, _)| {
            let full_path = self.output_directory.join(&file.path);
            stage_file(&full_path, file, created_directories)
                .map_err(|cause| Diagnostic::from_io("write", &full_path, cause))
        });
        staged.collect()
    }
}

/// Returns a handle that holds an exclusive lock on `directory`. On Unix the directory itself is
/// locked, so no lock file is created.
fn lock_directory(directory: &Path) -> Result<fs::File> {
    let handle = match cfg!(unix) {
        true => fs::File::open(directory),
        false => fs::File::create(directory.join(".lastrow-turn")),
    };
    (handle.and_then(|handle| handle.lock().map(|()| handle)))
        .map_err(|cause| Diagnostic::from_io("lock", directory, cause))
}

fn is_staged_file(full_path: &Path) -> bool {
    (full_path.file_name()).is_some_and(|name| name.to_string_lossy().starts_with(STAGING_PREFIX))
}

/// Returns whether the file at `full_path` has the marker for the relative path `path`.
pub(super) fn is_generated_file(full_path: &Path, path: &str) -> bool {
    let mut header = Vec::new();
    let read_result = fs::File::open(full_path)
        .and_then(|f| f.take(marker::MAX_HEADER_BYTES).read_to_end(&mut header));
    read_result.is_ok() && marker::has_marker(&String::from_utf8_lossy(&header), path)
}

fn build_foreign_file_error(full_path: &Path, reason: &str) -> Diagnostic {
    let message = format!("{} {reason}, so nothing was written", full_path.display());
    Diagnostic::new(DiagnosticCode::ForeignFile, message)
        .with_hint("move or delete it, or pass another directory to --out")
}

/// Creates `directory` and its missing ancestors, and appends them to `created_directories`.
fn create_directory(directory: &Path, created_directories: &mut Vec<PathBuf>) -> io::Result<()> {
    let missing: Vec<_> = directory
        .ancestors()
        .take_while(|ancestor| !ancestor.exists())
        .collect();
    created_directories.extend(missing.into_iter().rev().map(Path::to_owned));
    fs::create_dir_all(directory)
}

/// Writes `file` to a temporary file in the directory of `full_path`, and returns its path. The
/// file has default permissions instead of the restricted ones of a temporary file.
fn stage_file(
    full_path: &Path,
    file: &GeneratedFile,
    created_directories: &mut Vec<PathBuf>,
) -> io::Result<TempPath> {
    let directory = full_path.parent().unwrap_or(full_path);
    create_directory(directory, created_directories)?;
    let mut options = OpenOptions::new();
    options.write(true).create_new(true);
    #[cfg(unix)]
    if file.executable {
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o777);
    }
    let mut staged = tempfile::Builder::new()
        .prefix(STAGING_PREFIX)
        .make_in(directory, |path| options.open(path))?;
    staged.write_all(file.content.as_bytes())?;
    Ok(staged.into_temp_path())
}
