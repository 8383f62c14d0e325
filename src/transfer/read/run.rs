//! One run of a read, over a buffer that its steps share.
//!
//! The buffer is borrowed or owned for the whole run. Each step is handed out once and is consumed
//! when it is finished, and no two steps that exist together have a request byte in common.

use std::fmt;
use std::marker::PhantomData;
use std::ops::Range;
use std::sync::Arc;

use super::{Given, Read, ReadNode, Step};
use crate::copy::Buffer;
use crate::error::Result;
use crate::transfer::Destination;

pub(super) type Held<'r> = Arc<dyn AsRef<[u8]> + Send + Sync + 'r>;

/// A list of steps, and the right to write their cells.
#[derive(Clone)]
pub(super) struct Context<'r> {
    pub node: Arc<ReadNode>,
    pub request: Destination,
    /// The bytes that the list's decodes lie in.
    pub held: Option<Held<'r>>,
    pub _owner: Option<Arc<Vec<u8>>>,
    pub borrow: PhantomData<&'r mut [u8]>,
}

impl fmt::Debug for Context<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Context").finish_non_exhaustive()
    }
}

impl<'r> Context<'r> {
    pub fn advance(self, step: i64, given: Given) -> Result<Steps<'r>> {
        Ok(match self.node.advance(step, given, self.request)? {
            Some(node) => Self { node, held: None, ..self }.steps(),
            None => Steps { context: None, left: 0..0 },
        })
    }

    pub fn finish(
        self,
        step: i64,
        bytes: impl AsRef<[u8]> + Send + Sync + 'r,
    ) -> Result<Steps<'r>> {
        let mut next = self.advance(step, Given::Bytes(bytes.as_ref()))?;
        if let Some(context) = next.context.as_mut().filter(|next| next.node.has_decodes()) {
            context.held = Some(Arc::new(bytes));
        }
        Ok(next)
    }

    pub fn steps(self) -> Steps<'r> {
        Steps { left: 0..self.node.step_count(), context: Some(self) }
    }
}

/// Steps that can be taken in any order, on any threads. The read is complete when all of them are
/// finished, and all that those lead to.
///
/// An item is an error only if memory runs out.
#[derive(Debug)]
#[must_use = "the read is not complete until these steps are finished"]
pub struct Steps<'r> {
    pub(super) context: Option<Context<'r>>,
    pub(super) left: Range<i64>,
}

impl<'r> Iterator for Steps<'r> {
    type Item = Result<Step<'r>>;

    fn next(&mut self) -> Option<Self::Item> {
        self.nth(0)
    }

    fn nth(&mut self, skipped: usize) -> Option<Self::Item> {
        let number = self.left.nth(skipped);
        let context = if self.left.is_empty() { self.context.take() } else { self.context.clone() };
        Some(Step::new(context?, number?))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.left.size_hint()
    }
}

/// A buffer that is lent to the steps of [`Read::start_owned`].
pub struct Loan(Arc<Vec<u8>>);

// The bytes may be changing, so they are not shown.
impl fmt::Debug for Loan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Loan").finish_non_exhaustive()
    }
}

impl Loan {
    /// The buffer, once every step is finished or dropped. Until then it gives the loan back.
    pub fn into_buffer(self) -> std::result::Result<Vec<u8>, Self> {
        Arc::try_unwrap(self.0).map_err(Self)
    }
}

impl Read {
    /// The first steps: one for each touched object, in ascending order of chunk. A buffer shorter
    /// than [`Read::request_size`] is `InvalidArgument`.
    pub fn start<'r>(&self, request: &'r mut [u8]) -> Result<Steps<'r>> {
        let buffer = Buffer::target(request);
        // SAFETY: the steps keep the borrow.
        Ok(unsafe { self.context(buffer)? }.steps())
    }

    /// [`Read::start`] for tasks that must be `'static`, such as an async runtime spawns.
    pub fn start_owned(&self, mut request: Vec<u8>) -> Result<(Steps<'static>, Loan)> {
        let buffer = Buffer { start: request.as_mut_ptr(), size: request.len() };
        let owner = Arc::new(request);
        // SAFETY: the steps keep the vector alive, and nothing reaches its bytes while one exists.
        let context = Context { _owner: Some(owner.clone()), ..unsafe { self.context(buffer)? } };
        Ok((context.steps(), Loan(owner)))
    }

    /// # Safety
    /// The buffer is initialised, and is the context's alone while it or a clone of it lives.
    unsafe fn context<'r>(&self, buffer: Buffer) -> Result<Context<'r>> {
        // SAFETY: the buffer is the context's alone, and the targets were checked to lie apart.
        let request = unsafe { Destination::new(buffer, self.0.plan())? };
        Ok(Context { node: self.0.clone(), request, held: None, _owner: None, borrow: PhantomData })
    }
}
