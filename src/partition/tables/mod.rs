//! The tables, and the forms in which they keep their cells. Nothing here imports from `views/`.
//!
//! | Selection | Form | File |
//! |---|---|---|
//! | `5`, `2:900:3` | arithmetic | `strided.rs` |
//! | ranges, or a diagonal | a span for each range in each chunk | `spans.rs` |
//! | a diagonal over square chunks | arithmetic | `diagonal.rs` |
//! | a mask | its bitmap | `mask.rs` |
//! | broadcast arrays | a table for each array before broadcasting | `product.rs` |
//! | a sorted list | the list's own values | `sorted.rs` |
//! | any other list, or points | an entry for each cell, grouped by chunk | `listed.rs` |
//!
//! A *lane* is one of a table's storage axes, counted within the table.

pub(super) mod cells;
pub(super) mod coverage;
pub(super) mod cut;
pub(super) mod diagonal;
pub(super) mod entries;
pub(super) mod form;
pub(super) mod grouping;
pub(super) mod header;
pub(super) mod index;
pub(super) mod listed;
pub(super) mod mask;
pub(super) mod mask_box;
pub(super) mod product;
pub(super) mod regroup;
pub(super) mod resolve;
pub(super) mod sorted;
pub(super) mod spans;
pub(super) mod strided;
pub(super) mod table;
