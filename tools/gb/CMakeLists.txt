find_package(ZLIB REQUIRED)
find_path(UTF8PROC_INCLUDE_DIR utf8proc.h REQUIRED)
find_library(UTF8PROC_LIBRARY NAMES libutf8proc.a utf8proc REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS
  *.c commands/*.c data/*.c output/*.c report/*.c table/*.c text/*.c)
add_executable(gb_command ${sources} text/number.cpp ${PROJECT_SOURCE_DIR}/core/params/words.c)
set_target_properties(gb_command PROPERTIES OUTPUT_NAME gb)
target_include_directories(gb_command PRIVATE . ${PROJECT_SOURCE_DIR}/mpi)
target_include_directories(gb_command SYSTEM PRIVATE ${JSON_C_INCLUDE_DIR} ${UTF8PROC_INCLUDE_DIR})
target_link_libraries(gb_command PRIVATE
  gb::gb gb_base gb_check ZLIB::ZLIB ${JSON_C_LIBRARY} ${UTF8PROC_LIBRARY} ${CMAKE_DL_LIBS} m)
# The C++ runtime is here for its number conversions alone, and stays hidden from plugins.
target_link_options(gb_command PRIVATE
  -static-libstdc++ -static-libgcc LINKER:--gc-sections LINKER:--exclude-libs,ALL)

install(FILES gb.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1 COMPONENT command)
