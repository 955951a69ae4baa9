# Settings for every target. Products go to bin/ and lib/ of the build folder, as they are installed.

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(GB_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")
# The library and the command are C. The C++ is nearly all tests and emulated kernels.
set(GB_SANITIZE_LANGUAGES C,CXX CACHE STRING "Languages that the sanitizers instrument")

set(CMAKE_INSTALL_LIBDIR lib CACHE PATH "Where libraries and plugins are installed")
include(GNUInstallDirs)

set(CMAKE_C_STANDARD 11)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

# Results are the same on every backend only if no compiler fuses a multiply with an add. The two
# -fno flags change no result; they let loops with comparisons in them vectorise.
set(host_flags -ffp-contract=off -fno-math-errno -fno-trapping-math -Wall -Wextra -Wshadow
  -Wno-missing-field-initializers)
add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:${host_flags}>")
if(GB_SANITIZE)
  set(sanitizer_flags -fsanitize=${GB_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_compile_options("$<$<COMPILE_LANGUAGE:${GB_SANITIZE_LANGUAGES}>:${sanitizer_flags}>")
  add_link_options(-fsanitize=${GB_SANITIZE})
endif()
add_compile_definitions($<$<COMPILE_LANGUAGE:C>:_GNU_SOURCE>)

find_package(Threads REQUIRED)
