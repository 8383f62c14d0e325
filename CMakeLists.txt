cmake_minimum_required(VERSION 3.21...3.31)

if(CMAKE_CURRENT_SOURCE_DIR STREQUAL CMAKE_CURRENT_BINARY_DIR)
  message(FATAL_ERROR "Building in the source directory would overwrite its Makefile. Delete "
                      "CMakeCache.txt and CMakeFiles, then run: cmake -S . -B build/cmake")
endif()

file(STRINGS Cargo.toml version_line REGEX "^version *=" LIMIT_COUNT 1)
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" version "${version_line}")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS Cargo.toml)

# cargo does the compiling, but the C compiler tells the platform and its implicit libraries.
project(zarrplan VERSION ${version} LANGUAGES C
        DESCRIPTION "Reads, writes and plans Zarr and other chunked arrays")

include(cmake/Cargo.cmake)
include(cmake/Libraries.cmake)
include(cmake/Install.cmake)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_PACKAGE_FILE_NAME "zarrplan-${PROJECT_VERSION}-${rust_target}")
  set(CPACK_STRIP_FILES ON)
  include(CPack)
endif()
