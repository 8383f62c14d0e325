//! Builds each program in c_tests/ against the shared library, and runs it. The library is the debug
//! one, whose arithmetic is checked.
//!
//! With `ZARRPLAN_SHIPPED_LIBRARY` set to the path of a release library, the programs use that one,
//! do more work, and also run under valgrind, where that is installed, and under AddressSanitizer
//! with UndefinedBehaviorSanitizer.
//!
//! With `ZARRPLAN_EMULATED_PREFIX` set to an installation for another machine, `CC` builds them
//! against that, and `ZARRPLAN_EMULATOR` runs them.

#![cfg(all(feature = "capi", unix, not(cross)))]

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::{env, fs};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
const SKIPPED: i32 = 77;

macro_rules! programs {
    ($($name:ident)*) => {
        const PROGRAMS: &[&str] = &[$(stringify!($name)),*];
        $(#[test] fn $name() { test_program(stringify!($name)) })*
    };
}

programs! {
    address_space algebra allocations array_hosts arrays copy_bounds copy_refusals fork grids host_allocator lifetimes
    limits misuse misuse_members out_of_memory projections selectors shards stack structs tables
    threads transfer_memory transfers transforms
}

#[test]
fn every_program_is_run_and_every_function_has_a_test() {
    let mut sources = String::new();
    for entry in fs::read_dir(Path::new(ROOT).join("c_tests")).unwrap() {
        let path = entry.unwrap().path();
        if let Some(name) = path.file_name().unwrap().to_str().unwrap().strip_suffix(".c") {
            assert!(PROGRAMS.contains(&name), "add {name} to `programs!`");
            sources += &fs::read_to_string(&path).unwrap();
        }
    }
    for Function { name, .. } in exported_functions() {
        assert!(sources.contains(&format!("{name}(")), "no C test calls {name}");
    }
}

#[test]
fn the_released_abi_is_kept() {
    run_abi_script("check");
}

#[test]
fn the_abi_check_notices_each_kind_of_change() {
    // It edits text, which is the same whatever the library.
    if shipped_library().is_none() && emulated_prefix().is_none() {
        run_abi_script("selftest");
    }
}

fn run_abi_script(name: &str) {
    let script = Path::new(ROOT).join("tests/abi").join(name);
    run(Command::new(script).arg(library_directory()).env("CC", COMPILER.path()));
}

fn test_program(name: &str) {
    let shipped = shipped_library().is_some();
    let program = compile(name, "plain", &[]);
    if let Some(emulator) = env::var_os("ZARRPLAN_EMULATOR") {
        // qemu ignores a program's own cap on its address space.
        let cap = (name == "address_space").then_some(("QEMU_RESERVED_VA", "1G"));
        return run(Command::new(emulator).arg(&program).env("EFFORT", "brief").envs(cap));
    }
    run(Command::new(&program).env("EFFORT", if shipped { "thorough" } else { "usual" }));
    // The checkers need more address space than that one program leaves them.
    if !shipped || name == "address_space" {
        return;
    }
    if Command::new("valgrind").arg("--version").output().is_ok() {
        run(Command::new("valgrind")
            .args(["--quiet", "--error-exitcode=1", "--leak-check=full", "--fair-sched=yes"])
            // Rust keeps the main thread's handle through an interior pointer, which is "possibly lost".
            .arg("--errors-for-leak-kinds=definite,indirect")
            // Leaves the malloc of allocator.h in place.
            .args(["--soname-synonyms=somalloc=nouserintercepts", "--read-inline-info=no"])
            .arg(&program)
            .env("EFFORT", "brief"));
    }
    let flags = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all", "-DSANITIZED"];
    run(Command::new(compile(name, "sanitized", &flags)).env("EFFORT", "usual"));
}

fn compile(name: &str, variant: &str, flags: &[&str]) -> PathBuf {
    // MinGW would add the suffix, and it does no harm elsewhere.
    let program = STAGE.join(format!("{name}-{variant}.exe"));
    run(COMPILER
        .to_command()
        .args(["-std=c11", "-O1", "-g", "-D_DEFAULT_SOURCE", "-pthread"])
        .args(["-Wall", "-Wextra", "-Werror", "-pedantic"])
        .args(flags)
        .args([format!("-I{ROOT}/include"), format!("{ROOT}/c_tests/{name}.c")])
        .arg(format!("-I{}", STAGE.display()))
        .args(["-L", "-Wl,-rpath,"].map(|flag| format!("{flag}{}", library_directory().display())))
        .args(["-lzarrplan", "-o"])
        .arg(&program));
    program
}

fn run(command: &mut Command) {
    // Cargo's search path would win over the program's own, and may hold another build.
    let output = command.env_remove("LD_LIBRARY_PATH").output().unwrap();
    let printed = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    // The compiler's command holds the whole environment, which does not belong in a log.
    let words = Vec::from_iter([command.get_program()].into_iter().chain(command.get_args()));
    match output.status.code() {
        Some(0) => print!("{printed}"),
        Some(SKIPPED) => println!("skipped on this system: {words:?}"),
        _ => panic!("{words:?}: {}\n{printed}", output.status),
    }
}

fn shipped_library() -> Option<PathBuf> {
    let path = env::var_os("ZARRPLAN_SHIPPED_LIBRARY")?;
    Some(fs::canonicalize(path).expect("ZARRPLAN_SHIPPED_LIBRARY names a file"))
}

static COMPILER: LazyLock<cc::Tool> = LazyLock::new(|| {
    let host = Command::new("rustc").args(["--print", "host-tuple"]).output().unwrap().stdout;
    let host = str::from_utf8(&host).unwrap().trim();
    // The default flags are for this machine, and `CC` may be another's compiler.
    cc::Build::new()
        .host(host)
        .target(host)
        .no_default_flags(true)
        .opt_level(0)
        .debug(false)
        .cargo_metadata(false)
        .get_compiler()
});

fn emulated_prefix() -> Option<PathBuf> {
    env::var_os("ZARRPLAN_EMULATED_PREFIX").map(PathBuf::from)
}

fn library_directory() -> PathBuf {
    emulated_prefix().map_or_else(|| STAGE.clone(), |prefix| prefix.join("lib"))
}

/// A directory with the library under the linker's name and the loader's, and with `exports.h`.
static STAGE: LazyLock<PathBuf> = LazyLock::new(|| {
    let name = format!("{DLL_PREFIX}zarrplan{DLL_SUFFIX}");
    // The fresh library is beside this test, in deps/. The copy one level up may be stale.
    let (kind, library) = match shipped_library() {
        Some(library) => ("shipped", library),
        None => ("debug", env::current_exe().unwrap().with_file_name(&name)),
    };
    let parent = emulated_prefix().unwrap_or(env!("CARGO_TARGET_TMPDIR").into());
    let stage = parent.join(format!("c_tests-{kind}"));
    if stage.exists() {
        fs::remove_dir_all(&stage).unwrap();
    }
    fs::create_dir_all(&stage).unwrap();
    let major = env!("CARGO_PKG_VERSION_MAJOR");
    let loaded_as = if cfg!(target_vendor = "apple") {
        format!("libzarrplan.{major}.dylib")
    } else {
        format!("{name}.{major}")
    };
    for link in [name, loaded_as] {
        std::os::unix::fs::symlink(&library, stage.join(link)).unwrap();
    }
    fs::write(stage.join("exports.h"), exports_header()).unwrap();
    stage
});

struct Function {
    result: String,
    name: String,
    /// The type and the name of each.
    parameters: Vec<(String, String)>,
}

fn exported_functions() -> Vec<Function> {
    fn type_and_name(declaration: &str) -> (String, String) {
        let (kind, name) = declaration.split_at(declaration.rfind([' ', '*']).unwrap() + 1);
        (kind.trim().replace("struct ", ""), name.into())
    }
    let header = fs::read_to_string(Path::new(ROOT).join("include/zarrplan.h")).unwrap();
    let is_code = |line: &&str| !line.trim().starts_with(['/', '#']) && !line.starts_with("extern");
    let code = header.lines().filter(is_code).collect::<Vec<_>>().join(" ");
    let function = |(head, list): (&str, &str)| {
        let (result, name) = type_and_name(head);
        let list = list.trim_end_matches(')').split(',').filter(|&item| item != "void");
        Function { result, name, parameters: list.map(type_and_name).collect() }
    };
    // Callbacks are types and members, and not exports.
    let statements = code.split(';').filter(|statement| !statement.contains("(*"));
    statements.filter_map(|statement| statement.split_once('(')).map(function).collect()
}

/// For misuse.c: a description of each function, and a way to call it with an array of words.
fn exports_header() -> String {
    let (mut callers, mut table) = (String::new(), String::new());
    for Function { result, name, parameters } in exported_functions() {
        let (mut arguments, mut described) = (Vec::new(), String::new());
        for (i, (kind, name)) in parameters.iter().enumerate() {
            arguments.push(format!("({kind})words[{i}]"));
            described += &format!("{{{kind:?}, {name:?}}}, ");
        }
        let call = format!("{name}({})", arguments.join(", "));
        let value = if result == "void" { call + ", 0" } else { format!("(word){call}") };
        callers += &format!(
            "static word call_{name}(const word *words) {{ (void)words; return {value}; }}\n"
        );
        let count = parameters.len();
        table +=
            &format!("{{{name:?}, {result:?}, call_{name}, {count}, {{{described}{{0}}}}}},\n");
    }
    format!("{callers}static const struct function exports[] = {{\n{table}}};\n")
}
