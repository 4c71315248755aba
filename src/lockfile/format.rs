//! Reads and formats `lastrow.lock`. It has one JSON object per line, so that its diffs are small.

use std::path::Path;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::{Lock, LockedColumn, LockedTable};
use crate::diagnostic::{Diagnostic, DiagnosticCode, Result, SourceLocation};
use crate::dialect::Target;
use crate::text;

const FORMAT_VERSION: u64 = 1;
const END_MARKER: &str = r#"{"end":true}"#;
const COLUMN_PREFIX: &str = r#"{"column":"#;

#[derive(Serialize, Deserialize)]
struct Header {
    format: u64,
    #[serde(default)]
    target: String,
}

/// Returns the contents of the lock file for `lock` and the target engine `engine`.
pub fn format_lock_file(lock: &Lock, engine: &str) -> String {
    fn format_line(indent: &str, value: &impl Serialize) -> String {
        let json = serde_json::to_string(value).expect("a lock entry serializes to JSON");
        [indent, &json, "\n"].concat()
    }
    let header = Header {
        format: FORMAT_VERSION,
        target: engine.to_owned(),
    };
    let tables = lock.tables.par_iter().map(|table| {
        let columns = table.columns.iter().map(|column| format_line("  ", column));
        format_line("\n", table) + &columns.collect::<String>()
    });
    format_line("", &header) + &tables.collect::<String>() + "\n" + END_MARKER + "\n"
}

/// Returns the lock in `text` and the name of its engine. `path` is used in error locations.
pub(crate) fn parse_lock_file(text: &str, path: &Path) -> Result<(Lock, String)> {
    let build_error = |line: usize, message: String| {
        let (file, line) = (path.display().to_string().into(), line as u64 + 1);
        Diagnostic::new(DiagnosticCode::LockFile, message)
            .with_location(SourceLocation { file, line })
    };
    let build_corruption_error = |line, cause: &dyn std::fmt::Display| {
        let cause = cause.to_string();
        let cause = cause
            .rsplit_once(" at line ")
            .map_or(&*cause, |(prefix, _)| prefix);
        build_error(line, format!("the lock file is corrupt: {cause}"))
            .with_hint("restore it from version control")
    };
    let lines = text.lines().map(str::trim).enumerate();
    let lines: Vec<_> = lines.filter(|(_, line)| !line.is_empty()).collect();
    let is_conflict_marker = |line: &str| {
        ["<<<<<<<", "=======", ">>>>>>>"]
            .iter()
            .any(|marker| line.starts_with(marker))
    };
    if let Some((index, _)) = lines.iter().find(|(_, line)| is_conflict_marker(line)) {
        return Err(
            build_error(*index, "the lock file has merge conflict markers".into())
                .with_hint(REDO_HINT),
        );
    }
    let (header_index, header) = lines.first().copied().unwrap_or_default();
    let header: Header = serde_json::from_str(header)
        .map_err(|cause| build_corruption_error(header_index, &cause))?;
    if header.format != FORMAT_VERSION {
        let message = format!(
            "the lock file has format version {}, expected {FORMAT_VERSION}",
            header.format
        );
        return Err(build_error(header_index, message).with_hint("upgrade lastrow"));
    }
    let [_, entries @ .., (_, END_MARKER)] = &lines[..] else {
        return Err(build_corruption_error(
            text.lines().count() - 1,
            &format!("the end marker `{END_MARKER}` is missing from its last line"),
        ));
    };
    let groups: Vec<_> = entries
        .chunk_by(|_, (_, next)| next.starts_with(COLUMN_PREFIX))
        .collect();
    let tables = groups.into_par_iter().map(|group| {
        let (index, line) = group[0];
        let mut table: LockedTable = serde_json::from_str(line).map_err(|error| build_corruption_error(index, &error))?;
        for &(index, line) in &group[1..] {
            let column: LockedColumn = serde_json::from_str(line).map_err(|error| build_corruption_error(index, &error))?;
            table.columns.push(column);
        }
        match table.has_valid_ordinals() {
            true => Ok(table),
            false => Err(build_corruption_error(
                index,
                &format!("table {} has invalid `slot` values; expected each of 1 to {} once, and no other value in `key`, `order` or `deleted_when`", table.table, table.columns.len()),
            )),
        }
    });
    let tables = tables
        .collect::<Vec<_>>()
        .into_iter()
        .collect::<Result<_>>()?;
    Ok((Lock { tables }, header.target))
}

/// The lock file's name in the output directory.
pub const LOCK_FILE: &str = "lastrow.lock";

/// The hint for a lock file or migration that conflicts with another branch.
pub const REDO_HINT: &str = "restore the main branch's lock file, delete the migrations that your branch \
                         added, and run `lastrow migrate` again";

/// Returns the lock in `output_directory` and the name of its engine, or `None` if there is no lock
/// file.
pub fn read_lock(output_directory: &Path) -> Result<Option<(Lock, String)>> {
    let path = output_directory.join(LOCK_FILE);
    let text = path.exists().then(|| text::read_file(&path)).transpose()?;
    text.map(|text| parse_lock_file(&text, &path)).transpose()
}

/// Returns the lock in `output_directory`, or an empty lock if there is no lock file. It fails if
/// the lock's engine is not that of `target`.
pub fn read_lock_for(output_directory: &Path, target: &Target) -> Result<Lock> {
    match read_lock(output_directory)? {
        Some((_, engine)) if engine != target.engine => {
            let path = output_directory.join(LOCK_FILE);
            let message = format!(
                "lock file {} is for engine {engine}, but target {} uses engine {}",
                path.display(),
                target.name,
                target.engine
            );
            Err(Diagnostic::new(DiagnosticCode::LockFile, message)
                .with_hint("use a separate --out directory for each warehouse"))
        }
        lock => Ok(lock.unwrap_or_default().0),
    }
}
