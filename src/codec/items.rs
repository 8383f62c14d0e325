//! What is known of the items that pass from one codec to the next.

use super::filters::Number;

#[derive(Clone, Copy, Debug)]
pub(super) struct Items {
    pub size: usize,
    /// What each is, if it is a number that the filters know.
    pub number: Option<Number>,
    /// The size of the groups of bytes that the other byte order reverses, if it is known.
    pub group_size: Option<usize>,
}

impl Items {
    pub const BYTES: Self = Self { size: 1, number: None, group_size: Some(1) };

    /// Items in the machine's byte order, by the v3 name of their type.
    pub fn new(data_type: Option<&str>, size: usize) -> Self {
        let group_size = match data_type {
            Some(name) if name.starts_with("complex") => Some(size / 2),
            Some("fixed_length_utf32") => Some(4),
            Some("struct" | "structured") => None,
            Some("bfloat16") => Some(2),
            _ => Some(1),
        };
        data_type
            .and_then(Number::named)
            .map_or(Self { size, number: None, group_size }, Self::from)
    }
}

impl From<Number> for Items {
    fn from(number: Number) -> Self {
        Self { size: number.size(), number: Some(number), group_size: Some(number.size()) }
    }
}
