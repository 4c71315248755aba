//! Resolves every name, type and key of the history tables. It does no I/O and depends on no
//! feature module.

mod column_types;
mod columns;
mod comments;
pub(crate) mod hashing;
mod key_index;
pub(crate) mod lock_matching;
mod locked_columns;
pub(crate) mod naming;
mod protection;
pub(crate) mod renames;
mod roles;
mod storage;
pub(crate) mod table;
mod time_zone;

use rayon::prelude::*;

use crate::catalog::{Catalog, SourceKind};
use crate::config::Config;
use crate::diagnostic::{Diagnostic, DiagnosticCode, Result};
use crate::dialect::{SourceDialect, Target};
use crate::lockfile::Lock;
use crate::model::{LockMatch, TablePlan};
use crate::rules::InputTable;
use column_types::TypeCache;
use naming::objects::{self, NameRequest};
use protection::ProtectedTables;

/// The context in which one table is planned.
#[derive(Clone, Copy)]
struct Planner<'a> {
    kind: SourceKind,
    /// The dialect of the table's column types.
    source: &'a SourceDialect,
    target: &'a Target,
    config: &'a Config,
    lock: Option<&'a Lock>,
    protected_tables: &'a ProtectedTables<'a>,
    /// The source server's offset from UTC. `None` for a feed.
    utc_offset_minutes: Option<i32>,
}

/// Returns the plans of the selected `inputs`, in the same order. The inputs come from `catalog` or
/// from feeds. Warnings, and errors for changes since `lock` that the user must resolve, are
/// appended to `diagnostics`.
pub(crate) fn plan_tables(
    inputs: &[InputTable<'_>],
    catalog: &Catalog,
    target: &Target,
    config: &Config,
    lock: Option<&Lock>,
    diagnostics: &mut Vec<Diagnostic>,
) -> Result<Vec<TablePlan>> {
    let lock_matches = match lock {
        Some(lock) => lock_matching::match_tables(inputs, catalog, lock, config)?,
        None => vec![LockMatch::default(); inputs.len()],
    };
    let protected_tables = lock.map_or_default(|lock| ProtectedTables::new(lock, &lock_matches));
    let results: Vec<Result<_>> = (inputs, lock_matches)
        .into_par_iter()
        .map_init(TypeCache::default, |cache, (input, lock_match)| {
            let planner = Planner {
                kind: catalog.kind,
                source: input.type_dialect,
                target,
                config,
                lock,
                protected_tables: &protected_tables,
                utc_offset_minutes: catalog.utc_offset_minutes.filter(|_| !input.is_feed),
            };
            planner.plan_input(input, lock_match, cache)
        })
        .collect();
    let mut requests = Vec::with_capacity(results.len());
    for result in results {
        let (request, table_diagnostics) = result?;
        requests.push(request);
        diagnostics.extend(table_diagnostics);
    }
    objects::assign_object_names(requests, target, config, lock, diagnostics)
}

impl Planner<'_> {
    /// Returns the name request of `input`, which includes its plan if it is selected, and its
    /// diagnostics.
    fn plan_input<'i>(
        &self,
        input: &'i InputTable<'_>,
        lock_match: LockMatch,
        cache: &mut TypeCache<'i>,
    ) -> Result<(NameRequest<'i>, Vec<Diagnostic>)> {
        let InputTable { table, rules, .. } = input;
        let mut diagnostics = Vec::new();
        // The cache is keyed by source type, and a feed's type names belong to another dialect.
        let mut feed_cache = TypeCache::default();
        let cache = if input.is_feed {
            &mut feed_cache
        } else {
            cache
        };
        let plan = input
            .is_selected()
            .then(|| self.plan_table(table, rules, lock_match, cache, &mut diagnostics));
        // A feed without a key has no history table, so the key warnings do not apply.
        diagnostics.retain(|warning| {
            !input.is_feed
                || ![DiagnosticCode::NoKey, DiagnosticCode::NeedsKey].contains(&warning.code())
        });
        let configured_name = rules.get(|rules| rules.name.as_ref().or(rules.new_history.as_ref()));
        let request = NameRequest {
            table,
            configured_name: configured_name.map(|name| name.as_str()),
            plan: plan.transpose()?.map(Box::new),
        };
        Ok((request, diagnostics))
    }
}
