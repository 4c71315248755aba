//! Assigns every schema, object and column a valid and unique identifier in the target.

pub(crate) mod columns;
pub(crate) mod identifier;
pub(crate) mod objects;
pub(crate) mod schemas;
