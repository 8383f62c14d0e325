//! Runs one of our tasks once and prints its allocations and its peak in bytes. This program's
//! `malloc`, `mmap` and their kin stand in front of glibc's, for the library that it loads too.

use std::ffi::{c_int, c_void};
use std::io;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;

use anyhow::{Context, Result, ensure};
use zarrplan_bench::ours::{Api, prepare};

static ALLOCATIONS: AtomicUsize = AtomicUsize::new(0);
static LIVE: AtomicUsize = AtomicUsize::new(0);
static PEAK: AtomicUsize = AtomicUsize::new(0);

fn main() -> Result<()> {
    let line = io::stdin().lines().next().context("no task on stdin")??;
    let (task, input) = serde_json::from_str(&line)?;
    let api = Api::load()?;
    let mut job = prepare(api, task, &input)?;

    let (allocations, live) = (ALLOCATIONS.load(SeqCst), LIVE.load(SeqCst));
    PEAK.store(live, SeqCst);
    job.run()?;
    let (allocations, peak) = (ALLOCATIONS.load(SeqCst) - allocations, PEAK.load(SeqCst) - live);
    ensure!(library_is_counted(), "the library's allocations bypass this program");
    println!("{allocations} {peak}");
    Ok(())
}

/// Whether the dynamic linker gives libraries this program's `malloc` and `mmap`.
fn library_is_counted() -> bool {
    let ours = [(c"malloc", malloc as *mut c_void), (c"mmap", mmap as *mut c_void)];
    // SAFETY: the names are terminated.
    ours.iter()
        .all(|(name, ours)| unsafe { libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr()) == *ours })
}

unsafe extern "C" {
    safe fn __libc_malloc(size: usize) -> *mut c_void;
    safe fn __libc_calloc(count: usize, size: usize) -> *mut c_void;
    safe fn __libc_memalign(alignment: usize, size: usize) -> *mut c_void;
    fn __libc_realloc(block: *mut c_void, size: usize) -> *mut c_void;
    fn __libc_free(block: *mut c_void);
}

/// Counts a block that glibc has just returned.
fn counted(block: *mut c_void) -> *mut c_void {
    // SAFETY: the block is glibc's, or null.
    count(unsafe { libc::malloc_usable_size(block) });
    block
}

fn count(size: usize) {
    ALLOCATIONS.fetch_add(1, SeqCst);
    PEAK.fetch_max(LIVE.fetch_add(size, SeqCst) + size, SeqCst);
}

/// The library maps its largest buffers itself. glibc's `malloc` does not come through here.
#[unsafe(no_mangle)]
unsafe extern "C" fn mmap(
    address: *mut c_void,
    size: usize,
    access: c_int,
    flags: c_int,
    file: c_int,
    offset: libc::off_t,
) -> *mut c_void {
    count(size);
    // SAFETY: the caller keeps the C contract.
    unsafe { libc::syscall(libc::SYS_mmap, address, size, access, flags, file, offset) as *mut _ }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn munmap(address: *mut c_void, size: usize) -> c_int {
    LIVE.fetch_sub(size, SeqCst);
    // SAFETY: the caller keeps the C contract.
    unsafe { libc::syscall(libc::SYS_munmap, address, size) as c_int }
}

#[unsafe(no_mangle)]
extern "C" fn malloc(size: usize) -> *mut c_void {
    counted(__libc_malloc(size))
}

#[unsafe(no_mangle)]
extern "C" fn calloc(count: usize, size: usize) -> *mut c_void {
    counted(__libc_calloc(count, size))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn posix_memalign(out: *mut *mut c_void, alignment: usize, size: usize) -> c_int {
    let block = counted(__libc_memalign(alignment, size));
    // SAFETY: the caller keeps the C contract.
    unsafe { out.write(block) };
    if block.is_null() { libc::ENOMEM } else { 0 }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn realloc(block: *mut c_void, size: usize) -> *mut c_void {
    // SAFETY: the caller keeps the C contract.
    unsafe {
        LIVE.fetch_sub(libc::malloc_usable_size(block), SeqCst);
        counted(__libc_realloc(block, size))
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn free(block: *mut c_void) {
    // SAFETY: the caller keeps the C contract.
    unsafe {
        LIVE.fetch_sub(libc::malloc_usable_size(block), SeqCst);
        __libc_free(block);
    }
}
