//! Tests of `--via sqoop`, with real Hive and MySQL. `sqoop` and `hdfs` are the scripts in
//! `mocks/`, except in tests named `on_sqoop` or `on_hdfs`.

mod cluster;
mod dimension;
mod history;
mod imports;
mod project;
mod scripts;
mod settings;
