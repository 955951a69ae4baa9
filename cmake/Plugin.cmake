# gb_add_plugin(NAME [TEST_ONLY] SOURCES...) makes the target gb_NAME, which is libgb_NAME.so.
# A test-only plugin goes to tests/plugins in the build folder, where only its path selects it.
function(gb_add_plugin name)
  cmake_parse_arguments(PARSE_ARGV 1 plugin TEST_ONLY "" "")
  set(exports ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/plugin.map)
  add_library(gb_${name} MODULE ${plugin_UNPARSED_ARGUMENTS})
  target_link_libraries(gb_${name} PRIVATE gb::abi)
  target_link_options(gb_${name} PRIVATE LINKER:--version-script=${exports})
  # Otherwise CMake pads the run path with empty entries, which mean the working directory.
  set_target_properties(gb_${name} PROPERTIES
    LINK_DEPENDS ${exports} INSTALL_RPATH $ORIGIN BUILD_WITH_INSTALL_RPATH ON)
  if(plugin_TEST_ONLY)
    set_target_properties(gb_${name} PROPERTIES
      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/plugins)
  else()
    install(TARGETS gb_${name} LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR} COMPONENT runtime)
  endif()
endfunction()
