//! Names the shared library for the loader, and generates the C header into `OUT_DIR`.
//! `tests/header.rs` compares it with the committed one, and `make header` copies it there.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    #[cfg(feature = "capi")]
    {
        name_library();
        generate_header();
    }
}

#[cfg(feature = "capi")]
fn variable(name: &str) -> String {
    std::env::var(name).unwrap_or_else(|_| panic!("cargo sets {name}"))
}

/// The `-cdylib` form of the instruction would leak into crates that depend on this one.
#[cfg(feature = "capi")]
fn name_library() {
    let major = variable("CARGO_PKG_VERSION_MAJOR");
    if variable("CARGO_CFG_TARGET_VENDOR") == "apple" {
        println!("cargo::rustc-link-arg=-Wl,-install_name,@rpath/libzarrplan.{major}.dylib");
    } else if std::env::var("CARGO_CFG_TARGET_FAMILY").is_ok_and(|family| family == "unix") {
        println!("cargo::rustc-link-arg=-Wl,-soname,libzarrplan.so.{major}");
    }
}

#[cfg(feature = "capi")]
fn generate_header() {
    println!("cargo::rerun-if-changed=cbindgen.toml");
    println!("cargo::rerun-if-changed=src/ffi");
    let mut config = cbindgen::Config::from_file("cbindgen.toml").expect("cbindgen.toml is valid");
    let version = ["MAJOR", "MINOR", "PATCH"].map(|part| {
        let number = variable(&format!("CARGO_PKG_VERSION_{part}"));
        format!("\n#define ZARRPLAN_VERSION_{part} {number}")
    });
    let whole = variable("CARGO_PKG_VERSION");
    config.after_includes =
        Some(format!("{}\n#define ZARRPLAN_VERSION \"{whole}\"", version.concat()));
    let header = cbindgen::Builder::new().with_config(config).with_src("src/ffi/mod.rs").generate();
    let path = std::path::Path::new(&variable("OUT_DIR")).join("zarrplan.h");
    header.expect("src/ffi parses").write_to_file(path);
}
