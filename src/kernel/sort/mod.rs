//! Stable sorting and grouping by integer keys, in time linear in their number.

mod buckets;
pub mod group;
pub mod radix;
