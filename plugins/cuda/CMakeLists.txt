include(CheckLanguage)
check_language(CUDA)
if(NOT CMAKE_CUDA_COMPILER)
  message(STATUS "No CUDA compiler found: the CUDA backend is skipped")
  return()
endif()
if(NOT CUDAToolkit_ROOT AND IS_ABSOLUTE ${CMAKE_CUDA_COMPILER})
  cmake_path(GET CMAKE_CUDA_COMPILER PARENT_PATH CUDAToolkit_ROOT) # The runtime must match it.
endif()
# For a project of its own version, CMake 3.25's module trips over a toolkit without nvToolsExt.
set(CMAKE_MINIMUM_REQUIRED_VERSION 3.24)
find_package(CUDAToolkit 12 QUIET)
if(NOT CUDAToolkit_FOUND)
  message(STATUS "No CUDA toolkit of version 12 or later found: the CUDA backend is skipped")
  return()
endif()

# Machine code also runs on the later GPUs of its major version. The PTX is for all other new ones.
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  set(CMAKE_CUDA_ARCHITECTURES 75-real 80-real 90)
  if(CUDAToolkit_VERSION VERSION_LESS 13)
    list(PREPEND CMAKE_CUDA_ARCHITECTURES 70-real)
  endif()
  if(CUDAToolkit_VERSION VERSION_GREATER_EQUAL 12.8)
    list(APPEND CMAKE_CUDA_ARCHITECTURES 100-real 120-real)
  endif()
  set(CMAKE_CUDA_ARCHITECTURES ${CMAKE_CUDA_ARCHITECTURES} CACHE STRING "CUDA architectures")
endif()
enable_language(CUDA)

# The plugin knows what it was built for, so that it can turn a GPU down without starting it.
set(architectures ${CMAKE_CUDA_ARCHITECTURES})
if(architectures MATCHES "^(all|all-major|native)$")
  string(TOUPPER ${architectures} keyword)
  string(REPLACE - _ keyword ${keyword})
  set(architectures ${CMAKE_CUDA_ARCHITECTURES_${keyword}})
endif()
foreach(architecture IN LISTS architectures)
  string(REGEX MATCH "^[0-9]+" number ${architecture})
  if(NOT architecture MATCHES "-virtual$")
    string(APPEND machine_code "${number},")
  endif()
  if(NOT architecture MATCHES "-real$")
    string(APPEND portable_code "${number},")
  endif()
endforeach()
list(JOIN architectures " " architecture_names)
set_property(SOURCE driver.c PROPERTY COMPILE_DEFINITIONS CUDA_MACHINE_CODE=${machine_code}0
  CUDA_PORTABLE_CODE=${portable_code}0 CUDA_ARCHITECTURES="${architecture_names}")

include(../gpu/Sources.cmake)
gb_add_plugin(cuda driver.c runtime.c witness.cu ${gpu_host_sources} ${gpu_kernel_sources})
target_include_directories(gb_cuda PRIVATE . ${gpu_folder})
target_link_libraries(gb_cuda PRIVATE CUDA::cudart_static Threads::Threads ${CMAKE_DL_LIBS} m)
target_link_options(gb_cuda PRIVATE LINKER:--as-needed)
set_target_properties(gb_cuda PROPERTIES
  CUDA_STANDARD 17 CUDA_VISIBILITY_PRESET hidden CUDA_RUNTIME_LIBRARY None LINKER_LANGUAGE C)

# The first four keep results the same as on the CPU. The host's flags leave nothing for libstdc++.
set(cuda_flags --fmad=false --prec-div=true --prec-sqrt=true --ftz=false -Xfatbin=-compress-all
  -Xcompiler=-ffp-contract=off,-fno-exceptions,-fno-threadsafe-statics
  -Xcompiler=-Wall,-Wextra,-Wno-missing-field-initializers)
target_compile_options(gb_cuda PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:${cuda_flags}>")

configure_file(libgb_cuda.hardware ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/libgb_cuda.hardware COPYONLY)
install(FILES libgb_cuda.hardware DESTINATION ${CMAKE_INSTALL_LIBDIR} COMPONENT runtime)
