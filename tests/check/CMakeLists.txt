if(NOT TARGET gb_reference)
  return()
endif()

gb_add_plugin(broken TEST_ONLY broken.c)
target_compile_definitions(gb_broken PRIVATE REFERENCE_PATH="$<TARGET_FILE:gb_reference>")
target_link_libraries(gb_broken PRIVATE ${CMAKE_DL_LIBS})

gb_add_test(check check_test.cpp)
target_link_libraries(test_check PRIVATE gb_check)
target_compile_definitions(test_check PRIVATE BROKEN_PATH="$<TARGET_FILE:gb_broken>")
add_dependencies(test_check gb_broken gb_reference)

if(NOT TARGET gb_omp OR NOT TARGET gb_command)
  return()
endif()

# Each instruction set gets the full suite with one count of threads, and the quick one with the
# others. GB_CPU_ISA is a cap, so a host that lacks a set checks the best that it has.
set(instruction_sets baseline avx2 avx512)
set(full_thread_counts 1 7 2)
foreach(isa full IN ZIP_LISTS instruction_sets full_thread_counts)
  foreach(threads 1 2 7)
    set(size --quick)
    if(threads EQUAL full AND NOT GB_SANITIZE)
      set(size "")
    endif()
    add_test(NAME check.omp.${isa}.${threads}
      COMMAND gb_command check omp --threads ${threads} --seed ${threads} ${size})
    # Tests run side by side, where threads that spin would starve each other.
    set_tests_properties(check.omp.${isa}.${threads} PROPERTIES
      ENVIRONMENT "GB_CPU_ISA=${isa};OMP_WAIT_POLICY=passive")
  endforeach()
endforeach()
