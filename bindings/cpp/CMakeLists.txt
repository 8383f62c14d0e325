# The tests of zarrplan.hpp, against an installed zarrplan.
cmake_minimum_required(VERSION 3.21)
project(zarrplan_cpp_tests LANGUAGES CXX)

find_package(zarrplan 0.2 CONFIG)
if(NOT zarrplan_FOUND)
  message(FATAL_ERROR "Install zarrplan 0.2 or a later 0.x (see docs/install.md in its sources), "
                      "and name its prefix with -DCMAKE_PREFIX_PATH=PREFIX.")
endif()
find_package(Threads REQUIRED)

set(CMAKE_CXX_STANDARD 17 CACHE STRING "The C++ standard to test with")
set(CMAKE_CXX_EXTENSIONS OFF)
# Compilers keep quiet about system headers.
set(CMAKE_NO_SYSTEM_FROM_IMPORTED ON)
if(MSVC)
  add_compile_options(/W4 /WX)
else()
  add_compile_options(-Wall -Wextra -Werror -pedantic -Wconversion -Wsign-conversion -Wshadow)
endif()
link_libraries(zarrplan::zarrplan Threads::Threads)
enable_testing()

# The README's code is what gets compiled, and must print what the README says.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS README.md)
file(READ README.md readme)
include_directories("${PROJECT_BINARY_DIR}")

function(first_block heading language)
  string(FIND "${readme}" "# ${heading}\n" start)
  string(SUBSTRING "${readme}" ${start} -1 rest)
  string(REGEX MATCH "```${language}\n([^`]*)```" whole "${rest}")
  set(block "${CMAKE_MATCH_1}" PARENT_SCOPE)
endfunction()

function(extract_code heading file)
  first_block("${heading}" cpp)
  file(WRITE "${PROJECT_BINARY_DIR}/${file}" "${block}")
endfunction()

function(expect_output name heading)
  first_block("${heading}" text)
  string(STRIP "${block}" block)
  string(REGEX REPLACE "[][().*+?^$|]" "\\\\\\0" output "${block}")
  set_tests_properties(${name} PROPERTIES PASS_REGULAR_EXPRESSION "^${output}[ \n]*$")
endfunction()

function(add_example name heading)
  extract_code("${heading}" ${name}.cpp)
  add_executable(${name} "${PROJECT_BINARY_DIR}/${name}.cpp")
  add_test(NAME ${name} COMMAND ${name} ${ARGN})
  expect_output(${name} "${heading}")
endfunction()

set(ZARRPLAN_STORES "" CACHE PATH "Run, instead, the tests on this folder from bindings/stores.py")
if(ZARRPLAN_STORES)
  add_example(first "zarrplan for C++" WORKING_DIRECTORY "${ZARRPLAN_STORES}")

  extract_code("Groups and attributes" readme_groups.inc)
  add_executable(stores tests/stores.cpp)
  add_test(NAME stores COMMAND stores "${ZARRPLAN_STORES}")
  add_test(NAME groups COMMAND stores)
  expect_output(groups "Groups and attributes")
  return()
endif()

# As one unit, so that the headers are compiled once. The runner stays apart, so that a definition
# which lacks `inline` fails to link.
extract_code("Your own threads" readme_threads.hpp)
add_executable(tests tests/main.cpp tests/algebra.cpp tests/allocation.cpp tests/array.cpp
                     tests/copier.cpp tests/failures.cpp tests/grid.cpp tests/partition.cpp
                     tests/nodes.cpp tests/selection.cpp tests/shard.cpp tests/sharing.cpp
                     tests/store.cpp tests/transfer.cpp)
set_target_properties(tests PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
set_source_files_properties(tests/main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
add_test(NAME tests COMMAND tests)

get_target_property(include_dir zarrplan::zarrplan INTERFACE_INCLUDE_DIRECTORIES)
add_test(NAME bound COMMAND "${CMAKE_COMMAND}" "-DINCLUDE=${include_dir}"
                            -P "${PROJECT_SOURCE_DIR}/tests/bound.cmake")

add_example(example "Planning alone")

# This one overrides a function of the library, which a DLL does not allow.
if(NOT WIN32)
  add_executable(version tests/version.cpp)
  add_test(NAME version COMMAND version)
endif()
