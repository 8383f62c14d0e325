//! Reading and writing strings, of varying or of fixed length.

use super::Array;
use super::stored::Stored;
use super::unfinished::Unfinished;
use super::vlen::Heap;
use crate::call::Call;
use crate::check;
use crate::error::{Result, error};
use crate::kernel::memory::{self, write};
use crate::transfer::{Request, RequestMut, Target, Transfer};
use crate::transform::Transform;

/// String `i` is `data[offsets[i]..offsets[i + 1]]`, as in Arrow's large strings.
#[derive(Debug)]
pub(crate) struct Strings {
    offsets: Vec<i64>,
    data: Vec<u8>,
}

impl Strings {
    pub fn of<T: AsRef<[u8]>>(strings: impl Iterator<Item = T> + Clone) -> Result<Self> {
        let add = |(count, size): (usize, usize), string: T| {
            (count + 1, size.saturating_add(string.as_ref().len()))
        };
        let (count, size) = strings.clone().fold((0, 0), add);
        let mut all = Self { offsets: memory::reserve(count + 1)?, data: memory::reserve(size)? };
        all.offsets.push(0);
        for string in strings {
            all.data.extend_from_slice(string.as_ref());
            all.offsets.push(all.data.len() as i64);
        }
        Ok(all)
    }

    /// One string, without a copy.
    pub fn only(data: Vec<u8>) -> Self {
        Self { offsets: vec![0, data.len() as i64], data }
    }

    pub fn into_parts(self) -> (Vec<i64>, Vec<u8>) {
        (self.offsets, self.data)
    }

    pub fn as_slice(&self) -> StringSlice<'_> {
        StringSlice { offsets: &self.offsets, data: &self.data }
    }
}

/// [`Strings`] that are borrowed. The offsets ascend, and lie within the data.
#[derive(Clone, Copy, Debug)]
pub(crate) struct StringSlice<'a> {
    offsets: &'a [i64],
    data: &'a [u8],
}

impl<'a> StringSlice<'a> {
    /// There is one more offset than there are strings.
    pub fn new(offsets: &'a [i64], data: &'a [u8]) -> Result<Self> {
        let (size, mut ends) =
            (data.len() as i64, offsets.first().into_iter().chain(offsets.last()));
        if offsets.is_empty() || !offsets.is_sorted() || !ends.all(|at| (0..=size).contains(at)) {
            return Err(error!(
                InvalidArgument,
                "the strings' offsets must ascend, and lie within their {size} bytes"
            ));
        }
        Ok(Self { offsets, data })
    }

    pub fn parts(self) -> (&'a [i64], &'a [u8]) {
        (self.offsets, self.data)
    }

    pub fn get(self, number: usize) -> &'a [u8] {
        &self.data[self.offsets[number] as usize..self.offsets[number + 1] as usize]
    }

    pub fn iter(self) -> impl ExactSizeIterator<Item = &'a [u8]> + Clone {
        (0..self.offsets.len() - 1).map(move |number| self.get(number))
    }
}

/// Strings that are padded with NULs to the size of an item.
#[derive(Clone, Copy, PartialEq)]
enum Fixed {
    Utf32,
    Bytes,
}

impl Array {
    /// All the view's cells, in C order, of an array of strings of varying or of fixed length. The latter
    /// lose their trailing NULs. An array of bytes that are not UTF-8 is `InvalidArgument`.
    ///
    /// ```
    /// let store = zarrplan::Store::memory();
    /// store.put(".zarray", r#"{"zarr_format": 2, "shape": [3], "chunks": [2], "order": "C",
    ///     "dtype": "|O", "fill_value": "", "filters": [{"id": "vlen-utf8"}]}"#)?;
    /// let names = zarrplan::Array::open_in(&store, "")?;
    /// names.select_text("1:")?.write_strings(&["Oslo", "Zürich"])?;
    /// assert_eq!(names.read_strings()?, ["", "Oslo", "Zürich"]);
    /// # Ok::<(), zarrplan::Error>(())
    /// ```
    pub fn read_strings(&self) -> Result<Vec<String>> {
        let not_text = || error!(InvalidArgument, "the bytes are not UTF-8: use read_byte_strings");
        self.read_each(|bytes| String::from_utf8(bytes).map_err(|_| self.stored.locate(not_text())))
    }

    /// [`Array::read_strings`] as bytes, which for text are its UTF-8.
    pub fn read_byte_strings(&self) -> Result<Vec<Vec<u8>>> {
        self.read_each(Ok)
    }

    /// Writes a string to each of the view's cells, in C order. Text that is not UTF-8 is
    /// `InvalidArgument`, and a string that is too long for a fixed length is `Overflow`.
    pub fn write_strings(&self, strings: &[impl AsRef<[u8]>]) -> Result<()> {
        self.write_string_slice(Strings::of(strings.iter())?.as_slice())
    }

    pub(crate) fn read_packed_strings(&self) -> Result<Strings> {
        self.stored.read_strings(&self.transform, &self.call())
    }

    pub(crate) fn write_string_slice(&self, strings: StringSlice) -> Result<()> {
        self.stored.write_strings(&self.transform, strings, None, &self.call())
    }

    fn read_each<T>(&self, make: impl Fn(Vec<u8>) -> Result<T>) -> Result<Vec<T>> {
        let strings = self.read_packed_strings()?;
        let mut all = memory::reserve(strings.as_slice().iter().len())?;
        for string in strings.as_slice().iter() {
            all.push(make(write::collect(string.iter().copied())?)?);
        }
        Ok(all)
    }
}

impl Stored {
    /// Whether [`Self::read_strings`] serves the array.
    pub fn holds_strings(&self) -> bool {
        self.varying.is_some() || self.fixed().is_ok()
    }

    pub fn read_strings(&self, view: &Transform, call: &Call) -> Result<Strings> {
        let (targets, count) = ([Target::new(view)], cell_count(view)?);
        let read = |request: &mut [u8], heap: Option<&Heap>| {
            let steps = self.transfer_as_stored(&targets).read(RequestMut::of_slice(request))?;
            self.read(steps, heap, call)
        };
        if let Some(varying) = &self.varying {
            let (heap, mut handles) = (Heap::new(varying), memory::zeroed::<u64>(count)?);
            read(bytemuck::cast_slice_mut(&mut handles), Some(&heap))?;
            return heap.collect(&handles, varying.fill());
        }
        let (fixed, size) = (self.fixed()?, self.options().item_size);
        let mut items = memory::zeroed(count.saturating_mul(size))?;
        read(&mut items, None)?;
        let mut all = Strings { offsets: memory::reserve(count + 1)?, data: Vec::new() };
        all.offsets.push(0);
        for item in items.chunks_exact(size) {
            fixed.unpad(item, &mut all.data).map_err(|error| self.locate(error))?;
            all.offsets.push(all.data.len() as i64);
        }
        Ok(all)
    }

    pub(super) fn write_strings(
        &self,
        view: &Transform,
        strings: StringSlice,
        unfinished: Option<&Unfinished>,
        call: &Call,
    ) -> Result<()> {
        self.check_writable()?;
        let (targets, count, given) =
            ([Target::new(view)], cell_count(view)?, strings.iter().len());
        let fixed = self.varying.is_none().then(|| self.fixed()).transpose()?;
        if given != count {
            let shape = view.domain().shape();
            return Err(self.locate(error!(
                ShapeMismatch,
                "the selection of shape {shape:?} has {count} cells, but {given} strings are given"
            )));
        }
        let is_text = self.varying.as_ref().map_or(fixed == Some(Fixed::Utf32), |v| v.is_text);
        let is_bad = |string: &[u8]| !string.is_ascii() && str::from_utf8(string).is_err();
        if let Some(number) = is_text.then(|| strings.iter().position(is_bad)).flatten() {
            return Err(self.locate(error!(InvalidArgument, "string {number} is not UTF-8")));
        }
        let write = |request: &[u8], strings: Option<StringSlice>| {
            let parts = self.transfer_as_stored(&targets).write(Request::of_slice(request))?;
            self.write(parts, strings, unfinished, call)
        };
        let Some(fixed) = fixed else {
            let handles = write::collect((0..count).map(|number| number as u64 + 1))?;
            return write(bytemuck::cast_slice(&handles), Some(strings));
        };
        let size = self.options().item_size;
        let mut items = memory::zeroed(count.saturating_mul(size))?;
        for (number, (string, item)) in strings.iter().zip(items.chunks_exact_mut(size)).enumerate()
        {
            fixed
                .pad(string, item)
                .map_err(|error| self.locate(error.at(format!("string {number}"))))?;
        }
        write(&items, None)
    }

    pub(super) fn transfer_as_stored<'a>(&'a self, targets: &'a [Target]) -> Transfer<'a> {
        Transfer { layout: &self.layout, options: self.options(), recast: None, targets }
    }

    fn fixed(&self) -> Result<Fixed> {
        let name = self.data_type.as_str();
        match (name, name.strip_prefix(['<', '>', '|']).and_then(|code| code.chars().next())) {
            ("fixed_length_utf32", _) | (_, Some('U')) => Ok(Fixed::Utf32),
            ("null_terminated_bytes", _) | (_, Some('S')) => Ok(Fixed::Bytes),
            _ => Err(self.locate(error!(
                InvalidArgument,
                "the array holds {name}, not strings: use the calls for numbers"
            ))),
        }
    }
}

pub(super) fn cell_count(view: &Transform) -> Result<usize> {
    let shape = view.domain().shape();
    let count = shape.iter().fold(1i128, |count, &extent| count.saturating_mul(extent.into()));
    Ok(check::fits("the number of selected cells", count)?.try_into().unwrap_or(usize::MAX))
}

impl Fixed {
    /// Appends an item's string, as UTF-8 if it is text.
    fn unpad(self, item: &[u8], out: &mut Vec<u8>) -> Result<()> {
        let used = item.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
        memory::grow(out, used + 3)?;
        if self == Self::Bytes {
            out.extend_from_slice(&item[..used]);
            return Ok(());
        }
        for &bytes in item.as_chunks().0.iter().take(used.div_ceil(4)) {
            let code = u32::from_ne_bytes(bytes);
            let character = char::from_u32(code);
            let character = character.ok_or_else(|| error!(Parse, "{code:#x} is no character"))?;
            out.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes());
        }
        Ok(())
    }

    /// Writes a string over an item of zeros. Text was checked to be UTF-8.
    fn pad(self, string: &[u8], item: &mut [u8]) -> Result<()> {
        let characters = || string.utf8_chunks().flat_map(|chunk| chunk.valid().chars());
        let (found, most, unit) = match self {
            Self::Bytes => (string.len(), item.len(), "bytes"),
            Self::Utf32 => (characters().count(), item.len() / 4, "characters"),
        };
        if found > most {
            return Err(error!(Overflow, "it has {found} {unit}, but the data type holds {most}"));
        }
        match self {
            Self::Bytes => item[..found].copy_from_slice(string),
            Self::Utf32 => (item.as_chunks_mut().0.iter_mut().zip(characters()))
                .for_each(|(out, character)| *out = u32::from(character).to_ne_bytes()),
        }
        Ok(())
    }
}
