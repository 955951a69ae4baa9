add_library(gb_abi INTERFACE)
add_library(gb::abi ALIAS gb_abi)
set_target_properties(gb_abi PROPERTIES EXPORT_NAME abi)
target_include_directories(gb_abi INTERFACE
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/gb>)
