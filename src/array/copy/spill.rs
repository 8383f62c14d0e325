//! The temporary file of a copy whose two grids cross.
//!
//! Each of the source's blocks is cut into the pieces that it shares with the target's blocks. A piece starts
//! with the number of its source block, and with the offset of the last piece before it for the same target
//! block. So blocks can come in any order, and one offset for each is all that has to be remembered.

use std::fs::File;
use std::io::{self, BufReader, BufWriter, Read, Seek, SeekFrom, Write};
use std::sync::Mutex;

use super::blocks::{Division, Overlaps, combinations, number_of, select, unravel};
use super::cells::{Cells, Piece, failed};
use super::plan::View;
use crate::call::{Call, lock};
use crate::error::Result;
use crate::kernel::{Dims, memory};
use crate::transform::Transform;

/// Rows that are shorter than this are gathered, to spare system calls.
const GATHERED: usize = 128 << 10;

/// The offset of the piece before the first.
const NO_PIECE: u64 = u64::MAX;

pub(super) struct Spill {
    source: Blocks,
    target: Blocks,
    /// With the offset of each target block's last piece.
    file: Mutex<(File, Vec<u64>)>,
}

/// The blocks of either view.
struct Blocks {
    /// By axis and by block.
    overlaps: Vec<Vec<Overlaps>>,
    counts: Dims<usize>,
}

struct Block<'a> {
    axes: Dims<&'a Overlaps>,
    shape: Dims<usize>,
}

impl Blocks {
    fn new(overlaps: Vec<Vec<Overlaps>>) -> Self {
        Self { counts: overlaps.iter().map(Vec::len).collect(), overlaps }
    }

    fn get(&self, numbers: &[usize]) -> Block<'_> {
        let axes: Dims<_> =
            self.overlaps.iter().zip(numbers).map(|(along, &n)| &along[n]).collect();
        Block { shape: axes.iter().map(|axis| axis.positions.count()).collect(), axes }
    }
}

impl Block<'_> {
    fn of(&self, view: &View) -> Result<Transform> {
        select(&view.transform, self.axes.iter().map(|axis| &axis.positions))
    }

    /// The other view's blocks that it has cells in.
    fn others(&self) -> impl Iterator<Item = Dims<usize>> {
        combinations(self.axes.iter().map(|axis| 0..axis.shared.len()).collect())
            .map(|piece| self.axes.iter().zip(piece).map(|(axis, n)| axis.shared[n].0).collect())
    }

    /// The cells that it has in one of those.
    fn piece(&self, other: &[usize]) -> Piece<'_> {
        let range = |(axis, &other): (&&Overlaps, &usize)| {
            axis.shared[axis.shared.partition_point(|shared| shared.0 < other)].1.clone()
        };
        Piece { block_shape: &self.shape, ranges: self.axes.iter().zip(other).map(range).collect() }
    }
}

impl Spill {
    pub fn new(file: File, source: &[Division], target: &[Division]) -> Result<Self> {
        let (mut of_source, mut of_target) = (Vec::new(), Vec::new());
        for (source, target) in source.iter().zip(target) {
            let [source, target] = Division::overlaps(source, target)?;
            of_source.push(source);
            of_target.push(target);
        }
        let [source, target] = [of_source, of_target].map(Blocks::new);
        let last_pieces = memory::filled(target.counts.iter().product(), NO_PIECE)?;
        Ok(Self { source, target, file: Mutex::new((file, last_pieces)) })
    }

    pub fn source_count(&self) -> usize {
        self.source.counts.iter().product()
    }

    /// Reads one of the source's blocks, and adds its pieces to the file.
    pub fn save(&self, source: &View, number: usize, cells: &mut Cells, call: &Call) -> Result<()> {
        let block = self.source.get(&unravel(number, &self.source.counts));
        cells.read(source.stored, &block.of(source)?, &call.uncounted())?;
        let (file, last_pieces) = &mut *call.waiting(|| Ok(lock(&self.file)))?;
        let mut writer = BufWriter::with_capacity(GATHERED, file);
        for target in block.others() {
            call.check()?;
            let last = &mut last_pieces[number_of(&target, &self.target.counts)];
            let mut save = || {
                let offset = writer.get_mut().stream_position()? + writer.buffer().len() as u64;
                let header = [number as u64, std::mem::replace(last, offset)];
                writer.write_all(header.map(u64::to_ne_bytes).as_flattened())?;
                cells.save(&block.piece(&target), &mut writer)
            };
            save().map_err(failed)?;
        }
        call.count(block.shape.iter().product::<usize>() as u64);
        writer.flush().map_err(failed)
    }

    /// Puts one of the target's blocks together, once all are saved, and gives its part of the view.
    pub fn load(
        &self,
        target: &View,
        numbers: &[usize],
        cells: &mut Cells,
        call: &Call,
    ) -> Result<Transform> {
        let block = self.target.get(numbers);
        cells.resize(block.shape.iter().product())?;
        let (file, last_pieces) = &mut *call.waiting(|| Ok(lock(&self.file)))?;
        let mut reader = BufReader::with_capacity(GATHERED, file);
        let mut offset = last_pieces[number_of(numbers, &self.target.counts)];
        while offset != NO_PIECE {
            call.check()?;
            let source;
            [source, offset] = read_header(&mut reader, offset).map_err(failed)?;
            cells
                .load(&block.piece(&unravel(source as usize, &self.source.counts)), &mut reader)?;
        }
        block.of(target)
    }
}

fn read_header(file: &mut (impl Read + Seek), offset: u64) -> io::Result<[u64; 2]> {
    let mut header = [[0; 8]; 2];
    file.seek(SeekFrom::Start(offset))?;
    file.read_exact(header.as_flattened_mut())?;
    Ok(header.map(u64::from_ne_bytes))
}
