//! The load jobs, run from a real MySQL into real warehouses.

mod commands;
mod every_type;
mod hdfs;
mod impala_shell;
mod incremental;
mod pipeline;
mod privacy;
mod safety;
mod schema_changes;
mod snapshot;
