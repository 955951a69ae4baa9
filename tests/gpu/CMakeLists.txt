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
