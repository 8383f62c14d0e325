//! Small helpers for writing text.

use std::fmt::{self, Display, Formatter, Write};

use crate::error::Result;
use crate::kernel::memory;

/// The text that `write` writes, each time that it is formatted.
pub fn display(write: impl Fn(&mut Formatter<'_>) -> fmt::Result) -> impl Display {
    struct Written<F>(F);
    impl<F: Fn(&mut Formatter<'_>) -> fmt::Result> Display for Written<F> {
        fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
            self.0(f)
        }
    }
    Written(write)
}

/// The items, each as `write` spells it, separated by a comma and a space.
pub fn joined<T>(
    items: impl Iterator<Item = T> + Clone,
    write: impl Fn(&mut Formatter<'_>, T) -> fmt::Result,
) -> impl Display {
    display(move |f| {
        for (i, item) in items.clone().enumerate() {
            f.write_str(if i > 0 { ", " } else { "" })?;
            write(f, item)?;
        }
        Ok(())
    })
}

/// The whole characters among the first `bytes` of a text.
pub fn prefix(text: &str, bytes: usize) -> &str {
    (0..=bytes.min(text.len())).rev().find_map(|end| text.get(..end)).unwrap_or_default()
}

/// The start of a piece of input, short enough to quote in a message and safe to print.
pub fn excerpt(text: &str) -> impl Display {
    let end = prefix(text, 80).len();
    let more = if end < text.len() { "..." } else { "" };
    display(move |f| {
        for c in text[..end].chars() {
            if c.is_control() { write!(f, "{}", c.escape_default())? } else { f.write_char(c)? }
        }
        f.write_str(more)
    })
}

/// `to_string` for text whose length follows the input.
pub fn to_string(value: impl Display) -> Result<String> {
    struct Fallible(String);
    impl Write for Fallible {
        fn write_str(&mut self, text: &str) -> fmt::Result {
            self.0.try_reserve(text.len()).map_err(|_| fmt::Error)?;
            self.0.write_str(text)
        }
    }
    let mut text = Fallible(String::new());
    write!(text, "{value}").map_err(|_| memory::exhausted::<u8>(2 * text.0.len()))?;
    Ok(text.0)
}
