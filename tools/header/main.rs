//! `zarrplan-header VERSION FILE`, run in the repository's root, writes the C header of `src/ffi`.

mod sections;

use std::error::Error;

fn main() -> Result<(), Box<dyn Error>> {
    let [_, version, path] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: zarrplan-header VERSION FILE".into());
    };
    let parts = ["MAJOR", "MINOR", "PATCH"].iter().zip(version.split(['.', '-']));
    let parts: String =
        parts.map(|(part, number)| format!("\n#define ZARRPLAN_VERSION_{part} {number}")).collect();
    let mut config = cbindgen::Config::from_file("cbindgen.toml")?;
    let prologue = format!("{parts}\n#define ZARRPLAN_VERSION \"{version}\"");
    config.after_includes = Some(prologue.clone());
    let builder = cbindgen::Builder::new().with_config(config).with_src("src/ffi/mod.rs");
    let mut header = Vec::new();
    builder.generate()?.write(&mut header);
    std::fs::write(path, sections::regroup(&String::from_utf8(header)?, &prologue)?)?;
    Ok(())
}
