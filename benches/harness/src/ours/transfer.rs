//! What reads and writes share: the layout, the options and the targets.

use std::mem::MaybeUninit;
use std::ptr::null;

use anyhow::{Result, ensure};

use super::api::{Api, Error, Handle, Options, Raw, Target, call};
use super::selecting::Selecting;
use crate::files::metadata;
use crate::input::{Boxes, Input, Selection};

/// `read_create` or `write_create`.
type Create =
    unsafe extern "C" fn(Raw, *const Options, usize, *const Target, *mut Raw, *mut Error) -> i32;
/// `read_key` or `write_key`.
type KeyOf = unsafe extern "C" fn(Raw, i64, *mut u8, usize, *mut usize, *mut Error) -> i32;

pub struct Transfer {
    pub api: &'static Api,
    pub options: Options,
    layout: Handle,
    selecting: Selecting,
    /// Each is a target of its own. Any other selection is one target.
    boxes: Option<Boxes>,
    box_size: i64,
    transforms: Vec<Handle>,
    targets: Vec<Target>,
}

impl Transfer {
    pub fn new(api: &'static Api, input: &Input, swapped: bool) -> Result<Self> {
        let (json, mut options) = (metadata(input, swapped)?, MaybeUninit::uninit());
        // SAFETY: the text has the length given, and success fills the options.
        let (layout, options) = unsafe {
            let layout = Handle::new(api.layout_free, |out, error| {
                (api.layout_from_json)(json.as_ptr(), json.len(), out, error)
            })?;
            call(|error| (api.layout_options)(layout.raw, options.as_mut_ptr(), error))?;
            (layout, options.assume_init())
        };
        let is_boxes = matches!(input.selection, Selection::Slab { .. } | Selection::Boxes { .. });
        let boxes = is_boxes.then(|| input.boxes()).transpose()?;
        let (count, cells) =
            boxes.as_ref().map_or((1, 0), |all| (all.starts.len(), all.count.iter().product()));
        Ok(Self {
            api,
            options,
            layout,
            selecting: Selecting::new(api, input)?,
            boxes,
            box_size: cells * input.item_size as i64,
            transforms: Vec::with_capacity(count),
            targets: Vec::with_capacity(count),
        })
    }

    /// Selects, and creates the first handle.
    ///
    /// # Safety
    /// `free` must be the function that frees what `create` makes.
    pub unsafe fn start(
        &mut self,
        create: Create,
        free: unsafe extern "C" fn(Raw),
    ) -> Result<Handle> {
        match &self.boxes {
            Some(boxes) => {
                for start in &boxes.starts {
                    self.transforms.push(self.selecting.slice(boxes, start)?);
                }
            }
            None => self.transforms.push(self.selecting.select()?),
        }
        self.targets.clear();
        self.targets.extend((0..).zip(&self.transforms).map(|(number, transform)| Target {
            transform: transform.raw,
            offset: number * self.box_size,
            strides: null(),
        }));
        let (count, targets) = (self.targets.len(), self.targets.as_ptr());
        // SAFETY: the layout and the transforms are alive.
        let result = unsafe {
            Handle::new(free, |out, error| {
                create(self.layout.raw, &self.options, count, targets, out, error)
            })
        };
        self.transforms.clear();
        result
    }
}

/// The key of a step or part, written into `buffer`.
///
/// # Safety
/// `function` must be the one for the handle's type.
pub unsafe fn key<'a>(
    function: KeyOf,
    handle: &Handle,
    number: i64,
    buffer: &'a mut [u8],
) -> Result<&'a [u8]> {
    let (start, capacity, mut length) = (buffer.as_mut_ptr(), buffer.len(), 0);
    // SAFETY: the capacity is that of `buffer`.
    call(|error| unsafe { function(handle.raw, number, start, capacity, &mut length, error) })?;
    ensure!(length < capacity, "a key was cut");
    Ok(&buffer[..length])
}
