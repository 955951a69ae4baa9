find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
find_path(JSON_C_INCLUDE_DIR json_object.h PATH_SUFFIXES json-c REQUIRED)
find_library(JSON_C_LIBRARY NAMES libjson-c.a json-c REQUIRED)

# Plumbing that the command uses too.
add_library(gb_base OBJECT base/error.c base/log.c base/memory.c base/staged_file.c
  workers/team.c)
target_include_directories(gb_base PUBLIC .)
target_link_libraries(gb_base PUBLIC gb::abi Threads::Threads)

file(GLOB sources CONFIGURE_DEPENDS
  version.c base/digest.c base/order.c base/sort.c base/string_list.c
  backend/*.c data/*.c explain/*.c formats/*.c formats/*/*.c
  infer/*.c metric/*.c model/*.c params/*.c problem/*.c train/*.c)
add_library(gb SHARED ${sources} $<TARGET_OBJECTS:gb_base>)
add_library(gb::gb ALIAS gb)
set_target_properties(gb PROPERTIES SOVERSION ${PROJECT_VERSION_MAJOR})
target_compile_definitions(gb PRIVATE GB_VERSION="${PROJECT_VERSION}")
target_include_directories(gb PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>)
target_include_directories(gb SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR} ${JSON_C_INCLUDE_DIR})
target_link_libraries(gb PUBLIC gb::abi PRIVATE ${JSON_C_LIBRARY} Threads::Threads ${CMAKE_DL_LIBS} m)
# json-c stays hidden, so that it never meets another copy in the process.
target_link_options(gb PRIVATE LINKER:--exclude-libs,libjson-c.a)
# Plugins are never unloaded and keep pointers into the core, so the core stays too.
target_link_options(gb PRIVATE LINKER:-z,nodelete)
