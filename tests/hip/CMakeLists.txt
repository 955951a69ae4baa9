if(NOT TARGET gb_hip OR NOT TARGET gb_command OR NOT TARGET gb_omp OR NOT TARGET gb_reference)
  message(STATUS "The HIP tests need the command and the HIP, OpenMP and reference backends")
  return()
endif()
include(${PROJECT_SOURCE_DIR}/plugins/gpu/Sources.cmake)

add_executable(hip_large_job large_job.cpp)
target_link_libraries(hip_large_job PRIVATE gb_test_support)
set_target_properties(hip_large_job PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

# The dynamic linker loads this apart from the program, and so without its sanitizers.
add_library(hip_hide_runtimes MODULE hide_runtimes.c)
set_target_properties(hip_hide_runtimes PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR} LINK_OPTIONS "" COMPILE_OPTIONS "-Wall;-Wextra")

find_path(HIP_HEADERS hip/hip_runtime_api.h HINTS ENV ROCM_PATH /opt/rocm PATH_SUFFIXES include)
if(HIP_HEADERS AND TARGET gb_emulator_host)
  set_source_files_properties(${gpu_kernel_sources} PROPERTIES LANGUAGE CXX)
  add_library(hip_stand_in SHARED stand_in/runtime.cpp ${gpu_kernel_sources})
  target_include_directories(hip_stand_in PRIVATE stand_in)
  target_include_directories(hip_stand_in SYSTEM PRIVATE ${HIP_HEADERS})
  target_compile_definitions(hip_stand_in PRIVATE __HIP_PLATFORM_AMD__ EMULATOR_WAVE=64U)
  target_link_libraries(hip_stand_in PRIVATE gb_emulator_host gb_emulator ${CMAKE_DL_LIBS})
  set_target_properties(hip_stand_in PROPERTIES OUTPUT_NAME amdhip64 SOVERSION 7
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/stand_in)
  set(stand_in $<TARGET_FILE:hip_stand_in>)
endif()

# The tests themselves are pytest's. This tells them what was built, and how.
file(GENERATE OUTPUT ${CMAKE_CURRENT_BINARY_DIR}/build.txt CONTENT "\
plugin=$<TARGET_FILE:gb_hip>
architectures=$<TARGET_PROPERTY:gb_hip,GB_ARCHITECTURES>
compile=${GB_HIP_COMPILER};$<TARGET_PROPERTY:gb_hip,GB_KERNEL_FLAGS>
sources=${gpu_kernel_sources}
large_job=$<TARGET_FILE:hip_large_job>
hide_runtimes=$<TARGET_FILE:hip_hide_runtimes>
stand_in=${stand_in}
")
