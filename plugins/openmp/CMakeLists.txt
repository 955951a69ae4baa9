find_package(OpenMP REQUIRED COMPONENTS C)

gb_add_plugin(omp plugin.c seat.c team.c)
target_link_libraries(gb_omp PRIVATE OpenMP::OpenMP_C Threads::Threads m)

file(GLOB kernels CONFIGURE_DEPENDS explain/*.c infer/*.c objective/*.c route/*.c train/*.c)

function(add_instruction_set name vector_bytes)
  add_library(gb_omp_${name} OBJECT ${kernels})
  target_compile_definitions(gb_omp_${name} PRIVATE GB_ISA=${name} GB_VECTOR_BYTES=${vector_bytes})
  target_compile_options(gb_omp_${name} PRIVATE -fopenmp-simd ${ARGN})
  target_include_directories(gb_omp_${name} PRIVATE .)
  target_link_libraries(gb_omp_${name} PRIVATE gb::abi)
  target_link_libraries(gb_omp PRIVATE gb_omp_${name})
endfunction()

add_instruction_set(baseline 16)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  add_instruction_set(avx2 32 -march=x86-64-v3)
  add_instruction_set(avx512 64 -march=x86-64-v4 -mprefer-vector-width=512)
endif()
