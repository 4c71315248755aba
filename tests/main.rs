//! All integration tests. They form one binary, so that `support` is compiled and linked once.

#[macro_use]
mod support;

mod cli;
mod engines;
mod feeds;
mod jobs;
mod live;
mod scripts;
mod sqoop;
