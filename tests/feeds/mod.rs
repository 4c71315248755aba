//! Feeds and recipes: the output of the commands, and the rows that real engines return.

mod access_log;
mod file_order;
mod formats;
mod hdfs;
mod history;
mod load_time;
mod metastore;
mod migrations;
mod records;
mod run_log;
mod unreadable_files;
mod validation;
mod wrapper;
