//! Our threads, the caller's, progress and cancelling.

use std::collections::HashSet;
use std::ops::ControlFlow;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Barrier, Mutex, mpsc};
use std::thread;

use zarrplan::ndarray::arr0;
use zarrplan::{Array, Error, Store};

use crate::fixture::*;

fn eight_chunks(store: &Store, threads: usize) -> Array {
    let array =
        put_integers(&with(store, |settings| settings.threads = threads), "", &[16], &[2], BYTES);
    array.write(&counting(&[16])).unwrap();
    array
}

#[test]
fn handles_that_write_different_cells_of_one_object_lose_none() {
    let directory = tempfile::tempdir().unwrap();
    let (memory, spy) = (Store::memory(), Spy::new(false).store());
    let stores: [&(dyn Fn() -> Store + Sync); 3] =
        [&|| folder(directory.path()), &|| memory.clone(), &|| spy.clone()];
    for (store, codecs) in
        stores.iter().flat_map(|s| [(s, BYTES.into()), (s, sharding(&[4], BYTES, "end"))])
    {
        store().delete("c/0").unwrap();
        let array = put_integers(&store(), "", &[120], &[120], &codecs);
        thread::scope(|scope| {
            for first in 0..4 {
                scope.spawn(move || {
                    let own = Array::open_in(&store(), "").unwrap();
                    for at in (first..120).step_by(4) {
                        let cell = own.select_text(&at.to_string()).unwrap();
                        cell.write(&arr0(at)).unwrap();
                        assert_eq!(cell.read::<i32>().unwrap()[[]], at);
                    }
                });
            }
        });
        assert_eq!(array.read::<i32>().unwrap(), counting(&[120]));
    }
    assert!(!has_temporary_files(directory.path()));
}

#[test]
fn as_many_requests_are_in_flight_as_the_threads_or_the_store_allow() {
    for (threads, requests) in [(4, 1), (1, 8)] {
        let mut spy = Spy::new(true);
        spy.profile.requests = requests;
        let (array, seen) =
            (eight_chunks(&spy.store(), threads), Arc::new(Mutex::new(HashSet::new())));
        let (barrier, threads_seen) = (Barrier::new(threads.max(requests)), seen.clone());
        spy.before_each(move |_, _, _| {
            threads_seen.lock().unwrap().insert(thread::current().id());
            barrier.wait();
            Ok(())
        });
        assert_eq!(array.read::<i32>().unwrap(), counting(&[16]));
        assert_eq!(seen.lock().unwrap().len(), threads.max(requests));
    }
}

#[test]
fn a_store_that_is_not_thread_safe_and_a_monitor_stay_on_the_calling_thread() {
    let (mut spy, caller) = (Spy::new(true), thread::current().id());
    let reports = Arc::new(Mutex::new(Vec::new()));
    for is_thread_safe in [false, true] {
        spy.profile.is_thread_safe = is_thread_safe;
        spy.before_each(move |_, _, _| {
            assert!(is_thread_safe || thread::current().id() == caller);
            Ok(())
        });
        let list = reports.clone();
        let array = eight_chunks(&spy.store(), 4).with_monitor(move |done, total| {
            assert_eq!(thread::current().id(), caller);
            list.lock().unwrap().push((done, total));
            ControlFlow::Continue(())
        });
        array.read::<i32>().unwrap();
        let reports = std::mem::take(&mut *reports.lock().unwrap());
        assert!(
            reports.is_sorted() && reports[0] == (0, 8) && reports.last() == Some(&(8, 8)),
            "{reports:?}"
        );
    }
}

#[test]
fn a_wait_for_a_lock_can_be_cancelled_and_involves_no_other_object() {
    let spy = Spy::new(false);
    let array = eight_chunks(&spy.store(), 1);
    let cell = |at: &str| array.select_text(at).unwrap();
    let ((entered, has_entered), gate) = (mpsc::channel(), Arc::new(Barrier::new(2)));
    let held = gate.clone();
    spy.before_each(move |verb, key, _| {
        if (verb, key) == ("put", "c/0") {
            entered.send(()).unwrap();
            held.wait();
        }
        Ok(())
    });
    thread::scope(|scope| {
        scope.spawn(|| cell("0").write(&arr0(50)).unwrap());
        has_entered.recv().unwrap();
        cell("2").write(&arr0(52)).unwrap();
        let reports = AtomicUsize::new(0);
        let impatient =
            cell("1").with_monitor(move |_, _| match reports.fetch_add(1, Ordering::Relaxed) % 4 {
                3 => ControlFlow::Break(()),
                _ => ControlFlow::Continue(()),
            });
        assert_eq!(impatient.write(&arr0(51)), Err(Error::Cancelled));
        assert_eq!(impatient.read::<i32>(), Err(Error::Cancelled));
        gate.wait();
    });
    assert_eq!(cell(":3").read::<i32>().unwrap().as_slice().unwrap(), [50, 1, 52]);
}

#[test]
fn the_first_error_stops_a_request_that_waits() {
    let spy = Spy::new(true);
    let array = eight_chunks(&spy.store(), 2);
    spy.before_each(|_, key, call| match key {
        "c/0" => loop {
            call.check()?;
            thread::yield_now();
        },
        _ => Err(Error::io("refused")),
    });
    assert_eq!(array.read::<i32>(), Err(Error::io("the spy/c/1: refused")));
}

#[test]
fn a_panic_on_one_of_our_threads_reaches_the_caller() {
    let (spy, caller, barrier) = (Spy::new(false), thread::current().id(), Barrier::new(2));
    let array = eight_chunks(&spy.store(), 2).select_text(":4").unwrap();
    spy.before_each(move |_, _, _| {
        barrier.wait();
        if thread::current().id() == caller {
            Ok(())
        } else {
            std::panic::resume_unwind(Box::new(42))
        }
    });
    let payload = catch_unwind(AssertUnwindSafe(|| array.read::<i32>())).unwrap_err();
    assert_eq!(payload.downcast_ref(), Some(&42));
    spy.before_each(|_, _, _| Ok(()));
    array.write(&counting(&[4])).unwrap();
}
