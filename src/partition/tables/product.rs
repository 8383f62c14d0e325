//! Tables of index arrays that were broadcast, as `numpy.broadcast_arrays` gives them.
//!
//! Such arrays tie their axes together in name only. The table is seen as one, but its rows and cells
//! are the product of those of its *factors*, the tables of the arrays before broadcasting. Only its
//! columns of entries and its projections need the cells listed.
//!
//! For example, rows and columns of 4,000 indices each, broadcast to 4,000 x 4,000, are two factors of
//! 4,000 entries.

use std::sync::Arc;

use super::form::index_table;
use super::header::Header;
use super::regroup::regroup;
use super::table::{Body, Product, Source, Table};
use crate::check;
use crate::error::Result;
use crate::grid::Axis;
use crate::kernel::memory::once::Once;

impl Product {
    /// Row `row` of `of`, which is the body of `table`, from its subdivided factors.
    pub fn subdivided(
        of: &Arc<Self>,
        table: &Table,
        row: i64,
        axes: &[Axis],
        factors: Arc<[Table]>,
    ) -> Self {
        let source =
            Source::Row { of: of.clone(), outer: table.header.clone(), row, axes: axes.to_vec() };
        Self { factors, source, listed: Once::default() }
    }

    /// The same table, with its cells listed.
    pub fn listed(&self, header: &Header) -> Result<&Table> {
        let cells = check::entries(header.lists().request_shape)?;
        self.listed.get_or_build(cells, || {
            let body = match &self.source {
                Source::Request(transform, grid) => index_table(transform, grid, header.group)?,
                Source::Row { of, outer, row, axes } => {
                    let Body::Index(table) = &of.listed(outer)?.body else {
                        unreachable!("it is listed")
                    };
                    let axes = header.group.storage.iter().map(|axis| axes[axis].clone()).collect();
                    regroup(table, *row as usize, axes)?
                }
            };
            Ok(Table::new(header.clone(), Body::Index(body)))
        })
    }
}

impl Table {
    /// The table itself, unless it is a product.
    #[inline]
    pub(crate) fn unfactored(&self) -> Result<&Self> {
        if let Body::Product(product) = &self.body {
            product.listed(&self.header)
        } else {
            Ok(self)
        }
    }
}
