find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
find_path(DLPACK_INCLUDE_DIR dlpack/dlpack.h REQUIRED)

# The build folder holds an importable package, which finds lib/ by a relative path.
set(package ${PROJECT_BINARY_DIR}/python/libgb)

file(GLOB sources CONFIGURE_DEPENDS extension/*.c extension/frame/*.c)
add_library(gb_python MODULE ${sources}
  ${PROJECT_SOURCE_DIR}/core/formats/draft.c ${PROJECT_SOURCE_DIR}/core/base/memory.c)
target_compile_definitions(gb_python PRIVATE Py_LIMITED_API=0x030B0000 PY_SSIZE_T_CLEAN)
target_include_directories(gb_python PRIVATE extension)
target_include_directories(gb_python SYSTEM PRIVATE ${DLPACK_INCLUDE_DIR} ${XXHASH_INCLUDE_DIR})
target_link_libraries(gb_python PRIVATE gb::gb Python::Module m)
set_target_properties(gb_python PROPERTIES
  PREFIX "" OUTPUT_NAME _core SUFFIX .abi3.so
  LIBRARY_OUTPUT_DIRECTORY ${package}
  INSTALL_RPATH $ORIGIN/${CMAKE_INSTALL_LIBDIR})

file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/libgb libgb/*.py*
  libgb/dask/*.py libgb/py.typed)
foreach(module ${modules})
  configure_file(libgb/${module} ${package}/${module} COPYONLY)
endforeach()

# In a wheel, the package's folder is the prefix, and the `runtime` component fills its lib/.
if(SKBUILD)
  install(TARGETS gb_python LIBRARY DESTINATION . COMPONENT python)
endif()
