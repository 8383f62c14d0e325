//! Making an array, and reading its dimension names.

use super::Array;
use crate::error::Result;
use crate::node::{self, Format, Metadata, NewArray, Site};
use crate::store::{Store, key};

impl Array {
    /// Makes an array at a path inside a store, and any groups that are missing above it. It has the
    /// format of the nearest group above, and otherwise v3.
    ///
    /// Nothing is overwritten: that is `Exists`. A path inside an array is `InvalidArgument`, and whatever
    /// zarr-python or TensorStore would refuse is `Parse`. A refusal leaves the store as it is.
    pub fn create(store: &Store, path: &str, new: &NewArray) -> Result<Self> {
        Self::create_with(store, path, |format| new.metadata(format, store))
    }

    /// [`Array::create`] from the text of a `zarr.json` or a `.zarray`. Options that it leaves out are
    /// written with their defaults.
    pub fn create_from_json(store: &Store, path: &str, json: impl AsRef<[u8]>) -> Result<Self> {
        Self::create_with(store, path, |_| Metadata::complete(json.as_ref(), store))
    }

    fn create_with(
        store: &Store,
        path: &str,
        describe: impl FnOnce(Format) -> Result<Metadata>,
    ) -> Result<Self> {
        let (path, call) = (&key::normalize(path)?, &store.call());
        let site = Site::survey(store, path, call)?;
        let metadata = describe(site.format()).map_err(|error| store.locate(path, error))?;
        // Opening checks the fill value and the codecs, so it comes before anything is stored.
        let array = Self::with_layout(store, path, &metadata.layout, None)?;
        let cells = metadata.layout.check_transferable()? as u64;
        call.check_size(cells.saturating_mul(array.stored.options().item_size as u64))?;
        site.create_array(&metadata, call).map(|()| array)
    }

    /// The name of each axis of the stored array, which is empty where it has none. They are read from
    /// the store.
    pub fn dimension_names(&self) -> Result<Vec<String>> {
        node::dimension_names(self.store(), self.path(), self.layout().grid().rank(), &self.call())
    }
}
