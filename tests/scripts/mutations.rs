//! Mutated scripts produce a valid catalog or an error, and never a panic.
//!
//! `LASTROW_MUTATIONS` sets the number of scripts.

use std::panic::catch_unwind;

use fastrand::Rng;
use lastrow::catalog::SourceKind::{MySql, SqlServer};
use lastrow::source::ReadResult;
use lastrow::source::ddl::{self, ScriptOptions};

use crate::scripts::{build_script, cases};

const SYMBOLS: [&str; 26] = [
    "'", "\"", "`", "[", "]", "(", ")", ",", ";", ".", "\\", "/*", "*/", "/*!", "--", "#", "\n",
    "\nGO\n", "$(", "@", "\0", "é", "\u{ffa0}", "\u{feff}", "\u{a0}", "\u{3000}",
];

fn mutate_script(rng: &mut Rng, sql: &mut Vec<u8>, donor: &[u8]) {
    let mut choose_range = |text: &[u8]| {
        let start = rng.usize(..=text.len());
        let max_length = 1 << rng.u8(..8);
        start..text.len().min(start + rng.usize(..=max_length))
    };
    let (replaced_range, donor_range) = (choose_range(sql), choose_range(donor));
    let insertion = match rng.u8(..5) {
        0 => Vec::new(),
        1 => SYMBOLS[rng.usize(..SYMBOLS.len())].into(),
        2 => sql[replaced_range.clone()].repeat(rng.usize(2..40)),
        3 => [&sql[replaced_range.clone()], &donor[donor_range]].concat(),
        _ => donor[donor_range].to_vec(),
    };
    sql.splice(replaced_range, insertion);
}

/// Checks the invariants of each table, and returns the number of tables.
fn assert_valid_catalog(read_result: ReadResult) -> usize {
    for table in &read_result.catalog.tables {
        assert!(!table.columns.is_empty() && !table.id.name.is_empty());
        for key in table.unique_keys.iter().chain([&table.primary_key]) {
            assert!(
                key.iter()
                    .all(|name| table.find_column_index(name).is_some())
            );
        }
        for (index, column) in table.columns.iter().enumerate() {
            assert!(!column.name.is_empty());
            assert_eq!(table.find_column_index(&column.name), Some(index));
            assert!(!column.nullable || !table.primary_key.contains(&column.name));
        }
    }
    read_result.catalog.tables.len()
}

#[test]
fn mutated_scripts_produce_valid_catalog_or_error() {
    let count = std::env::var("LASTROW_MUTATIONS").map_or(10_000, |n| n.parse().unwrap());
    let cases = cases::load_cases();
    let mut parsed_count = 0;
    let check_seed = |seed| {
        let mut rng = Rng::with_seed(seed);
        let case = &cases[rng.usize(..cases.len())];
        let mut bytes = case.sql.clone().into_bytes();
        for _ in 0..rng.u8(1..6) {
            let donor = [case, &cases[rng.usize(..cases.len())]][rng.usize(..2)];
            mutate_script(&mut rng, &mut bytes, donor.sql.as_bytes());
        }
        let sql = String::from_utf8_lossy(&bytes);
        let from = [Some(case.kind), None, Some(MySql), Some(SqlServer)][rng.usize(..4)];
        let options = ScriptOptions {
            from,
            ..ScriptOptions::default()
        };
        let result =
            catch_unwind(|| ddl::read(&[build_script(&sql)], &options).map(assert_valid_catalog));
        parsed_count += u64::from(matches!(result, Ok(Ok(table_count)) if table_count > 0));
        (result.is_err()).then(|| format!("seed {seed}, {from:?}:\n{sql}\n"))
    };
    let failures = String::from_iter((0..count).filter_map(check_seed).take(10));
    assert!(failures.is_empty(), "{failures}");
    // A reader that rejected every script would leave the invariants unchecked.
    assert!(
        parsed_count >= count / 6,
        "only {parsed_count} of {count} mutated scripts gave a table"
    );
}
