//! A host's other static library, which brings Rust's runtime a second time.

/// Unwinds, which needs that runtime whole, and says whether it caught itself.
#[no_mangle]
pub extern "C" fn rival_unwinds() -> bool {
    std::panic::catch_unwind(|| std::panic::resume_unwind(Box::new(()))).is_err()
}
