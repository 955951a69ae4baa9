# What every vendor layer compiles, with gpu_folder and its own dialect.h on the include path:
# gpu_host_sources as C, and gpu_kernel_sources as its own kind of C++.
set(gpu_folder ${CMAKE_CURRENT_LIST_DIR})
file(GLOB_RECURSE gpu_host_sources CONFIGURE_DEPENDS ${gpu_folder}/*.c)
file(GLOB_RECURSE gpu_kernel_sources CONFIGURE_DEPENDS ${gpu_folder}/*.cu)
