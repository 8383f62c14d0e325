//! Selection text: what Python takes between the brackets of a subscript, with literals only.

use ndarray::{ArrayView, IxDyn};

use super::range::Slice;
use super::{Kind, RangeList, Selector, check_selector_count};
use crate::check;
use crate::error::{Error, Result, error};
use crate::kernel::memory;
use crate::text::excerpt;

/// A selector that owns its values.
pub(super) enum Item {
    Plain(Selector<'static>),
    List(List),
    Slices(Vec<Slice>),
}

/// A rectangular nested list. At most one of the vectors has values.
#[derive(Default)]
pub(super) struct List {
    /// Empty until the first innermost list gives the rank. Then the length of the lists at each
    /// depth, once one of them has closed.
    shape: Vec<Option<usize>>,
    integers: Vec<i64>,
    flags: Vec<bool>,
}

impl Item {
    pub fn selector(&self) -> Selector<'_> {
        fn view<'a, T>(list: &List, values: &'a [T]) -> ArrayView<'a, T, IxDyn> {
            let shape: Vec<usize> = list.shape.iter().flatten().copied().collect();
            ArrayView::from_shape(shape, values).expect("the list is rectangular")
        }
        match self {
            Self::Plain(selector) => selector.clone(),
            Self::Slices(slices) => Selector(Kind::Ranges(RangeList::Slices(slices))),
            Self::List(list) if list.flags.is_empty() => {
                Selector::array(view(list, &list.integers))
            }
            Self::List(list) => Selector::array(view(list, &list.flags)),
        }
    }
}

pub(super) fn parse(text: &str) -> Result<Vec<Item>> {
    check::selection_length(text.len())?;
    let mut parser = Parser { text, rest: text.trim_start_matches('\u{feff}').trim_start() };
    let mut items = Vec::new();
    while !parser.rest.is_empty() {
        check_selector_count(items.len() + 1)?;
        items.push(parser.item()?);
        if !parser.rest.is_empty() && !parser.take(",") {
            return Err(parser.expected("a comma"));
        }
    }
    Ok(items)
}

struct Parser<'a> {
    text: &'a str,
    /// What is left, which never starts with white space.
    rest: &'a str,
}

impl Parser<'_> {
    fn take(&mut self, token: &str) -> bool {
        let rest = self.rest.strip_prefix(token);
        rest.inspect(|rest| self.rest = rest.trim_start()).is_some()
    }

    fn expected(&self, what: &str) -> Error {
        let at = self.text.len() - self.rest.len();
        match self.rest {
            "" => error!(Parse, "expected {what} at the end of the selection"),
            rest => {
                error!(Parse, "expected {what} at byte {at} of the selection: {}", excerpt(rest))
            }
        }
    }

    fn item(&mut self) -> Result<Item> {
        if let Some(inside) = self.rest.strip_prefix('[') {
            if inside.bytes().find(|byte| b":,[]".contains(byte)) == Some(b':') {
                return self.slices().map(Item::Slices);
            }
            let mut list = List::default();
            self.list(&mut list, 0)?;
            return Ok(Item::List(list));
        }
        if self.take("...") {
            return Ok(Item::Plain(Selector::ellipsis()));
        }
        let is_none = self.rest.starts_with("None");
        let start = self.bound()?;
        Ok(Item::Plain(match start {
            _ if self.take(":") => Selector(Kind::Slice(self.slice_from(start)?)),
            Some(index) => Selector::index(index),
            None if is_none => Selector::new_axis(),
            None => return Err(self.expected("an integer, a slice, a list, ... or None")),
        }))
    }

    /// Reads what follows a slice's first colon.
    fn slice_from(&mut self, start: Option<i64>) -> Result<Slice> {
        let stop = self.bound()?;
        let step = if self.take(":") { self.bound()? } else { None };
        Ok(Slice { start, stop, step: step.unwrap_or(1) })
    }

    /// Reads the list of slices that starts here.
    fn slices(&mut self) -> Result<Vec<Slice>> {
        let mut slices = Vec::new();
        self.take("[");
        while !self.take("]") {
            let (from, start) = (self.rest, self.bound()?);
            let slice = if self.take(":") { Some(self.slice_from(start)?) } else { None };
            let Some(slice @ Slice { step: 1, .. }) = slice else {
                self.rest = from;
                return Err(self.expected("a slice start:stop, without a step,"));
            };
            memory::push(&mut slices, slice)?;
            self.end_of_member()?;
        }
        Ok(slices)
    }

    fn end_of_member(&mut self) -> Result<()> {
        if self.take(",") || self.rest.starts_with(']') {
            Ok(())
        } else {
            Err(self.expected("a comma or ]"))
        }
    }

    fn bound(&mut self) -> Result<Option<i64>> {
        if self.take("None") { Ok(None) } else { self.integer() }
    }

    fn integer(&mut self) -> Result<Option<i64>> {
        let sign = usize::from(self.rest.starts_with(['-', '+']));
        let digits = self.rest[sign..].bytes().take_while(u8::is_ascii_digit).count();
        if digits == 0 {
            return Ok(None);
        }
        let (number, rest) = self.rest.split_at(sign + digits);
        self.rest = rest.trim_start();
        let too_large = |_| error!(Overflow, "the integer {} does not fit int64", excerpt(number));
        number.parse().map(Some).map_err(too_large)
    }

    /// Reads the list that starts here, which is inside `depth` others.
    fn list(&mut self, list: &mut List, depth: usize) -> Result<()> {
        check::nesting(depth + 1)?;
        self.take("[");
        if list.shape.is_empty() && !self.rest.starts_with('[') {
            list.shape.resize(depth + 1, None);
        }
        let mut length = 0;
        while !self.rest.starts_with(']') {
            match (list.shape.len() == depth + 1, self.rest.starts_with('[')) {
                (true, _) => self.value(list)?,
                (false, true) => self.list(list, depth + 1)?,
                (false, false) => return Err(self.expected("a list like the others")),
            }
            length += 1;
            self.end_of_member()?;
        }
        let usual = *list.shape[depth].get_or_insert(length);
        if length != usual {
            return Err(
                self.expected(&format!("{usual} items as in the other lists, not {length},"))
            );
        }
        self.take("]");
        Ok(())
    }

    fn value(&mut self, list: &mut List) -> Result<()> {
        if list.flags.is_empty()
            && let Some(integer) = self.integer()?
        {
            return memory::push(&mut list.integers, integer);
        }
        for (word, flag) in [("True", true), ("False", false)] {
            if list.integers.is_empty() && self.take(word) {
                return memory::push(&mut list.flags, flag);
            }
        }
        Err(self.expected(match (list.integers.is_empty(), list.flags.is_empty()) {
            (true, true) => "an integer, True or False",
            (true, false) => "True or False",
            (false, _) => "an integer",
        }))
    }
}
