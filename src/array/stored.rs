//! What the views of one opened array share: its place, its layout, its items and its codecs.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::Duration;

use super::convert::Conversion;
use super::crew::Staffing;
use super::vlen::Varying;
use crate::codec::{Chain, Items};
use crate::error::{Error, Result, error};
use crate::kernel::memory::write;
use crate::store::{Store, key};
use crate::text::excerpt;
use crate::transfer::{Options, Target, Transfer};
use crate::zarr::Layout;

pub(crate) struct Stored {
    pub store: Store,
    /// It is normal.
    pub path: String,
    pub layout: Layout,
    /// The name of the data type. It is empty if the metadata has none and the host gave options.
    pub data_type: String,
    /// For strings of varying length. A transfer then moves handles to them.
    pub(super) varying: Option<Varying>,
    /// By level. That of strings is without the codec that packs them.
    pub(super) chains: Vec<Chain>,
    /// Tells this array's chunks in the cache from those that other codecs made of the same bytes.
    pub(super) number: u64,
    /// Whether the last chunk that was looked for in the cache was there. The next one likely is too.
    pub(super) is_warm: AtomicBool,
    /// Without the fill value.
    options: Options<'static>,
    fill: Option<Vec<u8>>,
}

impl Stored {
    /// `given` replaces the layout's own options.
    pub fn new(
        store: &Store,
        path: String,
        layout: Layout,
        given: Option<&Options>,
    ) -> Result<Self> {
        static OPENED: AtomicU64 = AtomicU64::new(0);
        let varying = if given.is_none() { Varying::of(&layout)? } else { None };
        let items = match (given, &varying) {
            (Some(given), _) => *given,
            (None, Some(_)) => Options::new(Varying::HANDLE_SIZE),
            (None, None) => layout.options().map_err(|error| match layout.data_type() {
                Ok(own) => error.at(format_args!("its items of {}", excerpt(own.name()))),
                Err(_) => error,
            })?,
        };
        let (settings, profile) = (store.settings(), store.profile());
        let limit = |set: Option<u64>, given: Option<i64>, own: u64| {
            given.unwrap_or(set.unwrap_or(own).try_into().unwrap_or(i64::MAX))
        };
        let options = Options {
            swap_size: items.swap_size,
            max_gap: limit(settings.max_gap, given.map(|o| o.max_gap), profile.max_gap),
            max_fetch: limit(settings.max_fetch, given.map(|o| o.max_fetch), profile.max_fetch),
            append: items.append,
            ..Options::new(items.item_size)
        };
        Options { fill: items.fill, ..options }.check()?;
        let fill = items.fill.map(|fill| write::collect(fill.iter().copied())).transpose()?;
        let data_type = layout.data_type().map_or("", |data_type| data_type.name()).to_string();
        let chain = |level: usize| {
            let (codecs, hosts, most) =
                (layout.codecs(level)?, store.host_codecs(), store.max_buffer());
            let (skipped, items) = match (level == layout.shard_levels(), &varying) {
                (true, None) => (0, Items::new(&data_type, items.item_size, items.swap_size > 1)),
                (is_strings, _) => (is_strings.into(), Items::BYTES),
            };
            Chain::new(codecs.skip(skipped), layout.is_v2(), items, hosts, most)
        };
        let chains = (0..=layout.shard_levels()).map(chain).collect::<Result<_>>()?;
        let (number, is_warm) = (OPENED.fetch_add(1, Ordering::Relaxed), AtomicBool::new(false));
        let store = store.clone();
        Ok(Self { store, path, layout, data_type, varying, chains, number, is_warm, options, fill })
    }

    /// The same array under a layout of another shape.
    pub(super) fn reshaped(&self, layout: Layout) -> Result<Self> {
        let options = self.varying.is_none().then(|| self.options());
        Self::new(&self.store, self.path.clone(), layout, options.as_ref())
    }

    pub fn options(&self) -> Options<'_> {
        Options { fill: self.fill.as_deref(), ..self.options }
    }

    /// Plans for a request whose items are of `data_type`, or else of the array's own.
    pub(super) fn transfer<'a>(
        &'a self,
        data_type: Option<&str>,
        targets: &'a [Target],
    ) -> Result<Transfer<'a>> {
        let recast = self.conversion(data_type)?.map(Conversion::shared);
        Ok(Transfer { layout: &self.layout, options: self.options(), recast, targets })
    }

    /// The bytes of one item in such a request.
    pub fn request_item_size(&self, data_type: Option<&str>) -> Result<usize> {
        Ok(self.conversion(data_type)?.map_or(self.options.item_size, |to| to.item_size()))
    }

    pub(super) fn conversion(&self, data_type: Option<&str>) -> Result<Option<Conversion>> {
        let conversion = match data_type {
            _ if self.varying.is_some() => Err(error!(
                InvalidArgument,
                "the array holds strings of varying length: use read_strings and write_strings"
            )),
            Some(given) => Conversion::new(&self.data_type, &self.options, given),
            None => Ok(None),
        };
        conversion.map_err(|error| self.locate(error))
    }

    /// Refuses a write that could not be finished, before it begins.
    pub(super) fn check_writable(&self) -> Result<()> {
        self.store.check_writable()?;
        self.chains.iter().try_for_each(Chain::check_encodable).map_err(|error| self.locate(error))
    }

    /// The threads for a call that wants so many `requests` in flight.
    pub(super) fn staffing(&self, requests: usize) -> Staffing {
        if !self.store.profile().is_thread_safe || !self.chains.iter().all(Chain::is_thread_safe) {
            return Staffing::ALONE;
        }
        let computing = self.store.thread_count();
        Staffing { computing, in_all: computing.max(requests) }
    }

    /// About how long it takes to decode so many bytes, or to copy them if there are no codecs.
    pub(super) fn time_for(&self, bytes: u64) -> Duration {
        let has_codecs = self.layout.has_codecs(self.layout.shard_levels());
        let time = Duration::from_nanos(if has_codecs { bytes } else { bytes / 8 });
        // A user's codec may be slow on however few bytes.
        if self.chains.iter().any(Chain::has_host) {
            time.max(Duration::from_millis(1))
        } else {
            time
        }
    }

    /// The key in the store of an object of the array.
    pub(super) fn key(&self, relative: String) -> String {
        if self.path.is_empty() { relative } else { key::join(&self.path, &relative) }
    }

    /// Names the array in an error.
    pub fn locate(&self, error: Error) -> Error {
        self.store.locate(&self.path, error)
    }

    /// Names one of the array's objects in an error, in place of the relative key that a transfer names.
    #[cold]
    pub(super) fn blame(&self, key: &str, mut error: Error) -> Error {
        let relative = key[self.path.len()..].trim_start_matches('/');
        if let Some(message) = error.message_mut()
            && let Some(rest) = message.strip_prefix(relative).and_then(|m| m.strip_prefix(": "))
        {
            *message = rest.into();
        }
        self.store.locate(key, error)
    }
}
