//! Locks by key, for stores that have no locks of their own. They order the threads of one process.

use std::collections::HashMap;
use std::sync::{Arc, Condvar, Mutex};

use crate::call::{Call, lock};
use crate::error::Result;

/// Only keys that are in use have an entry, so a wait never involves another object.
#[derive(Default)]
pub(super) struct Turns {
    users: Mutex<HashMap<String, Users>>,
    changed: Condvar,
}

#[derive(Default, PartialEq)]
struct Users {
    readers: usize,
    /// The one that has its turn, and those that wait. New readers wait for them all, so that a steady
    /// stream of reads cannot keep a writer out.
    writers: usize,
    is_being_written: bool,
}

#[derive(Clone, Copy)]
enum Role {
    Reader,
    WaitingWriter,
    Writer,
}

/// It ends when it is dropped.
pub(super) struct Turn {
    turns: Arc<Turns>,
    key: String,
    role: Role,
}

impl Turns {
    /// A turn that is shared with other readers.
    pub fn read(self: &Arc<Self>, key: &str, call: &Call) -> Result<Turn> {
        self.wait_until(key, call, |users| (users.writers == 0).then(|| users.readers += 1))?;
        Ok(Turn { turns: self.clone(), key: key.into(), role: Role::Reader })
    }

    pub fn write(self: &Arc<Self>, key: &str, call: &Call) -> Result<Turn> {
        lock(&self.users).entry(key.into()).or_default().writers += 1;
        let mut turn = Turn { turns: self.clone(), key: key.into(), role: Role::WaitingWriter };
        self.wait_until(key, call, |users| {
            (users.readers == 0 && !users.is_being_written).then(|| users.is_being_written = true)
        })?;
        turn.role = Role::Writer;
        Ok(turn)
    }

    /// [`Self::write`], unless anyone else is using the key.
    pub fn try_write(self: &Arc<Self>, key: &str) -> Option<Turn> {
        let mut all = lock(&self.users);
        let writer = Users { readers: 0, writers: 1, is_being_written: true };
        (!all.contains_key(key)).then(|| {
            all.insert(key.into(), writer);
            Turn { turns: self.clone(), key: key.into(), role: Role::Writer }
        })
    }

    fn wait_until(
        &self,
        key: &str,
        call: &Call,
        enter: impl Fn(&mut Users) -> Option<()>,
    ) -> Result<()> {
        call.wait_for((&self.users, &self.changed), |all| enter(all.entry(key.into()).or_default()))
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        let mut all = lock(&self.turns.users);
        let Some(users) = all.get_mut(&self.key) else { return };
        match self.role {
            Role::Reader => users.readers -= 1,
            Role::WaitingWriter => users.writers -= 1,
            Role::Writer => (users.writers, users.is_being_written) = (users.writers - 1, false),
        }
        if *users == Users::default() {
            all.remove(&self.key);
        }
        self.turns.changed.notify_all();
    }
}
