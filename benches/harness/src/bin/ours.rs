//! The worker that times the library, with the allocator's defaults.

use std::alloc::{GlobalAlloc, Layout, System};
use std::ptr::null_mut;

use zarrplan_bench::ours::{Api, prepare};
use zarrplan_bench::worker::serve;

fn main() -> anyhow::Result<()> {
    let api = Api::load()?;
    serve(|task, input| prepare(api, task, input))
}

/// Maps this program's large blocks itself. Freeing one through glibc would raise the thresholds at
/// which `malloc` maps and trims, and so make the library faster than it is in another host.
struct Aside;

#[global_allocator]
static ASIDE: Aside = Aside;

/// glibc's first threshold, and how far into a page its mapped blocks start.
const LARGE: usize = 128 << 10;
const HEADER: usize = 16;

fn is_large(layout: Layout) -> bool {
    layout.size() + 2 * HEADER >= LARGE && layout.align() <= HEADER
}

// SAFETY: a block goes back the way that it came, since its layout decides both.
unsafe impl GlobalAlloc for Aside {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let (access, kind) =
            (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
        // SAFETY: the caller keeps the trait's contract, and the mapping is new.
        unsafe {
            if !is_large(layout) {
                return System.alloc(layout);
            }
            match libc::mmap(null_mut(), layout.size() + HEADER, access, kind, -1, 0) {
                libc::MAP_FAILED => null_mut(),
                pages => pages.cast::<u8>().add(HEADER),
            }
        }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the block is from `alloc`, with this layout.
        unsafe {
            if is_large(layout) {
                libc::munmap(block.sub(HEADER).cast(), layout.size() + HEADER);
            } else {
                System.dealloc(block, layout);
            }
        }
    }
}
