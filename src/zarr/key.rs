//! Chunk keys.

use std::fmt::{self, Display};

#[derive(Clone, Copy, Debug)]
pub(super) struct KeyEncoding {
    /// Whether keys start with `c`, as in v3's `default` encoding.
    pub prefixed: bool,
    pub separator: char,
}

impl KeyEncoding {
    pub fn encode(self, chunk: &[i64]) -> impl Display {
        fmt::from_fn(move |f| {
            let mut numbers = chunk.iter();
            match self.prefixed {
                true => f.write_str("c")?,
                false => write!(f, "{}", numbers.next().unwrap_or(&0))?,
            }
            numbers.try_for_each(|number| write!(f, "{}{number}", self.separator))
        })
    }
}
