if(NOT TARGET gb_reference OR NOT TARGET gb_omp)
  message(STATUS "The tests of threads need the reference and OpenMP backends")
  return()
endif()

gb_add_test(threads threads.cpp)
add_dependencies(test_threads gb_omp gb_reference)
