//! Temporary files other than locks: the shards that an appender stages, and a copy's scratch file.

use std::fs::{self, File};
use std::hash::{BuildHasher, RandomState};
use std::path::{Path, PathBuf};

use super::{Folder, RESERVED, is_missing, system};
use crate::error::{Error, Result, error};

/// A new object that is not locked yet. An array's are all in one folder, so that its next appender can
/// clear what a killed one left.
pub(in crate::store) struct StagedFile(PathBuf);

impl StagedFile {
    pub fn path(&self) -> &Path {
        &self.0
    }

    pub fn open(&self) -> Result<File> {
        File::options().write(true).open(&self.0).map_err(Error::io)
    }
}

impl Folder {
    fn staging_folder(&self, path: &str) -> Result<PathBuf> {
        Ok(self.path(path)?.join([RESERVED, "staged"].concat()))
    }

    /// Makes the file for a key of the array at `path`.
    pub(in crate::store) fn stage(&self, path: &str, key: &str) -> Result<(StagedFile, File)> {
        let folder = self.staging_folder(path)?;
        let staged = StagedFile(folder.join(key[path.len()..].replace('/', ".")));
        let file = system::create_private_folder(&folder).and_then(|()| File::create(&staged.0));
        Ok((staged, file.map_err(|cause| error!(Io, "cannot stage it: {cause}"))?))
    }

    pub(in crate::store) fn clear_staged(&self, path: &str) -> Result<()> {
        match fs::remove_dir_all(self.staging_folder(path)?) {
            Err(cause) if !is_missing(&cause) => {
                Err(error!(Io, "cannot remove the shards that were staged: {cause}"))
            }
            _ => Ok(()),
        }
    }
}

/// A file in a folder that has no name there, so it is gone when it is closed.
pub(in crate::store) fn temporary_file(folder: &Path) -> Result<File> {
    let unique = RandomState::new().hash_one(std::process::id());
    let path = folder.join(format!("{RESERVED}scratch.{unique:016x}"));
    let file = fs::create_dir_all(folder).and_then(|()| system::create_unnamed(&path));
    file.map_err(|cause| {
        error!(Io, "cannot make a temporary file in {}: {cause}", folder.display())
    })
}
