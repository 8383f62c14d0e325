//! What the folder store does in its own way on Windows.
//!
//! A lock there would also keep readers out of the renamed file. So the lock file is instead opened in
//! a mode that lets nobody else open it for writing, which makes opening and locking one step.

use std::fs::{self, File, Metadata, Permissions};
use std::io::{self, ErrorKind};
use std::os::windows::fs::{FileExt, OpenOptionsExt};
use std::path::Path;
use std::time::{Duration, SystemTime};

/// The characters besides `/` that a name cannot hold, since they could lead out of the store.
pub const SEPARATORS: &[char] = &['\\', ':'];

const FILE_SHARE_READ: u32 = 1;
const FILE_SHARE_DELETE: u32 = 4;
const FILE_FLAG_DELETE_ON_CLOSE: u32 = 0x0400_0000;
const ERROR_SHARING_VIOLATION: i32 = 32;

/// Access to a file is denied for a moment while it is being renamed or deleted, or a virus scanner has
/// it open. So a denial counts only when it has lasted for two seconds.
fn patiently<T>(mut attempt: impl FnMut() -> io::Result<T>) -> io::Result<T> {
    for _ in 0..400 {
        match attempt() {
            Err(cause) if cause.kind() == ErrorKind::PermissionDenied => {
                std::thread::sleep(Duration::from_millis(5));
            }
            outcome => return outcome,
        }
    }
    attempt()
}

pub fn open_to_read(path: &Path) -> io::Result<File> {
    patiently(|| File::open(path))
}

pub fn read_at(file: &File, mut offset: u64, mut out: &mut [u8]) -> io::Result<()> {
    while !out.is_empty() {
        match file.seek_read(out, offset)? {
            0 => return Err(ErrorKind::UnexpectedEof.into()),
            count => (offset, out) = (offset + count as u64, &mut out[count..]),
        }
    }
    Ok(())
}

/// The standard library does not give a file's number here, so its time of creation stands in.
pub fn number_and_time(facts: &Metadata) -> (u64, Duration) {
    let since_epoch = |time: io::Result<SystemTime>| {
        time.ok().and_then(|time| time.duration_since(SystemTime::UNIX_EPOCH).ok())
    };
    let created = since_epoch(facts.created()).unwrap_or_default();
    (created.as_nanos() as u64, since_epoch(facts.modified()).unwrap_or_default())
}

/// Opens or makes a file and locks it, unless another has. Gives its size too.
pub fn open_locked(path: &Path) -> io::Result<Option<(File, u64)>> {
    let mut options = File::options();
    options
        .write(true)
        .create(true)
        .truncate(false)
        .share_mode(FILE_SHARE_READ | FILE_SHARE_DELETE);
    match patiently(|| options.open(path)) {
        Ok(file) => file.metadata().map(|facts| Some((file, facts.len()))),
        Err(cause) if cause.raw_os_error() == Some(ERROR_SHARING_VIOLATION) => Ok(None),
        Err(cause) => Err(cause),
    }
}

/// A new file inherits its folder's access list, and a read-only one cannot be replaced at all.
pub fn copy_mode(_: &Metadata, _: &File) -> io::Result<Option<Permissions>> {
    Ok(None)
}

pub fn rename(from: &Path, to: &Path) -> io::Result<()> {
    patiently(|| fs::rename(from, to))
}

/// A folder cannot be synced here. NTFS journals its entries.
pub fn sync_folder(_: &Path) -> io::Result<()> {
    Ok(())
}

/// Makes a file that is gone when it is closed, even by a kill.
pub fn create_unnamed(path: &Path) -> io::Result<File> {
    let mut options = File::options();
    options
        .read(true)
        .write(true)
        .create_new(true)
        .custom_flags(FILE_FLAG_DELETE_ON_CLOSE)
        .open(path)
}

/// Makes a folder, unless it is there. It is as private as the one that it lies in.
pub fn create_private_folder(path: &Path) -> io::Result<()> {
    fs::create_dir_all(path)
}
