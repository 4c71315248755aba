//! Builds the values that the job templates receive.

use std::sync::Arc;

use minijinja::value::Serde;
use minijinja::{Value, context};

use super::fields::Field;
use super::strategy::LoadStrategy;
use super::{Job, Jobs, LOADS_TABLE};
use crate::connection::ServerAddress;
use crate::dialect::{LogicalTypeKind, SourceDialect, Target};
use crate::model::{Columns, StoragePlan, TablePlan};
use crate::template::values::{create_name, create_qualified_name, create_storage, mark_as_sql};
use crate::text;

/// Returns the context of the scripts that belong to no table.
pub(crate) fn create_shared_context(
    jobs: &Jobs<'_>,
    address: &ServerAddress,
    target: &Target,
) -> Value {
    context! {
        loads => create_loads_table_value(target),
        spans_databases => jobs.spans_databases,
        holds_nul => target.jobs.supports_nul,
        connection => context! {
            host => &address.host,
            port => address.port.map(|port| port.to_string()).unwrap_or_default(),
            user => address.user.as_deref().unwrap_or_default(),
            database => jobs.database.unwrap_or_default(),
            tls => address.tls.unwrap_or_default(),
            ca_file => address.ca_file.as_ref().map(|path| path.display().to_string()).unwrap_or_default(),
        },
    }
}

/// Returns the template value `job`.
pub(crate) fn create_job_value(job: &Job<'_>, source: &SourceDialect, target: &Target) -> Value {
    let table = job.table;
    let fields: Vec<_> = (job.fields.iter().enumerate())
        .map(|(index, job_field)| create_field_value(job_field, index + 1, table, source))
        .collect();
    let select_fields = |columns: &Columns| -> Value {
        let find_index = |column| {
            job.fields
                .iter()
                .position(|field| Arc::ptr_eq(&field.column, column))
        };
        columns
            .iter()
            .filter_map(|column| Some(fields[find_index(column)?].clone()))
            .collect()
    };
    // Temporary tables belong to no schema.
    let name_work_table = |suffix| match (
        format!("{}_{suffix}", job.work_table_prefix),
        target.transactions,
    ) {
        // The lock file fixes the view's name, and on DuckDB a temporary table would shadow it.
        (table_name, true)
            if table_name.eq_ignore_ascii_case(&table.names.latest)
                && !["run", "lines"].contains(&suffix) =>
        {
            create_name(&format!("{table_name}_work"))
        }
        (table_name, true) => create_name(&table_name),
        (name, false) => create_qualified_name(&table.schema, &name),
    };
    let schema = table
        .source
        .schema
        .iter()
        .filter(|_| !source.schema_is_database);
    let path = schema
        .chain([&table.source.name])
        .map(|name| source.quote_identifier(name));
    let path = text::join_strings(path, ".");
    context! {
        source_table => mark_as_sql(&*path),
        source_literal => mark_as_sql(source.quote_literal(if source.schema_is_database { &table.source.name } else { &path })),
        guards => create_type_checks_value(job, source),
        database => job.database.unwrap_or_default(),
        short_name => &table.source.name,
        view => format!("{}.{}", table.schema, table.names.latest),
        mode => job.strategy.as_str(),
        fingerprint => job.compute_fingerprint(),
        by => create_watermark_value(&job.strategy, source),
        key => select_fields(&table.key),
        order => select_fields(&table.order),
        position => table.position_column.clone().map(Value::from_dyn_object),
        fields => Value::from(fields),
        loads => create_loads_table_value(target),
        holds_nul => target.jobs.supports_nul,
        lenient_casts => target.jobs.lenient_casts,
        refuses_unordered_deletes => target.constraints,
        has_zones => target.find_type(LogicalTypeKind::Instant).is_some(),
        work_storage => create_storage(&StoragePlan { format: table.storage.format.clone(), ..StoragePlan::default() }),
        work_name => &job.work_table_prefix,
        run => name_work_table("run"),
        lines => name_work_table("lines"),
        rows => name_work_table("rows"),
        changes => name_work_table("changes"),
        outcome => name_work_table("outcome"),
    }
}

fn create_type_checks_value(job: &Job<'_>, source: &SourceDialect) -> Value {
    let column = |name: &str| match source.loading.compares_lower_case_names {
        true => source.quote_literal(&name.to_lowercase()),
        false => source.quote_literal(name),
    };
    let guards = job
        .group_columns_by_type_check()
        .into_iter()
        .map(|(type_check, columns)| {
            let types = type_check
                .allowed_types
                .iter()
                .map(|name| source.quote_literal(name));
            context! {
                columns => mark_as_sql(text::join_strings(columns.into_iter().map(column), ", ")),
                types => mark_as_sql(text::join_strings(types, ", ")),
                digits => type_check.max_digits,
                is_flag => type_check.is_boolean,
            }
        });
    guards.collect()
}

/// Returns the template value `job.by`, which is none unless `strategy` is incremental.
fn create_watermark_value(strategy: &LoadStrategy, source: &SourceDialect) -> Value {
    let LoadStrategy::Incremental {
        column,
        counter: watermark_type,
        can_be_null,
        overlap,
        sweeps,
    } = strategy
    else {
        return Value::from(());
    };
    context! {
        column => mark_as_sql(source.quote_identifier(column)),
        counter => Value::from(Serde(watermark_type)),
        can_be_null => *can_be_null,
        overlap => *overlap,
        sweeps => *sweeps,
    }
}

fn create_field_value(
    field: &Field,
    number: usize,
    table: &TablePlan,
    source: &SourceDialect,
) -> Value {
    let kind = |kind: LogicalTypeKind| Value::from(Serde(kind));
    context! {
        number => number,
        column => Value::from_dyn_object(Arc::clone(&field.column)),
        source => mark_as_sql(source.quote_identifier(&field.source_name)),
        source_type => &field.source_type.name,
        holds => kind(field.source_kind),
        stored => field.target_kind.map(kind),
        is_order => table.order.iter().any(|column| Arc::ptr_eq(column, &field.column)),
        is_hashed => field.is_hashed,
        can_be_null => field.can_be_null,
        is_sized => field.has_max_length,
        is_read_as_time => field.is_read_as_time(),
        needs_zone => field.needs_utc_offset(),
        cut_to => field.truncated_length,
    }
}

/// Returns the qualified name of the loads table on `target`.
pub(crate) fn create_loads_table_value(target: &Target) -> Value {
    create_qualified_name(&target.default_schema, LOADS_TABLE)
}
