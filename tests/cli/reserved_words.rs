//! Every identifier that lastrow generates is either quoted or not reserved by the target.

use std::collections::BTreeSet;

use lastrow::Target;
use sqlparser::dialect::{Dialect, MySqlDialect, PostgreSqlDialect};
use sqlparser::tokenizer::{Token, Tokenizer};

use crate::cli::samples;

/// Types, literals and property names, which templates write in lower case, like identifiers.
const LOWER_CASE_KEYWORDS: &str = "bigint binary blob boolean compression current_date current_timestamp current_user date decimal \
    double false float int integer interval json numeric on precision real smallint string time timestamp tinyint true \
    uuid varbinary varchar with zone";

/// Returns the unquoted lower-case words of `sql` that are not function names.
fn find_unquoted_names(sql: &str, dialect: &dyn Dialect) -> Vec<String> {
    let sql = sql.replace("information_schema.", "information_schema_");
    let tokens = Tokenizer::new(dialect, &sql).tokenize();
    let tokens = tokens.unwrap_or_else(|error| panic!("{error} in:\n{sql}"));
    let tokens = Vec::from_iter(
        tokens
            .iter()
            .filter(|token| !matches!(token, Token::Whitespace(_))),
    );
    let mut names = Vec::new();
    for window in tokens.windows(3) {
        match window {
            // A function, a property, a type with parameters, or part of a shell expansion.
            [_, _, Token::LParen | Token::Eq | Token::Lt] | [Token::Minus, _, _] => {}
            [_, Token::Word(word), _] if word.quote_style.is_none() => {
                let is_keyword = LOWER_CASE_KEYWORDS
                    .split(' ')
                    .any(|keyword| keyword == word.value);
                if !is_keyword && !word.value.contains(|c: char| c.is_uppercase() || c == '$') {
                    names.push(word.value.clone());
                }
            }
            // The body of a function, or a statement that HAWQ runs through one.
            [_, Token::DollarQuotedString(body), _]
                if body.value.contains("SELECT ") || body.value.contains("CREATE ") =>
            {
                names.extend(find_unquoted_names(&body.value, dialect));
            }
            _ => {}
        }
    }
    names
}

/// Returns the SQL that `target` would run from file `name`: all of it, or a script's here-documents.
fn extract_target_sql(name: &str, text: &str) -> Vec<String> {
    let file_name = name.rsplit('/').next().unwrap();
    let is_source_sql = file_name.starts_with("extract") || file_name == "position.sql";
    if name.ends_with(".sql") && !is_source_sql {
        return vec![text.to_owned()];
    }
    let documents = text.split("<<").skip(1).filter_map(|rest| {
        let (first_line, body) = rest.split_once('\n')?;
        let delimiter = first_line.split(' ').next()?.trim_matches('\'');
        let sql = body.split_once(&format!("\n{delimiter}\n"))?.0;
        delimiter.contains("SQL").then(|| format!("{sql}\n"))
    });
    documents
        .filter(|_| name.ends_with(".sh") && !name.ends_with("source.sh"))
        .collect()
}

#[test]
fn no_target_reserves_a_name_that_lastrow_leaves_unquoted() {
    let impala_words = include_str!("reserved_by_impala.txt")
        .split_once('\n')
        .unwrap()
        .1;
    let impala_words = BTreeSet::from_iter(impala_words.split_whitespace());
    let mut conflicts = BTreeSet::new();
    for (flags, _) in samples::TARGETS {
        let target = Target::load(flags.split(' ').next().unwrap(), None).unwrap();
        // A dialect file with no keywords quotes all of the source's names. Impala's list, which
        // includes the standard's, is then the strictest that applies.
        let has_keywords = target.quote_identifier("name") == "name";
        let is_reserved = |name: &str| match has_keywords {
            true => target.quote_identifier(name) != name,
            false => impala_words.contains(name),
        };
        let dialect: &dyn Dialect = match target.quote_identifier("select").starts_with('`') {
            true => &MySqlDialect {},
            false => &PostgreSqlDialect {},
        };
        let mut files = Vec::from_iter(
            [
                samples::render_schema,
                samples::render_migration,
                samples::render_feed,
                samples::render_recipes,
                samples::render_mysql_jobs,
                samples::render_sqlserver_jobs,
            ]
            .into_iter()
            .flat_map(|render| render(flags)),
        );
        if flags == "hive" {
            files.extend(samples::render_sqoop_files());
        }
        let mut all_names = BTreeSet::new();
        for (file, text) in files {
            for sql in extract_target_sql(&file, &text) {
                for name in find_unquoted_names(&sql, dialect) {
                    if is_reserved(&name) {
                        conflicts.insert(format!("{flags}: {name} in {file}"));
                    }
                    all_names.insert(name);
                }
            }
        }
        assert!(
            all_names.contains("delete_flag") && all_names.contains("allows_empty"),
            "{flags}: {all_names:?}"
        );
    }
    assert!(conflicts.is_empty(), "{conflicts:#?}");
}
