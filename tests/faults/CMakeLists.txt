if(NOT TARGET gb_reference OR NOT TARGET gb_omp OR NOT TARGET gb_wave64)
  message(STATUS "The tests of faults need the reference, OpenMP and emulated backends")
  return()
endif()

# The program holds the core's own objects, so that the linker can send their allocations, and
# json-c's, to injection.c. It stands in for libgb.so, and finds its plugins beside itself.
add_executable(test_faults faults.cpp injection.c
  $<TARGET_OBJECTS:gb> $<TARGET_OBJECTS:gb_base> $<TARGET_OBJECTS:gb_test_support>)
target_include_directories(test_faults PRIVATE ../support ${PROJECT_SOURCE_DIR}/core)
target_include_directories(test_faults SYSTEM PRIVATE ${JSON_C_INCLUDE_DIR})
target_compile_definitions(test_faults PRIVATE MODELS="${CMAKE_CURRENT_SOURCE_DIR}/models/")
target_link_libraries(test_faults PRIVATE $<TARGET_PROPERTY:gb,LINK_LIBRARIES> GTest::gmock_main)
foreach(function malloc calloc realloc strdup free fdopen open_memstream fsync
    json_object_object_add json_tokener_parse_ex)
  target_link_options(test_faults PRIVATE LINKER:--wrap=${function})
endforeach()
set_source_files_properties(faults.cpp PROPERTIES COMPILE_OPTIONS -O0) # Quicker to compile.
set_target_properties(test_faults PROPERTIES
  ENABLE_EXPORTS ON RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

function(link_plugin folder plugin)
  if(TARGET ${plugin})
    add_custom_command(TARGET test_faults POST_BUILD
      COMMAND ${CMAKE_COMMAND} -E make_directory ${folder}
      COMMAND ${CMAKE_COMMAND} -E create_symlink $<TARGET_FILE:${plugin}> ${folder}/lib${plugin}.so)
    add_dependencies(test_faults ${plugin})
  endif()
endfunction()
link_plugin(. gb_omp)
link_plugin(. gb_reference)
link_plugin(emulated gb_wave64)
link_plugin(real gb_cuda)
link_plugin(real gb_hip)

add_test(NAME faults COMMAND test_faults --gtest_brief=1 --gtest_filter=-RealGpu.*)
add_test(NAME faults_real_gpu COMMAND test_faults --gtest_filter=RealGpu.*)
set_tests_properties(faults_real_gpu PROPERTIES RUN_SERIAL ON SKIP_REGULAR_EXPRESSION "has no GPU")
