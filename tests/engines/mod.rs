//! Runs generated SQL on real engines and compares rows. `scripts/test` starts the engines.
//!
//! A test's name ends with the engine that it needs. A target that cannot be installed runs on the
//! most similar engine, as in `hawq_on_postgres`.

mod apply;
mod combinations;
mod conformance;
mod corpus;
mod current_table;
mod edge_cases;
mod existing_views;
mod flyway;
mod iceberg_catalog;
mod migrations;
mod model;
mod project;
mod quoting;
mod script_renames;
mod time_zones;
mod tutorial;
mod type_overrides;
