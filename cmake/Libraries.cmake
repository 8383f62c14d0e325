# Builds the libraries into library_dir under the names that they are installed with, and defines
# zarrplan::zarrplan and zarrplan::static for a parent project.

set(library_dir "${PROJECT_BINARY_DIR}/lib")
set(cargo_static libzarrplan.a)
set(static_library libzarrplan.a)
set(import_library "")
set(soname "")
set(symlinks "")
set(drop_unused_code --gc-sections)
if(WIN32)
  set(cargo_shared zarrplan.dll)
  set(shared_library zarrplan.dll)
  if(MSVC)
    set(cargo_import zarrplan.dll.lib)
    set(import_library zarrplan.lib)
    set(cargo_static zarrplan.lib)
    set(static_library zarrplan_static.lib)
    # This linker does so by default, but for debug builds.
    set(drop_unused_code "")
  else()
    set(cargo_import libzarrplan.dll.a)
    set(import_library libzarrplan.dll.a)
  endif()
elseif(APPLE)
  set(cargo_shared libzarrplan.dylib)
  set(shared_library libzarrplan.${PROJECT_VERSION}.dylib)
  set(symlinks libzarrplan.${PROJECT_VERSION_MAJOR}.dylib libzarrplan.dylib)
  set(soname @rpath/libzarrplan.${PROJECT_VERSION_MAJOR}.dylib)
  set(drop_unused_code -dead_strip)
else()
  set(cargo_shared libzarrplan.so)
  set(shared_library libzarrplan.so.${PROJECT_VERSION})
  set(soname libzarrplan.so.${PROJECT_VERSION_MAJOR})
  set(symlinks ${soname} libzarrplan.so)
endif()

set(copy COMMAND "${CMAKE_COMMAND}" -E copy)
set(staging ${copy} "${cargo_output_dir}/${cargo_shared}" "${library_dir}/${shared_library}")
set(archives "${cargo_output_dir}/${cargo_static}" "${library_dir}/${static_library}")
if(WIN32 OR APPLE)
  list(APPEND staging ${copy} ${archives})
else()
  # Cargo strips the standard library's debugging information from the shared library alone.
  if(ZARRPLAN_CARGO_PROFILE STREQUAL "release")
    list(APPEND c_flags -Wl,-S)
  endif()
  list(APPEND staging
       COMMAND "${CMAKE_COMMAND}" -E env "NM=${CMAKE_NM}" "OBJCOPY=${CMAKE_OBJCOPY}" "AR=${CMAKE_AR}"
               sh tools/localize-archive "${library_dir}/${shared_library}" ${archives}
               "${CMAKE_C_COMPILER}" ${c_flags})
endif()
if(import_library)
  list(APPEND staging
       ${copy} "${cargo_output_dir}/${cargo_import}" "${library_dir}/${import_library}")
endif()
set(link_target ${shared_library})
foreach(link IN LISTS symlinks)
  list(APPEND staging
       COMMAND "${CMAKE_COMMAND}" -E create_symlink ${link_target} "${library_dir}/${link}")
  set(link_target ${link})
endforeach()

set(outputs ${shared_library} ${static_library} ${import_library} ${symlinks})
list(TRANSFORM outputs PREPEND "${library_dir}/")
file(MAKE_DIRECTORY "${library_dir}")
set(cargo_messages "${PROJECT_BINARY_DIR}/cargo-messages.json")
set(licence_dir "${PROJECT_BINARY_DIR}/third-party")

# With its inputs listed, cargo does not run again for `sudo make install`.
file(GLOB_RECURSE rust_sources CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/src/*")

# Leaving out the rlib lets cargo apply link-time optimisation.
add_custom_command(
  OUTPUT ${outputs}
  COMMAND ${cargo_rustc} --locked ${cargo_features} --crate-type cdylib,staticlib
          --profile "${ZARRPLAN_CARGO_PROFILE}" --target-dir "${ZARRPLAN_CARGO_TARGET_DIR}"
          --message-format json-render-diagnostics -- ${rustc_flags} > "${cargo_messages}"
  COMMAND "${CMAKE_COMMAND}" "-DCARGO=${ZARRPLAN_CARGO}" "-DMESSAGES=${cargo_messages}"
          "-DTARGET_DIR=${rust_target}/${profile_dir}" "-DDESTINATION=${licence_dir}"
          -P cmake/CollectLicences.cmake
  ${staging}
  DEPENDS Cargo.toml Cargo.lock build.rs ${rust_sources} cmake/CollectLicences.cmake
          tools/localize-archive
  WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
  COMMENT "Building zarrplan with cargo"
  USES_TERMINAL VERBATIM)
add_custom_target(zarrplan_cargo ALL DEPENDS ${outputs})

list(TRANSFORM drop_unused_code PREPEND LINKER: OUTPUT_VARIABLE static_link_options)
configure_file(cmake/zarrplanTargets.cmake.in zarrplanTargets.cmake @ONLY)
include("${PROJECT_BINARY_DIR}/zarrplanTargets.cmake")
_zarrplan_add_shared("${PROJECT_SOURCE_DIR}/include" "${library_dir}" "${library_dir}")
_zarrplan_add_static("${PROJECT_SOURCE_DIR}/include" "${library_dir}")
foreach(target zarrplan::zarrplan zarrplan::static)
  set_target_properties(${target} PROPERTIES IMPORTED_GLOBAL ON)
  add_dependencies(${target} zarrplan_cargo)
endforeach()
