//! The cells of one block in memory, and the form that pieces of it have in the temporary file.

use std::io::{self, Read, Write};
use std::ops::Range;

use super::blocks::{combinations, number_of};
use crate::array::convert::{check_convertible, is_same_type};
use crate::array::stored::Stored;
use crate::array::strings::{Strings, cell_count};
use crate::array::unfinished::Unfinished;
use crate::call::Call;
use crate::error::{Error, Result, error};
use crate::kernel::{Dims, memory};
use crate::transfer::{Request, RequestMut, Target};
use crate::transform::Transform;

/// A box inside a block.
pub(super) struct Piece<'a> {
    pub block_shape: &'a [usize],
    pub ranges: Dims<Range<usize>>,
}

impl Piece<'_> {
    /// Its runs of neighbouring cells, as numbers in the block's C order.
    fn rows(&self) -> impl Iterator<Item = Range<usize>> {
        let is_partial = |&axis: &usize| self.ranges[axis].len() < self.block_shape[axis];
        let along = (0..self.ranges.len()).rfind(is_partial).unwrap_or(0);
        let inner: usize = self.block_shape.iter().skip(along + 1).product();
        let (run, extent) =
            self.ranges.get(along).map_or((0..1, 1), |r| (r.clone(), self.block_shape[along]));
        combinations(self.ranges[..along].into()).map(move |outer| {
            let row = number_of(&outer, self.block_shape);
            (row * extent + run.start) * inner..(row * extent + run.end) * inner
        })
    }
}

#[derive(Clone)]
pub(super) enum Cells<'a> {
    /// Items of the target's type. The source is read as `data_type`, if its own is another.
    Items { data_type: Option<&'a str>, size: usize, bytes: Vec<u8> },
    /// Each cell's string is a range of `bytes`.
    Strings { ranges: Vec<Range<usize>>, bytes: Vec<u8> },
}

/// A piece of items starts with one of these. So chunks that are absent take no room in the file.
const ALL_THE_SAME: u8 = 0;
const EACH_ITS_OWN: u8 = 1;

pub(super) fn failed(cause: io::Error) -> Error {
    error!(Io, "the copy's temporary file failed: {cause}")
}

impl<'a> Cells<'a> {
    /// Refuses types that cannot be copied to each other.
    pub fn new(source: &Stored, target: &'a Stored) -> Result<Self> {
        let (size, bytes) = (target.options().item_size, Vec::new());
        let is_fixed = source.varying.is_none() && target.varying.is_none();
        if is_fixed && is_same_type(source, target)? {
            Ok(Self::Items { data_type: None, size, bytes })
        } else if source.holds_strings() && target.holds_strings() {
            Ok(Self::Strings { ranges: Vec::new(), bytes })
        } else if is_fixed {
            check_convertible(source, target).map_err(|error| source.locate(error))?;
            Ok(Self::Items { data_type: Some(&target.data_type), size, bytes })
        } else {
            let (from, to) = (&source.data_type, &target.data_type);
            Err(source.locate(error!(InvalidArgument, "{from} cannot be converted to {to}")))
        }
    }

    /// Makes room for a block of so many cells, whose values are then undefined.
    pub fn resize(&mut self, count: usize) -> Result<()> {
        match self {
            Self::Items { size, bytes, .. } if bytes.len() < count.saturating_mul(*size) => {
                *bytes = Vec::new();
                *bytes = memory::zeroed(count.saturating_mul(*size))?;
                memory::prefault(bytes.as_ptr(), bytes.len());
            }
            Self::Items { .. } => {}
            Self::Strings { ranges, bytes } => {
                (*ranges, *bytes) = (memory::filled(count, 0..0)?, Vec::new())
            }
        }
        Ok(())
    }

    pub fn read(&mut self, source: &Stored, view: &Transform, call: &Call) -> Result<()> {
        self.resize(cell_count(view)?)?;
        match self {
            Self::Items { data_type, bytes, .. } => source.read_cells(
                *data_type,
                &[Target::new(view)],
                RequestMut::of_slice(bytes),
                call,
            ),
            Self::Strings { ranges, bytes } => {
                let (offsets, data) = source.read_strings(view, call)?.into_parts();
                let ends = offsets.windows(2).map(|ends| ends[0] as usize..ends[1] as usize);
                ranges.iter_mut().zip(ends).for_each(|(range, ends)| *range = ends);
                *bytes = data;
                Ok(())
            }
        }
    }

    pub fn write(
        &self,
        target: &Stored,
        view: &Transform,
        to: Option<&Unfinished>,
        call: &Call,
    ) -> Result<()> {
        match self {
            Self::Items { bytes, .. } => {
                let parts =
                    target.plan_write(None, &[Target::new(view)], Request::of_slice(bytes))?;
                target.write(parts, None, to, call)
            }
            Self::Strings { ranges, bytes } => {
                let strings = Strings::of(ranges.iter().map(|range| &bytes[range.clone()]))?;
                target.write_strings(view, strings.as_slice(), to, call)
            }
        }
    }

    pub fn save(&self, piece: &Piece, file: &mut impl Write) -> io::Result<()> {
        match self {
            Self::Items { size, bytes, .. } => {
                let rows = || piece.rows().map(|row| &bytes[row.start * size..row.end * size]);
                let first = &rows().next().unwrap_or_default()[..*size];
                if rows()
                    .all(|row| row.starts_with(first) && row[*size..] == row[..row.len() - size])
                {
                    return file.write_all(&[ALL_THE_SAME]).and_then(|()| file.write_all(first));
                }
                file.write_all(&[EACH_ITS_OWN])?;
                rows().try_for_each(|row| file.write_all(row))
            }
            Self::Strings { ranges, bytes } => piece.rows().flatten().try_for_each(|cell| {
                file.write_all(&ranges[cell].len().to_ne_bytes())?;
                file.write_all(&bytes[ranges[cell].clone()])
            }),
        }
    }

    pub fn load(&mut self, piece: &Piece, file: &mut impl Read) -> Result<()> {
        let mut read = |out: &mut [u8]| file.read_exact(out).map_err(failed);
        match self {
            Self::Items { size, bytes, .. } => {
                let mut rows = piece.rows().map(|row| row.start * *size..row.end * *size);
                let mut form = [0];
                read(&mut form)?;
                if form == [EACH_ITS_OWN] {
                    return rows.try_for_each(|row| read(&mut bytes[row]));
                }
                let first = rows.next().unwrap_or_default();
                read(&mut bytes[first.start..][..*size])?;
                let mut done = *size;
                while done < first.len() {
                    let more = done.min(first.len() - done);
                    bytes.copy_within(first.start..first.start + more, first.start + done);
                    done += more;
                }
                rows.for_each(|row| bytes.copy_within(first.clone(), row.start));
                Ok(())
            }
            Self::Strings { ranges, bytes } => piece.rows().flatten().try_for_each(|cell| {
                let mut length = [0; size_of::<usize>()];
                read(&mut length)?;
                memory::grow(bytes, usize::from_ne_bytes(length))?;
                ranges[cell] = bytes.len()..bytes.len() + usize::from_ne_bytes(length);
                bytes.resize(ranges[cell].end, 0);
                read(&mut bytes[ranges[cell].clone()])
            }),
        }
    }
}
