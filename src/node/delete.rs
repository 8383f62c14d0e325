//! Deleting a node with all that is inside it.
//!
//! The metadata goes before the chunks, so a kill never leaves an array that reads as the fill value.
//! A marker is stored before that, and goes last. While it is there, no new node can take over the old
//! chunks, and deleting again finishes the work.

use super::consolidated::Copies;
use super::shape::{CLAIM, claim};
use super::{DOCUMENTS, Format, Node, ZMETADATA, list, split};
use crate::call::Call;
use crate::error::Result;
use crate::kernel::memory;
use crate::store::{Store, key};

pub(super) const MARKER: &str = key::DELETING;

impl Store {
    /// Deletes an array or a group, with everything inside it. A link is removed, and never followed.
    ///
    /// A path that is neither is `NotFound`, and is left as it is. It is `Exists` if an appender is at
    /// work inside. If the call is cut short, the node is whole or gone, and calling again finishes it.
    pub fn delete_node(&self, path: &str) -> Result<()> {
        let (path, call) = (&key::normalize(path)?, &self.call());
        self.check_writable()?;
        let is_link = self.is_link(path)?;
        let [v2, v3] =
            [Format::V2, Format::V3].map(|format| Copies::above(self, path, format, call));
        let (v2, v3) = (v2?, v3?);
        let mend = || v2.mend(call).and_then(|()| v3.mend(call));
        if Node::find(self, path, call)?.is_none()
            && self.fetch(key::join(path, MARKER), call)?.is_none()
        {
            // A copy may still name a node that was removed by other means.
            return if v2.have_it(call)? || v3.have_it(call)? {
                mend()
            } else {
                Err(list::missing("array or group", self, path, call))
            };
        }
        if is_link {
            self.clear(path, &[], call)?;
            return mend();
        }
        let documents = documents_under(self, path, call)?;
        // Its own claim is kept, so that a second deletion cannot run on into a node that is made next.
        let mut own_claim = None;
        for document in &documents {
            let (node, _) = split(document).unwrap_or_default();
            let _turn = self.replace(document.clone(), call)?;
            if node != path {
                claim(self, node)?;
            } else if own_claim.is_none() {
                own_claim = Some(claim(self, node)?);
            }
        }
        let own_claim = own_claim.map_or_else(|| claim(self, path), Ok)?;
        self.replace(key::join(path, MARKER), call)?.finish(Some(b""), call)?;
        documents.into_iter().try_for_each(|document| self.remove(document, call))?;
        mend()?;
        self.clear(path, &[MARKER, CLAIM], call)?;
        self.remove(key::join(path, MARKER), call)?;
        drop(own_claim);
        self.prune(path);
        Ok(())
    }
}

/// The keys that make a reader take a path for a node, at or below this one, from the top down.
fn documents_under(store: &Store, path: &str, call: &Call) -> Result<Vec<String>> {
    let mut documents = Vec::new();
    store.for_each_own_key(path, call, |key| match split(&key) {
        Some((_, name)) if DOCUMENTS.contains(&name) || name == ZMETADATA => {
            memory::push(&mut documents, key)
        }
        _ => Ok(()),
    })?;
    documents.sort_unstable_by_key(|key| (key.matches('/').count(), !key.ends_with(ZMETADATA)));
    Ok(documents)
}
