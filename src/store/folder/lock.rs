//! How a file is replaced, so that no write is lost and none is seen half done.
//!
//! To replace `c/0`, a writer takes these steps:
//!
//! 1. It opens `c/.zarrplan-lock.0`, making it if need be, and locks it. This one file is both the
//!    lock and the new object. The system drops the lock when the process dies.
//! 2. It checks that the name still belongs to the file that it locked, since the writer before it has
//!    renamed or removed its own. If not, it goes back to step 1.
//! 3. If the file is not empty, a writer was killed. It removes the file, and goes back to step 1.
//! 4. It gives the file the mode of `c/0`, reads what it needs of `c/0`, and writes the new bytes.
//! 5. It syncs the file, renames it to `c/0`, and syncs the folder. To delete the object it removes
//!    `c/0` instead. If it fails or deletes, it removes the lock file.
//! 6. It unlocks and closes the file.
//!
//! | A crash or a kill | Leaves |
//! |---|---|
//! | before the rename | the old object, and a lock file that the next writer of the key clears |
//! | between the rename and the sync of the folder | the new object, or after a power cut what the row above leaves |
//! | later | the new object |
//!
//! Readers take no lock. They keep one open file, whose bytes never change.

use std::fs::{self, File, Permissions};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::{Folder, RESERVED, StagedFile, is_missing, system};
use crate::call::Call;
use crate::error::{Error, Result, error};

/// The locked file that may become an object.
pub(in crate::store) struct FileLock {
    file: File,
    /// The file's path, until it is renamed.
    path: Option<PathBuf>,
    target: PathBuf,
    /// The old object's, where the lock file cannot have them yet because they forbid writing.
    read_only: Option<Permissions>,
    sync: bool,
    /// A forked child shares the lock with its parent, and must leave it alone.
    process: u32,
}

impl Folder {
    /// Steps 1 to 3. The lock is tried again and again, since a blocking wait cannot be cancelled.
    pub(in crate::store) fn lock(&self, key: &str, sync: bool, call: &Call) -> Result<FileLock> {
        let mut pause = Duration::from_micros(20);
        loop {
            if let Some(lock) = self.try_lock(key, sync)? {
                return Ok(lock);
            }
            call.sleep(pause)?;
            pause = Duration::from_millis(2).min(2 * pause);
        }
    }

    /// Gives `None` if another writer has the lock.
    pub(in crate::store) fn try_lock(&self, key: &str, sync: bool) -> Result<Option<FileLock>> {
        FileLock::take(self.path(key)?, sync)
            .map_err(|cause| error!(Io, "cannot write it: {cause}"))
    }
}

/// The lock file of an object's file.
pub(super) fn path_for(target: &Path) -> PathBuf {
    let name = target.file_name().unwrap_or_default().to_string_lossy();
    target.with_file_name([RESERVED, "lock.", &name].concat())
}

impl FileLock {
    fn take(target: PathBuf, sync: bool) -> io::Result<Option<Self>> {
        let (path, mut folders_made) = (path_for(&target), 0);
        let file = loop {
            match system::open_locked(&path) {
                Ok(None) => return Ok(None),
                Ok(Some((file, 0))) => break file,
                Ok(Some(_left_by_a_kill)) => fs::remove_file(&path)?,
                // A deletion that is just ending may remove the empty folder again.
                Err(cause) if cause.kind() == ErrorKind::NotFound && folders_made < 4 => {
                    make_folder(parent(&path), sync)?;
                    folders_made += 1;
                }
                Err(cause) => return Err(cause),
            }
        };
        let (path, process) = (Some(path), std::process::id());
        let mut lock = Self { file, path, target, read_only: None, sync, process };
        if let Ok(old) = fs::metadata(&lock.target) {
            lock.read_only = system::copy_mode(&old, &lock.file)?;
        }
        Ok(Some(lock))
    }

    /// Another handle to the file, to write the new bytes with.
    pub fn file(&self) -> Result<File> {
        self.file.try_clone().map_err(Error::io)
    }

    /// Step 5.
    pub fn commit(&mut self) -> Result<()> {
        let mut steps = || {
            if self.sync {
                self.file.sync_all()?;
            }
            self.path.iter().try_for_each(|path| system::rename(path, &self.target))?;
            self.path = None;
            self.read_only.take().map_or(Ok(()), |mode| self.file.set_permissions(mode))?;
            self.sync_folder()
        };
        steps().map_err(|cause| error!(Io, "cannot replace it: {cause}"))
    }

    /// Step 5 for new bytes that are in a file of their own. The lock file is then only a lock.
    pub fn commit_staged(&self, staged: StagedFile, file: &File) -> Result<()> {
        let steps = || {
            if let Ok(old) = fs::metadata(&self.target) {
                system::copy_mode(&old, file)?.map_or(Ok(()), |mode| file.set_permissions(mode))?;
            }
            if self.sync {
                file.sync_all()?;
            }
            system::rename(staged.path(), &self.target).and_then(|()| self.sync_folder())
        };
        steps().map_err(|cause| error!(Io, "cannot replace it: {cause}"))
    }

    pub fn delete(&self) -> Result<()> {
        match fs::remove_file(&self.target) {
            Err(cause) if is_missing(&cause) => Ok(()),
            removed => (removed.and_then(|()| self.sync_folder()))
                .map_err(|cause| error!(Io, "cannot delete it: {cause}")),
        }
    }

    fn sync_folder(&self) -> io::Result<()> {
        if self.sync { system::sync_folder(parent(&self.target)) } else { Ok(()) }
    }
}

impl Drop for FileLock {
    fn drop(&mut self) {
        if self.process == std::process::id() {
            // A lock file that stays is cleared by the next writer.
            let _ = self.path.as_ref().map(fs::remove_file);
            // Closing would not be enough while a forked child has the file open.
            let _ = self.file.unlock();
        }
    }
}

fn parent(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

/// Makes a folder and those above it. With `sync`, each one's entry is on the disk afterwards.
fn make_folder(folder: &Path, sync: bool) -> io::Result<()> {
    let missing = folder.ancestors().take_while(|each| sync && !each.exists()).count();
    fs::create_dir_all(folder)?;
    folder.ancestors().skip(1).take(missing).try_for_each(system::sync_folder)
}
