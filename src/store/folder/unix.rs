//! What the folder store does in its own way on Unix.

use std::fs::{self, File, Metadata, Permissions, TryLockError};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{DirBuilderExt, FileExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::Path;
use std::time::Duration;

/// The characters besides `/` that a name cannot hold.
pub const SEPARATORS: &[char] = &[];

pub fn open_to_read(path: &Path) -> io::Result<File> {
    File::open(path)
}

pub fn read_at(file: &File, offset: u64, out: &mut [u8]) -> io::Result<()> {
    file.read_exact_at(out, offset)
}

/// A file's number, and the time of its last change, which unlike its modification time cannot be set.
pub fn number_and_time(facts: &Metadata) -> (u64, Duration) {
    (facts.ino(), Duration::new(facts.ctime().max(0) as u64, facts.ctime_nsec() as u32))
}

/// Opens or makes a file and locks it, unless another has. Gives its size too.
pub fn open_locked(path: &Path) -> io::Result<Option<(File, u64)>> {
    loop {
        let file = File::options().write(true).create(true).truncate(false).open(path)?;
        match file.try_lock() {
            Err(TryLockError::WouldBlock) => return Ok(None),
            locked => locked?,
        }
        let own = file.metadata()?;
        match fs::symlink_metadata(path) {
            Ok(named) if (named.dev(), named.ino()) == (own.dev(), own.ino()) => {
                return Ok(Some((file, own.len())));
            }
            Ok(named) if named.is_symlink() => return Err(io::Error::other("the lock is a link")),
            Err(cause) if cause.kind() != ErrorKind::NotFound => return Err(cause),
            _ => {}
        }
    }
}

/// Gives a new file the mode and the group of an old one. Other writers must be able to open it, so a
/// mode that forbids that is returned, to be set after the rename.
pub fn copy_mode(old: &Metadata, new: &File) -> io::Result<Option<Permissions>> {
    let (own, writable) = (new.metadata()?, old.mode() | 0o200);
    if own.gid() != old.gid() {
        // A writer who is not in the group cannot give the file to it.
        let _ = std::os::unix::fs::fchown(new, None, Some(old.gid()));
    }
    if own.mode() != writable {
        new.set_permissions(Permissions::from_mode(writable))?;
    }
    Ok((old.mode() != writable).then(|| old.permissions()))
}

pub fn rename(from: &Path, to: &Path) -> io::Result<()> {
    fs::rename(from, to)
}

pub fn sync_folder(folder: &Path) -> io::Result<()> {
    match File::open(folder)?.sync_all() {
        // Some network file systems cannot sync a folder, and have no need to.
        Err(cause) if matches!(cause.kind(), ErrorKind::InvalidInput | ErrorKind::Unsupported) => {
            Ok(())
        }
        synced => synced,
    }
}

/// Makes a file that is gone when it is closed, even by a kill.
pub fn create_unnamed(path: &Path) -> io::Result<File> {
    let file = File::options().read(true).write(true).create_new(true).mode(0o600).open(path)?;
    fs::remove_file(path).map(|()| file)
}

/// Makes a folder that other users cannot look into, unless it is there.
pub fn create_private_folder(path: &Path) -> io::Result<()> {
    fs::DirBuilder::new().recursive(true).mode(0o700).create(path)
}
