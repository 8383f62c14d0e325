//! The order of a chunk's axes, as v2's `order` and v3's `transpose` give it.

use super::declared::Declared;
use crate::check;
use crate::error::Result;
use crate::json::Json;
use crate::kernel::Dims;

/// Applies a transpose to `axes`: encoded axis `i` is decoded axis `order[i]`.
pub(super) fn transpose(codec: &Declared, axes: &mut Dims<usize>) -> Result<()> {
    let [order] = codec.options(["order"])?;
    let (order, rank) = (order.required()?, axes.len());
    let axis = |item: Json| item.integer()?.try_into().map_err(|_| item.expected("an axis"));
    // Early drafts of v3 spelled the order as v2 does.
    let order = if order.is_string() { named_order(order, rank)? } else { order.per_axis(axis)? };
    check::permutation("the transpose order", &order, rank)?;
    *axes = order.iter().map(|&axis| axes[axis]).collect();
    Ok(())
}

pub(super) fn named_order(order: Json, rank: usize) -> Result<Dims<usize>> {
    match order.name()?.as_str() {
        "C" => Ok((0..rank).collect()),
        "F" => Ok((0..rank).rev().collect()),
        _ => Err(order.expected("\"C\" or \"F\"")),
    }
}
