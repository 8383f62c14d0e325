//! Walking a strided array in C order, a line at a time.

use std::ops::Range;

use super::Dims;

/// The shape and strides of an array that has cells, with as few axes as describe it.
#[derive(Clone, Debug)]
pub struct Walk {
    /// (extent, stride) of the lines.
    line: (i64, i64),
    /// The other axes, fastest first.
    outer: Dims<(i64, i64)>,
}

impl Walk {
    #[inline(never)]
    pub fn new(shape: &[i64], strides: &[i64]) -> Self {
        let mut axes = Dims::<(i64, i64)>::new();
        for (&extent, &stride) in shape.iter().zip(strides).rev().filter(|(n, _)| **n > 1) {
            match axes.last_mut() {
                Some((count, step)) if count.checked_mul(*step) == Some(stride) => *count *= extent,
                _ => axes.push((extent, stride)),
            }
        }
        let line = if axes.is_empty() { (1, 0) } else { axes.remove(0) };
        Self { line, outer: axes }
    }

    /// The stride, if the whole array is one line.
    #[inline]
    pub fn single_stride(&self) -> Option<i64> {
        self.outer.is_empty().then_some(self.line.1)
    }

    /// The offset of the cell that is number `cell` in C order.
    #[inline]
    pub fn offset(&self, cell: usize) -> i64 {
        let (mut rest, (mut extent, mut stride)) = (cell as i64, self.line);
        let mut offset = 0;
        for &next in &self.outer {
            offset += rest % extent * stride;
            rest /= extent;
            (extent, stride) = next;
        }
        offset + rest * stride
    }

    /// Splits `out`, which stands for the cells from `start` on, into parts that lie in one line.
    /// `visit` gets the part's first offset, its stride, and the part.
    #[inline(always)]
    pub fn lines<T>(&self, start: usize, out: &mut [T], mut visit: impl FnMut(i64, i64, &mut [T])) {
        let (extent, stride) = (self.line.0 as usize, self.line.1);
        let mut part: Range<usize> = 0..out.len().min(extent - start % extent);
        while !part.is_empty() {
            visit(self.offset(start + part.start), stride, &mut out[part.clone()]);
            part = part.end..out.len().min(part.end + extent);
        }
    }
}

/// The strides of a dense array in C order, in cells, with 0 on axes of extent 1 to broadcast them.
pub fn broadcast_strides(shape: &[i64]) -> Dims<i64> {
    let mut strides = Dims::from_elem(0, shape.len());
    let mut cells = 1i64;
    for (stride, &extent) in strides.iter_mut().zip(shape).rev().filter(|(_, n)| **n > 1) {
        *stride = cells;
        cells = cells.saturating_mul(extent);
    }
    strides
}

/// The lowest and highest offsets in a strided array that has cells, unless they overflow.
pub fn offset_range(shape: &[i64], strides: &[i64]) -> Option<(i64, i64)> {
    shape.iter().zip(strides).try_fold((0i64, 0i64), |(low, high), (&extent, &stride)| {
        let reach = (extent - 1).checked_mul(stride)?;
        Some((low.checked_add(reach.min(0))?, high.checked_add(reach.max(0))?))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_visit_the_cells_in_c_order() {
        for strides in [[12, 99, 4, 1], [1, 0, 2, 6], [-4, 7, 0, -1], [0, 0, 4, 1]] {
            let walk = Walk::new(&[2, 1, 3, 4], &strides);
            let naive = |i: i64| i / 12 * strides[0] + i / 4 % 3 * strides[2] + i % 4 * strides[3];
            for start in 0..24 {
                let mut offsets = vec![0; 24 - start];
                walk.lines(start, &mut offsets, |first, stride, part| {
                    part.iter_mut().zip(0..).for_each(|(out, i)| *out = first + i * stride);
                });
                assert_eq!(offsets, (start as i64..24).map(naive).collect::<Vec<_>>());
            }
        }
    }
}
