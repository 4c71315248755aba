//! Queries `information_schema` for the current database, and builds tables from the rows.
//!
//! Each query reads one view, because joins on `information_schema` are slow on older servers.

use std::collections::{BTreeMap, HashSet};

use foldhash::HashMap;

use super::session::Session;
use super::{SYSTEM_DATABASES, quote_identifier};
use crate::catalog::{Column, InternalTableKind, SourceKind, SourceType, Table, TableId};
use crate::diagnostic::Result;
use crate::dialect::SourceDialect;
use crate::source::column_matcher::ColumnMatcher;
use crate::source::live::collector::add_key;

/// Finds which optional catalog columns exist. Older servers lack `GENERATION_EXPRESSION`, and only
/// MariaDB has the two columns of `CHECK_CONSTRAINTS`.
const OPTIONAL_COLUMNS_QUERY: &str = "
    SELECT COLUMN_NAME FROM information_schema.COLUMNS
    WHERE TABLE_SCHEMA = 'information_schema'
      AND (TABLE_NAME, COLUMN_NAME) IN
          (('COLUMNS', 'GENERATION_EXPRESSION'), ('CHECK_CONSTRAINTS', 'TABLE_NAME'),
           ('CHECK_CONSTRAINTS', 'LEVEL'))";

const TABLES_QUERY: &str = "
    SELECT TABLE_NAME, TABLE_COMMENT FROM information_schema.TABLES
    WHERE TABLE_SCHEMA = DATABASE() AND TABLE_TYPE IN ('BASE TABLE', 'SYSTEM VERSIONED')";

const COLUMNS_QUERY: &str = "
    SELECT TABLE_NAME, COLUMN_NAME, COLUMN_TYPE, IS_NULLABLE, EXTRA, COLUMN_COMMENT,
           GENERATION_EXPRESSION
    FROM information_schema.COLUMNS WHERE TABLE_SCHEMA = DATABASE() ORDER BY ORDINAL_POSITION";

const UNIQUE_INDEXES_QUERY: &str = "
    SELECT TABLE_NAME, INDEX_NAME, COLUMN_NAME FROM information_schema.STATISTICS
    WHERE TABLE_SCHEMA = DATABASE() AND NON_UNIQUE = 0 ORDER BY SEQ_IN_INDEX";

const CHECKS_QUERY: &str = "
    SELECT TABLE_NAME, CHECK_CLAUSE FROM information_schema.CHECK_CONSTRAINTS
    WHERE CONSTRAINT_SCHEMA = DATABASE() AND LEVEL = 'Column'";

/// Returns the tables of `database`, sorted by id. It must be the session's current database.
pub async fn read_tables(session: &mut Session<'_>, database: &str) -> Result<Vec<Table>> {
    let optional_columns = session
        .query_rows::<1>(OPTIONAL_COLUMNS_QUERY)
        .await?
        .concat();
    let has_column = |column: &str| optional_columns.iter().any(|name| name == column);
    let mut tables = HashMap::default();
    for [name, comment] in session.query_rows(TABLES_QUERY).await? {
        tables.insert(name.clone(), build_table(database, name, comment));
    }

    let checks = match has_column("LEVEL") {
        true => CHECKS_QUERY.to_owned(),
        false => CHECKS_QUERY.replace("LEVEL", "'Column'"),
    };
    let checks: HashSet<[String; 2]> = match has_column("TABLE_NAME") {
        true => session.query_rows(&checks).await?.into_iter().collect(),
        false => HashSet::new(),
    };
    let columns = match has_column("GENERATION_EXPRESSION") {
        true => COLUMNS_QUERY.to_owned(),
        false => COLUMNS_QUERY.replace("GENERATION_EXPRESSION", "NULL"),
    };
    let (mut row_end_columns, mut types) = (HashSet::new(), HashMap::default());
    let mut expressions: HashMap<String, Vec<_>> = HashMap::default();
    for row in session.query_rows(&columns).await? {
        let [
            table_name,
            name,
            column_type,
            nullable,
            extra,
            comment,
            expression,
        ] = row;
        let Some(table) = tables.get_mut(&table_name) else {
            continue; // A view's column.
        };
        let mut source_type = (types.entry(column_type))
            .or_insert_with_key(|text| parse_column_type(text))
            .clone();
        // MariaDB stores JSON as longtext with this check.
        if source_type.name == "longtext"
            && checks.contains(&[
                table_name.clone(),
                format!("json_valid({})", quote_identifier(&name)),
            ])
        {
            source_type = SourceType::from_name("json");
        }
        if expression == "ROW END" {
            row_end_columns.insert([table_name, name.clone()]);
        } else if is_generated(&extra) && !matches!(&*expression, "" | "ROW START") {
            let indexed_expression = (table.columns.len(), expression);
            expressions
                .entry(table_name)
                .or_default()
                .push(indexed_expression);
        }
        table.columns.push(Column {
            name,
            source_type,
            nullable: nullable == "YES",
            computed: is_generated(&extra),
            comment: to_non_empty(comment),
            previous_names: Vec::new(),
            inputs: Vec::new(),
        });
    }
    for (table_name, expressions) in expressions {
        if let Some(table) = tables.get_mut(&table_name) {
            set_inputs(&mut table.columns, expressions);
        }
    }

    let mut indexes: BTreeMap<[String; 2], Vec<_>> = BTreeMap::new();
    for [table, index, column] in session.query_rows(UNIQUE_INDEXES_QUERY).await? {
        // MariaDB appends the ROW END column to each key of a system-versioned table. Current rows
        // are unique without it.
        if !row_end_columns.contains(&[table.clone(), column.clone()]) {
            indexes
                .entry([table, index])
                .or_default()
                .push(to_non_empty(column));
        }
    }
    for ([table, index], parts) in indexes {
        if let Some(table) = tables.get_mut(&table) {
            add_key(table, index == "PRIMARY", parts);
        }
    }
    let mut tables: Vec<_> = tables.into_values().collect();
    tables.sort_by(|a, b| a.id.cmp(&b.id));
    Ok(tables)
}

/// Sets `inputs` of each generated column. `expressions` has its index in `columns` and its
/// expression.
fn set_inputs(columns: &mut [Column], expressions: Vec<(usize, String)>) {
    let matcher = ColumnMatcher::new(columns.iter().map(|column| &*column.name).zip(0..));
    for (index, expression) in expressions {
        let expression = append_redecoded_text(expression);
        let inputs = matcher.find_inputs(&expression, index).into_iter();
        columns[index].inputs = inputs.map(|input| columns[input].name.clone()).collect();
    }
}

/// MySQL reports each UTF-8 byte of `GENERATION_EXPRESSION` as one character, and MariaDB does
/// not. Returns `expression` followed by its bytes decoded as UTF-8, so that both forms match.
fn append_redecoded_text(expression: String) -> String {
    let bytes = expression
        .chars()
        .map(|character| u8::try_from(character).ok());
    match bytes.collect::<Option<Vec<u8>>>() {
        Some(bytes) => format!("{expression} {}", String::from_utf8_lossy(&bytes)),
        None => expression,
    }
}

fn build_table(database: &str, name: String, comment: String) -> Table {
    Table {
        id: TableId {
            database: None,
            schema: Some(database.to_owned()),
            name,
        },
        comment: to_non_empty(comment),
        internal: SYSTEM_DATABASES
            .contains(&database)
            .then_some(InternalTableKind::System),
        ..Table::default()
    }
}

/// Returns whether the `EXTRA` value marks a generated column. `DEFAULT_GENERATED` does not: it
/// marks a default value that is an expression.
fn is_generated(extra: &str) -> bool {
    (extra.split([' ', ','])).any(|word| matches!(word, "VIRTUAL" | "STORED" | "PERSISTENT"))
}

/// Returns the canonical type for a `COLUMN_TYPE` value.
fn parse_column_type(column_type: &str) -> SourceType {
    // MariaDB appends storage attributes as a comment, as in `text /*M!100301 COMPRESSED*/`.
    let type_and_comment = column_type
        .strip_suffix("*/")
        .and_then(|text| text.rsplit_once("/*"));
    let text = type_and_comment.map_or(column_type, |(text, _)| text);
    let mut source_type = text.parse().unwrap_or_else(|_| SourceType::from_name(text));
    for member in &mut source_type.parameters {
        *member = unescape_member(member);
    }
    SourceDialect::from_kind(SourceKind::MySql).canonicalize_type(source_type)
}

/// Returns an `enum` or `set` member with the server's backslash escapes decoded.
fn unescape_member(member: &str) -> String {
    let unescape_part = |part: &str| {
        part.replace("\\n", "\n")
            .replace("\\r", "\r")
            .replace("\\0", "\0")
    };
    let parts: Vec<_> = member.split("\\\\").map(unescape_part).collect();
    parts.join("\\")
}

fn to_non_empty(text: String) -> Option<String> {
    (!text.is_empty()).then_some(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parses_column_types_of_all_server_versions() {
        for (column_type, expected) in [
            ("int(10) unsigned zerofill", "int unsigned"),
            ("varchar(100) /*M!100301 COMPRESSED*/", "varchar(100)"),
            ("datetime /* mariadb-5.3 */", "datetime(0)"),
            ("enum('/*','*/')", "enum('/*','*/')"),
            (r"set('a\\n','b\nc','d''e')", "set('a\\n','b\nc','d''e')"),
        ] {
            assert_eq!(parse_column_type(column_type).to_string(), expected);
        }
    }
}
