//! A borrowed array of any integer type and any strides, read a block at a time.

use std::marker::PhantomData;

use ndarray::{ArrayView, Dimension};

use super::walk::{Walk, broadcast_strides, offset_range};
use super::{Dims, dims};
use crate::check;
use crate::error::{Result, error};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ElementType {
    Bit,
    Bool,
    I8,
    I16,
    I32,
    I64,
    U8,
    U16,
    U32,
    U64,
}

/// Calls the generic `$function` with the Rust type that holds `$element`.
macro_rules! for_element {
    ($element:expr, $function:ident($($argument:expr),*)) => {
        match $element {
            ElementType::I8 => $function::<i8>($($argument),*),
            ElementType::I16 => $function::<i16>($($argument),*),
            ElementType::I32 => $function::<i32>($($argument),*),
            ElementType::I64 => $function::<i64>($($argument),*),
            ElementType::Bit | ElementType::Bool | ElementType::U8 => $function::<u8>($($argument),*),
            ElementType::U16 => $function::<u16>($($argument),*),
            ElementType::U32 => $function::<u32>($($argument),*),
            ElementType::U64 => $function::<u64>($($argument),*),
        }
    };
}

impl ElementType {
    /// The size of an element, in the unit of its strides.
    pub fn size(self) -> usize {
        for_element!(self, size_of())
    }
}

mod sealed {
    pub trait Sealed {
        const TYPE: super::ElementType;
    }
}

/// What an index array can hold: any integer type of up to 64 bits, or `bool` for a mask.
///
/// ```
/// use zarrplan::{Mode, Selector, Transform};
///
/// let key = [Selector::array(&[3u8, 0, 3]), Selector::array(&[true, false])];
/// let selected = Transform::from_shape(&[4, 2])?.select(&key, Mode::OUTER)?;
/// assert_eq!(selected.domain().shape(), [3, 1]);
/// # Ok::<(), zarrplan::Error>(())
/// ```
pub trait IndexElement: sealed::Sealed + Copy + Sync {}

macro_rules! elements {
    ($($rust:ty => $element:expr),*) => {$(
        impl sealed::Sealed for $rust {
            const TYPE: ElementType = { use ElementType::*; $element };
        }
        impl IndexElement for $rust {}
    )*};
}
elements!(bool => Bool, i8 => I8, i16 => I16, i32 => I32, i64 => I64);
elements!(u8 => U8, u16 => U16, u32 => U32, u64 => U64);
elements!(isize => if isize::BITS == 64 { I64 } else { I32 });
elements!(usize => if usize::BITS == 64 { U64 } else { U32 });

#[derive(Clone, Debug)]
pub struct IndexView<'a> {
    data: *const u8,
    element: ElementType,
    shape: Dims<i64>,
    /// The strides in bytes, or in bits for a mask of bits.
    strides: Dims<i64>,
    /// For a mask of bits, the index of its first element in the byte at `data`.
    first_bit: u8,
    borrow: PhantomData<&'a [u8]>,
}

// SAFETY: the view is a shared borrow of plain integers.
unsafe impl Send for IndexView<'_> {}
// SAFETY: the integers are only read, and do not change while they are borrowed.
unsafe impl Sync for IndexView<'_> {}

impl<'a> IndexView<'a> {
    pub fn new<T: IndexElement, D: Dimension>(view: ArrayView<'a, T, D>) -> Self {
        let shape = view.shape().iter().map(|&extent| extent as i64).collect();
        // Only the stride of an axis that is never stepped along can wrap.
        let bytes = |&stride: &isize| (stride as i64).wrapping_mul(T::TYPE.size() as i64);
        let strides = view.strides().iter().map(bytes).collect();
        // SAFETY: these are the elements of `view`, which is borrowed for 'a.
        unsafe { Self::from_raw(view.as_ptr().cast(), T::TYPE, shape, strides) }
    }

    /// # Safety
    /// Every element that `shape` and `strides` (of one length) name is readable and unchanged for 'a.
    pub unsafe fn from_raw(
        data: *const u8,
        element: ElementType,
        shape: Dims<i64>,
        strides: Dims<i64>,
    ) -> Self {
        Self { data, element, shape, strides, first_bit: 0, borrow: PhantomData }
    }

    /// A mask whose first element is the bit of `bytes` that is numbered `first`.
    pub fn of_bits(
        bytes: &'a [u8],
        first: i64,
        shape: &[i64],
        strides: Option<&[i64]>,
    ) -> Result<Self> {
        check::rank(shape.len())?;
        check::same_rank(
            "a mask's strides",
            strides.map_or(shape.len(), <[i64]>::len),
            shape.len(),
        )?;
        shape.iter().try_for_each(|&extent| check::not_negative("a mask's extent", extent))?;
        let strides = strides_or_c_order(ElementType::Bit, shape, strides)?;
        if !shape.contains(&0) {
            let (low, high) = offset_range(shape, &strides).expect("checked with the strides");
            let (low, high) =
                (i128::from(first) + i128::from(low), i128::from(first) + i128::from(high));
            if low < 0 || high / 8 >= bytes.len() as i128 {
                let size = bytes.len();
                return Err(error!(
                    InvalidArgument,
                    "a mask has bits {low} to {high} of {size} bytes"
                ));
            }
        }
        // SAFETY: all the bits lie in `bytes`, which is borrowed for 'a.
        unsafe {
            Self::from_raw(bytes.as_ptr(), ElementType::Bit, shape.into(), strides).skip_bits(first)
        }
    }

    /// Moves a mask of bits on by `count` of them.
    ///
    /// # Safety
    /// What [`Self::from_raw`] asks holds for the result; it need not hold before.
    pub unsafe fn skip_bits(mut self, count: i64) -> Result<Self> {
        check::not_negative("a mask's first bit", count)?;
        self.data = self.data.wrapping_offset((count / 8) as isize);
        self.first_bit = (count % 8) as u8;
        Ok(self)
    }

    pub fn shape(&self) -> &[i64] {
        &self.shape
    }

    pub fn strides(&self) -> &[i64] {
        &self.strides
    }

    /// The view with these axes, which are distinct, and the others at their first element.
    pub fn transposed(&self, axes: &[usize]) -> Self {
        assert!(!self.shape.contains(&0) && (1..axes.len()).all(|i| !axes[..i].contains(&axes[i])));
        let pick = |values: &[i64]| axes.iter().map(|&axis| values[axis]).collect();
        Self { shape: pick(&self.shape), strides: pick(&self.strides), ..*self }
    }

    pub fn is_mask(&self) -> bool {
        matches!(self.element, ElementType::Bool | ElementType::Bit)
    }

    /// The elements at `position` on the last axis.
    #[inline(always)]
    pub fn component(&self, position: usize) -> Self {
        let last = self.shape.len() - 1;
        assert!((position as i64) < self.shape[last]);
        let data =
            self.data.wrapping_offset(self.strides[last].wrapping_mul(position as i64) as isize);
        Self {
            data,
            shape: dims(&self.shape[..last]),
            strides: dims(&self.strides[..last]),
            ..*self
        }
    }

    /// The view with extent 1 where a stride of 0 repeats its elements, if it has such axes.
    #[inline(always)]
    pub fn compact(&self) -> Option<Self> {
        let axes = self.shape.iter().zip(&self.strides);
        let repeats = axes.clone().any(|(&extent, &stride)| extent > 1 && stride == 0);
        (repeats && !self.shape.contains(&0)).then(|| {
            let shape =
                axes.map(|(&extent, &stride)| if stride == 0 { 1 } else { extent }).collect();
            Self { shape, ..self.clone() }
        })
    }

    /// A reader of the elements in C order, if there are not too many.
    #[inline(always)]
    pub fn reader(&self) -> Result<Reader<'_>> {
        let length = check::entries(&self.shape)?;
        let rank = if length == 0 { 0 } else { self.shape.len() };
        Ok(Reader { view: self, walk: Walk::new(&self.shape[..rank], &self.strides), length })
    }
}

/// The strides of an array whose extents are not negative, once no offset can overflow.
#[inline]
pub fn strides_or_c_order(
    element: ElementType,
    shape: &[i64],
    strides: Option<&[i64]>,
) -> Result<Dims<i64>> {
    let strides = strides.map(dims).unwrap_or_else(|| {
        let mut strides = broadcast_strides(shape);
        strides.iter_mut().for_each(|cells| *cells = cells.saturating_mul(element.size() as i64));
        strides
    });
    if !shape.contains(&0) && offset_range(shape, &strides).is_none() {
        return Err(error!(Overflow, "an index array's strides {strides:?} overflow"));
    }
    Ok(strides)
}

pub struct Reader<'a> {
    view: &'a IndexView<'a>,
    walk: Walk,
    length: usize,
}

impl Reader<'_> {
    pub fn length(&self) -> usize {
        self.length
    }

    /// The integers from `start` on, as many as `buffer` holds, saturated to `i64`.
    #[inline]
    pub fn integers<'b>(&'b self, start: usize, buffer: &'b mut [i64]) -> &'b [i64] {
        fn saturate<T: Copy + Into<i128>>(reader: &Reader, start: usize, out: &mut [i64]) {
            reader.convert(start, out, |value: T| value.into().min(i64::MAX.into()) as i64);
        }
        if let Some(all) = self.longs() {
            return &all[start..start + buffer.len()];
        }
        for_element!(self.view.element, saturate(self, start, buffer));
        buffer
    }

    /// All the integers, if they are `i64`s that lie in order.
    #[inline]
    pub fn longs(&self) -> Option<&[i64]> {
        self.contiguous(ElementType::I64)
    }

    /// All the integers, if they are `u16`s that lie in order.
    #[inline]
    pub fn shorts(&self) -> Option<&[u16]> {
        self.contiguous(ElementType::U16)
    }

    /// The bytes of a mask from `start` on, as many as `buffer` holds.
    #[inline]
    pub fn flags<'b>(&'b self, start: usize, buffer: &'b mut [u8]) -> &'b [u8] {
        if let Some(all) = self.contiguous(ElementType::Bool) {
            return &all[start..start + buffer.len()];
        }
        if self.view.element == ElementType::Bit {
            self.unpack(start, buffer);
        } else {
            self.convert(start, buffer, |flag: u8| flag);
        }
        buffer
    }

    /// The bytes of a mask of bits that lie in order, and the bit of the first byte that it starts at.
    pub fn packed(&self) -> Option<(&[u8], usize)> {
        let first = usize::from(self.view.first_bit);
        let size = (first as u64 + self.length as u64).div_ceil(8) as usize;
        // SAFETY: each of these bytes holds an element of the view.
        let bytes = || unsafe { std::slice::from_raw_parts(self.view.data, size) };
        let dense = self.view.element == ElementType::Bit && self.walk.single_stride() == Some(1);
        dense.then(|| (bytes(), first))
    }

    fn unpack(&self, start: usize, out: &mut [u8]) {
        assert!(start + out.len() <= self.length);
        self.walk.lines(start, out, |offset, stride, part| {
            for (out, i) in part.iter_mut().zip(0i64..) {
                let bit = offset + i * stride + i64::from(self.view.first_bit);
                // SAFETY: the byte holds an element of the view, by the assertion.
                let byte = unsafe { self.view.data.wrapping_offset((bit >> 3) as isize).read() };
                *out = byte >> (bit & 7) & 1;
            }
        });
    }

    /// One element as it was given.
    pub fn exact(&self, cell: usize) -> i128 {
        fn widen<T: Copy + Into<i128>>(reader: &Reader, cell: usize, out: &mut [i128]) {
            reader.convert(cell, out, T::into);
        }
        let mut value = [0];
        for_element!(self.view.element, widen(self, cell, &mut value));
        value[0]
    }

    /// All the elements, if they are `element`s, which `T` holds, and lie in order.
    #[inline]
    fn contiguous<T>(&self, element: ElementType) -> Option<&[T]> {
        let data = self.view.data.cast::<T>();
        let dense = self.walk.single_stride() == Some(size_of::<T>() as i64);
        // SAFETY: the view's elements are `length` aligned values of `T` in a row.
        let slice = || unsafe { std::slice::from_raw_parts(data, self.length) };
        (self.view.element == element && dense && data.is_aligned()).then(slice)
    }

    fn convert<T: Copy, U>(&self, start: usize, out: &mut [U], convert: impl Fn(T) -> U) {
        assert!(self.view.element != ElementType::Bit);
        assert!(size_of::<T>() == self.view.element.size() && start + out.len() <= self.length);
        self.walk.lines(start, out, |offset, stride, part| {
            let mut read = |stride: i64| {
                for (out, i) in part.iter_mut().zip(0i64..) {
                    let at = self.view.data.wrapping_offset((offset + i * stride) as isize);
                    // SAFETY: this is an element of the view, by the assertion, and any bits are a `T`.
                    *out = convert(unsafe { at.cast::<T>().read_unaligned() });
                }
            };
            // A stride that the compiler knows lets it use vectors.
            if stride == size_of::<T>() as i64 { read(size_of::<T>() as i64) } else { read(stride) }
        });
    }
}
