//! Making an array, and reading its dimension names.

use super::Array;
use crate::error::Result;
use crate::node::{self, Format, Metadata, NewArray, Site};
use crate::store::{Store, key};
use crate::transform::Map;

impl NewArray {
    /// An array to copy a view into. It has the view's shape, and the stored array's data type, fill value,
    /// attributes and dimension names. It has its format too, unless shards, codecs or a group above need another.
    pub fn like(view: &Array) -> Result<Self> {
        let (layout, varying) = (view.layout(), view.stored.varying.as_ref());
        let data_type = match (layout.data_type()?, varying) {
            (_, Some(varying)) => if varying.is_text { "string" } else { "bytes" }.into(),
            (own, _) if own.configuration() == "{}" => own.name().into(),
            (own, _) => {
                let name = serde_json::Value::from(own.name());
                format!(r#"{{"name": {name}, "configuration": {}}}"#, own.configuration())
            }
        };
        let fill = layout.fill_text().filter(|_| varying.is_none_or(|varying| varying.has_fill));
        let mut names = vec![String::new(); view.shape().len()];
        for (map, name) in view.transform.maps().iter().zip(view.dimension_names()?) {
            if let Map::Affine { axis, .. } = *map {
                names[axis] = name;
            }
        }
        let format = if layout.is_v2() { Format::V2 } else { Format::V3 };
        let attributes =
            view.store().monitored_by(view.monitor.clone()).attributes(view.path(), "")?;
        let new = Self::new(&data_type, view.shape()).modelled_on(
            format,
            fill.unwrap_or("null"),
            &attributes,
        )?;
        Ok(if names.iter().all(String::is_empty) { new } else { new.dimension_names(&names) })
    }
}

impl Array {
    /// Makes an array at a path inside a store, and any groups that are missing above it. It has the
    /// format of the nearest group above, and otherwise v3.
    ///
    /// Nothing is overwritten: that is `Exists`. A path inside an array is `InvalidArgument`, and whatever
    /// zarr-python or TensorStore would refuse is `Parse`. A refusal leaves the store as it is.
    pub fn create(store: &Store, path: &str, new: &NewArray) -> Result<Self> {
        Self::create_with(store, path, |above| {
            new.metadata(above.unwrap_or(new.own_format()), store)
        })
    }

    /// [`Array::create`] from the text of a `zarr.json` or a `.zarray`. Options that it leaves out are
    /// written with their defaults.
    pub fn create_from_json(store: &Store, path: &str, json: impl AsRef<[u8]>) -> Result<Self> {
        Self::create_with(store, path, |_| Metadata::complete(json.as_ref(), store))
    }

    fn create_with(
        store: &Store,
        path: &str,
        describe: impl FnOnce(Option<Format>) -> Result<Metadata>,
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
