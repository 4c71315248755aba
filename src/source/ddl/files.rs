//! Selects the script files of a directory and sorts them into replay order.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use crate::diagnostic::{Diagnostic, Result};

/// Build output directories, and the directories where migration tools store undo scripts.
const IGNORED_DIRECTORIES: [&str; 9] = [
    "bin",
    "obj",
    "node_modules",
    "down",
    "downgrade",
    "revert",
    "rollback",
    "rollbacks",
    "undo",
];
const UNDO_SUFFIXES: [&str; 5] = ["down", "downgrade", "revert", "rollback", "undo"];

/// Returns the `.sql` files under `directory` in replay order, excluding undo scripts and build
/// output.
pub fn list_scripts(directory: &Path) -> Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    let walker = WalkDir::new(directory).follow_links(true).min_depth(1);
    for entry in walker.into_iter().filter_entry(|entry| !is_ignored(entry)) {
        let entry = entry.map_err(|cause| Diagnostic::from_io("read", directory, cause))?;
        if entry.file_type().is_file()
            && let Some(stem) = get_lowercase_name(entry.path()).strip_suffix(".sql")
            && (is_table_definition(entry.path()) || !is_undo_script(stem))
            // SSDT runs a pre-deployment script against the old schema and excludes it from the
            // model.
            && !stem.contains(".predeployment")
        {
            paths.push(entry.into_path());
        }
    }
    remove_paired_undo_scripts(&mut paths);
    apply_flyway_baseline(&mut paths);
    paths.sort_by_cached_key(|path| {
        let parts = path.with_extension("");
        let parts = parts
            .iter()
            .map(|part| build_natural_sort_key(&part.to_string_lossy()));
        (
            get_stage(&get_lowercase_name(path)),
            Vec::from_iter(parts),
            path.clone(),
        )
    });
    Ok(paths)
}

fn get_lowercase_name(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default();
    name.to_string_lossy().to_lowercase()
}

fn is_ignored(entry: &DirEntry) -> bool {
    let name = get_lowercase_name(entry.path());
    // SSDT keeps the tables of a schema named `bin` or `obj` in its `Tables` subdirectory.
    let is_schema = matches!(&*name, "bin" | "obj") && entry.path().join("Tables").is_dir();
    name.starts_with('.')
        || (entry.file_type().is_dir() && IGNORED_DIRECTORIES.contains(&&*name) && !is_schema)
}

/// Returns whether SSDT or SSMS named the file after a table, as in `Tables/dbo.Undo.sql` or
/// `dbo.Undo.Table.sql`.
fn is_table_definition(path: &Path) -> bool {
    let name = get_lowercase_name(path);
    let is_migration =
        name.starts_with(|first: char| first.is_ascii_digit()) || name.contains("__");
    let directory_name = path.parent().and_then(Path::file_name);
    !is_migration
        && (name.ends_with(".table.sql") || directory_name.is_some_and(|name| name == "Tables"))
}

/// Returns whether `stem` has the form `U2__x`, `down`, `2_x.down` or `2.undo.x`.
fn is_undo_script(stem: &str) -> bool {
    parse_flyway_version(stem, 'v').is_none()
        && parse_flyway_version(stem, 'b').is_none()
        && (stem == "down"
            || parse_flyway_version(stem, 'u').is_some()
            || (stem.split('.').skip(1)).any(|word| UNDO_SUFFIXES.contains(&word)))
}

/// Removes scripts named like `2_x_down` that have a matching forward migration. Without one, a
/// name such as `2_scale_down` may itself be a forward migration.
fn remove_paired_undo_scripts(paths: &mut Vec<PathBuf>) {
    let stem = |path: &Path| get_lowercase_name(&path.with_extension(""));
    let get_version_key = |path: &Path| {
        let chunks = build_natural_sort_key(&stem(path)).into_iter();
        let number = chunks.take_while(|chunk| matches!(chunk, Chunk::Number { .. }));
        (path.parent().map(Path::to_owned), Vec::from_iter(number))
    };
    let forward_paths = (paths.iter()).filter(|path| strip_undo_suffix(&stem(path)).is_none());
    let version_keys: HashSet<_> = forward_paths.map(|path| get_version_key(path)).collect();
    let stems: HashSet<_> = paths.iter().map(|path| stem(path)).collect();
    // The forward migration may be in any directory.
    let exists = |name: &str| {
        (["", "_up", "-up", ".up"].iter()).any(|suffix| stems.contains(&format!("{name}{suffix}")))
    };
    paths.retain(|path| {
        strip_undo_suffix(&stem(path))
            .is_none_or(|name| !exists(name) && !version_keys.contains(&get_version_key(path)))
    });
}

/// Returns `2_x` for `2_x_down`. Returns `None` for an unnumbered stem such as `Drill_Down`, which
/// is a table name.
fn strip_undo_suffix(stem: &str) -> Option<&str> {
    let (name, suffix) = stem.rsplit_once(['_', '-'])?;
    let is_numbered = name.starts_with(|first: char| first.is_ascii_digit());
    (is_numbered && UNDO_SUFFIXES.contains(&suffix)).then_some(name)
}

/// Keeps only the latest baseline (`B2__x`) and later versions, as Flyway does for a new database.
fn apply_flyway_baseline(paths: &mut Vec<PathBuf>) {
    let version = |path: &Path, prefix| parse_flyway_version(&get_lowercase_name(path), prefix);
    if let Some(baseline) = paths.iter().filter_map(|path| version(path, 'b')).max() {
        paths.retain(|path| {
            version(path, 'b').is_none_or(|script_version| script_version == baseline)
                && version(path, 'v').is_none_or(|script_version| script_version > baseline)
        });
    }
}

/// The primary sort key. Flyway orders by version across directories, and runs repeatable
/// migrations last.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Stage {
    Unversioned,
    Versioned(Vec<u128>),
    Last,
}

fn get_stage(name: &str) -> Stage {
    match parse_flyway_version(name, 'v').or_else(|| parse_flyway_version(name, 'b')) {
        Some(version) => Stage::Versioned(version),
        None if name.starts_with("r__") || name.contains(".postdeployment") => Stage::Last,
        None => Stage::Unversioned,
    }
}

fn parse_flyway_version(name: &str, prefix: char) -> Option<Vec<u128>> {
    let (version, _) = name.strip_prefix(prefix)?.split_once("__")?;
    let numbers = version.split(['.', '_']).map(|n| n.parse().ok());
    let mut numbers: Vec<u128> = numbers.collect::<Option<_>>()?;
    // Trailing zeros are insignificant: version 2.0 equals version 2.
    while numbers.pop_if(|last| *last == 0).is_some() {}
    Some(numbers)
}

/// A segment of a natural sort key. `Text` sorts first, so that `1_init` precedes `1_1_fix`.
#[derive(PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Chunk {
    Text(Vec<u8>),
    Number { digits: usize, value: Vec<u8> },
}

fn build_natural_sort_key(name: &str) -> Vec<Chunk> {
    let name = name.to_lowercase();
    let runs = (name.as_bytes()).chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
    let chunk = |run: &[u8]| {
        if run[0].is_ascii_digit() {
            let value = Vec::from_iter(run.iter().copied().skip_while(|&digit| digit == b'0'));
            let digits = value.len();
            return Some(Chunk::Number { digits, value });
        }
        let text = Vec::from_iter(run.iter().copied().filter(|byte| !b"._- ".contains(byte)));
        (!text.is_empty()).then_some(Chunk::Text(text))
    };
    runs.filter_map(chunk).collect()
}
