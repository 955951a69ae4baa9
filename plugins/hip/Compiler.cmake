# Finds GB_HIP_COMPILER, and sets hip_architectures and hip_flags for it. CMake's own support for HIP
# needs a ROCm installation and links its runtime; here any Clang with LLD and its bundler will do.

set(GB_HIP_ARCHITECTURES "" CACHE STRING
  "AMD architectures, such as gfx90a;gfx1100. Empty for the usual ones that the compiler knows")
set(usual_architectures gfx908 gfx90a gfx942 gfx1030 gfx1100 gfx1201)

# Code objects of version 4 are the newest that every runtime from 5.2 to 7 loads. The two
# floating-point flags keep results the same as on the CPU; division is exact by default. The
# formulas join conditions with & on purpose, to be free of branches.
set(hip_flags -x hip -std=c++17 -O3 -nogpuinc -nogpulib -nostdinc++ -mcode-object-version=4
  -ffp-contract=off -fno-gpu-flush-denormals-to-zero
  --target=${CMAKE_SYSTEM_PROCESSOR}-linux-gnu -fPIC -fvisibility=hidden -fno-exceptions
  -fno-threadsafe-statics -fno-strict-aliasing -Wall -Wextra -Wshadow -Wno-bitwise-instead-of-logical
  -Wno-missing-field-initializers
  -I${PROJECT_SOURCE_DIR}/abi -I${gpu_folder} -I${CMAKE_CURRENT_LIST_DIR} -include dialect.h)
if(CMAKE_SYSROOT)
  list(APPEND hip_flags --sysroot=${CMAKE_SYSROOT})
endif()

function(hip_try_compile works compiler architecture)
  execute_process(
    COMMAND ${compiler} ${hip_flags} --offload-arch=${architecture} -c /dev/null -o probe.o
    WORKING_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR} RESULT_VARIABLE failure OUTPUT_QUIET ERROR_QUIET)
  string(COMPARE EQUAL "${failure}" 0 passed)
  set(${works} ${passed} PARENT_SCOPE)
endfunction()

function(hip_validate_compiler works compiler)
  hip_try_compile(passed ${compiler} gfx90a)
  set(${works} ${passed} PARENT_SCOPE)
endfunction()

# ROCm's own comes first. Debian's hipcc is a wrapper that installs one of the numbered ones.
set(names clang++)
foreach(version RANGE 15 24)
  list(PREPEND names clang++-${version})
endforeach()
find_program(GB_HIP_COMPILER NAMES amdclang++ ${names} HINTS ENV ROCM_PATH /opt/rocm
  PATH_SUFFIXES llvm/bin VALIDATOR hip_validate_compiler DOC "A Clang that compiles for AMD GPUs")

set(hip_architectures ${GB_HIP_ARCHITECTURES})
if(GB_HIP_COMPILER AND NOT hip_architectures)
  foreach(architecture IN LISTS usual_architectures)
    hip_try_compile(known ${GB_HIP_COMPILER} ${architecture})
    if(known)
      list(APPEND hip_architectures ${architecture})
    endif()
  endforeach()
endif()

foreach(architecture IN LISTS hip_architectures)
  if(NOT architecture MATCHES "^gfx[0-9a-f]+$")
    message(FATAL_ERROR "GB_HIP_ARCHITECTURES takes plain names such as gfx90a, not ${architecture}")
  endif()
endforeach()
