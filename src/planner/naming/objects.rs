//! Assigns the schema and the unique object names of every table.

use std::collections::HashMap;

use super::identifier::{self, Affixes, BaseName, IdentifierNormalizer, Namespace};
use super::schemas::SchemaMapper;
use crate::catalog::{Table, TableId};
use crate::config::{Config, Located};
use crate::diagnostic::{Diagnostic, DiagnosticCode, Result};
use crate::dialect::Target;
use crate::lockfile::{Lock, LockedTable};
use crate::model::{METADATA_TABLE, MIGRATIONS_TABLE, ObjectNames, TablePlan};
use crate::text;

/// The bytes that a name pattern must leave for the table's base name and a fingerprint.
const MIN_BASE_NAME_BYTES: usize = 12;

/// The prefix of every table, CTE and function that the generated SQL creates for internal use.
const INTERNAL_PREFIX: &str = "lastrow_";

/// A table that needs object names. A table that is not selected also reserves its names, so that
/// excluding it renames no other table.
pub(crate) struct NameRequest<'a> {
    /// The source table.
    pub table: &'a Table,
    /// Its `name` or `new_history` setting.
    pub configured_name: Option<&'a str>,
    /// Its plan, or `None` if it is not selected.
    pub plan: Option<Box<TablePlan>>,
}

/// The state of one table during name allocation.
struct NameAllocation<'a> {
    table: &'a Table,
    schema: String,
    base_name: BaseName,
    is_selected: bool,
    has_configured_name: bool,
    /// The locked names of its objects in `schema`. They are empty if it has none there.
    locked_names: ObjectNames,
    locked_index_name: Option<&'a str>,
    plan: Box<TablePlan>,
    request_index: usize,
}

type NameAccessor = fn(&mut ObjectNames) -> &mut String;
type IsCreated = fn(&TablePlan) -> bool;

/// Returns the plans in `requests`, in the same order, with their schemas and object names set.
pub(crate) fn assign_object_names<'a>(
    requests: Vec<NameRequest<'a>>,
    target: &Target,
    config: &Config,
    lock: Option<&'a Lock>,
    warnings: &mut Vec<Diagnostic>,
) -> Result<Vec<TablePlan>> {
    let normalizer = IdentifierNormalizer::new(&target.names.table, config.names.case, target);
    let ids: Vec<_> = requests.iter().map(|request| &request.table.id).collect();
    let mut schemas = SchemaMapper::new(&ids, target, config, warnings)?;
    let locked = lock.map_or(&[][..], |lock| &lock.tables);
    let mut allocations = Vec::with_capacity(requests.len());
    for (
        request_index,
        NameRequest {
            table,
            configured_name,
            plan,
        },
    ) in requests.into_iter().enumerate()
    {
        let schema = schemas.resolve_schema(&table.id, plan.is_some().then_some(warnings));
        let locked_table = (plan.as_ref().and_then(|plan| plan.lock_match.locked_index))
            .map(|index| &locked[index]);
        let locked_in_schema = locked_table.filter(|locked| {
            normalizer.get_comparison_key(&locked.schema) == normalizer.get_comparison_key(&schema)
        });
        allocations.push(NameAllocation {
            table,
            schema: locked_in_schema.map_or(schema, |locked| locked.schema.clone()),
            has_configured_name: configured_name.is_some(),
            locked_names: locked_in_schema
                .map(LockedTable::build_object_names)
                .unwrap_or_default(),
            locked_index_name: locked_in_schema.and_then(|locked| locked.key_index.as_deref()),
            base_name: escape_internal_prefix(
                match configured_name {
                    Some(name) => normalizer.with_preserved_case().normalize_name(name),
                    None => normalizer.normalize_name(&table.id.name),
                },
                locked_table,
            ),
            is_selected: plan.is_some(),
            plan: plan.unwrap_or_default(),
            request_index,
        });
    }
    allocations = resolve_cross_schema_conflicts(allocations, normalizer)?;
    allocations.sort_by_cached_key(|allocation| {
        (
            normalizer
                .get_comparison_key(&allocation.schema)
                .into_owned(),
            allocation.base_name.change,
        )
    });
    let patterns = parse_name_patterns(config, normalizer)?;
    let is_same_schema = |left: &NameAllocation<'_>, right: &NameAllocation<'_>| {
        normalizer.get_comparison_key(&left.schema) == normalizer.get_comparison_key(&right.schema)
    };
    let in_use = collect_locked_names(locked, normalizer);
    for group in allocations.chunk_by_mut(is_same_schema) {
        let mut namespace = Namespace::new(normalizer, group.len() * 12);
        let schema = normalizer.get_comparison_key(&group[0].schema);
        if schema == target.default_schema {
            namespace.reserve_name(METADATA_TABLE);
            namespace.reserve_name(MIGRATIONS_TABLE);
        }
        for name in in_use.get(&*schema).into_iter().flatten() {
            namespace.reserve_name(name);
        }
        allocate_public_names(group, &mut namespace, &patterns, normalizer, warnings);
        allocate_internal_names(group, &mut namespace, normalizer);
    }
    allocations.retain(|allocation| allocation.is_selected);
    allocations.sort_by_cached_key(|allocation| allocation.request_index);
    let plans = allocations.into_iter().map(|allocation| TablePlan {
        schema: allocation.schema,
        ..*allocation.plan
    });
    Ok(plans.collect())
}

/// Returns `base_name`, with `RENAMED_PREFIX` added if it starts with [`INTERNAL_PREFIX`] and
/// `locked_table` does not already have such a name.
fn escape_internal_prefix(base_name: BaseName, locked_table: Option<&LockedTable>) -> BaseName {
    let is_internal = |name: &str| name.to_ascii_lowercase().starts_with(INTERNAL_PREFIX);
    let is_locked = locked_table.is_some_and(|locked| {
        let history = locked.build_object_names().history;
        is_internal(&locked.view) || is_internal(&history) && is_internal(&locked.table.name)
    });
    match is_internal(&base_name.text) && !is_locked {
        true => BaseName {
            text: format!("{}{}", identifier::RENAMED_PREFIX, base_name.text),
            change: identifier::NameChange::Reserved,
        },
        false => base_name,
    }
}

/// Returns the object names in `locked`, by schema. A name that this migration releases is not
/// reused until the next one, so that its statements are order-independent and idempotent.
fn collect_locked_names(
    locked: &[LockedTable],
    normalizer: IdentifierNormalizer<'_>,
) -> HashMap<String, Vec<String>> {
    let mut in_use: HashMap<_, Vec<_>> = HashMap::new();
    for table in locked {
        let entry = in_use.entry(normalizer.get_comparison_key(&table.schema).into_owned());
        let names = table
            .build_object_names()
            .list_with_suffixes_mut()
            .map(|(_, name)| std::mem::take(name));
        (entry.or_default()).extend(names.into_iter().chain(table.key_index.clone()));
        for (schema, name) in &table.superseded_tables {
            let other = in_use.entry(normalizer.get_comparison_key(schema).into_owned());
            other.or_default().push(name.clone());
        }
    }
    in_use
}

/// How one kind of object is named.
struct NamePattern {
    object_kind: &'static str,
    prefix: String,
    suffix: String,
    get_name_mut: NameAccessor,
    is_created: IsCreated,
}

/// Returns the validated name patterns in allocation order. The history table is first, because it
/// stores the data and so has priority in a conflict.
fn parse_name_patterns(
    config: &Config,
    normalizer: IdentifierNormalizer<'_>,
) -> Result<Vec<NamePattern>> {
    let names = &config.names;
    let settings: [(_, &Located<String>, NameAccessor, IsCreated); 6] = [
        (
            "history table",
            &names.history,
            |names| &mut names.history,
            |_| true,
        ),
        (
            "current table",
            &names.current,
            |names| &mut names.current,
            |plan| plan.has_current_table,
        ),
        (
            "versions view",
            &names.versions,
            |names| &mut names.versions,
            |plan| plan.views.versions,
        ),
        (
            "as-of function",
            &names.as_of,
            |names| &mut names.as_of,
            |plan| plan.views.as_of,
        ),
        (
            "changes function",
            &names.changes,
            |names| &mut names.changes,
            |plan| plan.views.changes,
        ),
        ("view", &names.latest, |names| &mut names.latest, |_| true),
    ];
    let mut patterns: Vec<NamePattern> = Vec::new();
    for (index, &(object_kind, pattern, get_name_mut, is_created)) in settings.iter().enumerate() {
        let build_error = |line, cause: &str| {
            config.build_error(line, format!("the name pattern `{pattern}` {cause}"))
        };
        let [prefix, suffix] = pattern.split("{table}").collect::<Vec<_>>()[..] else {
            return Err(build_error(
                pattern.line,
                "must contain {table} exactly once",
            ));
        };
        let sample = normalizer
            .with_preserved_case()
            .normalize_name(&format!("{prefix}t{suffix}"));
        if sample.change > identifier::NameChange::Case
            || sample.text.len() + MIN_BASE_NAME_BYTES > normalizer.limits.max_bytes
        {
            return Err(build_error(
                pattern.line,
                &format!(
                    "leaves fewer than {MIN_BASE_NAME_BYTES} of the target's {} bytes for the table name, or contains characters that the target does not allow",
                    normalizer.limits.max_bytes
                ),
            ));
        }
        if let Some(duplicate) = settings[..index]
            .iter()
            .find(|other| other.1.eq_ignore_ascii_case(pattern))
        {
            return Err(build_error(
                pattern.line.or(duplicate.1.line),
                &format!(
                    "is used for two kinds of object: the {} and the {object_kind}",
                    duplicate.0
                ),
            ));
        }
        let fold_affix = |affix: &str| match sample.change {
            identifier::NameChange::None => affix.to_owned(),
            _ => affix.to_lowercase(),
        };
        patterns.push(NamePattern {
            object_kind,
            prefix: fold_affix(prefix),
            suffix: fold_affix(suffix),
            get_name_mut,
            is_created,
        });
    }
    Ok(patterns)
}

/// Allocates the names in `patterns` for the tables of one schema, and warns once per renamed
/// table.
fn allocate_public_names(
    group: &mut [NameAllocation<'_>],
    namespace: &mut Namespace<'_>,
    patterns: &[NamePattern],
    normalizer: IdentifierNormalizer<'_>,
    warnings: &mut Vec<Diagnostic>,
) {
    let mut is_reported = vec![false; group.len()];
    for pattern in patterns {
        let affixes = Affixes {
            prefix: &pattern.prefix,
            suffix: &pattern.suffix,
        };
        for (allocation, is_reported) in group.iter_mut().zip(&mut is_reported) {
            let NameAllocation {
                table,
                base_name,
                plan,
                ..
            } = allocation;
            let (expected, previous) = (
                affixes.apply_to_name(&base_name.text),
                (pattern.get_name_mut)(&mut allocation.locked_names),
            );
            // A configured name replaces the locked name as soon as it is available.
            let name = match allocation.has_configured_name && namespace.reserve_name(&expected) {
                true => expected.clone(),
                false => namespace.reuse_or_allocate_name(
                    Some(previous),
                    &base_name.text,
                    affixes,
                    &table.id.name,
                ),
            };
            if allocation.is_selected
                && !*is_reported
                && (pattern.is_created)(plan)
                && let Some(reason) =
                    identifier::describe_rename(base_name, &expected, &name, normalizer.limits)
            {
                *is_reported = true;
                let message = format!(
                    "the {} of {} is named {name}: {reason}",
                    pattern.object_kind, table.id
                );
                warnings.push(
                    (Diagnostic::new(DiagnosticCode::RenamedTable, message)
                        .with_location(table.location.clone()))
                    .with_hint("to choose a name, set `name` under the table in lastrow.yaml"),
                );
            }
            *(pattern.get_name_mut)(&mut plan.names) = name;
        }
    }
}

/// Allocates the names of indexes, sequences and trigger functions. Users do not query these, so
/// they have the lowest priority.
fn allocate_internal_names(
    group: &mut [NameAllocation<'_>],
    namespace: &mut Namespace<'_>,
    normalizer: IdentifierNormalizer<'_>,
) {
    for NameAllocation {
        table,
        base_name,
        plan,
        locked_names,
        locked_index_name,
        ..
    } in group
    {
        let mut allocate_name = |previous: &str, base_name: &str, suffix| {
            namespace.reuse_or_allocate_name(
                Some(previous),
                base_name,
                Affixes::from_suffix(suffix),
                &table.id.name,
            )
        };
        let names = &mut plan.names;
        names.sequence = allocate_name(
            &locked_names.sequence,
            &names.history,
            "_update_version_seq",
        );
        names.version_index =
            allocate_name(&locked_names.version_index, &names.history, "_version_key");
        names.range_index = allocate_name(&locked_names.range_index, &names.history, "_brin");
        names.current_key = allocate_name(&locked_names.current_key, &names.current, "_pkey");
        names.keep_current =
            allocate_name(&locked_names.keep_current, &base_name.text, "_keep_current");
        names.rebuild = allocate_name(&locked_names.rebuild, &base_name.text, "_rebuild");
        // The name includes the columns, so that IF NOT EXISTS cannot keep the index of an old key.
        if let Some(index) = &mut plan.key_index {
            let columns = index.columns.iter().map(|column| &column.name);
            let full_name = format!("{}_{}", names.history, text::join_strings(columns, "_"));
            let base_name = normalizer.with_preserved_case().normalize_name(&full_name);
            let mut allocate_name = |suffix| {
                namespace.reuse_or_allocate_name(
                    *locked_index_name,
                    &base_name.text,
                    Affixes::from_suffix(suffix),
                    &full_name,
                )
            };
            index.name = allocate_name("_idx");
            if !index.hashed_ordinals.is_empty() {
                let name = allocate_name("_hash_idx");
                index.replaced_name = Some(std::mem::replace(&mut index.name, name));
            }
        }
    }
}

/// Returns `allocations` without the unselected tables whose name conflicts with a selected table
/// from another source schema or database. It fails if two selected tables conflict in that way.
fn resolve_cross_schema_conflicts<'a>(
    mut allocations: Vec<NameAllocation<'a>>,
    normalizer: IdentifierNormalizer<'_>,
) -> Result<Vec<NameAllocation<'a>>> {
    let get_name_key = |allocation: &NameAllocation<'_>| {
        [&allocation.schema, &allocation.base_name.text]
            .map(|name| normalizer.get_comparison_key(name).into_owned())
    };
    let is_same_source_schema = |left: &TableId, right: &TableId| {
        (&left.database, &left.schema) == (&right.database, &right.schema)
    };
    let mut owners: HashMap<_, &Table> = HashMap::new();
    for allocation in allocations
        .iter()
        .filter(|allocation| allocation.is_selected)
    {
        let owner = *owners
            .entry(get_name_key(allocation))
            .or_insert(allocation.table);
        if !is_same_source_schema(&owner.id, &allocation.table.id) {
            return Err(build_shared_history_error(owner, allocation));
        }
    }
    allocations.retain(|allocation| {
        allocation.is_selected
            || owners
                .get(&get_name_key(allocation))
                .is_none_or(|owner| is_same_source_schema(&owner.id, &allocation.table.id))
    });
    Ok(allocations)
}

/// Returns the error for two tables from different source schemas that map to the same name.
fn build_shared_history_error(first: &Table, second: &NameAllocation<'_>) -> Diagnostic {
    let format_source_schema =
        |id: &TableId| text::join_strings(id.database.iter().chain(&id.schema), ".");
    let format_qualified_name = |id: &TableId| {
        text::join_strings(id.database.iter().chain(&id.schema).chain([&id.name]), ".")
    };
    let (left, right) = (&first.id, &second.table.id);
    let message = format!(
        "tables {} and {} both map to the target name {}.{}",
        format_qualified_name(left),
        format_qualified_name(right),
        second.schema,
        second.base_name.text
    );
    Diagnostic::new(DiagnosticCode::SharedHistory, message)
        .with_location(second.table.location.clone())
        .with_hint(format!(
            "map one to another schema: --schema {}=NAME, or `schemas` in lastrow.yaml",
            format_source_schema(right)
        ))
}
