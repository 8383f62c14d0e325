//! Reading and writing a view's cells: as an `ndarray` of a Rust type, or as bytes.

use half::{bf16, f16};
use ndarray::{ArrayD, ArrayView, ArrayViewMut, AsArray, Dimension, IxDyn};
use num_complex::Complex;

use super::Array;
use super::stored::Stored;
use super::strings::cell_count;
use crate::call::Call;
use crate::error::{Result, error};
use crate::kernel::memory;
use crate::transfer::{Parts, Request, RequestMut, Steps, Target};

/// One thread makes a result's huge pages, so many threads are faster with ordinary faults.
const MOST_THREADS_TO_PREFAULT: usize = 6;

/// The bytes that are prefaulted between two chances to cancel.
const PREFAULTED: usize = 128 << 20;

/// A type that cells can be read as and written from: `bool`, the integers, the floats (with `half`'s
/// `f16` and `bf16`), and `num_complex`'s `Complex<f32>` and `Complex<f64>`.
pub trait Element: sealed::Element {
    /// Its name in Zarr v3.
    const DATA_TYPE: &'static str;
}

mod sealed {
    use super::*;

    pub trait Element: bytemuck::NoUninit + bytemuck::Zeroable {
        fn read<D: Dimension>(array: &Array, out: ArrayViewMut<Self, D>) -> Result<()>;
    }
}

macro_rules! elements {
    ($($type:ty = $name:literal),*) => {$(
        impl Element for $type {
            const DATA_TYPE: &'static str = $name;
        }

        impl sealed::Element for $type {
            fn read<D: Dimension>(array: &Array, out: ArrayViewMut<Self, D>) -> Result<()> {
                array.read_request(Some($name), &[array.target()], RequestMut::of_view(out))
            }
        }
    )*};
}

elements!(
    i8 = "int8", i16 = "int16", i32 = "int32", i64 = "int64",
    u8 = "uint8", u16 = "uint16", u32 = "uint32", u64 = "uint64",
    f16 = "float16", bf16 = "bfloat16", f32 = "float32", f64 = "float64",
    Complex<f32> = "complex64", Complex<f64> = "complex128"
);

impl Element for bool {
    const DATA_TYPE: &'static str = "bool";
}

impl sealed::Element for bool {
    /// Most bytes are no `bool`, so the cells are read into bytes first.
    fn read<D: Dimension>(array: &Array, mut out: ArrayViewMut<Self, D>) -> Result<()> {
        let mut bytes = memory::zeroed::<u8>(out.len())?;
        let view = ArrayViewMut::from_shape(out.raw_dim(), &mut bytes).expect("the sizes agree");
        array.read_request(Some("bool"), &[array.target()], RequestMut::of_view(view))?;
        out.iter_mut().zip(bytes).for_each(|(out, byte)| *out = byte != 0);
        Ok(())
    }
}

impl Array {
    /// All the view's cells.
    ///
    /// Numbers of another type are converted. A float type takes the nearest value, and any value that `T`
    /// cannot hold is `Overflow`. A datetime or a timedelta can be read as `i64`.
    pub fn read<T: Element>(&self) -> Result<ArrayD<T>> {
        let extent = |&extent: &i64| usize::try_from(extent).unwrap_or(usize::MAX);
        let shape: Vec<_> = self.shape().iter().map(extent).collect();
        self.stored.request_item_size(Some(T::DATA_TYPE))?;
        let cells =
            ArrayD::from_shape_vec(IxDyn(&shape), memory::zeroed(cell_count(&self.transform)?)?);
        let mut cells = cells.map_err(|_| error!(Overflow, "the shape {shape:?} is too large"))?;
        self.read_into(cells.view_mut())?;
        Ok(cells)
    }

    /// [`Array::read`] into a view of the same shape, with any strides.
    pub fn read_into<T: Element, D: Dimension>(&self, out: ArrayViewMut<T, D>) -> Result<()> {
        T::read(self, out)
    }

    /// Writes all the view's cells from an array of the same shape, which may be a broadcast view.
    ///
    /// Numbers are converted as [`Array::read`] converts them. A write that fails for its arguments or its
    /// values has stored nothing. One that the store fails, or that is cancelled, has replaced some objects
    /// and not others.
    pub fn write<'a, T: Element, D: Dimension>(&self, cells: impl AsArray<'a, T, D>) -> Result<()> {
        let cells: ArrayView<T, D> = cells.into();
        self.write_request(Some(T::DATA_TYPE), &[self.target()], Request::of_view(cells))
    }

    /// Reads any number of [transforms](Array::transform) of the stored array into one buffer. Each object
    /// is visited once, and each chunk is decoded once.
    ///
    /// `data_type` names the buffer's items as Zarr v3 does. `None` means the array's own, whatever that is.
    pub fn read_targets(
        &self,
        data_type: Option<&str>,
        targets: &[Target],
        request: &mut [u8],
    ) -> Result<()> {
        self.read_request(data_type, targets, RequestMut::of_slice(request))
    }

    /// The reverse of [`Array::read_targets`]. Where targets name one cell, the later wins.
    pub fn write_targets(
        &self,
        data_type: Option<&str>,
        targets: &[Target],
        request: &[u8],
    ) -> Result<()> {
        self.write_request(data_type, targets, Request::of_slice(request))
    }

    /// The view's cells in C order.
    pub(crate) fn target(&self) -> Target<'_> {
        Target::new(&self.transform)
    }

    /// Refuses a buffer that has not just the size of the view's cells.
    pub(crate) fn check_size(&self, data_type: Option<&str>, size: usize) -> Result<()> {
        let (count, item_size) =
            (cell_count(&self.transform)?, self.stored.request_item_size(data_type)?);
        if count.checked_mul(item_size) == Some(size) {
            return Ok(());
        }
        let (shape, needed) = (self.shape(), count as u128 * item_size as u128);
        let name = data_type.unwrap_or(&self.stored.data_type);
        Err(self.stored.locate(error!(
            ShapeMismatch,
            "the selection of shape {shape:?} takes {needed} bytes as {name}, but the buffer has {size}"
        )))
    }

    pub(crate) fn read_request(
        &self,
        data_type: Option<&str>,
        targets: &[Target],
        request: RequestMut,
    ) -> Result<()> {
        self.stored.read_cells(data_type, targets, request, &self.call())
    }

    pub(crate) fn write_request(
        &self,
        data_type: Option<&str>,
        targets: &[Target],
        request: Request,
    ) -> Result<()> {
        self.stored.write_cells(data_type, targets, request, &self.call())
    }
}

impl Stored {
    pub fn read_cells(
        &self,
        data_type: Option<&str>,
        targets: &[Target],
        request: RequestMut,
        call: &Call,
    ) -> Result<()> {
        let (start, size) = request.extent();
        let steps = self.plan_read(data_type, targets, request)?;
        if size >= 4 << 20 && self.store.thread_count() <= MOST_THREADS_TO_PREFAULT {
            let cells =
                targets.iter().map(|target| cell_count(target.transform)).sum::<Result<usize>>()?;
            // Pages that no cell lands in should go on costing nothing.
            if cells * self.request_item_size(data_type)? == size {
                for done in (0..size).step_by(PREFAULTED) {
                    call.check()?;
                    memory::prefault(
                        start.wrapping_add(done),
                        (PREFAULTED + (2 << 20)).min(size - done),
                    );
                }
            }
        }
        self.read(steps, None, call)
    }

    fn write_cells(
        &self,
        data_type: Option<&str>,
        targets: &[Target],
        request: Request,
        call: &Call,
    ) -> Result<()> {
        self.write(self.plan_write(data_type, targets, request)?, None, None, call)
    }

    pub(super) fn plan_read<'r>(
        &self,
        data_type: Option<&str>,
        targets: &[Target],
        request: RequestMut<'r>,
    ) -> Result<Steps<'r>> {
        self.transfer(data_type, targets)?.read(request).map_err(|error| self.locate(error))
    }

    pub(super) fn plan_write<'r>(
        &self,
        data_type: Option<&str>,
        targets: &[Target],
        request: Request<'r>,
    ) -> Result<Parts<'r>> {
        self.check_writable()?;
        self.transfer(data_type, targets)?.write(request).map_err(|error| self.locate(error))
    }
}
