# A user's project. It takes zarrplan from SOURCE_DIR, from GIT_URL, or else from an installation.
cmake_minimum_required(VERSION 3.21)
project(consumer LANGUAGES C)

if(SOURCE_DIR)
  add_subdirectory("${SOURCE_DIR}" zarrplan EXCLUDE_FROM_ALL)
elseif(GIT_URL)
  include(FetchContent)
  FetchContent_Declare(zarrplan GIT_REPOSITORY "${GIT_URL}" GIT_TAG main)
  FetchContent_MakeAvailable(zarrplan)
else()
  find_package(zarrplan CONFIG REQUIRED)
  # A second dependency may look for it again.
  find_package(zarrplan ${WANTED_VERSION} CONFIG REQUIRED ${WANTED_COMPONENTS})
endif()

set(KINDS shared static CACHE STRING "The libraries to link, each to a program of that name")
set(shared_target zarrplan::zarrplan)
set(static_target zarrplan::static)
foreach(kind IN LISTS KINDS)
  add_executable(${kind} plan.c)
  target_link_libraries(${kind} PRIVATE ${${kind}_target})
endforeach()
