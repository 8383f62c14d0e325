//! Emptying a folder without following its links.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use super::{Folder, is_missing, lock, system};
use crate::call::Call;
use crate::error::{Result, error};

impl Folder {
    /// The store's own folder never counts as a link.
    pub(in crate::store) fn is_link(&self, path: &str) -> bool {
        !path.is_empty() && self.path(path).is_ok_and(|path| path.is_symlink())
    }

    pub(in crate::store) fn check_inside(&self, path: &str) -> Result<()> {
        let parent = self.path(path.rsplit_once('/').map_or("", |(parent, _)| parent))?;
        match (parent.canonicalize(), self.root.canonicalize()) {
            (Ok(parent), Ok(root)) if !parent.starts_with(&root) => Err(error!(
                InvalidArgument,
                "a link above it leads out of the store, to {}",
                parent.display()
            )),
            _ => Ok(()),
        }
    }

    /// See [`Store::clear`](crate::Store::clear).
    pub(in crate::store) fn clear(
        &self,
        path: &str,
        spared: &[&str],
        sync: bool,
        call: &Call,
    ) -> Result<()> {
        let mut folder = self.path(path)?;
        if self.is_link(path) {
            done(remove_file(&folder), &folder)?;
            folder.pop();
        } else {
            let spared = spared.iter().map(|name| folder.join(name));
            let spared: Vec<_> = spared.flat_map(|path| [lock::path_for(&path), path]).collect();
            empty(&folder, &spared, call)?;
        }
        if sync { done(system::sync_folder(&folder), &folder).map(drop) } else { Ok(()) }
    }
}

fn empty(folder: &Path, spared: &[PathBuf], call: &Call) -> Result<()> {
    for entry in done(fs::read_dir(folder), folder)?.into_iter().flatten() {
        call.check()?;
        let Some(entry) = done(entry, folder)? else { continue };
        let path = entry.path();
        if done(entry.file_type(), &path)?.is_some_and(|kind| kind.is_dir()) {
            empty(&path, &[], call)?;
            done(fs::remove_dir(&path), &path)?;
        } else if !spared.contains(&path) {
            done(remove_file(&path), &path)?;
        }
    }
    Ok(())
}

/// Windows removes a link to a folder as it does a folder.
fn remove_file(path: &Path) -> io::Result<()> {
    fs::remove_file(path).or_else(|cause| fs::remove_dir(path).map_err(|_| cause))
}

/// What is gone already is no failure.
fn done<T>(outcome: io::Result<T>, path: &Path) -> Result<Option<T>> {
    match outcome {
        Ok(value) => Ok(Some(value)),
        Err(cause) if is_missing(&cause) => Ok(None),
        Err(cause) => Err(error!(Io, "cannot delete {}: {cause}", path.display())),
    }
}
