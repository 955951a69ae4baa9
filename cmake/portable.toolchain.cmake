# Builds for hosts as old as glibc 2.28. GB_PACKAGE_ENVIRONMENT, in the process's environment, names
# a conda environment that was made from tools/package/environment.yml and need not be activated.
if(NOT GB_PACKAGE_ENVIRONMENT)
  set(GB_PACKAGE_ENVIRONMENT $ENV{GB_PACKAGE_ENVIRONMENT} CACHE PATH "The release's compilers" FORCE)
endif()
if(NOT GB_PACKAGE_ENVIRONMENT)
  message(FATAL_ERROR "Set GB_PACKAGE_ENVIRONMENT to a conda environment, or use tools/package/build")
endif()
list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES GB_PACKAGE_ENVIRONMENT)

set(triplet x86_64-conda-linux-gnu)
set(CMAKE_SYSROOT ${GB_PACKAGE_ENVIRONMENT}/${triplet}/sysroot)
set(CMAKE_C_COMPILER ${GB_PACKAGE_ENVIRONMENT}/bin/${triplet}-gcc)
set(CMAKE_CXX_COMPILER ${GB_PACKAGE_ENVIRONMENT}/bin/${triplet}-g++)
set(CMAKE_CUDA_COMPILER ${GB_PACKAGE_ENVIRONMENT}/bin/nvcc)
set(CUDAToolkit_ROOT ${GB_PACKAGE_ENVIRONMENT}/targets/x86_64-linux)
set(CMAKE_CUDA_HOST_COMPILER ${CMAKE_CXX_COMPILER})
set(CMAKE_CUDA_FLAGS_INIT -Wno-deprecated-gpu-targets) # Volta.

# Libraries come from the environment alone, and are linked statically.
list(APPEND CMAKE_PREFIX_PATH ${GB_PACKAGE_ENVIRONMENT})
set(CMAKE_FIND_ROOT_PATH ${GB_PACKAGE_ENVIRONMENT})
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
set(ZLIB_USE_STATIC_LIBS ON)

# Conda's own specs would put the environment on the run path of everything that is linked.
foreach(kind EXE MODULE SHARED)
  set(CMAKE_${kind}_LINKER_FLAGS_INIT -specs=builtin.specs)
endforeach()

# Named, so that a Clang too old for one of them fails rather than leaving it out.
set(GB_HIP_ARCHITECTURES gfx908 gfx90a gfx942 gfx1030 gfx1100 gfx1201 CACHE STRING "")
set(GB_BUNDLED_OPENMP ${GB_PACKAGE_ENVIRONMENT}/lib/libgomp.so.1 CACHE FILEPATH "")
