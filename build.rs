//! Names the shared library for the loader.

use std::env::var;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if !cfg!(feature = "capi") {
        return;
    }
    // The `-cdylib` form of the instruction would leak into crates that depend on this one.
    let major = env!("CARGO_PKG_VERSION_MAJOR");
    if var("CARGO_CFG_TARGET_VENDOR").is_ok_and(|vendor| vendor == "apple") {
        println!("cargo::rustc-link-arg=-Wl,-install_name,@rpath/libzarrplan.{major}.dylib");
    } else if var("CARGO_CFG_TARGET_FAMILY").is_ok_and(|family| family == "unix") {
        println!("cargo::rustc-link-arg=-Wl,-soname,libzarrplan.so.{major}");
    }
}
