//! A borrowed array of any integer type and any strides, read a block at a time.

use std::marker::PhantomData;

use ndarray::{ArrayView, Dimension};

use super::Dims;
use super::walk::Walk;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ElementType {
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
            ElementType::Bool | ElementType::U8 => $function::<u8>($($argument),*),
            ElementType::U16 => $function::<u16>($($argument),*),
            ElementType::U32 => $function::<u32>($($argument),*),
            ElementType::U64 => $function::<u64>($($argument),*),
        }
    };
}

impl ElementType {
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
    /// In bytes.
    strides: Dims<i64>,
    borrow: PhantomData<&'a [u8]>,
}

// SAFETY: the view is a shared borrow of plain integers.
unsafe impl Send for IndexView<'_> {}
// SAFETY: as above.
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
        Self { data, element, shape, strides, borrow: PhantomData }
    }

    pub fn shape(&self) -> &[i64] {
        &self.shape
    }

    pub fn is_mask(&self) -> bool {
        self.element == ElementType::Bool
    }

    /// The elements at `lane` on the last axis.
    pub fn lane(&self, lane: usize) -> Self {
        let mut view = self.clone();
        let (lanes, stride) = view.shape.pop().zip(view.strides.pop()).unwrap_or_default();
        assert!((lane as i64) < lanes);
        view.data = view.data.wrapping_offset(stride.wrapping_mul(lane as i64) as isize);
        view
    }

    /// A reader of the elements in C order, if there are not too many.
    pub fn reader(&self) -> crate::Result<Reader<'_>> {
        let length = crate::check::entries(&self.shape)?;
        let rank = if length == 0 { 0 } else { self.shape.len() };
        Ok(Reader { view: self, walk: Walk::new(&self.shape[..rank], &self.strides), length })
    }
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
        if let Some(all) = self.contiguous(ElementType::I64) {
            return &all[start..start + buffer.len()];
        }
        for_element!(self.view.element, saturate(self, start, buffer));
        buffer
    }

    /// The bytes of a mask from `start` on, as many as `buffer` holds.
    #[inline]
    pub fn flags<'b>(&'b self, start: usize, buffer: &'b mut [u8]) -> &'b [u8] {
        if let Some(all) = self.contiguous(ElementType::Bool) {
            return &all[start..start + buffer.len()];
        }
        self.convert(start, buffer, |flag: u8| flag);
        buffer
    }

    /// One element as it was given.
    pub fn exact(&self, index: usize) -> i128 {
        fn widen<T: Copy + Into<i128>>(reader: &Reader, index: usize, out: &mut [i128]) {
            reader.convert(index, out, T::into);
        }
        let mut value = [0];
        for_element!(self.view.element, widen(self, index, &mut value));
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
