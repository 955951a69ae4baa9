# No one binary serves every make of MPI, so packages carry the source instead of the library.
install(FILES gb_mpi.h DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/gb COMPONENT development)
install(FILES gb_mpi.c DESTINATION ${CMAKE_INSTALL_DATADIR}/gb COMPONENT development)
if(NOT GB_MPI)
  return()
endif()

find_package(MPI COMPONENTS C)
if(NOT MPI_C_FOUND)
  message(STATUS "There is no MPI: libgb-mpi is skipped")
  return()
endif()

# With an underscore in its name it would be taken for a backend.
add_library(gb_mpi SHARED gb_mpi.c)
set_target_properties(gb_mpi PROPERTIES OUTPUT_NAME gb-mpi SOVERSION ${PROJECT_VERSION_MAJOR})
target_include_directories(gb_mpi PUBLIC . ${PROJECT_SOURCE_DIR}/core)
target_link_libraries(gb_mpi PUBLIC gb::abi PRIVATE MPI::MPI_C)
install(TARGETS gb_mpi LIBRARY COMPONENT mpi)

add_executable(gb_bench_ranks ${PROJECT_SOURCE_DIR}/tools/bench/ranks.c)
set_target_properties(gb_bench_ranks PROPERTIES
  OUTPUT_NAME ranks RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench)
target_link_libraries(gb_bench_ranks PRIVATE gb::gb gb_mpi MPI::MPI_C)

# For the tests and the benchmark.
add_library(gb_loopback MODULE loopback.c)
set_target_properties(gb_loopback PROPERTIES
  OUTPUT_NAME loopback LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
file(GENERATE OUTPUT mpirun-local INPUT mpirun-local.in USE_SOURCE_PERMISSIONS)
