//! What is known of the items that pass from one codec to the next.

use super::filters::Number;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Items {
    pub size: usize,
    /// What each is, if it is a number that the filters know.
    pub(super) number: Option<Number>,
    /// The size of the groups of bytes that the other byte order reverses, if it is known.
    pub group_size: Option<usize>,
}

impl Items {
    pub const BYTES: Self = Self { size: 1, number: None, group_size: Some(1) };

    /// Items by the v3 name of their type. They may be swapped from the machine's byte order.
    pub fn new(data_type: &str, size: usize, is_swapped: bool) -> Self {
        let group_size = match data_type {
            name if name.starts_with("complex") => Some(size / 2),
            "fixed_length_utf32" => Some(4),
            "struct" | "structured" => None,
            "bfloat16" => Some(2),
            _ => Some(1),
        };
        let number = Number::named(data_type).filter(|number| number.size() == size);
        number
            .map(|number| number.swapped(is_swapped))
            .map_or(Self { size, number: None, group_size }, Self::from)
    }
}

impl From<Number> for Items {
    fn from(number: Number) -> Self {
        Self { size: number.size(), number: Some(number), group_size: Some(number.size()) }
    }
}
