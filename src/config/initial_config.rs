//! Renders the `lastrow.yaml` that `lastrow init` writes: the current settings, and commented-out examples.

use std::fmt::Write;
use std::fs::File;
use std::io;
use std::path::Path;

use indexmap::IndexMap;

use super::{Config, List, NameCase, Rules, SCHEMA_FILE};
use crate::connection;
use crate::diagnostic::{Diagnostic, DiagnosticCode, Result};
use crate::keyword::Keyword;
use crate::text;
use crate::yaml::format_scalar;

/// The table and column that the commented-out `key` example names.
pub struct ExampleColumn<'a> {
    pub table: &'a str,
    pub column: &'a str,
}

impl Config {
    /// Writes these settings to a new config file at `path`, and the JSON Schema to the same directory. Returns
    /// an error if `path` exists.
    pub(crate) fn write_initial_config(
        &self,
        path: &Path,
        example: &ExampleColumn<'_>,
    ) -> Result<()> {
        check_is_absent(path)?;
        let yaml = self.render_initial_config(path.parent().unwrap_or(Path::new("")), example)?;
        // Another project in the directory may have written the schema.
        let schema_path = path.with_file_name(SCHEMA_FILE);
        if check_is_absent(&schema_path).is_ok() {
            create_file(&schema_path, &super::render_json_schema())?;
        }
        create_file(path, &yaml)
    }

    /// Returns these settings as YAML, without passwords and with paths relative to `directory`.
    fn render_initial_config(
        &self,
        directory: &Path,
        example: &ExampleColumn<'_>,
    ) -> Result<String> {
        let format_path = |path: &Path| format_scalar(&relativize_path(directory, path));
        let sources =
            self.sources
                .iter()
                .map(|source| match connection::is_connection_string(source) {
                    true => connection::strip_password(source)
                        .map(|s| format_scalar(&s))
                        .ok_or_else(|| {
                            Diagnostic::new(
                                DiagnosticCode::Usage,
                                "cannot remove the password from the source's connection string",
                            )
                            .with_hint("omit the password, and set LASTROW_PASSWORD")
                        }),
                    false if source == crate::config::STDIN => Ok(format_scalar(source)),
                    false => Ok(format_path(Path::new(source))),
                });
        let target =
            self.target
                .as_ref()
                .map(|target| match crate::dialect::Target::is_path(target) {
                    true => format_path(Path::new(&target.value)),
                    false => format_scalar(target),
                });
        let format_map = |pairs: Vec<(&str, &str)>| {
            let pairs = pairs
                .iter()
                .map(|(key, value)| format!("{}: {}", format_scalar(key), format_scalar(value)));
            Some(text::join_strings(pairs, ", "))
                .filter(|entries| !entries.is_empty())
                .map(|entries| format!("{{ {entries} }}"))
        };
        let mut settings = vec![
            (
                "source",
                format_scalar_or_list(sources.collect::<Result<_>>()?),
            ),
            ("from", self.from.as_ref().map(format_keyword)),
            ("encoding", self.encoding.as_deref().map(format_scalar)),
            (
                "variables",
                format_map(
                    self.variables
                        .iter()
                        .map(|(key, value)| (&**key, &**value))
                        .collect(),
                ),
            ),
            (
                "databases",
                format_scalar_or_list(
                    self.databases
                        .iter()
                        .map(|name| format_scalar(name))
                        .collect(),
                ),
            ),
            ("ca_file", self.ca_file.as_deref().map(format_path)),
            ("timeout", self.timeout.map(|seconds| seconds.to_string())),
            ("target", target),
            (
                "variant",
                self.variant.as_ref().map(|name| format_scalar(name)),
            ),
            ("templates", self.templates.as_deref().map(format_path)),
            ("via", self.via.as_ref().map(format_keyword)),
            ("out", self.out.as_deref().map(format_path)),
            ("strict", self.strict.then(|| "true".to_owned())),
            ("allow", format_non_empty_list(&self.allow)),
            ("include", format_non_empty_list(&self.include)),
            ("exclude", format_non_empty_list(&self.exclude)),
            (
                "schemas",
                format_map(
                    self.schemas
                        .iter()
                        .map(|(key, value)| (key.as_str(), &**value))
                        .collect(),
                ),
            ),
            (
                "names",
                (self.names.case != NameCase::Lower)
                    .then(|| format!("{{ case: {} }}", format_keyword(&self.names.case))),
            ),
        ];
        let mut tables: IndexMap<&str, IndexMap<_, _>> = IndexMap::new();
        for (table, rules) in &self.overrides {
            // `exclude_columns`, `hash` and `columns` accumulate. Any other rule replaces its previous value.
            let iter_table_overrides = || self.overrides.iter().filter(|(other, _)| other == table);
            let merge_lists = |get_list: fn(&Rules) -> &List| {
                List(
                    iter_table_overrides()
                        .flat_map(|(_, rules)| get_list(rules).to_vec())
                        .collect(),
                )
            };
            let rules = Rules {
                exclude_columns: merge_lists(|rules| &rules.exclude_columns),
                hash: merge_lists(|rules| &rules.hash),
                columns: iter_table_overrides()
                    .flat_map(|(_, rules)| rules.columns.clone())
                    .collect(),
                ..rules.clone()
            };
            let formatted_rules = format_rules(&rules)
                .into_iter()
                .filter_map(|(key, value)| Some((key, value?)));
            tables.entry(table).or_default().extend(formatted_rules);
        }
        let global_rules = tables.shift_remove("*").into_iter().flatten();
        settings.extend(global_rules.map(|(key, value)| (key, Some(value))));

        let mut yaml = format!("# yaml-language-server: $schema={SCHEMA_FILE}\n");
        yaml += "# `lastrow migrate` writes the SQL for these settings, and `lastrow check` says what it would change.\n";
        if self
            .sources
            .iter()
            .any(|source| connection::is_connection_string(source))
        {
            yaml += "# The password comes from LASTROW_PASSWORD.\n";
        }
        for (key, value) in settings
            .iter()
            .filter_map(|(key, value)| Some((key, value.as_ref()?)))
        {
            let _ = writeln!(yaml, "{key}: {value}");
        }
        yaml += "\n";
        let suggestions = [
            ("exclude", "[tmp_*]", "tables to leave out"),
            (
                "exclude_columns",
                "[password*]",
                "columns that must not reach the warehouse",
            ),
            (
                "views",
                "all",
                "versions, as-of and changes, beside the latest rows",
            ),
        ];
        for (key, value, description) in suggestions {
            if !settings
                .iter()
                .any(|(name, value)| *name == key && value.is_some())
            {
                let _ = writeln!(yaml, "# {:32} # {description}", format!("{key}: {value}"));
            }
        }
        if tables.is_empty() {
            let key = format!("    key: [{}]", format_scalar(example.column));
            let _ = writeln!(
                yaml,
                "# tables:\n#   {}:\n# {key:32} # what identifies a row",
                format_scalar(example.table)
            );
        } else {
            yaml += "\ntables:\n";
        }
        for (table, rules) in tables {
            let _ = writeln!(yaml, "  {}:", format_scalar(table));
            rules
                .iter()
                .for_each(|(key, value)| _ = writeln!(yaml, "    {key}: {value}"));
        }
        Ok(yaml)
    }
}

/// Returns the key and the YAML value of each rule that flags can set.
fn format_rules(rules: &Rules) -> [(&'static str, Option<String>); 11] {
    [
        ("views", rules.views.as_ref().map(format_list)),
        ("latest", rules.latest.as_deref().map(format_keyword)),
        (
            "keep_lengths",
            rules
                .keep_lengths
                .map(|keep_lengths| keep_lengths.to_string()),
        ),
        ("key", rules.key.as_ref().map(format_list)),
        ("order_by", rules.order_by.as_ref().map(format_list)),
        (
            "deleted_when",
            rules
                .deleted_when
                .as_ref()
                .map(|rule| format_scalar(&rule.column)),
        ),
        (
            "exclude_columns",
            format_non_empty_list(&rules.exclude_columns),
        ),
        ("hash", format_non_empty_list(&rules.hash)),
        (
            "source_time_zone",
            rules
                .source_time_zone
                .as_ref()
                .map(|zone| format_scalar(zone)),
        ),
        (
            "columns",
            (!rules.columns.is_empty()).then(|| {
                let confirmed = rules
                    .columns
                    .keys()
                    .map(|name| format!("{}: {{ unprotected: true }}", format_scalar(name)));
                format!("{{ {} }}", text::join_strings(confirmed, ", "))
            }),
        ),
        (
            "load",
            rules.load.as_ref().map(|load| {
                format_scalar(&text::join_strings(
                    [&format_keyword(&load.mode)]
                        .into_iter()
                        .chain(&load.column),
                    ":",
                ))
            }),
        ),
    ]
}

fn format_list(items: &List) -> String {
    format!(
        "[{}]",
        text::join_strings(items.iter().map(|item| format_scalar(item)), ", ")
    )
}

fn format_non_empty_list(items: &List) -> Option<String> {
    (!items.is_empty()).then(|| format_list(items))
}

fn format_scalar_or_list(mut items: Vec<String>) -> Option<String> {
    match items.len() {
        0 | 1 => items.pop(),
        _ => Some(format!("[{}]", items.join(", "))),
    }
}

fn format_keyword(value: &impl Keyword) -> String {
    value.get_keyword().to_owned()
}

/// Returns `path` relative to `directory`, as a config file in `directory` must state it. An absolute `path` is
/// unchanged.
fn relativize_path(directory: &Path, path: &Path) -> String {
    let to_absolute = |path: &Path| std::path::absolute(Path::new(".").join(path)).ok();
    let relative = to_absolute(path)
        .zip(to_absolute(directory))
        .and_then(|(path, directory)| pathdiff::diff_paths(path, directory));
    let output_path = relative
        .filter(|_| path.is_relative())
        .unwrap_or(path.to_owned());
    Path::new(if output_path.as_os_str().is_empty() {
        ".".as_ref()
    } else {
        output_path.as_os_str()
    })
    .display()
    .to_string()
}

/// Returns an error if `path` exists, because `lastrow init` never overwrites a file.
pub fn check_is_absent(path: &Path) -> Result<()> {
    match path.symlink_metadata() {
        Ok(_) => Err(Diagnostic::new(
            DiagnosticCode::ForeignFile,
            format!("{} already exists", path.display()),
        )
        .with_hint("edit that file, or pass another path with --config")),
        Err(_) => Ok(()),
    }
}

fn create_file(path: &Path, text: &str) -> Result<()> {
    (File::create_new(path).and_then(|mut file| io::Write::write_all(&mut file, text.as_bytes())))
        .map_err(|cause| Diagnostic::from_io("write", path, cause))
}
