//! A host's store that gives no versions, and can stop changing as if its process were killed.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard};

use zarrplan::store::{Backend, Piece, Profile};
use zarrplan::transfer::FetchRange;
use zarrplan::{Call, Error, Result, Store};

#[derive(Clone, Default)]
pub struct Mortal(Arc<Mutex<State>>);

#[derive(Clone, Default)]
pub struct State {
    pub objects: BTreeMap<String, Vec<u8>>,
    pub changes_left: Option<usize>,
    pub cannot_list: bool,
    pub fetch_count: usize,
}

impl Mortal {
    pub fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap()
    }

    pub fn store(&self) -> Store {
        Store::new(self.clone())
    }

    fn change(&self, change: impl FnOnce(&mut BTreeMap<String, Vec<u8>>)) -> Result<()> {
        let state = &mut *self.state();
        if let Some(left) = &mut state.changes_left {
            *left = left.checked_sub(1).ok_or_else(|| Error::io("killed"))?;
        }
        change(&mut state.objects);
        Ok(())
    }

    /// Hands `check` a copy of the store for each point at which `work` can be killed.
    pub fn kill_everywhere(&self, work: impl Fn(&Store) -> Result<()>, check: impl Fn(&Store)) {
        for count in 0.. {
            let state = State { changes_left: Some(count), ..self.state().clone() };
            let copy = Self(Arc::new(Mutex::new(state)));
            if work(&copy.store()).is_ok() {
                return assert!(count > 2, "it ended after {count} changes");
            }
            assert_eq!(copy.state().changes_left.take(), Some(0));
            check(&copy.store());
        }
    }
}

impl Backend for Mortal {
    fn location(&self) -> &str {
        "mortal"
    }

    fn get(&self, key: &str, _: FetchRange, _: &Call) -> Result<Option<Piece>> {
        self.state().fetch_count += 1;
        Ok(self.state().objects.get(key).cloned().map(Piece::whole))
    }

    fn put(&self, key: &str, bytes: Vec<u8>, _: &Call) -> Result<()> {
        self.change(|objects| drop(objects.insert(key.into(), bytes)))
    }

    fn delete(&self, key: &str, _: &Call) -> Result<()> {
        self.change(|objects| drop(objects.remove(key)))
    }

    fn list(&self, _: &str, _: &Call) -> Result<Option<Vec<String>>> {
        let state = self.state();
        Ok((!state.cannot_list).then(|| state.objects.keys().cloned().collect()))
    }

    fn profile(&self) -> Profile {
        let mut profile = Profile::default();
        (profile.is_writable, profile.latency) = (true, std::time::Duration::ZERO);
        profile
    }
}
