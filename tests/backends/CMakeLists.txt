if(NOT TARGET gb_reference OR NOT TARGET gb_omp)
  message(STATUS "The tests of backend selection need the reference and OpenMP backends")
  return()
endif()

add_library(fake_dependency SHARED dependency.c)
set_target_properties(fake_dependency PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_library(fake_objects OBJECT fake.c)
target_link_libraries(fake_objects PUBLIC gb::abi ${CMAKE_DL_LIBS} m)
target_compile_definitions(fake_objects PRIVATE REFERENCE_PLUGIN="$<TARGET_FILE:gb_reference>")

gb_add_plugin(fake TEST_ONLY)
target_link_libraries(gb_fake PRIVATE fake_objects)

gb_add_plugin(fake_needy TEST_ONLY)
target_link_libraries(gb_fake_needy PRIVATE fake_objects fake_dependency)
target_link_options(gb_fake_needy PRIVATE LINKER:--no-as-needed)
set_target_properties(gb_fake_needy PROPERTIES SKIP_BUILD_RPATH ON)

# abi-1.0 is a plain copy of the stable headers, which never changes after the first release.
gb_add_plugin(first_abi TEST_ONLY first_abi.c)
if(GB_COMMAND)
  add_test(NAME check_first_abi COMMAND gb_command check $<TARGET_FILE:gb_first_abi> --quick)
endif()

# libgb does not export the cgroup reader, so the tests compile it themselves.
gb_add_test(backends loading_test.cpp process_test.cpp selection_test.cpp
  ${PROJECT_SOURCE_DIR}/core/backend/cgroup.c)
add_dependencies(test_backends gb_fake gb_fake_needy gb_first_abi gb_omp gb_reference)
target_link_libraries(test_backends PRIVATE ${CMAKE_DL_LIBS})
target_compile_definitions(test_backends PRIVATE
  CORE_LIBRARY="$<TARGET_FILE:gb>"
  FAKE_PLUGIN="$<TARGET_FILE:gb_fake>"
  FIRST_ABI_PLUGIN="$<TARGET_FILE:gb_first_abi>"
  NEEDY_PLUGIN="$<TARGET_FILE:gb_fake_needy>"
  PLAIN_LIBRARY="$<TARGET_FILE:fake_dependency>")
