//! The types that filters compute in, with NumPy's names and casts.

use half::f16;

use crate::codec::options::{Dialect, Options};
use crate::error::{Result, error};
use crate::kernel::BLOCK;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Family {
    Bool,
    Signed,
    Unsigned,
    Float,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::codec) struct Number {
    family: Family,
    size: usize,
    /// Whether its bytes are in the other order than the machine's.
    is_swapped: bool,
}

/// Runs `$body` with `$size` as a constant, so that its loop is compiled for that size.
macro_rules! with_size {
    ($number:expr, |$size:ident| $body:expr) => {
        with_size!($number, $size, $body, 1, 2, 4, 8)
    };
    ($number:expr, $size:ident, $body:expr, $($each:literal),*) => {
        match $number.size {
            $($each => {
                const $size: usize = $each;
                $body
            })*
            _ => unreachable!("a number has one of these sizes"),
        }
    };
}

impl Number {
    /// From a name such as `float32`, `<f4` or `u1`. A date or a duration is an integer.
    pub fn named(name: &str) -> Option<Self> {
        let foreign = if cfg!(target_endian = "big") { '<' } else { '>' };
        let bare = name.strip_prefix(['<', '>', '|', '=']).unwrap_or(name);
        let bare = bare.strip_prefix("numpy.").unwrap_or(bare).split('[').next()?;
        let (word, digits) = bare.split_at(bare.trim_end_matches(char::is_numeric).len());
        let (family, size) = match (word, digits.parse::<usize>().ok()) {
            ("bool" | "?", None) | ("b", Some(1)) => (Family::Bool, 1),
            ("M" | "m", Some(8)) | ("datetime" | "timedelta", Some(64)) => (Family::Signed, 8),
            ("i", Some(size @ (1 | 2 | 4 | 8))) => (Family::Signed, size),
            ("u", Some(size @ (1 | 2 | 4 | 8))) => (Family::Unsigned, size),
            ("f", Some(size @ (2 | 4 | 8))) => (Family::Float, size),
            ("int", Some(bits @ (8 | 16 | 32 | 64))) => (Family::Signed, bits / 8),
            ("uint", Some(bits @ (8 | 16 | 32 | 64))) => (Family::Unsigned, bits / 8),
            ("float", Some(bits @ (16 | 32 | 64))) => (Family::Float, bits / 8),
            _ => return None,
        };
        Some(Self { family, size, is_swapped: size > 1 && name.starts_with(foreign) })
    }

    /// The type that an option names. In v3 the codec `bytes` decides the byte order.
    pub fn option(
        options: &mut Options,
        name: &'static str,
        default: Option<Self>,
    ) -> Result<Self> {
        let member = options.member(name)?;
        if let (None, Some(default)) = (member.optional(), default) {
            return Ok(default);
        }
        let spelled = member.required()?.name()?;
        let number = Self::named(&spelled).ok_or_else(|| {
            error!(Unsupported, "{name}: the type \"{spelled}\" is not supported")
        })?;
        Ok(number.swapped(number.is_swapped && options.dialect == Dialect::V2))
    }

    pub fn swapped(self, is_swapped: bool) -> Self {
        Self { is_swapped, ..self }
    }

    pub fn size(self) -> usize {
        self.size
    }

    pub fn is_float(self) -> bool {
        self.family == Family::Float
    }

    pub fn is_bool(self) -> bool {
        self.family == Family::Bool
    }

    fn is_big_endian(self) -> bool {
        self.is_swapped != cfg!(target_endian = "big")
    }

    /// The low bits that the type has, extended by their sign if it is a signed integer.
    #[inline]
    pub fn wrapped(self, bits: u64) -> u64 {
        let spare = 64 - 8 * self.size;
        match self.family {
            Family::Signed => ((bits << spare) as i64 >> spare) as u64,
            _ => bits << spare >> spare,
        }
    }

    /// The bits of each item, [wrapped](Self::wrapped).
    fn load_bits<'a>(self, bytes: &[u8], buffer: &'a mut [u64; BLOCK]) -> &'a mut [u64] {
        let values = &mut buffer[..bytes.len() / self.size];
        with_size!(self, |SIZE| {
            for (value, item) in values.iter_mut().zip(bytes.as_chunks::<SIZE>().0) {
                let mut wide = [0; 8];
                wide[..SIZE].copy_from_slice(item);
                *value = Self { size: SIZE, ..self }.wrapped(match self.is_big_endian() {
                    true => u64::from_be_bytes(wide) >> (64 - 8 * SIZE),
                    false => u64::from_le_bytes(wide),
                });
            }
        });
        values
    }

    /// Stores the low bits of each value.
    fn store_bits(self, values: &[u64], bytes: &mut [u8]) {
        with_size!(self, |SIZE| {
            for (&value, item) in values.iter().zip(bytes.as_chunks_mut::<SIZE>().0) {
                match self.is_big_endian() {
                    true => item.copy_from_slice(&value.to_be_bytes()[8 - SIZE..]),
                    false => item.copy_from_slice(&value.to_le_bytes()[..SIZE]),
                }
            }
        });
    }

    /// The value of some bits that were loaded.
    #[inline]
    pub fn to_float(self, bits: u64) -> f64 {
        match (self.family, self.size) {
            (Family::Float, 2) => f16::from_bits(bits as u16).into(),
            (Family::Float, 4) => f32::from_bits(bits as u32).into(),
            (Family::Float, _) => f64::from_bits(bits),
            (Family::Signed, _) => bits as i64 as f64,
            (Family::Unsigned | Family::Bool, _) => bits as f64,
        }
    }

    /// The bits to store for a value. An integer is truncated, and wraps if it is out of range.
    #[inline]
    pub fn to_bits(self, value: f64) -> u64 {
        match (self.family, self.size) {
            (Family::Float, 2) => f16::from_f64(value).to_bits().into(),
            (Family::Float, 4) => (value as f32).to_bits().into(),
            (Family::Float, _) => value.to_bits(),
            (Family::Bool, _) => (value != 0.0).into(),
            (Family::Unsigned, 8) if value > 0.0 => value as u64,
            (Family::Unsigned | Family::Signed, _) => value as i64 as u64,
        }
    }

    /// Rounds the result of an operation as NumPy would for an array of this type.
    #[inline]
    pub fn rounded(self, value: f64) -> f64 {
        match (self.family, self.size) {
            (Family::Float, 2) => f16::from_f64(value).into(),
            (Family::Float, 4) => (value as f32).into(),
            _ => value,
        }
    }

    /// Turns bits that were loaded into those of another type.
    pub fn cast(self, values: &mut [u64], to: Self) {
        let is_integer = |number: Self| matches!(number.family, Family::Signed | Family::Unsigned);
        if (self.family, self.size) != (to.family, to.size) && !(is_integer(self) && is_integer(to))
        {
            values.iter_mut().for_each(|value| *value = to.to_bits(self.to_float(*value)));
        }
    }

    /// Fills `out` with items of the type `to`. `change` gets the bits of a block of items at a time.
    pub fn map(self, items: &[u8], to: Self, out: &mut [u8], change: &mut dyn FnMut(&mut [u64])) {
        let mut buffer = [0; BLOCK];
        for (items, out) in items.chunks(BLOCK * self.size).zip(out.chunks_mut(BLOCK * to.size)) {
            let values = self.load_bits(items, &mut buffer);
            change(values);
            to.store_bits(values, out);
        }
    }
}
