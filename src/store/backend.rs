//! What a store of the user's own implements. Memory, zip files and HTTP are built on it too.

use std::fmt;
use std::time::Duration;

use bytes::Bytes;

use crate::call::Call;
use crate::error::{Result, error};
use crate::transfer::FetchRange;

/// Keeps objects by key, such as `images/c/1/23`. [`Store::new`](super::Store::new) adds the locks,
/// the cache and the threads. The first two methods are enough for reading.
///
/// ```
/// use zarrplan::store::{Backend, Piece};
/// use zarrplan::{Array, Call, Result, Store, transfer::FetchRange};
///
/// struct Letters;
///
/// impl Backend for Letters {
///     fn location(&self) -> &str {
///         "the letters"
///     }
///
///     fn get(&self, key: &str, _: FetchRange, _: &Call) -> Result<Option<Piece>> {
///         Ok(match key {
///             ".zarray" => Some(Piece::whole(r#"{"zarr_format": 2, "shape": [4], "chunks": [2],
///                 "dtype": "|u1", "order": "C", "fill_value": 45}"#)),
///             "1" => Some(Piece::whole("cd")),
///             _ => None,
///         })
///     }
/// }
///
/// let array = Array::open_in(&Store::new(Letters), "")?;
/// assert_eq!(array.read::<u8>()?.as_slice().unwrap(), b"--cd");
/// # Ok::<(), zarrplan::Error>(())
/// ```
pub trait Backend: Send + Sync {
    /// What messages call the store.
    fn location(&self) -> &str;

    /// Gets a range of an object, or `None` if the object is not stored. It may give the whole object
    /// instead. Where the range passes the object's end, it gives what there is.
    fn get(&self, key: &str, range: FetchRange, call: &Call) -> Result<Option<Piece>>;

    /// Replaces an object, wholly or not at all. [`Profile::is_writable`] must be set for it.
    fn put(&self, key: &str, bytes: Vec<u8>, call: &Call) -> Result<()> {
        let _ = (key, bytes, call);
        Err(error!(Unsupported, "the store cannot put objects"))
    }

    /// Removes an object. It is no error if there is none.
    fn delete(&self, key: &str, call: &Call) -> Result<()> {
        let _ = (key, call);
        Err(error!(Unsupported, "the store cannot delete objects"))
    }

    /// The whole keys that start with `prefix`, which is empty or ends with `/`, or `None` if the
    /// store cannot list. The keys of a deeper folder may be given as that folder, ending with `/`.
    fn list(&self, prefix: &str, call: &Call) -> Result<Option<Vec<String>>> {
        let _ = (prefix, call);
        Ok(None)
    }

    /// What the store can do, and what a request costs. It is asked once.
    fn profile(&self) -> Profile {
        Profile::default()
    }
}

/// What a [`Backend`] can do, and what a request costs. The default suits a store that only reads,
/// across a network.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Profile {
    /// Whether it puts and deletes.
    pub is_writable: bool,
    /// Whether every piece has a [version](Piece::with_version). Otherwise nothing is cached, and the
    /// reads and writes of each object take turns.
    pub has_versions: bool,
    /// Whether any thread may call it. Otherwise calls stay on the calling thread.
    pub is_thread_safe: bool,
    /// How many requests to keep in flight, if that is more than the threads that compute.
    pub requests: usize,
    /// About how long a request takes, which decides whether threads are worth starting.
    pub latency: Duration,
    /// Byte ranges of one object that are no further apart are fetched as one.
    pub max_gap: u64,
    /// The size up to which fetches are merged.
    pub max_fetch: u64,
    /// Whether its objects stay as they were at its opening, so that cached parts need no confirming.
    pub(crate) is_snapshot: bool,
}

impl Default for Profile {
    fn default() -> Self {
        Self {
            is_writable: false,
            has_versions: false,
            is_thread_safe: true,
            requests: 1,
            latency: Duration::from_millis(10),
            max_gap: 1 << 20,
            max_fetch: 16 << 20,
            is_snapshot: false,
        }
    }
}

/// Some or all of an object's bytes, as a [`Backend`] gives them.
pub struct Piece {
    pub(crate) bytes: Bytes,
    pub(crate) is_whole: bool,
    pub(crate) stamp: Stamp,
}

impl Piece {
    /// The whole object, whatever range was asked for.
    pub fn whole(bytes: impl AsRef<[u8]> + Send + 'static) -> Self {
        Self::of_whole(Bytes::from_owner(bytes))
    }

    /// The range that was asked for. With the size of the whole object, a read notices more damage.
    pub fn range(bytes: impl AsRef<[u8]> + Send + 'static, object_size: Option<u64>) -> Self {
        let stamp = Stamp { size: object_size, ..Stamp::default() };
        Self { bytes: Bytes::from_owner(bytes), is_whole: false, stamp }
    }

    /// Adds bytes that change whenever the object does, such as an ETag.
    #[must_use]
    pub fn with_version(mut self, version: impl AsRef<[u8]>) -> Self {
        self.stamp.version = Version::from_slice(version.as_ref());
        self.stamp.is_settled = !self.stamp.version.is_empty();
        self
    }

    pub(crate) fn of_whole(bytes: Bytes) -> Self {
        let stamp = Stamp { size: Some(bytes.len() as u64), ..Stamp::default() };
        Self { bytes, is_whole: true, stamp }
    }
}

impl fmt::Debug for Piece {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Piece").field("size", &self.bytes.len()).finish_non_exhaustive()
    }
}

pub(crate) type Version = smallvec::SmallVec<[u8; 32]>;

/// What tells one state of a stored object from another.
#[derive(Clone, Debug, Default)]
pub(crate) struct Stamp {
    pub size: Option<u64>,
    /// It is empty if the store gives none.
    pub version: Version,
    /// Whether any later change would show in the version. That is not so for a file whose time is
    /// within a tick of the present.
    pub is_settled: bool,
}

impl Stamp {
    pub fn matches(&self, other: &Self) -> bool {
        self.version == other.version && self.size.zip(other.size).is_none_or(|(a, b)| a == b)
    }
}
