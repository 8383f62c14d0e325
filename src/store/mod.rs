//! Where arrays are kept: a folder, memory, a zip file, a URL, or a [`Backend`] of your own.

mod backend;
mod cache;
mod clear;
mod draft;
mod folder;
#[cfg(feature = "http")]
mod http;
pub(crate) mod key;
mod keys;
mod memory;
mod object;
mod pool;
mod replacement;
mod settings;
mod turns;
mod zip;

use std::fmt;
use std::num::NonZero;
use std::ops::ControlFlow;
use std::path::Path;
use std::sync::{Arc, OnceLock};

pub use backend::{Backend, Piece, Profile};
pub(crate) use cache::{Cached, Found};
pub(crate) use object::{Access, Object};
pub(crate) use pool::{Buffer, Pool};
pub(crate) use replacement::{KeyLock, Replacement};
pub use settings::Settings;

use self::cache::Cache;
use self::folder::Folder;
use self::turns::Turns;
use self::zip::Zip;
use crate::call::{Call, Monitor};
use crate::codec::{Codec, HostCodec, HostCodecs};
use crate::error::{Error, Result, error};

/// A handle to a store of arrays and groups. Cloning is cheap, and threads may share it.
///
/// Handles that are made from one another share their locks and their cache, and each has its own
/// settings, codecs and monitor.
///
/// ```
/// let store = zarrplan::Store::memory();
/// store.put("notes/today", "rain")?;
/// assert_eq!(store.keys("")?, ["notes/today"]);
/// assert_eq!(store.get("notes/today")?.unwrap(), b"rain");
/// # Ok::<(), zarrplan::Error>(())
/// ```
#[derive(Clone)]
pub struct Store {
    shared: Arc<Shared>,
    turns: Arc<Turns>,
    settings: Settings,
    codecs: Arc<HostCodecs>,
    monitor: Option<Arc<Monitor>>,
}

struct Shared {
    medium: Medium,
    location: String,
    profile: Profile,
    cache: Cache,
    pool: Arc<Pool>,
    /// Counting them reads several files, so it waits until threads are wanted.
    processors: OnceLock<usize>,
}

/// A folder is no [`Backend`], since it can do more: it keeps files open, locks them against other
/// processes, and builds an object without holding it in memory.
enum Medium {
    Folder(Folder),
    Backend(Box<dyn Backend>),
}

impl Store {
    /// Opens a folder, which the first write makes if need be; a zip file; or an http or https URL.
    ///
    /// A path may lead into a zip file, as `data.zip/temperature` does. A URL's query string is sent for
    /// every key, and opening it makes no request. Zip files and URLs can only be read.
    pub fn open(location: impl AsRef<Path>) -> Result<Self> {
        let (path, text) = (location.as_ref(), location.as_ref().to_string_lossy());
        if text.is_empty() {
            return Err(error!(
                InvalidArgument,
                "the location is empty: \".\" is the current folder"
            ));
        }
        let is_scheme = |name: &&str| name.len() > 1 && name.chars().all(char::is_alphanumeric);
        let scheme = text.trim_start().split_once("://").map(|(scheme, _)| scheme);
        if let Some(scheme) = scheme.filter(is_scheme) {
            return Self::open_url(scheme, &text);
        }
        let location = text.trim_end_matches('/').into();
        Ok(match Zip::split(path) {
            Some((file, inside)) => Self::new(Zip::open(file, &inside, location)?),
            None => Self::of(Medium::Folder(Folder::new(path)?), location, Folder::profile()),
        })
    }

    #[cfg_attr(not(feature = "http"), expect(unused_variables))]
    fn open_url(scheme: &str, url: &str) -> Result<Self> {
        let remedy = match &*scheme.to_lowercase() {
            #[cfg(feature = "http")]
            "http" | "https" => return http::Http::new(url).map(Self::new),
            #[cfg(not(feature = "http"))]
            "http" | "https" => "this library was built without the feature `http` (ZARRPLAN_HTTP)",
            _ => "give a path or an https URL, or a store of your own",
        };
        Err(error!(Unsupported, "{scheme}:// is not supported: {remedy}"))
    }

    /// A new, empty store in memory.
    pub fn memory() -> Self {
        Self::new(memory::Memory::default())
    }

    /// A store of your own. Only the handles that are made from this one share its locks.
    pub fn new(backend: impl Backend + 'static) -> Self {
        let (location, profile) = (backend.location().into(), backend.profile());
        Self::of(Medium::Backend(Box::new(backend)), location, profile)
    }

    fn of(medium: Medium, location: String, profile: Profile) -> Self {
        let (turns, cache, pool, processors) = Default::default();
        let shared = Arc::new(Shared { medium, location, profile, cache, pool, processors });
        Self { shared, turns, settings: Settings::default(), codecs: Arc::default(), monitor: None }
    }

    /// What messages call the store. A URL is without its query string, which may hold a secret.
    pub fn location(&self) -> &str {
        &self.shared.location
    }

    /// This handle's settings.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// The same store with other settings.
    #[must_use]
    pub fn with_settings(&self, settings: Settings) -> Self {
        Self { settings, ..self.clone() }
    }

    /// The same store with a codec of your own, for the `name` that the metadata gives it. It overrides
    /// ours of that name.
    #[must_use]
    pub fn with_codec(&self, name: &str, codec: impl Codec + 'static) -> Self {
        self.with_host_codec(name, HostCodec { codec: Arc::new(codec), is_thread_safe: true })
    }

    /// The same store, as another way to the objects of `other`. They take turns, and keep their own caches.
    pub(crate) fn with_locks_of(&self, other: &Self) -> Self {
        Self { turns: other.turns.clone(), ..self.clone() }
    }

    pub(crate) fn with_host_codec(&self, name: &str, codec: HostCodec) -> Self {
        let mut store = self.clone();
        Arc::make_mut(&mut store.codecs).insert(name.into(), codec);
        store
    }

    /// The same store, whose calls and arrays report to `progress` as
    /// [`Array::with_monitor`](crate::Array::with_monitor) describes.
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

    pub(crate) fn monitor(&self) -> Option<Arc<Monitor>> {
        self.monitor.clone()
    }

    /// Begins a call that reports to this handle's monitor.
    pub(crate) fn call(&self) -> Call {
        Call::new(self.monitor(), self.max_buffer())
    }

    pub(crate) fn profile(&self) -> &Profile {
        &self.shared.profile
    }

    pub(crate) fn host_codecs(&self) -> &HostCodecs {
        &self.codecs
    }

    pub(crate) fn pool(&self) -> &Arc<Pool> {
        &self.shared.pool
    }

    /// The most threads that may compute for one call.
    pub(crate) fn thread_count(&self) -> usize {
        let count = || std::thread::available_parallelism().map_or(1, NonZero::get);
        match self.settings.threads {
            0 => *self.shared.processors.get_or_init(count),
            given => given,
        }
    }

    /// A file without a name, in the folder at `path` if this is a folder, and otherwise in the system's.
    pub(crate) fn temporary_file(&self, path: &str) -> Result<std::fs::File> {
        folder::temporary_file(&match &self.shared.medium {
            Medium::Folder(folder) => folder.path(path)?,
            Medium::Backend(_) => std::env::temp_dir(),
        })
    }

    pub(crate) fn is_folder(&self) -> bool {
        matches!(self.shared.medium, Medium::Folder(_))
    }

    /// Whether each write of an object waits for the disk.
    pub(crate) fn syncs(&self) -> bool {
        self.settings.sync && self.is_folder()
    }

    pub(crate) fn check_writable(&self) -> Result<()> {
        match self.profile().is_writable {
            true => Ok(()),
            false => Err(self.locate("", error!(Unsupported, "this store can only be read"))),
        }
    }

    pub(crate) fn max_buffer(&self) -> usize {
        self.settings.max_buffer.min(isize::MAX as u64) as usize
    }

    /// So many bytes of any value, for a chunk, an index or a shard.
    pub(crate) fn buffer(&self, size: u64, call: &Call) -> Result<Buffer> {
        self.shared.pool.buffer(call.check_size(size)?)
    }

    /// Whether a normal path here and one in another store lead to the same place.
    pub(crate) fn is_same_place(&self, path: &str, other: &Self, other_path: &str) -> bool {
        let real = |store: &Self, path: &str| match &store.shared.medium {
            Medium::Folder(folder) => folder.path(path).ok()?.canonicalize().ok(),
            Medium::Backend(_) => None,
        };
        Arc::ptr_eq(&self.turns, &other.turns) && path == other_path
            || real(self, path).is_some_and(|own| Some(own) == real(other, other_path))
    }

    /// Names the location and a key or a path in an error, unless it names the location already.
    #[cold]
    pub(crate) fn locate(&self, key: &str, mut error: Error) -> Error {
        let location = self.location();
        let rest = error.message_mut().and_then(|message| message.strip_prefix(location));
        match key {
            _ if rest.is_some_and(|rest| rest.starts_with([':', '/'])) => error,
            "" => error.at(location),
            _ => error.at(format_args!("{location}/{key}")),
        }
    }
}

impl fmt::Debug for Store {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Store").field("location", &self.location()).finish_non_exhaustive()
    }
}
