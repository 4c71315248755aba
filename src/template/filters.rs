//! The formatter and the filters through which values reach the SQL. Printing unescaped text is an
//! error, so no template can omit quoting.

use std::fmt::Write;
use std::sync::Arc;

use minijinja::value::{Kwargs, StringInput, Value, ValueKind};
use minijinja::{Environment, Error, ErrorKind};

use super::embedding::{self, Language};
use super::posix;
use super::values::{self, Name, QualifiedName, mark_as_sql};
use crate::diagnostic::escape_control_characters;
use crate::dialect::Target;
use crate::model::ColumnPlan;

type Result<T = Value> = std::result::Result<T, Error>;

/// The width at which a `--` comment wraps.
const COMMENT_WIDTH: usize = 92;
const MAX_INDENT_WIDTH: usize = 1000;

/// Adds the formatter, the filters and the function `fail` to `environment`.
pub(super) fn register_filters(environment: &mut Environment<'static>, target: &Arc<Target>) {
    let shared_formatter = SqlFormatter(Arc::clone(target));
    let formatter = shared_formatter.clone();
    environment.set_formatter(move |output, state, value| {
        match Language::from_template_name(state.name()) {
            Some(language) => language.write_value(output, value),
            None => formatter.write_value(output, value),
        }
    });
    embedding::register_filters(environment);
    let formatter = shared_formatter.clone();
    environment.add_filter("sql", move |value: &Value| formatter.format_sql(value));
    let formatter = shared_formatter.clone();
    environment.add_filter("literal", move |value: &Value| {
        formatter.format_literal(value)
    });
    let formatter = shared_formatter.clone();
    environment.add_filter("typed_literal", move |value: &Value| {
        formatter.format_typed_literal(value)
    });
    let formatter = shared_formatter.clone();
    environment.add_filter("commas", move |list: &Value, row: Option<&Value>| {
        formatter.join_with_commas(list, row)
    });
    let formatter = shared_formatter.clone();
    environment.add_filter("defined", move |list: &Value, options: Kwargs| {
        formatter.list_definitions(list, &build_line_separator(&options, &["indent"])?)
    });
    let formatter = shared_formatter.clone();
    environment.add_filter(
        "compared",
        move |list: &Value, row: &Value, options: Kwargs| {
            formatter.list_comparable_values(
                list,
                row,
                &build_line_separator(&options, &["indent"])?,
            )
        },
    );
    let formatter = shared_formatter;
    environment.add_filter(
        "listed",
        move |list: &Value, row: Option<&Value>, name_attribute: Option<&str>, options: Kwargs| {
            let separator = build_line_separator(&options, &["indent", "key_row"])?;
            let key_row = options.peek::<Option<&Value>>("key_row")?.or(row);
            formatter.list_columns(
                list,
                row,
                key_row,
                name_attribute.unwrap_or("name"),
                &separator,
            )
        },
    );
    environment.add_filter("identifier", values::create_name);
    environment.add_filter("with_history", |table: &Value, history: Value| {
        values::replace_history(table, history)
            .ok_or_else(|| build_type_error("`with_history`", table, "a table"))
    });
    environment.add_function("fail", |message: &str| -> Result {
        Err(build_error(message.to_owned()))
    });
    environment.add_filter("indent", indent_lines);
    environment.add_filter("comment", format_comment);
    environment.add_filter("posix_word", posix::quote_posix_word);
    environment.add_filter("posix_glob", posix::quote_posix_glob);
    environment.add_filter("dollar_quoted", quote_with_dollars);
    environment.add_filter("one_line", |sql: &Value| -> Result {
        Ok(mark_as_sql(require_sql(sql)?.replace('\n', " ")))
    });
    environment.add_filter("on_next_line", |sql: &Value| -> Result {
        Ok(match require_sql(sql)? {
            "" => sql.clone(),
            sql => mark_as_sql(["\n", sql].concat()),
        })
    });
}

/// Writes template values as the SQL of one target.
#[derive(Clone)]
struct SqlFormatter(Arc<Target>);

impl SqlFormatter {
    fn write_value(&self, output: &mut impl Write, value: &Value) -> Result<()> {
        if value.is_safe() {
            output.write_str(value.as_str().unwrap_or_default())?;
        } else if let Some(name) = value.downcast_object_ref::<QualifiedName>() {
            output.write_str(name.to_sql(&self.0))?;
        } else if let Some(Name(name)) = value.downcast_object_ref() {
            output.write_str(&self.0.quote_identifier(name))?;
        } else if value.is_number() {
            write!(output, "{value}")?;
        } else if !value.is_undefined() {
            // In strict mode, only an inline `if` without `else` can pass an undefined value here.
            return Err(build_unescaped_error(value));
        }
        Ok(())
    }

    fn format_sql(&self, value: &Value) -> Result {
        let mut sql = String::new();
        self.write_value(&mut sql, require_defined(value)?)?;
        Ok(mark_as_sql(sql))
    }

    /// Returns `value` as a string literal. A list becomes one comma-separated string.
    fn format_literal(&self, value: &Value) -> Result {
        let name = value.downcast_object_ref().map(|Name(name)| &**name);
        if let Some(text) = name.or(value.as_str()) {
            return Ok(mark_as_sql(self.0.quote_literal(text)));
        }
        if require_defined(value)?.kind() != ValueKind::Seq {
            return Err(build_type_error("`literal`", value, "text or a name"));
        }
        let items = Vec::from_iter(value.try_iter()?.map(|item| item.to_string()));
        Ok(mark_as_sql(self.0.quote_literal(&items.join(","))))
    }

    /// Returns a storage property as a literal, for engines whose table properties have types.
    fn format_typed_literal(&self, value: &Value) -> Result {
        if value.kind() == ValueKind::Seq {
            let items = join_items(value, ", ", |output, item| {
                self.write_value(output, &self.format_typed_literal(item)?)
            })?;
            return Ok(mark_as_sql(format!("ARRAY[{items}]")));
        }
        match value.is_safe() {
            true => Ok(value.clone()),
            false => self.format_literal(value),
        }
    }

    /// Returns the items of `list` on one line, with each column qualified by `row`.
    fn join_with_commas(&self, list: &Value, row: Option<&Value>) -> Result {
        join_items(list, ", ", |output, item| {
            match item.downcast_object_ref() {
                Some(column) => self.write_column(output, column, row),
                None => self.write_value(output, item),
            }
        })
    }

    /// Returns the columns of `list`, each with the alias in its attribute `name_attribute`. Key
    /// columns are qualified by `key_row`, and the others by `row`.
    fn list_columns(
        &self,
        list: &Value,
        row: Option<&Value>,
        key_row: Option<&Value>,
        name_attribute: &str,
        separator: &str,
    ) -> Result {
        join_items(list, separator, |output, item| {
            let column = require_column(item)?;
            self.write_column(output, column, if column.is_key { key_row } else { row })?;
            let alias = column
                .get_name_by_attribute(name_attribute)
                .ok_or_else(|| {
                    build_error(format!(
                        "`listed` got the attribute `{name_attribute}`, \
                     expected name, shown, in_versions or in_changes"
                    ))
                })?;
            if alias != column.name {
                output.extend([" AS ", &self.0.quote_identifier(alias)]);
            }
            Ok(())
        })
    }

    /// Returns the columns of `list`, each with its type.
    fn list_definitions(&self, list: &Value, separator: &str) -> Result {
        join_items(list, separator, |output, item| {
            let column = require_column(item)?;
            self.write_column(output, column, None)?;
            output.push(' ');
            output.push_str(&column.sql_type);
            if column.not_null {
                output.push_str(" NOT NULL");
            }
            Ok(())
        })
    }

    /// Returns the columns of `list`, each cast to a type that can be compared and sorted.
    fn list_comparable_values(&self, list: &Value, row: &Value, separator: &str) -> Result {
        join_items(list, separator, |output, item| {
            let column = require_column(item)?;
            let Some(sql_type) = &column.compare_as else {
                return self.write_column(output, column, Some(row));
            };
            output.push_str("CAST(");
            self.write_column(output, column, Some(row))?;
            Ok(write!(output, " AS {sql_type})")?)
        })
    }

    fn write_column(
        &self,
        output: &mut String,
        column: &ColumnPlan,
        row: Option<&Value>,
    ) -> Result<()> {
        if let Some(row) = row {
            self.write_value(output, row)?;
            output.push('.');
        }
        output.push_str(&self.0.quote_identifier(&column.name));
        Ok(())
    }
}

/// Returns the SQL that `write_item` writes for each item of `list`, with `separator` between them.
fn join_items(
    list: &Value,
    separator: &str,
    write_item: impl Fn(&mut String, &Value) -> Result<()>,
) -> Result {
    // A slice avoids the dynamic dispatch and the reference counting of `try_iter`.
    let collected;
    let items = match list.downcast_object_ref::<Vec<Value>>() {
        Some(items) => items,
        None => {
            collected = Vec::from_iter(list.try_iter()?);
            &collected
        }
    };
    let mut output = String::with_capacity(items.len() * 48);
    for (index, item) in items.iter().enumerate() {
        if index > 0 {
            output.push_str(separator);
        }
        write_item(&mut output, item)?;
    }
    Ok(mark_as_sql(output))
}

/// Returns a comma, a newline, and the number of spaces in the option `indent`. It fails on an
/// option that is not in `option_names`.
fn build_line_separator(options: &Kwargs, option_names: &[&str]) -> Result<String> {
    // `Kwargs::assert_all_used` would allocate and hash each name.
    if let Some(name) = options.args().find(|name| !option_names.contains(name)) {
        return Err(build_error(format!(
            "found the keyword argument `{name}`, expected {}",
            option_names.join(" or ")
        )));
    }
    let width = options.peek::<Option<usize>>("indent")?.unwrap_or(0);
    check_indent_width(width)?;
    Ok([",\n", &" ".repeat(width)].concat())
}

fn check_indent_width(width: usize) -> Result<()> {
    match width <= MAX_INDENT_WIDTH {
        true => Ok(()),
        false => Err(build_error(format!(
            "found the indent width {width}, expected at most {MAX_INDENT_WIDTH}"
        ))),
    }
}

/// Returns the result of MiniJinja's filter `indent`, with a fast path for `indent(width)`.
fn indent_lines(
    input: StringInput<'_>,
    width: Option<usize>,
    indents_first: Option<bool>,
    indents_blank: Option<bool>,
    options: Kwargs,
) -> Result {
    let text = input.as_str();
    let (Some(width), None, None, None, false) = (
        width,
        indents_first,
        indents_blank,
        options.args().next(),
        text.contains('\r'),
    ) else {
        check_indent_width(width.or(options.peek("width")?).unwrap_or(0))?;
        return minijinja::filters::indent(input, width, indents_first, indents_blank, options);
    };
    check_indent_width(width)?;
    let (text, indentation) = (text.trim_suffix('\n'), " ".repeat(width));
    let mut output = String::with_capacity(text.len() + text.len() / 16 * width.min(16));
    let mut line_start = 0;
    for newline_index in memchr::memchr_iter(b'\n', text.as_bytes()) {
        output.push_str(&text[line_start..=newline_index]);
        line_start = newline_index + 1;
        if !matches!(text.as_bytes().get(line_start), None | Some(b'\n')) {
            output.push_str(&indentation);
        }
    }
    output.push_str(&text[line_start..]);
    Ok(match input.is_safe() {
        true => mark_as_sql(output),
        false => output.into(),
    })
}

/// Returns `text` as `--` lines. `${` is split, because Hive substitutes variables even in comments.
fn format_comment(text: &str) -> Value {
    let mut lines: Vec<String> = Vec::new();
    for word in text.split_whitespace() {
        let word = escape_control_characters(word).replace("${", "$ {");
        match lines
            .last_mut()
            .filter(|line| line.len() + word.len() < COMMENT_WIDTH)
        {
            Some(line) => line.extend([" ", &word]),
            None => lines.push(["-- ", &word].concat()),
        }
    }
    mark_as_sql(lines.join("\n"))
}

/// Returns `body` between two dollar-quote tags that it does not contain.
fn quote_with_dollars(body: &Value) -> Result {
    let body = require_sql(body)?;
    let mut tag = "$$".to_owned();
    loop {
        let quoted = [&*tag, body, &*tag].concat();
        if memchr::memmem::find(&quoted.as_bytes()[tag.len()..], tag.as_bytes()) == Some(body.len())
        {
            return Ok(mark_as_sql(quoted));
        }
        tag.insert(1, '_');
    }
}

/// Returns `value`, or an error that names it if it is undefined. MiniJinja builds such an error
/// for any attribute of an undefined value.
fn require_defined(value: &Value) -> Result<&Value> {
    value.get_attr("").map(|_| value)
}

fn require_column(item: &Value) -> Result<&ColumnPlan> {
    (item.downcast_object_ref())
        .ok_or_else(|| build_type_error("a column-list filter", item, "a column"))
}

fn require_sql(value: &Value) -> Result<&str> {
    (value.as_str().filter(|_| value.is_safe())).ok_or_else(|| build_unescaped_error(value))
}

fn build_unescaped_error(value: &Value) -> Error {
    build_error(format!(
        "found a value of type {}, expected SQL: pass text through `literal`, `identifier` or `comment`",
        value.kind()
    ))
}

fn build_type_error(filter: &str, value: &Value, expected: &str) -> Error {
    build_error(format!(
        "{filter} got a value of type {}, expected {expected}",
        value.kind()
    ))
}

fn build_error(message: String) -> Error {
    Error::new(ErrorKind::InvalidOperation, message)
}
