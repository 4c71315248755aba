//! Parses queries that search the server's catalog for one table or column.

use super::condition::{parse_comparison_operator, parse_simple_value, parse_single_argument};
use super::cursor::Cursor;
use crate::source::ddl::condition::{Field, Lookup, Value};

/// One catalog view each for columns, tables and schemas.
const MAX_VIEWS: usize = 3;

#[derive(Default)]
struct Query {
    /// Each view's alias, and the field that its `name` column contains.
    views: Vec<(String, Field)>,
    /// The number of terms that join two views on an ID column.
    join_count: usize,
    lookup: Lookup,
}

/// Returns the lookup for the `(SELECT ... FROM ...)` after `EXISTS`, or `None` if it is not
/// recognized.
pub fn parse_exists_subquery(cursor: &mut Cursor) -> Option<Lookup> {
    cursor.expect_symbol('(').ok()?;
    while !cursor.consume_keywords("FROM") {
        // An aggregate always returns a row, so a select list with parentheses is not supported.
        (!cursor.is_at_symbol('(')).then(|| cursor.advance())??;
    }
    let lookup = parse_query(cursor, false)?;
    cursor.consume_symbol(')').then_some(lookup)
}

/// Returns the lookup for the `COUNT` that precedes `cursor`, which may be nested in `IF(...)`.
pub fn parse_count_query(mut cursor: Cursor) -> Option<Lookup> {
    const MAX_ITEMS_BEFORE_FROM: usize = 32;
    for _ in 0..MAX_ITEMS_BEFORE_FROM {
        if cursor.consume_keywords("FROM") {
            return parse_query(&mut cursor, true);
        }
        if !cursor.consume_symbol(')') {
            cursor.skip_token_or_group().ok()?;
        }
    }
    None
}

/// Parses the tokens from after `FROM` to the end of the query.
fn parse_query(cursor: &mut Cursor, is_counted: bool) -> Option<Lookup> {
    let mut query = Query::default();
    query.parse_view(cursor)?;
    while cursor.consume_any_keyword(&["JOIN", "INNER JOIN"]) {
        query.parse_view(cursor)?;
        cursor.expect_keywords("ON").ok()?;
        query.parse_terms(cursor)?;
    }
    cursor.expect_keywords("WHERE").ok()?;
    query.parse_terms(cursor)?;
    let has_filter = |field| {
        query
            .lookup
            .filters
            .iter()
            .any(|(filter_field, _)| *filter_field == field)
    };
    let lists_columns = query.views.iter().any(|(_, name)| *name == Field::Column);
    let requires_column =
        has_filter(Field::Type) || has_filter(Field::OtherType) || (is_counted && lists_columns);
    let is_supported = (cursor.is_at_end() || cursor.is_at_symbol(')'))
        && query.join_count + 1 == query.views.len()
        && has_filter(Field::Table) != has_filter(Field::Path)
        && (has_filter(Field::Column) || !requires_column);
    is_supported.then_some(query.lookup)
}

impl Query {
    fn parse_view(&mut self, cursor: &mut Cursor) -> Option<()> {
        let view = cursor.parse_table_name().ok()?;
        let name = match &*view.to_string().to_lowercase() {
            _ if view.database.is_some() || self.views.len() == MAX_VIEWS => return None,
            "sys.tables" => {
                self.lookup.only_tables = true;
                Field::Table
            }
            "sys.objects" | "sys.all_objects" | "information_schema.tables" => Field::Table,
            "sysobjects" | "dbo.sysobjects" | "sys.sysobjects" => Field::Table,
            "sys.columns" | "information_schema.columns" => Field::Column,
            "syscolumns" | "dbo.syscolumns" => Field::Column,
            "sys.schemas" => Field::Schema,
            _ => return None,
        };
        cursor.consume_keywords("AS");
        let alias = match cursor
            .is_at_any_keyword(&["WHERE", "ON", "JOIN", "INNER", "LEFT", "RIGHT", "FULL"])
        {
            true => &view.name,
            false => cursor.parse_name().ok()?,
        };
        self.views.push((alias.to_lowercase(), name));
        Some(())
    }

    fn parse_terms(&mut self, cursor: &mut Cursor) -> Option<()> {
        loop {
            if cursor.consume_symbol('(') {
                self.parse_terms(cursor)?;
                cursor.expect_symbol(')').ok()?;
            } else {
                self.parse_term(cursor)?;
            }
            if !cursor.consume_keywords("AND") {
                return Some(());
            }
        }
    }

    fn parse_term(&mut self, cursor: &mut Cursor) -> Option<()> {
        let (view, column) = self.parse_column(cursor)?;
        let is_list = cursor.consume_keywords("IN");
        let is_equal = is_list
            || match parse_comparison_operator(cursor)? {
                [ordering] if ordering.is_eq() => true,
                [a, b] if a.is_ne() && b.is_ne() => false,
                _ => return None,
            };
        let is_id = matches!(&*column, "object_id" | "id" | "schema_id");
        let field = match &*column {
            "data_type" if is_equal => Field::Type,
            "data_type" => Field::OtherType,
            _ if !is_equal => return None,
            "object_id" | "id" if cursor.consume_keywords("OBJECT_ID") => Field::Path,
            "schema_id" if cursor.consume_keywords("SCHEMA_ID") => Field::Schema,
            _ if is_id => {
                let (other_view, other_column) = self.parse_column(cursor)?;
                self.join_count += 1;
                return (other_view != view && other_column == column).then_some(());
            }
            "name" => self.views[view].1,
            "table_schema" => Field::Schema,
            "table_name" => Field::Table,
            "column_name" => Field::Column,
            "type" | "xtype" | "table_type" => {
                self.lookup.only_tables = true;
                let kind = parse_argument(cursor, is_list)?;
                return (kind.is_text("U") || kind.is_text("BASE TABLE")).then_some(());
            }
            _ => return None,
        };
        let value = parse_argument(cursor, is_list || is_id)?;
        let is_new = self
            .lookup
            .filters
            .iter()
            .all(|(filter_field, _)| *filter_field != field);
        is_new.then(|| self.lookup.filters.push((field, value)))
    }

    /// Returns the index of the column's view in `views`, and the column's lower-case name.
    fn parse_column(&self, cursor: &mut Cursor) -> Option<(usize, String)> {
        let path = cursor.parse_qualified_name().ok()?;
        let view = match path[..] {
            [_] if self.views.len() == 1 => 0,
            [.., alias, _] => {
                (self.views.iter()).position(|view| view.0.eq_ignore_ascii_case(alias))?
            }
            _ => return None,
        };
        Some((view, path.last()?.to_lowercase()))
    }
}

fn parse_argument(cursor: &mut Cursor, in_parentheses: bool) -> Option<Value> {
    match in_parentheses {
        true => parse_single_argument(cursor),
        false => parse_simple_value(cursor),
    }
}
