//! Tests the SQL Server reader with the real client library.

mod catalog;
mod login;
mod ntlm;
mod real;
mod recording;
pub mod server;
pub mod tds;
