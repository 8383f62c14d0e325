//! Arrays in stores: the one host of transfers, with stores, codecs and threads.
//!
//! An [`Array`] is a transform over what was opened, a [`Stored`]. A read plans a transfer and hands its
//! steps to [`read`], and a write its parts to [`write`](mod@write). Both share them out through [`crew`].

mod append;
mod cells;
mod convert;
mod copy;
mod create;
mod crew;
mod decode;
mod encode;
mod jobs;
mod number;
mod read;
mod resize;
mod shard;
mod stored;
mod strings;
mod unfinished;
mod vlen;
mod write;

use std::fmt;
use std::ops::ControlFlow;
use std::path::Path;
use std::sync::Arc;

pub use append::Appender;
pub use cells::Element;
pub use copy::CopyOptions;
pub(crate) use crew::THREAD_NAME;
pub(crate) use jobs::Work;
pub use jobs::{Job, Jobs};
pub(crate) use strings::{StringSlice, Strings};

use self::stored::Stored;
use crate::call::{Call, Monitor};
use crate::check;
use crate::error::Result;
use crate::node;
use crate::select::{Mode, Selector};
use crate::store::{Store, key};
use crate::transfer::Options;
use crate::transform::Transform;
use crate::zarr::Layout;

/// A stored array, or a view of one. Making a view reads nothing. Cloning is cheap, and threads may share it.
///
/// ```
/// use zarrplan::{Array, Store, ndarray::array};
///
/// let store = Store::memory();
/// store.put("rain/.zarray", r#"{"zarr_format": 2, "shape": [2, 3], "chunks": [2, 2], "order": "C",
///     "dtype": "<i2", "fill_value": 0, "compressor": {"id": "zstd", "level": 3}}"#)?;
/// let rain = Array::open_in(&store, "rain")?;
/// rain.write(&array![[1, 2, 3], [4, 5, 6]])?;
/// assert_eq!(rain.select_text("::-1, 2")?.read::<f32>()?, array![6.0, 3.0].into_dyn());
/// # Ok::<(), zarrplan::Error>(())
/// ```
#[derive(Clone)]
pub struct Array {
    pub(crate) stored: Arc<Stored>,
    transform: Transform,
    monitor: Option<Arc<Monitor>>,
}

impl Array {
    /// Opens the array at a path or a URL, as the root of a [store](Store::open) with the default settings.
    pub fn open(location: impl AsRef<Path>) -> Result<Self> {
        Self::open_in(&Store::open(location)?, "")
    }

    /// Opens the array at a path inside a store, such as `"0"` or `"obs/age"`. `""` is the store's root.
    ///
    /// A missing array is `NotFound`, a group is `InvalidArgument`, and an unknown codec is `Unsupported`.
    pub fn open_in(store: &Store, path: &str) -> Result<Self> {
        let path = key::normalize(path).map_err(|error| store.locate("", error))?;
        Self::with_layout(store, &path, &node::array_layout(store, &path, &store.call())?, None)
    }

    /// Opens an array from metadata in hand, and reads nothing. `options` replace the layout's own and the
    /// store's limits on fetches, and can describe a data type that only the caller knows.
    pub fn with_layout(
        store: &Store,
        path: &str,
        layout: &Layout,
        options: Option<&Options>,
    ) -> Result<Self> {
        let path = key::normalize(path)?;
        let stored = Stored::new(store, path.clone(), layout.clone(), options);
        let stored = Arc::new(stored.map_err(|error| store.locate(&path, error))?);
        Ok(Self { stored, transform: layout.transform(), monitor: store.monitor() })
    }

    /// The view's shape.
    pub fn shape(&self) -> &[i64] {
        self.transform.domain().shape()
    }

    /// What the stored array's metadata says.
    pub fn layout(&self) -> &Layout {
        &self.stored.layout
    }

    /// From the view's cells to the stored array's.
    pub fn transform(&self) -> &Transform {
        &self.transform
    }

    /// The store that it was opened in.
    pub fn store(&self) -> &Store {
        &self.stored.store
    }

    /// The stored array's path in that store.
    pub fn path(&self) -> &str {
        &self.stored.path
    }

    /// Whether both are views of one stored array. For folders that is so by whatever path they were
    /// opened. For other stores it is known only if their handles were made from one another.
    pub fn is_same(&self, other: &Self) -> bool {
        self.store().is_same_place(self.path(), other.store(), other.path())
    }

    /// Selects from this view as NumPy does, spelled as in Python: `"10:50, ::-3, [4, 1, 7], ..., None"`.
    pub fn select_text(&self, text: &str) -> Result<Self> {
        self.view(self.transform.select_text(text, Mode::NUMPY))
    }

    /// Selects from this view, as [`Transform::select`] does.
    pub fn select(&self, selectors: &[Selector<'_>], mode: Mode) -> Result<Self> {
        self.view(self.transform.select(selectors, mode))
    }

    /// A hyperslab of this view, as [`Transform::slice`] takes it.
    pub fn slice(&self, start: &[i64], count: &[i64], step: Option<&[i64]>) -> Result<Self> {
        self.view(self.transform.slice(start, count, step))
    }

    /// Any view of the stored array, in place of this one.
    pub fn with_transform(&self, transform: Transform) -> Result<Self> {
        let (found, needed) = (transform.storage_rank(), self.layout().grid().rank());
        self.view(check::same_rank("the transform's storage", found, needed).map(|()| transform))
    }

    pub(crate) fn view(&self, transform: Result<Transform>) -> Result<Self> {
        let transform = transform.map_err(|error| self.stored.locate(error))?;
        Ok(Self { stored: self.stored.clone(), transform, monitor: self.monitor.clone() })
    }

    /// The same view, whose every call reports to `progress`, as do those of the views made from it.
    ///
    /// `progress` is given the work that is done and the total. It is called on the calling thread as work
    /// gets done, and at least every 50 ms while that thread waits. `Break` cancels the call.
    #[must_use]
    pub fn with_monitor(
        &self,
        progress: impl Fn(u64, u64) -> ControlFlow<()> + Send + Sync + 'static,
    ) -> Self {
        self.monitored_by(Some(Arc::new(Monitor::new(progress))))
    }

    pub(crate) fn monitored_by(&self, monitor: Option<Arc<Monitor>>) -> Self {
        Self { monitor, ..self.clone() }
    }

    /// Begins a call that reports to this view's monitor.
    pub(crate) fn call(&self) -> Call {
        Call::new(self.monitor.clone(), self.store().max_buffer())
    }
}

impl fmt::Debug for Array {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (f.debug_struct("Array").field("store", self.store()).field("path", &self.path()))
            .field("data_type", &self.stored.data_type)
            .field("transform", &self.transform)
            .finish()
    }
}
