//! Deleting all that is under a path. In a folder a link is removed, and never followed.

use super::{Medium, Store, key};
use crate::call::Call;
use crate::error::Result;

impl Store {
    /// Whether a normal path is itself a link. One that a link above it leads out of the store is refused.
    pub(crate) fn is_link(&self, path: &str) -> Result<bool> {
        let Medium::Folder(folder) = &self.shared.medium else { return Ok(false) };
        folder.check_inside(path).map_err(|error| self.locate(path, error))?;
        Ok(folder.is_link(path))
    }

    /// [`Self::for_each_key`], less what lies behind a link.
    pub(crate) fn for_each_own_key(
        &self,
        path: &str,
        call: &Call,
        visit: impl FnMut(String) -> Result<()>,
    ) -> Result<()> {
        let enters = |prefix: &str| match &self.shared.medium {
            Medium::Folder(folder) => !folder.is_link(prefix.trim_end_matches('/')),
            Medium::Backend(_) => true,
        };
        self.walk(path, call, enters, visit)
    }

    /// Deletes everything under a normal path, but for the objects of these names there and their locks.
    /// If the path is a link, it deletes that.
    pub(crate) fn clear(&self, path: &str, spared: &[&str], call: &Call) -> Result<()> {
        let outcome = match &self.shared.medium {
            Medium::Folder(folder) => folder.clear(path, spared, self.settings().sync, call),
            Medium::Backend(_) => self.for_each_key(path, call, |key| {
                let is_spared = spared.iter().any(|name| key == key::join(path, name));
                if is_spared { Ok(()) } else { call.check().and_then(|()| self.remove(key, call)) }
            }),
        };
        self.shared.cache.forget_under(&key::join(path, ""));
        outcome.map_err(|error| self.locate(path, error))
    }

    /// Removes the folder at a normal path if it is empty, unless it is the store's own.
    pub(crate) fn prune(&self, path: &str) {
        if let (Medium::Folder(folder), false) = (&self.shared.medium, path.is_empty()) {
            // It fails if something new has come, which is then meant to stay.
            let _ = folder.path(path).map(std::fs::remove_dir);
        }
    }
}
