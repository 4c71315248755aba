//! Matches the renames in the source scripts against the lock file.
//!
//! Scripts are replayed from the start on every run, so they also contain renames that an earlier
//! migration has applied. The lock file records each object's previous names to identify those.

use crate::diagnostic::{Diagnostic, DiagnosticCode};
use crate::yaml;

/// The name of a table or column and its previous names, oldest first.
#[derive(Debug, Clone, Copy)]
pub(super) struct NameHistory<'a, N> {
    pub name: &'a N,
    pub previous_names: &'a [N],
}

/// The lock entry that a script renames to an object.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum ScriptRename {
    /// The object is the lock entry at this index.
    Certain(usize),
    /// The rename of the entry at this index may be older or newer than the lock file.
    Ambiguous(usize),
}

/// Returns the lock entry, other than the one of its own name, that `current` was renamed from.
///
/// `find_locked` returns the index and history of the live lock entry with a name. `is_in_source`
/// tests whether the source has an object with a name now.
pub(super) fn find_script_rename<'a, N: PartialEq + 'a>(
    current: NameHistory<'_, N>,
    find_locked: impl Fn(&N) -> Option<(usize, NameHistory<'a, N>)>,
    is_in_source: impl Fn(&N) -> bool,
) -> Option<ScriptRename> {
    let previous_names = current.previous_names;
    if previous_names.is_empty() {
        return None;
    }
    let own_entry = find_locked(current.name);
    if own_entry
        .as_ref()
        .is_some_and(|(_, own)| own.previous_names == previous_names)
    {
        return None;
    }
    let mut candidates = Vec::new();
    for (depth, name) in previous_names.iter().enumerate().rev() {
        let Some((index, locked)) = find_locked(name) else {
            continue;
        };
        let is_own_entry = own_entry
            .as_ref()
            .is_some_and(|(own_index, _)| *own_index == index);
        if depth > 0 && locked.previous_names == &previous_names[..depth] {
            return (!is_own_entry).then_some(ScriptRename::Certain(index));
        }
        if !is_own_entry && !candidates.contains(&(index, name)) {
            candidates.push((index, name));
        }
    }
    match candidates[..] {
        [] => None,
        [(index, name)] if !is_in_source(name) => Some(ScriptRename::Certain(index)),
        [.., (index, _)] => Some(ScriptRename::Ambiguous(index)),
    }
}

/// Returns the previous names to record for an object. A dump or a server reports none, so if
/// `script_names` is empty the result is `locked`: the previous names in the lock entry of the same
/// name.
pub(super) fn select_previous_names<N: Clone>(
    script_names: &[N],
    locked: Option<&Vec<N>>,
) -> Vec<N> {
    locked
        .filter(|_| script_names.is_empty())
        .map_or_else(|| script_names.to_vec(), Clone::clone)
}

/// Returns the error for a rename in a script that the lock file may already include.
pub(super) fn build_ambiguous_rename_error(
    table: Option<&str>,
    new: &str,
    old: &str,
) -> Diagnostic {
    let object = table.map_or_else(
        || format!("table {old}"),
        |table| format!("column {table}.{old}"),
    );
    let message = format!(
        "the scripts rename {object} to {new}, and the lock file cannot show whether that happened after the last migration"
    );
    build_rename_error(message, table, new, old)
}

/// Returns the error that asks whether `old` was renamed to `new`. They are columns of `table`, or
/// tables if `table` is `None`.
pub(crate) fn build_rename_error(
    message: String,
    table: Option<&str>,
    new: &str,
    old: &str,
) -> Diagnostic {
    let options = [
        (
            format!("{{ renamed_from: {} }}", yaml::format_scalar(old)),
            "if it was renamed",
        ),
        ("{ new: true }".to_owned(), "if not"),
    ];
    let (path, flag) = match table {
        Some(table) => (
            vec![table, "columns"],
            format!("--renamed-column {table}.{old}={new}"),
        ),
        None => (Vec::new(), format!("--renamed-table {old}={new}")),
    };
    Diagnostic::new(DiagnosticCode::LikelyRename, message)
        .with_excerpt(yaml::format_alternatives(&path, new, &options))
        .with_hint(format!(
            "add one of these settings to lastrow.yaml, or pass {flag} or --not-renamed"
        ))
}
