find_package(ZLIB REQUIRED)
find_path(UTF8PROC_INCLUDE_DIR utf8proc.h REQUIRED)
find_library(UTF8PROC_LIBRARY NAMES libutf8proc.a utf8proc REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS
  *.c commands/*.c data/*.c output/*.c report/*.c table/*.c text/*.c)
list(FILTER sources EXCLUDE REGEX "/main\\.c$")

# All but main, for the fuzz targets to share.
add_library(gb_command_parts STATIC
  ${sources} text/number.cpp ${PROJECT_SOURCE_DIR}/core/params/words.c)
target_include_directories(gb_command_parts PUBLIC . PRIVATE ${PROJECT_SOURCE_DIR}/mpi)
target_include_directories(gb_command_parts SYSTEM PRIVATE
  ${JSON_C_INCLUDE_DIR} ${UTF8PROC_INCLUDE_DIR})
target_link_libraries(gb_command_parts PUBLIC
  gb::gb gb_base gb_check ZLIB::ZLIB ${JSON_C_LIBRARY} ${UTF8PROC_LIBRARY} ${CMAKE_DL_LIBS} m)
if(GB_SANITIZE MATCHES fuzzer)
  # So that a short input crosses the ends of windows and pieces.
  target_compile_definitions(gb_command_parts PUBLIC WINDOW_BYTES=1024)
endif()

add_executable(gb_command main.c)
set_target_properties(gb_command PROPERTIES OUTPUT_NAME gb)
target_link_libraries(gb_command PRIVATE gb_command_parts)
# The C++ runtime is here for its number conversions alone, and stays hidden from plugins.
target_link_options(gb_command PRIVATE
  -static-libstdc++ -static-libgcc LINKER:--gc-sections LINKER:--exclude-libs,ALL)

install(FILES gb.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1 COMPONENT command)
