# How to run cargo. Sets:
#   rust_target       the target triple
#   cargo_rustc       the command that builds a library, up to its own arguments
#   rustc_flags       what follows `--` in that command
#   c_flags           the arguments that make CMAKE_C_COMPILER build for that target
#   cargo_features    the arguments that choose zarrplan's features
#   cargo_output_dir  where that command leaves the library
#   profile_dir       the last part of that path
#   system_libraries  what a program that links the static library must also link

find_program(ZARRPLAN_CARGO cargo PATHS "$ENV{CARGO_HOME}/bin" "$ENV{HOME}/.cargo/bin"
             NO_CMAKE_FIND_ROOT_PATH DOC "The cargo that builds zarrplan")
set(ZARRPLAN_CARGO_PROFILE release CACHE STRING "The cargo profile: release or dev")
set(ZARRPLAN_CARGO_TARGET_DIR "${PROJECT_BINARY_DIR}/cargo" CACHE PATH "Where cargo builds")
set(ZARRPLAN_RUST_TARGET "" CACHE STRING "The Rust target triple; the C compiler's if empty")
option(ZARRPLAN_ARRAYS "Arrays in stores, with their codecs and threads" ON)
option(ZARRPLAN_HTTP "Stores behind http and https URLs, if ZARRPLAN_ARRAYS is on" ON)

# The defaults are not spelled out, or cargo would not share its build with `make library`.
set(cargo_features "")
if(NOT ZARRPLAN_ARRAYS)
  set(cargo_features --no-default-features --features capi)
elseif(NOT ZARRPLAN_HTTP)
  set(cargo_features --no-default-features --features capi,arrays)
endif()

execute_process(COMMAND "${ZARRPLAN_CARGO}" -vV WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
                OUTPUT_VARIABLE cargo_version)
if(NOT cargo_version MATCHES "host: ([^\r\n]+)")
  message(FATAL_ERROR "Building zarrplan needs a working cargo. Install Rust (https://rustup.rs), "
                      "or set ZARRPLAN_CARGO to its path. A binary tarball needs no Rust.")
endif()
set(rust_host "${CMAKE_MATCH_1}")

# The compiler is asked, with its flags: CC=i686-linux-gnu-gcc and -m32 change the target without
# CMake knowing that it cross-compiles.
function(zarrplan_find_rust_target result)
  set(program "${PROJECT_BINARY_DIR}/target-probe")
  try_compile(ZARRPLAN_TARGET_PROBED "${PROJECT_BINARY_DIR}" "${PROJECT_SOURCE_DIR}/cmake/target.c"
              COPY_FILE "${program}")
  if(ZARRPLAN_TARGET_PROBED)
    file(STRINGS "${program}" found REGEX "rust-target\\[")
  endif()
  file(REMOVE "${program}")
  if("${found}" MATCHES "rust-target\\[([a-z0-9_-]+)\\]")
    set(triple "${CMAKE_MATCH_1}")
    # Some distributions put their own name in the host's triple.
    string(REGEX REPLACE "-[a-z]+-linux" "-unknown-linux" plain_host "${rust_host}")
    if(triple STREQUAL plain_host)
      set(triple "${rust_host}")
    endif()
  elseif(CMAKE_CROSSCOMPILING)
    message(FATAL_ERROR "zarrplan knows no Rust target for ${CMAKE_C_COMPILER}. Set "
                        "ZARRPLAN_RUST_TARGET to one of `rustc --print target-list`.")
  else()
    set(triple "${rust_host}")
  endif()
  set(${result} "${triple}" PARENT_SCOPE)
endfunction()

set(rust_target "${ZARRPLAN_RUST_TARGET}")
if(NOT rust_target)
  zarrplan_find_rust_target(rust_target)
endif()
if(rust_target MATCHES "windows" AND NOT WIN32)
  message(FATAL_ERROR "To build zarrplan for ${rust_target}, set CMAKE_SYSTEM_NAME to Windows.")
endif()

# make names its jobserver in these but does not let cargo reach it, which makes cargo warn.
set(cargo_environment --unset=MAKEFLAGS --unset=MFLAGS)
if(APPLE AND CMAKE_OSX_DEPLOYMENT_TARGET)
  list(APPEND cargo_environment "MACOSX_DEPLOYMENT_TARGET=${CMAKE_OSX_DEPLOYMENT_TARGET}")
endif()

# CC="ccache gcc" makes gcc an argument.
separate_arguments(c_flags NATIVE_COMMAND "${CMAKE_C_COMPILER_ARG1}")

# For another machine, cargo compiles the C of our dependencies, and links, as CMake would.
set(rustc_flags "")
if(NOT MSVC AND (CMAKE_CROSSCOMPILING OR NOT rust_target STREQUAL rust_host))
  string(MAKE_C_IDENTIFIER "CARGO_TARGET_${rust_target}_LINKER" linker_variable)
  string(TOUPPER "${linker_variable}" linker_variable)
  list(APPEND cargo_environment "${linker_variable}=${CMAKE_C_COMPILER}")
  separate_arguments(c_flags NATIVE_COMMAND "${CMAKE_C_COMPILER_ARG1} ${CMAKE_C_FLAGS}")
  if(CMAKE_C_COMPILER_TARGET AND CMAKE_C_COMPILE_OPTIONS_TARGET)
    list(APPEND c_flags "${CMAKE_C_COMPILE_OPTIONS_TARGET}${CMAKE_C_COMPILER_TARGET}")
  endif()
  if(CMAKE_SYSROOT)
    list(APPEND c_flags "--sysroot=${CMAKE_SYSROOT}")
  endif()

  string(MAKE_C_IDENTIFIER "${rust_target}" for_target)
  list(APPEND cargo_environment "CC_${for_target}=${CMAKE_C_COMPILER}" "AR_${for_target}=${CMAKE_AR}")
  if(c_flags)
    # A parent project's -Werror is not meant for the code of others.
    list(JOIN c_flags "' '" quoted_flags)
    list(APPEND cargo_environment "CFLAGS_${for_target}='${quoted_flags}' -w" CC_SHELL_ESCAPED_FLAGS=1)
  endif()

  separate_arguments(rustc_flags NATIVE_COMMAND "${CMAKE_SHARED_LINKER_FLAGS}")
  list(PREPEND rustc_flags ${c_flags})
  list(TRANSFORM rustc_flags PREPEND -Clink-arg=)
endif()

# An explicit target keeps the output directory independent of the user's cargo configuration.
set(cargo_rustc "${CMAKE_COMMAND}" -E env ${cargo_environment}
                "${ZARRPLAN_CARGO}" rustc --lib --target "${rust_target}")
string(REGEX REPLACE "^dev$" "debug" profile_dir "${ZARRPLAN_CARGO_PROFILE}")
set(cargo_output_dir "${ZARRPLAN_CARGO_TARGET_DIR}/${rust_target}/${profile_dir}")

# Builds a crate of one function, and links it from C, which shows that both compilers build for one
# machine. zarrplan needs the system libraries that this crate does.
function(zarrplan_probe_rust result)
  set(probe "${PROJECT_BINARY_DIR}/probe")
  file(WRITE "${probe}/src/lib.rs" "#[no_mangle] pub extern \"C\" fn probe() -> i32 { 0 }\n")
  file(WRITE "${probe}/main.c" "int probe(void);\nint main(void) { return probe(); }\n")
  file(WRITE "${probe}/Cargo.toml"
       "[package]\nname = 'probe'\nversion = '0.0.0'\nedition = '2021'\n[workspace]\n")
  execute_process(
    COMMAND ${cargo_rustc} --manifest-path "${probe}/Cargo.toml" --target-dir "${probe}/target"
            --crate-type staticlib --color never -- --print native-static-libs
    WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}" ERROR_VARIABLE log)
  if(NOT log MATCHES "native-static-libs: ([^\r\n]*)")
    message(FATAL_ERROR "cargo cannot build for ${rust_target}. Run `rustup target add "
                        "${rust_target}`, or set ZARRPLAN_RUST_TARGET to another triple.\n${log}")
  endif()
  string(REGEX MATCHALL "(-framework )?[^ ]+" libraries "${CMAKE_MATCH_1}")

  # The C compiler picks its own runtime. Naming it would break -static, which has no libgcc_s.
  list(TRANSFORM CMAKE_C_IMPLICIT_LINK_LIBRARIES PREPEND -l OUTPUT_VARIABLE implicit)
  list(REMOVE_ITEM libraries ${implicit})
  list(FILTER libraries EXCLUDE REGEX "msvcrt|libcmt")

  set(built "${probe}/target/${rust_target}/debug")
  file(GLOB archive "${built}/libprobe.a" "${built}/probe.lib")
  try_compile(ZARRPLAN_RUST_LINKS "${probe}" "${probe}/main.c"
              LINK_LIBRARIES "${archive}" ${libraries} OUTPUT_VARIABLE log)
  file(REMOVE_RECURSE "${probe}")
  if(NOT ZARRPLAN_RUST_LINKS)
    message(FATAL_ERROR "${CMAKE_C_COMPILER} cannot link what Rust builds for ${rust_target}. Set "
                        "ZARRPLAN_RUST_TARGET to the triple of that compiler's machine.\n${log}")
  endif()
  set(${result} "${libraries}" PARENT_SCOPE)
endfunction()
zarrplan_probe_rust(system_libraries)

# TLS takes its random numbers and its trusted certificates from the system.
if(ZARRPLAN_ARRAYS AND ZARRPLAN_HTTP)
  if(MSVC)
    list(APPEND system_libraries advapi32.lib bcrypt.lib)
  elseif(WIN32)
    list(APPEND system_libraries -ladvapi32 -lbcrypt)
  elseif(APPLE)
    list(APPEND system_libraries "-framework Security" "-framework CoreFoundation")
  endif()
endif()
