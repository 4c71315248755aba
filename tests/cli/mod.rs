//! Tests of the `lastrow` command. None of them needs a server.

mod config;
mod drift_workflow;
mod errors;
mod inspect;
mod layers;
mod manual;
mod migrate;
mod names;
mod output_directory;
mod protected_columns;
mod query;
mod reserved_words;
mod samples;
mod snapshots;
mod source_tables;
mod targets;
mod templates;
mod types;
