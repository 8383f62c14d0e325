# The tests of zarrplan.hpp, against an installed zarrplan.
cmake_minimum_required(VERSION 3.21)
project(zarrplan_cpp_tests LANGUAGES CXX)

find_package(zarrplan 0.1 CONFIG)
if(NOT zarrplan_FOUND)
  message(FATAL_ERROR "Install zarrplan 0.1 or a later 0.x (see docs/install.md in its sources), "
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

# As one unit, so that the headers are compiled once. The runner stays apart, so that a definition
# which lacks `inline` fails to link.
add_executable(tests tests/main.cpp tests/algebra.cpp tests/allocation.cpp tests/copier.cpp
                     tests/grid.cpp tests/partition.cpp tests/selection.cpp tests/shard.cpp)
set_target_properties(tests PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
set_source_files_properties(tests/main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
add_test(NAME tests COMMAND tests)

get_target_property(include_dir zarrplan::zarrplan INTERFACE_INCLUDE_DIRECTORIES)
add_test(NAME bound COMMAND "${CMAKE_COMMAND}" "-DINCLUDE=${include_dir}"
                            -P "${PROJECT_SOURCE_DIR}/tests/bound.cmake")

# The README's example must print what the README says.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS README.md)
file(READ README.md readme)
string(REGEX MATCH "```cpp\n([^`]*)```" block "${readme}")
file(WRITE "${PROJECT_BINARY_DIR}/example.cpp" "${CMAKE_MATCH_1}")
string(REGEX MATCH "```text\n([^`]*)```" block "${readme}")
string(REGEX REPLACE "[][().*+?^$|]" "\\\\\\0" output "${CMAKE_MATCH_1}")
add_executable(example "${PROJECT_BINARY_DIR}/example.cpp")
add_test(NAME example COMMAND example)
set_tests_properties(example PROPERTIES PASS_REGULAR_EXPRESSION "^${output}$")

# This one overrides a function of the library, which a DLL does not allow.
if(NOT WIN32)
  add_executable(version tests/version.cpp)
  add_test(NAME version COMMAND version)
endif()
