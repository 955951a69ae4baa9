include(../gpu/Sources.cmake)
include(Compiler.cmake)
if(NOT GB_HIP_COMPILER OR NOT hip_architectures)
  message(STATUS "No Clang that compiles for AMD GPUs found: the HIP backend is skipped")
  return()
endif()
list(JOIN hip_architectures " " architecture_names)
message(STATUS "The HIP backend is built by ${GB_HIP_COMPILER} for ${architecture_names}")

if(CMAKE_COMPILE_WARNING_AS_ERROR)
  list(APPEND hip_flags -Werror)
endif()
list(TRANSFORM hip_architectures PREPEND --offload-arch= OUTPUT_VARIABLE architecture_flags)
foreach(source IN LISTS gpu_kernel_sources)
  file(RELATIVE_PATH name ${gpu_folder} ${source})
  string(REPLACE / . object ${name}.o)
  set(object ${CMAKE_CURRENT_BINARY_DIR}/${object})
  add_custom_command(OUTPUT ${object} DEPENDS ${source} DEPFILE ${object}.d
    COMMAND ${GB_HIP_COMPILER} ${hip_flags} ${architecture_flags} -MD -MF ${object}.d
      -c ${source} -o ${object}
    COMMENT "Building HIP object ${name}" VERBATIM)
  list(APPEND kernel_objects ${object})
endforeach()

gb_add_plugin(hip driver.c kernels.c library.c runtime.c ${gpu_host_sources} ${kernel_objects})
target_include_directories(gb_hip PRIVATE ${gpu_folder})
target_link_libraries(gb_hip PRIVATE Threads::Threads ${CMAKE_DL_LIBS} m)
set_property(SOURCE driver.c PROPERTY COMPILE_DEFINITIONS HIP_ARCHITECTURES="${architecture_names}")
# For the tests.
set_target_properties(gb_hip PROPERTIES
  GB_ARCHITECTURES "${hip_architectures}" GB_KERNEL_FLAGS "${hip_flags}")

configure_file(libgb_hip.hardware ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/libgb_hip.hardware COPYONLY)
install(FILES libgb_hip.hardware DESTINATION ${CMAKE_INSTALL_LIBDIR} COMPONENT runtime)
