//! The temporary file of a copy whose two grids cross.
//!
//! It holds the source's blocks one after another. Each is cut into the pieces that it shares with the
//! target's blocks, in the order in which those are written. So the second pass reads each source block from
//! front to back, and one offset for each is all that has to be remembered.

use std::fs::File;
use std::io::{BufReader, BufWriter, Seek, SeekFrom, Write};

use super::blocks::{Division, Overlaps, combinations, select};
use super::cells::{Cells, Piece, failed};
use super::plan::{Plan, View};
use crate::call::Call;
use crate::error::Result;
use crate::kernel::{Dims, memory};
use crate::transform::Transform;

/// Rows that are shorter than this are gathered, to spare system calls.
const GATHERED: usize = 128 << 10;

pub(super) struct Spill {
    file: BufReader<File>,
    /// The number of source blocks on each axis.
    counts: Dims<usize>,
    /// Where the next piece of each source block lies, in C order.
    offsets: Vec<u64>,
    /// By axis and by target block.
    overlaps: Vec<Vec<Overlaps>>,
}

/// One block of either view.
struct Block<'a> {
    axes: Dims<&'a Overlaps>,
    shape: Dims<usize>,
}

impl<'a> Block<'a> {
    fn new(overlaps: &'a [Vec<Overlaps>], numbers: &[usize]) -> Self {
        let axes: Dims<_> = overlaps.iter().zip(numbers).map(|(along, &n)| &along[n]).collect();
        Self { shape: axes.iter().map(|axis| axis.positions.count()).collect(), axes }
    }

    fn of(&self, view: &View) -> Result<Transform> {
        select(&view.transform, self.axes.iter().map(|axis| &axis.positions))
    }

    /// Each piece, with the numbers of the other view's block that it lies in.
    fn pieces(&self) -> impl Iterator<Item = (Dims<usize>, Piece<'_>)> {
        combinations(self.axes.iter().map(|axis| 0..axis.shared.len()).collect()).map(|piece| {
            let shared = self.axes.iter().zip(piece).map(|(axis, n)| axis.shared[n].clone());
            let (other, ranges) = shared.unzip();
            (other, Piece { block_shape: &self.shape, ranges })
        })
    }
}

impl Spill {
    /// The first pass, which reads the `blocks` of the source into a new file.
    pub fn new(
        file: File,
        (source, blocks): (&View, &[Division]),
        plan: &Plan,
        cells: &mut Cells,
        call: &Call,
    ) -> Result<Self> {
        let (mut own, mut overlaps) = (Vec::new(), Vec::new());
        for (source, target) in blocks.iter().zip(&plan.target) {
            let [of_source, of_target] = Division::overlaps(source, target)?;
            own.push(of_source);
            overlaps.push(of_target);
        }
        let counts: Dims<_> = blocks.iter().map(Division::count).collect();
        let (mut writer, mut offsets) = (BufWriter::with_capacity(GATHERED, &file), Vec::new());
        for numbers in combinations(counts.iter().map(|&count| 0..count).collect()) {
            let (block, mut pieces) = (Block::new(&own, &numbers), Vec::new());
            cells.read(source.stored, &block.of(source)?, &call.uncounted())?;
            memory::push(&mut offsets, writer.stream_position().map_err(failed)?)?;
            for (target, piece) in block.pieces() {
                memory::push(&mut pieces, (plan.turn_of(target.iter().copied()), piece))?;
            }
            pieces.sort_unstable_by(|a, b| a.0.cmp(&b.0));
            for (_, piece) in &pieces {
                call.check()?;
                cells.save(piece, &mut writer).map_err(failed)?;
            }
            call.count(block.shape.iter().product::<usize>() as u64);
        }
        writer.flush().map_err(failed)?;
        drop(writer);
        Ok(Self { file: BufReader::with_capacity(GATHERED, file), counts, offsets, overlaps })
    }

    /// Puts the next block of the target together, and gives its part of the view.
    pub fn load(
        &mut self,
        target: &View,
        numbers: &[usize],
        cells: &mut Cells,
        call: &Call,
    ) -> Result<Transform> {
        let block = Block::new(&self.overlaps, numbers);
        cells.resize(block.shape.iter().product())?;
        for (source, piece) in block.pieces() {
            call.check()?;
            let source = source.iter().zip(&self.counts).fold(0, |all, (n, count)| all * count + n);
            self.file.seek(SeekFrom::Start(self.offsets[source])).map_err(failed)?;
            cells.load(&piece, &mut self.file)?;
            self.offsets[source] = self.file.stream_position().map_err(failed)?;
        }
        block.of(target)
    }
}
