//! Resizing an array.
//!
//! What is cut off is erased before the new shape is stored. So at no time, and after no kill, do old
//! cells lie outside the shape, where growing would show them again.

use super::Array;
use super::stored::Stored;
use super::strings::StringSlice;
use crate::call::Call;
use crate::error::Result;
use crate::grid::Grid;
use crate::node;
use crate::store::key;
use crate::transfer::{Request, Target};
use crate::transform::Transform;

/// The most boxes that are reset in one write.
const BATCH: usize = 1024;

impl Array {
    /// Changes the stored array's shape, and gives a new handle to all of it. Other handles keep theirs.
    ///
    /// The cells that are cut off are erased, so growing again shows the fill value. A rectilinear axis
    /// gains an edge if it needs one. It is `Exists` while the array has an appender. A call that is cut
    /// short leaves the old shape, with some of those cells erased.
    ///
    /// ```
    /// use zarrplan::{Array, NewArray, Store, ndarray::array};
    ///
    /// let counts = Array::create(&Store::memory(), "", &NewArray::new("int32", &[3]))?;
    /// counts.write(&array![1, 2, 3])?;
    /// assert_eq!(counts.resize(&[2])?.resize(&[4])?.read::<i32>()?, array![1, 2, 0, 0].into_dyn());
    /// # Ok::<(), zarrplan::Error>(())
    /// ```
    pub fn resize(&self, shape: &[i64]) -> Result<Self> {
        let (store, path, call) = (self.store(), self.path(), &self.call().uncounted());
        let resized = node::resize(store, path, shape, call, |old, new| {
            let resized = Self::with_layout(store, path, new, None)?;
            if old.grid().shape().iter().zip(shape).any(|(old, new)| new < old) {
                Stored::new(store, path.into(), old.clone(), None)?
                    .erase_outside(new.grid(), call)?;
            }
            Ok(resized)
        });
        Ok(resized.map_err(|error| self.stored.locate(error))?.monitored_by(self.monitor.clone()))
    }
}

impl Stored {
    /// Deletes the objects that lie outside a grid, and resets the cells outside it of those that it cuts.
    fn erase_outside(&self, kept: &Grid, call: &Call) -> Result<()> {
        let (old, shape, mut boxes) = (self.layout.grid(), kept.shape(), Vec::new());
        let whole = self.layout.transform();
        self.for_each_object_past(kept, call, |chunk, key| {
            call.check()?;
            if kept.axes().iter().zip(chunk).any(|(axis, &number)| number >= axis.chunk_count()) {
                return self.store.remove(key, call);
            }
            // An object past the old shape has no cells to lose.
            let Ok(object) = old.chunk_spec(chunk) else { return Ok(()) };
            let (start, mut count) = (object.start(), object.data_shape().to_vec());
            for axis in 0..shape.len() {
                let cut = start[axis] + count[axis] - shape[axis];
                if cut > 0 {
                    let (mut start, mut outer) = (start.to_vec(), count.clone());
                    (start[axis], outer[axis]) = (shape[axis], cut);
                    boxes.push(whole.slice(&start, &outer, None)?);
                    count[axis] -= cut;
                }
            }
            if boxes.len() >= BATCH {
                self.write_fill(&std::mem::take(&mut boxes), call)?;
            }
            Ok(())
        })?;
        self.write_fill(&boxes, call)
    }

    /// Visits at least each stored object that has cells outside a grid, with its key. Where the store
    /// lists, absent objects cost nothing.
    fn for_each_object_past(
        &self,
        kept: &Grid,
        call: &Call,
        mut visit: impl FnMut(&[i64], String) -> Result<()>,
    ) -> Result<()> {
        if self.store.listing(&self.path, call)?.is_some() {
            let start = key::join(&self.path, "").len();
            return self.store.for_each_key(&self.path, call, |key| {
                self.layout.chunk_of_key(&key[start..]).map_or(Ok(()), |chunk| visit(&chunk, key))
            });
        }
        let old = self.layout.grid();
        let mut counts: Vec<_> = old.axes().iter().map(|axis| axis.chunk_count()).collect();
        for (a, (axis, kept)) in old.axes().iter().zip(kept.axes()).enumerate() {
            let Ok(first_cut) = axis.chunk_of(kept.extent()) else { continue };
            let mut first = vec![0; counts.len()];
            (first[a], counts[a]) = (first_cut, counts[a] - first_cut);
            for object in old.chunks_in(&first, &counts)? {
                visit(object.chunk(), self.key(self.layout.chunk_key(object.chunk())?))?;
            }
            counts[a] = first_cut;
        }
        Ok(())
    }

    /// Writes the fill value to every cell of some boxes.
    fn write_fill(&self, boxes: &[Transform], call: &Call) -> Result<()> {
        if boxes.is_empty() {
            return Ok(());
        }
        self.check_writable()?;
        let (options, zeros) = (self.options(), vec![0; self.layout.grid().rank()]);
        let targets: Vec<_> =
            boxes.iter().map(|cells| Target::new(cells).strides(&zeros)).collect();
        // Zeros are also the handle of a string's fill value.
        let blank = crate::kernel::memory::zeroed(options.item_size)?;
        let request = Request::of_slice(options.fill.unwrap_or(&blank));
        let strings = self.varying.as_ref().map(|_| StringSlice::new(&[0], &[])).transpose()?;
        self.write(self.transfer_as_stored(&targets).write(request)?, strings, None, call)
    }
}
