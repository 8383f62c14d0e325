//! The one guard around every export that can fail: no panic passes it, and none is printed.

use std::any::Any;
use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe, PanicHookInfo};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use super::pointers::output;
use super::status::{ZARRPLAN_ERROR_INTERNAL, ZARRPLAN_OK, zarrplan_error, zarrplan_status};
use crate::{Error, Result};

/// Runs `call`, and reports its error or its panic.
#[inline(always)]
pub(super) unsafe fn guard(
    error: *mut zarrplan_error,
    call: impl FnOnce() -> Result<()>,
) -> zarrplan_status {
    if !HOOKED.load(Ordering::Relaxed) {
        install_hook();
    }
    // Looked up once, and apart from the call, so that the call is inlined with its arguments.
    let guarded = &*GUARDED.with(std::ptr::from_ref);
    let was_guarded = guarded.replace(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(|| call().map_err(|e| report(error, e))));
    guarded.set(was_guarded);
    match outcome {
        Ok(Ok(())) => ZARRPLAN_OK,
        Ok(Err(status)) => status,
        Err(payload) => report_panic(error, payload),
    }
}

/// [`guard`] for a call that makes a handle.
#[inline(always)]
pub(super) unsafe fn create<H>(
    out: *mut *mut H,
    error: *mut zarrplan_error,
    make: impl FnOnce() -> Result<H>,
) -> zarrplan_status {
    guard(error, || {
        let out = output("out", out)?.write(std::ptr::null_mut());
        *out = Box::into_raw(Box::write(Box::new_uninit(), make()?));
        Ok(())
    })
}

/// [`guard`] for a call that makes two handles, or none.
pub(super) unsafe fn create_pair<H>(
    outs: [*mut *mut H; 2],
    error: *mut zarrplan_error,
    make: impl FnOnce() -> Result<Option<[H; 2]>>,
) -> zarrplan_status {
    guard(error, || {
        let [first, second] = outs.map(|out| Ok(output("out", out)?.write(std::ptr::null_mut())));
        let (first, second) = (first?, second?);
        if let Some(handles) = make()? {
            [*first, *second] = handles.map(|handle| Box::into_raw(Box::new(handle)));
        }
        Ok(())
    })
}

#[cold]
#[inline(never)]
unsafe fn report(out: *mut zarrplan_error, error: Error) -> zarrplan_status {
    deliver(out, error.into())
}

#[cold]
#[inline(never)]
unsafe fn report_panic(out: *mut zarrplan_error, payload: Box<dyn Any + Send>) -> zarrplan_status {
    let text = payload.downcast_ref::<String>().map(String::as_str);
    let text = text.or_else(|| payload.downcast_ref::<&str>().copied()).unwrap_or("a panic");
    deliver(
        out,
        zarrplan_error::new(ZARRPLAN_ERROR_INTERNAL, &format!("a bug in zarrplan: {text}")),
    )
}

unsafe fn deliver(out: *mut zarrplan_error, report: zarrplan_error) -> zarrplan_status {
    let status = report.status;
    if !out.is_null() {
        out.write_unaligned(report);
    }
    status
}

type Hook = Box<dyn Fn(&PanicHookInfo<'_>) + Send + Sync>;

// Rust prints a panic before it unwinds, and only a process-wide hook can stop that. Ours is set
// once and passes on every panic from outside a guard, for a host that shares this copy of std.
static HOOKED: AtomicBool = AtomicBool::new(false);
static EARLIER_HOOK: OnceLock<Hook> = OnceLock::new();
thread_local! {
    static GUARDED: Cell<bool> = const { Cell::new(false) };
}

/// No thread waits for another here, so a fork cannot leave the child waiting.
#[cold]
fn install_hook() {
    if std::thread::panicking() || HOOKED.swap(true, Ordering::Relaxed) {
        return;
    }
    EARLIER_HOOK.get_or_init(panic::take_hook);
    panic::set_hook(Box::new(|info| {
        // A panic on one of our own threads is passed to the thread that called us.
        #[cfg(feature = "arrays")]
        if std::thread::current().name() == Some(crate::array::THREAD_NAME) {
            return;
        }
        if let Some(earlier) = EARLIER_HOOK.get().filter(|_| !GUARDED.get()) {
            earlier(info);
        }
    }));
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    use super::*;

    /// The test runs itself in a child, whose output the harness does not capture.
    #[test]
    fn a_panic_is_internal_and_silent() {
        if std::env::var_os("ZARRPLAN_PANICKING_CHILD").is_some() {
            let (mut error, mut handle) =
                (zarrplan_error::new(0, ""), std::ptr::dangling_mut::<u8>());
            // SAFETY: both outputs are locals.
            let status = unsafe { create(&mut handle, &mut error, || panic!("forced inside")) };
            assert_eq!((status, error.status), (ZARRPLAN_ERROR_INTERNAL, ZARRPLAN_ERROR_INTERNAL));
            assert!(handle.is_null());
            let message = error.message.map(|byte| byte as u8);
            assert!(message.starts_with(b"a bug in zarrplan: forced inside\0"));
            assert!(panic::catch_unwind(|| panic!("the host's own")).is_err());
            return;
        }
        let child = Command::new(std::env::current_exe().unwrap())
            .args(["a_panic_is_internal_and_silent", "--nocapture"])
            .env("ZARRPLAN_PANICKING_CHILD", "1")
            .output()
            .unwrap();
        let printed = String::from_utf8([child.stdout, child.stderr].concat()).unwrap();
        assert!(child.status.success(), "{printed}");
        assert!(
            !printed.contains("forced inside") && printed.contains("the host's own"),
            "{printed}"
        );
    }
}
