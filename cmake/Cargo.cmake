# How to run cargo. Sets:
#   rust_target       the target triple
#   cargo_rustc       the command that builds a library, up to its own arguments
#   cargo_output_dir  where that command leaves the library
#   system_libraries  what a program that links the static library must also link

find_program(ZARRPLAN_CARGO cargo PATHS "$ENV{CARGO_HOME}/bin" "$ENV{HOME}/.cargo/bin"
             DOC "The cargo that builds zarrplan")
set(ZARRPLAN_CARGO_PROFILE release CACHE STRING "The cargo profile: release or dev")
set(ZARRPLAN_CARGO_TARGET_DIR "${PROJECT_BINARY_DIR}/cargo" CACHE PATH "Where cargo builds")
set(ZARRPLAN_RUST_TARGET "" CACHE STRING "The Rust target triple; cargo's host if empty")

execute_process(COMMAND "${ZARRPLAN_CARGO}" -vV WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
                OUTPUT_VARIABLE cargo_version)
if(NOT cargo_version MATCHES "host: ([^\r\n]+)")
  message(FATAL_ERROR "Building zarrplan needs a working cargo. Install Rust (https://rustup.rs), "
                      "or set ZARRPLAN_CARGO to its path. A binary tarball needs no Rust.")
endif()
set(rust_target "${CMAKE_MATCH_1}")
if(ZARRPLAN_RUST_TARGET)
  set(rust_target "${ZARRPLAN_RUST_TARGET}")
elseif(CMAKE_CROSSCOMPILING)
  message(FATAL_ERROR "To cross-compile zarrplan, set ZARRPLAN_RUST_TARGET to the Rust target "
                      "triple, and install it with `rustup target add`.")
endif()

# make names its jobserver in these but does not let cargo reach it, which makes cargo warn.
set(cargo_environment --unset=MAKEFLAGS --unset=MFLAGS)
if(CMAKE_CROSSCOMPILING AND NOT MSVC)
  string(MAKE_C_IDENTIFIER "CARGO_TARGET_${rust_target}_LINKER" linker_variable)
  string(TOUPPER "${linker_variable}" linker_variable)
  list(APPEND cargo_environment "${linker_variable}=${CMAKE_C_COMPILER}")
endif()
if(APPLE AND CMAKE_OSX_DEPLOYMENT_TARGET)
  list(APPEND cargo_environment "MACOSX_DEPLOYMENT_TARGET=${CMAKE_OSX_DEPLOYMENT_TARGET}")
endif()

# An explicit target keeps the output directory independent of the user's cargo configuration.
set(cargo_rustc "${CMAKE_COMMAND}" -E env ${cargo_environment}
                "${ZARRPLAN_CARGO}" rustc --lib --target "${rust_target}")
string(REGEX REPLACE "^dev$" "debug" profile_dir "${ZARRPLAN_CARGO_PROFILE}")
set(cargo_output_dir "${ZARRPLAN_CARGO_TARGET_DIR}/${rust_target}/${profile_dir}")

# The list is needed before the crate is built, so rustc is asked about an empty one: zarrplan
# links nothing that the standard library does not.
function(zarrplan_find_system_libraries result)
  set(probe "${PROJECT_BINARY_DIR}/probe")
  file(WRITE "${probe}/src/lib.rs" "")
  file(WRITE "${probe}/Cargo.toml"
       "[package]\nname = 'probe'\nversion = '0.0.0'\nedition = '2021'\n[workspace]\n")
  execute_process(
    COMMAND ${cargo_rustc} --manifest-path "${probe}/Cargo.toml" --target-dir "${probe}/target"
            --crate-type staticlib --color never -- --print native-static-libs
    WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}" ERROR_VARIABLE log)
  file(REMOVE_RECURSE "${probe}")
  if(NOT log MATCHES "native-static-libs: ([^\r\n]*)")
    message(FATAL_ERROR "cargo cannot build for ${rust_target}:\n${log}")
  endif()
  string(REGEX MATCHALL "(-framework )?[^ ]+" libraries "${CMAKE_MATCH_1}")

  # The C compiler picks its own runtime. Naming it would break -static, which has no libgcc_s.
  list(TRANSFORM CMAKE_C_IMPLICIT_LINK_LIBRARIES PREPEND -l OUTPUT_VARIABLE implicit)
  list(REMOVE_ITEM libraries ${implicit})
  list(FILTER libraries EXCLUDE REGEX "msvcrt|libcmt")
  set(${result} "${libraries}" PARENT_SCOPE)
endfunction()
zarrplan_find_system_libraries(system_libraries)
