# What a package brings along so that it needs nothing of its host but glibc.

set(GB_BUNDLED_OPENMP "" CACHE FILEPATH "A libgomp to install beside the OpenMP backend")
set(GB_BUNDLED_LICENSES "" CACHE PATH "A folder with the licences of bundled and linked libraries")

# The copy has a soname of its own. Otherwise whichever libgomp a process loaded first would serve
# both us and the other libraries in it, and might be too old for one of them.
if(GB_BUNDLED_OPENMP AND TARGET gb_omp)
  find_program(PATCHELF patchelf REQUIRED)
  set(private_name libgomp-gb.so.1)
  set(private_copy ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/${private_name})
  file(REAL_PATH ${GB_BUNDLED_OPENMP} original)
  file(MAKE_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
  file(COPY_FILE ${original} ${private_copy})
  foreach(command "${CMAKE_STRIP}" "${PATCHELF};--remove-rpath"
      "${PATCHELF};--set-soname;${private_name}")
    execute_process(COMMAND ${command} ${private_copy} COMMAND_ERROR_IS_FATAL ANY)
  endforeach()

  # Named first, the copy provides every symbol, and the compiler's own is not needed.
  target_link_options(gb_omp PRIVATE LINKER:--no-as-needed ${private_copy} LINKER:--as-needed)
  install(PROGRAMS ${private_copy} DESTINATION ${CMAKE_INSTALL_LIBDIR} COMPONENT runtime)
endif()

if(GB_BUNDLED_LICENSES)
  install(DIRECTORY ${GB_BUNDLED_LICENSES}/ DESTINATION ${CMAKE_INSTALL_DOCDIR}/licenses
    COMPONENT runtime)
endif()
