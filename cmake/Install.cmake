# Installs the headers, the libraries, the CMake package and the pkg-config files. Each file finds
# the others relative to itself, so the prefix can be moved.

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package_destination "${CMAKE_INSTALL_LIBDIR}/cmake/zarrplan")
set(pc_destination "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
if(WIN32)
  set(shared_library_destination "${CMAKE_INSTALL_BINDIR}")
else()
  set(shared_library_destination "${CMAKE_INSTALL_LIBDIR}")
endif()

install(FILES include/zarrplan.h include/zarrplan.hpp TYPE INCLUDE)
install(DIRECTORY include/zarrplan TYPE INCLUDE)
install(PROGRAMS "${library_dir}/${shared_library}" DESTINATION "${shared_library_destination}")
foreach(name ${symlinks} ${static_library} ${import_library})
  install(FILES "${library_dir}/${name}" TYPE LIB)
endforeach()

# -lzarrplan finds the shared library first, so the static one also has the name that MSVC gives it.
if(NOT WIN32)
  file(CREATE_LINK ${static_library} "${library_dir}/libzarrplan_static.a" SYMBOLIC)
  install(FILES "${library_dir}/libzarrplan_static.a" TYPE LIB)
elseif(NOT MSVC)
  install(FILES "${library_dir}/${static_library}" TYPE LIB RENAME libzarrplan_static.a)
endif()

set(doc_destination "${CMAKE_INSTALL_DATAROOTDIR}/doc/zarrplan")
install(FILES LICENSE-APACHE LICENSE-MIT DESTINATION "${doc_destination}")
install(DIRECTORY "${licence_dir}" DESTINATION "${doc_destination}")

# `cmake --install --strip` passes over libraries that CMake did not link.
if(CMAKE_STRIP AND NOT MSVC)
  install(CODE "
    if(CMAKE_INSTALL_DO_STRIP)
      get_filename_component(library \"${shared_library_destination}/${shared_library}\"
                             ABSOLUTE BASE_DIR \"\${CMAKE_INSTALL_PREFIX}\")
      execute_process(COMMAND \"${CMAKE_STRIP}\" -x \"\$ENV{DESTDIR}\${library}\"
                      COMMAND_ERROR_IS_FATAL ANY)
    endif()")
endif()

# In a directory of its own, where find_package does not take the build tree for a package.
set(package_dir "${PROJECT_BINARY_DIR}/package-files")
configure_package_config_file(
  cmake/zarrplanConfig.cmake.in "${package_dir}/zarrplanConfig.cmake"
  INSTALL_DESTINATION "${package_destination}"
  PATH_VARS CMAKE_INSTALL_INCLUDEDIR CMAKE_INSTALL_LIBDIR shared_library_destination
  NO_SET_AND_CHECK_MACRO)
write_basic_package_version_file("${package_dir}/zarrplanConfigVersion.cmake"
                                 COMPATIBILITY SameMajorVersion)
install(FILES "${package_dir}/zarrplanConfig.cmake" "${package_dir}/zarrplanConfigVersion.cmake"
              "${PROJECT_BINARY_DIR}/zarrplanTargets.cmake"
        DESTINATION "${package_destination}")

function(zarrplan_install_pc pc_name pc_libs pc_private_libs)
  cmake_path(ABSOLUTE_PATH pc_destination BASE_DIRECTORY "${CMAKE_INSTALL_PREFIX}"
             OUTPUT_VARIABLE pc_dir)
  file(RELATIVE_PATH up "${pc_dir}" "${CMAKE_INSTALL_PREFIX}")
  string(REGEX REPLACE "/$" "" pc_prefix "\${pcfiledir}/${up}")
  # Appending an absolute directory replaces the prefix, as it should.
  cmake_path(APPEND pc_libdir "\${prefix}" "${CMAKE_INSTALL_LIBDIR}")
  cmake_path(APPEND pc_includedir "\${prefix}" "${CMAKE_INSTALL_INCLUDEDIR}")
  configure_file(cmake/zarrplan.pc.in "${package_dir}/${pc_name}.pc" @ONLY)
  install(FILES "${package_dir}/${pc_name}.pc" DESTINATION "${pc_destination}")
endfunction()

list(JOIN system_libraries " " system_flags)
zarrplan_install_pc(zarrplan "-L\${libdir} -lzarrplan" "${system_flags}")
# cgo refuses a package that gives it this option, so only `pkg-config --static` adds it.
list(TRANSFORM drop_unused_code PREPEND -Wl, OUTPUT_VARIABLE static_flags)
zarrplan_install_pc(zarrplan-static "-L\${libdir} -lzarrplan_static ${system_flags}" "${static_flags}")
