find_package(GTest REQUIRED)

# Optimising GoogleTest's macros any further takes longer than it saves.
add_compile_options($<$<AND:$<COMPILE_LANGUAGE:CXX>,$<CONFIG:Release>>:-O1>)
if(GB_SANITIZE)
  add_compile_definitions(SANITIZED)
endif()

# gb_add_test(NAME SOURCES...) makes the GoogleTest program test_NAME, with the helpers of support/.
function(gb_add_test name)
  add_executable(test_${name} ${ARGN})
  target_link_libraries(test_${name} PRIVATE gb_test_support GTest::gmock_main)
  set_target_properties(test_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  add_test(NAME ${name} COMMAND test_${name} --gtest_brief=1)
endfunction()

add_subdirectory(support)
add_subdirectory(core)
add_subdirectory(objectives)
add_subdirectory(infer)
add_subdirectory(backends)
add_subdirectory(threads)
add_subdirectory(gpu)
add_subdirectory(faults)
add_subdirectory(hip)
add_subdirectory(check)
add_subdirectory(fuzz)
