//! What is known of the items that pass from one codec to the next.

#[derive(Clone, Copy, Debug)]
pub(super) struct Items {
    pub size: usize,
}

impl Items {
    pub const BYTES: Self = Self { size: 1 };

    pub fn new(_data_type: Option<&str>, size: usize) -> Self {
        Self { size }
    }
}
