if(NOT CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  message(STATUS "The GPU emulator needs x86-64: its tests are skipped")
  return()
endif()

include(${PROJECT_SOURCE_DIR}/plugins/gpu/Sources.cmake)
set_source_files_properties(${gpu_kernel_sources} PROPERTIES LANGUAGE CXX)

add_library(gb_emulator OBJECT emulator/block.cpp emulator/fenced.cpp emulator/fiber.cpp)
target_include_directories(gb_emulator PUBLIC emulator ${gpu_folder})
target_link_libraries(gb_emulator PUBLIC gb::abi Threads::Threads)
# Kernels view shared memory as one type and then as another, and a fiber's stack has no shadow.
target_compile_options(gb_emulator PUBLIC -fno-strict-aliasing -fcf-protection=none)
# The tests spend most of their time in kernels.
target_compile_options(gb_emulator PUBLIC $<$<CONFIG:Release>:-O2>)

add_library(gb_emulator_host OBJECT emulator/runtime.cpp ${gpu_host_sources})
target_link_libraries(gb_emulator_host PUBLIC gb_emulator)

foreach(wave 32 64)
  gb_add_plugin(wave${wave} TEST_ONLY ${gpu_kernel_sources})
  target_compile_definitions(gb_wave${wave} PRIVATE EMULATOR_WAVE=${wave}U)
  target_link_libraries(gb_wave${wave} PRIVATE gb_emulator_host gb_emulator)
  if(GB_COMMAND)
    add_test(NAME check_wave${wave} COMMAND gb_command check $<TARGET_FILE:gb_wave${wave}> --quick)
  endif()
endforeach()

if(TARGET gb_reference)
  gb_add_test(gpu emulator_test.cpp training_test.cpp emulator/runtime.cpp)
  add_dependencies(test_gpu gb_reference gb_wave32 gb_wave64)
  target_link_libraries(test_gpu PRIVATE gb_emulator)
  target_compile_definitions(test_gpu PRIVATE EMULATOR_WAVE=64U
    WAVE32_PLUGIN="$<TARGET_FILE:gb_wave32>" WAVE64_PLUGIN="$<TARGET_FILE:gb_wave64>")
endif()

if(TARGET gb_cuda AND TARGET gb_omp AND GB_COMMAND)
  add_library(old_driver MODULE old_driver.c)
  set_target_properties(old_driver PROPERTIES OUTPUT_NAME cuda SUFFIX .so.1
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/old_driver)
  add_test(NAME cuda_old_driver COMMAND gb_command backends)
  set_tests_properties(cuda_old_driver PROPERTIES
    ENVIRONMENT LD_LIBRARY_PATH=${CMAKE_CURRENT_BINARY_DIR}/old_driver
    PASS_REGULAR_EXPRESSION "too old: it supports CUDA 11.4, and 1[2-9].0 is needed.*omp: ready")
endif()
