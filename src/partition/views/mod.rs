//! What is read from the tables: rows, columns, coverage, projections and NumPy keys.

pub(super) mod batch;
pub(super) mod columns;
pub(super) mod covered;
pub(super) mod projection;
pub(super) mod row;
pub(super) mod selections;
