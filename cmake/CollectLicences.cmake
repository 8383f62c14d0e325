# A script that copies into DESTINATION the licences of all that the libraries hold besides zarrplan.
# MESSAGES is the JSON that CARGO printed as it built them into a directory that ends in TARGET_DIR.
cmake_minimum_required(VERSION 3.21...3.31)

file(REMOVE_RECURSE "${DESTINATION}")
file(STRINGS "${MESSAGES}" artifacts REGEX "\"reason\":\"compiler-artifact\"" ENCODING UTF-8)
foreach(artifact IN LISTS artifacts)
  string(JSON name GET "${artifact}" target name)
  string(JSON built GET "${artifact}" filenames 0)
  string(JSON manifest GET "${artifact}" manifest_path)
  cmake_path(SET built "${built}")
  cmake_path(SET manifest "${manifest}")
  # Macros and build scripts are built elsewhere, and are no part of the libraries.
  if(name STREQUAL "zarrplan" OR NOT built MATCHES "/${TARGET_DIR}/")
    continue()
  endif()

  # A crate keeps a C library's licence beside that library's sources.
  cmake_path(GET manifest PARENT_PATH crate_dir)
  cmake_path(GET crate_dir FILENAME crate)
  file(GLOB_RECURSE licences RELATIVE "${crate_dir}" "${crate_dir}/*")
  list(FILTER licences INCLUDE REGEX "(^|/)((UN)?LICEN[CS]E|[Ll]icen[cs]e|COPYING|COPYRIGHT|NOTICE)")
  list(FILTER licences EXCLUDE REGEX "(^|/)(contrib|examples|programs|tests)/")
  foreach(licence IN LISTS licences)
    configure_file("${crate_dir}/${licence}" "${DESTINATION}/${crate}/${licence}"
                   COPYONLY NO_SOURCE_PERMISSIONS)
  endforeach()
endforeach()

# Some distributions' Rust comes without the standard library's notices.
cmake_path(REPLACE_FILENAME CARGO rustc OUTPUT_VARIABLE rustc)
execute_process(COMMAND "${rustc}" --print sysroot OUTPUT_VARIABLE sysroot
                OUTPUT_STRIP_TRAILING_WHITESPACE)
file(GLOB notices "${sysroot}/share/doc/rust*/COPYRIGHT-library.html")
file(COPY ${notices} DESTINATION "${DESTINATION}/rust-std")
