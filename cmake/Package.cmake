# What is installed, and the archive of it. Every path is relative to the prefix, so an installation
# can be moved. The components:
#
#   runtime       libgb.so.0 and the plugins, which is all that a wheel takes
#   command       bin/gb
#   mpi           libgb-mpi, which neither the archive nor a wheel takes
#   development   headers, the link libgb.so, and the files for find_package and pkg-config

include(CMakePackageConfigHelpers)

set(cmake_folder ${CMAKE_INSTALL_LIBDIR}/cmake/gb)
set(generated ${PROJECT_BINARY_DIR}/package)

install(TARGETS gb gb_abi EXPORT gb LIBRARY COMPONENT runtime NAMELINK_COMPONENT development)

if(TARGET gb_command)
  file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
  set_target_properties(gb_command PROPERTIES INSTALL_RPATH $ORIGIN/${bin_to_lib})
  # CMake would pad the build tree's run path with empty entries, which mean the working directory.
  if(bin_to_lib STREQUAL ../lib)
    set_target_properties(gb_command PROPERTIES BUILD_WITH_INSTALL_RPATH ON)
  endif()
  install(TARGETS gb_command RUNTIME COMPONENT command)
endif()

file(GLOB headers CONFIGURE_DEPENDS abi/gb*.h core/gb*.h)
install(FILES ${headers} DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/gb COMPONENT development)

install(EXPORT gb NAMESPACE gb:: FILE gbConfig.cmake DESTINATION ${cmake_folder}
  COMPONENT development)
write_basic_package_version_file(${generated}/gbConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${generated}/gbConfigVersion.cmake DESTINATION ${cmake_folder} COMPONENT development)

file(RELATIVE_PATH pkgconfig_to_include
  ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
foreach(module gb gb-abi)
  configure_file(cmake/${module}.pc.in ${generated}/${module}.pc @ONLY)
  install(FILES ${generated}/${module}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig
    COMPONENT development)
endforeach()

include(Bundle)

set(CPACK_GENERATOR TGZ)
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_PACKAGE_FILE_NAME libgb-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_STRIP_FILES ON)
foreach(component runtime command development)
  list(APPEND CPACK_INSTALL_CMAKE_PROJECTS ${PROJECT_BINARY_DIR} ${PROJECT_NAME} ${component} /)
endforeach()
if(PROJECT_IS_TOP_LEVEL)
  include(CPack)
endif()
