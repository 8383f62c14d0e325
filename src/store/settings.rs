//! The settings of a store handle.

/// How a [`Store`](super::Store) handle, and the arrays that are opened from it, go about their work.
///
/// ```
/// let mut settings = zarrplan::store::Settings::default();
/// settings.threads = 1;
/// let store = zarrplan::Store::memory().with_settings(settings);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Settings {
    /// The most threads that compute for one call, the caller's included. The default, 0, stands for
    /// the processors that the process may use.
    pub threads: usize,
    /// The bytes of shard indexes and decoded chunks to keep, for all the store's arrays together. The
    /// default is 64 MiB, and 0 keeps nothing.
    pub cache_size: usize,
    /// Whether a write to a folder waits for the disk, as it does by default.
    pub sync: bool,
    /// Promises that only this store and its copies change the objects, so that cached data need not be
    /// checked. It also lets a store without versions be cached.
    pub unchanging: bool,
    /// The bytes of the largest chunk, index or decoded shard. The default is 4 GiB.
    pub max_buffer: u64,
    /// Byte ranges of one object that are no further apart are fetched as one. By default the store
    /// chooses.
    pub max_gap: Option<u64>,
    /// The size up to which fetches are merged. By default the store chooses.
    pub max_fetch: Option<u64>,
    /// Whether a chunk that holds only the fill value is stored. By default it is left out.
    pub store_fill: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            threads: 0,
            cache_size: 64 << 20,
            sync: true,
            unchanging: false,
            max_buffer: 4 << 30,
            max_gap: None,
            max_fetch: None,
            store_fill: false,
        }
    }
}
