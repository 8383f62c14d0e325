//! Choosing the shape of a chunk.

use crate::check;
use crate::error::Result;

/// A chosen chunk has at most so many bytes, and more than half as many unless the array is smaller.
const MOST: u128 = 3 << 19;

/// The largest number by which a shard's edge is tried for division.
const LARGEST_FACTOR: i64 = 1 << 10;

/// A chunk of about 1 MiB that is as near a cube as the shape allows, and divides any shard.
pub(super) fn choose(shape: &[i64], shard: Option<&[i64]>, item_size: usize) -> Result<Vec<i64>> {
    for (axis, &extent) in shape.iter().enumerate() {
        check::not_negative("extent", extent).map_err(|error| error.on_axis(axis))?;
    }
    let size = |chunk: &[i64]| {
        chunk.iter().fold(item_size as u128, |size, &edge| size.saturating_mul(edge as u128))
    };
    let shrunk = |edge: i64| match shard {
        Some(_) => {
            (2..=LARGEST_FACTOR).find(|factor| edge % factor == 0).map(|factor| edge / factor)
        }
        None => (edge > 1).then(|| edge - edge / 2),
    };
    let mut chunk: Vec<_> = shard.unwrap_or(shape).iter().map(|&extent| extent.max(1)).collect();
    while size(&chunk) > MOST {
        // Of equal edges the first is cut, which keeps the rows long.
        let cuts = chunk.iter_mut().rev().filter_map(|edge| Some((shrunk(*edge)?, edge)));
        let Some((shorter, edge)) = cuts.max_by_key(|(_, edge)| **edge) else { break };
        *edge = shorter;
    }
    // An empty axis is one that will grow, so it takes the room that is left.
    let empty: Vec<_> = (0..shape.len()).filter(|&a| shard.is_none() && shape[a] == 0).collect();
    for &axis in empty.iter().cycle() {
        if 2 * size(&chunk) > MOST {
            break;
        }
        chunk[axis] *= 2;
    }
    Ok(chunk)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_chunk_is_about_a_mebibyte() {
        let choose = |shape: &[i64], shard| choose(shape, shard, 4).unwrap();
        assert_eq!(choose(&[3650, 720, 1440], None), [58, 45, 90]);
        assert_eq!(choose(&[10, 3], None), [10, 3]);
        assert_eq!(choose(&[0, 32, 32], None), [256, 32, 32]);
        assert_eq!(choose(&[0, 0], None), [512, 512]);
        assert_eq!(choose(&[i64::MAX; 3], None), [64; 3]);
        assert_eq!(choose(&[5, 5], Some(&[3000, 1125])), [750, 375]);
        assert_eq!(choose(&[5], Some(&[1_000_003])), [1_000_003]);
        assert_eq!(choose(&[], None), [0; 0]);
    }
}
