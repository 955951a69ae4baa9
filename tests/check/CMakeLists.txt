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

# GB_CPU_ISA is a cap, so a host that lacks a set checks the best that it has. That one gets the full
# suite once, and every other pairing the quick one.
foreach(isa baseline avx2 avx512)
  foreach(threads 1 2 7)
    set(size --quick)
    if(isa STREQUAL GB_CPU_ISA AND threads EQUAL 7 AND NOT GB_SANITIZE)
      set(size "")
    endif()
    add_test(NAME check.omp.${isa}.${threads}
      COMMAND gb_command check omp --threads ${threads} --seed ${threads} ${size})
    set_tests_properties(check.omp.${isa}.${threads} PROPERTIES ENVIRONMENT GB_CPU_ISA=${isa})
  endforeach()
  if(isa STREQUAL GB_CPU_ISA)
    break()
  endif()
endforeach()
