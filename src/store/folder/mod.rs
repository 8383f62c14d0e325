//! A store with a file for each object. [`lock`] describes how files are replaced.

mod clear;
mod lock;
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;
mod temporary;

use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

pub(super) use lock::FileLock;
pub(super) use temporary::{StagedFile, temporary_file};

use super::Profile;
use super::backend::{Stamp, Version};
use super::key::RESERVED;
use crate::error::{Error, Result, error};
use crate::kernel::memory;

pub(super) struct Folder {
    /// It is absolute, so that a change of the working directory does not move the store.
    root: PathBuf,
}

impl Folder {
    pub fn new(location: &Path) -> Result<Self> {
        Ok(Self { root: std::path::absolute(location).map_err(Error::io)? })
    }

    /// A fetch of this size is still in the processor's cache when it is decoded, and a system call
    /// costs about as much as copying the gap.
    pub fn profile() -> Profile {
        Profile {
            is_writable: true,
            has_versions: true,
            latency: Duration::from_micros(3),
            max_gap: 16 << 10,
            max_fetch: 256 << 10,
            ..Profile::default()
        }
    }

    pub fn path(&self, key: &str) -> Result<PathBuf> {
        if key.contains(system::SEPARATORS) {
            return Err(error!(InvalidArgument, "a name in a folder cannot hold \\ or : here"));
        }
        Ok(self.root.join(key))
    }

    /// Gives `None` if there is no such file.
    pub fn open(&self, key: &str) -> Result<Option<(File, Stamp)>> {
        let path = self.path(key)?;
        let file = match system::open_to_read(&path) {
            Ok(file) => file,
            // A link to nothing is a file that cannot be read, as when git-annex has not fetched it.
            Err(cause) if is_absent(key, &cause) && !path.is_symlink() => return Ok(None),
            Err(cause) => return Err(error!(Io, "cannot open it: {cause}")),
        };
        match file.metadata().map_err(Error::io)? {
            facts if facts.is_dir() => Err(error!(Io, "cannot read it: it is a folder")),
            facts => Ok(Some((file, stamp(&facts)))),
        }
    }

    /// The stamp of a file, without opening it.
    pub fn stamp(&self, key: &str) -> Option<Stamp> {
        fs::metadata(self.path(key).ok()?).ok().map(|facts| stamp(&facts))
    }

    /// Whether there is neither a file for the key, nor a lock file.
    pub fn lacks(&self, key: &str) -> bool {
        let lacks = |path: &Path| fs::symlink_metadata(path).is_err_and(|cause| is_missing(&cause));
        self.path(key).is_ok_and(|path| lacks(&lock::path_for(&path)) && lacks(&path))
    }

    /// The keys directly in a folder, and its folders with a `/` at their end.
    pub fn list(&self, prefix: &str) -> Result<Vec<String>> {
        let (mut keys, refusal) = (Vec::new(), |cause| error!(Io, "cannot list it: {cause}"));
        let folder = self.path(prefix.trim_end_matches('/'))?;
        let entries = match fs::read_dir(&folder) {
            // On Windows, the error for listing a file may only say that the name is invalid.
            Err(cause) if is_missing(&cause) || folder.is_file() => return Ok(keys),
            entries => entries.map_err(refusal)?,
        };
        for entry in entries {
            let entry = entry.map_err(refusal)?;
            // A name that is not Unicode cannot be a key.
            let name = entry.file_name();
            let Some(name) = name.to_str().filter(|name| !name.starts_with(RESERVED)) else {
                continue;
            };
            let kind = entry.file_type().map_err(refusal)?;
            let is_folder = kind.is_dir() || kind.is_symlink() && entry.path().is_dir();
            memory::push(&mut keys, [prefix, name, if is_folder { "/" } else { "" }].concat())?;
        }
        Ok(keys)
    }
}

/// A path that leads through a file is no array or group. Inside an array it is damage, and not a chunk of
/// fill values.
fn is_absent(key: &str, cause: &io::Error) -> bool {
    let name = key.rsplit('/').next().unwrap_or(key);
    let is_metadata = name == "zarr.json" || name.starts_with(".z");
    cause.kind() == ErrorKind::NotFound || is_metadata && is_missing(cause)
}

fn is_missing(cause: &io::Error) -> bool {
    matches!(cause.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
}

/// Fills `out` from an offset in a file. Threads may do so at once.
pub(crate) fn read_at(file: &File, offset: u64, out: &mut [u8]) -> Result<()> {
    system::read_at(file, offset, out).map_err(|cause| error!(Io, "cannot read it: {cause}"))
}

fn stamp(facts: &Metadata) -> Stamp {
    let (number, changed_at) = system::number_and_time(facts);
    // A second change within one tick of the file system's clock would leave the time as it is. FAT
    // ticks every two seconds, and a clock that gives fractions ticks every few milliseconds.
    let tick = Duration::from_millis(if changed_at.subsec_nanos() == 0 { 2050 } else { 250 });
    let is_settled = SystemTime::UNIX_EPOCH.elapsed().is_ok_and(|now| now > changed_at + tick);
    let mut version = Version::from_slice(&number.to_ne_bytes());
    version.extend_from_slice(&changed_at.as_nanos().to_ne_bytes());
    Stamp { size: Some(facts.len()), version, is_settled }
}
